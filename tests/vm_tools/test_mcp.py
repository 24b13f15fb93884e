"""The MCP server, with the SDK's own client."""

import base64
import signal
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from cua_nb.errors import UsageError
from cua_nb.screen import Screenshot
from cua_nb.vm_tools import VmTools
from cua_nb.vm_tools.mcp import HttpServer

NAMES = ["vm_screenshot", "vm_exec", "vm_click", "vm_type", "vm_key", "vm_launch", "vm_scroll"]
SERVE = """
import asyncio
from cua_nb import Computer
from cua_nb.vm_tools import VmTools
from cua_nb.vm_tools.mcp import serve_stdio
asyncio.run(serve_stdio(VmTools(Computer())))
"""


async def use(client):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == NAMES
    assert tools[2].input_schema["required"] == ["x", "y"]
    assert tools[2].input_schema["properties"]["button"]["enum"] == ["left", "right", "double"]
    picture = (await client.call_tool("vm_screenshot", {})).content[0]
    assert Screenshot(base64.b64decode(picture.data)).image.size == (1024, 768)
    result = await client.call_tool("vm_exec", {"command": "echo $USER"})
    assert (result.is_error, result.content[0].text) == (False, "Exit status 0\nuser\n")
    for name, arguments, message in (
        ("vm_click", {"x": 5000, "y": 1}, "off the 1024×768 screen"),
        ("vm_click", {"x": 1}, "y: Missing required argument"),
        ("vm_key", {"keys": "hyper+q"}, "Unknown key"),
        ("vm_clik", {}, "Did you mean 'vm_click'"),
    ):
        result = await client.call_tool(name, arguments)
        assert result.is_error and message in result.content[0].text


async def test_over_stdio():
    async with Client(StdioServerParameters(command=sys.executable, args=["-c", SERVE])) as client:
        await use(client)


async def test_over_http_with_a_token(desktop):
    interrupt = signal.getsignal(signal.SIGINT)
    async with HttpServer(VmTools(desktop)) as server, httpx2.AsyncClient(trust_env=False) as http:
        assert server.url.startswith("http://127.0.0.1:")
        assert signal.getsignal(signal.SIGINT) is interrupt
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert (await http.post(server.url, json={}, headers=headers)).status_code == 401
        http.headers["Authorization"], http.timeout = f"Bearer {server.token}", 60
        async with Client(streamable_http_client(server.url, http_client=http)) as client:
            await use(client)
        with pytest.raises(UsageError, match="cannot be used"):
            await HttpServer(VmTools(desktop), port=httpx2.URL(server.url).port).start()
    async with httpx2.AsyncClient(trust_env=False) as http:
        with pytest.raises(httpx2.ConnectError):
            await http.post(server.url)
