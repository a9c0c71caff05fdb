"""The `cordon` program."""
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from ._errors import CordonError, DaemonError, NotInstalledError

Row = dict[str, Any]


def _could_be_planted(directory: Path, workspace: Path) -> bool:
    if os.geteuid():
        return os.access(directory, os.W_OK)
    return workspace != Path("/") and directory.is_relative_to(workspace)


class Program:
    def __init__(self, workspace: Path) -> None:
        """It runs unconfined, so it must not come from where a cell can write, such as an active .venv/bin."""
        for directory in (Path(entry).resolve() for entry in os.get_exec_path()):
            self._path = directory / "cordon"
            if os.access(self._path, os.X_OK) and not _could_be_planted(directory, workspace.resolve()):
                return
        raise NotInstalledError('there is no "cordon" in PATH, in a directory that no cell can write; install Cordon')

    def start(self, *arguments: str, stderr: int | None = None) -> "subprocess.Popen[bytes]":
        """In a session of its own, since it is for the caller to say what Ctrl-C ends."""
        return subprocess.Popen([self._path, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr,
                                start_new_session=True)

    def _run(self, *arguments: str) -> tuple[int, bytes, str]:
        process = self.start(*arguments, stderr=subprocess.PIPE)
        printed, errors = process.communicate()
        return process.returncode, printed, errors.decode(errors="replace").strip()

    def output(self, *arguments: str, may_be_partial: bool = False) -> bytes:
        status, printed, errors = self._run(*arguments)
        if status and not (may_be_partial and status == 1 and printed):
            raise (DaemonError if self._run("ps")[0] else CordonError)(errors or f"cordon exited with {status}")
        return printed

    def rows(self, command: str, *arguments: str, may_be_partial: bool = False) -> list[Row]:
        printed = self.output(command, "--json", *arguments, may_be_partial=may_be_partial)
        return [json.loads(line) for line in printed.splitlines()]
