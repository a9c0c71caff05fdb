"""Looking for a secret in the memory of cells."""
import contextlib
import os
import re
from pathlib import Path

MAX_MAPPING = 64 << 20  # what is larger is a runtime's reserve of addresses


def holders_of(text):
    """The names of the confined processes that have it."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it has ended
            if b"CORDON_CELL=" not in (process / "environ").read_bytes():
                continue
            with open(process / "mem", "rb", 0) as memory:
                for mapping in re.findall(r"(?m)^(\w+)-(\w+) rw", (process / "maps").read_text()):
                    start, end = (int(address, 16) for address in mapping)
                    if end - start < MAX_MAPPING and text.encode() in os.pread(memory.fileno(), end - start, start):
                        found.add((process / "comm").read_text().strip())
    return found
