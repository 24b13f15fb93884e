"""A stand-in for the Claude CLI, behind the real SDK's transport seam.

It speaks the control protocol, asks every ``PreToolUse`` hook before a call, and runs none that a
hook denies or fails on.
"""

import asyncio
import itertools
import json

from claude_agent_sdk import Transport


class Cli(Transport):
    """Each turn is a list of calls: (name, input), or (name, input, a sub-agent's calls)."""

    def __init__(self, *turns):
        self.prompts, self.ran, self.answers = [], [], []
        self._turns = iter(turns)
        self._out = asyncio.Queue()
        self._in = asyncio.Queue()
        self._hooks = None
        self._replies = {}
        self._ids = itertools.count(1)
        self._stopped = False

    async def connect(self):
        self._task = asyncio.create_task(self._serve())

    def is_ready(self):
        return True

    async def write(self, data):
        assert data.endswith("\n")
        message = json.loads(data)
        if message["type"] == "control_response":
            waiting = self._replies.pop(message["response"]["request_id"])
            if not waiting.cancelled():
                waiting.set_result(message["response"])
        elif message.get("request", {}).get("subtype") == "interrupt":
            self._send(
                type="control_response",
                response={"subtype": "success", "request_id": message["request_id"]},
            )
            self._task.cancel()
            self._finish()
        elif message["type"] == "control_request":
            assert message["request"]["subtype"] == "initialize"
            self._hooks = (message["request"]["hooks"] or {}).get("PreToolUse", [])
            done = {"subtype": "success", "response": {"hook_on_failure_supported": True}}
            self._send(
                type="control_response", response=done | {"request_id": message["request_id"]}
            )
        else:
            assert self._hooks is not None, "a prompt came before initialize"
            assert (message["type"], message["message"]["role"]) == ("user", "user")
            self._in.put_nowait(message["message"]["content"])

    async def read_messages(self):
        while message := await self._out.get():
            yield message
        if not self._task.cancelled():
            await self._task

    async def end_input(self):
        self._in.put_nowait(None)

    async def close(self):
        self._task.cancel()

    def _send(self, **message):
        self._out.put_nowait(message)

    def _say(self, role, *blocks):
        message = {"role": role, "model": "claude-sonnet-5-5", "content": list(blocks)}
        self._send(type=role, message=message, parent_tool_use_id=None, session_id="s")

    async def _serve(self):
        try:
            while prompt := await self._in.get():
                self.prompts.append(prompt)
                self._stopped = False
                await self._calls(next(self._turns))
                self._finish()
        finally:
            self._out.put_nowait(None)

    def _finish(self):
        self._say("assistant", {"type": "text", "text": "Finished."})
        self._send(
            type="result",
            subtype="success",
            is_error=False,
            duration_ms=1,
            duration_api_ms=1,
            num_turns=1,
            session_id="s",
            result="Finished.",
            total_cost_usd=0.25 * len(self.prompts),
            usage={"input_tokens": 7, "cache_read_input_tokens": 3, "output_tokens": 2},
        )

    async def _calls(self, calls):
        for name, arguments, *inner in calls:
            if self._stopped:
                return
            call_id = f"toolu_{next(self._ids)}"
            use = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
            self._say("assistant", {"type": "text", "text": f"Using {name}."}, use)
            denied, arguments = await self._ask(name, arguments, call_id)
            if not denied:
                self.ran.append((name, arguments))
                await self._calls(inner[0] if inner else ())
            result = {"content": denied or f"{name} ran", "is_error": bool(denied)}
            self._say("user", {"type": "tool_result", "tool_use_id": call_id, **result})

    async def _ask(self, name, arguments, call_id):
        given = {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": arguments}
        for matcher in self._hooks:
            for callback_id in matcher["hookCallbackIds"]:
                request_id = f"request_{next(self._ids)}"
                waiting = self._replies[request_id] = asyncio.Future()
                request = {"callback_id": callback_id, "input": given, "tool_use_id": call_id}
                request["subtype"] = "hook_callback"
                self._send(type="control_request", request_id=request_id, request=request)
                reply = await waiting
                if reply["subtype"] == "error":
                    if matcher.get("onFailure") == "block":
                        return reply["error"], arguments
                    continue
                self.answers.append(answer := reply["response"])
                self._stopped = answer.get("continue") is False
                said = answer.get("hookSpecificOutput", {"hookEventName": "PreToolUse"})
                assert said["hookEventName"] == "PreToolUse"
                if said.get("permissionDecision") == "deny":
                    return said["permissionDecisionReason"], arguments
                arguments = said.get("updatedInput", arguments)
        return None, arguments
