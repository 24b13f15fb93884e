"""Models: what decides the next action. Subclass `Model` to add your own."""

from cua_nb.models.base import Model, Reply, Request
from cua_nb.models.conversation import AssistantMessage, Call, Reasoning, Result, UserMessage
from cua_nb.models.scripted import ScriptedModel

__all__ = [
    "AssistantMessage",
    "Call",
    "Model",
    "Reasoning",
    "Reply",
    "Request",
    "Result",
    "ScriptedModel",
    "UserMessage",
]
