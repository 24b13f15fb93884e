"""Why a governed agent cannot start."""

from cua_nb.errors import CuaError


class AgentResolveError(CuaError, RuntimeError):
    """The agent's definition, GAP folder or MCP servers could not be loaded."""


class SettingsError(AgentResolveError):
    """Settings are missing or malformed. The message lists them all."""


class UnsupportedAgentError(AgentResolveError):
    """The agent declares something that cua_nb lacks, and must not run as less than that."""
