"""Anthropic's messages and OpenAI's items, and the conversation that other formats hold too."""

import re
from collections.abc import Iterable

from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.readers.recording import (
    UNKNOWN_USAGE,
    Function,
    Json,
    Move,
    Picture,
    Recording,
)
from cua_nb.trajectory.readers.values import (
    as_arguments,
    as_object,
    as_objects,
    as_prose,
    as_text,
    as_usage,
    paragraphs,
)
from cua_nb.trajectory.readers.vocabulary import is_known, name_of
from cua_nb.usage import Usage

_IMAGES = ("image", "input_image", "image_url", "computer_screenshot")
_INLINE = re.compile(r"(?:iVBORw0KGgo|/9j/4)[A-Za-z0-9+/]{40,}={0,2}")


class Conversation:
    """Joins calls to their results. What the model says goes with its next call.

    Attributes:
        calls: The steps by their call's id.
        answered: The ids that have a result.
        usage: Goes with the next call too.
    """

    def __init__(self, recording: Recording, folder: Entry) -> None:
        self.recording = recording
        self.calls: dict[str, Move] = {}
        self.answered: set[str] = set()
        self.usage = UNKNOWN_USAGE
        self.screen: Picture | None = None
        self._folder = folder
        self._said: list[str] = []
        self._spoke_last = ""

    def add_items(self, items: Iterable[Json]) -> None:
        for item in items:
            self.add_item(item)

    def add_item(self, item: Json) -> None:
        """A message, an item of a response, or a block of a message."""
        kind, role = item.get("type"), as_text(item.get("role")).strip().lower()
        call_id = as_text(item.get("call_id"), item.get("tool_use_id"), item.get("tool_call_id"))
        if kind == "computer_call":
            calls = as_objects(item.get("actions")) or [as_object(item.get("action"))]
            checks = as_objects(item.get("pending_safety_checks"))
            messages = tuple(as_text(check.get("message"), check.get("code")) for check in checks)
            self.add_call(call_id, Move([*calls], safety_checks=messages))
        elif kind in ("tool_use", "function_call", "function"):
            fields = as_object(item.get("function")) or item
            arguments = as_arguments(fields.get("input") or fields.get("arguments"))
            call = as_call(as_text(fields.get("name")), arguments)
            self.add_call(call_id or as_text(item.get("id")), Move([call]))
        elif role == "tool" or kind in (
            "tool_result",
            "computer_call_output",
            "function_call_output",
        ):
            content = item.get("content", item.get("output"))
            self.add_result(call_id, content, bool(item.get("is_error")))
        elif kind in ("reasoning", "thinking"):
            parts = item.get("summary") or item.get("content") or item.get("thinking")
            self.think(self.content(parts)[0])
        elif role == "assistant":
            if usage := item.get("usage"):
                self.spend(as_usage(usage))
            self.recording.model = self.recording.model or as_text(item.get("model"))
            for block in [*_blocks(item.get("content")), *as_objects(item.get("tool_calls"))]:
                self.say(as_text(block.get("text")))
                self.add_item(block | {"role": None})
        elif role == "user":
            blocks = _blocks(item.get("content"))
            self.add_items(block for block in blocks if block.get("type") == "tool_result")
            self.add_user([block for block in blocks if block.get("type") != "tool_result"])
        elif role in ("system", "developer"):
            self.add_system(item.get("content"))
        elif role:
            self.recording.add_gap(f"A message with the unknown role {role!r} is left out.")

    def add_system(self, content: object) -> None:
        self.recording.instructions = self.recording.instructions or self.content(content)[0]

    def add_user(self, content: object) -> None:
        """The first words are the task, and later ones are hints."""
        text, picture = self.content(content)
        recording = self.recording
        if text and recording.task:
            recording.hints.append((len(recording.moves), text))
            self._spoke_last = ""
        recording.task = recording.task or text
        if picture and recording.moves and not recording.moves[-1].after:
            recording.moves[-1].after = picture
        self.screen = picture or self.screen

    def think(self, text: str) -> None:
        self._said.append(text)

    def say(self, text: str) -> None:
        self.think(text)
        self._spoke_last = text or self._spoke_last

    def spend(self, usage: Usage) -> None:
        self.usage = usage if self.usage == UNKNOWN_USAGE else self.usage + usage

    def add_call(self, call_id: str, move: Move) -> None:
        move.reasoning, move.usage, move.before = paragraphs(*self._said), self.usage, self.screen
        self._said, self._spoke_last, self.usage, self.screen = [], "", UNKNOWN_USAGE, None
        self.calls[call_id] = move
        self.answered.discard(call_id)
        self.recording.moves.append(move)

    def add_result(self, call_id: str, content: object, failed: bool = False) -> None:
        text, picture = self.content(content)
        if inline := _INLINE.search(text):  # A function returns its screenshot within its text.
            text, picture = _INLINE.sub("…", text), picture or Picture(inline[0])
        self.answered.add(call_id)
        if move := self.calls.get(call_id):
            move.after = move.after or picture
            if failed:
                move.error = text or "The action failed."
            else:
                move.output = text or move.output
        else:  # Its call was pruned, but it shows what the next one acts on.
            self.screen = picture or self.screen

    def content(self, content: object) -> tuple[str, Picture | None]:
        """The text of a message or result, and its last picture."""
        blocks = _blocks(content)
        pictures = [self._picture(block) for block in blocks if block.get("type") in _IMAGES]
        texts = (as_text(b.get("text")) if "type" in b else as_prose(b) for b in blocks)
        return paragraphs(*texts), next(filter(None, reversed(pictures)), None)

    def finish(self) -> None:
        """A conversation that ends in the model's own words is complete."""
        if self._spoke_last:
            self.recording.status, self.recording.answer = "completed", self._spoke_last
        if self.usage != UNKNOWN_USAGE and not self.recording.usage:
            earlier = self.recording.total_usage()
            self.recording.usage = self.usage + (Usage() if earlier == UNKNOWN_USAGE else earlier)

    def _picture(self, block: Json) -> Picture | None:
        source, url = as_object(block.get("source")), block.get("image_url")
        if data := as_text(source.get("data")):
            return Picture(data)
        found = as_text(url, as_object(url).get("url"), *map((block | source).get, ("path", "url")))
        if found.startswith("data:"):
            return Picture(found)
        folders = (self._folder, self._folder / "images")
        return Picture(found, folders) if found not in ("", "[omitted]") else None


def as_call(tool: str, arguments: Json) -> Json | Function:
    """The computer is one tool with an action as its argument, or a tool for each action."""
    if tool.startswith("computer") and name_of(arguments):
        return arguments
    name = tool.removeprefix("computer_")
    return arguments | {"type": name} if is_known(name) else Function(tool, arguments)


def items_of(document: object) -> list[Json]:
    """The messages or items of a file's JSON, if it has any."""
    whole = as_object(document)
    given = whole.get("input")
    task = [{"role": "user", "content": given}] if isinstance(given, str) else []
    parts = (document, whole.get("messages"), given, whole.get("output"))
    items = [item for part in parts for item in as_objects(part)]
    return task + items if any(map(is_item, items)) else []


def is_item(value: object) -> bool:
    item = as_object(value)
    is_message = "role" in item and ("content" in item or "tool_calls" in item)
    return is_message or item.get("type") in ("computer_call", "function_call")


def read_messages(recording: Recording, items: Iterable[Json], about: Json, folder: Entry) -> None:
    """`about` is the object around the messages, or the ``meta.json`` beside them."""
    conversation = Conversation(recording, folder)
    conversation.add_system(about.get("system") or about.get("instructions"))
    conversation.add_items(items)
    conversation.finish()
    recording.task = recording.task or as_text(about.get("task"))
    recording.model = as_text(about.get("model"), recording.model)
    if about.get("usage"):
        recording.usage = as_usage(about["usage"])
    waiting = {id(m) for call, m in conversation.calls.items() if call not in conversation.answered}
    recording.gaps += [
        (index, "No result of this call is recorded.")
        for index, move in enumerate(recording.moves)
        if id(move) in waiting
    ]


def _blocks(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [content] if isinstance(content, dict) else as_objects(content)
