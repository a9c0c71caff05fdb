"""A mock of OpenAI's Responses and Gemini's API, which has the model make the calls of a script, one a turn."""
import ctypes
import http.server
import json
import ssl
import subprocess
import threading
from pathlib import Path

from harness import put
from vendor import CA, HOST, SERVER, make_certificates

END = "The script is over."
REMOTE = "10.9.0.4"


def make_remote_host():
    """No name leads to an address of this host, so vendor.test gets a network namespace."""
    subprocess.run(f"""ip -n net link >/dev/null 2>&1 || {{ ip netns add net &&
        ip link add wire up type veth peer name wire netns net &&
        ip address add 10.9.0.1/24 dev wire && ip -n net address add {REMOTE}/24 dev wire &&
        ip -n net link set wire up; }}""", shell=True, check=True)
    if not CA.exists():
        make_certificates()
    Path("/etc/hosts").write_text(f"127.0.0.1 localhost\n{REMOTE} {HOST}\n")
    put(Path("/etc/ssl/certs/ca-certificates.crt"), CA.read_text())


def enter_network(path):
    with open(path) as namespace:
        assert not ctypes.CDLL(None).setns(namespace.fileno(), 0)


def responses(request, tokens, name, call):
    item = {"type": "message", "id": "msg_end", "role": "assistant", "status": "completed",
            "content": [{"type": "output_text", "text": END, "annotations": []}]}
    if call:
        item = {"type": "function_call", "id": "fc_" + name, "call_id": name, "status": "completed",
                "name": call[0], "arguments": json.dumps(call[1]), **dict(call[2:])}
    response = {"id": f"resp_{name}", "object": "response", "created_at": 1, "model": request["model"]}
    usage = {"input_tokens": 1000, "output_tokens": tokens, "total_tokens": 1000 + tokens}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    if not call:
        yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": END}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {**response, "usage": usage, "output": [item]}}


def gemini(request, tokens, name, call):
    part = {"functionCall": {"name": call[0], "args": call[1]}, "thoughtSignature": "c2ln"} if call else {"text": END}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
           "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": tokens}}


def since_last_call(request):
    items = request.get("input") or request["contents"]
    last = max(i for i, item in enumerate(items) if item.get("type") == "function_call" or item.get("role") == "model")
    return json.dumps(items[last + 1:])


class Scripted(http.server.ThreadingHTTPServer):
    """A step is a tool's name and its input. With is_secure it speaks TLS, as vendor.test."""
    output_tokens = 1

    def __init__(self, script, is_secure=False):
        enter_network("/run/netns/net" if is_secure else "/proc/1/ns/net")
        super().__init__((REMOTE if is_secure else "127.0.0.1", 0), Handler)
        enter_network("/proc/1/ns/net")
        self.steps, self.last, self.seen, self.keys, self.requests = list(script.items()), None, {}, set(), []
        self.url = f"https://{HOST}:{self.server_port}" if is_secure else f"http://127.0.0.1:{self.server_port}"
        if is_secure:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(SERVER, CA.parent / "server.key")
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def turn(self, request):
        """A request with no tools is for a title or the like."""
        self.requests.append(request)
        if not request.get("tools"):
            return "aside", None
        if self.last:
            self.seen[self.last] = since_last_call(request)
        self.last, call = self.steps.pop(0) if self.steps else (None, None)
        return self.last, call


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add((self.headers["x-goog-api-key"] or self.headers["Authorization"]).removeprefix("Bearer "))
        api = responses if self.path == "/v1/responses" else gemini
        events = list(api(request, self.server.output_tokens, *self.server.turn(request)))
        is_stream = request.get("stream") or self.path.endswith("alt=sse")
        whole = events[-1].get("response", events[-1])
        reply = "".join(f"data: {json.dumps(event)}\n\n" for event in events) if is_stream else json.dumps(whole)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *arguments):
        pass
