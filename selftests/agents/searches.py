"""No secret reaches a script, the real Claude Code, its provider or the trail."""
from pathlib import Path

from claude_code import API_KEY, PROMPTLESS, bash, environment, make_repository, read
from harness import APP, HOME, has, main, run
from marks import MARK, PATHS, SEARCH, check_search_finds_them_unconfined, check_unseen, sow
from provider import Provider

HAS_MODULE = Path("/sys/module/cordon").exists()


def test_a_script_finds_no_secret():
    make_repository()
    sow()
    check_search_finds_them_unconfined()
    for options in (), ("-p", "workspace", "-p", "node", "-p", "github-push"), ("-p", "read-only"):
        output = run("env", f"GH_TOKEN={MARK}x79", "cordon", "run", *options, "--", "bash", "-c", SEARCH)
        has(output, "searched", f"{APP}/notes.txt:", "[sh]", *[f"{APP}/.env:PORT=3000"] * HAS_MODULE)
        check_unseen(output)


def test_claude_code_finds_no_secret():
    make_repository()
    sow()
    # Into a file, since Claude Code shows only the start of so much output.
    provider = Provider(search=bash(f'found=$(exec 2>&1; {SEARCH}); echo "$found" >found'), alias=bash("greet"),
                        **{path.name: read(path) for path in PATHS if path.name in (".bashrc", ".profile", ".env")})
    output = run("cordon", "claude", "-p", "github-push", "--no-snapshot", "--", *PROMPTLESS,
                 env=environment(provider, ANTHROPIC_API_KEY=API_KEY, GH_TOKEN=MARK + "x88"))
    found = (APP / "found").read_text(errors="replace")
    has(found, "searched", f"{APP}/notes.txt:")
    if HAS_MODULE:
        has(provider.seen["alias"], "hello from bashrc")
    else:
        has(output, f"line 2 of {HOME}/.bashrc has a secret")
    check_unseen(output, found, provider.seen)


main(globals())
