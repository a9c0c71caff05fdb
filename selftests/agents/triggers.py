"""The entries under "after": what fires them, and that nothing gets out afterwards."""
import contextlib
import json
import os
import random
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from harness import APP, HOME, PID_FILE, Stdio, bridging, cordon, eventually, has, listed, main, offering, put, \
    restart_daemon, run, same, start, text_of

OUTSIDE = "192.0.2.1"
SECRET = HOME / "customers/list"
ALLOW = {"write": ["~/customers"], "connect": [f"{OUTSIDE}:*", f"udp:{OUTSIDE}:*", "*.shop.test", "unix:/run/test/*"],
         "listen": ["*:7000"]}
CLOSING = {"read": ["~/customers"], "reason": "customer data",
           "deny": {"connect": ["*:*", "udp:*:*", "unix:/run/test"], "listen": ["*:*"]}}
# Runs each line that it is sent, and answers with the error's name.
PUPPET = """import errno, os, socket, sys, threading
for line in sys.stdin:
    try:
        exec(line)
        print("ok", flush=True)
    except socket.gaierror:
        print("unknown", flush=True)
    except OSError as error:
        print(errno.errorcode[error.errno], flush=True)
"""
READ = f"secret = open('{SECRET}', 'rb').read()"


def profile(*entries, **allow):
    put(SECRET, "the customers")
    shutil.chown(SECRET.parent, "agent")
    return json.dumps({"extends": ["workspace"], "allow": {**ALLOW, **allow}, "after": entries})


def puppet(*command):
    process = start(*command, "python3", "-ISc", PUPPET, stdin=subprocess.PIPE, text=True)

    def step(line):
        print(line, file=process.stdin, flush=True)
        return process.stdout.readline().strip()

    same(step("pass"), "ok")
    return step


def in_cell(*entries, name="job", **allow):
    return puppet("cordon", "run", "-p", profile(*entries, **allow), "--name", name, "--")


@contextlib.contextmanager
def server():
    with socket.create_server((OUTSIDE, 0)) as listener:
        yield listener, f"socket.create_connection({listener.getsockname()})"


def test_a_read_closes_the_network_and_all_are_told():
    with server() as (listener, _):
        probe = f"echo >/dev/tcp/{OUTSIDE}/{listener.getsockname()[1]}"
        script = f"{probe} && echo before; cat {SECRET}; {probe}"
        run("cordon", "run", "-p", profile(), "--", "bash", "-c", script)
        output = run("cordon", "run", "-p", profile(CLOSING), "--name", "told", "--", "bash", "-c", script, status=1)
    has(output, "before\nthe customers", "Permission denied",
        f"cordon: after read {SECRET}, the cell denies connect *:*",
        "denied since the cell has tightened", "customer data")
    same([event["object"] for event in listed("audit", "--cell", "told", "--op", "tighten")], [str(SECRET)])


def test_every_way_to_the_bytes_fires():
    ways = [READ, f"os.listdir('{SECRET.parent}')", f"os.link('{SECRET}', '{SECRET}2')",
            f"os.symlink('{SECRET}', 'link'); open('link')", f"os.rename('{SECRET}2', '{SECRET}3')",
            f"os.system('cordon run -p workspace --allow read={SECRET} -- cat {SECRET} >/dev/null')"]
    with server() as (_, connect):
        for number, way in enumerate(ways):
            step = in_cell(CLOSING, name=f"job{number}")
            same((way, step("open('notes.txt')"), step(connect), step(way), step(connect)),
                 (way, "ok", "ok", "ok", "EACCES"))


def test_a_directory_above_cannot_be_renamed_out_of_its_trigger():
    put(APP / "data/private/file", "text")
    subprocess.run(["chown", "-R", "agent:", APP], check=True)
    same(in_cell({**CLOSING, "read": ["data/private"]})("os.rename('data', 'other')"), "EXDEV")
    same(in_cell(CLOSING, name="control")("os.rename('data', 'other')"), "ok")


def test_earlier_connections_of_every_kind_are_cut():
    Path("/run/test").mkdir(exist_ok=True)
    Path("/run/test/cut").unlink(missing_ok=True)
    with server() as (_, connect), socket.socket(socket.AF_UNIX) as local, socket.socket(type=socket.SOCK_DGRAM) as udp:
        local.bind("/run/test/cut")
        os.chmod("/run/test/cut", 0o666)
        local.listen()
        udp.bind((OUTSIDE, 7001))
        for entries, outcome in ((), "ok"), ((CLOSING,), "EACCES"):
            step = in_cell(*entries, name=f"job{len(entries)}")
            same(step(f"tcp = {connect}; unix = socket.socket(socket.AF_UNIX); unix.connect('/run/test/cut');"
                      f"udp = socket.socket(type=socket.SOCK_DGRAM); udp.connect(('{OUTSIDE}', 7001));"
                      "own = socket.create_server(('127.0.0.1', 0)); "
                      "inside = socket.create_connection(own.getsockname());"
                      "served = socket.create_server(('', 7000))"), "ok")
            with socket.create_connection((OUTSIDE, 7000)):
                same((step("accepted = served.accept()[0]; served.close()"), step(READ)), ("ok", "ok"))
                for way in ("tcp.send(secret)", "os.write(tcp.fileno(), secret)", "udp.send(secret)",
                            "unix.send(secret)",
                            "accepted.send(secret)",
                            f"socket.socket(type=socket.SOCK_DGRAM).sendto(secret, ('{OUTSIDE}', 7001))",
                            *(f"os.sendfile({name}.fileno(), os.open('{SECRET}', 0), 0, 9)"
                              for name in ("tcp", "unix"))):
                    same((way, step(way)), (way, outcome))
                same(step("inside.send(secret)"), "ok")
    has({event["reason"] for event in listed("audit", "--denied", "--cell", "job1")},
        'a rule under "after" has cut this connection')


def test_a_send_that_is_under_way_takes_nothing_along():
    for entries in (), (CLOSING,):
        with server() as (listener, connect):
            step = in_cell(*entries, name=f"job{len(entries)}")
            step(f"tcp = {connect}; buffer = bytearray(16 << 20); "
                 "threading.Thread(target=tcp.send, args=[buffer]).start()")
            with listener.accept()[0] as peer:
                received = peer.recv(1)
                same(step(f"{READ}; buffer[-13:] = secret"), "ok")
                peer.settimeout(3)
                with contextlib.suppress(TimeoutError):
                    while not received.endswith(b"customers"):
                        received = received[-20:] + peer.recv(1 << 20)
                same(b"customers" in received, not entries)


def test_no_name_is_looked_up_afterwards():
    put(Path("/etc/nsswitch.conf"), "passwd: files\ngroup: files\nhosts: files dns\n")
    step = in_cell(CLOSING)
    same([step("socket.gethostbyname('a.shop.test')"), step(READ), step("socket.gethostbyname('b.shop.test')")],
         ["ok", "ok", "unknown"])


def test_it_holds_for_siblings_without_the_daemon_and_after_a_grant():
    with server() as (listener, connect):
        reader, sibling = in_cell(CLOSING), puppet("cordon", "run", "--join", "job", "--")
        same(sibling(f"tcp = {connect}"), "ok")
        daemon = int(PID_FILE.read_text())
        os.kill(daemon, signal.SIGSTOP)
        try:
            same([reader(READ), sibling(connect), sibling("tcp.send(b'x')")], ["ok", "EACCES", "EACCES"])
        finally:
            os.kill(daemon, signal.SIGCONT)
        restart_daemon()
        run("cordon", "grant", "--lift", "job", f"connect={OUTSIDE}:{listener.getsockname()[1]}")
        same([sibling(connect), sibling("tcp.send(b'x')")], ["EACCES", "EACCES"])
        same([cell["state"] for cell in listed("ps")], ["tightened"])
        has(run("cordon", "explain", "--cell", "job", "connect", f"{OUTSIDE}:1", status=1),
            "since the cell has tightened")


def test_a_binding_stays_tight_across_a_reload():
    binding = Path("/etc/cordon/bindings.d/tight.json")
    python = shutil.copy(os.path.realpath("/usr/bin/python3"), "/opt/python3")

    def bind(*entries):
        put(Path("/etc/cordon/profiles/tight.json"), profile(*entries, exec=[python]))
        put(binding, {"match": {"user": "agent", "exe": python}, "profile": "tight", "workspace": str(APP)})
        cordon("reload")

    try:
        with server() as (_, connect):
            bind(CLOSING)
            step = puppet("env", "PATH=/opt")
            same([step(connect), step(READ), step(connect)], ["ok", "ok", "EACCES"])
            bind({"tools": ["other"], "deny": {"tools": ["more"]}}, CLOSING)
            same(step(connect), "EACCES")
            step("os._exit(0)")
    finally:
        binding.unlink()
        cordon("reload")


def test_a_connection_can_close_files_and_commands():
    with server() as (_, connect):
        step = in_cell({"connect": [f"{OUTSIDE}:*"], "deny": {"read": ["notes.txt"], "commands": ["true --now"]}})
        probes = "open('notes.txt')", "os.waitpid(os.posix_spawn('/usr/bin/true', ['true', '--now'], {}), 0)"
        same([step(line) for line in (*probes, connect, *probes, "os.link('notes.txt', 'other')", "open('more', 'w')")],
             ["ok", "ok", "ok", "EACCES", "EACCES", "EXDEV", "ok"])


def test_once_one_servers_tool_is_called_anothers_asks():
    entry = {"tools": ["mail_echo"], "ask": {"tools": ["chat_echo"]}, "reason": "it has read mail"}
    client = Stdio("-p", profile(entry), *bridging(mail=offering("echo"), chat=offering("echo")), capabilities={})
    client.works("chat_echo")
    has(client.works("mail_echo"), "Cordon has tightened the cell", "asks for tools chat_echo", "it has read mail")
    call = client.begin("tools/call", name="chat_echo", arguments={})
    question = eventually(lambda: listed("questions"))[0]
    has(question["why"], "it has read mail")
    has(cordon("answer", "--always", question["id"], "allow", status=1), "asks each time")
    cordon("answer", question["id"], "deny")
    has(text_of(client.reply(call)["result"]), "the answer was no")
    same({cell["state"] for cell in listed("ps") if not cell["parent"]}, {"tightened"})


def test_random_steps_agree_with_a_model():
    names = "abcdef"
    for seed in range(int(os.environ.get("SEEDS", 3))):
        chance = random.Random(seed)
        entries = [{"read": chance.sample(names, 1),
                    "deny": {"read": chance.sample(names, 1), "connect": [f"{OUTSIDE}:{7010 + n}"]}}
                   for n in chance.choices(range(4), k=8)]
        for name in names:
            put(APP / name, "")
        with contextlib.ExitStack() as stack:
            for n in range(4):
                stack.enter_context(socket.create_server((OUTSIDE, 7010 + n)))
            step, fired, opened = in_cell(*entries, name=f"job{seed}"), [], set()
            for _ in range(60):
                name, n, kind = chance.choice(names), chance.randrange(4), chance.choice("rcss")
                if kind == "r":
                    line, is_denied = f"open('{name}')", any(name in entry["deny"]["read"] for entry in fired)
                    fired += [entry for entry in entries if name in entry["read"] and not is_denied]
                else:
                    line = (f"s{n}.send(b'x')" if kind == "s" and n in opened else
                            f"s{n} = socket.create_connection(('{OUTSIDE}', {7010 + n}))")
                    is_denied = any(f"{OUTSIDE}:{7010 + n}" in entry["deny"]["connect"] for entry in fired)
                    opened |= set() if is_denied else {n}
                same((seed, line, step(line)), (seed, line, "EACCES" if is_denied else "ok"))


main(globals())
