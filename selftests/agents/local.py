"""Cordon's own tools, the rules and limits on tools, and the protocol on stdio."""
import http.server
import json
import os
import threading
from pathlib import Path

from harness import (APP, ENDPOINTS, GENERATIONS, HOME, KEY, META, PORT, Http, Stdio, cordon, endpoint, eventually, has,
                     is_running, listed, main, put, restart_daemon, run, same, start, text_of)

BUILT_IN = ["run_command", "read_file", "write_file", "list_dir", "fetch", "boundary", "denials", "changes"]
IN_PROCESS = ["/usr/bin/python3", "-Sc", "import ctypes, sys; cordon = ctypes.CDLL('/usr/local/lib/libcordon.so.1');"
              "print(*(cordon.cordon_tool_call(name.encode()) for name in sys.argv[1:]))"]


def test_the_tools_work_in_both_generations():
    for generation in GENERATIONS:
        client = Stdio(generation=generation)
        same(client.tools(), BUILT_IN)
        content = "é\0\x1b[2J\"'$(id)\n"
        client.works("write_file", path=f"-{generation}/deep/a\nb", content=content)
        same((APP / f"-{generation}/deep/a\nb").read_text(), content)
        same(client.works("read_file", path=f"-{generation}/deep/a\nb"), content.replace("\0", "\\x00"))
        same(client.works("list_dir", path=f"-{generation}/deep"), "a\\x0ab\n")
        same(client.works("run_command", command=r"pwd; printf '\377' >&2; cat"), f"{APP}\n\\xff")
        same(client.fails("run_command", command="printf no; exit 3"), "no\n[exit status 3]\n")
        same(client.fails("read_file", path="absent"), "cannot read absent: No such file or directory\n")
        same(client.fails("read_file"), 'the argument "path" is missing')
        has(client.fails("read_file", path="notes.txt\0"), "NUL")
        same(client.error("tools/call", name="absent")["code"], -32602)


def test_the_kernel_refuses_and_the_model_is_told_why():
    client = Stdio("--name", "told")
    same(run("cat", KEY), "the private key")
    (APP / "link").symlink_to(KEY)
    for path in KEY, "link":
        has(client.fails("read_file", path=str(path)), "Permission denied", f"denied read {KEY}", "private keys")
    has(client.fails("write_file", path=str(HOME / "new"), content=""), "Permission denied", "no rule allows it")
    has(client.fails("list_dir", path=str(HOME)), "Permission denied")
    has(client.works("run_command", command=f"cat {KEY}; true"), "private keys")
    assert "hunter2" not in client.works("read_file", path="/proc/self/environ")
    has(client.fails("read_file", path=f"/proc/{client.process.pid}/environ"), "Permission denied")
    has(client.works("boundary"), "allow write: ", "${WORKSPACE} is " + str(APP), "deny read: ")

    cell = listed("ps")[0]["cell"]
    has(client.works("denials"), str(KEY), f"cordon grant {cell} list={HOME}")
    has(client.fails("run_command", command=f"cordon grant {cell} list={HOME}"), "no cell")
    cordon("grant", "told", f"list={HOME}")
    has(client.works("list_dir", path=str(HOME)), "app/\n")
    has(client.works("boundary"), f"grant list: {HOME}")

    events = listed("audit", "--cell", "told")
    call = next(event for event in events if event["op"] == "tool" and event["object"] == "write_file")
    same([(event["op"], event["object"]) for event in events
          if event.get("call") == call["call"] and event["verdict"] == "deny"], [("write", str(HOME / "new"))])


def test_changes_are_listed_and_only_a_person_can_undo_them():
    client = Stdio("--snapshot")
    client.works("write_file", path="made", content="text")
    put(APP / "theirs", "")
    listing = client.works("changes")
    has(listing, "created  made")
    assert "theirs" not in listing
    has(client.fails("run_command", command="cordon undo"), "no cell can reach the snapshots")
    run("cordon", "undo")
    same(sorted(path.name for path in APP.iterdir()), ["notes.txt", "theirs"])


def test_output_is_bounded_and_says_so():
    client = Stdio()
    output = client.works("run_command", command="seq 300000")
    assert len(output) < 110000 and output.startswith("1\n") and output.endswith("300000\n")
    has(output, "bytes are left out here]")
    client.works("write_file", path="long", content="x" + "é" * 60000)
    same(client.works("read_file", path="long"),
         "x" + "é" * 49999 + '\n[cut here; for more, call again with "offset": 99999]\n')
    same(client.works("read_file", path="long", offset=99999), "é" * 10001)


def test_fetch_reaches_only_what_is_allowed():
    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response({"/away": 302, "/absent": 404}.get(self.path, 200))
            self.send_header("Location", f"http://127.0.0.1:{other}/")
            self.end_headers()
            self.wfile.write(b"x" * 100001 if self.path == "/long" else b"a page")

        def log_message(self, *arguments):
            pass

    servers = [http.server.HTTPServer(("127.0.0.1", 0), Page) for _ in range(2)]
    allowed, other = (server.server_port for server in servers)
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    client = Stdio("--allow", f"connect=127.0.0.1:{allowed}")
    same(client.works("fetch", url=f"http://127.0.0.1:{allowed}/"), "HTTP 200 \n\na page")
    has(client.works("fetch", url=f"http://127.0.0.1:{allowed}/long"), "[cut after 100000 bytes]")
    has(client.fails("fetch", url=f"http://127.0.0.1:{allowed}/absent"), "HTTP 404")
    has(client.fails("fetch", url=f"http://127.0.0.1:{allowed}/away"), f"denied connect 127.0.0.1:{other}")
    has(client.fails("fetch", url=f"file://{APP}/notes.txt"), "not supported")


def test_no_process_outlives_its_call():
    client = Stdio("--limit", "tool_timeout=1h")
    client.works("run_command", command="setsid sh -c 'touch up; exec sleep 971' & until [ -e up ]; do :; done")
    assert not is_running("sleep 971")

    number = client.begin("tools/call", {"progressToken": "p"}, name="run_command",
                          arguments={"command": "setsid sleep 972 & sleep 973"})
    same(client.note("progress")["progressToken"], "p")
    eventually(lambda: is_running("sleep 972"))
    client.cancel(number)
    eventually(lambda: not is_running("sleep 97[23]"))
    client.works("boundary")
    same(client.replies, {})

    has(Stdio("--limit", "tool_timeout=3s").fails("run_command", command="echo up; setsid sleep 974 & sleep 975"),
        "time limit of 3s")
    assert not is_running("sleep 97[45]")

    client.begin("tools/call", name="run_command", arguments={"command": "sleep 976"})
    eventually(lambda: is_running("sleep 976"))
    client.process.kill()
    eventually(lambda: not is_running("sleep 976"))


def test_calls_share_tmp_unless_it_is_fresh():
    client = Stdio("-p", "temp-only")
    client.works("write_file", path="kept", content="here")
    same(client.works("read_file", path="kept"), "here")
    has(client.fails("read_file", path=str(APP / "notes.txt")), "Permission denied")

    client = Stdio("-p", "temp-only", "--fresh-tmp")
    client.works("write_file", path="kept", content="here")
    has(client.fails("read_file", path="kept"), "No such file")
    has(client.fails("write_file", path="../kept", content="here"), "Permission denied")
    same(client.works("run_command", command="echo 1 >$TMPDIR/a && ls -A"), "a\n")


def test_call_26_of_25_is_refused_also_in_parallel():
    client = Stdio("--limit", "tool_calls=25")
    numbers = [client.begin("tools/call", name="write_file", arguments={"path": f"made/{i}", "content": ""})
               for i in range(30)]
    refusals = [text_of(result) for number in numbers if (result := client.reply(number)["result"])["isError"]]
    same((len(refusals), len(list(APP.glob("made/*")))), (5, 25))
    has(refusals[0], "the limit on tool calls is reached")
    same(listed("ps")[0]["limits"], {"tool_calls": 0})


def test_tools_in_a_process_draw_on_the_same_budget():
    same(run(*IN_PROCESS, "mine"), "-107\n")
    options = "--allow", "tools=mine", "--limit", "tool_calls=3"
    same(cordon("run", "-q", *options, "--", *IN_PROCESS, "other", "a/b", "", *["mine"] * 4),
         "-13 -22 -22 0 0 0 -122\n")
    client = Stdio(*options)
    has(client.works("run_command", command=f"""python3 -Sc "{IN_PROCESS[2]}" mine mine mine"""), "0 0 -122\n")
    has(client.fails("boundary"), "limit on tool calls")
    cordon("learn", "-o", APP / "learned.json", "--", *IN_PROCESS, "mine")
    cordon("explain", "-p", APP / "learned.json", "tools", "mine")


def test_a_denied_tool_is_hidden_and_one_can_be_asked_for():
    client = Stdio("--name", "asks", "--deny", "tools=run_*", "--ask", "tools=write_file")
    same(client.tools(), BUILT_IN[1:])
    has(client.fails("run_command", command="touch ran"), "denied by the command line")
    assert not (APP / "ran").exists()

    def asked(path):
        number = client.begin("tools/call", name="write_file", arguments={"path": path, "content": ""})
        question = eventually(lambda: listed("questions"))[0]
        same((question["op"], question["object"]), ("tools", "write_file"))
        has(question["why"], f'"path":"{path}"')
        return number, question["id"]

    number, question = asked("cancelled")
    client.works("list_dir", path=".")
    client.cancel(number)
    eventually(lambda: not listed("questions"))
    for path, answer in ("no", ["deny"]), ("once", ["allow"]), ("always", ["allow", "--always"]):
        number, question = asked(path)
        cordon("answer", question, *answer)
        has(text_of(client.reply(number)["result"]), "the answer was no" if path == "no" else "wrote")
    client.works("write_file", path="unasked", content="")
    same(sorted(path.name for path in APP.iterdir()), ["always", "notes.txt", "once", "unasked"])
    cordon("revoke", "asks", "tools=list_dir")
    has(client.fails("list_dir", path="."), "cordon revoke")


def test_a_declared_tool_keeps_arguments_as_arguments():
    properties = {"word": {"type": "string"}, "more": {"type": "array", "items": {"type": "string"}},
                  "count": {"type": "integer"}}
    tool = {"description": "Show words", "argv": ["printf", "<%s>", "{word}", "n={count}", "{}", "--", "{more}"],
            "inputSchema": {"type": "object", "properties": properties, "required": ["word"]}}
    servers = put(APP / "tools.json", {"tools": {"show": tool}})
    has(Stdio("--servers", servers).fails("show", word="a"), "no rule allows it", "tools=show")
    client = Stdio("--servers", servers, "--allow", "tools=show")
    same(client.works("show", word="a b; $(id) {more}", more=["-x", "*"]), "<a b; $(id) {more}><{}><--><-x><*>")
    same(client.works("show", word="", count=-1), "<><n=-1><{}><-->")
    has(client.fails("show", word="--help"), "cannot start with -")
    has(client.works("show", word="", count=1 << 63), str(1 << 63))
    has(client.fails("show", word="", count=1 << 64), "type integer")
    has(client.fails("show", word=1), "type string")
    has(client.fails("write_file", path=servers, content=""), "says which servers run")


def test_bad_messages_get_their_errors_and_the_connection_goes_on():
    client = Stdio()
    for line, number, code in [
        (b"{", None, -32700), (b'{"a":"\xff"}', None, -32700), (b"[" * 100000, None, -32700), (b"{} {}", None, -32700),
        (b'{"a":NaN}', None, -32700), (b"[]", None, -32600),
        (b'{"jsonrpc":"1.0","id":"a","method":"ping"}', "a", -32600),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', None, -32600), (b" " * (17 << 20) + b"{}", None, -32600),
        (b'{"jsonrpc":"2.0","id":"b","method":"tools/list"}', "b", -32602),
    ]:
        client.write(line + b"\r\n")
        same(client.reply(number)["error"]["code"], code)
    error = client.error("tools/list", _meta={META + "protocolVersion": "1999-01-01"})
    same((error["code"], error["data"]["requested"]), (-32022, "1999-01-01"))
    same([client.error(method)["code"] for method in ("ping", "absent")], [-32601, -32601])
    same(client.error("tools/list", cursor="x")["code"], -32602)
    same(client.tools(), BUILT_IN)


def test_requests_from_a_file_are_answered_before_it_exits():
    requests = [{"id": 1, "method": "initialize", "params": {"protocolVersion": "2024-11-05"}},
                {"id": 2, "method": "tools/call", "params": {"name": "read_file", "arguments": {"path": "notes.txt"}}}]
    with open(put(APP / "requests", "\n".join(json.dumps({"jsonrpc": "2.0", **one}) for one in requests))) as file:
        process = start("cordon", "run", "--", "cordon", "mcp", stdin=file)
    greeting, result = (json.loads(line)["result"] for line in process.stdout)
    same((greeting["protocolVersion"], text_of(result), process.wait()), ("2024-11-05", "some notes", 0))


def test_nothing_runs_without_the_daemon_and_the_budget_outlasts_it():
    client = Stdio("--name", "lasting", "--limit", "tool_calls=2")
    client.works("list_dir", path=".")
    restart_daemon(lambda: has(client.fails("run_command", command="touch ran"), "cordond is not running"))
    same(client.works("list_dir", path="."), "notes.txt\n")
    has(client.fails("list_dir", path="."), "limit on tool calls")
    cordon("kill", "lasting")
    same(client.process.wait(), 137)


def test_a_call_leaves_nothing_running_when_the_daemon_dies_during_it():
    client = Stdio()
    os.mkfifo(APP / "go", 0o666)
    os.chown(APP / "go", 1000, 1000)
    call = client.begin("tools/call", name="run_command",
                        arguments={"command": "setsid sleep 977 >/dev/null 2>&1 & read x <go"})
    eventually(lambda: is_running("sleep 977"))

    def while_down():
        (APP / "go").write_text("\n")
        has(str(client.reply(call)), "Cordon cannot say what was denied")
        eventually(lambda: not is_running("sleep 977"))
    restart_daemon(while_down)


def test_endpoints_are_served_when_they_can_be_and_without_the_daemons_shelter():
    endpoint()
    Http().tools()
    late = json.loads((ENDPOINTS / "served.json").read_text())
    put(ENDPOINTS / "late.json", {**late, "address": f"192.0.2.77:{PORT}"})
    Path("/proc/self/oom_score_adj").write_text("-900")
    restart_daemon()
    Path("/proc/self/oom_score_adj").write_text("0")
    has(cordon("doctor", status=1), "late.json: cannot listen")
    same(Http().works("run_command", command="cat /proc/self/oom_score_adj").strip(), "0")
    cordon("reload")
    run("ip", "address", "add", "192.0.2.77/32", "dev", "lo", as_agent=False)
    eventually(lambda: len(listed("ps")) == 2)
    has(cordon("doctor"), "endpoint late")


main(globals())
