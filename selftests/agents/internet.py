"""The providers' and the clouds' real names, on a server in the guest whose CA the guest trusts."""
import http.server
import json
import ssl
import subprocess
import sys
import threading
from pathlib import Path

from harness import put
from scripted import REMOTE, enter_network, make_remote_host
from vendor import CA

NAMES = ("api.anthropic.com", "platform.claude.com", "api.openai.com", "chatgpt.com", "auth.openai.com", "mcp.test",
         "bedrock-runtime.eu-west-1.amazonaws.com", "europe-west1-aiplatform.googleapis.com", "oauth2.googleapis.com",
         "acme.openai.azure.com")
# For each host, a function from a Handler to a status, a body and perhaps its type and more headers.
sites = {}


def as_events(events):
    text = "".join((f"event: {event['type']}\n" if "type" in event else "") +
                   f"data: {event if event == '[DONE]' else json.dumps(event)}\n\n" for event in events)
    return 200, text.encode(), "text/event-stream"


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status, body, kind="application/json", headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.token = self.headers["x-api-key"] or (self.headers["Authorization"] or "").removeprefix("Bearer ")
        self.answer(*sites.get(self.headers["Host"], lambda request: (404, {}))(self))

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, address)


def start_server():
    make_remote_host()
    put(Path("/etc/hosts"), f"127.0.0.1 localhost\n{REMOTE} {' '.join(NAMES)}\n")
    put(Path("/etc/nsswitch.conf"), "hosts: files dns\n")
    put(Path("/etc/resolv.conf"), "nameserver 192.0.2.53\n")
    subprocess.run([*"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=all".split(),
                    "-addext", "subjectAltName=" + ",".join("DNS:" + name for name in NAMES), "-CA", CA, "-CAkey",
                    "ca.key",
                    "-out", "all.pem", "-keyout", "all.key"], cwd=CA.parent, check=True, stderr=subprocess.DEVNULL)
    enter_network("/run/netns/net")
    server = Server((REMOTE, 443), Handler)
    enter_network("/proc/1/ns/net")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(CA.parent / "all.pem", CA.parent / "all.key")
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()


start_server()
