"""The official clients, servers and conformance suite."""
import json
import re

from harness import (APP, HOME, KEY, PORT, TOKEN, Stdio, bridging, eventually, fixture, has, main, put, run, same,
                     start, text_of)
from outside import BIN, BUILD, PACKAGES, conformance, serve


def test_the_official_clients_of_both_generations_use_both_doors():
    serve(one=fixture("legacy"))
    driver = start("node", PACKAGES / "clients.mjs", f"http://127.0.0.1:{PORT}/mcp", TOKEN,
                   *bridging(one=fixture("modern")))
    runs = [json.loads(line) for line in driver.stdout]
    same([(seen["generation"], seen["door"], seen["version"]) for seen in runs],
         [("legacy", "stdio", None), ("legacy", "http", None),
          ("modern", "stdio", "2026-07-28"), ("modern", "http", "2026-07-28")])
    for seen in runs:
        has(seen["tools"], "run_command", "one_test_simple_text")
        same((text_of(seen["allowed"]), seen["denied"]["isError"]), ("some notes", True))
        has(text_of(seen["denied"]), "private keys")
        has(text_of(seen["asked"]), "Filled")


def test_the_real_servers_work_and_get_nothing_more():
    client = Stdio("-p", "mcp-server", "--allow", "read=.", *bridging(
        files={"command": str(BIN / "mcp-server-filesystem"), "args": ["/"]},
        all={"command": str(BIN / "mcp-server-everything"), "env": {"OWN": "its own"}}))
    eventually(lambda: {"files_read_text_file", "all_get-env"} <= set(client.tools()))
    same(client.works("files_read_text_file", path=str(APP / "notes.txt")), "some notes")
    has(client.fails("files_read_text_file", path=str(KEY)), "EACCES", "private keys")
    has(client.fails("files_write_file", path=str(APP / "new"), content=""), "EACCES")
    same(client.works("all_echo", message="hello"), "Echo: hello")
    environment = client.works("all_get-env")
    has(environment, "its own")
    assert "hunter2" not in environment
    resource = client.request("resources/list")["resources"][0]["uri"]
    same(client.request("resources/read", uri=resource)["contents"][0]["uri"], resource)
    same(client.works("denials").count("Cordon denied"), 2)


def test_the_manuals_five_minutes():
    manual = (BUILD.parent / "docs/mcp.md").read_text().split("in five minutes")[1]
    profile, servers = re.findall(r"```json(.*?)```", manual, re.DOTALL)[:2]
    put(HOME / ".config/cordon/profiles/notes.json", profile)
    run("mkdir", HOME / "notes")
    (HOME / "servers").symlink_to(PACKAGES)
    client = Stdio("--servers", put(HOME / "servers.json", servers), "--allow", "tools=notes_*")
    eventually(lambda: "notes_write_file" in client.tools())
    client.works("notes_write_file", path=str(HOME / "notes/new"), content="noted")
    same((HOME / "notes/new").read_text(), "noted")


def test_the_legacy_conformance_suite_passes():
    failures = conformance("node", "conformance-legacy", "legacy")
    same((len(failures), {name: checks for name, checks in failures.items() if checks}), (30, {}))


main(globals())
