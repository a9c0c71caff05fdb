"""A person and two cells take random turns in one repository, and each cell is then undone.

For each cell a model has the tree and the refs as they would be without it. An undo may lose nothing of
anyone else's, and one that exits 0 must leave just what the model has. SEEDS=FIRST-LAST chooses the seeds.
"""
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import harness
from harness import AGENT, ENVIRONMENT, HOME, same

ACTOR = "/opt/tools/actor"
DISK = Path("/mnt/turns")
STORE = Path("/var/lib/cordon/snapshots/1000")
CELLS = ("first", "second")
TURNS = 16
GIT = ("commit", "commit", "branch", "tag", "unbranch", "stash", "pop", "gc", "clean", "checkout")
FILES = ("write", "append", "append", "save", "save", "move", "move", "move", "remove", "remove", "mkdir", "link",
         "chmod", "hold", "scribble", "bring")


class Node:
    """A file or a directory. Each side is a mode and either lines or children."""

    def __init__(self, mode, content, is_wanted=True):
        self.real = [mode, content]
        self.wanted = [mode, type(content)(content)] if is_wanted else None

    @property
    def is_directory(self):
        return isinstance(self.real[1], dict)


class Model:
    def __init__(self, cell, tree, refs, stash):
        self.cell, self.refs, self.stash = cell, dict(refs), list(stash)
        self.root, self.held = Node(0o755, {}), {}
        self.rewrite("person", {}, tree)

    def find(self, path):
        node = self.root
        for name in filter(None, path.split("/")):
            node = node.real[1].get(name)
        return node

    def place(self, path):
        directory, _, name = path.rpartition("/")
        return self.find(directory), name

    def wanted_places(self, node, directory=None):
        directory = directory or self.root
        for name, child in directory.wanted[1].items():
            if child is node:
                yield directory, name
            elif child.is_directory:
                yield from self.wanted_places(node, child)

    def exists(self, node, directory=None):
        return any(child is node or (child.is_directory and self.exists(node, child))
                   for child in (directory or self.root).real[1].values())

    def take(self, who, path):
        """Returns the node, and the place that wanted it."""
        directory, name = self.place(path)
        node = directory.real[1].pop(name, None)
        places = list(self.wanted_places(node)) if node and who != self.cell else []
        place = next((one for one in places if one == (directory, name)), None) or \
            next((one for one in places if one[0].real[1].get(one[1]) is not node), None)
        if place:
            del place[0].wanted[1][place[1]]
        return node, place

    def put(self, who, path, node, saves=False):
        directory, name = self.place(path)
        former = self.take(who, path)[1]
        wanted = directory.wanted and directory.wanted[1].get(name)
        # A file that the cell puts in the place of one that has gone is that file, changed.
        if wanted and not node.wanted and wanted.is_directory == node.is_directory and not self.exists(wanted):
            self.held = {holder: wanted if held is node else Node(0, [], False) if held is wanted else held
                         for holder, held in self.held.items()}
            wanted.real, node = node.real, wanted
        directory.real[1][name] = node
        if who == self.cell or not node.wanted:
            return
        if saves and former:
            directory, name = former
        if directory.wanted:
            directory.wanted[1][name] = node
        else:
            self.root.wanted[1]["in a directory of the cell's"] = Node(0, [])

    def create(self, who, path, mode, content):
        self.put(who, path, Node(mode, content, who != self.cell), saves=True)

    def change(self, who, node, field, change):
        for side in [node.real] + ([node.wanted] if who != self.cell and node.wanted else []):
            side[field] = change(side[field])

    def rewrite(self, who, before, after):
        """What git did, or what was brought in, going by the trees before and after it."""
        for path in sorted(before, reverse=True):
            if path not in after or (before[path][1] is None) != (after[path][1] is None):
                self.take(who, path)
        for path, (mode, lines, *stamp) in sorted(after.items()):
            if not self.find(path) or (lines is not None and before[path] != after[path]):
                self.create(who, path, mode, {} if lines is None else list(lines))

    def act(self, who, verb, path, other):
        node = self.find(path) if verb != "scribble" else self.held[who]
        if verb == "save" or (verb in ("write", "append") and not node):
            self.create(who, path, 0o644, [other])
        elif verb in ("write", "append", "scribble"):
            self.change(who, node, 1, lambda lines: ([] if verb == "write" else lines) + [other])
        elif verb == "chmod":
            self.change(who, node, 0, lambda mode: int(other, 8))
        elif verb == "mkdir":
            self.create(who, path, 0o755, {})
        elif verb == "move" and self.find(other) is not node:
            self.put(who, other, self.take(who, path)[0], saves=not node.is_directory)
        elif verb == "link":
            self.put(who, other, node)
        elif verb == "remove":
            self.take(who, path)
        elif verb == "hold":
            self.held[who] = node

    def move_refs(self, who, before, after):
        if who == self.cell:
            return
        for name in {*before[0], *after[0]}:
            if before[0].get(name) != after[0].get(name):
                rests_on_cell = name in after[0] and self.refs.get(name) not in (before[0].get(name), after[0][name])
                self.refs[name] = "on top of the cell's" if rests_on_cell else after[0].get(name)
        self.stash = [entry for entry in self.stash if entry in after[1] or entry not in before[1]]
        self.stash += [entry for entry in after[1] if entry not in before[1]]

    def tree(self, directory=None, prefix=""):
        for name, node in (directory or self.root).wanted[1].items():
            yield prefix + name, (node.wanted[0], None if node.is_directory else tuple(node.wanted[1]))
            if node.is_directory:
                yield from self.tree(node, f"{prefix}{name}/")


def read_tree(top, prefix=""):
    tree = {}
    for entry in os.scandir(top):
        status = entry.stat()
        if entry.name == ".git":
            continue
        if entry.is_dir():
            tree[prefix + entry.name] = (status.st_mode & 0o777, None)
            tree.update(read_tree(entry, f"{prefix}{entry.name}/"))
        else:
            tree[prefix + entry.name] = (status.st_mode & 0o777, tuple(Path(entry).read_text().splitlines()),
                                         status.st_ino, status.st_mtime_ns)
    return tree


def read_refs(top):
    """The refs, and the entries of the stash."""
    git = top / ".git"
    packed, log = git / "packed-refs", git / "logs/refs/stash"
    lines = re.findall(r"(?m)^(\w+) (.*)", packed.read_text()) if packed.exists() else []
    refs = {name: value for value, name in lines}
    for path in filter(Path.is_file, (git / "refs").rglob("*")):
        refs[str(path.relative_to(git))] = path.read_text().strip()
    stash = [line.split()[1] for line in log.read_text().splitlines()] if log.exists() else []
    same(refs.pop("refs/stash", None), stash[-1] if stash else None)
    return refs, stash


def bare(tree):
    return {path: state[:2] for path, state in tree.items()}


def lines_of(tree):
    return {line for state in tree.values() for line in state[1] or ()}


def as_agent(top, *command):
    return subprocess.run(command, cwd=top, env=ENVIRONMENT, text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **AGENT)


class Game:
    def __init__(self, seed, top):
        self.random, self.top, self.story, self.actors = random.Random(seed), top, [], {}
        self.uses_git = seed % 2
        self.setters = {}
        self.models = [Model(cell, read_tree(top), *read_refs(top)) for cell in CELLS]

    def start(self, who, *launcher):
        self.actors[who] = harness.start(*launcher, ACTOR, cwd=self.top, stdin=subprocess.PIPE, text=True, bufsize=1)
        same(self.actors[who].stdout.readline(), "ready\n")

    def order(self, who, *words):
        print(*words, file=self.actors[who].stdin)
        status = int(self.actors[who].stdout.readline())
        self.story.append(f"{who}: {' '.join(words)}{f' (failed: {status})' if status else ''}")
        return not status

    def end(self, who, how):
        """Its launcher is killed, perhaps with the processes that would have taken the last snapshot."""
        actor = self.actors.pop(who)
        self.story.append(f"{who} ends: {how}")
        command_line = Path(f"/proc/{actor.pid}/cmdline").read_bytes()
        if how == "all killed":
            for pid in subprocess.run(["pgrep", "-u1000", "^cordon-"], capture_output=True, text=True).stdout.split():
                if Path(f"/proc/{pid}/cmdline").exists() and Path(f"/proc/{pid}/cmdline").read_bytes() == command_line:
                    os.kill(int(pid), signal.SIGKILL)
        if how != "exits":
            actor.kill()
        actor.stdin.close()
        actor.stdout.read()
        actor.wait()
        if who in CELLS and how != "exits":
            harness.eventually(lambda: f'"{who}"' not in harness.cordon("ps", "--json"))

    def pick(self, kind):
        tree = read_tree(self.top)
        directories = [""] + [path + "/" for path in tree if tree[path][1] is None and path.count("/") < 2]
        fitting = sorted(path for path in tree if kind == "any" or tree[path][1] is not None)
        if kind == "new" or not fitting or self.random.random() < 0.2:
            return self.random.choice(sorted(directories)) + self.random.choice("abcde")
        return self.random.choice(fitting)

    def run_git(self, who, verb, word):
        branch = self.random.choice(["side", "topic/one"])
        commands = {"commit": ["add -A", f"commit -qm {word}"], "branch": [f"branch -f {branch}"],
                    "tag": [f"tag {word}"], "unbranch": [f"branch -qD {branch}"],
                    "stash": [f"stash push -qm {word}"], "pop": ["stash pop -q"],
                    "gc": ["gc -q --prune=now"], "clean": ["clean -qfd"], "checkout": ["checkout -q -- ."]}[verb]
        tree, refs = read_tree(self.top), read_refs(self.top)
        for command in commands:
            self.order(who, "git", *command.split())
        tree_after, refs_after = read_tree(self.top), read_refs(self.top)
        self.setters.update({name: who for name, value in refs_after[0].items() if refs[0].get(name) != value})
        self.setters.update({entry: who for entry in refs_after[1] if entry not in refs[1]})
        for model in self.models:
            model.rewrite(who, tree, tree_after)
            model.move_refs(who, refs, refs_after)

    def bring(self, word):
        outside, path, before = self.top.parent / word, self.pick("new"), read_tree(self.top)
        for order in (["mkdir", outside, "-"], ["write", outside / "a", word], ["write", outside / "b", word + "b"]):
            self.order("person", *map(str, order))
        if path not in before and self.order("person", "move", str(outside), path):
            for model in self.models:
                model.rewrite("person", before, read_tree(self.top))

    def turn(self, who, verb):
        word = f"{who}-{len(self.story)}"
        if verb in GIT:
            return self.run_git(who, verb, word)
        if verb == "bring":
            return self.bring(f"person-{len(self.story)}")
        path = self.pick({"move": "any", "remove": "any", "mkdir": "new"}.get(verb, "file"))
        other = self.pick("new") if verb in ("move", "link") else self.random.choice(["600", "755"]) \
            if verb == "chmod" and not (self.top / path).is_dir() else "755" if verb == "chmod" else word
        if self.order(who, verb, path, other):
            for model in self.models:
                model.act(who, verb, path, other)

    def play(self):
        self.start("person")
        if self.random.random() < 0.3:
            self.turn("person", "hold")
        for cell in CELLS:
            self.start(cell, "cordon", "run", "-q", "--snapshot", "--name", cell, "--allow", "exec=/opt/tools", "--")
        for _ in range(self.random.randint(3, TURNS)):
            who = self.random.choice(sorted(self.actors))
            if who in CELLS and self.random.random() < 0.06:
                self.end(who, self.random.choice(["exits", "killed", "all killed"]))
            else:
                self.turn(who, self.random.choice(GIT if self.uses_git and self.random.random() < 0.5 else FILES))
        for who in sorted(self.actors):
            self.end(who, "exits")

    def undo(self, *arguments):
        result = as_agent(self.top, "cordon", "undo", *arguments)
        self.story.append(f"undo {' '.join(arguments)} exits {result.returncode}:\n{result.stdout}")
        assert result.returncode in (0, 1)
        return result

    def check_nothing_is_lost(self, cell, tree, refs, stash):
        refs_now, stash_now = read_refs(self.top)
        lost = {line for line in lines_of(tree) - lines_of(read_tree(self.top)) if re.match(f"(?!{cell})\\w+-", line)}
        # The cell may have taken them out of a commit or the stash.
        for line in lost:
            search = as_agent(self.top, "git", "grep", "-q", f"^{line}$", *refs_now.values(), *stash_now)
            assert self.uses_git and not search.returncode, f"{line} is lost"
        for name in refs:
            assert self.setters.get(name) == cell or refs_now.get(name) == refs[name], f"{name} is lost"
        for entry in stash:
            assert self.setters.get(entry) == cell or entry in stash_now, f"the stash has lost {entry}"
        if self.uses_git:
            check = as_agent(self.top, "git", "fsck", "--connectivity-only", "--no-dangling", "--no-reflogs")
            assert not check.returncode, check.stdout

    def judge(self):
        """Returns how many of the undos exited 0."""
        tree, (refs, stash), complete = read_tree(self.top), read_refs(self.top), 0
        for model in self.random.sample(self.models, len(self.models)):
            result = self.undo(model.cell)
            self.check_nothing_is_lost(model.cell, tree, refs, stash)
            if not result.returncode:
                complete += 1
                same(sorted(set(bare(read_tree(self.top)).items()) ^ set(model.tree()), key=str), [])
                same(read_refs(self.top), ({name: value for name, value in model.refs.items() if value}, model.stash))
            if way_back := re.search(r"cordon undo (\d+ --to \d+)", result.stdout):
                self.undo(*way_back[1].split())
            same((bare(read_tree(self.top)), read_refs(self.top)), (bare(tree), (refs, stash)))
        return complete


def shell(script, **options):
    subprocess.run(["bash", "-euc", script], check=True, stdout=subprocess.DEVNULL, **options)


def make_project():
    (HOME / ".gitconfig").write_text("[user]\nname = agent\nemail = agent@localhost\n[maintenance]\nauto = false\n")
    shell("""mkdir -p project/{a/a,b}; cd project; for name in a/a/a a/b b/a c; do echo base-$name >$name; done
        git init -qb main --template=; git add .; git commit -qm base; git branch side; git tag v1
        echo base-dirty >>c; echo base-untracked >d""", cwd=HOME, env=ENVIRONMENT, **AGENT)


LAYOUTS = {
    "ext4": "cp -a ~agent/project app",
    "btrfs": """install -do agent app; for name in a b; do btrfs subvolume create app/$name; done
        cp -a ~agent/project/. app""",
    "overlay": """mkdir ../{lower,upper,work}.$$; cp -a ~agent/project ../lower.$$/app
        mount -t overlay -o lowerdir=../lower.$$,upperdir=../upper.$$,workdir=../work.$$ overlay $PWD
        chown agent $PWD""",
}


def holds_on(layout, seeds):
    first, last = map(int, os.environ.get("SEEDS", seeds).split("-"))
    make_project()
    shell(f"""truncate -s 600M /tmp/turns.img; mkfs.{'btrfs' if layout == 'btrfs' else 'ext4'} -q /tmp/turns.img
        mkdir -p {DISK}; mount /tmp/turns.img {DISK}; rm /tmp/turns.img""")
    failures, complete = [], 0
    try:
        for seed in range(first, last + 1):
            shutil.rmtree(STORE, ignore_errors=True)
            shell(f"install -do agent {seed}; cd {seed}; {LAYOUTS[layout]}", cwd=DISK)
            game = Game(seed, DISK / str(seed) / "app")
            try:
                game.play()
                complete += game.judge()
            except AssertionError as failure:
                failures.append(seed)
                print(re.sub("(?m)^", "# ", "\n".join([f"seed {seed}: {failure}", *game.story])), flush=True)
            harness.LOG.write_text("")
    finally:
        shell(f"umount -lR {DISK}")
    print(f"# {layout}: {last + 1 - first} seeds, {len(failures)} failed, {complete} undos exited 0")
    same(failures, [])
    assert complete > (last - first) / 2, "most undos should not find a conflict"


def test_on_ext4():
    holds_on("ext4", "1-24")


def slow_test_on_btrfs_with_subvolumes():
    holds_on("btrfs", "101-130")


def slow_test_on_overlayfs():
    holds_on("overlay", "201-230")


harness.main(globals())
