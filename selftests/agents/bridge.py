"""Bridged servers, and the endpoints on HTTP."""
import json
import os
import re
import select
import signal
import socket
import urllib.request
from pathlib import Path

from harness import (APP, ENDPOINTS, ENVIRONMENT, FIXTURE, GENERATIONS, HOME, KEY, LOG, META, TOKEN, Http, Stdio,
                     bridging, cordon, endpoint, eventually, fixture, has, is_running, listed, main, offering, post,
                     put, restart_daemon, same, start, text_of)

WATCHED = "test://watched-resource"


def about(client, server):
    return client.result(server + "_about")["structuredContent"]


def with_input(client, tool):
    result = client.result(tool)
    while result.get("resultType") == "input_required":
        answers = {key: {"answered": question["method"]} for key, question in result["inputRequests"].items()}
        result = client.request("tools/call", name=tool, inputResponses=answers, requestState=result["requestState"])
    return text_of(result)


def check_bridge(client, server):
    has(client.tools(), "read_file", server + "_test_simple_text", server + "_freeze")
    number = client.begin("tools/call", {"progressToken": "mine"}, name=server + "_test_tool_with_progress")
    same([client.note("progress") for _ in range(3)][2], {"progressToken": "mine", "progress": 100, "total": 100})
    client.reply(number)
    client.request("tools/call", _meta={META + "logLevel": "info"}, name=server + "_test_tool_with_logging")
    same(client.note("message")["data"], "Tool execution started")
    same(with_input(client, server + "_test_input_required_result_multi_round").count("elicitation/create"), 2)
    has(str(client.request("prompts/get", name=server + "_test_prompt_with_arguments",
                           arguments={"arg1": "a", "arg2": "b"})),
        "arg2='b'")
    same(client.request("completion/complete", ref={"type": "ref/prompt", "name": server + "_test_simple_prompt"},
                        argument={})["completion"]["values"], ["test_simple_prompt"])
    has(client.request("resources/read", uri="test://template/7/data")["contents"][0]["text"], '"7"')
    same(client.error("resources/read", uri="test://absent")["code"], -32602 if client.modern else -32002)

    if client.modern:
        client.begin("subscriptions/listen", notifications={"toolsListChanged": True,
                                                            "resourceSubscriptions": [WATCHED]})
        client.note("subscriptions/acknowledged")
    else:
        client.request("resources/subscribe", uri=WATCHED)
    client.works(server + "_touch_resource")
    same(client.note("resources/updated")["uri"], WATCHED)
    client.notes.clear()
    client.works(server + "_test_trigger_tool_change")
    client.note("tools/list_changed")
    assert any("_added_" in name for name in client.tools())


def test_each_generation_of_client_reaches_each_of_server():
    for generation in GENERATIONS:
        for other in GENERATIONS:
            check_bridge(Stdio(*bridging(one=fixture(other)), generation=generation), "one")


def test_an_http_server_needs_connect_and_gets_its_headers():
    for port, generation in enumerate(GENERATIONS, 8101):
        start(fixture(generation)["command"], *fixture(generation)["args"], str(port)).stdout.readline()
        options = bridging(web={"type": "http", "url": f"http://127.0.0.1:{port}/",
                                "headers": {"X-Key": "${CALLERS_SECRET}"}})
        client = Stdio(*options)
        assert "web_about" not in client.tools()
        has(client.works("denials"), f"denied connect 127.0.0.1:{port}")

        client = Stdio(*options, "--allow", f"connect=127.0.0.1:{port}")
        check_bridge(client, "web")
        headers = client.result("web_about", region="é")["structuredContent"]["headers"]
        same(headers["X-Key"], "hunter2")
        if generation == "modern":
            same((headers["Mcp-Name"], headers["Mcp-Param-Region"]), ("about", "=?base64?w6k=?="))


def web_client(generation, port, path):
    start(fixture(generation)["command"], *fixture(generation)["args"], str(port)).stdout.readline()
    web = {"type": "http", "url": f"http://127.0.0.1:{port}{path}", "headers": {"X-Key": "${CALLERS_SECRET}"}}
    return Stdio(*bridging(web=web), "--allow", "connect=127.0.0.1:*")


def test_an_http_server_may_redirect_within_its_origin():
    client = web_client("legacy", 8103, "/mcp")
    same(about(client, "web")["headers"]["X-Key"], "hunter2")
    with socket.create_server(("127.0.0.1", 8104)) as other:
        for origin in "http://127.0.0.1:8104", "http://localhost:8103", "https://127.0.0.1:8103":
            has(client.error("tools/call", name="web_about", arguments={"region": origin + "/mcp/"})["message"],
                "another origin, " + origin)
        same(select.select([other], [], [], 0)[0], [])
    has(client.error("tools/call", name="web_about", arguments={"region": "http://127.0.0.1:8103/mcp/"})["message"],
        "too many redirects")


def test_an_http_server_may_close_its_streams():
    for port, generation in enumerate(reversed(GENERATIONS), 8105):
        client = web_client(generation, port, "/mcp/")
        eventually(lambda: "web_late" in client.tools())
    same(client.works("web_about", region="pause"), "pause")


def test_an_http_servers_400_fails_one_call_unless_the_session_is_gone():
    client = web_client("legacy", 8107, "/")
    sessions = [about(client, "web")["headers"]["Mcp-Session-Id"]]
    same(client.error("tools/call", name="web_about", arguments={"region": "refuse"}),
         {"code": -32602, "message": "not this one"})
    same(about(client, "web")["headers"]["Mcp-Session-Id"], sessions[0])
    for status in 400, 404:
        has(client.fails("web_about", region=f"forget {status}"), "exited")
        sessions.append(about(client, "web")["headers"]["Mcp-Session-Id"])
    same(len(set(sessions)), 3)


def test_two_servers_cannot_see_each_others_tokens():
    put(HOME / ".config/cordon/profiles/keyed.json", {"extends": ["mcp-server"],
                                                      "allow": {"read": ["~/data", FIXTURE]}})
    data = put(HOME / "data", "only for one")
    client = Stdio(*bridging(one=fixture("legacy", env={"KEY": "${FIRST}"}, profile="keyed"),
                             two=fixture("modern", env={"KEY": "second", "OTHER": "${ABSENT:-none}"})),
                   "--allow", "env=*", "--name", "pair", env={**ENVIRONMENT, "FIRST": "first"})
    one, two = about(client, "one"), about(client, "two")
    same((one["env"]["KEY"], two["env"]["KEY"], two["env"]["OTHER"]), ("first", "second", "none"))
    assert "first" not in two["env"].values() and "hunter2" not in str(one) + str(two)
    has(client.works("one_read", path=f"/proc/{one['pid']}/environ"), "first")
    for tool, path in [("two_read", f"/proc/{one['pid']}/environ"), ("one_read", f"/proc/{two['pid']}/environ"),
                       ("read_file", f"/proc/{two['pid']}/environ"),
                       ("two_read", f"/proc/{client.process.pid}/environ"),
                       ("two_read", ".mcp.json"), ("read_file", ".mcp.json"), ("two_read", data), ("read_file", data),
                       ("two_read", one["env"]["TMPDIR"]), ("one_read", "notes.txt"), ("two_read", str(KEY))]:
        has(client.fails(tool, path=path), "Permission denied")
    same(client.works("one_read", path=data), "only for one")
    same(client.works("two_read", path="notes.txt"), "some notes")

    cell = listed("audit", "--cell", "pair")[0]["cell"]
    call = [event["call"] for event in listed("audit", "--cell", cell) if event["object"] == "two_read"][-2]
    same([event["object"] for event in listed("audit", "--cell", f"two@{cell}") if event.get("call") == call],
         [str(KEY)])
    has(client.fails("one_read", path="notes.txt"), "denied read", "cordon grant")
    cordon("grant", f"one@{cell}", "read=notes.txt")
    same(client.works("one_read", path="notes.txt"), "some notes")


def test_a_server_cannot_have_a_profile_from_the_workspace():
    inside = put(APP / "own.json", {"extends": ["workspace"]})
    (HOME / "link.json").symlink_to(inside)
    for profile in "./own.json", str(HOME / "link.json"), put(HOME / "outer.json", {"extends": [inside]}):
        has(cordon("mcp", *bridging(one=fixture("modern", profile=profile)), status=125), "lies in the workspace")
    has(cordon("mcp", *bridging(one=fixture("modern", profile="{}")), status=125), "a name or a path")
    strict = put(HOME / "strict.json", {"extends": ["mcp-server"], "deny": {"tools": ["one_read"]}})
    has(cordon("mcp", *bridging(one=fixture("modern", profile=strict)), status=125),
        "belong in the profile of the connection")
    has(cordon("mcp", *bridging(one=fixture("modern", env={"A": "${ABSENT}"})), status=125), "ABSENT is not set")


def slow_test_a_server_that_fails_takes_only_its_own_calls_and_comes_back():
    client = Stdio(*bridging(bad=fixture("legacy"), good=fixture("modern"), absent={"command": "no-such-program"}),
                   "--limit", "tool_timeout=15s")
    steady = about(client, "good")["pid"]
    for tool, why in ("crash", "exited with status 3"), ("freeze", "time limit of 15s"):
        pid = about(client, "bad")["pid"]
        has(client.fails("bad_" + tool), why)
        same(about(client, "good")["pid"], steady)
        eventually(lambda: not Path(f"/proc/{pid}").exists())
    client.works("bad_test_simple_text")
    has(LOG.read_text(), "no-such-program: not found")

    number = client.begin("tools/call", {"progressToken": 1}, name="good_wait")
    client.note("progress")
    client.cancel(number)
    eventually(lambda: about(client, "good")["cancelled"])
    same(about(client, "good")["pid"], steady)


def test_bridged_tools_need_a_rule_and_are_counted():
    servers = put(APP / ".mcp.json", {"mcpServers": {"a": fixture("modern"), "b": fixture("modern"),
                                                     "c": fixture("modern"),
                                                     "plain": fixture("legacy", prefix=False)}})
    client = Stdio("--servers", servers, "--allow", "tools={a,b,c}_*", "--deny", "tools=*_crash",
                   "--limit", "tool_calls=2", "--allow", "read=" + FIXTURE)
    eventually(lambda: {"a_about", "b_about", "c_freeze"} <= set(client.tools()))
    assert not {"a_crash", "about"} & set(client.tools())
    has(client.fails("a_crash"), "denied by the command line")
    has(client.fails("about"), "no rule allows it")
    has(LOG.read_text(), 'no tool of the server "plain" is allowed')
    client.works("a_test_simple_text")
    client.works("list_dir", path=".")
    has(client.fails("b_test_simple_text"), "limit on tool calls")


def test_no_server_takes_anothers_name():
    client = Stdio(*bridging(plain=fixture("legacy", prefix=False), test=fixture("modern")))
    eventually(lambda: {"about", "test_about"} <= set(client.tools()))
    assert "test_simple_text" not in client.tools()
    has(LOG.read_text(), 'plain: "test_simple_text" is left out of the tools')


def test_a_list_has_one_page_unless_it_is_huge():
    names = [f"t{i}" for i in range(120)]
    page = Stdio(*bridging(one=offering(*names))).request("tools/list")
    same((len(page["tools"]), "nextCursor" in page), (8 + 2 + 120, False))
    client = Stdio(*bridging(one=offering(*names, env={"PADDING": "40000"})))
    client.works("one_t0")
    has(client.request("tools/list"), "nextCursor")
    same(client.tools(), [tool["name"] for tool in page["tools"]])


def test_a_tool_that_needs_a_task_is_left_out():
    client = Stdio(*bridging(one=offering("task_required", "task_optional", "task_forbidden")))
    same(client.works("one_task_optional"), "task_optional")
    same([name for name in client.tools() if "task" in name], ["one_task_optional", "one_task_forbidden"])
    has(LOG.read_text(), '"task_required" is left out of the tools: it runs only as a task')


def test_a_servers_instructions_reach_the_client():
    options = bridging(old=offering(env={"INSTRUCTIONS": "Search first."}), silent=offering(),
                       new=offering(env={"INSTRUCTIONS": "Be brief."}, generation="modern", prefix=False))
    client = Stdio(*options)
    text = client.request("server/discover")["instructions"]
    has(text, "sandbox", 'server "old"', "old_", "Search first.", 'server "new"', "Be brief.")
    assert "silent" not in text and "new_" not in text, text

    # A script sends all at once. Nothing may overtake the greeting.
    client = Stdio(*options)
    client.modern = False
    client.begin("initialize", protocolVersion="2025-11-25", capabilities={})
    client.begin("tools/call", name="boundary")
    same(client.inbox.get(timeout=180)["result"].get("instructions"), text)
    has(client.reply(2), "result")


NEWER = {"sampling": {"tools": {}}, "elicitation": {"form": {}, "url": {}}}
ASKING = "capabilities", "sign_in", "sign_in_first", "sample_with_tools"


def test_a_server_learns_what_the_client_can_answer():
    options = bridging(old=offering(*ASKING), new=offering(*ASKING, generation="modern"))
    for generation in GENERATIONS:
        client = Stdio(*options, generation=generation,
                       capabilities={**NEWER, "tasks": {}, "extensions": {META + "tasks": {}}})
        same(client.result("old_capabilities")["structuredContent"], NEWER)
        same(client.result("new_capabilities")["structuredContent"], {**NEWER, "extensions": {}})
        for server in "old", "new":
            has(with_input(client, server + "_sign_in"), "answered")
            has(with_input(client, server + "_sample_with_tools"), "answered")
        if client.modern:
            for tool in "old_sign_in_first", "old_sign_in":
                same([one["params"] for one in client.result(tool)["inputRequests"].values()],
                     [{"mode": "url", "message": "Sign in", "url": "https://a.test/in"}])
            has(client.error("tools/call", name="old_sign_in_first", inputResponses={})["message"], "a.test/in")
        else:
            same(["elicitationId" in one["params"] for one in client.questions], [True, False] * 2)
            same(client.note("elicitation/complete"), {"elicitationId": "visit"})
            same(client.error("tools/call", name="old_sign_in_first")["code"], -32042)


def test_a_client_gets_no_question_that_it_cannot_answer():
    servers = {"old": offering(*ASKING), "new": offering(*ASKING, generation="modern")}
    client = Stdio(*bridging(old=servers["old"]), generation="legacy", capabilities={"elicitation": {}})
    same(client.result("old_capabilities")["structuredContent"], {"elicitation": {}})
    endpoint(servers=put(Path("/etc/cordon/servers.json"), {"mcpServers": servers}))
    client = Http("legacy")
    for tool, lacking in ("sign_in", "elicitation.url"), ("sample_with_tools", "sampling.tools"):
        has(client.works("old_" + tool), "-32602", lacking)
        has(client.fails("new_" + tool), lacking)
    client = Http("legacy", NEWER)
    has(client.result("old_capabilities")["structuredContent"]["elicitation"], "url")
    has(client.works("old_sign_in"), "answered")
    client.note("elicitation/complete")


def test_foreign_output_during_a_call_is_only_logged():
    client = Stdio(*bridging(one=offering()))
    pid = about(client, "one")["pid"]
    for line in "\x1b[2Jno JSON", '{"level": 30, "id": 3}', "42", "{'a': 1}", 'sent {"jsonrpc": "2.0", "id": 1}':
        same(client.works("one_prints", line=line), "printed")
    same(about(client, "one")["pid"], pid)
    has(LOG.read_text(), "\\x1b[2Jno JSON")
    has(client.fails("one_prints", line='{"jsonrpc": "2.0", "id": 1, "result": NaN}'), "no message")


def test_foreign_names_suit_providers_and_keep_their_rules():
    long = "io.github.some-company.enterprise-knowledge-base"
    tools = "search_documents_by_keyword_a", "search_documents_by_keyword_b", "x.y", "x_y", "日本", "中国"
    options = bridging(**{long: offering(*tools), "a.b": offering("get", "put"), "c.d": offering("get"),
                          "c_d": offering("get")})

    def connect(*more):
        client = Stdio(*more)
        client.error("tools/call", name="absent")  # waits for every server to start
        return client

    client = connect(*options)
    names = eventually(lambda: len(found := client.tools()) == 8 + 8 + 10 and found)
    same([name for name in names if not re.fullmatch("[A-Za-z0-9_-]{1,64}", name)], [])
    same(len(set(names)), len(names))
    shown = {client.works(name): name for name in names[8:16] if not name.endswith(("about", "prints"))}
    same(set(shown), set(tools))
    has(names, "a_b_get", "c_d_get")
    same(client.works(f"{long}_{tools[0]}"), tools[0])

    client = connect(*options, "--deny", f"tools={long}_*_a", "--deny", "tools=a.b_put",
                     "--deny", "tools=" + shown["x.y"])
    denied = {shown[tools[0]], "a_b_put", shown["x.y"]}
    eventually(lambda: set(client.tools()) == set(names) - denied)
    for name in *denied, "a.b_put", long + "_x.y":
        has(client.fails(name), "denied by the command line")

    narrow = {"extends": ["workspace"], "allow": {"tools": ["c.d_*", "c_d_*", "a_b_get", "a_b_p*"], "read": [FIXTURE]},
              "deny": {"tools": [{"match": "c*", "except": ["c.d_get"]}]}}
    client = connect(*options[:2], "-p", put(HOME / "narrow.json", narrow))
    same([client.works(name) for name in ("a_b_get", "c.d_get")], ["get", "get"])
    has(client.fails("a_b_put"), "no rule allows it", "a.b_put")


def editors_file():
    put(APP / "server.vars", '\ufeff# one\r\nexport TOKEN = "a#b\\nc" # two\r\nBOTH=file\nGONE=1\nBARE: it is\n')
    put(APP / "idle.vars", "TOKEN=idle")
    (APP / "linked.vars").symlink_to(put(HOME / "elsewhere.vars", "TOKEN=elsewhere"))
    variables = {"PLACES": "${workspaceFolder}${/}${workspaceFolderBasename}:${userHome}", "BOTH": 2, "GONE": None,
                 "PATH": None, "FROM": "${env:HOME}${env:ABSENT}", "ASKED": "${input:region}"}
    return {"inputs": [{"id": "region", "default": "north"}, {"id": "api-key", "password": True}], "servers": {
        "old": {"type": "sse", "url": "http://127.0.0.1:1/sse"},
        "my org/notes": offering("a", "b", "c", env=variables, envFile="${workspaceFolder}/server.vars", type="stdio",
                                 includeTools=["about", "a", "b"], disabledTools=["b"]),
        "keyed": offering(env={"KEY": "${input:api-key}"}), "boxed": offering(sandboxEnabled=True),
        "idle": offering(enabled=False, envFile="idle.vars"), "lacking": offering(envFile="absent.vars"),
        "linked": offering(envFile="linked.vars")}}


def check_editors_file(client):
    variables = about(client, "my_org_notes")["env"]
    same([variables.get(name) for name in ("PLACES", "FROM", "ASKED", "TOKEN", "BARE", "BOTH", "GONE", "PATH")],
         [f"{APP}/app:{HOME}", str(HOME), "north", "a#b\nc", "it is", "2", None, None])
    same(client.error("tools/call", name="my_org_notes_b")["code"], -32602)
    for name in "server.vars", "idle.vars":
        has(client.fails("read_file", path=name), "holds tokens")
    has(client.fails("write_file", path="absent.vars", content=""), "holds tokens")
    return {name for name in client.tools()[8:] if not name.startswith("my_org_notes_a")}


def test_foreign_file_of_an_editor():
    client = Stdio("--servers", put(APP / ".vscode/mcp.json", editors_file()), *bridging()[2:],
                   env={**ENVIRONMENT, "CORDON_INPUT_API_KEY": "typed"})
    same(about(client, "keyed")["env"]["KEY"], "typed")
    same(check_editors_file(client), {"keyed_about", "keyed_prints"})
    has(client.fails("read_file", path=".vscode/mcp.json"), "holds tokens")
    has(LOG.read_text(), '"old" is skipped', '"boxed" is skipped', "absent.vars: No such file", "through a symlink")


def test_foreign_file_at_an_endpoint():
    endpoint(servers=put(Path("/etc/cordon/servers.json"), {"editor.tabSize": None, "mcp": editors_file()}))
    same(check_editors_file(Http()), set())


def test_foreign_files_of_a_plugin_and_of_claude_code():
    file = put(HOME / "plugin/.mcp.json", {"one": offering(env={"DATA": "${CLAUDE_PLUGIN_ROOT}/data"})})
    variables = about(Stdio("--servers", file, *bridging()[2:]), "one")["env"]
    same((variables["DATA"], variables["CLAUDE_PLUGIN_ROOT"]), (f"{HOME}/plugin/data", f"{HOME}/plugin"))
    file = put(HOME / "plugins/cache/my.shop/notes/1/.mcp.json", {"mcpServers": {"one": offering()}})
    same(about(Stdio("--servers", file, *bridging()[2:]), "one")["env"]["CLAUDE_PLUGIN_DATA"],
         f"{HOME}/plugins/data/notes-my-shop")
    file = put(HOME / ".claude.json", {"mcpServers": {"one": offering("users"), "off": offering()}, "projects": {
        str(APP): {"mcpServers": {"one": offering("own")}, "disabledMcpServers": ["off"], "lastCost": 0.1 + 0.2},
        "/elsewhere": {"mcpServers": {"other": offering()}}}})
    client = Stdio("--servers", file, *bridging()[2:])
    same(client.works("one_own"), "own")
    same(set(client.tools()[8:]), {"one_about", "one_prints", "one_own"})


def foreign(file, content, **variables):
    client = Stdio("--servers", put(file, content), *bridging()[2:], "--allow", "connect=127.0.0.1:*",
                   env={**ENVIRONMENT, **variables})
    return client, about(client, "one")["env"], {name for name in client.tools() if name.startswith("one_")}


def test_foreign_file_of_codex():
    server = fixture("legacy")
    start(server["command"], *server["args"], "8108").stdout.readline()
    client, variables, tools = foreign(APP / ".codex/config.toml", f"""
        tools.web_search = true
        [mcp_servers.one]
        command = '{server["command"]}'
        args = {server["args"]}
        env_vars = ["CALLERS_SECRET", {{ name = "ABSENT" }}]
        disabled_tools = ["b"]
        tools.a.approval_mode = "approve"
        tools.c.approval_mode = "prompt"
        [mcp_servers.one.env]
        ONLY_TOOLS = '["a", "b", "c"]'
        PLAIN = '''
${{HOME}}\\n'''
        "ESCAPED" = "\\u00e9\\t\\""
        [mcp_servers.web]
        url = "http://127.0.0.1:8108/"
        bearer_token_env_var = "CALLERS_SECRET"
        http_headers = {{ X-Plain = "a" }}
        env_http_headers = {{ X-Home = "HOME", X-Absent = "ABSENT" }}""")
    same([variables.get(name) for name in ("CALLERS_SECRET", "ABSENT", "PLAIN", "ESCAPED")],
         ["hunter2", None, "${HOME}\\n", 'é\t"'])
    same(tools, {"one_about", "one_prints", "one_a"})
    headers = about(client, "web")["headers"]
    same([headers.get(name) for name in ("Authorization", "X-Plain", "X-Home", "X-Absent")],
         ["Bearer hunter2", "a", str(HOME), None])
    has(client.fails("read_file", path=".codex/config.toml"), "holds tokens")


def test_foreign_file_of_opencode():
    server = offering("a", "b.1", "b.2", "c")
    put(APP / "one.txt", " a token\n")
    put(APP / "idle.txt", "another")
    client, variables, tools = foreign(APP / "opencode.json", {
        "tools": {"one_*": False, "write": False}, "agent": {"build": {"tools": {"one_prints": False}}},
        "permission": {"one_a*": "allow", "one_b_*": "allow", "one_b_2": "deny", "one_c": "ask", "one_p*": "allow"},
        "mcp": {"one": {"type": "local", "command": [server["command"], *server["args"]], "environment": {
            **server["env"], "BOTH": "{env:CALLERS_SECRET}{env:ABSENT}, {file:one.txt}", "PLAIN": "${HOME}"}},
            "idle": {"type": "remote", "url": "u", "headers": {"A": "{file:~/app/idle.txt}"}, "enabled": False}}})
    same((variables["BOTH"], variables["PLAIN"]), ("hunter2, a token", "${HOME}"))
    same(tools, {"one_about", "one_a", "one_b_1"})
    for name in "one.txt", "idle.txt", "opencode.json":
        has(client.fails("read_file", path=name), "holds tokens")


def test_foreign_files_of_gemini():
    put(APP / "notes/.env", "SAVED=by gemini\nUNDECLARED=1")
    client, variables, tools = foreign(APP / "notes/gemini-extension.json", {
        "name": "notes", "settings": [{"envVar": "SAVED"}, {"envVar": "CALLERS_SECRET", "sensitive": True}],
        "excludeTools": ["a"], "mcpServers": {"one": offering("a", "b", cwd="${extensionPath}", env={
            "PLACES": "${extensionPath}${/}a:${workspacePath}", "BARE": "$SAVED, $HOME$ABSENT$"})}})
    same([variables.get(name) for name in ("PLACES", "BARE", "SAVED", "CALLERS_SECRET", "UNDECLARED")],
         [f"{APP}/notes/a:{APP}", f"by gemini, {HOME}$", "by gemini", "hunter2", None])
    same(tools, {"one_about", "one_prints", "one_b"})
    has(client.fails("read_file", path="notes/.env"), "Permission denied")
    tools = foreign(HOME / ".gemini/settings.json", {
        "tools": {"sandbox": True, "exclude": ["a", "mcp_one_b", "one__c", "mcp_two_d"]},
        "mcpServers": {"one": offering(*"abcd")}})[2]
    same(tools, {"one_about", "one_prints", "one_d"})


def test_foreign_settings_that_deny_var_leave_the_temporary_directory():
    file = put(APP / "srt.json", {"filesystem": {"denyRead": ["/var"], "denyWrite": ["/var/lib"]}})
    profile = put(HOME / "made.json", cordon("import", "srt", file).partition("\n}\n")[0] + "}")
    has(cordon("run", "-p", profile, "--", "sh", "-c", 'd=$(mktemp -d) && echo kept >$d/a && cat $d/a && rm -r $d && '
               "! ls /var/lib", as_agent=True), "kept")


def test_a_question_goes_to_no_other_client():
    endpoint(servers=put(Path("/etc/cordon/servers.json"), {"mcpServers": {"one": fixture("legacy")}}))
    first, second = Http("legacy"), Http("legacy")
    has(second.works("one_test_elicitation"), "answered")
    first.begin("tools/call", {"progressToken": 1}, name="one_wait")
    first.note("progress")
    has(second.works("one_test_elicitation"), "no one client")


def test_an_endpoint_bridges_and_cancels_in_both_generations():
    endpoint(servers=put(Path("/etc/cordon/servers.json"), {"mcpServers": {"one": fixture("legacy")}}, 0o600))
    for generation in GENERATIONS:
        client = Http(generation)
        if not client.modern:
            client.open(None, {}, "GET")
        same(client.works("run_command", command="id -un; pwd"), f"agent\n{APP}\n")
        has(client.fails("read_file", path=str(KEY)), "private keys")
        check_bridge(client, "one")
        number = client.begin("tools/call", name="run_command", arguments={"command": "sleep 977"})
        eventually(lambda: is_running("sleep 977"))
        client.cancel(number)
        eventually(lambda: not is_running("sleep 977"))


def test_an_endpoint_refuses_strangers_and_bad_messages():
    endpoint()
    greeting = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize"})
    modern = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {
        "_meta": {META + "protocolVersion": "2026-07-28", META + "clientCapabilities": {}}}})
    headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/list"}
    connection = first = None
    for body, more, status, code in [
        (greeting, {"Authorization": None}, 401, -32600),
        (greeting, {"Authorization": f"Bearer {TOKEN}0"}, 401, -32600),
        (greeting, {"Origin": "http://localhost.example"}, 403, -32600), (greeting, {"Origin": "null"}, 403, -32600),
        ("{", {}, 400, -32700), ("[" * 100000, {}, 400, -32700), ("[]", {}, 400, -32600),
        (modern, {**headers, "Mcp-Method": "tools/call"}, 400, -32020), (modern, {}, 400, -32020),
        (greeting.replace("initialize", "ping"), {"Mcp-Session-Id": "unknown"}, 404, -32600),
        (modern, headers, 200, None), (greeting, {"Origin": "http://localhost:3000"}, 200, None),
    ]:
        connection = post(body, more, connection=connection)
        first = first or connection.sock
        response = connection.getresponse()
        same((response.status, json.load(response).get("error", {}).get("code")), (status, code))
    same(connection.sock, first)
    session = {"Mcp-Session-Id": response.getheader("Mcp-Session-Id")}
    same([post(None, session, "DELETE").getresponse().status for _ in range(2)], [200, 404])
    same(post(None, method="GET").getresponse().status, 405)
    same(post(" " * (17 << 20)).getresponse().status, 413)
    same([post(greeting + " " * (1 << 20), more).getresponse().status for more in ({}, {"Authorization": None})],
         [200, 413])


def test_bad_tokens_are_events_and_a_metric():
    put(Path("/etc/cordon/config.json"), {"metrics": {"listen": "127.0.0.1:9464"}})
    endpoint()

    def counted():
        page = urllib.request.urlopen("http://127.0.0.1:9464/metrics").read().decode()
        return int(re.search(r"(?m)^cordon_bad_tokens_total (\d+)", page)[1])
    before = counted()
    Http().works("list_dir", path=".")
    same({post("{}", {"Authorization": "Bearer a-guess"}).getresponse().status for _ in range(20)}, {401})
    eventually(lambda: counted() == before + 20)
    eventually(lambda: sum(event.get("count", 1) for event in listed("audit", "--op", "authenticate")) == counted())
    event = listed("audit", "--op", "authenticate")[-1]
    same((event["verdict"], event["object"], event["peer"].partition(":")[0]), ("deny", "served", "127.0.0.1"))
    assert "a-guess" not in cordon("audit", "--json")
    put(Path("/etc/cordon/config.json"), {})


def worker():
    return next((int(path.parent.name) for path in Path("/proc").glob("[0-9]*/comm") if is_worker(path)), None)


def is_worker(comm):
    try:
        return comm.read_text() == "cordon-mcp\n"
    except OSError:
        return False


def test_an_endpoints_budget_outlasts_connections_its_worker_and_the_daemon():
    endpoint({"limits": {"tool_calls": 3}})
    Http("legacy").works("list_dir", path=".")
    status = Path(f"/proc/{worker()}/status").read_text()
    has(status, "Uid:\t1000\t1000\t1000\t1000", "CapPrm:\t0000000000000000", "NoNewPrivs:\t1")
    os.kill(worker(), signal.SIGKILL)
    Http().works("list_dir", path=".")
    restart_daemon()
    eventually(worker)
    Http().works("list_dir", path=".")
    has(Http("legacy").fails("list_dir", path="."), "limit on tool calls")
    cordon("reload")
    has(Http().fails("list_dir", path="."), "limit on tool calls")
    endpoint({"limits": {"tool_calls": 4}})
    Http().works("list_dir", path=".")

    has(cordon("renew", "served", as_agent=True, status=1), "only root")
    has(Http().fails("list_dir", path="."), "limit on tool calls")
    cordon("renew", "served")
    Http().works("list_dir", path=".")
    restart_daemon()
    eventually(worker)
    same([Http().result("list_dir", path=".").get("isError", False) for _ in range(4)], [False] * 3 + [True])
    same(listed("audit", "--op", "renew")[-1]["user"], "root")


def test_a_bad_endpoint_changes_nothing():
    endpoint()
    Http().works("boundary")
    before, good = worker(), json.loads((ENDPOINTS / "served.json").read_text())
    unset = put(Path("/etc/cordon/unset.json"), {"mcpServers": {"one": {"command": "${ABSENT}"}}})
    for change, why in [
        ({}, "has the same address"), ({"user": "root"}, "cannot run as root"), ({"user": "absent"}, "no user"),
        ({"token_file": put(Path("/etc/cordon/open"), TOKEN)}, "chmod o="), ({"profile": "absent"}, "no profile"),
        ({"token_file": put(Path("/etc/cordon/short"), "abc", 0o600)}, "16 or more"), ({"usr": "a"}, 'mean "user"'),
        ({"address": "203.0.113.1:80"}, "cannot listen"), ({"servers": unset}, "ABSENT is not set"),
    ]:
        put(ENDPOINTS / "twin.json", {**good, **change})
        has(cordon("reload", status=1), "twin.json", why)
    same(worker(), before)
    Http().works("boundary")

    (ENDPOINTS / "twin.json").unlink()
    endpoint(servers=put(Path(unset), {"mcpServers": {"one": {"command": "true", "profile": "/absent.json"}}}))
    response = post("{}").getresponse()
    same(response.status, 503)
    has(response.read().decode(), "/absent.json")


main(globals())
