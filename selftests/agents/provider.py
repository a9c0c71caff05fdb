"""A mock of the Messages API, which has the model make the calls of a script, one a turn."""
import http.server
import itertools
import json
import threading

numbers = itertools.count()


def events(block, delta, stop_reason):
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": {"id": f"msg_{next(numbers)}", "type": "message", "role": "assistant",
                                                "model": "mock", "content": [], "stop_reason": None, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


class Provider(http.server.ThreadingHTTPServer):
    """A step is a tool's name and its input, or a function to run before the next one."""

    def __init__(self, **script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.steps, self.last, self.seen, self.credentials = list(script.items()), None, {}, set()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def turn(self, request):
        if request.get("tools") and self.last:
            since = max(i for i, message in enumerate(request["messages"]) if message["role"] == "assistant")
            self.seen[self.last], self.last = json.dumps(request["messages"][since + 1:]), None
        while request.get("tools") and self.steps:
            name, step = self.steps.pop(0)
            if callable(step):
                step()
                continue
            self.last = name
            return events({"type": "tool_use", "id": "toolu_" + name, "name": step[0], "input": {}},
                          {"type": "input_json_delta", "partial_json": json.dumps(step[1])}, "tool_use")
        return events({"type": "text", "text": ""}, {"type": "text_delta", "text": "The script is over."}, "end_turn")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.startswith("/v1/messages?"):
            self.send_error(404)
            return
        self.server.credentials.add(self.headers["x-api-key"] or self.headers["Authorization"])
        reply = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in self.server.turn(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *arguments):
        pass
