"""Models that write their actions as text, and the format for those trained on none."""

import json
from abc import abstractmethod
from dataclasses import replace

from cua_nb.models.base import Json
from cua_nb.models.conversation import AssistantMessage, Output, Reasoning, UserMessage
from cua_nb.models.dialects import vocabulary
from cua_nb.models.dialects.base import Malformed
from cua_nb.models.dialects.chat import Chat, user_message
from cua_nb.models.dialects.scene import Scene


class Text(Chat):
    """Each call keeps, as its raw form, the text that asked for it.

    Attributes:
        most_screenshots: As many as such a model was trained to look at.
    """

    most_screenshots = 5

    @abstractmethod
    def prompt(self, scene: Scene) -> str:
        """Explains the format."""

    def encode(self, scene: Scene) -> Json:
        script: list[UserMessage | str] = []
        for turn in scene.turns():
            if isinstance(turn, UserMessage):
                script.append(turn)
                continue
            words = [i.text for i in turn.said if isinstance(i, AssistantMessage)]
            script.append("\n".join([*words, *(scene.own(call) for call, _ in turn.answers)]))
            script += [UserMessage(r.text or "Done.", r.screenshot) for _, r in turn.answers]
        pictured = [n for n, m in enumerate(script) if isinstance(m, UserMessage) and m.screenshot]
        old = set(pictured[: -self.most_screenshots])
        system = f"{scene.request.instructions}\n\n{self.prompt(scene)}".strip()
        # Many chat templates have no system role, and insist that the other two alternate.
        messages = [user_message(UserMessage(system + "\n\n"), scene)]
        for n, entry in enumerate(script):
            if isinstance(entry, str):
                messages.append({"role": "assistant", "content": entry})
                continue
            message = user_message(replace(entry, screenshot=None) if n in old else entry, scene)
            if messages[-1]["role"] == "user":
                messages[-1]["content"] += message["content"]
            else:
                messages.append(message)
        return {"messages": messages, **self.arguments}


class JsonText(Text):
    """Any vision model without function calling."""

    most_screenshots = 1

    def prompt(self, scene: Scene) -> str:
        tools = "\n".join(json.dumps(spec._asdict()) for spec in vocabulary.tools(scene))
        return f"You have these tools:\n{tools}\n\n{_FORMAT}"

    def read(self, message: Json, scene: Scene) -> list[Output]:
        text = message.get("content") or ""
        start = text.find("{")
        text = text if start >= 0 else ""
        try:
            given, end = json.JSONDecoder(strict=False).raw_decode(text, max(start, 0))
        except (ValueError, RecursionError):
            raise Malformed("it held no JSON object", f"That was not JSON. {_FORMAT}") from None
        thought = text[:start].replace("```json", "").replace("```", "").strip()
        items: list[Output] = [Reasoning(thought)] if thought else []
        name, raw = given.pop("tool", vocabulary.NAME), text[:end]
        given = given["arguments"] if isinstance(given.get("arguments"), dict) else given
        if "done" in (name, given.get("action")):
            return [*items, AssistantMessage(str(given.get("text", "Done.")))]
        if scene.view and name == vocabulary.NAME:
            calls = scene.calls(lambda: vocabulary.from_coordinates(given, scene), given, raw)
            return [*items, *calls]
        return [*items, *scene.function(name, given, raw)]


_FORMAT = (
    "Answer with one short sentence and then one JSON object, such as "
    '{"tool": "computer", "arguments": {"action": "keypress", "keys": "enter"}}. '
    'When the task is finished, answer {"tool": "done", "arguments": {"text": "your answer"}}.'
)
