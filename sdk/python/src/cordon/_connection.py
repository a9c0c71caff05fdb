"""JSON-RPC with `cordon mcp --processes`. Its methods are described in mcp/server/processes.h."""
import binascii
import contextlib
import itertools
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future

from ._command import Program, Row
from ._errors import CellEndedError, CordonError, DaemonError, ProfileError

# Takes the number of a stream and a piece of it. It must not wait, or send.
Sink = Callable[[int, bytes], object]

_FAULTS: dict[str, type[CordonError]] = {"daemon": DaemonError, "profile": ProfileError, "closed": CellEndedError}
_ENDINGS = {0: "the cell is closed", 124: "the cell has run out of time"}
_INVALID_PARAMS = -32602
_MAX_REQUEST = 8 << 20
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
_decode = json.JSONDecoder().raw_decode


def _error_from(error: Row) -> Exception:
    kind = ValueError if error["code"] == _INVALID_PARAMS else _FAULTS.get(error.get("data", ""), CordonError)
    return kind(error["message"])


class Connection:
    def __init__(self, program: Program, options: list[str]) -> None:
        self._server = program.start("mcp", "--processes", *options)
        assert self._server.stdin and self._server.stdout
        self._requests, self._messages = self._server.stdin, self._server.stdout
        self.pid = os.getpid()
        self._numbers = itertools.count(1)
        self._open: dict[int, tuple[Future[Row], Sink | None]] = {}
        self._writing = threading.Lock()
        self._end: Row | None = None
        self._reader = threading.Thread(target=self._read, name="cordon", daemon=True)
        self._reader.start()

    def send(self, method: str, params: Row, sink: Sink | None = None) -> "tuple[int, Future[Row]]":
        if os.getpid() != self.pid:
            raise CordonError("a cell cannot be used after a fork; make another in this process")
        number = next(self._numbers)
        line = _encode({"jsonrpc": "2.0", "id": number, "method": "cordon/" + method, "params": params}).encode()
        if len(line) > _MAX_REQUEST:
            raise ValueError("the command and its variables are too long")
        answer: Future[Row] = Future()
        answer.set_running_or_notify_cancel()
        with self._writing:
            if self._requests.closed:
                answer.set_exception(self._ending())
                return number, answer
            self._open[number] = answer, sink
            # If the server has gone, the reader answers.
            with contextlib.suppress(BrokenPipeError):
                self._requests.write(line + b"\n")
                self._requests.flush()
        return number, answer

    def close(self) -> None:
        self.send("close", {})
        self._reader.join()

    def check_open(self) -> None:
        """Raises why the cell has ended, if it has."""
        self.send("cell", {})[1].result()

    def _ending(self) -> Exception:
        status = self._server.returncode
        return _error_from(self._end) if self._end else CellEndedError(
            _ENDINGS.get(status or 0, f"the cell has ended: cordon exited with {status}"))

    def _take(self, message: Row) -> None:
        if params := message.get("params"):
            if sink := self._open[params["process"]][1]:
                sink(params["stream"], binascii.a2b_base64(params["data"]))
        elif message.get("id") is None:
            self._end = message["error"]
            self._server.kill()
        elif "error" in message:
            self._open.pop(message["id"])[0].set_exception(_error_from(message["error"]))
        else:
            self._open.pop(message["id"])[0].set_result(message["result"])

    def _read(self) -> None:
        try:
            for line in self._messages:
                if line.endswith(b"\n"):
                    self._take(_decode(line.decode())[0])
        except BaseException:
            self._server.kill()
            raise
        finally:
            self._messages.close()
            self._server.wait()
            with self._writing, contextlib.suppress(BrokenPipeError):
                self._requests.close()
            for answer, _ in self._open.values():
                answer.set_exception(self._ending())
