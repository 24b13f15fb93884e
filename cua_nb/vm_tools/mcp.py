"""Serve the ``vm_*`` tools over the Model Context Protocol. It needs the ``mcp`` extra."""

import asyncio
import contextlib
import inspect
import secrets
import socket
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any, Self, cast

from pydantic import TypeAdapter, ValidationError

from cua_nb.errors import CuaError, UsageError, did_you_mean, import_extra, summarise
from cua_nb.redaction import protect, redact
from cua_nb.screen import Screenshot
from cua_nb.vm_tools.tools import VmTools

import_extra("mcp", "mcp")

import uvicorn  # noqa: E402
from mcp import types  # noqa: E402
from mcp.server.lowlevel import Server  # noqa: E402
from mcp.server.stdio import stdio_server  # noqa: E402
from starlette.datastructures import Headers  # noqa: E402
from starlette.responses import PlainTextResponse  # noqa: E402
from starlette.types import Receive, Scope, Send  # noqa: E402


def make_server(tools: VmTools) -> Server[Any]:
    """The SDK's server for these tools. A failure is a result that the model can read."""
    callers = {tool.__name__: TypeAdapter(cast(Any, tool)) for tool in tools}
    listed = [
        types.Tool(
            name=tool.__name__,
            description=inspect.getdoc(tool),
            input_schema=callers[tool.__name__].json_schema(),
            annotations=types.ToolAnnotations(read_only_hint=tool == tools.vm_screenshot),
        )
        for tool in tools
    ]

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in callers:
            return _failure(f"There is no tool {call.name!r}.{did_you_mean(call.name, callers)}")
        try:
            value = await callers[call.name].validate_python(call.arguments or {})
        except ValidationError as error:
            return _failure(f"Invalid arguments: {summarise(error)}.")
        except CuaError as error:
            return _failure(str(error))
        if isinstance(value, Screenshot):
            picture = types.ImageContent(data=value.base64, mime_type="image/png")
            size = types.TextContent(text="{}×{} pixels".format(*value.size))
            return types.CallToolResult(content=[picture, size])
        return types.CallToolResult(content=[types.TextContent(text=value)])

    return Server(
        "cua-nb",
        version=version("cua-nb"),
        instructions=tools.computer.connection.provider.description,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve_stdio(tools: VmTools) -> None:
    """Serve one client on standard input and output, until it hangs up."""
    server = make_server(tools)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


class HttpServer:
    """Streamable HTTP on the loopback, in the loop that starts it. Port 0 picks a free one.

    Attributes:
        url: Where a client connects, once started.
        token: What it must send, as ``Authorization: Bearer TOKEN``. By default a random one.
    """

    def __init__(self, tools: VmTools, port: int = 0, token: str | None = None) -> None:
        self.url = ""
        self.token = token or secrets.token_urlsafe(24)
        protect(self.token)
        self._tools, self._port = tools, port
        self._serving: asyncio.Task[None] | None = None

    async def start(self) -> Self:
        if self._serving:
            return self
        try:
            listener = socket.create_server(("127.0.0.1", self._port))
        except (OSError, OverflowError) as error:
            raise UsageError(f"Port {self._port} cannot be used ({error}). Pick another.") from None
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        self._app = make_server(self._tools).streamable_http_app(
            stateless_http=True, json_response=True, json_cancel_on_disconnect=True
        )
        config = uvicorn.Config(
            self._guarded,
            interface="asgi3",
            ws="none",
            log_config=None,
            timeout_graceful_shutdown=1,
        )
        self._server = _QuietServer(config)
        self._serving = asyncio.create_task(self._server.serve([listener]))
        while not self._server.started:
            if (await asyncio.wait([self._serving], timeout=0.01))[0]:
                self._serving.result()
                break
        return self

    async def stop(self) -> None:
        serving, self._serving = self._serving, None
        if serving:
            self._server.should_exit = True
            await serving

    async def __aenter__(self) -> Self:
        return await self.start()

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            given = Headers(scope=scope).get("authorization", "")
            if not secrets.compare_digest(given.encode(), f"Bearer {self.token}".encode()):
                refusal = PlainTextResponse("Send the token as Authorization: Bearer TOKEN.", 401)
                await refusal(scope, receive, send)
                return
        await self._app(scope, receive, send)


class _QuietServer(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave them alone: in a notebook, SIGINT is the kernel's interrupt."""
        yield


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=redact(message))], is_error=True)
