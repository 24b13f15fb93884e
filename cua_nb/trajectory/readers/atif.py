"""The Agent Trajectory Interchange Format, version 1."""

from typing import get_args

from cua_nb.actions import shorten
from cua_nb.errors import TrajectoryError
from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.log import Ending
from cua_nb.trajectory.readers.documents import Documents
from cua_nb.trajectory.readers.messages import Conversation, as_call
from cua_nb.trajectory.readers.recording import UNKNOWN_USAGE, Json, Move, Recording
from cua_nb.trajectory.readers.values import (
    as_arguments,
    as_number,
    as_object,
    as_objects,
    as_text,
    as_time,
    as_usage,
)


def is_atif(document: Json) -> bool:
    version = str(document.get("schema_version", ""))
    return "ATIF" in version.upper() or (bool(version) and "steps" in document)


def is_draft(line: Json) -> bool:
    """Whether it starts a file of version 2."""
    return line.get("type") in ("meta", "trajectory")


def unsupported(file: Entry, version: str = "version 2, a draft") -> TrajectoryError:
    return TrajectoryError(
        f"{file} is ATIF {version}, and cua_nb reads versions 1.0 to 1.8. Export it as version 1."
    )


def read_atif(document: Json, file: Entry, documents: Documents) -> Recording:
    version = str(document.get("schema_version")).upper().removeprefix("ATIF-").removeprefix("V")
    if version.partition(".")[0] != "1":
        raise unsupported(file, f"version {shorten(version, 20)!r}")
    agent = as_object(document.get("agent"))
    recording = Recording("ATIF", open_ended=True)
    recording.model = as_text(agent.get("model_name"), agent.get("name"))
    conversation = Conversation(recording, file.parent)
    seen = {file}
    while True:
        for step in as_objects(document.get("steps")):
            if not (step.get("is_copied_context") and len(seen) > 1):
                _add_step(conversation, step)
        if not (reference := as_text(document.get("continued_trajectory_ref"))):
            break
        sequel = file.parent / reference
        if sequel in seen or not sequel.is_file():
            recording.add_gap(f"The run goes on in {reference}, which is not here.")
            break
        seen.add(sequel)
        document = as_object(documents.optional(sequel, recording))

    if (usage := as_usage(document.get("final_metrics"))) != UNKNOWN_USAGE:
        recording.usage = usage
    conversation.finish()
    recording.score = documents.score(file.parent / "../verifier/reward.txt")
    if recording.score is not None:
        recording.status = "completed"
    if ours := _ours(document):
        recording.status = ours.get("status") if ours.get("status") in get_args(Ending) else None
        recording.open_ended = ours.get("status") == "recorded"
        recording.error = as_text(ours.get("error")) or None
        recording.score = as_number(ours.get("score"))
        recording.seconds = as_number(ours.get("seconds")) or 0
    return recording


def _add_step(conversation: Conversation, step: Json) -> None:
    recording, message = conversation.recording, step.get("message")
    recording.add_time(as_time(step.get("timestamp")))
    observation = as_object(step.get("observation"))
    results = as_objects(observation.get("results")) or ([observation] if observation else [])
    call_ids: list[str] = []
    if step.get("source") == "system":
        conversation.add_system(message)
    elif step.get("source") == "user":
        conversation.add_user(message)
    else:
        text, picture = conversation.content(message)
        conversation.screen = picture or conversation.screen
        conversation.think(as_text(step.get("reasoning_content")))
        conversation.say(text)
        if step.get("metrics"):
            conversation.spend(as_usage(step["metrics"]))
        call_ids = _add_calls(conversation, step)
    for result in results:
        call_id = as_text(result.get("source_call_id"))
        if call_id not in call_ids:  # It is about the step as a whole.
            call_id = call_ids[-1] if call_ids else "\0"
        conversation.add_result(call_id, result.get("content"))
        if result.get("subagent_trajectory_ref"):
            recording.add_gap("A subagent worked here. Its steps are not shown.")


def _add_calls(conversation: Conversation, step: Json) -> list[str]:
    """Returns their ids. A step of our own export stays one step, however many calls it has."""
    recording, ours = conversation.recording, _ours(step)
    call_ids: list[str] = []
    for given in as_objects(step.get("tool_calls")):
        tool = as_text(given.get("function_name"), given.get("name"))
        arguments = as_arguments(given.get("arguments"))
        if tool == "mark_task_complete":
            recording.status, recording.answer = "completed", as_text(arguments.get("result"))
        elif call_ids and ours and isinstance(calls := recording.moves[-1].given, list):
            calls.append(as_call(tool, arguments))
        else:
            call_ids.append(as_text(given.get("tool_call_id"), given.get("id")))
            error, target = (as_text(ours.get(name)) or None for name in ("error", "target"))
            move = Move([as_call(tool, arguments)], error=error, target=target)
            conversation.add_call(call_ids[-1], move)
    if gaps := as_text(ours.get("gaps")):
        recording.add_gap(gaps)
    return call_ids


def _ours(value: Json) -> Json:
    return as_object(as_object(value.get("extra")).get("cua_nb"))
