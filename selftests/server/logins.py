"""A bound account, under real systemd and sshd."""
import http.server
import json
import threading
from pathlib import Path

from harness import APP, cordon, eventually, has, listed, main, put, same, start
from host import attempt, bound, example, root

AGENT = {"match": {"user": "agent"}, "profile": "account"}
SETTINGS = Path("/etc/cordon/config.json")


def test_a_login_by_ssh_is_clean_and_others_files_in_tmp_are_closed():
    put(Path("/tmp/others"), "theirs")
    same(root("ssh", "agent@localhost", "cat /tmp/others"), "theirs")
    root("loginctl", "terminate-user", "agent")
    eventually(lambda: attempt("systemctl", "is-active", "user@1000")[1] == "inactive\n")
    with bound("agent", **AGENT):
        same(root("ssh", "agent@localhost", "echo mine >/tmp/mine; cat /tmp/mine"), "mine\n")
        has(root("ssh", "-tt", "agent@localhost", "bash -lic 'echo at a terminal'"), "at a terminal")
        same([event for event in listed("audit", "--cell", "agent", "--denied") if not event.get("quiet")], [])
        same(root("systemctl", "list-units", "--failed", "--no-legend"), "")
        has(root("ssh", "agent@localhost", "cat /tmp/others", status=1), "Permission denied")
        has(listed("audit", "--cell", "agent", "--denied")[-1].items(), ("user", "agent"), ("login_uid", 1000))


def test_a_bound_service_says_that_it_is_ready_and_is_frozen_in_its_unit():
    with bound("agent", **AGENT):
        root("systemd-run", "--unit=ready", "--uid=agent", "--service-type=notify", "-p", "NotifyAccess=all",
             "sh", "-c", "systemd-notify --ready && while sleep 0.1; do echo >>~/beats; done")
        beats = APP.parent / "beats"
        eventually(beats.exists)
        cordon("freeze", "agent")
        root("systemctl", "daemon-reload")
        size = beats.stat().st_size
        root("systemctl", "restart", "cordond")
        same((beats.stat().st_size, root("systemctl", "is-active", "ready")), (size, "active\n"))
        cordon("thaw", "agent")
        eventually(lambda: beats.stat().st_size > size)
        root("systemctl", "stop", "ready")


def test_the_manuals_webhook_gets_a_question_and_an_approver_answers_it():
    posted = []

    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(204)
            self.end_headers()
    server = http.server.HTTPServer(("127.0.0.1", 8098), Hook)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    root("groupadd", "--users", "admin", "oncall")
    put(Path("/usr/local/bin/post-question"),
        example("asking.md", "curl").replace("https://chat.example/hook", "http://127.0.0.1:8098"), 0o755)
    put(SETTINGS, example("asking.md", "approvers"))
    cordon("reload")
    try:
        asker = start("cordon", "run", "--ask", "read=notes.txt", "--",
                      "sh", "-c", "until cat notes.txt; do sleep 1; done")
        has(eventually(lambda: posted)[0]["text"], str(APP / "notes.txt"))
        root("ssh", "admin@localhost", f"cordon answer {listed('questions')[0]['id']} allow")
        same(asker.communicate()[0], b"some notes")
        same(listed("audit", "--op", "answer")[-1]["user"], "admin")
    finally:
        put(SETTINGS, {})
        cordon("reload")


main(globals())
