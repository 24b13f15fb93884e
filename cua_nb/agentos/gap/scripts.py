"""A GAP folder's programs. They run on the host, and only with ``allow_host_scripts=True``."""

import asyncio
import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from referencing import Registry

from cua_nb.actions import shorten
from cua_nb.agent.tools import FunctionTool
from cua_nb.agentos.errors import UnsupportedAgentError
from cua_nb.agentos.gap import schema
from cua_nb.agentos.settings import VARIABLES
from cua_nb.errors import InvalidAction
from cua_nb.models.base import ToolSpec
from cua_nb.redaction import redact

# A model's argument must not decide which code a script runs.
_LOADS_CODE = re.compile(r"PATH|HOME|SHELL|IFS|ENV|(BASH_|LD_|DYLD_|PYTHON|NODE_|PERL|RUBY)\w*")


def script_tool(tool: schema.Tool, root: Path) -> FunctionTool:
    """No shell is involved: arguments arrive as JSON on stdin, and as upper-cased variables."""
    script = tool.implementation.script
    assert script
    parameters: dict[str, Any] = {"type": "object", "properties": {}, **tool.parameters}
    try:
        Draft202012Validator.check_schema(parameters)
    except SchemaError as error:
        raise UnsupportedAgentError(
            f"The parameters of the GAP tool {tool.name} are not a JSON Schema: {error.message}."
        ) from None
    validator = Draft202012Validator(parameters, registry=Registry())  # It fetches no $ref.

    async def call(arguments: dict[str, Any]) -> str:
        if problem := best_match(validator.iter_errors(arguments)):
            raise InvalidAction(f"Invalid arguments: {problem.message}.")
        variables = {
            name.upper(): _as_variable(value)
            for name, value in arguments.items()
            if name in parameters["properties"] and not _LOADS_CODE.fullmatch(name.upper())
        }
        command, cwd = [script.command, *script.args], root / script.cwd
        return await run_program(command, cwd, arguments, script.timeout_ms, variables | script.env)

    return FunctionTool(
        call, ToolSpec(f"mcp__gap_tools__{tool.name}", tool.description, parameters)
    )


async def run_program(
    command: str | list[str],
    cwd: Path,
    given: object,
    timeout_ms: float,
    variables: Mapping[str, str] | None = None,
) -> str:
    """What it prints. Raises `InvalidAction` if it fails. Its children end with a timeout or Stop.

    Args:
        command: A line for the shell, or a program and its arguments.
        given: Sent to its standard input as JSON.
    """
    name = command if isinstance(command, str) else command[0]
    inherited = {key: value for key, value in os.environ.items() if key != VARIABLES["api_key"]}
    try:
        process = subprocess.Popen(  # A Windows kernel's event loop cannot start processes.
            command,
            shell=isinstance(command, str),
            cwd=cwd,
            env={**inherited, **(variables or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise InvalidAction(f"{name} could not be started: {error}.") from None
    talk = asyncio.ensure_future(asyncio.to_thread(process.communicate, json.dumps(given).encode()))
    try:
        finished, _ = await asyncio.wait([talk], timeout=timeout_ms / 1000)
    finally:
        if not talk.done():
            _kill(process)
    if not finished:
        raise InvalidAction(f"{name} did not finish within {timeout_ms:g} ms.")
    output, errors = (stream.decode(errors="replace").strip() for stream in talk.result())
    if process.returncode:
        detail = shorten(redact(errors), 800)
        raise InvalidAction(f"{name} exited with {process.returncode}. {detail}".strip())
    return output


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _as_variable(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
