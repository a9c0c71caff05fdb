"""Run an agent's commands in cells that the Linux kernel enforces."""
from ._cell import Cell
from ._errors import CellEndedError, CordonError, DaemonError, NotInstalledError, ProfileError
from ._process import AsyncProcess, Denial, OutputLimitError, Process, Result
from ._questions import Question
from ._tools import shell_tool

__all__ = ["AsyncProcess", "Cell", "CellEndedError", "CordonError", "DaemonError", "Denial", "NotInstalledError",
           "OutputLimitError", "Process", "ProfileError", "Question", "Result", "shell_tool"]
