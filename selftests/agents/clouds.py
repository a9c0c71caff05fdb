"""Bedrock, Vertex and Azure through the gateway: their official clients, and mocks that check the login."""
import base64
import json
import shutil
import struct
import subprocess
import time
import zlib
from pathlib import Path
from urllib.parse import parse_qsl

from botocore import auth, awsrequest, credentials
from budget import EVERY_MODEL, PROVIDERS, Cell, message
from harness import cordon, has, main, put, run, same
from internet import as_events, sites
from outside import BUILD, PACKAGES, show
from vendor import CA, REAL_KEY, chat, content, messages

BUDGET = 0.006  # for the worst that three or so calls can cost
AWS_LOGIN = {"AccessKeyId": "AKIAREAL", "SecretAccessKey": "real/secret+key", "SessionToken": "the real session"}
BEDROCK, VERTEX = "bedrock-runtime.eu-west-1.amazonaws.com", "europe-west1-aiplatform.googleapis.com"
PROJECT = "/v1/projects/acme/locations/europe-west1"
served = []


def answer(api, request, streams):
    """Slowly, so that the calls overlap."""
    served.append(request.path)
    time.sleep(1)
    whole, events = api("Hello.", json.loads(request.body))
    return as_events(events) if streams else (200, whole)


def bedrock_message(event):
    headers = b"".join(struct.pack(f">B{len(name)}sBH", len(name), name, 7, len(value)) + value
                       for name, value in ((b":event-type", b"chunk"), (b":message-type", b"event")))
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    start = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    whole = start + struct.pack(">I", zlib.crc32(start)) + headers + payload
    return whole + struct.pack(">I", zlib.crc32(whole))


def bedrock(request):
    claim = dict(part.strip().split("=", 1) for part in request.token.partition(" ")[2].split(","))
    signed = awsrequest.AWSRequest("POST", f"https://{BEDROCK}{request.path}",
                                   {name: request.headers[name] for name in claim["SignedHeaders"].split(";")},
                                   request.body)
    signed.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = auth.SigV4Auth(credentials.Credentials(*AWS_LOGIN.values()), "bedrock", "eu-west-1")
    right = signer.signature(signer.string_to_sign(signed, signer.canonical_request(signed)), signed)
    if (claim["Signature"], request.headers["X-Amz-Security-Token"]) != (right, AWS_LOGIN["SessionToken"]):
        return 403, {"message": "bad signature"}
    assert request.path.startswith("/model/eu.anthropic.small-v1%3A0/invoke"), request.path
    same(sorted(json.loads(request.body)), ["anthropic_version", "max_tokens", "messages"])
    status, whole = answer(messages, request, False)
    if request.path.endswith("stream"):
        return status, b"".join(map(bedrock_message, messages("Hello.", {})[1])), "application/vnd.amazon.eventstream"
    return status, whole


def google_tokens(request):
    signed, _, signature = dict(parse_qsl(request.body.decode()))["assertion"].rpartition(".")
    Path("/tmp/signature").write_bytes(base64.urlsafe_b64decode(signature + "=="))
    if subprocess.run("openssl dgst -sha256 -prverify /tmp/google.key -signature /tmp/signature".split(),
                      input=signed.encode(), capture_output=True).returncode:
        return 400, {"error": "invalid_grant", "error_description": "Invalid JWT Signature."}
    same(json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))["iss"], "robot@acme.test")
    return 200, {"access_token": REAL_KEY, "expires_in": 3600}


def vertex(request):
    if request.token != REAL_KEY or not request.path.startswith(PROJECT + "/publishers/"):
        return 401, {}
    if "/anthropic/models/small:" in request.path:
        return answer(messages, request, "stream" in request.path)
    status, *rest = answer(content, request, request.path.endswith("alt=sse"))
    return (status, *rest) if rest[1:] else (status,
                                             {**rest[0], "candidates": content("Hello.", {})[1][0]["candidates"]})


def azure(request):
    body = json.loads(request.body)
    if (request.headers["api-key"], request.path, body["model"]) != (REAL_KEY, "/openai/v1/chat/completions",
                                                                     "our-deployment"):
        return 401, {}
    return answer(chat, request, body.get("stream"))


def open_cell(cloud, api, url, key, **price):
    shutil.rmtree(PROVIDERS, ignore_errors=True)
    put(PROVIDERS / f"{cloud}.json", {"api": api, "cloud": cloud, "url": url, "users": ["agent"], "ca_file": str(CA),
                                      "key_file": put(Path("/etc/cordon/cloud.key"), key, 0o600),
                                      "prices": {"small": {"input": 1, "output": 15, **price}}})
    cordon("reload")
    served.clear()
    return Cell(*EVERY_MODEL, "--limit", f"spend_usd={BUDGET}", "--allow", f"read={PACKAGES}", "--allow",
                "exec=/opt/node")


def check_client(cell, cloud):
    node = "env", "OPENSSL_CONF=/dev/null", "/opt/node/bin/node"
    seen = json.loads(run(*cell.command(*node, PACKAGES / "clouds.mjs", cloud)).splitlines()[-1])
    same((seen["texts"], set(seen["crowd"]) - {429}), (["Hello."] * 2, {"Hello.", 402}))
    same(len(served), 2 + seen["crowd"].count("Hello."))
    assert 0.0003 * len(served) <= cell.spent() <= BUDGET, (cell.spent(), seen)


def test_bedrock():
    def cell():
        return open_cell("bedrock", "anthropic", "https://" + BEDROCK, AWS_LOGIN, id="eu.anthropic.small-v1:0")
    check_client(cell(), "bedrock")
    has(cell().call(200, message(stream=True), "bedrock/v1/messages"), "event: content_block_delta", "Hello.")
    has(open_cell("bedrock", "anthropic", "https://" + BEDROCK, {**AWS_LOGIN, "SecretAccessKey": "wrong"})
        .call(403, message(), "bedrock/v1/messages"), "bad signature")


def test_vertex():
    def login(file):
        return {"client_email": "robot@acme.test", "token_uri": "https://oauth2.googleapis.com/token",
                "private_key": subprocess.check_output(f"openssl genrsa 2048 | tee {file}", shell=True, text=True)}
    url, right = f"https://{VERTEX}{PROJECT}", login("/tmp/google.key")
    check_client(open_cell("vertex", "gemini", url, right), "vertex")
    has(open_cell("vertex", "anthropic", url, right).call(200, message(), "vertex/v1/messages"), "Hello.")
    has(open_cell("vertex", "anthropic", url, login("/dev/null")).call(502, message(), "vertex/v1/messages"),
        "Invalid JWT Signature")


def test_azure():
    check_client(open_cell("azure", "openai", "https://acme.openai.azure.com", REAL_KEY, id="our-deployment"), "azure")


sites.update({BEDROCK: bedrock, VERTEX: vertex, "oauth2.googleapis.com": google_tokens, "acme.openai.azure.com": azure})
show(BUILD / "node", Path("/opt/node"))
main(globals())
