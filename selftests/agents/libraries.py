"""The libraries for Python and TypeScript, installed from their packages."""
import asyncio
import ctypes
import hashlib
import os
import queue
import random
import signal
import sys
import threading
import time

from harness import (APP, ENVIRONMENT, FIXTURE, HOME, KEY, PATIENCE, Stdio, cordon as command, eventually, has,
                     is_running, listed, main, put, restart_daemon, run, same, start)
from packages import SITE, example, node, python

sys.path.insert(0, str(SITE))
import cordon  # noqa: E402

EVERY_BYTE = bytes(range(256))


def as_agent(test):
    """In a child that has become the user."""
    def in_child():
        same(run("/usr/bin/python3", "-B", os.path.abspath(__file__), test.__name__, as_agent=False), "")
    in_child.body = test
    return in_child


def raises(kind, function, *arguments, **options):
    try:
        function(*arguments, **options)
    except kind as error:
        same(type(error), kind)
        return error
    raise AssertionError(f"no {kind.__name__}")


def test_the_manuals_examples_run():
    for output in python(example("python", "cell.undo()")), node(example("js", "cell.undo()")):
        has(output, "1 read\n", f"Cordon denied read {KEY}", "\ngreeting\n")
        assert not (APP / "greeting").exists()
    same(python(example("python", "on_question")), f"read {APP}/notes.txt\nb'some notes'\n")


@as_agent
def test_a_call_gets_what_it_was_given():
    put(APP / "sub dir/bin/own", "#!/bin/sh\necho own\n", 0o755)
    with cordon.Cell(env={"A": "1", "B": "2"}, name="mine") as cell:
        result = cell.run("cat; echo $A$B$CALLERS_SECRET; pwd >&2; exit 3", input=EVERY_BYTE, env={"B": "é"},
                          cwd="sub dir")
        same((result.exit_code, result.stdout, result.stderr, result.denials),
             (3, EVERY_BYTE + "1é\n".encode(), f"{APP}/sub dir\n".encode(), []))
        same(cell.run(["bin/own"], cwd="sub dir").stdout, b"own\n")
        same(cell.run(["own"], env={"PATH": f"{APP}/sub dir/bin"}).stdout, b"own\n")
        same(cell.run(["own"]).exit_code, 127)
        same(cell.run(["true"], input=EVERY_BYTE * 10000).exit_code, 0)
        for wrong in [], ["a\0b"]:
            raises(ValueError, cell.run, wrong)
        raises(ValueError, cell.run, "true", timeout=0)
        raises(ValueError, cell.run, "x" * (20 << 20))
        raises(TypeError, cell.write_file, "notes.txt", None)
        if not (child := os.fork()):
            os._exit("fork" not in str(raises(cordon.CordonError, cell.run, "true")))
        same(os.waitpid(child, 0)[1], 0)
        cell.run("echo kept >$TMPDIR/file")
        same(cell.read_file(cell.tmp + "/file"), b"kept\n")
        has(asyncio.run(cordon.shell_tool(cell)("a\0b")), "cannot be run", "NUL")
    raises(cordon.CellEndedError, cell.run, "true")
    raises(cordon.CellEndedError, cell.grant, "read", "/opt")


@as_agent
def test_a_call_starts_as_from_a_shell_or_says_why_not():
    (APP / "link").symlink_to(os.path.dirname(put(APP / "real/script", "echo $#\n", 0o755)))
    with cordon.Cell() as cell:
        same(cell.run(["printenv", "PWD"], cwd="link").text, f"{APP}/real\n")
        same(cell.run(["grep", "^Sig[BI]", "/proc/self/status"]).text.split()[1::2], ["0" * 16] * 2)
        same(cell.run(["real/script", *["x"] * 100000]).text, "100000\n")
        for word, cwd, status, why in (
                ("true", "absent", 125, f"cannot change to the workdir {APP}/absent: No such file or directory"),
                ("./notes.txt", ".", 126, "cannot run ./notes.txt: Permission denied"),
                ("x" * 5000, ".", 127, "x" * 5000 + ": not found")):
            result = cell.run([word], cwd=cwd)
            same((result.exit_code, result.stderr.decode()), (status, f"cordon: {why}\n"))


def share_memory(one, other):
    kcmp, kcmp_vm = {"x86_64": 312, "aarch64": 272}[os.uname().machine], 1
    order = ctypes.CDLL(None).syscall(kcmp, one, other, kcmp_vm, 0, 0)
    assert order >= 0
    return not order


def test_an_exec_that_waits_holds_up_nothing_and_shares_memory_only_where_that_is_safe():
    for options, is_shared in (({}, True), ({"limits": {"memory": "1G"}}, False),
                               ({"allow": {"capabilities": "sys_ptrace"}}, False)):
        asked, answers = queue.SimpleQueue(), queue.SimpleQueue()
        with cordon.Cell(workspace=APP, ask={"exec": ["/usr/bin/id", "/usr/bin/uname"]},
                         on_question=lambda question: asked.put(question) or answers.get(), **options) as cell:
            allowed = cell.spawn(["id", "-u"])
            same(asked.get(timeout=PATIENCE).object, "/usr/bin/id")
            server = int(run("pgrep", "-xP", str(os.getpid()), "cordon-mcp"))
            child = int(run("pgrep", "-xP", str(server), "cordon-mcp"))
            same(share_memory(server, child), is_shared)
            same(cell.run(["echo", "meanwhile"]).stdout, b"meanwhile\n")
            assert cell.run(["uname"], timeout=1).timed_out
            answers.put(True)
            same((allowed.stdout.read(), allowed.wait().exit_code), (b"0\n", 0))
            answers.put(False)


@as_agent
def test_calls_that_are_killed_as_they_start_harm_no_others():
    choose = random.Random(1)
    with cordon.Cell() as cell:
        calls = []
        for number in range(100):
            program, is_killed = choose.choice(["echo", "absent"]), choose.random() < 0.5
            calls.append((cell.spawn([program, str(number)]), program, is_killed))
            if is_killed:
                calls[-1][0].kill()
        for number, (process, program, is_killed) in enumerate(calls):
            ending = process.stdout.read(), process.wait().exit_code
            if not is_killed or ending[1] != 128 + signal.SIGKILL:
                same(ending, (b"%d\n" % number, 0) if program == "echo" else (b"", 127))


@as_agent
def test_undo_takes_the_paths_that_changes_gives():
    with cordon.Cell(snapshot=True, deny={"read": APP / "notes.txt"}) as cell:
        same(cell.run("touch other $(printf 'caf\\351'); cat notes.txt", timeout=float("inf")).exit_code, 1)
        raises(cordon.CordonError, cell.undo, "")
        same([row["path"] for row in cell.changes()], ["caf\\xe9", "other"])
        same([row["state"] for row in cell.undo("caf\\xe9")], ["undone"])
        same([(APP / name).exists() for name in (os.fsdecode(b"caf\xe9"), "other")], [False, True])


def test_a_cell_says_that_its_time_is_up():
    output = python("import cordon\ncell = cordon.Cell(limits={'timeout': '3s'})\nfor _ in 1, 2:\n"
                    " try: cell.run('sleep 906')\n except cordon.CellEndedError as error: print(error)")
    same(output.count("the cell has run out of time\n"), 2)


@as_agent
def test_files_grants_and_events():
    data = put(HOME / "data", "more")
    with cordon.Cell() as cell:
        cell.write_file("-new/file", EVERY_BYTE * 9000)
        same((cell.read_file("-new/file"), (APP / "-new/file").read_bytes()), (EVERY_BYTE * 9000,) * 2)
        cell.write_file("notes.txt", "")
        same(cell.read_file("notes.txt"), b"")
        raises(FileNotFoundError, cell.read_file, "absent")
        raises(IsADirectoryError, cell.read_file, ".")
        (APP / "link").symlink_to(KEY)
        has(str(raises(PermissionError, cell.read_file, "link")), "private keys")
        raises(PermissionError, cell.write_file, data, "less")
        raises(PermissionError, cell.read_file, data)
        cell.grant("read", data)
        same(cell.read_file(data), b"more")
        eventually(lambda: str(KEY) in str(cell.events(denied=True)))


@as_agent
def test_limits_and_cancelling_leave_nothing():
    async def cancel(cell):
        task = asyncio.create_task(cell.arun("setsid sleep 902 & sleep 902"))
        await asyncio.to_thread(eventually, lambda: is_running("sleep 902"))
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()

    with cordon.Cell() as cell:
        result = cell.run("echo before; setsid sleep 901 & sleep 901", timeout=5)
        same((result.exit_code, result.timed_out, result.stdout, is_running("sleep 901")),
             (124, True, b"before\n", False))
        has(result.text, "time limit of 5s")
        error = raises(cordon.OutputLimitError, cell.run, ["yes"], max_output=1000)
        same(error.result.stdout, b"y\n" * 500)
        has(error.result.text, "cut, after 1000 bytes")
        asyncio.run(cancel(cell))
        eventually(lambda: not is_running("sleep 902"))
        left = cell.spawn(["sleep", "903"])
        eventually(lambda: is_running("sleep 903"))
    same((left.wait().exit_code, is_running("sleep 903")), (137, False))


def test_a_call_says_that_it_ran_out_of_memory():
    with cordon.Cell(workspace=APP, limits={"memory": "32M"}) as cell:
        result = cell.run(["dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1"])
        same((result.exit_code, result.notes), (137, "[killed, as happens at the limit on memory]\n"))
        same(cell.run(["sleep", "907"], timeout=1).notes, "[ended at the time limit of 1s]\n")


@as_agent
def test_streams_wait_for_their_reader():
    async def talk(cell):
        process = await cell.aspawn(["cat"])
        await process.write(b"line\n")
        same(await process.stdout.readline(), b"line\n")
        _, echoed = await asyncio.gather(process.write(EVERY_BYTE * 5000), process.stdout.readexactly(256 * 5000))
        process.close_input()
        same((echoed, (await process.wait()).exit_code), (EVERY_BYTE * 5000, 0))

    with cordon.Cell() as cell:
        process = cell.spawn("read word; echo $word; head -c 3000000 /dev/zero; touch done")
        process.write(b"hello\n")
        same(process.stdout.readline(), b"hello\n")
        time.sleep(3)
        assert not (APP / "done").exists()
        same((process.stdout.read(), process.stderr.read(), process.wait().exit_code), (bytes(3000000), b"", 0))
        raises(BrokenPipeError, process.write, "more")
        process = cell.spawn(["yes"], timeout=20)
        same(process.stdout.readline(), b"y\n")
        process.stdout.close()
        same(process.wait().exit_code, 128 + signal.SIGPIPE)
        asyncio.run(talk(cell))


@as_agent
def test_questions_reach_the_callback():
    answers, asked = [True, False, "yes"], []

    def decide(question):
        asked.append((question.op, question.object, question.exe))
        return answers.pop(0)

    with cordon.Cell(ask={"read": "./notes.txt"}, on_question=decide) as cell:
        same([cell.run(["cat", "notes.txt"]).exit_code for _ in range(3)], [0, 1, 1])
    same(asked, [("read", str(APP / "notes.txt"), "/usr/bin/cat")] * 3)


def test_errors_have_their_type():
    def both(options, **more):
        return (python(f"import cordon\ntry: cordon.Cell(**{options}).run('touch ran')\n"
                       "except cordon.CordonError as error: print(type(error).__name__, error)", **more),
                node(f"import {{ Cell }} from 'cordon';\nawait Cell.open({options})"
                     ".then((cell) => cell.run('touch ran'))"
                     ".catch((error) => console.log(error.name, error.message));", **more))

    def expect(outputs, *parts):
        for output in outputs:
            has(output, *parts)
        assert not (APP / "ran").exists()

    expect(both({}, env={**ENVIRONMENT, "PATH": "/nowhere"}), "NotInstalledError")
    expect(both({"profile": "workspcae"}), "ProfileError", "workspcae")
    expect(both({"allow": {"raed": "/"}}), "ProfileError", "raed")
    restart_daemon(lambda: expect(both({}), "DaemonError", "cordond is not running"))
    planted = put(APP / "bin/cordon", "#!/bin/sh\necho planted >&2\n", 0o755)
    os.chown(APP / "bin", 1000, 1000)
    variables = {**ENVIRONMENT, "PATH": f"{os.path.dirname(planted)}:{ENVIRONMENT['PATH']}"}
    same(run("cordon", env=variables), "planted\n")
    same((both({}, env=variables), (APP / "ran").exists()), (("", ""), True))


def test_a_killed_parent_leaves_nothing():
    forks = "import cordon, os, time\ncell = cordon.Cell(on_question=print)\ncell.spawn('sleep 904')\n" \
            "os.fork() or os.execlp('sleep', 'sleep', '5')\ntime.sleep(900)"
    waits = "import { Cell } from 'cordon';\nawait (await Cell.open({ onQuestion() {} })).run('sleep 904');"
    for parent in (lambda: python(forks, launch=start)), (lambda: node(waits, launch=start)):
        process = parent()
        eventually(lambda: is_running("sleep 904"))
        process.send_signal(signal.SIGKILL)
        eventually(lambda: not is_running("sleep 904|cordon-mcp|cordon watch.*") and not listed("ps"))


def test_a_killed_cell_ends_its_calls():
    process = python("import cordon\ntry:\n cell = cordon.Cell(name='doomed')\n while 1: cell.run('sleep 905')\n"
                     "except cordon.CordonError: print('ended')", launch=start)
    eventually(lambda: is_running("sleep 905"))
    command("kill", "doomed")
    same(process.communicate()[0], b"ended\n")


def test_an_ordinary_client_cannot_start_processes():
    same(Stdio(generation="legacy").error("cordon/spawn", argv=["true"])["code"], -32601)
    same(Stdio("--processes", generation="legacy").request("cordon/spawn", argv=["true"])["exit_code"], 0)


def test_typescript_does_the_same():
    same(node(open(FIXTURE + "/libraries.mjs").read()), "")


@as_agent
def slow_test_bulk():
    data = random.Random(1).randbytes(100 << 20)
    (APP / "large").write_bytes(data)
    with cordon.Cell() as cell:
        same(hashlib.sha256(cell.run(["cat", "large"]).stdout).digest(), hashlib.sha256(data).digest())
        # None can end until all have begun.
        results, gate = [None] * 200, "echo >>begun; until [ -e open ]; do sleep 5; done; cat"

        def call(number):
            results[number] = cell.run(gate, input=str(number)).stdout

        threads = [threading.Thread(target=call, args=(number,)) for number in range(200)]
        for thread in threads:
            thread.start()
        eventually(lambda: (APP / "begun").exists() and (APP / "begun").stat().st_size == 200)
        (APP / "open").touch()
        for thread in threads:
            thread.join()
        same(results, [b"%d" % number for number in range(200)])


def slow_test_bulk_in_typescript():
    same(node(open(FIXTURE + "/libraries.mjs").read(), "bulk"), "")


if len(sys.argv) > 1:
    os.setgroups([])
    os.setgid(1000)
    os.setuid(1000)
    globals()[sys.argv[1]].body()
else:
    main(globals())
