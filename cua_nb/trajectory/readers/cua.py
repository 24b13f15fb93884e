"""The folders that cua-agent, cua-cli and cua-driver write, with a subfolder for each turn."""

import re
from collections.abc import Iterator
from datetime import datetime

from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.readers.documents import Documents
from cua_nb.trajectory.readers.messages import Conversation, as_call
from cua_nb.trajectory.readers.recording import (
    UNKNOWN_USAGE,
    Function,
    Json,
    Move,
    Picture,
    Recording,
)
from cua_nb.trajectory.readers.values import (
    as_number,
    as_object,
    as_objects,
    as_prose,
    as_text,
    as_time,
    as_usage,
)
from cua_nb.trajectory.step import Timing

TURN = re.compile(r"turn_\d+")
DRIVER_TURN = re.compile(r"turn-\d+")

_GREGORIAN_EPOCH = 122_192_928_000_000_000
SCROLL = {"AnthropicHostedToolsConfig": (-1, -1)}
"""This loop stores notches, with down and right negative."""


def read_agent(folder: Entry, documents: Documents) -> Recording:
    """cua-agent's, or cua-cli's. The turn files come first, as only they survive an exception."""
    recording = Recording("cua-agent")
    about = as_object(documents.optional(folder / "metadata.json", recording))
    settings = as_object(about.get("kwargs"))
    recording.model = as_text(settings.get("model"))
    recording.add_time(_time(about.get("created_at")))
    turns = _Turns(recording, folder, documents)
    turns.add_task(settings.get("messages"))
    for turn in _turns(folder, TURN):
        turns.add_turn(turn)
    turns.add_summary(as_objects(about.get("new_items")))
    turns.conversation.finish()

    if recording.model == "cua-cli":
        recording.origin, recording.open_ended = "cua-cli", True
        return recording
    for move in recording.moves:
        move.scroll = SCROLL.get(as_text(settings.get("agent_loop")))
    turns.mark_failures()
    if about:
        recording.status = "completed" if about.get("status") == "completed" else None
    if (usage := as_usage(about.get("total_usage"))) != UNKNOWN_USAGE:
        recording.usage = usage
    recording.add_time(_time(about.get("completed_at")))
    return recording


class _Turns:
    def __init__(self, recording: Recording, folder: Entry, documents: Documents) -> None:
        self.conversation = Conversation(recording, folder)
        self._recording, self._documents = recording, documents

    def add_task(self, messages: object) -> None:
        """A continued conversation starts with the earlier runs; its task is the last request."""
        asked = [item for item in as_objects(messages) if item.get("role") == "user"]
        self.conversation.add_user(asked[-1].get("content") if asked else as_text(messages))

    def add_turn(self, turn: Entry) -> None:
        conversation = self.conversation
        after: Picture | None = None
        done: Move | None = None
        for name in turn.listing()[1]:
            if name.endswith("_screenshot_after.png"):
                after = Picture(name, (turn,))
            elif done and name.endswith(("_screenshot.png", "_screenshot_action.png")):
                done.after = done.after or Picture(name, (turn,))  # A function's comes last.
            elif name.endswith(("_screenshot_before.png", "_screenshot.png")):
                conversation.screen = Picture(name, (turn,))
            elif name.endswith("_agent_response.json"):
                self._add_reply(self._read(turn / name), turn)
            elif name.endswith("_call_result.json"):
                move = self._add_result(self._read(turn / name), after, turn)
                after, done = None, move if "_function_" in name else None

    def add_summary(self, items: list[Json]) -> None:
        """``new_items`` repeats the run. It fills in whatever the turn files lack."""
        whole = not self._recording.moves
        for item in items:
            if whole or as_text(item.get("type")).endswith("_output"):
                self.conversation.add_item(item)

    def mark_failures(self) -> None:
        for call_id, move in self.conversation.calls.items():
            ends = any(as_object(call).get("type") == "terminate" for call in move.given)
            if call_id not in self.conversation.answered and not ends:
                move.error = "No result is recorded: the call failed, or the run ended first."

    def _read(self, file: Entry) -> Json:
        return as_object(self._documents.optional(file, self._recording))

    def _add_reply(self, saved: Json, turn: Entry) -> None:
        recording, response = self._recording, as_object(saved.get("response"))
        recording.model = recording.model or as_text(saved.get("model"))
        if not recording.task and not recording.moves:
            self.add_task(as_object(saved.get("kwargs")).get("messages"))
        count = len(recording.moves)
        self.conversation.spend(as_usage(response.get("usage")))
        self.conversation.add_items(as_objects(response.get("output")))
        waited = self._lap(saved)
        for move in recording.moves[count : count + 1]:
            move.timing = Timing(model=waited)
            if (turn / "screenshot.png").is_file():  # cua-cli's
                move.after = Picture("screenshot.png", (turn,))

    def _add_result(self, saved: Json, after: Picture | None, turn: Entry) -> Move | None:
        item = as_object(saved.get("item"))
        call_id = as_text(item.get("call_id"))
        if item and call_id not in self.conversation.calls:  # The reply's file is lost.
            self.conversation.add_item(item)
        if move := self.conversation.calls.get(call_id):
            move.after = after
            move.timing = Timing(model=(move.timing or Timing()).model, action=self._lap(saved))
        self.conversation.answered.add(call_id)
        results = as_objects(saved.get("result"))
        self.conversation.add_items(results)
        shown = any(result.get("type") == "computer_call_output" for result in results)
        if move and shown and not move.after:
            self._recording.add_gap(f"The screenshot in {turn.name} is missing.")
        return move

    def _lap(self, saved: Json) -> float:
        """The seconds from the file before to this one."""
        earlier = self._recording.seconds
        self._recording.add_time(_time(saved.get("created_at")))
        return self._recording.seconds - earlier


def read_driver(folder: Entry, documents: Documents) -> Recording:
    recording = Recording("cua-driver", open_ended=True)
    for turn in _turns(folder, DRIVER_TURN):
        saved = as_object(documents.optional(turn / "action.json", recording))
        if not saved:
            recording.add_gap(f"{turn.name} has no action, and is left out.")
            continue
        tool, arguments = as_text(saved.get("tool")), as_object(saved.get("arguments"))
        call = as_call(tool, arguments | as_object(saved.get("click_point")))
        summary, failure = as_prose(saved.get("result_summary")), saved.get("result_error")
        before, after = _present(turn, "before.png"), _present(turn, "after.png", "screenshot.png")
        recording.moves.append(
            Move(
                [call.arguments | {"type": tool} if isinstance(call, Function) else call],
                before=before,
                after=after,
                output=None if failure is True else summary,
                error=as_text(failure, summary, "The action failed.") if failure else None,
            )
        )
        recording.add_time(as_time(saved.get("timestamp")))
    return recording


def _present(turn: Entry, *names: str) -> Picture | None:
    return next((Picture(name, (turn,)) for name in names if (turn / name).is_file()), None)


def _turns(folder: Entry, pattern: re.Pattern[str]) -> Iterator[Entry]:
    return (folder / name for name in folder.listing()[0] if pattern.fullmatch(name))


def _time(value: object) -> datetime | None:
    """cua-agent counts 100 ns from 1582."""
    ticks = as_number(value)
    return as_time((ticks - _GREGORIAN_EPOCH) / 1e7) if ticks else None
