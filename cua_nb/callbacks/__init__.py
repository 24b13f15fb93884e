"""Hooks into a run, and the ones that ship with cua_nb."""

from typing import Any

import cua_nb
from cua_nb.callbacks.base import AsyncCallbackHandler
from cua_nb.callbacks.builtin import (
    BudgetManagerCallback,
    LoggingCallback,
    TrajectorySaverCallback,
)
from cua_nb.callbacks.decision import Decision
from cua_nb.callbacks.guardrails import GuardrailsCallback
from cua_nb.callbacks.telemetry import OpenTelemetryCallback
from cua_nb.pii import PiiRedactor

__all__ = [
    "AsyncCallbackHandler",
    "BudgetManagerCallback",
    "Decision",
    "GuardrailsCallback",
    "LoggingCallback",
    "OpenTelemetryCallback",
    "PiiRedactor",
    "TrajectorySaverCallback",
]


def __getattr__(name: str) -> Any:
    if name == "NotebookCallback":
        return cua_nb.NotebookCallback
    raise AttributeError(f"module 'cua_nb.callbacks' has no attribute {name!r}")
