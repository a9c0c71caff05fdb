"""A cell as a tool for a model."""
from collections.abc import Callable, Coroutine
from typing import Any

from ._cell import Cell
from ._process import OutputLimitError


def shell_tool(cell: Cell, *, timeout: float = 600,
               max_output: int = 1 << 20) -> Callable[[str], Coroutine[Any, Any, str]]:
    """A function for a framework that makes its tools from annotations and docstrings."""
    async def run_command(command: str) -> str:
        """Run a shell command in a sandbox, and return its output. What it leaves running is ended when it exits.

        Args:
            command: For /bin/sh -c.
        """
        try:
            return (await cell.arun(command, timeout=timeout, max_output=max_output)).text
        except OutputLimitError as error:
            return error.result.text
        except ValueError as error:
            return f"The command cannot be run: {error}"

    return run_command
