"""Other programs' sandboxes, in a cell that has the mix-in "nested"."""
import os
import shutil
from pathlib import Path

from harness import APP, HOME, KEY, has, listed, main, put, run, same
from outside import BUILD, show

NESTED = "cordon", "run", "-p", "workspace", "-p", "nested"
BWRAP = ("bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr", "--symlink", "usr/lib", "/lib", "--symlink",
         "usr/lib64",
         "/lib64", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", HOME, "/h", "--chdir", "/h/app")
CALLER = {"HOME": str(HOME), "PATH": "/opt/agents/bin:/usr/local/bin:/usr/bin"}


def test_bubblewrap_runs_and_its_mounts_hide_nothing_from_the_rules():
    script = "echo own >/tmp/own; cat /tmp/own /proc/self/comm /h/.ssh/id_ed25519; true"
    has(run(*BWRAP, "sh", "-c", script), "the private key")
    has(run("cordon", "run", "--", *BWRAP, "true", status=1), "-p nested")
    has(run("cordon", "run", "--", "unshare", "-U", "true", status=1), "userns",
        "it needs -p nested, which opens more of the kernel")
    output = run(*NESTED, "--", *BWRAP, "sh", "-c", script)
    has(output, "own\ncat\n", "Permission denied", "1 access was denied", f"read     {KEY}", "private keys")


def test_masks_holds_the_trail_and_undo_work_through_a_bind():
    put(APP / ".env", "PORT=3000\nTOKEN=sk_test_4eC39HqLyjWDarjtT1zdp7dc\n")
    output = run(*NESTED, "--snapshot", "--name", "job", "--", *BWRAP, "sh", "-c",
                 "cat .env; mv notes.txt moved; mkdir .vscode; echo '{}' >.vscode/tasks.json; echo >/tmp/own")
    has(output, "PORT=3000" if Path("/sys/module/cordon").exists() else "Permission denied",
        f"{APP}/.vscode/tasks.json: it was set aside")
    assert "4eC39" not in output and not (APP / ".vscode/tasks.json").exists(), output
    changed = {event["object"] for event in listed("audit", "--cell", "job", "--op", "change")}
    assert f"{APP}/moved" in changed and not any("/own" in path or path.startswith("/h/") for path in changed), changed
    run("cordon", "undo")
    same(sorted(os.listdir(APP)), [".env", "notes.txt"])


def test_a_change_is_settled_though_the_sandboxs_init_outlives_the_command():
    for _ in range(8):
        output = run(*NESTED, "--", "bwrap", "--bind", "/", "/", "--bind", APP, "/mnt", "--bind", HOME, "/srv",
                     "--unshare-all", "sh", "-c", "mkdir -p /mnt/.vscode; echo '{}' >/mnt/.vscode/tasks.json")
        has(output, f"{APP}/.vscode/tasks.json: it was set aside")
        assert not (APP / ".vscode/tasks.json").exists()


def test_codexs_own_sandbox_runs():
    command = "codex", "sandbox", "--", "sh", "-c", "echo ran; echo >notes.txt"
    options = ("--allow", "exec=/opt/agents", "--allow", "write=~/.codex", "--lift", "write=~/.codex",
               "--allow", "list=/tmp", "--")
    put(HOME / ".codex/config.toml", "")
    shutil.chown(HOME / ".codex", "agent")
    has(run(*NESTED, *options, *command, env=CALLER, status=2), "ran\n", "Read-only file system")
    assert "ran\n" not in run("cordon", "run", *options, *command, env=CALLER, status=1)


def test_chromium_needs_no_flag():
    shutil.copytree(BUILD / "browser/etc", "/etc", dirs_exist_ok=True)
    Path("/var/cache/fontconfig").mkdir(parents=True, exist_ok=True)
    put(APP / "page.html", "<body><script>document.write(6 * 7)</script>")
    output = run("cordon", "run", "-p", "workspace", "-p", "browser", "--", "chromium", "--headless", "--dump-dom",
                 "page.html")
    has(output, "</script>42")
    assert "denied (profile" not in output, output


show(BUILD / "npm-agents", Path("/opt/agents"))
main(globals())
