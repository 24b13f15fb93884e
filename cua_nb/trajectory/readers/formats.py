"""Tell which format a file has, by its content, and hand it to that reader."""

import itertools
from collections.abc import Iterator

from cua_nb.errors import TrajectoryError
from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.readers import agentnet, atif, messages, osworld
from cua_nb.trajectory.readers.documents import Documents, holds_lines, read_head
from cua_nb.trajectory.readers.recording import Json, Recording
from cua_nb.trajectory.readers.values import as_object, as_objects

FORMATS = (
    "cua_nb reads its own runs, cua-agent, cua-cli, cua-driver, OSWorld, ATIF, AgentNet, "
    "AgentNetBench, and Anthropic and OpenAI message lists."
)
OSWORLD_LOG = "traj.jsonl"


def no_trajectory(file: Entry, why: str) -> TrajectoryError:
    return TrajectoryError(f"{file} is not a trajectory: {why}. {FORMATS}")


def read_file(file: Entry, documents: Documents) -> Recording:
    if holds_lines(file, read_head(file)):
        return _read_lines(file, documents)
    return read_document(documents.json(file), file, documents)


def read_document(document: object, file: Entry, documents: Documents) -> Recording:
    """A whole run in one JSON value."""
    whole = as_object(document)
    if atif.is_atif(whole):
        return atif.read_atif(whole, file, documents)
    if agentnet.is_task(whole):
        return agentnet.read_agentnet(whole, file.parent)
    if any(map(osworld.is_step, lines := as_objects(document))):
        recording = Recording("OSWorld")
        osworld.read_osworld(recording, lines, file.parent, documents)
        return recording
    if items := messages.items_of(document):
        recording = Recording("Message list")
        about = whole or _meta(file, recording, documents)
        messages.read_messages(recording, items, about, file.parent)
        return recording
    raise no_trajectory(file, "its JSON holds no steps, messages or computer calls")


def _read_lines(file: Entry, documents: Documents) -> Recording:
    """One run, with a step or a message on each line."""
    recording = Recording("OSWorld")
    lines: Iterator[Json] = map(as_object, documents.lines(file, recording))
    head = list(itertools.islice(lines, 1))
    if head and atif.is_draft(head[0]):
        raise atif.unsupported(file)
    lines = itertools.chain(head, lines)
    if file.name == OSWORLD_LOG or any(map(osworld.is_step, head)):
        osworld.read_osworld(recording, lines, file.parent, documents)
        return recording
    recording.origin = "Message list"
    messages.read_messages(recording, lines, _meta(file, recording, documents), file.parent)
    if not (recording.moves or recording.task):
        raise no_trajectory(file, "its lines hold no steps, messages or computer calls")
    return recording


def _meta(file: Entry, recording: Recording, documents: Documents) -> Json:
    """Anthropic's quickstart keeps the model and task beside the transcript."""
    return as_object(documents.optional(file.parent / "meta.json", recording))
