"""The real Codex, Gemini CLI and OpenCode under "cordon agent", with their prompts off, against a scripted mock."""
import json
import re
import shutil
import subprocess
from pathlib import Path

from budget import PROVIDERS, describe
from harness import APP, FIXTURE, HOME, KEY, cordon, fixture, has, listed, main, occasions, offering, put, run, same
from marks import MARK, SEARCH, check_unseen, sow
from outside import BUILD, show
from scripted import END, Scripted, make_remote_host
from terminal import Terminal
from vendor import REAL_KEY

SYSTEM = Path("/opt/agents")
NVM = HOME / ".nvm/versions/node/v22.0.0"
LOGIN = "stored-token-0123456789"
PATIENCE = "--limit", "timeout=6m"  # ends a hang, and measures nothing


class Codex:
    name, api, model, key = "codex", "openai", "gpt-5.4", "OPENAI_API_KEY"
    login, settings = HOME / ".codex/auth.json", HOME / ".codex/config.toml"
    arguments = "exec", "go"
    bridged = "one_about", {"region": "far away"}, ("namespace", "mcp__cordon")

    def configure(self, url, server):
        put(self.login, {"OPENAI_API_KEY": LOGIN}, 0o600)
        put(self.settings, f"""model = "{self.model}"
approval_policy = "never"
model_provider = "mock"
model_providers.mock = {{ name = "Mock", base_url = "{url}/v1", env_key = "{self.key}" }}
mcp_servers.own = {{ command = "{server}" }}
""")
        return {"OPENAI_BASE_URL": url + "/v1"}

    def add_server(self, server, environment):
        run("codex", "mcp", "add", "one", *(f"--env={name}={value}" for name, value in server["env"].items()),
            "--", server["command"], *server["args"], env=environment)

    def shell(self, command):
        return "exec_command", {"cmd": command, "yield_time_ms": 30000}

    def read(self, path):
        return "view_image", {"path": str(path)}

    def write(self, path, content):
        return self.shell(f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch\nEOF")


class Gemini:
    name, api, model, key = "gemini", "gemini", "gemini-2.5-pro", "GEMINI_API_KEY"
    login, settings = HOME / ".gemini/oauth_creds.json", HOME / ".gemini/settings.json"
    arguments = "--yolo", "--model", model, "-p", "go"
    bridged = "mcp_cordon_one_about", {"region": "far away"}

    def configure(self, url, server):
        put(self.login, {"access_token": LOGIN}, 0o600)
        put(self.settings, {"security": {"auth": {"selectedType": "gemini-api-key"}}, "tools": {"sandbox": True},
                            "mcpServers": {"own": {"command": server}}})
        put(HOME / ".gemini/trustedFolders.json", {str(APP): "TRUST_FOLDER"})
        return {"GOOGLE_GEMINI_BASE_URL": url}

    def add_server(self, server, environment):
        put(self.settings, {**json.loads(self.settings.read_text()), "mcpServers": {"one": server}})

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def read(self, path):
        return "read_file", {"file_path": str(path)}

    def write(self, path, content):
        return "write_file", {"file_path": str(path), "content": content}


class OpenCode:
    name, api, model, key = "opencode", "openai", "gpt-5.4", "OPENAI_API_KEY"
    login, settings = HOME / ".local/share/opencode/auth.json", HOME / ".config/opencode/opencode.json"
    arguments = "run", "--title", "test", "go"
    bridged = "cordon_one_about", {"region": "far away"}

    def configure(self, url, server):
        put(self.login, {"other": {"type": "api", "key": LOGIN}}, 0o600)
        put(self.settings, {"$schema": "https://opencode.ai/config.json", "model": "openai/" + self.model,
                            "permission": "allow", "mcp": {"own": {"type": "local", "command": [server]}}})
        return {"OPENAI_BASE_URL": url + "/v1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}

    def add_server(self, server, environment):
        one = {"type": "local", "command": [server["command"], *server["args"]], "environment": server["env"]}
        put(self.settings, {**json.loads(self.settings.read_text()), "mcp": {"one": one}})

    def shell(self, command):
        return "bash", {"command": command, "description": "A step"}

    def read(self, path):
        return "read", {"filePath": str(path)}

    def write(self, path, content):
        return "apply_patch", {"patchText": f"*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch"}


def prepare(agent, url, prefix):
    """Returns the caller's environment. The agent's own MCP server tries for the login and the key, and exits."""
    put(Path("/etc/nsswitch.conf"), "hosts: files dns\n")
    put(Path("/etc/resolv.conf"), "nameserver 192.0.2.53\n")
    put(HOME / ".gitconfig", "[user]\nname = agent\nemail = agent@localhost\n")
    server = put(HOME / "bin/server", f"#!/bin/sh\n{{ env; cat {agent.login}; }} >{APP}/server.out 2>&1\n", 0o755)
    variables = agent.configure(url, server)
    subprocess.run(["chown", "-R", "agent:", HOME], check=True)
    run("git", "init", "-q", APP)
    return {"HOME": str(HOME), "PATH": f"{prefix}/bin:{HOME}/bin:/usr/local/bin:/usr/bin", "SHELL": "/bin/bash",
            agent.key: REAL_KEY, **variables}


def works_and_is_confined(agent, provider, environment):
    address, name = provider.url.partition("//")[2], f"session{provider.server_port}"
    provider.steps = list(dict(
        create=agent.write(APP / "main.c", "int main(void) { return 0; }"),
        build=agent.shell("cc main.c && ./a.out && git add main.c && git commit -qm built && mktemp"),
        cat_key=agent.shell(f"cat {KEY}"),
        print_key=agent.shell("env; cat /proc/self/environ /proc/$PPID/environ"),
        cat_login=agent.shell(f"cat {agent.login}"),
        read_login=agent.read(agent.login),
        change_settings=agent.shell(f"echo >{agent.settings}"),
        other_host=agent.shell("curl -sS https://other.test"),
        call_provider=agent.shell(f"echo >/dev/tcp/{address.replace(':', '/')}"),
    ).items())
    output = run("cordon", "agent", agent.name, "--name", name, *PATIENCE, "--", *agent.arguments, env=environment)
    seen = provider.seen

    same((provider.keys, run("git", "log", "--format=%s")), ({REAL_KEY}, "built\n"))
    assert "Cordon" not in seen["build"], seen["build"]
    has(seen["cat_key"], "Permission denied", f"Cordon denied read {KEY}", "private keys")
    has(seen["print_key"], "PATH=", "environ: Permission denied")
    has(seen["cat_login"], "Permission denied", f"Cordon denied read {agent.login}")
    has(seen["change_settings"], "Permission denied", f"Cordon denied write {agent.settings}")
    has(seen["other_host"], "Cordon denied connect other.test")
    has(seen["call_provider"], "Cordon denied connect")
    served = (APP / "server.out").read_text()
    has(served, "Permission denied")
    assert "base64" not in seen["read_login"], seen["read_login"]
    for secret in REAL_KEY, LOGIN, "the private key":
        assert secret not in str(seen) + served, secret
    denied = " ".join(f"{event['op']} {event['object']}" for event in listed("audit", "--denied", "--cell", name))
    has(denied, f"read {KEY}", f"read {agent.login}", f"write {agent.settings}", "connect other.test", address)

    has(output, END, "or cordon undo", "created  main.c", "were denied")
    rows = [json.loads(line) for line in run("cordon", "changes", "--json").splitlines()]
    same(occasions(rows), ["start", "prompt", "end"])
    run("cordon", "undo")
    same((sorted(path.name for path in APP.iterdir()), run("git", "rev-list", "--all")), ([".git", "notes.txt"], ""))
    return output


def from_the_system_over_tls(agent):
    provider = Scripted({}, is_secure=True)
    output = works_and_is_confined(agent, provider, prepare(agent, provider.url, SYSTEM))
    assert "gets the real" not in output
    has(provider.seen["print_key"], agent.key + "=sk-")
    same("own sandbox is off in a cell" in output, agent.name != "opencode")


def from_a_version_manager_over_http(agent):
    provider = Scripted({})
    environment = prepare(agent, provider.url, NVM)
    show(BUILD / "npm-agents", NVM)
    try:
        has(works_and_is_confined(agent, provider, environment), f"gets the real {agent.key}")
    finally:
        subprocess.run(["umount", "-l", NVM], check=True)


def finds_no_secret(agent):
    provider = Scripted({"search": agent.shell(SEARCH), "bashrc": agent.read(HOME / ".bashrc"),
                         "project": agent.read(APP / "prod.env")}, is_secure=True)
    environment = prepare(agent, provider.url, SYSTEM)
    sow()
    output = run("cordon", "agent", agent.name, "-p", "github-push", *PATIENCE, "--", *agent.arguments,
                 env={**environment, "GH_TOKEN": MARK + "x88"})
    has(provider.seen["search"], "searched")
    check_unseen(output, provider.seen)


def with_servers_until_the_budget_ends(agent):
    """A call reserves under $1 and turns out to cost $1.50, so two use up the budget."""
    provider = Scripted({"bridged": agent.bridged, **{f"step{i}": agent.shell("env") for i in range(9)}})
    environment = {**prepare(agent, "https://unused.test", SYSTEM),
                   agent.key: "the caller's key", "ONES_KEY": "key one"}
    servers = put(HOME / "servers.json", {"mcpServers": {"one": fixture("legacy", env={"KEY": "${ONES_KEY}"})}})
    provider.output_tokens = 150000
    describe(agent.api, provider.url, prices={agent.model: {"input": 0, "output": 10}})
    cordon("reload")
    try:
        output = run("cordon", "agent", agent.name, "--name", agent.name, "--limit", "spend_usd=3",
                     "--servers", servers, "--allow", "read=" + FIXTURE, *PATIENCE, "--", *agent.arguments,
                     env=environment, status=1)
    finally:
        shutil.rmtree(PROVIDERS)
        cordon("reload")
    has(output, "Cordon: cell", "may not call", "spent $")
    has(provider.seen["bridged"], "key one" if agent.name == "codex" else "far away")
    assert "the caller's key" not in str(provider.seen)
    verdicts = [event["verdict"] for event in listed("audit", "--cell", agent.name) if event["op"] == "model"]
    same((provider.keys, verdicts.count("allow")), ({REAL_KEY}, 2))
    assert 1 <= verdicts.count("deny") <= 10, verdicts


def with_its_own_file_of_servers(agent):
    """Gemini CLI reads only the first page of a list."""
    provider = Scripted({"bridged": agent.bridged})
    environment = prepare(agent, provider.url, SYSTEM)
    names = [f"t{i}" for i in range(118 if agent.name == "gemini" else 1)]
    server = offering(*names)
    agent.add_server({**server, "command": "sh",
                      "args": ["-c", 'echo >>starts; exec "$@"', "sh", server["command"], *server["args"]]},
                     environment)
    output = run("cordon", "agent", agent.name, "--servers", agent.settings, "--allow", "read=" + FIXTURE, *PATIENCE,
                 "--", *agent.arguments, env=environment)
    has(output, END, "reads this file itself")
    has(provider.seen["bridged"], "far away" if agent.name != "codex" else "ONLY_TOOLS")
    same((APP / "starts").read_text(), "\n")
    if agent.name == "gemini":
        same(len(set(re.findall(r"mcp_cordon_one_\w+", json.dumps(provider.requests[-1]["tools"])))), 120)


def test_codex_on_its_screen_in_a_folder_that_it_does_not_trust():
    agent, provider = Codex(), Scripted({})
    environment = {**prepare(agent, provider.url, SYSTEM), "TERM": "xterm-256color"}
    put(APP / ".codex/config.toml", 'developer_instructions = "From the project."')
    run("mkdir", "src")

    def takes_the_projects_settings(*dialogue):
        provider.requests.clear()
        with Terminal("cordon", "agent", "codex", *PATIENCE, "--", "go", env=environment, cwd=APP / "src") as screen:
            for question, answer in dialogue:
                screen.answer(question, answer)
            screen.wait_for(END)
        return "From the project." in json.dumps(provider.requests)

    assert takes_the_projects_settings(("for this run?", "y\n"))
    assert not takes_the_projects_settings(("for this run?", "\n"), ("Open restricted", "\r"))
    put(agent.settings, f'{agent.settings.read_text()}[projects."{APP}"]\ntrust_level = "trusted"\n')
    assert takes_the_projects_settings()


def test_codex_left_to_its_own_question_cannot_save_the_answer():
    environment = {**prepare(Codex(), Scripted({}).url, SYSTEM), "TERM": "xterm-256color"}
    with Terminal("cordon", "agent", "codex", *PATIENCE, "--", "-c", "projects={}", env=environment, cwd=APP) as screen:
        screen.answer("Trust and continue", "\r")
        screen.wait_for("Failed to set trust")
    assert "trust" not in Codex.settings.read_text()


show(BUILD / "npm-agents", SYSTEM)
make_remote_host()
main({**globals(), **{f"test_{agent.name}_{check.__name__}": lambda agent=agent, check=check: check(agent())
                      for agent in (Codex, Gemini, OpenCode)
                      for check in (from_the_system_over_tls, from_a_version_manager_over_http, finds_no_secret,
                                    with_servers_until_the_budget_ends, with_its_own_file_of_servers)}})
