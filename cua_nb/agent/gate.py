"""The one gate before every action. Everything here runs in the run's own loop."""

import asyncio
import inspect
import itertools
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from cua_nb.actions import Action, parse_action
from cua_nb.errors import StopRun, UsageError
from cua_nb.models.questions import Answer, Question
from cua_nb.screen import Screenshot

Breakpoint = Callable[[Action], object]

NOBODY_TO_ASK = (
    "Nobody is here to answer, so the action did not run. Run this in JupyterLab, or use "
    "agent.start(task, step=True)."
)

_ids = itertools.count(1)


@dataclass
class Pending:
    """An action that waits at the gate. The action's fields read through: ``pending.x``.

    Attributes:
        action: What will run, with any edits.
        original: What the model asked for.
        index: The step that it will be.
        why: What held it.
        warning: It is held by a safety check or a guardrail, which only an answer given
            afterwards settles.
        screen: What it was aimed on: the model's view, or the screen at the last edit.
    """

    action: Action
    original: Action
    index: int
    target: str | None = None
    reasoning: str = ""
    safety_checks: tuple[str, ...] = ()
    why: str = ""
    warning: bool = False
    screen: Screenshot | None = None
    id: int = field(default_factory=lambda: next(_ids))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "action":
            raise AttributeError(name)
        return getattr(self.action, name)

    def __repr__(self) -> str:
        return f"<Pending: {self.action.describe(self.target)}. {self.why}>"


@dataclass(frozen=True)
class Verdict:
    """``passed``: never held. ``superseded``: a person used the computer meanwhile."""

    kind: Literal["passed", "approved", "rejected", "superseded"]
    reason: str = ""


@dataclass
class _Command:
    apply: Callable[[], None]
    needs_pending: bool
    done: asyncio.Future[None]


class Gate:
    """Holds actions, and applies a person's commands strictly in the order they came.

    Attributes:
        pending: The held action.
        question: What ``human/human`` is asking.
        stepping: Every action is held.
        attended: Somebody can answer a question, so it may pause the run rather than end it.
        taken_over: A person has the mouse and keyboard.
        hints: Not yet given to the model.
    """

    def __init__(
        self,
        changed: Callable[[], None],
        stepping: bool = False,
        breakpoint: Breakpoint | None = None,
    ) -> None:
        self.pending: Pending | None = None
        self.question: Question | None = None
        self.question_id = 0
        self.stepping = stepping
        self.attended = stepping or breakpoint is not None
        self.taken_over = False
        self.hints: list[str] = []
        self.closed = False
        self._changed = changed
        self._breakpoint = breakpoint
        self._commands: deque[_Command] = deque()
        self._verdict: asyncio.Future[Verdict] | None = None
        self._reply: asyncio.Future[Answer] | None = None
        self._handed_back = asyncio.Event()
        self._waiting_for_person = False

    @property
    def paused(self) -> bool:
        return bool(self.pending or self.question or self._waiting_for_person)

    def follow(self, main: "Gate") -> None:
        self.stepping, self._breakpoint = main.stepping, main._breakpoint
        self.attended = main.attended

    async def check(self, pending: Pending, question: str | None = None) -> Verdict:
        """Let an action through, or hold it until somebody answers."""
        if question and not self.attended:
            raise StopRun(f"{question} {NOBODY_TO_ASK}")
        pending.warning = bool(question)
        pending.why = question or await self._reason_to_hold(pending.action)
        if not pending.why:
            return Verdict("passed")
        self.pending, self.stepping = pending, True
        verdict: asyncio.Future[Verdict] = asyncio.get_running_loop().create_future()
        self._verdict = verdict
        if question:  # A step that was asked for before the question arose is no answer to it.
            self._drop_early_answers()
        self._drain()
        try:
            return await verdict
        finally:
            self.pending = None

    async def ask(self, question: Question) -> Answer:
        reply: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self.question, self.question_id, self._reply = question, next(_ids), reply
        self._drain()
        try:
            return await reply
        finally:
            if self._reply is reply:
                self.question = None

    def reply(self, answer: Answer) -> None:
        if not (self.question and self._reply):
            raise UsageError("The run is not asking anything. Wait with `await run.paused()`.")
        self.question = None
        self._reply.set_result(answer)

    async def wait_for_person(self) -> None:
        while self.taken_over:
            self._waiting_for_person = True
            self._changed()
            self._handed_back.clear()
            await self._handed_back.wait()

    def queue(self, apply: Callable[[], None], needs_pending: bool = False) -> Awaitable[None]:
        """Queue a command. One that needs a held action waits for one, as do those behind it."""
        done = asyncio.get_running_loop().create_future()
        self._commands.append(_Command(apply, needs_pending, done))
        self._drain()
        return done

    def answer(self, verdict: Verdict) -> None:
        if self.pending and self._verdict:
            self.pending = None
            self._verdict.set_result(verdict)

    def edit(self, changes: dict[str, Any], screen: Screenshot | None) -> None:
        assert self.pending
        fields = self.pending.action.to_dict()
        if changes.get("type", fields["type"]) != fields["type"]:
            fields = {}
        elif "path" in fields and changes.keys() & {"x", "y"}:
            x, y = fields["path"][0]
            fields["path"][0] = changes.pop("x", x), changes.pop("y", y)
        try:
            action = parse_action(fields | changes)
            if screen:
                action.check_on_screen(screen.size)
        except UsageError:
            self.pending.id = next(_ids)  # An approval already on its way meant the edited action.
            raise
        if action.points != self.pending.action.points:
            self.pending.screen, self.pending.target = screen, None
        self.pending.action = action

    def hand_back(self, used: bool) -> None:
        self.taken_over = self._waiting_for_person = False
        self._handed_back.set()
        if used:
            self.answer(Verdict("superseded"))

    def close(self) -> None:
        self.closed, self.pending = True, None
        self.taken_over = self._waiting_for_person = False
        self._drain()

    async def _reason_to_hold(self, action: Action) -> str:
        if self.stepping or self.taken_over:
            return "Paused before this action."
        if self._breakpoint is None:
            return ""
        try:
            hit = self._breakpoint(action)
            hit = await hit if inspect.isawaitable(hit) else hit
        except Exception as error:  # noqa: BLE001 - A guard that cannot decide must hold.
            return f"The breakpoint raised {error!r}."
        return "The breakpoint matched." if hit else ""

    def _drop_early_answers(self) -> None:
        for command in self._commands:
            if command.needs_pending and not command.done.done():
                command.done.set_result(None)

    def _drain(self) -> None:
        while self._commands:
            command = self._commands[0]
            if not command.done.done():
                if command.needs_pending and not (self.pending or self.question or self.closed):
                    break
                try:
                    command.apply()
                    command.done.set_result(None)
                except UsageError as error:
                    command.done.set_exception(error)
            self._commands.popleft()
        self._changed()
