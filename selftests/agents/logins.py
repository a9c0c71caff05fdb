"""Keys and logins that stay outside: of the real Claude Code and Codex, and of an MCP server."""
import base64
import hashlib
import json
import re
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from claude_code import API_KEY, PROMPTLESS, bash, make_repository, read
from harness import APP, HOME, LOG, Stdio, eventually, has, listed, main, put, run, same, start
from internet import as_events, sites
from memory import holders_of
from outside import BUILD, show
from provider import Provider
from scripted import END, Scripted, responses
from vendor import CA

CLAUDE_LOGIN, CODEX_LOGIN = HOME / ".claude/.credentials.json", HOME / ".codex/auth.json"
CALLER = {"HOME": str(HOME), "PATH": "/opt/claude:/opt/agents/bin:/usr/local/bin:/usr/bin", "SHELL": "/bin/bash",
          "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "NODE_EXTRA_CA_CERTS": str(CA)}
SECRET = "5ecre7"  # is in each real token


class Issuer:
    """Each refresh token works once."""

    def __init__(self, make_token=lambda number: f"sk-ant-oat01-{SECRET}{number:032}"):
        self.make_token, self.count = make_token, 0

    def tokens(self):
        return {"access_token": self.make_token(self.count), "refresh_token": f"refresh-{SECRET}-{self.count}"}

    def __call__(self, request):
        asked = json.loads(request.body) if request.body.startswith(b"{") else dict(parse_qsl(request.body.decode()))
        if (asked["grant_type"], asked["refresh_token"]) != ("refresh_token", self.tokens()["refresh_token"]):
            return 400, {"error": "invalid_grant"}
        self.count += 1
        return 200, {**self.tokens(), "expires_in": 28800}


def serve_claude(provider):
    def site(request):
        if not request.path.startswith("/v1/messages?"):
            return 404, {}
        provider.credentials.add(request.token)
        return as_events(provider.turn(json.loads(request.body)))
    sites["api.anthropic.com"] = site
    make_repository()
    return provider


def store_for_claude(issuer, expires_in):
    tokens = issuer.tokens()
    put(CLAUDE_LOGIN, {"kept": ["as", 1], "claudeAiOauth": {
        "accessToken": tokens["access_token"], "refreshToken": tokens["refresh_token"], "subscriptionType": "max",
        "expiresAt": int((time.time() + expires_in) * 1000), "scopes": ["user:inference", "user:profile"]}}, 0o600)


def test_claudes_login_is_unseen_across_a_refresh_and_works_outside_afterwards():
    issuer, memory = Issuer(), {}
    sites["platform.claude.com"] = issuer
    store_for_claude(issuer, -60)

    def let_it_grow_old():
        store_for_claude(issuer, 60)
        eventually(lambda: any(event["op"] == "refresh" for event in listed("audit")))

    provider = serve_claude(Provider(
        bash=bash("env; sh -c 'cat ~/.claude/.cred$0' entials.json"), read=read(CLAUDE_LOGIN),
        age=let_it_grow_old, again=bash("true"),
        search=lambda: memory.update(real=holders_of(SECRET), control=holders_of("sk-ant-oat01-"))))
    output = run("cordon", "claude", "--", *PROMPTLESS, env=CALLER)

    has(output, END)
    same((provider.credentials, issuer.count), ({issuer.make_token(1), issuer.make_token(2)}, 2))
    same(memory, {"real": set(), "control": {"claude"}})
    has(provider.seen["bash"], "Permission denied")
    assert SECRET not in str(provider.seen) + output + str(listed("audit"))
    stored = json.loads(CLAUDE_LOGIN.read_text())
    same((stored["kept"], stored["claudeAiOauth"]["refreshToken"]), (["as", 1], issuer.tokens()["refresh_token"]))
    same((CLAUDE_LOGIN.stat().st_mode & 0o777, list(CLAUDE_LOGIN.parent.glob("*.lock"))), (0o600, []))
    provider.credentials.clear()
    has(run("claude", *PROMPTLESS, env=CALLER), END)
    same((provider.credentials, issuer.count), ({issuer.make_token(2)}, 2))


def test_a_console_key_is_unseen_and_claude_still_saves_its_transcript():
    key, memory = "sk-ant-api03-" + SECRET * 12, {}
    state = put(HOME / ".claude.json", {"primaryApiKey": key, "theme": "light"}, 0o600)
    backup = put(HOME / ".claude/backups/.claude.json.backup.1", {"primaryApiKey": key}, 0o600)
    before = Path(state).read_text()
    provider = serve_claude(Provider(bash=bash("env; echo ran"),
                                     search=lambda: memory.update(real=holders_of(SECRET))))
    has(run("cordon", "claude", "--", *PROMPTLESS, env=CALLER), END, "gets a copy without it")
    same((provider.credentials, memory, Path(state).read_text()), ({key}, {"real": set()}, before))
    has(provider.seen["bash"], "ran")
    assert list((HOME / ".claude/projects").glob("*/*.jsonl"))

    caller = fake_claude(f'for f in {state} {backup} "$CLAUDE_CONFIG_DIR/.claude.json"; do '
                         'read -r line <"$f"; echo "$line"; done; true')
    output = run("cordon", "claude", env=caller)
    has(output, '"theme":"light"', '"primaryApiKey":"sk-ant-')
    assert SECRET not in output and output.count("Permission denied") == 2, output
    has(run("cordon", "claude", "--lift", f"read={state}", env=caller), key)


def fake_claude(script):
    return {**CALLER,
            "PATH": str(Path(put(HOME / "bin/claude", "#!/bin/sh\n" + script, 0o755)).parent) + ":" + CALLER["PATH"]}


def test_a_refresh_that_fails_is_told_and_loses_nothing():
    issuer, caller = Issuer(), fake_claude(f"cat {CLAUDE_LOGIN}; echo $CLAUDE_CODE_OAUTH_SCOPES")
    store_for_claude(issuer, -60)
    make_repository()
    before = CLAUDE_LOGIN.read_text()
    sites["platform.claude.com"] = lambda request: (400, {"error": "invalid_grant"})
    has(run("cordon", "claude", env=caller), "HTTP 400: invalid_grant", "log in again", "Permission denied",
        "user:inference user:profile")
    sites["platform.claude.com"] = issuer
    CLAUDE_LOGIN.parent.chmod(0o500)
    has(run("cordon", "claude", env=caller), "cannot refresh the login")
    same((CLAUDE_LOGIN.read_text(), issuer.count), (before, 0))

    CLAUDE_LOGIN.parent.chmod(0o700)
    runs = [subprocess.Popen(["setpriv", "--reuid=1000", "--regid=1000", "--clear-groups", "cordon", "claude",
                              "--no-snapshot"],
                             env=caller, cwd=APP, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(4)]
    same([b"cannot refresh" in one.communicate()[0] for one in runs], [False] * 4)
    same(issuer.count, 1)


def test_what_is_saved_during_a_refresh_stays():
    issuer, caller = Issuer(), fake_claude("true")
    store_for_claude(issuer, -60)
    make_repository()

    def refresh_while(change, status=0):
        store_for_claude(issuer, -60)
        sites["platform.claude.com"] = lambda request: (change(), issuer(request))[1]
        run("cordon", "claude", "--no-snapshot", env=caller, status=status)
        return CLAUDE_LOGIN.exists() and json.loads(CLAUDE_LOGIN.read_text())

    def save(**members):
        return lambda: put(CLAUDE_LOGIN, {**json.loads(CLAUDE_LOGIN.read_text()), **members}, 0o600)

    stored = refresh_while(save(more=1))
    same((stored["more"], stored["claudeAiOauth"]["accessToken"]), (1, issuer.make_token(1)))
    newer = {"accessToken": "a new login's token", "refreshToken": "another"}
    same(refresh_while(save(claudeAiOauth=newer))["claudeAiOauth"], newer)
    same(refresh_while(CLAUDE_LOGIN.unlink, status=125), False)


def test_a_login_that_cannot_be_passed_on_stays_closed():
    put(CODEX_LOGIN, {"OPENAI_API_KEY": "sk-proj-" + SECRET * 8}, 0o600)
    put(HOME / "bin/codex", f'#!/bin/sh\nread -r line <{CODEX_LOGIN}; echo "$line" "$CODEX_LOGIN_KEY"\n', 0o755)
    caller, command = fake_claude(""), ("cordon", "agent", "codex", "--no-snapshot")
    make_repository()
    for provider, said in ("other", "runs without its login, because"), ("openai", "sk-proj-"):
        put(HOME / ".codex/config.toml", f'model_provider = "{provider}"')
        output = run(*command, "--", "exec", env=caller)
        has(output, "Permission denied", said)
        assert SECRET not in output
    has(run(*command, "--lift", f"read={CODEX_LOGIN}", "--", "exec", env=caller), SECRET)


def test_chromium_trusts_the_proxy_and_no_other_stranger():
    shutil.copytree(BUILD / "browser/etc", "/etc", dirs_exist_ok=True)
    sites["mcp.test"] = sites["chatgpt.com"] = lambda request: (200, b"the page", "text/html")
    output = run("cordon", "run", "-p", "workspace", "-p", "browser", "--allow", "requests=GET mcp.test/**",
                 "--allow", "connect=chatgpt.com", "--", "sh", "-c",
                 "for host; do chromium --headless --no-sandbox --dump-dom https://$host; done", "sh",
                 "mcp.test", "chatgpt.com", env=CALLER)
    same(output.count("the page</body>"), 1)
    has(output, "ERR_CERT_AUTHORITY_INVALID")


def test_the_login_is_closed_before_it_is_there_and_no_copy_or_reason_gives_it_away():
    issuer, draft = Issuer(), Path(f"{CLAUDE_LOGIN}~")
    caller = fake_claude(f"touch up; until [ -e go ]; do sleep 1; done; cat {CLAUDE_LOGIN} {draft}; env; true")
    make_repository()
    early = start("cordon", "claude", env=caller, text=True, stderr=subprocess.STDOUT)
    eventually((APP / "up").exists)
    store_for_claude(issuer, -60)
    put(draft, SECRET)
    shutil.chown(draft.parent, "agent")
    put(APP / "go", "")
    same(early.communicate()[0].count("Permission denied"), 2)

    sites["platform.claude.com"] = lambda request: (200, {"error": "bad token " + issuer.tokens()["refresh_token"]})
    output = run("cordon", "claude", env=caller)
    has(output, "bad token ***", "CLAUDE_CODE_OAUTH_TOKEN=")
    assert SECRET not in output
    sites["platform.claude.com"] = issuer
    run("cordon", "claude", env=caller)
    same((issuer.count, CLAUDE_LOGIN.stat().st_mode & 0o777), (1, 0o600))
    assert "OAUTH_TOKEN=" not in run("cordon", "claude", "--deny", "env=CLAUDE_CODE_OAUTH_TOKEN", env=caller)


def test_claudes_key_has_the_same_placeholder_in_each_run_and_a_budget_needs_no_set_up():
    key = "sk-ant-api03-" + SECRET * 12
    caller = {**fake_claude("echo key=$ANTHROPIC_API_KEY"), "ANTHROPIC_API_KEY": key}
    provider = serve_claude(Provider(look=bash("env")))
    (shown,) = {re.search("key=(.*)", run("cordon", "claude", env=caller))[1] for _ in range(2)}
    assert shown.startswith("sk-ant-") and SECRET not in shown, shown
    has(run("cordon", "claude", "--allow", "env=ANTHROPIC_API_KEY", env=caller), "key=" + key, "gets the real")

    command = "cordon", "claude", "--limit", "spend_usd=5", "--", *PROMPTLESS, "--model", "claude-sonnet-4-6"
    has(run(*command, env={**CALLER, "ANTHROPIC_API_KEY": key}), END)
    same(provider.credentials, {key})
    same({event["cost_usd"] for event in listed("audit") if event["op"] == "model"}, {0.000018})
    has(run(*command, env=CALLER, status=125), "ANTHROPIC_API_KEY")


def test_a_users_own_prices_come_before_the_shipped_ones():
    provider = serve_claude(Provider())

    def call(model):
        body = json.dumps({"model": model, "max_tokens": 9, "stream": True,
                           "messages": [{"role": "user", "content": "hi"}]})
        return run("cordon", "run", "--allow", "models=*", "--limit", "spend_usd=1", "--", "sh", "-c",
                   'curl -sS -d "$0" "$ANTHROPIC_BASE_URL/v1/messages?beta=true"', body,
                   env={**CALLER, "ANTHROPIC_API_KEY": API_KEY + "\r\n",
                        "ANTHROPIC_BASE_URL": "https://api.anthropic.com/"})
    has(call("claude-next"), "lack it; add it to ~/.config/cordon/prices.json")
    put(HOME / ".config/cordon/prices.json", {"anthropic/claude-next": {"input": 100, "output": 200}})
    has(call("claude-next"), END)
    same(provider.credentials, {API_KEY})
    eventually(lambda: [event for event in listed("audit") if event.get("cost_usd") == 0.0003])


def jwt(number, lifetime=28800):
    claims = json.dumps({"exp": int(time.time()) // 600 * 600 + lifetime, "number": number, "mark": "??>>~~"})
    return f"e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.{SECRET}{number}"


def run_codex(host, path):
    provider, accounts = Scripted({"look": ("exec_command",
                                            {"cmd": f"env; cat {CODEX_LOGIN}", "yield_time_ms": 30000})}), set()

    def site(request):
        if request.path != path or request.command != "POST":
            return 404, {}
        provider.keys.add(request.token)
        accounts.add(request.headers["ChatGPT-Account-ID"])
        provider.memory = holders_of(SECRET)
        body = json.loads(request.body)
        return as_events(responses(body, 1, *provider.turn(body)))
    sites[host] = site
    make_repository()
    output = run("cordon", "agent", "codex", "--limit", "timeout=6m", "--", "exec", "-m", "gpt-5.4", "go", env=CALLER)
    has(output, END)
    has(provider.seen["look"], "Permission denied")
    assert SECRET not in str(provider.seen) + output and not provider.memory, provider.memory
    return provider.keys, accounts


def test_codexs_subscription_is_unseen_and_refreshed():
    tokens = [jwt(0, -600), jwt(1)]
    issuer = sites["auth.openai.com"] = Issuer(tokens.__getitem__)
    put(CODEX_LOGIN, {"OPENAI_API_KEY": None, "last_refresh": "2020-01-01T00:00:00Z",
                      "tokens": {**issuer.tokens(), "id_token": jwt(9), "account_id": "acme"}}, 0o600)
    same(run_codex("chatgpt.com", "/backend-api/codex/responses"), ({tokens[1]}, {"acme"}))
    same(json.loads(CODEX_LOGIN.read_text())["tokens"]["refresh_token"], issuer.tokens()["refresh_token"])
    has(run("codex", "login", "status", env=CALLER), "Logged in using ChatGPT")


def test_codexs_stored_key_is_unseen():
    key = "sk-proj-" + SECRET * 8
    put(CODEX_LOGIN, {"OPENAI_API_KEY": key}, 0o600)
    same(run_codex("api.openai.com", "/v1/responses"), ({key}, {None}))


class Notes(Issuer):
    """An MCP server that is its own authorization server."""

    def __call__(self, request):
        url, origin = urlsplit(request.path), "https://mcp.test"
        query, form = dict(parse_qsl(url.query)), dict(parse_qsl(request.body.decode()))
        if url.path == "/.well-known/oauth-protected-resource/mcp":
            return 200, {"resource": origin + "/mcp", "authorization_servers": [origin]}
        if url.path == "/.well-known/oauth-authorization-server":
            return 200, {"issuer": origin, "code_challenge_methods_supported": ["S256"],
                         **{name + "_endpoint": f"{origin}/{name}"
                            for name in ("authorization", "token", "registration")}}
        if url.path == "/registration":
            return 201, {"client_id": "one"}
        if url.path == "/authorization":
            self.challenge = query["code_challenge"]
            return 302, {}, "text/plain", {"Location": f"{query['redirect_uri']}?code=c&state={query['state']}"}
        if url.path == "/token" and "code" in form:
            same(base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode(),
                 self.challenge + "=")
            return 200, {**self.tokens(), "expires_in": 3600}
        return super().__call__(request) if url.path == "/token" else self.serve(request)

    def serve(self, request):
        if request.token != self.tokens()["access_token"]:
            return 401, {}, "application/json", {"WWW-Authenticate": "Bearer"}
        message = json.loads(request.body or "{}")
        results = {"initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {}},
                   "tools/list": {"tools": [{"name": "count", "inputSchema": {"type": "object"}}]},
                   "tools/call": {"content": [{"type": "text", "text": str(self.count)}]}}
        if "id" not in message:
            return 202 if message else 405, b""
        answer = {"result": results[message["method"]]} if message["method"] in results else {"error": {"code": -32601,
                                                                                                        "message": ""}}
        return 200, {"jsonrpc": "2.0", "id": message["id"], **answer}


def test_an_mcp_servers_login_is_in_no_cell_and_is_refreshed():
    sites["mcp.test"] = Notes(lambda number: f"token-{SECRET}-{number:016}")
    put(APP / ".mcp.json", {"mcpServers": {"notes": {"type": "http", "url": "https://mcp.test/mcp"}}})
    options = "--servers", ".mcp.json", "--allow", "tools=*", "--allow", "connect=mcp.test", "--allow", "read=~"
    Stdio(*options).tools()
    eventually(lambda: "cordon mcp login https://mcp.test/mcp" in LOG.read_text())

    browser = put(HOME / "browser", '#!/bin/sh\nexec curl -sSL "$1"\n', 0o755)
    has(run("cordon", "mcp", "login", "notes", env={**CALLER, "BROWSER": browser}), "Logged in to https://mcp.test/mcp")
    (file,) = (HOME / ".config/cordon/logins").iterdir()
    client = Stdio(*options)
    same((client.works("notes_count"), file.stat().st_mode & 0o777), ("0", 0o600))
    has(client.fails("read_file", path=str(file)), "Permission denied", "logins to MCP servers")
    put(file, {**json.loads(file.read_text()), "refresh_at": 1000}, 0o600)
    eventually(lambda: any(event["op"] == "refresh" and "MCP" in event["object"] for event in listed("audit")))
    same((client.works("notes_count"), holders_of(SECRET), holders_of("https://mcp.test/mcp")),
         ("1", set(), {"cordon-fetch"}))

    run("cordon", "mcp", "logout", "notes")
    has(run("cordon", "mcp", "logout", "notes", status=1), "there is no login")


show(BUILD / "npm-agents", Path("/opt/agents"))
main(globals())
