"""A binding on a group as one thing: its commands, its new members and its shared budget."""
import contextlib
import datetime
import http.server
import json
import re
import shutil
import subprocess
import threading
import urllib.request
from pathlib import Path

from budget import MESSAGE_COST, PROVIDERS, curl, describe, message, providers
from harness import (ENVIRONMENT, PATIENCE, cordon, eventually, has, is_running, listed, main, put, restart_daemon, run,
                     same, start)

BINDING = Path("/etc/cordon/bindings.d/agents.json")
PROFILE = Path("/etc/cordon/profiles/team.json")
SECRET = Path("/srv/secret")
HAS_MODULE = Path("/sys/module/cordon").exists()
MEMBERS = "ana", "ben", "cy"


def as_root(*command, **options):
    return run(*command, as_agent=False, env={**ENVIRONMENT, "PATH": ENVIRONMENT["PATH"] + ":/usr/sbin"}, **options)


def add_member(name):
    as_root("useradd", "--create-home", "--groups", "agents", name)


def add_newcomer(name):
    add_member(name)
    if not HAS_MODULE:
        eventually(lambda: f"agents:{name}" in cordon("ps", "--all"))


def login(name, *command):
    return "/usr/sbin/chroot", f"--userspec={name}", "/", "env", "-C", f"/home/{name}", f"HOME=/home/{name}", *command


def member(name, script, status=0):
    return as_root(*login(name, "sh", "-c", script), status=status)


@contextlib.contextmanager
def team():
    if "agents:" not in Path("/etc/group").read_text():
        as_root("groupadd", "agents")
        for name in MEMBERS:
            add_member(name)
    put(SECRET, "secret")
    try:
        yield
    finally:
        BINDING.unlink(missing_ok=True)
        cordon("reload")
        shutil.rmtree("/var/lib/cordon/spend")
        Path("/var/lib/cordon/spend").mkdir(0o700)


def bind(profile=None, **members):
    put(PROFILE, {"extends": ["account"], **(profile or {})})
    put(BINDING, {"match": {"group": "agents"}, "profile": "team", **members})
    cordon("reload")


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"the site")

    def log_message(self, *arguments):
        pass


def test_the_manuals_path_from_a_dry_run_to_stopping_all():
    site = http.server.ThreadingHTTPServer(("192.0.2.1", 0), Site)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    host = f"192.0.2.1:{site.server_port}"
    manual = (Path(__file__).parents[2] / "docs/teams.md").read_text().replace("files.example.com", host)
    steps = iter(re.findall("```sh\n(.*?)```", manual, re.DOTALL))
    work = f"cat /srv/data/table .tool/settings; curl -sS {host}; echo >made"

    def follow_manual():
        return as_root("sh", "-ec", next(steps))

    with team():
        BINDING.parent.mkdir(exist_ok=True)
        put(Path("/srv/data/table"), "the table, ")
        for name in MEMBERS:
            put(Path(f"/home/{name}/.tool/settings"), "settings, ")
            put(Path(f"/home/{name}/.ssh/id_rsa"), "a key")
        follow_manual()
        same([member(name, work) for name in MEMBERS[:2]], ["the table, settings, the site"] * 2)
        same(member("ben", "cat .ssh/id_rsa"), "a key")
        # A cell of the same name is not the team's.
        run("cordon", "run", "-q", "--dry-run", "--name", "agents:fake", "--", "cat", SECRET)
        has(follow_manual(), "[ana, agents:ana] cell", "[ben, agents:ben] cell", "would-deny read /srv/data/table",
            "Still denied: read /home/ben/.ssh/id_rsa")
        has(PROFILE.read_text(), '"extends": ["account"]', "/srv/data/table", host)
        assert str(SECRET) not in PROFILE.read_text() + cordon("audit", "--cell", "agents")

        follow_manual()
        same(member("cy", work), "the table, settings, the site")
        has(member("cy", "cat .ssh/id_rsa", status=1), "Permission denied")
        has(follow_manual(), "Programs run", "3  /usr/bin/curl", "/home/cy/made", f"3  {host}", "private keys",
            "[ana, agents:ana]")
        summary = listed("audit", "--cell", "agents:*", "--user", "cy", "--summary")[0]
        same((summary["hosts"], [row["count"] for row in summary["denials"]], summary["would_deny"]),
             ([{"name": host, "count": 1}], [1], []))

        sleepers = [start(*login(name, "sleep", "951"), as_agent=False) for name in MEMBERS]
        eventually(lambda: len([cell for cell in listed("ps") if cell["processes"]]) == 3)
        follow_manual()
        same([sleeper.wait() for sleeper in sleepers], [-9] * 3)
        for name in MEMBERS:
            member(name, f"curl -sS {host}", status=7)
        same(cordon("explain", "--cell", "agents", "connect", host, status=1).count(": deny connect"), 3)
        has(cordon("env", "agents", status=1), "name one, such as agents:ana")
        has(cordon("audit", "--cell", "agent5", status=1), 'nothing of a cell "agent5"')
        has(cordon("kill", "agent5", status=1), 'there is no cell "agent5"')
    site.shutdown()


def test_a_new_member_has_a_cell_and_a_home_at_the_first_login_and_what_the_team_was_given():
    with team():
        bind()
        began = datetime.datetime.now().isoformat()
        has(as_root("su", "-", "ana", "-c", f"echo >mine && cat {SECRET}", status=1), "secret: Permission denied")
        same({event["name"] for event in listed("audit", "--cell", "agents", "--op", "exec", "--since", began)},
             {"agents:ana"})
        cordon("grant", "agents:ben", "read=/etc/login.defs")
        cordon("revoke", "agents", "read=/etc/login.defs")
        has(member("ben", "cat /etc/login.defs", status=1), "Permission denied")
        cordon("grant", "agents:*", f"read={SECRET}")
        cordon("revoke", "agents", "write=~/closed")
        has(member("ana", "echo >closed", status=2), "Permission denied")
        add_newcomer("dee")
        same(member("dee", f"echo >open; cat {SECRET}"), "secret")
        has(member("dee", "echo >closed", status=2), "Permission denied")
        same({event["name"] for event in listed("audit", "--user", "dee")}, {"agents:dee"})

        # Its uid is free again, and goes to the next.
        as_root("userdel", "dee")
        add_member("don")
        eventually(lambda: "agents:don" in cordon("ps", "--all"))
        member("don", "echo >open")
        same({event["user"] for event in listed("audit", "--user", "don") + listed("audit", "--user", "dee")},
             {"dee", "don"})
        same({event["name"] for event in listed("audit", "--user", "don")}, {"agents:don"})

        # An edit that was not reloaded must not come into force by the back door.
        other = put(Path("/srv/other"), "other")
        put(PROFILE, {"extends": ["account"], "allow": {"read": [other]}})
        add_member("eve")
        has(member("eve", f"echo >open; cat {other}", status=1), "cannot create open", "other: Permission denied")
        eventually(lambda: "new members of agents get no cell" in Path("/var/log/cordond.log").read_text())
        cordon("reload")
        same(member("eve", f"echo >open; cat {other}"), "other")
        for name in "don", "eve":
            as_root("userdel", name)


def test_a_first_login_that_is_quicker_than_the_daemon_gets_its_home_afterwards():
    with team():
        bind()
        script = f"until echo >mine; do sleep 0.1; done 2>/dev/null; cat {SECRET}"
        early = []

        def log_in():
            add_member("fay")
            early.append(start(*login("fay", "sh", "-c", script), as_agent=False, stderr=subprocess.STDOUT, text=True))
            eventually(lambda: is_running("sleep 0.1"))
        restart_daemon(while_down=log_in)
        has(early[0].communicate(timeout=PATIENCE)[0], "secret: Permission denied")
        as_root("userdel", "fay")


def slow_test_each_of_many_first_logins_has_its_own_cell():
    names = [f"new{number}" for number in range(12 if HAS_MODULE else 2)]
    with team():
        bind()
        for name in names:
            add_newcomer(name)
            as_root("su", name, "-c", "echo >~/mine")
        same(listed("audit", "--cell", "agents", "--since", "1h", "--op", "exec", "--user", "root"), [])
        for name in names:
            as_root("userdel", name)


def call(name, *request):
    return start(*login(name, *curl(*request)), as_agent=False, text=True, stderr=subprocess.STDOUT)


def status_of(name, *request):
    return call(name, *request).communicate()[0][-3:]


def spent():
    return {row["name"]: row["spent_usd"] for row in listed("ps", "--all")}


def test_twenty_parallel_calls_from_three_members_never_overspend_what_they_share():
    # Each could cost a little over $0.15, so six fit.
    held = message("hold", stream=True, max_tokens=10000)
    with team(), providers(users=[], groups=["agents"]) as vendor:
        put(Path("/etc/cordon/config.json"), {"metrics": {"listen": "127.0.0.1:9464"}})
        bind({"allow": {"models": ["*"]}}, shared_limits={"spend_usd": 1, "spend_period": "1d"})
        same([status_of("ana", message()), status_of("ben", message()), status_of("ben", message(model="made-up"))],
             ["200", "200", "400"])
        same(spent(), {"agents": 2 * MESSAGE_COST, "agents:ana": MESSAGE_COST, "agents:ben": MESSAGE_COST,
                       "agents:cy": 0, "agents:*": 0})
        labels = 'provider="anthropic",model="small",binding="agents"'
        has(urllib.request.urlopen("http://127.0.0.1:9464/metrics").read().decode(),
            f"cordon_model_calls_total{{{labels}}} 2\n", f'cordon_model_tokens_total{{{labels},kind="output"}} 40\n',
            f"cordon_model_cost_usd_total{{{labels}}} 0.00129\n",
            'cordon_model_refusals_total{provider="anthropic",model="(other)",binding="agents"} 1\n')
        same(listed("audit", "--cell", "agents", "--op", "model", "--summary")[0]["spenders"],
             [{"name": name, "count": 1, "cost_usd": MESSAGE_COST} for name in ("ana", "ben")])
        has(run("cordon", "run", "--allow", "models=*", "--", *curl(message())), '"groups\\" do not list', "403")

        calls = [call(MEMBERS[number % 3], held) for number in range(20)]
        eventually(lambda: len(vendor.requests) + sum(one.poll() is not None for one in calls) == 22)
        same(len(vendor.requests), 8)
        has(next(one for one in calls if one.poll() is not None).stdout.read(), "of the shared spend_usd is left")
        before = spent()
        assert 0.9 < before["agents"] <= 1

        restart_daemon()
        cordon("reload")
        same(spent(), before)
        same([status_of(name, held) for name in MEMBERS], ["402"] * 3)
        has(cordon("ps", "--all"), "\nteam ", "spend_period=1d")
        put(Path("/etc/cordon/config.json"), {})


def test_spend_follows_a_renamed_binding_but_not_a_uid_that_is_used_again():
    renamed = BINDING.with_name("crew.json")
    with team(), providers(users=[], groups=["agents"]):
        # It remembers the ledger that an earlier test has removed.
        restart_daemon()
        add_member("gus")
        bind({"allow": {"models": ["*"]}, "limits": {"spend_usd": 1}}, shared_limits={"spend_usd": 2})
        same([status_of(name, message()) for name in ("ana", "gus")], ["200", "200"])
        uid = as_root("id", "-u", "gus").strip()
        as_root("userdel", "gus")
        as_root("useradd", "--create-home", "--groups", "agents", "--uid", uid, "hal")
        BINDING.rename(renamed)
        try:
            has(cordon("reload"), "crew was renamed")
            for _ in range(2):
                same({name: cost for name, cost in spent().items() if cost},
                     {"crew": 2 * MESSAGE_COST, "crew:ana": MESSAGE_COST})
                restart_daemon()
            has(spent(), "crew:hal")
        finally:
            renamed.unlink()
            as_root("userdel", "hal")


def test_members_share_a_count_of_tool_calls():
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {
        "name": "list_dir", "arguments": {"path": "."},
        "_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
                  "io.modelcontextprotocol/clientCapabilities": {}}}})
    with team():
        bind(shared_limits={"tool_calls": 2})
        same(["limit on tool calls" in member(name, f"echo '{request}' | cordon mcp") for name in MEMBERS],
             [False, False, True])
        as_root("gpasswd", "--delete", "ana", "agents")
        cordon("reload")
        eventually(lambda: "agents:ana" not in spent())
        has(member("cy", f"echo '{request}' | cordon mcp"), "limit on tool calls that agents shares")
        cordon("renew", "agents")
        same(["limit on tool calls" in member("cy", f"echo '{request}' | cordon mcp") for _ in range(3)],
             [False, False, True])
        as_root("gpasswd", "--add", "ana", "agents")


def test_one_bad_providers_file_disables_only_that_provider():
    with team(), providers(users=["ana"]) as vendor:
        bind({"allow": {"models": ["*"]}, "limits": {"spend_usd": 1}})
        put(PROVIDERS / "broken.json", "{")
        describe("openai", vendor.url + "/v1", users=["no-such-user"])
        restart_daemon()
        same([status_of("ana", message()), status_of("ana", message(), "openai/v1/chat/completions")], ["200", "404"])
        cordon("doctor", status=1)


main(globals())
