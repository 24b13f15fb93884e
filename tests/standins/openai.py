"""Strict stand-ins for OpenAI's Responses API and for any chat completions server."""

import json

from tests.standins.server import StandIn, conforms, require, sse


def act(*actions, checks=()):
    """A computer call, in the form of whichever tool the request declares."""
    return {"type": "computer_call", "actions": list(actions), "pending_safety_checks": [*checks]}


def reasoning(text):
    summary = [{"type": "summary_text", "text": text}]
    return {"type": "reasoning", "summary": summary, "encrypted_content": "sealed"}


def function(name, **arguments):
    return {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}


class Responses(StandIn):
    prefix = "/v1"

    def check(self, request):
        from openai.types.responses import ResponseInputItemParam, ToolParam
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        body = request.body
        require(request.path == "/v1/responses", "unknown path")
        require(body.keys() <= ResponseCreateParamsStreaming.__annotations__.keys(), "extra field")
        for tool in body.get("tools", []):
            conforms(tool, ToolParam)
            require(tool["type"] != "computer" or len(tool) == 1, "computer takes no fields")
            preview = tool["type"] == "computer_use_preview"
            require(not preview or body.get("truncation") == "auto", "truncation must be auto")
        open_calls = {}
        for item in body["input"]:
            kind = item.get("type", "message")
            # The SDK requires this field, but the current tool is reported to refuse it.
            checks = {"pending_safety_checks": []} if kind == "computer_call" else {}
            conforms({**checks, **item}, ResponseInputItemParam)
            require(kind != "reasoning" or item.get("encrypted_content"), "reasoning not found")
            if kind.endswith("_call"):
                open_calls[item["call_id"]] = self._checks.get(item["call_id"], [])
            elif kind.endswith("_output"):
                pending = open_calls.pop(item["call_id"], None)
                require(pending == item.get("acknowledged_safety_checks", []), "unacknowledged")
        require(not open_calls, "no output for a call")

    def __enter__(self):
        self._checks = {}
        return super().__enter__()

    def answer(self, body, parts, reason):
        output = [self._item(p, body, f"{len(self.requests)}_{n}") for n, p in enumerate(parts)]
        usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
        usage["input_tokens_details"] = {"cached_tokens": 800}
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"]}
        response |= {"output": output, "usage": usage, "status": "completed"}
        if reason:
            response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        where = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
        events = [
            {"type": "response.reasoning_summary_text.delta", "delta": part["text"], **where}
            for item in output
            for part in item.get("summary", [])
        ]
        return sse([*events, {"type": f"response.{response['status']}", "response": response}])

    def _item(self, part, body, id):
        if isinstance(part, str):
            content = [{"type": "output_text", "text": part, "annotations": []}]
            part = {"type": "message", "role": "assistant", "content": content}
        item = {**part, "id": f"item_{id}", "status": "completed"}
        if part["type"].endswith("_call"):
            item["call_id"] = f"call_{id}"
            self._checks[item["call_id"]] = part.get("pending_safety_checks", [])
        if "actions" in item and body["tools"][0]["type"] == "computer_use_preview":
            (item["action"],) = item.pop("actions")
        return item


class Chat(StandIn):
    prefix = "/v1"

    def check(self, request):
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

        require(request.path == "/v1/chat/completions", "unknown path")
        conforms(request.body, CompletionCreateParamsStreaming)
        open_calls = []
        for message in request.body["messages"]:
            if message["role"] == "tool":
                require(open_calls[:1] == [message["tool_call_id"]], "answers no call")
                open_calls.pop(0)
            else:
                require(not open_calls, "a call has no answer")
                open_calls = [call["id"] for call in message.get("tool_calls") or []]

    def answer(self, body, parts, reason):
        deltas = []
        for n, part in enumerate(parts):
            if isinstance(part, str):
                deltas += [{"content": part[:5]}, {"content": part[5:]}]
                continue
            call = {"index": n, "id": f"call_{len(self.requests)}_{n}", "type": "function"}
            named = {"name": part["name"], "arguments": part["arguments"]}
            deltas.append({"tool_calls": [{**call, "function": named}]})
        reason = reason or ("tool_calls" if "tool_calls" in deltas[-1] else "stop")
        choices = [{"index": 0, "delta": {"role": "assistant", **delta}} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": reason})
        head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
        chunks = [{**head, "choices": [choice]} for choice in choices]
        return sse([*chunks, {**head, "choices": [], "usage": usage}]) + "data: [DONE]\n\n"
