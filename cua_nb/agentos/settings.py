"""Where a governed agent is, from arguments and ``COMPUTER_AGENT_*`` variables."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import httpx

from cua_nb.agentos.errors import SettingsError
from cua_nb.redaction import protect

ENGINES = ("claude-agent-sdk", "gitagent")

VARIABLES = {
    "agent_id": "COMPUTER_AGENT_ID",
    "engine": "COMPUTER_AGENT_ENGINE",
    "api_key": "COMPUTER_AGENT_EGRESS_PROXY_SECRET",
    "base_url": "COMPUTER_AGENT_EGRESS_API_URL",
    "guardrails_url": "COMPUTER_AGENT_EGRESS_GUARDRAILS_URL",
    "llm_url": "COMPUTER_AGENT_EGRESS_LLM_URL",
    "mcp_url": "COMPUTER_AGENT_EGRESS_MCP_URL",
    "telemetry_url": "COMPUTER_AGENT_EGRESS_TELEMETRY_URL",
    "session_store_url": "COMPUTER_AGENT_EGRESS_SESSION_STORE_URL",
    "gap_dir": "COMPUTER_AGENT_GAP_DIR",
}
REQUIRED = ("agent_id", "engine", "api_key", "base_url", "guardrails_url", "llm_url", "mcp_url")

HEADER_VALUE = re.compile(r"[!-~]+")


@dataclass(frozen=True, repr=False)
class Settings:
    """Checked values. One that is not set is empty, and URLs have no trailing slash.

    Attributes:
        api_key: Empty when it comes from its variable, which `key` reads at each use.
    """

    agent_id: str
    engine: str
    api_key: str
    base_url: str
    guardrails_url: str
    llm_url: str
    mcp_url: str
    telemetry_url: str
    session_store_url: str
    gap_dir: str

    @classmethod
    def load(
        cls, arguments: Mapping[str, object], required: Collection[str] = REQUIRED
    ) -> "Settings":
        """Arguments win over variables, and blank means unset. Raises one `SettingsError`."""
        given = {name: str(arguments.get(name) or "").strip() for name in VARIABLES}
        values = {name: given[name] or variable(name) for name in VARIABLES}
        protect(values["api_key"])
        values["engine"] = values["engine"].lower()
        problems = []
        for name, value in values.items():
            problem = _problem(name, value) if value else "is not set" * (name in required)
            if problem:
                problems.append(f"  {name}= or {VARIABLES[name]} {problem}")
            if name.endswith("_url"):
                values[name] = value.rstrip("/")
        if problems:
            raise SettingsError("\n".join(["These AgentOS settings need a value:", *problems]))
        return cls(**values | {"api_key": given["api_key"]})

    @property
    def key(self) -> str:
        key = self.api_key or variable("api_key")
        protect(key)
        if not HEADER_VALUE.fullmatch(key):
            raise SettingsError(f"{VARIABLES['api_key']} no longer holds a key. Set it again.")
        return key

    @property
    def definition_url(self) -> str:
        return f"{_api_root(self.base_url)}/agents/{self.agent_id}"

    def __repr__(self) -> str:
        return f"<Settings of agent {self.agent_id} at {self.base_url}>"


def variable(name: str) -> str:
    return os.environ.get(VARIABLES[name], "").strip()


def _problem(name: str, value: str) -> str | None:
    """A message never repeats the value, which may be a key in the wrong place."""
    if name == "agent_id" and not re.fullmatch(r"[0-9a-fA-F]{24}", value):
        return "must be 24 hexadecimal digits"
    if name == "engine" and value not in ENGINES:
        return f"must be {' or '.join(ENGINES)}"
    if name == "api_key" and not HEADER_VALUE.fullmatch(value):
        return "must be ASCII without spaces or line breaks"
    if name == "gap_dir" and not Path(value).expanduser().is_dir():
        return "must be a folder that exists"
    if name.endswith("_url") and not _is_plain_url(value):
        return "must be an http:// or https:// URL without a user name, query or fragment"
    if name == "base_url" and not _api_root(value.rstrip("/")):
        return "must end in /agentos/api or /v1, or have no path"
    return None


def _is_plain_url(value: str) -> bool:
    try:
        url = httpx.URL(value)
    except httpx.InvalidURL:
        return False
    plain = not url.userinfo and not re.search(r"[?#\s]", value) and (url.port or 0) < 1 << 16
    return url.scheme in ("http", "https") and bool(url.host) and plain


def _api_root(base_url: str) -> str | None:
    path = httpx.URL(base_url).path
    if path.endswith("/v1"):
        return base_url
    if path.endswith("/agentos/api"):
        return f"{base_url}/v1"
    return f"{base_url}/agentos/api/v1" if path == "/" else None
