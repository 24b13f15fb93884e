"""Governed runs: agents that are registered in AgentOS. See docs/agentos.md."""

import importlib
from typing import TYPE_CHECKING, Any

from cua_nb.agentos.agent import ChatResult, ComputerAgent, start_run
from cua_nb.agentos.doctor import check_agentos
from cua_nb.agentos.errors import AgentResolveError, SettingsError, UnsupportedAgentError
from cua_nb.errors import import_extra
from cua_nb.pii import PiiRedactor

if TYPE_CHECKING:
    from cua_nb.agentos.claude.wrappers import ClaudeSDKClient as ClaudeSDKClient
    from cua_nb.agentos.claude.wrappers import query as query

__all__ = [
    "AgentResolveError",
    "ChatResult",
    "ComputerAgent",
    "PiiRedactor",
    "SettingsError",
    "UnsupportedAgentError",
    "check_agentos",
    "start_run",
]


def __getattr__(name: str) -> Any:
    """The wrappers, and every other name of claude-agent-sdk, so that only an import changes."""
    if name in ("query", "ClaudeSDKClient"):
        import_extra("claude_agent_sdk", "claude")
        return getattr(importlib.import_module("cua_nb.agentos.claude.wrappers"), name)
    if name[:1].isupper() or name in ("tool", "create_sdk_mcp_server"):
        sdk = import_extra("claude_agent_sdk", "claude")
        if name in sdk.__all__:
            return getattr(sdk, name)
    raise AttributeError(f"module 'cua_nb.agentos' has no attribute {name!r}")
