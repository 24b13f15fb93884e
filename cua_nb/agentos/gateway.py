"""The gateway's guardrails. Whatever is not a clear yes is a no."""

from typing import Any

from cua_nb.actions import shorten
from cua_nb.agent.gate import Pending
from cua_nb.agent.run import Run
from cua_nb.agentos.egress import Egress, EgressError
from cua_nb.agentos.toolbox import Toolbox, arguments_of
from cua_nb.callbacks.decision import Decision
from cua_nb.callbacks.following import RunFollower
from cua_nb.errors import StopRun
from cua_nb.redaction import redact

TIMEOUT = 5.0

_DECISIONS = ("allow", "rewrite", "block")
_SKIPPED = "The gateway skipped its check and let this through."

Json = dict[str, Any]


class Gateway(RunFollower):
    """Checks one run's messages and calls. Put it after every callback that edits them.

    Attributes:
        outcomes: For ``input`` and ``tool-input``, once checked: why a check of that kind
            reached no verdict, or nothing.
    """

    def __init__(self, egress: Egress, toolbox: Toolbox) -> None:
        self.outcomes: dict[str, str] = {}
        self._egress = egress
        self._toolbox = toolbox
        self._notes: list[str] = []

    async def on_user_message(self, text: str) -> str:
        try:
            data = await self._check("input", {"text": text})
        except EgressError as error:
            raise StopRun(self._no_verdict("input", error)) from None
        if data["decision"] == "block":
            raise StopRun(f"The gateway blocked the message{_why(data, {})}")
        if data.get("skipped"):
            self._notes.append("The gateway skipped its check of a message and let it through.")
        if data["decision"] == "allow":
            return text
        masked = data.get("text")
        if not (isinstance(masked, str) and masked.strip()):
            raise StopRun(self._no_verdict("input", "It asked for a mask, and gave no text."))
        self._notes.append("The gateway masked part of a message.")
        return masked

    async def on_before_request(self, run: Run) -> None:
        while self._notes:
            run.add_note(self._notes.pop(0))

    async def on_gate(self, pending: Pending) -> Decision:
        if not (call_id := self.call_ids()[1]):
            return Decision("reject", "The call has no id, so the gateway cannot check it.")
        action = pending.action
        name, arguments = self._toolbox.policy_name(action), arguments_of(action)
        call = {"id": call_id, "name": name, "arguments": arguments}
        try:
            data = await self._check("tool-input", {"toolCalls": [call]})
            result = _result(data)
        except EgressError as error:
            return Decision("reject", self._no_verdict("tool-input", error))
        if "block" in (data["decision"], result.get("decision")):
            return Decision("reject", f"The gateway blocked {name}{_why(data, result)}")
        if data.get("skipped"):
            return Decision("allow", _SKIPPED)
        warnings = data.get("warnings")
        noted = f", with warnings: {warnings}" if isinstance(warnings, int) and warnings else ""
        return Decision("allow", f"The gateway allowed {name}{noted}.")

    async def _check(self, op: str, subject: Json) -> Json:
        self.outcomes.setdefault(op, "")
        url = f"{self._egress.settings.guardrails_url}/v1/check"
        reply = await self._egress.json("POST", url, TIMEOUT, json={"op": op, "subject": subject})
        data = reply.get("data") if isinstance(reply, dict) else None
        if not isinstance(data, dict):
            raise EgressError(f"{url} answered without a data object.")
        if data.get("decision") not in _DECISIONS:
            raise EgressError(f"{url} answered with no known decision.")
        return data

    def _no_verdict(self, op: str, cause: object) -> str:
        self.outcomes[op] = str(cause)
        return f"The gateway gave no verdict, which blocks. {cause}"


def _result(data: Json) -> Json:
    """The verdict on the call itself. It may be absent, but not unreadable."""
    results = data.get("results") or [{}]
    first = results[0] if isinstance(results, list) else None
    if isinstance(first, dict) and first.get("decision", "allow") in _DECISIONS:
        return first
    raise EgressError("Its result for the call has no known decision.")


def _why(data: Json, result: Json) -> str:
    reason = result.get("reason") or data.get("blockReason") or "it gave no reason"
    policy = result.get("policyId") or data.get("blockedByPolicyId")
    words = f"{str(reason).rstrip('.')}{f' (policy {policy})' if policy else ''}"
    return f": {shorten(redact(words), 1000)}."
