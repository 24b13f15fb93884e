"""What a governed agent loads before its first turn, stage by stage."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from pathlib import Path

from cua_nb.agentos.definition import Definition, fetch_definition
from cua_nb.agentos.egress import Egress
from cua_nb.agentos.errors import AgentResolveError
from cua_nb.agentos.files import Folder
from cua_nb.agentos.gap.folder import Gap, load_gap
from cua_nb.agentos.mcp import McpServer
from cua_nb.agentos.reporting import Reporting
from cua_nb.agentos.settings import Settings
from cua_nb.agentos.toolbox import Toolbox


class Resources:
    """Each stage returns a line about what it found, or raises `AgentResolveError`.

    Attributes:
        notes: What each run's user should know.
    """

    definition: Definition
    model: str

    def __init__(
        self,
        settings: Settings,
        cwd: Path,
        allow_host_scripts: bool,
        capture_content: bool | None,
        redact: Callable[[str], str] | None,
    ) -> None:
        self.settings = settings
        self.egress = Egress(settings)
        self.reporting = Reporting(self.egress, capture_content, redact)
        self.gap: Gap | None = None
        self.notes: list[str] = []
        self.toolbox = Toolbox(settings.engine)
        for tool in Folder(cwd).tools():
            self.toolbox.add_built_in(tool)
        self._allow_host_scripts = allow_host_scripts
        self._open = contextlib.AsyncExitStack()
        self._open.push_async_callback(self.egress.aclose)
        self._open.push_async_callback(self.reporting.aclose)

    def stages(self) -> dict[str, Callable[[], Awaitable[str]]]:
        gap = {"GAP folder": self._load_gap} if self.settings.gap_dir else {}
        return {**gap, "Definition": self._fetch_definition, "MCP servers": self._connect}

    async def aclose(self) -> None:
        await self._open.aclose()

    async def _load_gap(self) -> str:
        folder = Path(self.settings.gap_dir)
        gap = self.gap = await asyncio.to_thread(load_gap, folder, self._allow_host_scripts)
        for tool in gap.scripts:
            self.toolbox.add(tool)
        if gap.skills:
            self.toolbox.add_built_in(gap.skill_tool())
        if gap.unenforced:
            self.notes.append(
                f"In the GAP folder, these have no effect: {', '.join(gap.unenforced)}."
            )
        return f"{gap.manifest.name}, {len(gap.skills)} skills, {len(gap.scripts)} script tools"

    async def _fetch_definition(self) -> str:
        self.definition = await fetch_definition(self.egress)
        self.model = self.definition.model or (
            self.gap.manifest.model.preferred if self.gap else ""
        )
        if not self.model:
            raise AgentResolveError(
                f"The agent {self.settings.agent_id} has no model. Choose one in AgentOS, or set "
                "model.preferred in its GAP folder."
            )
        return f"{self.definition.name or self.definition.id}, with {self.model}"

    async def _connect(self) -> str:
        found = []
        for binding in self.definition.bindings:
            if binding.lacks_credentials:
                self.notes.append(
                    f"The MCP server {binding.tool_name!r} is left out: AgentOS holds no "
                    "credentials for it. Connect it there."
                )
                found.append(f"{binding.tool_name} (left out: no credentials)")
                continue
            server = McpServer(self.egress, binding)
            self._open.push_async_callback(server.aclose)
            tools = await server.connect()
            for tool in tools:
                self.toolbox.add(tool)
            found.append(f"{binding.tool_name} ({len(tools)} tools)")
        return ", ".join(found) or "None is bound"
