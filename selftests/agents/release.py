"""A host that runs the release in $RELEASE is upgraded to this build, with no reboot."""
import os
import shutil
import subprocess
from pathlib import Path

from budget import EVERY_MODEL, MESSAGE_COST, Cell, curl, message, providers
from harness import (APP, ENVIRONMENT, KEY, Http, cordon, endpoint, eventually, has, listed, main, put, restart_daemon,
                     run, same, start)

RELEASE = Path(__file__).parents[2] / "build/release" / os.environ["RELEASE"]
HAS_SNAPSHOTS = RELEASE.name != "8cdb9ae"
EXTRA = Path("/lib/modules", os.uname().release, "extra")
SECRET = Path("/srv/secret")
AS_BOUND = "/usr/sbin/chroot", "--userspec=5001:5001", "/"
PROBE = """renice -n 10 $$ >/dev/null; while [ ! -e {stop} ]; do
    {{ : <{secret} && echo through; : </etc/passwd || echo refused; }} 2>/dev/null; done; echo ended"""


def start_the_release():
    shutil.copytree(RELEASE / "opt/release", "/opt/release", symlinks=True)
    subprocess.run(["mount", "--bind", f"{RELEASE}/usr{EXTRA}", EXTRA], check=True)
    with open("/var/log/cordond.log", "a") as log:
        daemon = subprocess.Popen(["/opt/release/sbin/cordond"], stdout=log, stderr=log)
    Path("/run/guest/cordond.pid").write_text(str(daemon.pid))
    eventually(Path("/run/cordon/cordond.sock").exists, patience=900)
    ENVIRONMENT["PATH"] = "/opt/release/bin:/usr/bin"
    has(cordon("doctor"), "walks paths natively")


def install_this_build():
    subprocess.run(["umount", EXTRA], check=True)
    ENVIRONMENT["PATH"] = "/usr/local/bin:/usr/bin"


def cells():
    return [[cell[key] for key in ("cell", "parent", "name", "profile", "spent_usd")] for cell in listed("ps")
            if cell["name"] != "served"]


def bound_call():
    return run(*AS_BOUND, *curl(message()), as_agent=False)[-3:]


def test_cells_bindings_budgets_and_the_trail_outlast_the_upgrade():
    start_the_release()
    put(SECRET, "secret")
    put(Path("/srv/granted"), "granted")
    with providers(users=["agent", 5001]):
        put(Path("/etc/cordon/profiles/metered.json"),
            {"extends": ["temp-only"], "allow": {"models": ["*"]},
             "limits": {"spend_usd": 0.003, "spend_period": "30d"}})
        put(Path("/etc/cordon/bindings.d/metered.json"), {"match": {"user": 5001}, "profile": "metered"})
        cordon("reload")
        same([bound_call(), bound_call()], ["200", "402"])
        job = Cell("--name", "job", *EVERY_MODEL, "--limit", "timeout=1h")
        probes = [job.begin("cordon", "run", "-q", "--", "bash", "-c", PROBE.format(stop=APP / "stop", secret=KEY)),
                  start(*AS_BOUND, "bash", "-c", PROBE.format(stop=APP / "stop", secret=SECRET), as_agent=False,
                        text=True)]
        eventually(lambda: len([cell for cell in listed("ps") if cell["processes"]]) == 3)
        cordon("grant", "job", "read=/srv/granted")
        job.call(200, message())
        endpoint({"limits": {"tool_calls": 2}})
        Http().works("list_dir", path=".")
        if HAS_SNAPSHOTS:
            recorded = Cell("--name", "recorded", "--snapshot")
            run(*recorded.command("sh", "-c", "echo before >>notes.txt"))
        before, start_event = cells(), listed("audit", "--cell", "job")[0]

        restart_daemon(install_this_build)
        same(cells(), before)
        put(APP / "stop", "")
        if HAS_SNAPSHOTS:
            # Its recording has both kinds of edit, which counts as a gap.
            run(*recorded.command("sh", "-c", "echo after >>notes.txt"))
            cordon("kill", "recorded")
            has(cordon("undo", "recorded", "notes.txt", status=1, as_agent=True), "has a gap")
            cordon("undo", "recorded", "notes.txt", "--force", as_agent=True)
            same((APP / "notes.txt").read_text(), "some notes")
        same([probe.communicate()[0] for probe in probes], ["ended\n"] * 2)
        has(cordon("doctor"), "walks paths natively", "all answer")
        same(run(*job.command("cat", "/srv/granted")), "granted")
        cordon("revoke", "job", "read=/srv/granted")
        has(run(*job.command("cat", "/srv/granted"), status=1), "Permission denied")
        same(bound_call(), "402")
        same(listed("audit", "--cell", "job")[0], start_event)
        cordon("audit", "verify")
        same(listed("audit", "--cell", "metered", "--since", "1d", "--summary")[0]["spent_usd"], MESSAGE_COST)
        has(cordon("audit", "--cell", "job", "--op", "exec", "--until", "0s"), "bash")
        Http().works("list_dir", path=".")
        has(Http().fails("list_dir", path="."), "limit on tool calls")

        # A new cell for the binding reads the ledger that the release wrote.
        binding = Path("/etc/cordon/bindings.d/metered.json")
        text = binding.read_text()
        binding.unlink()
        cordon("reload")
        eventually(lambda: len(cells()) == 1)
        put(binding, text)
        cordon("reload")
        same(bound_call(), "402")


main(globals())
