"""Anthropic's Messages API."""

import re

from cua_nb.actions import CursorPosition, Zoom
from cua_nb.errors import UsageError
from cua_nb.models.backends import routes
from cua_nb.models.backends.base import Tokens
from cua_nb.models.base import Json
from cua_nb.models.conversation import (
    AssistantMessage,
    Call,
    Output,
    Reasoning,
    Result,
    UserMessage,
)
from cua_nb.models.dialects import anthropic_tool as tool
from cua_nb.models.dialects.base import TRUNCATED, Dialect, Malformed, Refused
from cua_nb.models.dialects.scene import Scene
from cua_nb.models.geometry import Size, resized, shrink
from cua_nb.screen import Screenshot

_PATCH = 28
_CACHED = {"cache_control": {"type": "ephemeral"}}


class Anthropic(Dialect):
    route = routes.anthropic_messages

    def configure(self) -> None:
        self._generation = tool.generation(self.name)
        self._version: str = self.arguments.pop("tool_version", tool.version_for(self.name))
        if self._version not in tool.BETAS:
            raise UsageError(f"tool_version must be one of {', '.join(tool.BETAS)}.")

    @property
    def tag(self) -> str:
        return f"anthropic {self._version}"

    def fit(self, size: Size) -> Size:
        # Newer models take 2576 px, but only 2000 once a request holds over 20 pictures.
        longest, tokens = (2000, 4784) if self._generation >= (4, 7) else (1568, 1568)
        return shrink(size, longest, _PATCH, tokens)

    def encode(self, scene: Scene) -> Json:
        request, caching = scene.request, self.options.use_prompt_caching
        messages = _messages(scene)
        body: Json = {"max_tokens": 8192, "messages": messages}
        if self._generation >= (5, 0):  # What they say between calls is empty unless summarized.
            body |= {
                "max_tokens": 16_384,
                "thinking": {"type": "adaptive", "display": "summarized"},
            }
        body |= self.arguments
        if request.instructions:
            system = {"type": "text", "text": request.instructions}
            body["system"] = [system | _CACHED if caching else system]
        tools = [
            {"name": spec.name, "description": spec.description, "input_schema": spec.parameters}
            for spec in request.tools
        ]
        if scene.view:
            tools.insert(0, tool.declaration(self._version, scene.view))
            if beta := tool.BETAS[self._version]:
                headers = body.get("extra_headers", {})
                betas = ",".join(filter(None, [headers.get("anthropic-beta"), beta]))
                body["extra_headers"] = {**headers, "anthropic-beta": betas}
        if tools:
            body["tools"] = tools
        if request.pruned and self._generation >= (5, 1) and body["thinking"]["type"] != "disabled":
            # Their signatures cover all that came before, so pruning would be refused.
            binding = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
            body["thinking"] = body["thinking"] | binding
        if caching:
            _mark_for_cache(messages)
        return body

    def decode(self, response: Json, scene: Scene) -> list[Output]:
        match reason := response["stop_reason"]:
            case "refusal":
                words = " ".join(block.get("text", "") for block in response["content"]).strip()
                raise Refused(f"it refused. {words}".strip())
            case "model_context_window_exceeded":
                raise Refused("the conversation is too long. Start a new one.")
            case "max_tokens":
                raise Malformed(TRUNCATED)
            case _ if reason not in ("tool_use", "end_turn", "stop_sequence"):
                raise Malformed(f"it stopped for {reason}")
        items: list[Output] = []
        for block in response["content"]:
            if block["type"] == "tool_use":
                if not isinstance(block["input"], dict):
                    raise Malformed("a call's input was not a JSON object")
                items += tool.calls(block, scene)
            elif block["type"] == "text":
                items.append(AssistantMessage(block["text"]))
            else:
                items.append(Reasoning(block.get("thinking", ""), scene.raw(block)))
        return items

    def count(self, response: Json) -> Tokens:
        usage = response.get("usage", {})
        fresh, output, read, written = (
            usage.get(f"{kind}_tokens") or 0
            for kind in ("input", "output", "cache_read_input", "cache_creation_input")
        )
        return Tokens(fresh + read + written, output, read, written)


def _messages(scene: Scene) -> list[Json]:
    messages: list[Json] = []

    def add(role: str, blocks: list[Json]) -> None:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})

    for turn in scene.turns():
        if isinstance(turn, UserMessage):
            add("user", [*_text(turn.text), *map(_image, scene.pictures(turn))])
        else:
            add("assistant", [block for item in turn.said for block in _said(item, scene)])
            add("user", [_result(call, result, scene) for call, result in turn.answers])
    return messages


def _said(item: Output, scene: Scene) -> list[Json]:
    if isinstance(item, AssistantMessage):
        return _text(item.text)
    block = scene.own(item)
    return [block] if block else []


def _result(call: Call, result: Result, scene: Scene) -> Json:
    text, shot, view = result.text, result.screenshot, scene.view
    position = re.fullmatch(r"X=(\d+),Y=(\d+)", text)
    if view and position and isinstance(call.action, CursorPosition):
        text = "X={},Y={}".format(*view.from_screen((int(position[1]), int(position[2]))))
    content = _text(text)
    if shot and view and isinstance(call.action, Zoom) and not result.error:
        scale = min(limit / side for limit, side in zip(view.picture, shot.size, strict=True))
        width, height = (max(1, round(side * scale)) for side in shot.size)
        content.append(_image(resized(shot, (width, height))))
    elif shot:
        content.append(_image(scene.picture(shot)))
    block = {"type": "tool_result", "tool_use_id": call.id, "content": content or "Done."}
    if toolset := scene.own(call).get("toolset_name"):
        block["toolset_name"] = toolset
    return {**block, "is_error": True} if result.error else block


def _mark_for_cache(messages: list[Json]) -> None:
    """The last two turns, and the last one before any picture, which pruning never touches."""
    users = [message["content"] for message in messages if message["role"] == "user"]
    pictured = next((n for n, blocks in enumerate(users) if _has_picture(blocks)), 0)
    for blocks in (*users[:pictured][-1:], *users[-2:]):
        blocks[-1] = blocks[-1] | _CACHED


def _has_picture(content: list[Json] | str) -> bool:
    return isinstance(content, list) and any(
        block["type"] == "image" or _has_picture(block.get("content", "")) for block in content
    )


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _image(shot: Screenshot) -> Json:
    source = {"type": "base64", "media_type": "image/png", "data": shot.base64}
    return {"type": "image", "source": source}
