"""What an administrator does on the server."""
import contextlib
import subprocess
from pathlib import Path

from harness import ENVIRONMENT, cordon, listed, put, run

BINDINGS = Path("/etc/cordon/bindings.d")
ROOT = {"as_agent": False, "cwd": "/",
        "env": {"HOME": "/root", "PATH": ENVIRONMENT["PATH"] + ":/usr/local/sbin:/usr/sbin"}}


def root(*command, **options):
    return run(*map(str, command), **ROOT, **options)


def attempt(*command):
    """Its status and all that it printed."""
    done = subprocess.run(command, env=ROOT["env"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


def unbind_all():
    for file in BINDINGS.iterdir():
        file.unlink()
    cordon("reload")
    for cell in listed("ps"):
        attempt("cordon", "kill", str(cell["cell"]))


@contextlib.contextmanager
def bound(name, **binding):
    put(BINDINGS / f"{name}.json", binding)
    try:
        cordon("reload")
        yield
    finally:
        unbind_all()


def example(page, word):
    """The first block of code on that page of the manual that has the word."""
    blocks = Path("/root", page).read_text().split("```")[1::2]
    return next(block.partition("\n")[2] for block in blocks if word in block)
