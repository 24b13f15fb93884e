"""The models behind the stand-in proxy: scripted, unstreamed, and with function tools only."""

import json
import re
import secrets

from tests.agentos.loopback import Answer, refusal
from tests.standins.anthropic import Anthropic, _signature
from tests.standins.openai import Chat
from tests.standins.server import Invalid, Received, require


def click(x, y):
    """A call in the words of whichever ``computer`` function the request declares."""

    def arguments(schema):
        if "coordinate" in schema["properties"]:
            return {"action": "left_click", "coordinate": [x, y]}
        return {"action": "click", "x": x, "y": y}

    return "computer", arguments


class Llm:
    def __init__(self):
        self.call_ids = []
        self._turns = []

    def script(self, *turns):
        """A turn is an answer, a (tool, arguments) call, a list of calls, or a whole `Answer`."""
        self._turns = list(turns)

    def answer(self, request, path):
        read, write = _FORMATS[path]
        try:
            require(not request.json.get("stream"), "the proxy does not stream")
            tools = read(request)
            for name, schema in tools.items():
                require(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), "bad tool name")
                require(schema["type"] == "object", "bad tool schema")
        except Invalid as error:
            return refusal(400, str(error))
        turn = self._turns.pop(0) if self._turns else "Done."
        if isinstance(turn, Answer):
            return turn
        if isinstance(turn, str):
            return Answer(write(request.json, turn, []))
        calls = []
        for name, arguments in turn if isinstance(turn, list) else [turn]:
            schema = tools[name]
            self.call_ids.append(f"toolu_{secrets.token_hex(6)}")
            given = arguments(schema) if callable(arguments) else arguments
            calls.append((self.call_ids[-1], name, given))
        return Answer(write(request.json, None, calls))


def _check(vendor, path, request):
    """The vendors' stand-ins know requests only in their streamed form."""
    vendor.check(Received(path, request.headers, request.json | {"stream": True}, 0, 0))
    return request.json["tools"]


def _read_messages(request):
    tools = _check(Anthropic(), "/v1/messages", request)
    require(request.headers.get("anthropic-version"), "anthropic-version is required")
    require("block_binding" not in request.json.get("thinking", {}), "that is a beta feature")
    require(not any("type" in tool for tool in tools), "only custom tools pass")
    return {tool["name"]: tool["input_schema"] for tool in tools}


def _write_messages(body, text, calls):
    uses = [{"type": "tool_use", "id": id, "name": name, "input": args} for id, name, args in calls]
    thought = {"type": "thinking", "thinking": "", "signature": _signature("", body["messages"])}
    return {
        "type": "message",
        "role": "assistant",
        "content": [thought, *(uses or [{"type": "text", "text": text}])],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": None},
    }


def _read_completions(request):
    functions = [tool["function"] for tool in _check(Chat(), "/v1/chat/completions", request)]
    return {function["name"]: function["parameters"] for function in functions}


def _write_completions(body, text, calls):
    uses = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for id, name, args in calls
    ]
    message = {"role": "assistant", "content": text, "refusal": None, "tool_calls": uses or None}
    return {
        "choices": [{"message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": None},
    }


_FORMATS = {
    "v1/messages": (_read_messages, _write_messages),
    "chat/completions": (_read_completions, _write_completions),
}
