"""The entries under "programs", with the mix-in install-scripts and a shell in the place of an installer."""
import json
import re
import shlex
import socket
import subprocess
from pathlib import Path

from harness import APP, HOME, cordon, has, listed, main, put, restart_daemon, run, same, start

OUTSIDE = "192.0.2.1"
PROFILES = "-p", "workspace", "-p", "install-scripts"


def install(script, *options, package="evil", then="true", profiles=PROFILES, status=0):
    for name in "evil", "other", "@scope/good":
        put(APP / "node_modules" / name / "index.js", name)
    subprocess.run(["chown", "-R", "agent:", APP], check=True)
    return run("cordon", "run", *profiles, *options, "--", "bash", "-c",
               f"echo secret >$TMPDIR/installers; (cd node_modules/{package}; bash -c {shlex.quote(script)}) && {then}",
               status=status)


def test_a_script_builds_its_own_package():
    for package in "evil", "@scope/good":
        output = install("mkdir build; cat ~/app/node_modules/other/index.js >build/a; mv build out; "
                         "cp /usr/bin/true out; out/true;"
                         "file=$(mktemp); echo own >$file; cat $file; rm $file", package=package)
        same((output, (APP / "node_modules" / package / "out/a").read_text()), ("own\n", "other"))


def test_a_script_is_refused_all_else_and_named():
    with socket.create_server((OUTSIDE, 9)):
        connect = f"echo >/dev/tcp/{OUTSIDE}/9"
        for attempt in ("cat ../../notes.txt", "echo >../other/index.js", "echo >../../planted",
                        "cat $TMPDIR/installers", connect,
                        "cd ../other; sh -c 'echo >index.js'",
                        "cd ../..; cp /usr/bin/cat node_modules/evil/npm; node_modules/evil/npm notes.txt",
                        "mkdir -p node_modules; ln -sfn ~/app node_modules/inner"):
            options = "--allow", f"connect={OUTSIDE}:9"
            has(install(attempt, *options, status=1 + attempt.startswith("cd ../other")), "Permission denied",
                "started in node_modules/evil:")
            install(attempt, *options, profiles=())
        install("true", *options, then=connect)
    has({event.get("program_dir") for event in listed("audit", "--denied")}, f"{APP}/node_modules/evil")


def test_the_hint_opens_one_thing_for_one_package():
    flags = []
    for script in "cat ../../notes.txt", "cat ../../notes.txt && echo >../../made":
        flags += shlex.split(re.search("alone, add (.*)", install(script, *flags, status=1))[1])
    has(install(script, *flags), "some notes")
    has(install(script, *flags, package="other", status=1), "started in node_modules/other")
    has(install("echo >../../more", *flags, status=1), "Permission denied")

    # What the cell around it lacks too.
    put(HOME / "data", "more data")
    report = install("cat ~/data", status=1)
    flags = shlex.split(re.search("started in node_modules/evil: .* that program, add (.*)", report)[1])
    has(install("cat ~/data", *flags), "more data")
    has(install("cat ~/data", *flags, package="other", status=1), "started in node_modules/other")


def test_what_a_script_leaves_behind_is_killed():
    script = "setsid sleep 903 >/dev/null & until pgrep -x sleep >/dev/null; do :; done"
    has(install(script, then="while pgrep -x sleep >/dev/null; do :; done"),
        "started in node_modules/evil: it was left behind")
    install(script, then="pgrep -x sleep", profiles=())


def test_scripts_are_strangers_to_each_other():
    script = "cd node_modules/other; sleep 904 & until pgrep -x sleep; do :; done; cd ../evil; sh -c \"kill $!\""
    install("true")
    has(run("cordon", "run", *PROFILES, "--", "bash", "-c", script, status=1), "Operation not permitted")
    run("cordon", "run", "--", "bash", "-c", script)


def test_an_entry_needs_all_its_keys_and_outlasts_the_daemon():
    put(APP / "tools/narrow.json", {"extends": ["base"], "allow": {"exec": ["/usr"], "read": ["${PROGRAM_DIR}"]}})
    put(APP / "tools/kept/file", "")
    profile = put(APP / "tools/outer.json", {"extends": ["workspace"], "programs": [
        {"workdir": "tools", "except": ["tools/kept"], "command": "{cat,tee}", "profile": "./narrow.json"}]})
    shell = start("cordon", "run", "-p", profile, "--", "bash", stdin=subprocess.PIPE, text=True)

    def status_of(line):
        print(f"({line}) >/dev/null </dev/null; echo $?", file=shell.stdin, flush=True)
        return int(shell.stdout.readline())

    def check():
        same([status_of(line)
              for line in ("cd tools; cat narrow.json", "cd tools; cat ../notes.txt", "cd tools; tee new",
                           "cd tools; head ../notes.txt", "cat notes.txt",
                           "cd tools/kept; cat ../../notes.txt",
                           "mkdir gone; cd gone; rmdir ../gone; cat ~/app/notes.txt")],
             [0, 1, 1, 0, 0, 0, 0])

    check()
    restart_daemon(check)
    check()
    same(len(listed("ps")), 1)


def test_a_binding_cannot_have_programs():
    binding = Path(put(Path("/etc/cordon/bindings.d/scripts.json"), {
        "match": {"user": "agent"}, "profile": json.dumps({"extends": ["workspace", "install-scripts"]})}))
    try:
        has(cordon("reload", status=1), 'cannot have "programs"')
    finally:
        binding.unlink()
        cordon("reload")


main(globals())
