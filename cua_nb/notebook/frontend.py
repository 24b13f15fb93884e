"""What is known about the kernel and whoever is looking at it."""

import functools
import importlib
import os
from typing import Any

from IPython.core.getipython import get_ipython


def _kernel() -> Any:
    return getattr(get_ipython(), "kernel", None)


def _request() -> dict[str, Any]:
    """The message that started the cell that is running."""
    return dict(_kernel().get_parent()) if _kernel() else {}


def shows_html() -> bool:
    return _kernel() is not None


def attended() -> bool:
    """Whether a person is there. nbclient and papermill say that nobody can answer."""
    return bool(_request().get("content", {}).get("allow_stdin", _kernel() is not None))


def shares_page() -> bool:
    """Whether outputs and widgets share one page, as in JupyterLab and Notebook."""
    return "JPY_SESSION_NAME" in os.environ


def delivers_while_awaiting() -> bool:
    """Whether a widget's messages reach a cell that awaits."""
    return bool(importlib.import_module("ipykernel").version_info >= (7, 4))


def inside_cell() -> bool:
    shell = get_ipython()
    return bool(shell and shell.display_trap.is_active)


def cell_id() -> str | None:
    found = _request().get("metadata", {}).get("cellId")
    return str(found) if found else None


class Executions:
    """Counts cell executions, and knows whether one is going on. Read it from any thread."""

    def __init__(self) -> None:
        self.number = 0
        self.busy = inside_cell()
        if shell := get_ipython():
            shell.events.register("pre_run_cell", self._begin)
            shell.events.register("post_run_cell", self._end)

    def _begin(self, info: object) -> None:
        self.number += 1
        self.busy = True

    def _end(self, result: object) -> None:
        self.busy = False


executions = functools.cache(Executions)
