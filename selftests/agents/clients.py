"""Endpoints with named clients, with TLS, and what a reload leaves of them."""
import http.client
import json
import socket
import ssl
from pathlib import Path

from harness import (ENDPOINTS, PATIENCE, PORT, Http, cordon, endpoint, eventually, fixture, has, is_running, listed,
                     main, post, put, restart_daemon, same, text_of)
from vendor import CA, HOST, SERVER, make_certificates

GREETING = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize"})


def token_of(name):
    return f"the-token-of-the-client-{name}"


def bearing(name):
    return {"Authorization": "Bearer " + token_of(name)}


def described(name, **members):
    return {"token_file": put(Path(f"/etc/cordon/{name}.token"), token_of(name), 0o600), **members}


class Named(Http):
    def __init__(self, name, generation="modern"):
        self.name = name
        super().__init__(generation)

    def open(self, body, headers, method="POST"):
        return super().open(body, {**headers, **bearing(self.name)}, method)

    def begin_command(self, command):
        number = self.begin("tools/call", name="run_command", arguments={"command": command})
        eventually(lambda: is_running(command))
        return number


def cell_ids():
    return {cell["name"]: cell["cell"] for cell in listed("ps") if cell["name"]}


def test_a_client_cannot_read_anothers_files_use_its_budget_or_see_its_calls():
    endpoint(clients={"ana": described("ana", limits={"tool_calls": 3}), "ben": described("ben")})
    ana, ben = Named("ana"), Named("ben")
    hers = ana.works("run_command", command="echo hers >$TMPDIR/file; echo $TMPDIR/file").strip()
    has(ana.fails("run_command", command=f"cat {hers} /etc/shadow-of-ana /home/agent/.ssh/id_ed25519"), "hers")
    has(ben.fails("read_file", path=hers), "denied")
    ana.begin_command("sleep 961")
    seen = ben.works("run_command", command="cat /proc/[0-9]*/cmdline; cordon ps; cordon audit; true")
    has(seen, "cordon audit; true")
    seen += ben.works("denials")
    assert not any(word in seen for word in ("sleep", "served:ana", "id_ed25519")), seen

    has(ana.fails("list_dir", path="."), "limit on tool calls")
    ben.works("list_dir", path=".")
    Http().works("list_dir", path=".")
    same([len(listed("audit", "--op", "tool", "--cell", name)) for name in ("served:ana", "served:ben", "served")],
         [4, 4, 9])
    has(cordon("audit", "--op", "exec", "--cell", "served:ana"), "[agent, served:ana] cell", "sleep 961")

    cordon("revoke", "served", "read=notes.txt")
    has(ben.fails("read_file", path="notes.txt"), "cordon revoke")
    cordon("kill", "served:*")
    assert not is_running("sleep 961")


def test_a_client_cannot_resume_or_answer_anothers_requests():
    endpoint({"ask": {"tools": ["list_dir"]}}, clients={name: described(name) for name in ("cy", "dee")},
             servers=put(Path("/etc/cordon/servers.json"), {"mcpServers": {"one": fixture("legacy")}}))
    owner, other = Named("cy"), Named("dee")
    waiting = owner.begin("tools/call", name="list_dir", arguments={"path": "."})
    question = eventually(lambda: listed("questions", "--cell", "served"))[0]
    has(other.fails("run_command", command=f"cordon answer {question['id']} allow"), "there is no question")
    cordon("answer", question["id"], "allow")
    has(text_of(owner.reply(waiting)["result"]), "notes.txt")

    asked = owner.result("one_test_elicitation")
    resumption = {"name": "one_test_elicitation", "requestState": asked["requestState"],
                  "inputResponses": {key: {"answered": "yes"} for key in asked["inputRequests"]}}
    same(other.error("tools/call", **resumption)["code"], -32602)
    has(text_of(owner.request("tools/call", **resumption)), "answered")

    connection = post(GREETING, bearing("cy"))
    response = connection.getresponse()
    session = {"Mcp-Session-Id": response.getheader("Mcp-Session-Id")}
    response.read()
    same([post(None, {**session, **bearing(name)}, "DELETE", connection).getresponse().status
          for name in ("dee", "nobody", "cy")], [404, 401, 200])


def test_a_reload_ends_the_calls_of_a_removed_token_and_leaves_the_rest():
    kept = {"eve": described("eve", limits={"tool_calls": 2})}
    endpoint(clients={**kept, "fay": described("fay")})
    eve, fay = Named("eve"), Named("fay")
    long_call = eve.begin("tools/call", name="run_command",
                          arguments={"command": "until [ -e go ]; do sleep 0.2; done; echo done"})
    fay.begin_command("sleep 962")
    eventually(lambda: "served:eve" in cell_ids())
    before = cell_ids()

    endpoint(clients=kept)
    eventually(lambda: not is_running("sleep 962"))
    same(post(GREETING, bearing("fay")).getresponse().status, 401)
    same([cell_ids()[name] for name in ("served", "served:eve")], [before["served"], before["served:eve"]])
    put(Path("/home/agent/app/go"), "")
    has(text_of(eve.reply(long_call)["result"]), "done")

    endpoint({"description": "another"}, clients=kept)
    eve.works("list_dir", path=".")
    assert cell_ids()["served:eve"] != before["served:eve"]
    served = json.loads((ENDPOINTS / "served.json").read_text())
    put(ENDPOINTS / "served.json", {**served, "clients": {"bad": described("bad", profile="absent"), **kept}})
    restart_daemon()
    has(eve.fails("list_dir", path="."), "limit on tool calls")
    has(cordon("doctor", status=1), "the client bad", "that client is not served")


def test_an_endpoint_serves_tls_and_refuses_bad_files():
    if not CA.exists():
        make_certificates()
    tls = {"cert_file": str(SERVER), "key_file": str(CA.parent / "server.key")}
    endpoint(tls=tls, clients={"gus": described("gus")})
    context = ssl.create_default_context(cafile=CA)
    for body, headers, status in [(GREETING, {}, 200), (GREETING + " " * (4 << 20), bearing("gus"), 200),
                                  (GREETING + " " * (4 << 20), bearing("nobody"), 401),
                                  (GREETING, {"Long": "x" * 40000}, 431)]:
        connection = http.client.HTTPSConnection(HOST, PORT, timeout=PATIENCE, context=context)
        response = post(body, headers, connection=connection).getresponse()
        same((response.status, "jsonrpc" in json.load(response)), (status, True))
    with socket.create_connection(("127.0.0.1", PORT)) as plain:
        plain.sendall(b"POST /mcp HTTP/1.1\r\n\r\n")
        try:
            assert not plain.recv(100).startswith(b"HTTP")
        except ConnectionResetError:
            pass
    has(cordon("doctor"), "router")

    good = json.loads((ENDPOINTS / "served.json").read_text())
    for change, why in [({"tls": {**tls, "key_file": str(CA.parent / "ca.key")}}, "ca.key: key values mismatch"),
                        ({"tls": {**tls, "key_file": str(SERVER)}}, "chmod o="),
                        ({"tls": {**tls, "cert_file": "/absent"}}, "/absent: No such file"),
                        ({"clients": {"a": described("gus"), "b": described("gus")}}, "another client has the token")]:
        put(ENDPOINTS / "served.json", {**good, **change})
        has(cordon("reload", status=1), "served.json", why)


main(globals())
