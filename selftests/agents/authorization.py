"""The conformance suite's scenarios for a client's authorization. With a URL, this is that client."""
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ENVIRONMENT, HOME, LOG, Stdio, main, put, run, same, start


def log_in(*words):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    client = context.get("client_id", "https://conformance-test.local/client-metadata.json")
    print(run("cordon", "mcp", "login", "--client-id", client, *words, env={
        **ENVIRONMENT, "BROWSER": str(HOME / "browser"),
        **({"CORDON_CLIENT_SECRET": context["client_secret"]} if "client_secret" in context else {})}))


def use(url):
    """Returns what Cordon tells the person to run, if anything."""
    LOG.write_text("")
    servers = put(HOME / "servers.json", {"mcpServers": {"one": {"type": "http", "url": url}}})
    client = Stdio("--servers", servers, "--allow", "tools=*", "--allow", "connect=localhost:*")
    replies = [client.reply(client.begin("tools/call", name=name, arguments={})) for name in client.tools() if "one_" in name]
    client.process.stdin.close()
    client.process.wait()
    advice = re.search(r"run: cordon mcp login (.*?/mcp)", json.dumps(replies) + LOG.read_text())
    assert advice or replies, LOG.read_text()
    return advice and shlex.split(advice[1])


def act_as_a_person(url):
    log_in(url)
    for _ in range(2):
        if not (advice := use(url)):
            return
        log_in(*advice)
    sys.exit("logging in does not help")


def check(revision, count):
    from outside import BUILD, PACKAGES

    suite = PACKAGES / "node_modules/@modelcontextprotocol/conformance"
    required = re.search(r"(?ms)^client:(.*?)^\w", (suite / f"requirements/{revision}.yaml").read_text() + "\nend")[1]
    put(HOME / "browser", '#!/bin/sh\nexec curl -sSL "$1"\n', 0o755)
    failures = {}
    for scenario in re.findall(r"- (auth/\S+)", required):
        subprocess.run(["rm", "-rf", HOME / ".config"], check=True)
        results = Path(tempfile.mkdtemp())
        status = start(BUILD / "node/bin/node", suite / "dist/index.js", "client", "--scenario", scenario, "--spec-version",
                       revision, "--timeout", "300000", "--command", f"python3 -B {Path(__file__).resolve()}", "-o", results,
                       as_agent=False, stderr=subprocess.STDOUT, text=True)
        output = status.communicate()[0]
        failures[scenario] = [one["id"] for file in results.glob("**/checks.json") for one in json.loads(file.read_text())
                              if one["status"] in ("FAILURE", "WARNING")] + ([output[-900:]] if status.returncode else [])
        print("#", scenario, failures[scenario] or "passes", flush=True)
    same(({name: checks for name, checks in failures.items() if checks}, len(failures)), ({}, count))


def test_2026_07_28():
    check("2026-07-28", 25)


def test_2025_11_25():
    check("2025-11-25", 14)


act_as_a_person(sys.argv[1]) if sys.argv[1:] else main(globals())
