"""Hold one run to a GAP folder's limits, supervision and hooks."""

import asyncio
import json
from typing import Any

from cua_nb.actions import Action
from cua_nb.agent.gate import Pending
from cua_nb.agent.run import Run
from cua_nb.agentos.gap import schema
from cua_nb.agentos.gap.folder import Gap
from cua_nb.agentos.gap.scripts import run_program
from cua_nb.agentos.toolbox import Toolbox, arguments_of
from cua_nb.callbacks.decision import Decision
from cua_nb.callbacks.following import RunFollower
from cua_nb.errors import InvalidAction, StopRun
from cua_nb.trajectory.step import Step


class GapRules(RunFollower):
    """It comes after the gateway, so no hook runs for a call that the gateway blocks."""

    def __init__(self, gap: Gap, toolbox: Toolbox, session_id: str) -> None:
        self._gap = gap
        self._runtime = gap.manifest.runtime
        self._toolbox = toolbox
        self._session_id = session_id
        self._turns = 0
        self._deadline: asyncio.TimerHandle | None = None

    async def on_attach(self, run: Run) -> None:
        await super().on_attach(run)
        if seconds := self._runtime.timeout:
            why = StopRun(f"The limit of {seconds:g} s is reached (agent.yaml, runtime.timeout).")
            self._deadline = asyncio.get_running_loop().call_later(seconds, run.interrupt, why)

    async def on_before_request(self, run: Run) -> None:
        if self._turns == self._runtime.max_turns:
            raise StopRun(
                f"The limit of {self._turns} turns is reached (agent.yaml, runtime.max_turns)."
            )
        self._turns += 1
        budget = self._runtime.budget_usd
        if budget is None:
            return
        if run.cost is None or not run.model.priced:
            raise StopRun(
                f"The price of {run.model.name} is unknown, so the budget in agent.yaml cannot be "
                'kept. Give its USD per million tokens: prices={"input": 3, "output": 15}.'
            )
        if run.cost >= budget:
            raise StopRun(f"The budget of ${budget:g} is spent (agent.yaml, runtime.budget_usd).")

    async def on_gate(self, pending: Pending) -> Decision | None:
        action, question = pending.action, None
        supervision = self._gap.manifest.compliance.supervision.human_in_the_loop
        if supervision == "always" or (
            supervision == "destructive" and not self._toolbox.only_reads(action)
        ):
            question = f"agent.yaml asks for approval (human_in_the_loop: {supervision})."
        for hook in self._matching(self._gap.hooks.pretooluse, action):
            try:
                said = await self._run_hook(hook, "PreToolUse", action, self.call_ids()[1])
            except InvalidAction as error:
                return Decision("reject", f"A hook gave no verdict, which blocks. {error}")
            decision = _decision(said)
            if decision.kind == "reject":
                return decision
            question = decision.reason if decision.kind == "ask" else question
        return Decision("ask", question) if question else None

    async def on_step(self, step: Step) -> None:
        if not step.executed or step.actor == "person":
            return
        response = step.error or step.output or ""
        for hook in self._matching(self._gap.hooks.posttooluse, step.action):
            try:
                call_id = self.call_ids()[0]
                await self._run_hook(
                    hook, "PostToolUse", step.action, call_id, tool_response=response
                )
            except InvalidAction as error:
                self.run.add_note(f"A PostToolUse hook failed. {error}")

    async def on_run_end(self, result: dict[str, Any]) -> None:
        if self._deadline:
            self._deadline.cancel()

    def _matching(self, hooks: list[schema.Hook], action: Action) -> list[schema.Hook]:
        return [hook for hook in hooks if hook.matcher.fullmatch(self._toolbox.name(action))]

    async def _run_hook(
        self, hook: schema.Hook, event: str, action: Action, call_id: str | None, **more: str
    ) -> dict[str, Any]:
        given = {
            "hook_event_name": event,
            "session_id": self._session_id,
            "cwd": str(self._gap.root),
            "tool_name": self._toolbox.name(action),
            "tool_input": arguments_of(action),
            "tool_use_id": call_id,
            **more,
        }
        printed = await run_program(hook.command, self._gap.root, given, hook.timeout_ms)
        try:
            said: dict[str, Any] = json.loads(printed) if printed.startswith("{") else {}
        except ValueError:
            raise InvalidAction(f"{hook.command} printed broken JSON.") from None
        if said.get("continue") is False:
            raise StopRun(f"A hook stopped the run. {said.get('stopReason', '')}".strip())
        return said


def _decision(said: dict[str, Any]) -> Decision:
    specific = said.get("hookSpecificOutput")
    specific = specific if isinstance(specific, dict) else {}
    verdict = specific.get("permissionDecision") or said.get("decision") or "allow"
    reason = specific.get("permissionDecisionReason") or said.get("reason") or ""
    if "updatedInput" in specific:
        return Decision(
            "reject", "A hook gave updatedInput, which would escape the gateway's check."
        )
    if verdict in ("allow", "approve"):
        return Decision("allow")
    if verdict == "ask":
        return Decision("ask", f"A hook asks first. {reason}".strip())
    return Decision("reject", f"A hook denied this. {reason}".strip())
