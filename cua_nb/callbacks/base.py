"""The callback lifecycle."""

from typing import TYPE_CHECKING, Any

from cua_nb.actions import Action
from cua_nb.callbacks.decision import Decision
from cua_nb.models.base import Reply, Request
from cua_nb.trajectory.step import Step

if TYPE_CHECKING:
    from cua_nb.agent.gate import Pending
    from cua_nb.agent.run import Run

Messages = list[dict[str, Any]]


class AsyncCallbackHandler:
    """Override the hooks that you need; they are listed in the order of their calls.

    Hooks run in the loop that started the run, may be plain functions, and may leave out
    trailing parameters. Raising `StopRun` stops the run, and any other exception fails it.
    """

    async def on_user_message(self, text: str) -> str | None:
        """Sees the task, and later each hint, before it is sent or stored.

        Return other text to use that instead. `StopRun` ends the run for a task and drops a hint.
        """
        return None

    async def on_attach(self, run: "Run") -> None:
        """The run exists; its model and computer are not ready yet."""

    async def on_run_start(self, messages: Messages) -> None:
        """The model and the computer are ready."""

    async def on_before_request(self, run: "Run") -> None:
        """The last chance to stop without spending more."""

    async def on_llm_start(self, messages: Messages) -> Messages | None:
        """Return other messages to send those, for this request only."""
        return None

    async def on_api_start(self, request: Request) -> None:
        """The model is being asked."""

    async def on_api_end(self, request: Request, reply: Reply) -> None:
        """The model has replied. `reply.exchanges` has what crossed the wire."""

    async def on_llm_end(self, output: Messages) -> Messages | None:
        """Return other items to act on those instead."""
        return None

    async def on_gate(self, pending: "Pending") -> Decision | None:
        """A guardrail. It sees every action and function call, after any edit by a person."""
        return None

    async def on_computer_call_start(self, action: Action, call_id: str) -> None:
        """The action has passed the gate and is about to run."""

    async def on_screenshot(self, screenshot_bytes: bytes) -> None:
        """The PNG of the screen after the action."""

    async def on_computer_call_end(
        self, action: Action, call_id: str, result: dict[str, Any]
    ) -> None:
        """`result` is the ``computer_call_output`` item."""

    async def on_worker(self, run: "Run") -> None:
        """A tool made by `ComputerAgent.as_tool` has started this run."""

    async def on_step(self, step: Step) -> None:
        """A step is on disk. Also called for function calls and for actions that did not run."""

    async def on_usage(self, usage: dict[str, Any]) -> None:
        """What one reply used, dropped replies included. ``cost`` is absent when unknown."""

    async def on_run_continue(self, result: dict[str, Any]) -> bool | None:
        """Return `False` to stop before the next request. `result` is the run so far."""
        return True

    async def on_run_end(self, result: dict[str, Any]) -> None:
        """Always called. `result` has ``status``, ``answer``, ``error``, ``steps``, ``usage``,
        ``trajectory`` and, when it is known, ``cost``."""
