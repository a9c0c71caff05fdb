"""All that each revision requires of a server, by the conformance suite that needs Node 22."""
from harness import main, same
from outside import BUILD, conformance

NODE = BUILD / "node/bin/node"
# The suite runs these without counting them. The other scenarios that it does not count must pass too.
NOT_APPLICABLE = {
    "tasks-": "tasks are an extension, which Cordon does not offer",
    "server-sse-polling": "resuming a stream is optional, and Cordon's streams have no event ids",
}


def check(revision, generation, count):
    failures = conformance(NODE, "@modelcontextprotocol/conformance", generation, "--requirements", revision)
    failures = {name: checks for name, checks in failures.items() if not name.startswith(tuple(NOT_APPLICABLE))}
    same(({name: checks for name, checks in failures.items() if checks}, len(failures)), ({}, count))


def test_2025_11_25_with_a_legacy_server():
    check("2025-11-25", "legacy", 32)


def test_2025_11_25_with_a_modern_server():
    check("2025-11-25", "modern", 32)


def test_2026_07_28():
    check("2026-07-28", "modern", 40)


main(globals())
