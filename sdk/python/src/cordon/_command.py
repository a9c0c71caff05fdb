"""The `cordon` program."""
import json
import subprocess
from typing import Any

from ._errors import CordonError, NotInstalledError

Row = dict[str, Any]


def start(*arguments: str, stderr: int | None = None) -> "subprocess.Popen[bytes]":
    """In a session of its own, since it is for the caller to say what Ctrl-C ends."""
    try:
        return subprocess.Popen(["cordon", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr,
                                start_new_session=True)
    except FileNotFoundError:
        raise NotInstalledError('there is no "cordon" in PATH; install Cordon first') from None


def output(*arguments: str, max_status: int = 0) -> bytes:
    process = start(*arguments, stderr=subprocess.PIPE)
    printed, errors = process.communicate()
    if not 0 <= process.returncode <= max_status:
        raise CordonError(errors.decode(errors="replace").strip() or f"cordon exited with {process.returncode}")
    return printed


def rows(command: str, *arguments: str, max_status: int = 0) -> list[Row]:
    return [json.loads(line) for line in output(command, "--json", *arguments, max_status=max_status).splitlines()]
