"""Conversation items as the plain dicts that users pass in and get back.

They have the shape of OpenAI's Responses items, whichever model made them.
"""

import base64
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from PIL import Image

from cua_nb.actions import FunctionCall, action_or_invalid
from cua_nb.errors import UsageError
from cua_nb.models.conversation import (
    AssistantMessage,
    Call,
    Item,
    Raw,
    Reasoning,
    Result,
    UserMessage,
)
from cua_nb.screen import Screenshot

Json = dict[str, Any]


def to_dicts(items: Sequence[Item]) -> list[Json]:
    functions = {i.id for i in items if isinstance(i, Call) and isinstance(i.action, FunctionCall)}
    return [to_dict(item, getattr(item, "call_id", None) in functions) for item in items]


def to_dict(item: Item, answers_function: bool = False) -> Json:
    raw = (
        {"raw": item.raw._asdict()}
        if not isinstance(item, UserMessage | Result) and item.raw
        else {}
    )
    match item:
        case UserMessage():
            parts = [{"type": "input_image", "image_url": image.data_url} for image in item.images]
            parts += [_screenshot(item.screenshot)] if item.screenshot else []
            content = [{"type": "input_text", "text": item.text}, *parts] if parts else item.text
            return {"type": "message", "role": "user", "content": content, **_set(aside=item.aside)}
        case AssistantMessage():
            content = [{"type": "output_text", "text": item.text}]
            return {"type": "message", "role": "assistant", "content": content, **raw}
        case Reasoning():
            summary = [{"type": "summary_text", "text": item.text}]
            return {"type": "reasoning", "summary": summary, **raw}
        case Call(action=FunctionCall() as function):
            named = {"name": function.name, "arguments": json.dumps(function.arguments)}
            return {"type": "function_call", "call_id": item.id, **named, **raw}
        case Call():
            checks = [{"message": message} for message in item.safety_checks]
            return {
                "type": "computer_call",
                "call_id": item.id,
                "action": item.action.to_dict(),
                "pending_safety_checks": checks,
                **_set(target=item.target, model_point=item.model_point),
                **raw,
            }
    marks = _set(is_error=item.error, stale=item.stale, acknowledged=item.acknowledged)
    if answers_function:
        return {
            "type": "function_call_output",
            "call_id": item.call_id,
            "output": item.text,
            **marks,
        }
    output = _screenshot(item.screenshot) if item.screenshot else {}
    marks |= _set(text=item.text)
    return {"type": "computer_call_output", "call_id": item.call_id, "output": output, **marks}


def from_dicts(messages: Iterable[object]) -> tuple[list[Item], str]:
    """The items, and the text of any system messages among them."""
    items: list[Item] = []
    system = []
    for position, message in enumerate(messages):
        try:
            if not isinstance(message, Mapping):
                raise TypeError("it is not a dict")
            if message.get("role") in ("system", "developer"):
                system.append(text_of(message["content"]))
            else:
                items.append(_from_dict(message))
        except (LookupError, TypeError, ValueError, AttributeError, OSError) as error:
            problem = f"it has no {error}" if isinstance(error, KeyError) else error
            raise UsageError(
                f"Message {position} cannot be used: {problem}. "
                'Give {"role": "user", "content": "…"}, or items from an earlier result\'s output.'
            ) from None
    return items, "\n\n".join(system)


def _from_dict(message: Mapping[str, Any]) -> Item:
    raw = Raw(**message["raw"]) if "raw" in message else None
    match message.get("type", "message"):
        case "message" if message["role"] == "user":
            parts = [] if isinstance(message["content"], str) else message["content"]
            shots = [_image(part) for part in parts if part["type"] == "computer_screenshot"]
            images = [
                _image(part) for part in parts if part["type"] in ("input_image", "image_url")
            ]
            text, aside = text_of(message["content"]), message.get("aside", False)
            return UserMessage(text, shots[0] if shots else None, tuple(images), aside)
        case "message" if message["role"] == "assistant":
            return AssistantMessage(text_of(message["content"]), raw)
        case "reasoning":
            return Reasoning(text_of(message.get("summary", [])), raw)
        case "function_call":
            function = FunctionCall(
                name=message["name"], arguments=json.loads(message["arguments"])
            )
            return Call(function, message["call_id"], raw=raw)
        case "computer_call":
            checks = message.get("pending_safety_checks", ())
            return Call(
                action_or_invalid(message["action"]),
                message["call_id"],
                message.get("target"),
                message.get("model_point"),
                tuple(check.get("message") or "Safety check" for check in checks),
                raw,
            )
        case "computer_call_output" | "function_call_output":
            output = message["output"]
            return Result(
                message["call_id"],
                output if isinstance(output, str) else message.get("text", ""),
                message.get("is_error", False),
                _image(output) if isinstance(output, Mapping) and output else None,
                message.get("stale", False),
                message.get("acknowledged", False),
            )
    raise ValueError(f"{message.get('role') or message['type']!r} is no known role or type")


def text_of(content: Any) -> str:
    """The words in a message's content."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "image_url" not in part)


def _image(part: Mapping[str, Any]) -> Screenshot:
    url = part["image_url"]["url"] if isinstance(part["image_url"], Mapping) else part["image_url"]
    if not url.startswith("data:"):
        raise ValueError("a picture must be a data: URL, as cua_nb fetches nothing")
    data = base64.b64decode(url.partition(",")[2])
    if data.startswith(b"\x89PNG"):
        return Screenshot(data)
    return Screenshot.from_image(Image.open(io.BytesIO(data))).compact()


def _screenshot(shot: Screenshot) -> Json:
    return {"type": "computer_screenshot", "image_url": shot.data_url}


def _set(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
