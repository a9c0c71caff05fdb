"""A program in a fresh cell, and what came of it."""
import asyncio
import binascii
import contextlib
import errno
import functools
import io
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from ._command import Row
from ._connection import Connection, Sink
from ._errors import CordonError

STDOUT, STDERR = 1, 2
_PIECE = 1 << 20


@dataclass(frozen=True)
class Denial:
    op: str
    object: str
    count: int


@dataclass(frozen=True)
class Result:
    exit_code: int
    stdout: bytes
    stderr: bytes
    denials: list[Denial]
    timed_out: bool
    truncated: bool
    notes: str

    @property
    def text(self) -> str:
        """All of it, for a model."""
        status = f"[exit status {self.exit_code}]" if self.exit_code and not self.timed_out else ""
        parts = self.stdout.decode(errors="backslashreplace"), self.stderr.decode(errors="backslashreplace")
        return "".join(part.removesuffix("\n") + "\n" for part in (*parts, status, self.notes) if part)


class OutputLimitError(CordonError):
    """The program was ended for writing more than max_output. The result has the start."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.notes.strip())
        self.result = result


def as_bytes(data: bytes | str) -> bytes:
    return data.encode() if isinstance(data, str) else bytes(memoryview(data))


def _result_from(answer: Row, stdout: bytes = b"", stderr: bytes = b"") -> Result:
    denials = [Denial(denial["op"], denial["object"], denial["count"]) for denial in answer["denials"]]
    return Result(answer["exit_code"], stdout, stderr, denials, answer["timed_out"], answer["truncated"],
                  answer["notes"])


class _Job:
    def __init__(self, connection: Connection, params: Row, sink: Sink) -> None:
        self._connection = connection
        self._number, self._end = connection.send("spawn", params, sink)

    def _send(self, method: str, **params: object) -> "Future[Row]":
        return self._connection.send(method, {"process": self._number, **params})[1]

    def _writes(self, data: bytes) -> "Iterator[Future[Row]]":
        """Each must be waited for before the next is taken."""
        for start in range(0, len(data), _PIECE):
            answer = self._send("write", data=binascii.b2a_base64(data[start:start + _PIECE], newline=False).decode())
            yield answer
            if not answer.result()["taken"]:
                raise BrokenPipeError(errno.EPIPE, "the program has closed its input")

    def close_input(self) -> None:
        self._send("write")

    def kill(self) -> None:
        """Ends the program and all that it has started."""
        self._send("kill")


class Call(_Job):
    """Its input is given whole, and its output is collected."""

    def __init__(self, connection: Connection, params: Row, data: bytes) -> None:
        pieces: dict[int, list[bytes]] = {STDOUT: [], STDERR: []}
        super().__init__(connection, {**params, "stdin": True} if data else params,
                         lambda stream, piece: pieces[stream].append(piece))
        self._pieces = pieces
        if data:
            threading.Thread(target=self._feed, args=(data,), daemon=True).start()

    def _feed(self, data: bytes) -> None:
        with contextlib.suppress(BrokenPipeError, CordonError):
            for answer in self._writes(data):
                answer.result()
            self.close_input()

    def _result(self, answer: Row) -> Result:
        result = _result_from(answer, b"".join(self._pieces[STDOUT]), b"".join(self._pieces[STDERR]))
        if result.truncated:
            raise OutputLimitError(result)
        return result

    def wait(self) -> Result:
        try:
            return self._result(self._end.result())
        finally:
            if not self._end.done():
                self.kill()

    async def finished(self) -> Result:
        try:
            return self._result(await asyncio.wrap_future(self._end))
        finally:
            if not self._end.done():
                self.kill()


class _Stream(io.RawIOBase):
    def __init__(self, tell: Callable[[str], object]) -> None:
        self.pieces: queue.SimpleQueue[bytes | BaseException] = queue.SimpleQueue()
        self._tell = tell
        self._rest = b""

    def close(self) -> None:
        self._tell("drop")
        super().close()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            piece = self.pieces.get()
            if isinstance(piece, BaseException) or not piece:
                self.pieces.put(piece)  # for the next read
            else:
                self._tell("resume")
            if isinstance(piece, BaseException):
                raise piece
            self._rest = piece
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


class Process(_Job):
    """As with a pipe, the program waits while its output is left unread."""

    def __init__(self, connection: Connection, params: Row) -> None:
        def tell(stream: int, method: str) -> None:
            # After the end the garbage collector closes the streams, perhaps in the middle of another send.
            if not self._end.done():
                self._send(method, stream=stream)

        streams = {number: _Stream(functools.partial(tell, number)) for number in (STDOUT, STDERR)}

        def finish(end: "Future[Row]") -> None:
            for stream in streams.values():
                stream.pieces.put(end.exception() or b"")

        super().__init__(connection, params, lambda number, piece: streams[number].pieces.put(piece))
        self._end.add_done_callback(finish)
        self.stdout, self.stderr = io.BufferedReader(streams[STDOUT]), io.BufferedReader(streams[STDERR])

    def write(self, data: bytes | str) -> None:
        for answer in self._writes(as_bytes(data)):
            answer.result()

    def wait(self) -> Result:
        """The result has no output, which went to the streams."""
        return _result_from(self._end.result())


class _AsyncStream(asyncio.ReadTransport):
    def __init__(self, resume: Callable[[], object]) -> None:
        super().__init__()
        self.reader = asyncio.StreamReader()
        self.reader.set_transport(self)
        self._resume = resume
        self._is_paused = False

    def pause_reading(self) -> None:
        self._is_paused = True

    def resume_reading(self) -> None:
        self._is_paused = False
        self._resume()

    def feed(self, piece: bytes) -> None:
        self.reader.feed_data(piece)
        if not self._is_paused:
            self._resume()


class AsyncProcess(_Job):
    """A Process for asyncio."""

    def __init__(self, connection: Connection, params: Row) -> None:
        loop = asyncio.get_running_loop()
        streams = {STDOUT: _AsyncStream(lambda: self._send("resume", stream=STDOUT)),
                   STDERR: _AsyncStream(lambda: self._send("resume", stream=STDERR))}

        def in_loop(function: Callable[..., None], argument: object) -> None:
            with contextlib.suppress(RuntimeError):  # the loop is closed, and nobody reads
                loop.call_soon_threadsafe(function, argument)

        def finish(error: Exception | None) -> None:
            for stream in streams.values():
                if error:
                    stream.reader.set_exception(error)
                stream.reader.feed_eof()

        super().__init__(connection, params, lambda number, piece: in_loop(streams[number].feed, piece))
        self._end.add_done_callback(lambda end: in_loop(finish, end.exception()))
        self.stdout, self.stderr = streams[STDOUT].reader, streams[STDERR].reader

    async def write(self, data: bytes | str) -> None:
        for answer in self._writes(as_bytes(data)):
            await asyncio.wrap_future(answer)

    async def wait(self) -> Result:
        return _result_from(await asyncio.wrap_future(self._end))
