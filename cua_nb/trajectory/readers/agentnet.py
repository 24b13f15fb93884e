"""AgentNet's and AgentNetBench's tasks. Each picture shows the screen before its step."""

import itertools
import re

from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.readers.recording import GAVE_UP, Json, Move, Picture, Recording
from cua_nb.trajectory.readers.values import as_number, as_object, as_objects, as_text, paragraphs

_IMAGE_FOLDERS = ("images", ".", "ubuntu_images", "win_mac_images", "../images")
_TASKS = (
    "instruction",
    "user_task_description",
    "natural_language_task",
    "actual_task",
    "high_level_task_description",
)
_THOUGHTS = ("thought", "action", "low_level_instruction", "reflection")


def is_task(task: Json) -> bool:
    steps = as_objects(task.get("steps"))
    return isinstance(task.get("traj"), list) or any("ground_truth_actions" in s for s in steps)


def read_agentnet(task: Json, folder: Entry) -> Recording:
    recording = Recording("AgentNet" if "traj" in task else "AgentNetBench", open_ended=True)
    recording.task = as_text(*map(task.get, _TASKS))
    folders = tuple(folder / name for name in _IMAGE_FOLDERS)
    steps = as_objects(task.get("traj", task.get("steps")))
    for step in steps:
        value = as_object(step.get("value") or step.get("inner_monologue"))
        image = as_text(step.get("image"))
        recording.moves.append(
            Move(
                as_text(value.get("code"), step.get("action")),
                before=Picture(image, folders) if image else None,
                reasoning=paragraphs(*map(value.get, _THOUGHTS)),
                error="Labelled as incorrect." if value.get("last_step_correct") is False else None,
            )
        )
    numbers = [as_number(step.get("index"), step.get("step_num")) for step in steps]
    for index, (number, following) in enumerate(itertools.pairwise(numbers)):
        if number is not None and following is not None and following > number + 1:
            text = f"The file goes from its step {number:g} to its step {following:g}."
            recording.gaps.append((index, text))
        else:
            recording.moves[index].leads_to_next = True

    code = str(recording.moves[-1].given) if steps else ""
    recording.score = as_number(task.get("task_completed"))
    if re.search(r"terminate\(.{0,20}fail", code):
        recording.status, recording.error = "stopped", GAVE_UP
    elif "terminate(" in code or recording.score is not None:
        recording.status = "completed"
    return recording
