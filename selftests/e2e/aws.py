"""Makes three calls with AWS's own client, first with the key from the environment and then with a wrong one."""
import botocore.exceptions
import botocore.session


def status_of(call, **arguments):
    try:
        return call(**arguments)["ResponseMetadata"]["HTTPStatusCode"]
    except botocore.exceptions.ClientError as error:
        return error.response["ResponseMetadata"]["HTTPStatusCode"]


session = botocore.session.get_session()
for login in {}, {"aws_access_key_id": "AKIDEXAMPLE", "aws_secret_access_key": "another"}:
    s3, functions = (session.create_client(name, endpoint_url="https://api.test/signed", **login)
                     for name in ("s3", "lambda"))
    print(status_of(s3.put_object, Bucket="some_bucket", Key="a b/é+.txt", Body=b"x" * 100_000),
          status_of(functions.invoke, FunctionName="arn:aws:lambda:eu-west-1:1:function:f", Qualifier="a b",
                    Payload=b"{}"),
          status_of(functions.list_functions, Marker="z/=&", MaxItems=5))
