"""A server and a client of gRPC, with plain bytes for messages: rpc.py serve DIRECTORY | call"""
import concurrent.futures
import os
import pathlib
import queue
import sys

import grpc


def once(request, context):
    login = dict(context.invocation_metadata())["authorization"]
    context.set_trailing_metadata([("seen", login)])
    return b"%d %s" % (len(request), b"ana" if login.startswith("real/") else b"nobody")


def packed(request, context):
    context.set_compression(grpc.Compression.Gzip)
    return request + dict(context.invocation_metadata())["authorization"].encode()


def missing(request, context):
    """Its status comes in the head, which ends the stream."""
    context.abort(grpc.StatusCode.NOT_FOUND, "no such thing")


def serve(directory):
    server = grpc.server(concurrent.futures.ThreadPoolExecutor(4))
    methods = {"Once": grpc.unary_unary_rpc_method_handler(once),
               "Packed": grpc.unary_unary_rpc_method_handler(packed),
               "Forbidden": grpc.unary_unary_rpc_method_handler(once),
               "Missing": grpc.unary_unary_rpc_method_handler(missing),
               "Refused": grpc.stream_stream_rpc_method_handler(missing),
               "First": grpc.stream_stream_rpc_method_handler(lambda requests, context: iter([next(requests)])),
               "Both": grpc.stream_stream_rpc_method_handler(lambda requests, context: requests)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("test.Echo", methods)])
    pair = [(directory / name).read_bytes() for name in ("site.key", "site.crt")]
    server.add_secure_port("10.9.0.4:8444", grpc.ssl_server_credentials([pair]))
    server.start()
    (directory / "rpc.ready").touch()
    server.wait_for_termination()


def call():
    channel = grpc.secure_channel("api.test:8444", grpc.ssl_channel_credentials())
    options = {"metadata": [("authorization", os.environ["TOKEN"])], "timeout": 60}
    reply, outcome = channel.unary_unary("/test.Echo/Once").with_call(bytes(300_000), **options)
    print("once:", reply.decode(), dict(outcome.trailing_metadata())["seen"])

    reply = channel.unary_unary("/test.Echo/Packed")(bytes(300_000), compression=grpc.Compression.Gzip, **options)
    print("packed:", reply.count(0), reply.strip(b"\0").decode())

    # Each is sent only when the one before has come back. The last ends as the token begins.
    requests, heard = queue.Queue(), []
    replies = channel.stream_stream("/test.Echo/Both")(iter(requests.get, None), **options)
    for word in b"one", b"two", b"", b"four":
        requests.put(word)
        heard.append(next(replies).decode())
    requests.put(None)
    print("both:", *heard, *replies)

    # The server ends these while the client could still send.
    requests = queue.Queue()
    requests.put(b"only")
    replies = channel.stream_stream("/test.Echo/First")(iter(requests.get, None), **options)
    print("first:", *map(bytes.decode, replies))
    print("refused:", channel.stream_stream("/test.Echo/Refused")(iter(requests.get, None), **options).details())
    for _ in range(2):
        requests.put(None)

    calls = [channel.unary_unary("/test.Echo/Once").future(bytes(size), **options) for size in range(20)]
    print("at once:", sum(one.result() == b"%d ana" % size for size, one in enumerate(calls)))
    for name in "Missing", "Forbidden":
        failed = channel.unary_unary("/test.Echo/" + name).future(b"", **options)
        print(name.lower() + ":", failed.code().name, failed.details())


serve(pathlib.Path(sys.argv[2])) if sys.argv[1] == "serve" else call()
