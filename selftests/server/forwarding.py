"""The shipped set-up for rsyslog gets every event to a collector."""
import json
import socketserver
import threading
from pathlib import Path

from harness import cordon, eventually, has, listed, main, put, run, same
from host import root

SETTINGS = Path("/etc/cordon/config.json")
received = []


class Collector(socketserver.StreamRequestHandler):
    def handle(self):
        received.extend(self.rfile)


def make_events(word):
    run("cordon", "run", "-q", "--", "sh", "-c", 'for n in $(seq 40); do /bin/true "$@"; done',
        word, "\"é\n\\", "\x01" * 3000)


def test_every_event_arrives_as_ocsf_across_rotations_and_outages():
    shipped = Path("/usr/local/share/cordon/rsyslog.conf").read_text()
    put(Path("/etc/rsyslog.d/cordon.conf"), shipped.replace("collector.example", "127.0.0.1"))
    put(SETTINGS, {"audit": {"max_size": "128M", "file_size": "256K"}})
    cordon("reload")
    root("systemctl", "restart", "rsyslog")
    make_events("the collector is down")
    root("systemctl", "restart", "rsyslog")
    socketserver.ThreadingTCPServer.daemon_threads = True
    collector = socketserver.ThreadingTCPServer(("127.0.0.1", 514), Collector)
    threading.Thread(target=collector.serve_forever, daemon=True).start()
    eventually(lambda: received)
    make_events("both are up")
    root("systemctl", "stop", "rsyslog")
    make_events("rsyslog is down")
    root("systemctl", "start", "rsyslog")

    # No checkpoint is made only to cover another.
    last = max(event["seq"] for event in listed("audit") if event["op"] != "checkpoint")
    eventually(lambda: int(listed("audit", "--op", "checkpoint")[-1]["object"].split(":")[3]) >= last)
    stored = {event["metadata"]["sequence"]: event
              for event in map(json.loads, cordon("audit", "--format", "ocsf").splitlines())}
    assert len(list(Path("/var/log/cordon").glob("audit-*"))) > 5

    def arrived():
        return {event["metadata"]["sequence"]: event for event in map(json.loads, received)}
    try:
        eventually(lambda: arrived().keys() >= stored.keys(), 90)
    finally:
        root("systemctl", "stop", "rsyslog")
        same(sorted(stored.keys() - arrived().keys()), [])
    assert stored.items() <= arrived().items()
    has(cordon("audit", "verify", "--key", "/var/lib/cordon/trail.pub", "--checkpoint",
               put(Path("/tmp/received"), b"".join(received).decode())), "a signature covers them")
    put(SETTINGS, {})
    cordon("reload")


main(globals())
