"""The conformance suite's scenarios for a client's authorization. With a URL, this is that client."""
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ENVIRONMENT, HOME, Stdio, main, put, run, start

# No revision requires these, and Cordon does not offer them.
EXTENSIONS = "client-credentials", "enterprise-managed", "dpop", "wif-"


def log_in(*words):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    client = context.get("client_id", "https://conformance-test.local/client-metadata.json")
    print(run("cordon", "mcp", "login", "--client-id", client, *words, env={
        **ENVIRONMENT, "BROWSER": str(HOME / "browser"),
        **({"CORDON_CLIENT_SECRET": context["client_secret"]} if "client_secret" in context else {})}))


def use(url):
    """Returns what Cordon tells the person to run, if anything."""
    log = tempfile.TemporaryFile("w+")
    servers = put(HOME / f"servers-{os.getpid()}.json", {"mcpServers": {"one": {"type": "http", "url": url}}})
    client = Stdio("--servers", servers, "--allow", "tools=*", "--allow", "connect=localhost:*", stderr=log)
    replies = [client.reply(client.begin("tools/call", name=name, arguments={})) for name in client.tools()
               if "one_" in name]
    client.process.stdin.close()
    client.process.wait()
    log.seek(0)
    said = json.dumps(replies) + log.read()
    advice = re.search(r"run: cordon mcp login (.*?/mcp)", said)
    assert advice or replies, said
    return advice and shlex.split(advice[1])


def act_as_a_person(url):
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    if not scenario.startswith("auth/") or scenario.removeprefix("auth/").startswith(EXTENSIONS):
        return
    log_in(url)
    for _ in range(2):
        if not (advice := use(url)):
            return
        log_in(*advice)
    sys.exit("logging in does not help")


def check(revision, count):
    from outside import BUILD, PACKAGES

    put(HOME / "browser", '#!/bin/sh\nexec curl -sSL "$1"\n', 0o755)
    # The suite starts all at once, and its servers would then be too slow for them.
    client = f"flock /tmp/client.lock python3 -B {Path(__file__).resolve()}"
    results = Path(tempfile.mkdtemp())
    output = start(BUILD / "node/bin/node", PACKAGES / "node_modules/@modelcontextprotocol/conformance/dist/index.js",
                   "client",
                   "--requirements", revision, "--timeout", "3000000", "--command",
                   client,
                   "-o", results, as_agent=False, stderr=subprocess.STDOUT, text=True).communicate()[0]
    failures = {re.sub(r"-\d{4}-\d\d-\d\dT.*", "", file.parent.name):
                [one["id"] for one in json.loads(file.read_text()) if one["status"] in ("FAILURE", "WARNING")]
                for file in results.glob("auth/*/checks.json")}
    failures = {name: checks for name, checks in failures.items() if not name.startswith(EXTENSIONS)}
    assert ({name: checks for name, checks in failures.items() if checks},
            len(failures)) == ({}, count), (
        failures, output[-900:])


def test_2026_07_28():
    check("2026-07-28", 25)


def test_2025_11_25():
    check("2025-11-25", 14)


act_as_a_person(sys.argv[1]) if sys.argv[1:] else main(globals())
