"""What a callback needs to know about the run that is calling it."""

from contextvars import ContextVar
from typing import TYPE_CHECKING

from cua_nb.callbacks.base import AsyncCallbackHandler

if TYPE_CHECKING:
    from cua_nb.agent.run import Run

_run: ContextVar["Run"] = ContextVar("run")


class RunFollower(AsyncCallbackHandler):
    """A callback that several runs may share at once, and that can tell them apart.

    A run calls its hooks from one task of its own, so `run` holds from `on_attach` up to, but
    not in, `on_run_end`.
    """

    async def on_attach(self, run: "Run") -> None:
        _run.set(run)

    @property
    def run(self) -> "Run":
        return _run.get()

    def call_ids(self) -> tuple[str | None, str | None]:
        """The model's ids for the call that was answered last, and for the one at the gate."""
        answered, waiting = None, []
        for item in self.run.messages:
            if item["type"].endswith("_call"):
                waiting.append(item["call_id"])
            elif item["type"].endswith("_call_output") and item["call_id"] in waiting:
                waiting.remove(answered := item["call_id"])
        return answered, next(iter(waiting), None)
