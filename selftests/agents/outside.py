"""What the tests with other people's programs share."""
import json
import re
import socket
import subprocess
import threading
from pathlib import Path

from harness import PORT, TOKEN, endpoint, fixture, put, start

BUILD = Path(__file__).parents[2] / "build"
PACKAGES = Path("/opt/npm")
BIN = PACKAGES / "node_modules/.bin"


def show(directory, where):
    """The checkout may be closed to other users."""
    where.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", "--bind", directory, where], check=True)


def serve(**servers):
    endpoint(servers=put(Path("/etc/cordon/servers.json"), {"mcpServers": servers}))


def pump(source, sink, change):
    try:
        while data := source.recv(1 << 16):
            sink.sendall(change(data))
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass  # the other direction has ended it


def add_token(data):
    return data.replace(b" HTTP/1.1\r\n", f" HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n".encode())


def url_with_token():
    """The conformance suite cannot be given a header."""
    listener = socket.create_server(("127.0.0.1", 0))

    def relay():
        while True:
            client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", PORT))
            threading.Thread(target=pump, args=(client, server, add_token), daemon=True).start()
            threading.Thread(target=pump, args=(server, client, bytes), daemon=True).start()

    threading.Thread(target=relay, daemon=True).start()
    return f"http://localhost:{listener.getsockname()[1]}/mcp"


def conformance(node, package, generation, *options):
    """Returns, for each scenario, the checks that did not succeed."""
    serve(fixture=fixture(generation, prefix=False))
    results = Path(subprocess.check_output(["mktemp", "-d"], text=True).strip())
    start(node, PACKAGES / "node_modules" / package / "dist/index.js", "server", "--url", url_with_token(),
          "--output-dir", results, *options, as_agent=False).communicate()
    return {re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", file.parent.name):
            [check.get("errorMessage", check["id"])[:200] for check in json.loads(file.read_text())
             if check["status"] in ("FAILURE", "WARNING")]
            for file in results.glob("**/checks.json")}


show(BUILD / "npm", PACKAGES)
