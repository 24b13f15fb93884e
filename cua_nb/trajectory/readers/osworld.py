"""OSWorld's ``traj.jsonl``, with the additions of its forks."""

import re
from collections.abc import Iterable

from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.readers.documents import Documents
from cua_nb.trajectory.readers.recording import GAVE_UP, Json, Move, Picture, Recording
from cua_nb.trajectory.readers.values import as_number, as_object, as_prose, as_text, as_time

_ACTION_SPACES = ("pyautogui", "computer_13", "claude_computer_use")
_SCROLL = (1, -1)
"""``computer_13`` hands its distances to pyautogui, where positive is up."""


def is_step(line: object) -> bool:
    return any(name in as_object(line) for name in ("step_num", "screenshot_file"))


def read_osworld(
    recording: Recording, lines: Iterable[Json], folder: Entry, documents: Documents
) -> None:
    names = folder.listing()[1]
    first = next((n for n in names if re.fullmatch(r"(step_0(_.*)?|initial_state)\.png", n)), "")
    screen = Picture(first, (folder,)) if first else None
    number, said, last = 0.0, "", None
    for line in lines:
        recording.task = recording.task or as_text(line.get("instruction"))
        recording.error = as_prose(line.get("Error")) or recording.error
        if not is_step(line):
            continue
        name = as_text(line.get("screenshot_file"))
        after = Picture(name, (folder,)) if name else None
        last, earlier = line.get("action"), number
        number = as_number(line.get("step_num")) or 0
        if not recording.moves and not last and not line.get("response") and after:
            screen = after  # Some forks record the first screen as a step.
            continue
        if number < earlier:
            recording.gaps.append((len(recording.moves), "The task was started again here."))
            recording.error = None
        response = as_prose(line.get("response"))
        repeated = number == earlier and response == said
        recording.moves.append(_move(last, screen, after, "" if repeated else response))
        screen, said = None, response
        stamp = re.sub(r"@(\d{6})(\d+)", r"@\1.\2", as_text(line.get("action_timestamp")))
        recording.add_time(as_time(stamp.replace("@", "T")))

    if not recording.task and (folder / "instruction.txt").is_file():
        recording.task = documents.text(folder / "instruction.txt").strip()
    recording.model = _model(folder)
    recording.score = documents.score(folder / "result.txt")
    if recording.error:
        recording.status = "failed"
    elif last == "FAIL":
        recording.status, recording.error = "stopped", GAVE_UP
    elif last == "DONE" or recording.score is not None:
        recording.status = "completed"


def _move(action: object, before: Picture | None, after: Picture | None, response: str) -> Move:
    move = Move(as_text(action), before, after, response)
    if isinstance(action, list):
        move.given = "\n".join(map(as_prose, action))
    elif fields := as_object(action):
        if code := as_text(fields.get("command"), fields.get("action")):
            move.given = code  # The vendors' agents wrap the code that they made of a call.
        else:
            move.given, move.scroll = [fields | as_object(fields.get("parameters"))], _SCROLL
    return move


def _model(folder: Entry) -> str:
    """From the path: action space, observation type, model, domain, task."""
    parts = folder.path.parts
    spaces = [n for n, part in enumerate(parts) if part in _ACTION_SPACES]
    return "/".join(parts[spaces[-1] + 2 : -2]) if spaces else ""
