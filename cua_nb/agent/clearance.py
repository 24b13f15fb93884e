"""Everything that must agree before an action runs: checks, a person, then guardrails."""

import time
from dataclasses import dataclass, field
from typing import Literal

from cua_nb import actions
from cua_nb.agent.gate import Gate, Pending
from cua_nb.agent.privacy import Secrets
from cua_nb.agent.setup import Setup
from cua_nb.callbacks.decision import Decision
from cua_nb.errors import InvalidAction, UsageError, did_you_mean


class NotRun(Exception):
    """The call ends here, and the model is told why."""


@dataclass
class Clearance:
    """One action's way through the gate. Its fields hold however far that got.

    Attributes:
        review: What a person did.
        verdicts: What guardrails said.
        refused: A person or a guardrail said no, rather than the action being faulty.
    """

    pending: Pending
    setup: Setup
    gate: Gate
    secrets: Secrets
    review: Literal["approved", "edited", "rejected"] | None = None
    verdicts: list[str] = field(default_factory=list)
    refused: bool = False
    paused: float = 0
    _answered: set[tuple[str, str]] = field(default_factory=set)

    async def obtain(self, question: str | None) -> None:
        """Returns once `pending.action` may run. Raises `NotRun` or `StopRun` otherwise."""
        self._check()
        warnings = [f"The model's vendor warns: {check}" for check in self.pending.safety_checks]
        await self._hold([*warnings, question])
        while questions := await self._open_questions():
            await self._hold(questions)

    def _check(self) -> None:
        action, tools, computer = self.pending.action, self.setup.tools, self.setup.computer
        try:
            if isinstance(action, actions.Invalid):
                raise InvalidAction(action.problem)
            if isinstance(action, actions.FunctionCall):
                if action.name not in tools:
                    known = f"The tools are {', '.join(tools)}." if tools else "There are none."
                    hint = did_you_mean(action.name, tools)
                    raise InvalidAction(f"There is no tool {action.name!r}.{hint} {known}")
            elif computer is None:
                raise UsageError("The agent has no computer. Pass tools=[computer].")
            else:
                action.check_on_screen(computer.size)
                self.secrets.used_by(action)
        except InvalidAction as error:
            raise NotRun(f"Not executed. {error}") from None

    async def _hold(self, questions: list[str | None]) -> None:
        pending, began = self.pending, time.monotonic()
        shown = pending.action
        asked = [*dict.fromkeys(filter(None, [*questions, self.secrets.question(shown)]))]
        try:
            verdict = await self.gate.check(pending, " ".join(asked))
        finally:
            self.paused += time.monotonic() - began if pending.why else 0
            self.review = "edited" if pending.action != shown else self.review
        if verdict.kind in ("rejected", "superseded"):
            self.review, self.refused = "rejected", True
            did = "rejected this action" if verdict.kind == "rejected" else "took over the computer"
            raise NotRun(f"Not executed: the user {did}. {verdict.reason}".strip())
        if verdict.kind == "approved":
            self.review = self.review or "approved"
        if pending.action != shown:  # Whoever writes a secret into an action means it.
            self.secrets.grant(pending.action.get("text", ""))
        self._check()
        asked += filter(None, [self.secrets.question(pending.action)])
        self._answered.update(self._key(question) for question in asked)

    async def _open_questions(self) -> list[str | None]:
        """Guardrails come last, so that they see every edit."""
        questions = []
        self.verdicts.clear()
        async for decision in self.setup.hooks.each("on_gate", self.pending):
            if decision is None:
                continue
            if not isinstance(decision, Decision):
                raise UsageError(f"on_gate must return a Decision or None, not {decision!r}.")
            self.verdicts += filter(None, [decision.reason])
            if decision.kind == "reject":
                self.refused = True
                raise NotRun(f"Not executed: a guardrail rejected this action. {decision.reason}")
            if decision.kind == "ask":
                questions.append(decision.reason or "A guardrail asks first.")
            if decision.kind == "edit" and decision.action:
                self.pending.action = decision.action
                self._check()
        questions += filter(None, [self.secrets.question(self.pending.action)])
        return [question for question in questions if self._key(question) not in self._answered]

    def _key(self, question: str) -> tuple[str, str]:
        return question, repr(self.pending.action)
