"""What a guardrail says about an action."""

from dataclasses import dataclass
from typing import Literal

from cua_nb.actions import Action


@dataclass(frozen=True)
class Decision:
    """The answer of `AsyncCallbackHandler.on_gate`. A `reason` is shown on the step.

    ``allow`` lets the action run, ``edit`` runs `action` in its place, ``reject`` tells the
    model the reason, and ``ask`` puts the reason to a person. To stop, raise `StopRun`.
    """

    kind: Literal["allow", "edit", "reject", "ask"]
    reason: str = ""
    action: Action | None = None
