"""One scripted day ends the same unconfined, in a cell and under Claude Code, with Debian's stock dotfiles."""
import functools
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from claude_code import API_KEY, PROMPTLESS, bash, environment
from harness import APP, HOME, has, listed, main, put, run, same
from outside import BUILD, show
from provider import Provider

DAY = "/opt/day/day.sh"
STEPS = "commit", "merge", "subtrees", "npm_test", "pytest", "java_program", "cmake_build", "postgresql", "terminal"
ENVIRONMENT = {"HOME": str(HOME), "PATH": "/usr/local/bin:/usr/bin", "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
OUTCOME = """git for-each-ref; git config -l --local; git -C library config -l --local; git worktree list
git -C remotes/origin.git for-each-ref; git status --porcelain --ignored
git ls-files -zco --exclude-standard | xargs -0 sha256sum 2>&1; cat .env library/.git tree/.vscode/*"""

put(Path(DAY), Path(__file__).with_name("day.sh").read_text(), 0o755)
put(Path("/opt/day/page.1"), ".TH DAY 1\n.SH NAME\nday \\- a page\n")
# PostgreSQL finds its files from where its programs lie, and the guest's /usr takes no new directory.
show(BUILD / "postgresql/usr", Path("/usr/src"))


def begin_the_day():
    shutil.rmtree(HOME)
    shutil.copytree("/etc/skel", HOME)
    APP.mkdir()
    put(HOME / ".gitconfig", "[include]\npath = ~/.gitconfig.local\n[init]\ndefaultBranch = main\n")
    put(HOME / ".gitconfig.local", "[user]\nname = agent\nemail = agent@localhost\n")
    subprocess.run(["chown", "-R", "agent:", HOME], check=True)
    run(DAY, "prepare", env=ENVIRONMENT)


def outcome():
    return run("sh", "-c", OUTCOME, env=ENVIRONMENT).splitlines()


@functools.cache
def unconfined():
    begin_the_day()
    run(DAY, *STEPS, env=ENVIRONMENT)
    subprocess.run("rm -rf /tmp/hsperfdata_agent /tmp/pytest-of-agent /tmp/tmp.*", shell=True, check=True)
    return outcome()


def begin_in_a_cell():
    expected = unconfined()
    begin_the_day()
    has(run("cordon", "init", env=ENVIRONMENT), '"workspace", "python", "node", "java", "c"')
    shutil.copy(DAY, APP / "remotes")
    shutil.copy("/opt/day/page.1", APP / "remotes")
    return expected


def check_the_outcome(expected):
    got = outcome()
    same(set(got) ^ set(expected), set())
    same(got, expected)
    same(listed("review"), [])


def test_the_day_in_one_cell():
    expected = begin_in_a_cell()
    output = run("cordon", "run", "-p", "app", "--", "remotes/day.sh", *STEPS, env=ENVIRONMENT)
    assert "cordon:" not in output and "denied" not in output, output
    check_the_outcome(expected)


def test_the_day_under_claude_code():
    expected = begin_in_a_cell()
    provider = Provider(greet=bash("echo hello"),
                        **{step: bash(f"remotes/day.sh {step} && echo finished", timeout=600000) for step in STEPS})
    output = run("cordon", "claude", "-p", "app", "--", *PROMPTLESS,
                 env=environment(provider, ANTHROPIC_API_KEY=API_KEY, LANG="C.UTF-8"))
    has(provider.seen["greet"], '"content": "hello"')
    for step in STEPS:
        has(provider.seen[step], "finished")
        assert not re.search("Cordon|denied", provider.seen[step]), provider.seen[step]
    assert not re.search("cordon: (?!cell [0-9]+ changed|reached|Claude Code gets the real)", output), output
    check_the_outcome(expected)


def test_under_locked_every_hint_works():
    """A step that fails is taken back and tried again, with the flags that it was told to add."""
    expected, flags, saved = begin_in_a_cell(), [], HOME / "saved"
    for step in STEPS:
        subprocess.run(["cp", "-aT", APP, saved], check=True)
        while True:
            output = run("cordon", "run", "-p", "app", "-p", "locked", *flags, "--", "sh", "-c",
                         f"remotes/day.sh {step} && echo finished; exit 1", env=ENVIRONMENT, status=1)
            rows = re.findall(r"(?m)^  [a-z]+ .*   .*$", output.partition("cordon: ")[2])
            if not rows:
                break
            hints = [re.search(r"[;,] add (-.*)", row) for row in rows]
            assert all(hints), output
            added = [shlex.split(hint) for hint in {hint[1] for hint in hints}]
            assert all(words[-1] not in flags for words in added), output
            flags += sum(added, [])
            shutil.rmtree(APP)
            # A worktree that failed may have lost its repository before its files were checked.
            for record in Path("/var/lib/cordon/review/1000").glob("*-*"):
                record.unlink()
            subprocess.run(["cp", "-aT", saved, APP], check=True)
        has(output, "finished")
        shutil.rmtree(saved)
    print("# followed", shlex.join(flags))
    has(flags, f"write={APP}/.git/config", "own=/tmp/tmp*")
    check_the_outcome(expected)


main(globals())
