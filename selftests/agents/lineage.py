"""The exported stream alone gives the exact tree of a run's processes, and its checkpoints prove the trail."""
import hashlib
import json
import os
import shutil
from pathlib import Path

from harness import APP, cordon, eventually, has, main, put, restart_daemon, run, same, start

TRAIL, PUBLIC_KEY = Path("/var/log/cordon"), "/var/lib/cordon/trail.pub"

# Each process writes down who it is, who made it and how it ends. Some outlive their parents, some never
# execute anything, and some do so from a thread. Whenever it stops at "go", the test has pids used again.
FAMILY = """
import os, random, signal, sys, threading

def live(name, depth):
    chance = random.Random(name)
    status = chance.choice([0, 1, 7, -9, -15])
    os.write(9, f"{name} {os.getpid()} {status}\\n".encode())
    for index in range(chance.randint(2, 3) if depth else 0):
        if not (child := os.fork()):
            live(f"{name}.{index}", depth - 1)
        if chance.random() < 0.7:
            os.waitpid(child, 0)
    words = ["/bin/sh", "-c", f"kill {status} $$" if status < 0 else f"exit {status}"]
    way = chance.choice(["alone", "exec", "thread"])
    if way == "thread":
        threading.Thread(target=os.execv, args=(words[0], words)).start()
        signal.pause()
    if way == "exec":
        os.execv(words[0], words)
    os.kill(os.getpid(), -status) if status < 0 else os._exit(status)

os.dup2(os.open("lives", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 9)
for generation in range(3):
    open("go").read()
    alive, end = os.pipe()
    os.set_inheritable(end, True)
    if not (child := os.fork()):
        live(f"{sys.argv[1]}.{generation}", 2)
    os.close(end)
    os.read(alive, 1)
    os.waitpid(child, 0)
    open("done", "w").close()
"""


def rebuild(stream):
    """Each process as (pid, status, children), from OCSF's own members."""
    processes, children = {}, {}
    for event in stream:
        if event["type_uid"] in (100701, 100702) and event["action_id"] == 1:
            process = event["process"]
            if process["uid"] not in processes:
                children.setdefault(process["parent_process"]["uid"], []).append(process["uid"])
            processes[process["uid"]] = process["pid"], event.get("exit_code")

    def tree(uid):
        return (*processes[uid], sorted(map(tree, children.get(uid, []))))
    return [tree(uid) for parent, uids in children.items() if parent not in processes for uid in uids]


def test_the_tree_is_exact_with_pids_used_again_and_the_daemon_killed():
    for fifo in "go", "done":
        run("mkfifo", fifo)
    seed = os.environ.get("SEEDS", "1")
    launcher = start("cordon", "run", "--name", "family", "--", "/usr/bin/python3", "-S",
                     put(APP / "family.py", FAMILY), seed)

    def generation():
        with open(APP / "go", "w"):
            Path("/proc/sys/kernel/ns_last_pid").write_text("20000")
        (APP / "done").read_text()
    generation()
    restart_daemon(while_down=generation)
    generation()
    same(launcher.wait(), 0)

    lives = {name: (int(pid), int(status)) for name, pid, status in map(str.split, (APP / "lives").open())}
    assert len({pid for pid, _ in lives.values()}) < len(lives) * 0.7, "pids were not used again"

    def offspring(name):
        return sorted((pid, status if status >= 0 else 128 - status, offspring(other))
                      for other, (pid, status) in lives.items() if other.rpartition(".")[0] == name)
    (_, status, found), = rebuild(map(json.loads, cordon("audit", "--cell", "family", "--format", "ocsf").splitlines()))
    same((status, found), (0, offspring(seed)))


def rechain(lines):
    link = "0" * 64
    for line in lines:
        body = line.rpartition(',"chain"')[0]
        link = hashlib.sha256((link + body).encode()).hexdigest()
        yield f'{body},"chain":"{link}"}}\n'


def test_a_copy_that_was_cut_emptied_or_rewritten_fails_against_the_last_checkpoint():
    def signed(word):
        lines = (TRAIL / "audit.jsonl").read_text().splitlines(True)
        last = max([0] + [int(json.loads(line)["object"].split(":")[3])
                          for line in lines if '"op":"checkpoint"' in line])
        return any(word in line for line in lines[:last]) and lines
    run("cordon", "run", "--", "true", "first")
    earlier = [json.loads(line)["object"] for line in eventually(lambda: signed("first"))
               if '"op":"checkpoint"' in line][-1]
    # The agent repeats an old checkpoint, which must not pass for the last.
    run("cordon", "run", "--", "true", "second")
    eventually(lambda: signed("second"))
    run("cordon", "run", "--", "true", earlier)
    forwarded = put(Path("/tmp/forwarded"), cordon("audit", "--format", "ocsf") + earlier + "\n")
    lines = (TRAIL / "audit.jsonl").read_text().splitlines(True)
    key, copy = shutil.copy(PUBLIC_KEY, "/tmp/key"), Path("/tmp/copy")

    def verify(lines, *more, status=1):
        put(copy / "audit.jsonl", "".join(lines))
        return run("cordon", "audit", "verify", "--directory", str(copy), "--key", key, *more, status=status)
    given = "--checkpoint", forwarded
    has(verify(lines, *given, status=0), "a signature covers them")
    has(verify(lines[:next(at for at, line in enumerate(lines) if "second" in line)], *given), "missing at the end")
    has(verify(lines[2:], *given), "events 1 to 2 are missing")
    has(verify([], *given), "missing at the end")
    has(verify([]), "has no checkpoint")
    for more in given, ():
        has(verify(rechain(line.replace("second", "benign") for line in lines), *more), "was changed")

    # OpenSSL agrees with the signature, and another key does not.
    message, _, signature = earlier.rpartition(":")
    Path("/tmp/signature").write_bytes(bytes.fromhex(signature))
    run("openssl", "pkeyutl", "-verify", "-pubin", "-inkey", key, "-rawin", "-in", put(Path("/tmp/message"), message),
        "-sigfile", "/tmp/signature")
    Path(key).write_text(run("sh", "-c", "openssl genpkey -algorithm ed25519 | openssl pkey -pubout"))
    has(verify(lines), "no checkpoint that was signed with this key")


main(globals())
