"""A governed agent's tools, with the names that policies know them by."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from cua_nb.actions import Action, FunctionCall
from cua_nb.agent.tools import FunctionTool
from cua_nb.agentos.errors import AgentResolveError
from cua_nb.redaction import map_strings, redact


class Toolbox:
    """The desktop's actions count as the MCP server ``desktop``, and any function that was not
    added here as the server ``python``.

    Attributes:
        tools: By the name that the model sees.
    """

    def __init__(self, engine: str) -> None:
        self.tools: dict[str, FunctionTool] = {}
        self._engine = engine
        self._names: dict[str, str] = {}
        self._built_in: set[str] = set()

    def add_built_in(self, tool: FunctionTool) -> None:
        """One of ours, which only reads."""
        self.add(tool)
        self._built_in.add(tool.spec.name)

    def add(self, tool: FunctionTool) -> None:
        """Vendors limit a name's letters and length, so the model may see another one."""
        name = tool.spec.name
        shown = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        if shown != name or len(name) > 64:
            shown = f"{shown[:55]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        if shown in self.tools:
            raise AgentResolveError(f"Two of the agent's tools are called {name}. Rename one.")
        tool.spec = tool.spec._replace(name=shown)
        self.tools[shown], self._names[shown] = tool, name

    def only_reads(self, action: Action) -> bool:
        if isinstance(action, FunctionCall):
            return action.name in self._built_in
        return not action.is_input

    def name(self, action: Action) -> str:
        """As the engine would call it: ``Read``, or ``mcp__<server>__<tool>``."""
        if isinstance(action, FunctionCall):
            return self._names.get(action.name, f"mcp__python__{action.name}")
        return f"mcp__desktop__{action.type}"

    def policy_name(self, action: Action) -> str:
        name = self.name(action)
        return name if name.startswith("mcp__") else f"{self._engine}__{name}"


def arguments_of(action: Action) -> Mapping[str, Any]:
    """What a check is shown. A secret stays a placeholder, even one that was edited in."""
    fields = action.model_dump(mode="json", exclude={"type"})
    arguments: dict[str, Any] = map_strings(fields.get("arguments", fields), redact)
    return arguments
