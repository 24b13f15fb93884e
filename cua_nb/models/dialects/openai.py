"""OpenAI's Responses API, with the preview computer tool or the current one."""

from dataclasses import replace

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
from cua_nb.models.dialects.base import TRUNCATED, Dialect, Malformed, Refused
from cua_nb.models.dialects.scene import Scene, Turn, unknown
from cua_nb.models.geometry import Size, notches, shrink


class OpenAI(Dialect):
    route = routes.openai_responses

    def configure(self) -> None:
        self._preview = "computer-use-preview" in self.name
        if "max_tokens" in self.arguments:
            self.arguments["max_output_tokens"] = self.arguments.pop("max_tokens")

    @property
    def tag(self) -> str:
        return "openai preview" if self._preview else "openai"

    def fit(self, size: Size) -> Size:
        return shrink(size, 1600, most_patches=1600 * 1000)

    def encode(self, scene: Scene) -> Json:
        request, items = scene.request, []
        # A computer call's output must be a picture, so a turn whose picture is gone is retold.
        for turn in scene.turns(lambda turn: _has_its_pictures(turn, scene)):
            if isinstance(turn, UserMessage):
                items.append(self._user(turn, scene))
                continue
            items += filter(None, (_said(item, scene) for item in turn.said))
            items += [self._output(call, result, scene) for call, result in turn.answers]
            for call, result in turn.answers:
                # Each kind of output lacks a place for one of these.
                computer = _is_computer(call, scene)
                note = UserMessage(result.text) if computer else UserMessage("", result.screenshot)
                if note.text or note.screenshot:
                    items.append(self._user(note, scene))
        tools = [{"type": "function", **spec._asdict(), "strict": False} for spec in request.tools]
        if scene.view and self._preview:
            width, height = scene.view.picture
            system = request.os_type.replace("macos", "mac")
            screen = {"display_width": width, "display_height": height, "environment": system}
            tools.insert(0, {"type": "computer_use_preview", **screen})
        elif scene.view:
            tools.insert(0, {"type": "computer"})
        body = {"input": items, "tools": tools, "instructions": request.instructions}
        return {
            **{name: value for name, value in body.items() if value},
            "reasoning": {"summary": "concise" if self._preview else "auto"},
            "include": ["reasoning.encrypted_content"],
            **({"truncation": "auto"} if self._preview else {}),
            **self.arguments,
        }

    def _user(self, message: UserMessage, scene: Scene) -> Json:
        detail = "auto" if self._preview else "original"
        content = [{"type": "input_text", "text": message.text}] if message.text else []
        for shot in scene.pictures(message):
            content.append({"type": "input_image", "image_url": shot.data_url, "detail": detail})
        return {"role": "user", "content": content}

    def _output(self, call: Call, result: Result, scene: Scene) -> Json:
        if not (_is_computer(call, scene) and result.screenshot):
            text = result.text or "Done."
            return {"type": "function_call_output", "call_id": call.id, "output": text}
        url = scene.picture(result.screenshot).data_url
        detail = {} if self._preview else {"detail": "original"}
        output = {"type": "computer_screenshot", "image_url": url, **detail}
        item: Json = {"type": "computer_call_output", "call_id": call.id, "output": output}
        if checks := scene.own(call).get("pending_safety_checks"):
            item["acknowledged_safety_checks"] = checks
        return item

    def decode(self, response: Json, scene: Scene) -> list[Output]:
        if response["status"] != "completed":
            if response.get("incomplete_details", {}).get("reason") == "content_filter":
                raise Refused("the vendor's content filter stopped it.")
            raise Malformed(TRUNCATED)
        items: list[Output] = []
        for item in response["output"]:
            match item["type"]:
                case "reasoning":
                    text = "\n\n".join(part["text"] for part in item.get("summary", []))
                    items.append(Reasoning(text, scene.raw(item)))
                case "message":
                    if refusal := "".join(part.get("refusal", "") for part in item["content"]):
                        raise Refused(f"it refused. {refusal}")
                    text = "".join(part["text"] for part in item["content"])
                    items.append(AssistantMessage(text, scene.raw(item)))
                case "function_call":
                    items += scene.function(item["name"], item["arguments"], item, item["call_id"])
                case "computer_call":
                    items += _calls(item, scene)
        return items

    def count(self, response: Json) -> Tokens:
        usage = response.get("usage", {})
        cached = usage.get("input_tokens_details", {}).get("cached_tokens", 0)
        return Tokens(usage.get("input_tokens", 0), usage.get("output_tokens", 0), cached)


def _is_computer(call: Call, scene: Scene) -> bool:
    return bool(scene.own(call)["type"] == "computer_call")


def _has_its_pictures(turn: Turn, scene: Scene) -> bool:
    """A call whose safety checks nobody accepted cannot be sent back either."""
    return all(
        result.screenshot and (result.acknowledged or not call.safety_checks)
        for call, result in turn.answers
        if _is_computer(call, scene)
    )


def _said(item: Output, scene: Scene) -> Json | None:
    raw: Json | None = scene.own(item)
    if raw is None and isinstance(item, AssistantMessage):
        return {"role": "assistant", "content": item.text}
    if raw and raw["type"] == "computer_call" and scene.raw(None).dialect == "openai":
        return {name: value for name, value in raw.items() if name != "pending_safety_checks"}
    return raw


def _calls(item: Json, scene: Scene) -> list[Call]:
    given = item.get("actions") or [item.get("action")]
    calls = scene.calls(lambda: [_action(a, scene) for a in given], given, item, item["call_id"])
    checks = tuple(
        check.get("message") or check.get("code") or "Safety check"
        for check in item.get("pending_safety_checks", [])
    )
    return [replace(calls[0], safety_checks=checks), *calls[1:]]


def _action(given: Json, scene: Scene) -> Json:
    def aimed() -> Json:
        return {**scene.at((given["x"], given["y"])), "keys": given.get("keys") or ()}

    match name := given["type"]:
        case "click":
            button = given.get("button", "left")
            return {"type": "click", **aimed(), "button": "middle" if button == "wheel" else button}
        case "double_click":
            return {"type": "click", **aimed(), "count": 2}
        case "move":
            return {"type": "move", **aimed()}
        case "scroll":
            dx, dy = (notches(given.get(axis, 0)) for axis in ("scroll_x", "scroll_y"))
            return {"type": "scroll", **aimed(), "dx": dx, "dy": dy}
        case "drag":
            path = [scene.point((point["x"], point["y"])) for point in given["path"]]
            return {"type": "drag", "path": path, "keys": given.get("keys") or ()}
        case "keypress":
            return {"type": "keypress", "keys": [key.lower() for key in given["keys"]]}
        case "type":
            return {"type": "type", "text": given["text"]}
        case "wait" | "screenshot":
            return {"type": name}
    raise unknown(name)
