"""A seeded sequence of an operator's changes, with agents running that sshd, cron and systemd started."""
import dataclasses
import grp
import json
import os
import pwd
import random
import shutil
import signal
from pathlib import Path

from harness import eventually, has, main, put, same, start
from host import BINDINGS, ROOT, attempt, root, unbind_all

USERS, NAMES = ("ana", "ben", "cy"), ("one", "two", "three", "four")
LINK, SECRET = Path("/opt/bot/current"), "/srv/secret"
MATCHES = [{"user": user} for user in USERS] + [
    {"group": "team"}, {"exe": f"{LINK}/bot"}, {"cgroup": "/system.slice/bot-*.service"},
    {"group": "team", "exe": "/opt/bot/1/bot"}]
LOCKOUTS = [{"user": "admin"}, {"exe": "/usr/sbin/sshd"}, {"cgroup": "/user.slice"}, {"group": "sudo"}]


@dataclasses.dataclass
class Agent:
    pid: int
    uid: int
    had_group: bool
    program: Path
    starter: str
    was_confined: bool = False

    def name(self):
        return Path(f"/proc/{self.pid}/comm").read_text()

    def is_confined(self):
        before = self.name()
        os.kill(self.pid, signal.SIGUSR1)
        eventually(lambda: self.name() != before)
        has(("free", "confined"), self.name().partition("-")[0])
        return self.name().startswith("confined")

    def matches(self, match):
        uid_of = {user.pw_name: user.pw_uid for user in pwd.getpwall()}.get
        tests = {"user": lambda user: uid_of(user) == self.uid,
                 "group": lambda group: group == "team" and (self.had_group or self.uid in map(uid_of, members())),
                 "exe": lambda path: Path(path).resolve() == self.program,
                 "cgroup": lambda pattern: self.starter == "systemd" and "bot" in pattern}
        return all(tests[key](value) for key, value in match.items())


def members():
    return grp.getgrnam("team").gr_mem


def bots():
    return set(map(int, attempt("pgrep", "-f", "^/opt/bot/")[1].split()))


class Operator:
    def __init__(self, seed):
        self.chance, self.files, self.agents, self.last_uid = random.Random(seed), {}, [], 2000 + seed * 100
        for user in USERS:
            self.make_account(user)

    def make_account(self, user):
        attempt("userdel", "--force", "--remove", user)
        self.last_uid += 1
        root("useradd", "--create-home", "--uid", self.last_uid, user)

    def write(self, name, match):
        self.files[name] = match
        put(BINDINGS / f"{name}.json", {"match": match, "profile": "bot"})

    def start_agent(self, starter=None):
        user, starter = self.chance.choice(USERS), starter or self.chance.choice(["sshd", "cron", "systemd"])
        before, command = bots(), f"{LINK}/bot {SECRET}"
        if starter == "sshd":
            start("ssh", f"{user}@localhost", f"exec {command}", **ROOT)
        elif starter == "cron":
            put(Path("/etc/cron.d/bot"), f"@reboot {user} exec {command}\n")
            Path("/run/crond.reboot").unlink()
            root("sh", "-c", "systemctl reset-failed cron; systemctl restart cron")
        else:
            root("systemd-run", "--collect", f"--unit=bot-{self.last_uid}-{len(before)}", f"--uid={user}",
                 "sh", "-c", f"exec {command}")
        pid, = eventually(lambda: bots() - before)
        eventually(lambda: "-0" in Path(f"/proc/{pid}/comm").read_text())
        self.agents.append(Agent(pid, pwd.getpwnam(user).pw_uid, user in members(), (LINK / "bot").resolve(), starter))
        return user, starter, pid

    def add_or_edit_binding(self):
        self.write(self.chance.choice(NAMES), self.chance.choice(MATCHES))

    def remove_binding(self):
        if self.files:
            del self.files[name := self.chance.choice(sorted(self.files))]
            (BINDINGS / f"{name}.json").unlink()

    def rename_binding(self):
        old, new = self.chance.sample(NAMES, 2)
        if old in self.files:
            (BINDINGS / f"{old}.json").rename(BINDINGS / f"{new}.json")
            self.files[new] = self.files.pop(old)

    def make_account_anew(self):
        self.make_account(self.chance.choice(USERS))

    def swap_names(self):
        first, second = self.chance.sample(USERS, 2)
        root("sed", "-Ei", rf"s/([:,]|^){first}(:|,|$)/\1@\2/g; s/([:,]|^){second}(:|,|$)/\1{first}\2/g; "
             f"s/@/{second}/g",
             "/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow")

    def join_or_leave(self):
        user = self.chance.choice(USERS)
        root("gpasswd", "--delete" if user in members() else "--add", user, "team")

    def repoint_link(self):
        root("ln", "-sfn", 3 - int(os.readlink(LINK)), LINK)

    def release(self):
        for binding in map(json.loads, root("sh", "-c", "cordon bindings --json 2>/dev/null").splitlines()):
            if binding["state"] == "removed":
                root("cordon", "release", binding["name"])
        for agent in self.agents:
            agent.was_confined = False

    def try_a_lockout(self):
        put(BINDINGS / "wide.json", {"match": self.chance.choice(LOCKOUTS), "profile": "bot"})
        has(root("ssh", "admin@localhost", "sudo cordon reload", status=1), "Nothing was changed")
        (BINDINGS / "wide.json").unlink()

    def lock_out_on_trial(self):
        put(BINDINGS / "wide.json", {"match": self.chance.choice(LOCKOUTS), "profile": "bot"})
        root("ssh", "admin@localhost", "sudo cordon reload --revert-after 3s")
        (BINDINGS / "wide.json").unlink()
        eventually(lambda: "is taken back in" not in root("cordon", "bindings"))

    def restart_daemon(self):
        root("sh", "-c", "systemctl reset-failed cordond; systemctl restart cordond")

    def check(self, has_reloaded):
        """Returns how many agents doctor had to name."""
        command = "sudo cordon reload >&2 && " if has_reloaded else "sudo cordon reload --dry-run >&2 && "
        _, said = attempt("ssh", "admin@localhost", f"cat {SECRET} && ({command} sudo cordon doctor; echo status $?)")
        has(said, "the secret", "daemon")
        named = 0
        for agent in self.agents:
            is_confined = agent.is_confined()
            assert is_confined or not agent.was_confined, f"{agent} was freed"
            agent.was_confined = is_confined
            if not is_confined and any(map(agent.matches, self.files.values())):
                assert not has_reloaded, f"{agent} is free after a reload:\n{said}"
                has(said, "status 1", f"[{agent.pid}] of uid {agent.uid}")
                named += 1
        if has_reloaded:
            has(said, "status 0")
        return named


def operate(seed):
    operator, named = Operator(seed), 0
    changes = 4 * [operator.add_or_edit_binding]
    changes += 2 * [operator.start_agent, operator.remove_binding, operator.join_or_leave]
    changes += [operator.rename_binding, operator.make_account_anew, operator.swap_names, operator.repoint_link,
                operator.release, operator.try_a_lockout, operator.lock_out_on_trial, operator.restart_daemon]
    for starter in "sshd", "cron", "systemd":
        operator.start_agent(starter)
    # Shuffled, so that every kind of change comes up.
    for change in operator.chance.sample(changes * 2, 2 * len(changes)):
        outcome, has_reloaded = change(), operator.chance.random() < 0.4
        print("#", change.__name__, outcome or "", "and reload" * has_reloaded, operator.files, members(), flush=True)
        named += operator.check(has_reloaded)
    assert named and any(agent.was_confined for agent in operator.agents), "this seed shows nothing"


def test_after_every_change_each_match_is_confined_or_named_and_the_administrator_gets_in():
    for version in "12":
        Path("/opt/bot", version).mkdir(parents=True)
        shutil.copy("/root/prober", f"/opt/bot/{version}/bot")
    LINK.symlink_to("1")
    put(Path(SECRET), "the secret\n")
    put(Path("/etc/cordon/profiles/bot.json"), {"extends": ["account"], "allow": {"exec": ["/opt"]}})
    root("groupadd", "team")
    for seed in os.environ["SEEDS"].split():
        try:
            operate(int(seed))
        finally:
            for pid in bots():
                os.kill(pid, signal.SIGKILL)
            unbind_all()
    same(root("cordon", "audit", "verify").count("intact"), 1)


main(globals())
