"""The MCP servers that are bound to an agent, as its tools."""

import asyncio
import functools
import json
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from cua_nb.agent.tools import FunctionTool
from cua_nb.agentos.definition import Binding
from cua_nb.agentos.egress import Egress
from cua_nb.agentos.errors import AgentResolveError
from cua_nb.errors import InvalidAction, import_extra
from cua_nb.models.base import ToolSpec
from cua_nb.redaction import redact

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import Tool

CONNECT_TIMEOUT = 30.0
CALL_TIMEOUT = 300.0


class McpServer:
    """The SDK's client must be opened and closed by one task, and a notebook's cells are many,
    so a task of its own holds the connection."""

    def __init__(self, egress: Egress, binding: Binding) -> None:
        self._egress = egress
        self._binding = binding
        segment = quote(binding.tool_name, safe="")
        segment = segment if segment.strip(".") else segment.replace(".", "%2E")
        self._url = f"{egress.settings.mcp_url}/{segment}"
        self._closing = asyncio.Event()
        self._holder: asyncio.Task[None] | None = None

    async def connect(self) -> list[FunctionTool]:
        """Its tools; only those in the binding's ``action_names``, if that lists any."""
        await asyncio.to_thread(import_extra, "mcp.client.streamable_http", "mcp")
        ready: asyncio.Future[list[FunctionTool]] = asyncio.get_running_loop().create_future()
        holder = self._holder = asyncio.create_task(self._hold(ready))
        either: list[asyncio.Future[Any]] = [ready, holder]
        try:
            await asyncio.wait(either, timeout=CONNECT_TIMEOUT, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if not ready.done():
                holder.cancel()
        if ready.done():
            return ready.result()
        cause = _cause(holder.exception()) if holder.done() else "it did not answer in time"
        raise AgentResolveError(
            f"The MCP server {self._binding.tool_name!r} at {self._url} cannot be used: {cause}. "
            "Check mcp_url, or unbind the server in AgentOS."
        )

    async def aclose(self) -> None:
        self._closing.set()
        if self._holder:  # A connection that broke has already failed the calls that met it.
            await asyncio.gather(self._holder, return_exceptions=True)

    async def _hold(self, ready: "asyncio.Future[list[FunctionTool]]") -> None:
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        timeout = httpx2.Timeout(CONNECT_TIMEOUT, read=CALL_TIMEOUT)
        async with self._egress.new_client(httpx2, timeout=timeout) as http:
            transport = streamable_http_client(
                self._url, http_client=http, keep_open_on_network_error=True
            )
            async with Client(transport, read_timeout_seconds=CALL_TIMEOUT) as client:
                ready.set_result([self._adapt(client, tool) for tool in await self._list(client)])
                await self._closing.wait()

    async def _list(self, client: "Client") -> list["Tool"]:
        page = await client.list_tools()
        tools = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        wanted = self._binding.action_names
        if missing := set(wanted) - {tool.name for tool in tools}:
            raise LookupError(f"it lacks the bound actions {', '.join(sorted(missing))}")
        return [tool for tool in tools if not wanted or tool.name in wanted]

    def _adapt(self, client: "Client", tool: "Tool") -> FunctionTool:
        name = f"mcp__{self._binding.tool_name}__{tool.name}"
        spec = ToolSpec(name, tool.description or "", tool.input_schema)
        return FunctionTool(functools.partial(_call, client, tool.name), spec)


async def _call(client: "Client", name: str, arguments: dict[str, Any]) -> str:
    result = await client.call_tool(name, arguments)
    parts = [
        getattr(getattr(part, "resource", part), "text", f"[{part.type} left out]")
        for part in result.content
    ]
    if not parts and result.structured_content is not None:
        parts = [json.dumps(result.structured_content, ensure_ascii=False)]
    if result.is_error:
        raise InvalidAction("\n".join(parts) or f"{name} failed, and gave no reason.")
    return "\n".join(parts)


def _cause(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return redact(str(error) or type(error).__name__).rstrip(".")
