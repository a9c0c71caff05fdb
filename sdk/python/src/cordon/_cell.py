import asyncio
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ._command import Program, Row
from ._connection import Connection
from ._errors import CordonError
from ._process import AsyncProcess, Call, Process, Result, as_bytes
from ._questions import Callback, Watcher

StrPath = str | os.PathLike[str]
Command = str | Sequence[StrPath]
Profile = StrPath | Mapping[str, object]
Rules = Mapping[str, StrPath | Sequence[StrPath]]
Variables = Mapping[str, str]

MAX_OUTPUT = 256 << 20
_NOT_STARTED = 124  # and the statuses above it; those below are cordon-files' errno


def _rule_options(verb: str, rules: Rules | None) -> Iterator[str]:
    for right, listed in (rules or {}).items():
        for rule in [listed] if isinstance(listed, (str, os.PathLike)) else listed:
            yield f"--{verb}={right}={os.fspath(rule)}"


def _profile_options(profile: Profile | Sequence[Profile]) -> Iterator[str]:
    for one in [profile] if isinstance(profile, (str, os.PathLike, Mapping)) else profile:
        if isinstance(one, os.PathLike):
            one = os.path.abspath(one)
        yield "--profile=" + (one if isinstance(one, str) else json.dumps(one))


def _content(result: Result, path: StrPath) -> bytes:
    if not 0 <= result.exit_code < _NOT_STARTED:
        raise CordonError((result.stderr.decode(errors="replace") + result.notes).strip() or "it was killed")
    if result.exit_code:
        raise OSError(result.exit_code, result.notes.strip() or os.strerror(result.exit_code), os.fspath(path))
    return result.stdout


class Cell:
    """Rules, grants and a snapshot that last. Each call runs in a fresh cell within it, and leaves no process."""

    def __init__(self, profile: Profile | Sequence[Profile] = (), *, workspace: StrPath | None = None,
                 allow: Rules | None = None, ask: Rules | None = None, deny: Rules | None = None,
                 limits: Mapping[str, str | int | float] | None = None, env: Variables | None = None,
                 snapshot: bool | None = None, name: str | None = None, on_question: Callback | None = None) -> None:
        options = [*_profile_options(profile), *_rule_options("allow", allow), *_rule_options("ask", ask),
                   *_rule_options("deny", deny), *(f"--limit={key}={value}" for key, value in (limits or {}).items())]
        if workspace is not None:
            options.append("--workspace=" + os.fspath(workspace))
        if name is not None:
            options.append("--name=" + name)
        if snapshot is not None:
            options.append("--snapshot" if snapshot else "--no-snapshot")
        self._env = dict(env or {})
        self._program = Program(Path(workspace or "."))
        self._connection = Connection(self._program, options)
        cell = self._connection.send("cell", {})[1].result()
        self.id: int = cell["id"]
        self.workspace: str = cell["workspace"]
        self.tmp: str = cell["tmp"]
        self._watcher = Watcher(self._program, self.id, on_question) if on_question else None

    def close(self) -> None:
        """Ends all that still runs."""
        if os.getpid() != self._connection.pid:
            return
        self._connection.close()
        if self._watcher:
            self._watcher.close()

    def __enter__(self) -> "Cell":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Cell":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.to_thread(self.close)

    def _params(self, command: Command, cwd: StrPath | None, env: Variables | None, timeout: float | None,
                **params: object) -> Row:
        words = ("/bin/sh", "-c", "--", command) if isinstance(command, str) else command
        params["argv"] = [os.fspath(word) for word in words]
        if cwd is not None:
            params["cwd"] = os.fspath(cwd)
        if env or self._env:
            params["env"] = [name + "=" + value for name, value in {**self._env, **(env or {})}.items()]
        if timeout is not None and timeout != math.inf:
            if not timeout > 0:
                raise ValueError("timeout must be above 0")
            params["timeout_ms"] = math.ceil(timeout * 1000)
        return params

    def run(self, command: Command, *, input: bytes | str = b"", cwd: StrPath | None = None,
            env: Variables | None = None, timeout: float | None = None, max_output: int = MAX_OUTPUT) -> Result:
        """Runs a list of words, or one string in the shell. The timeout is in seconds."""
        params = self._params(command, cwd, env, timeout, max_output=max_output)
        return Call(self._connection, params, as_bytes(input)).wait()

    async def arun(self, command: Command, *, input: bytes | str = b"", cwd: StrPath | None = None,
                   env: Variables | None = None, timeout: float | None = None, max_output: int = MAX_OUTPUT) -> Result:
        """As run. Cancelling it ends the program."""
        params = self._params(command, cwd, env, timeout, max_output=max_output)
        return await Call(self._connection, params, as_bytes(input)).finished()

    def spawn(self, command: Command, *, cwd: StrPath | None = None, env: Variables | None = None,
              timeout: float | None = None) -> Process:
        return Process(self._connection, self._params(command, cwd, env, timeout, stdin=True, paced=True))

    async def aspawn(self, command: Command, *, cwd: StrPath | None = None, env: Variables | None = None,
                     timeout: float | None = None) -> AsyncProcess:
        return AsyncProcess(self._connection, self._params(command, cwd, env, timeout, stdin=True, paced=True))

    def read_file(self, path: StrPath) -> bytes:
        """Reads it with the cell's rights, so the path may come from a model."""
        return _content(Call(self._connection, {"read": os.fspath(path), "max_output": MAX_OUTPUT}, b"").wait(), path)

    def write_file(self, path: StrPath, data: bytes | str) -> None:
        """Creates or replaces it with the cell's rights, and makes the directories above it."""
        _content(Call(self._connection, {"write": os.fspath(path)}, as_bytes(data)).wait(), path)

    def grant(self, right: str, rule: StrPath) -> None:
        self._connection.check_open()
        self._program.output("grant", "--", str(self.id), f"{right}={os.fspath(rule)}")

    def events(self, *, denied: bool = False) -> list[Row]:
        """The cell's part of the audit trail so far."""
        return self._program.rows("audit", f"--cell={self.id}", *(["--denied"] if denied else []))

    def changes(self) -> list[Row]:
        return [row for row in self._program.rows("changes", "-w", self.workspace, str(self.id)) if "path" in row]

    def undo(self, *paths: StrPath) -> list[Row]:
        """Puts back what the cell changed. A row whose state is not "undone" was left, and says why."""
        files = [os.path.join(self.workspace, path) if path else "" for path in paths]  # "" must not mean all of it
        return self._program.rows("undo", "-w", self.workspace, "--", str(self.id), *files, may_be_partial=True)
