"""A strict stand-in for Anthropic's Messages API.

    with Anthropic([[thinking("Hm."), use("left_click", coordinate=[9, 9])], "Done."]) as vendor:
        await ComputerAgent("anthropic/claude-sonnet-5-5", [computer], **vendor.options).start("Go")
    vendor.requests[0].body, vendor.requests[0].arrived, vendor.refusals

A reply is text, a block or a list of those. `use` takes the form of whichever tool version the
request declares. `StandIn` describes `latency`, `strict`, failures and endings.
"""

import hashlib
import json
import math
import re

from tests.standins.server import StandIn, conforms, picture_sizes, require, sse

USAGE = {"input_tokens": 100, "cache_read_input_tokens": 800, "cache_creation_input_tokens": 100}
_TOOLSET = "computer_toolset_20260801"
_NEW = r"-(5-[1-9]|[6-9])"


def use(action, **fields):
    return {"type": "computer", "action": action, "fields": fields}


def function(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def thinking(text):
    return {"type": "thinking", "thinking": text}


def _signature(text, earlier):
    """Bound to the pictures before it, so that pruning breaks it."""
    return f"{hashlib.sha256(text.encode()).hexdigest()[:8]}:{len(picture_sizes(earlier))}"


class Anthropic(StandIn):
    def check(self, request):
        from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming

        body, betas = request.body, request.headers.get("anthropic-beta", "")
        require(request.path.startswith("/v1/messages"), "unknown path")
        require(request.headers.get("x-api-key"), "x-api-key is required")
        conforms(body, MessageCreateParamsStreaming)
        require(
            body.keys() <= {*MessageCreateParamsStreaming.__annotations__, "temperature"}, "extra"
        )
        require(json.dumps(body).count('"cache_control"') <= 4, "at most 4 cache_control blocks")
        new = re.search(r"claude-[a-z]+" + _NEW, body["model"])
        for tool in body.get("tools", []):
            if tool.get("type") == _TOOLSET:
                require(tool.keys() <= {"type", "configs", "cache_control"}, "extra toolset field")
            elif date := re.fullmatch(r"computer_(\d{4})(\d\d)(\d\d)", tool.get("type", "")):
                require(not new, "this model takes only the toolset")
                require("computer-use-" + "-".join(date.groups()) in betas, "beta header missing")
                require("enable_zoom" not in tool or date[0] == "computer_20251124", "no zoom")
        for width, height in picture_sizes(body):
            edge, tokens = (2576, 4784) if new else (1568, 1568)
            patches = math.ceil(width / 28) * math.ceil(height / 28)
            require(max(width, height) <= edge and patches <= tokens, "image too large")
        bound = new and "block_binding" not in body.get("thinking", {})
        self._check_turns(body["messages"], bound)

    def _check_turns(self, messages, bound):
        require(messages[0]["role"] == messages[-1]["role"] == "user", "must end with the user")
        open_calls = []
        for position, message in enumerate(messages):
            blocks = message["content"]
            require(blocks, "empty content")
            results = [b for b in blocks if b["type"] == "tool_result"]
            require(results == blocks[: len(results)], "tool_result blocks must come first")
            answered = [(b["tool_use_id"], b.get("toolset_name")) for b in results]
            require(answered == open_calls, "each tool_use needs its tool_result")
            open_calls = [
                (b["id"], b.get("toolset_name")) for b in blocks if b["type"] == "tool_use"
            ]
            for block in blocks:
                require(block["type"] != "text" or block["text"].strip(), "empty text")
                if block["type"] == "thinking":
                    right = _signature(block["thinking"], messages[:position] if bound else [])
                    length = None if bound else 8
                    require(block["signature"][:length] == right[:length], "bad thinking block")

    def answer(self, body, parts, reason):
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        message |= {"content": [], "stop_reason": None, "usage": {**USAGE, "output_tokens": 1}}
        events, blocks = [{"type": "message_start", "message": message}], []
        for index, part in enumerate(parts):
            blocks.append(self._block(part, body, index))
            start, deltas = _streamed(blocks[-1])
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
            events.append({"type": "content_block_stop", "index": index})
        if reason is not None:  # Otherwise the stream breaks off.
            usual = "tool_use" if any(b["type"] == "tool_use" for b in blocks) else "end_turn"
            delta = {"stop_reason": reason or usual, "stop_sequence": None}
            events.append({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 50}})
            events.append({"type": "message_stop"})
        return sse(events)

    def _block(self, part, body, index):
        if isinstance(part, str):
            return {"type": "text", "text": part}
        if part["type"] == "thinking":
            return {**part, "signature": _signature(part["thinking"], body["messages"])}
        if part["type"] == "computer" and body["tools"][0]["type"] == _TOOLSET:
            part = {**function(part["action"], **part["fields"]), "toolset_name": "computer"}
        elif part["type"] == "computer":
            part = function("computer", action=part["action"], **part["fields"])
        return {**part, "id": f"toolu_{len(self.requests)}_{index}"}


def _streamed(block):
    kind = block["type"]
    if kind == "tool_use":
        text = json.dumps(block["input"])
        deltas = [{"type": "input_json_delta", "partial_json": t} for t in (text[:5], text[5:])]
        return {**block, "input": {}}, deltas
    deltas = [{"type": f"{kind}_delta", kind: text} for text in (block[kind][:5], block[kind][5:])]
    if kind == "thinking":
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    return {"type": kind, kind: ""}, deltas
