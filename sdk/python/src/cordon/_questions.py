"""Taking a cell's questions to a callback."""
import asyncio
import contextlib
import json
import signal
import subprocess
import threading
import traceback
import warnings
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from ._command import Program
from ._errors import CordonError


@dataclass(frozen=True)
class Question:
    op: str
    object: str
    exe: str | None
    why: str


Callback = Callable[[Question], bool | Coroutine[Any, Any, bool]]


class Watcher:
    def __init__(self, program: Program, cell: int, callback: Callback) -> None:
        self._program, self._callback = program, callback
        self._loop: asyncio.AbstractEventLoop | None = None
        with contextlib.suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()
        self._watch = program.start("watch", "--json", "--denied", f"--cell={cell}", stderr=subprocess.DEVNULL)
        threading.Thread(target=self._serve, name="cordon questions", daemon=True).start()

    def close(self) -> None:
        self._watch.kill()
        self._watch.wait()

    def _allows(self, question: Question) -> bool:
        try:
            answer = self._callback(question)
            if isinstance(answer, Coroutine):
                loop = self._loop
                answer = asyncio.run_coroutine_threadsafe(answer, loop).result() if loop else asyncio.run(answer)
            return answer is True
        except Exception:
            traceback.print_exc()
            return False

    def _serve(self) -> None:
        with self._watch:
            for row in map(json.loads, self._watch.stdout or ()):
                if "time_left_ms" not in row:
                    continue
                allows = self._allows(Question(row["op"], row["object"], row["exe"], row["why"]))
                with contextlib.suppress(CordonError):  # it is no longer open
                    self._program.output("answer", str(row["id"]), "allow" if allows else "deny")
        if self._watch.returncode != -signal.SIGKILL:
            warnings.warn("cordon watch has ended, so the cell's questions go unanswered and are denied")
