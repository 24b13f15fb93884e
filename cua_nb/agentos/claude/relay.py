"""One turn of the Claude CLI, as the model and the tools of an ordinary run.

The CLI asks before each tool call. That question becomes the model's next reply, so the call
meets the same gate as any other; the "tool" then lets the CLI go ahead, and waits for its result.
"""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import claude_agent_sdk as sdk

from cua_nb.actions import FunctionCall
from cua_nb.agent.tools import FunctionTool
from cua_nb.errors import StopRun
from cua_nb.models.base import Model, Reply, Request, ToolSpec
from cua_nb.models.conversation import AssistantMessage, Call, Reasoning, Result, UserMessage
from cua_nb.usage import Usage

PATIENCE = 2.0
"""Seconds that a step waits for its result while another call waits behind it. A sub-agent's
result comes only after its own calls, so it cannot wait for ever."""

Json = dict[str, Any]


@dataclass
class _Asked:
    call: Call
    verdict: asyncio.Future[Json] = field(default_factory=asyncio.Future)
    output: asyncio.Future[str] = field(default_factory=asyncio.Future)


class Relay(Model):
    """Stands where a run expects its model.

    Attributes:
        tools: Grows by each tool that the CLI asks about.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.tools: dict[str, FunctionTool] = {}
        self._asked: dict[str, _Asked] = {}
        self._waiting: deque[_Asked] = deque()
        self._current: _Asked | None = None
        self._words: list[str] = []
        self._last_reply: Reply | None = None
        self._ended: str | None = None
        self._news = asyncio.Event()
        self._items_seen = 0
        self._hints: list[str] = []

    @property
    def unanswered(self) -> bool:
        """Whether a call is still on its way through the gate."""
        return not all(asked.verdict.done() for asked in self._asked.values())

    async def ask(self, name: str, arguments: Json, call_id: str) -> Json:
        """The answer of a ``PreToolUse`` hook."""
        if self._ended is not None:
            return denial(self._ended, stop=True)
        asked = _Asked(Call(FunctionCall(name=name, arguments=arguments), call_id))
        self._asked[call_id] = asked
        self._waiting.append(asked)
        self._news.set()
        return await asyncio.shield(asked.verdict)

    def hear(self, message: sdk.Message, earlier_cost: float = 0) -> None:
        """`earlier_cost` is that of the turns before, as the CLI reports a running total."""
        if isinstance(message, sdk.ResultMessage):
            self._last_reply = _final_reply(message, earlier_cost)
        elif isinstance(message, sdk.AssistantMessage | sdk.UserMessage):
            for block in [] if isinstance(message.content, str) else message.content:
                if isinstance(block, sdk.ToolResultBlock):
                    asked = self._asked.get(block.tool_use_id)
                    if asked and not asked.output.done():
                        asked.output.set_result(_output(block))
                elif isinstance(message, sdk.AssistantMessage):
                    self._words.append(getattr(block, "text", getattr(block, "thinking", "")))
        self._news.set()

    def close(self, why: str) -> None:
        """The run has ended: deny every call from now on, and have the CLI stop."""
        self._ended = why
        for asked in self._asked.values():
            if not asked.verdict.done():
                asked.verdict.set_result(denial(why, stop=True))

    async def reply(self, request: Request) -> Reply:
        self._pass_on(request)
        while not (self._waiting or self._last_reply):
            await self._next_news()
        if not self._waiting:
            assert self._last_reply
            reply, self._last_reply = self._last_reply, Reply(self._last_reply.items)
            return reply
        asked = self._current = self._waiting.popleft()
        name = asked.call.action["name"]
        self.tools.setdefault(name, FunctionTool(self._go_ahead, ToolSpec(name, "", {})))
        await asyncio.sleep(0)  # The words before a call may be one hop behind its question.
        words, self._words = "\n\n".join(filter(None, self._words)), []
        return Reply([Reasoning(words), asked.call] if words else [asked.call])

    def _pass_on(self, request: Request) -> None:
        """Tell the CLI of a call that did not get through, and keep hints for the next one."""
        for item in request.items[self._items_seen or 1 :]:
            if isinstance(item, Result) and not self._asked[item.call_id].verdict.done():
                self._asked[item.call_id].verdict.set_result(denial(item.text))
            elif isinstance(item, UserMessage):
                self._hints.append(item.text)
        self._items_seen = len(request.items)

    async def _go_ahead(self, arguments: Json) -> str:
        """It gives no decision, so that the CLI's own permissions still apply."""
        asked = self._current
        if asked is None or asked.verdict.done():
            raise StopRun("The Claude CLI is no longer waiting for this call.")
        changes: Json = {}
        if arguments != asked.call.action["arguments"]:
            changes["updatedInput"] = arguments
        if self._hints:
            changes["additionalContext"], self._hints = "\n".join(self._hints), []
        asked.verdict.set_result(_for_the_hook(**changes) if changes else {})
        while not (asked.output.done() or self._waiting or self._last_reply):
            await self._next_news()
        if not self._last_reply:
            await asyncio.wait([asked.output], timeout=PATIENCE)
        return asked.output.result() if asked.output.done() else "[No result had come yet]"

    async def _next_news(self) -> None:
        self._news.clear()
        await self._news.wait()


def denial(reason: str, stop: bool = False) -> Json:
    answer = _for_the_hook(permissionDecision="deny", permissionDecisionReason=reason)
    return answer | ({"continue_": False, "stopReason": reason} if stop else {})


def _for_the_hook(**fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


def _output(block: sdk.ToolResultBlock) -> str:
    content = block.content or ""
    if not isinstance(content, str):
        content = "\n".join(part.get("text", f"[{part.get('type')} left out]") for part in content)
    return f"Failed: {content}" if block.is_error else content


def _final_reply(message: sdk.ResultMessage, earlier_cost: float) -> Reply:
    used, total = message.usage or {}, message.total_cost_usd
    cached = used.get("cache_read_input_tokens", 0)
    usage = Usage(
        used.get("input_tokens", 0) + used.get("cache_creation_input_tokens", 0) + cached,
        used.get("output_tokens", 0),
        cached,
        None if total is None else max(total - earlier_cost, 0),
    )
    if message.is_error:
        why = message.result or "; ".join(message.errors or ()) or message.subtype
        return Reply(usage=usage, failure=f"The Claude CLI gave up: {why}")
    return Reply([AssistantMessage(message.result or "")], usage)
