"""The models behind the stand-in proxy: scripted, unstreamed, and with function tools only."""

import json
import re
import secrets

from tests.agentos.loopback import Answer, refusal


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
            assert not request.json.get("stream"), "the proxy does not stream"
            tools = read(request)
            assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in tools), "tool name"
            assert all(schema["type"] == "object" for schema in tools.values()), "tool schema"
        except (AssertionError, LookupError) as error:
            return refusal(400, repr(error))
        turn = self._turns.pop(0) if self._turns else "Done."
        if isinstance(turn, Answer):
            return turn
        if isinstance(turn, str):
            return Answer(write(turn, []))
        calls = []
        for name, arguments in turn if isinstance(turn, list) else [turn]:
            schema = tools[name]
            self.call_ids.append(f"toolu_{secrets.token_hex(6)}")
            given = arguments(schema) if callable(arguments) else arguments
            calls.append((self.call_ids[-1], name, given))
        return Answer(write(None, calls))


def _read_messages(request):
    body, unanswered = request.json, []
    assert request.headers["anthropic-version"] and body["max_tokens"]
    assert "block_binding" not in body.get("thinking", {}), "that needs a beta header"
    for position, message in enumerate(body["messages"]):
        assert message["role"] == ("user", "assistant")[position % 2], "roles must alternate"
        blocks = message["content"]
        assert blocks and all(block.get("text", "x").strip() for block in blocks), "empty content"
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        assert answered == unanswered, "each tool_use needs its tool_result"
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
    assert message["role"] == "user"
    assert not any("type" in tool for tool in body["tools"]), "only custom tools pass"
    return {tool["name"]: tool["input_schema"] for tool in body["tools"]}


def _write_messages(text, calls):
    uses = [{"type": "tool_use", "id": id, "name": name, "input": args} for id, name, args in calls]
    thought = {"type": "thinking", "thinking": "", "signature": "signed"}
    return {
        "type": "message",
        "role": "assistant",
        "content": [thought, *(uses or [{"type": "text", "text": text}])],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": None},
    }


def _read_completions(request):
    unanswered = []
    for message in request.json["messages"]:
        if message["role"] == "tool":
            assert message["tool_call_id"] == unanswered.pop(0)
            assert isinstance(message["content"], str), "a tool's message holds only text"
        else:
            assert not unanswered, "each tool call needs its tool message"
            unanswered = [call["id"] for call in message.get("tool_calls", ())]
    assert not unanswered
    functions = [tool["function"] for tool in request.json["tools"]]
    return {function["name"]: function["parameters"] for function in functions}


def _write_completions(text, calls):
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
