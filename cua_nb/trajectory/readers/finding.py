"""Find the runs in a file, folder or zip, reading as little as possible."""

import functools
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO
from weakref import finalize

from pydantic_core import to_json

from cua_nb.errors import TrajectoryError
from cua_nb.trajectory.files import LFS_POINTER, LFS_REMEDY, Entry
from cua_nb.trajectory.log import LOG, is_log
from cua_nb.trajectory.readers import cua, formats
from cua_nb.trajectory.readers.documents import Documents, holds_lines, line_offsets, read_head
from cua_nb.trajectory.readers.recording import Recording
from cua_nb.trajectory.readers.sources import Foreign, Own, Unreadable
from cua_nb.trajectory.runs import Source

MAX_DEPTH = 20
MAX_BARREN = 20_000
"""How many folders and JSON files in a row may turn out to be no run."""

MAX_LINES_BYTES = 16 << 30
MAX_RUNS = 1_000_000

_SKIPPED = re.compile(r"\..*|__MACOSX|__pycache__|node_modules|site-packages|(\w+_)?images")
_JSON = (".json", ".jsonl", ".ndjson")
_MARKS = re.compile(
    rb'"(?:ATIF-v|(?:step_id|traj|ground_truth_actions|screenshot_file)"\s*:'
    rb'|(?:tool_use|computer_call|function_call)"|(?:role|source)"\s*:\s*"(?:user|assistant|agent)")'
)
# The first of these names in a line or list tells a whole run from one message or step of a run.
_FIRST_NAME = re.compile(
    rb'"(?:(traj|messages|steps|schema_version|input)"\s*:|(?:role|type|step_num|action)"\s*:)'
)
_ATIF_DRAFT = re.compile(rb'\A\{[^{]*"type"\s*:\s*"(?:meta|trajectory)"')


def find_runs(entry: Entry) -> list[Source]:
    """At least one, in the order of their names."""
    found: list[Source] = []
    for source in _in_file(entry, chosen=True) if entry.is_file() else _Walk(entry).runs(entry, 0):
        found.append(source)
        if len(found) > MAX_RUNS:
            raise TrajectoryError(f"{entry} has over {MAX_RUNS:,} runs, the limit. Open a part.")
    if not found:
        raise TrajectoryError(f"{entry} holds no trajectory. {formats.FORMATS}")
    return found


class _Walk:
    def __init__(self, top: Entry) -> None:
        self._top = top
        self._barren = 0

    def runs(self, folder: Entry, depth: int) -> Iterator[Source]:
        try:
            folders, files = folder.listing()
            run = _folder_run(folder, folders, files)
        except TrajectoryError as error:
            if not depth:
                raise
            run = Unreadable(folder.path, str(error))
        if run:
            yield from self._counted(iter([run]))
            return
        if depth > MAX_DEPTH:
            raise TrajectoryError(
                f"{self._top} has folders more than {MAX_DEPTH} deep, the limit. "
                "Open one nearer to the runs."
            )
        self._miss()
        # Harbor keeps raw requests beside and below a trial's trajectory. They are not runs.
        if "trajectory.json" in files:
            alone = list(self._counted(_in_file(folder / "trajectory.json", chosen=False)))
            if alone:
                yield from alone
                return
        for name in files:
            if name.lower().endswith(_JSON) and not _SKIPPED.fullmatch(name):
                self._miss()
                yield from self._counted(_in_file(folder / name, chosen=False))
        for name in folders:
            if not _SKIPPED.fullmatch(name):
                yield from self.runs(folder / name, depth + 1)

    def _counted(self, runs: Iterator[Source]) -> Iterator[Source]:
        for run in runs:
            self._barren = 0
            yield run

    def _miss(self) -> None:
        self._barren += 1
        if self._barren > MAX_BARREN:
            raise TrajectoryError(
                f"{self._top} has over {MAX_BARREN:,} folders and files in a row that are no "
                "runs, the limit. Open a folder nearer to the runs."
            )


def _folder_run(folder: Entry, folders: list[str], files: list[str]) -> Source | None:
    if LOG in files and (folder / LOG).is_file() and is_log(folder / LOG):
        return Own(folder / LOG)
    read: Callable[[Documents], Recording]
    if formats.OSWORLD_LOG in files:
        read = functools.partial(formats.read_file, folder / formats.OSWORLD_LOG)
    elif any(map(cua.DRIVER_TURN.fullmatch, folders)):
        read = functools.partial(cua.read_driver, folder)
    elif any(map(cua.TURN.fullmatch, folders)) or _is_metadata(folder / "metadata.json"):
        read = functools.partial(cua.read_agent, folder)
    else:
        return None
    return Foreign(folder.path, read)


def _is_metadata(file: Entry) -> bool:
    head = file.head(4096) if file.name == "metadata.json" and file.is_file() else b""
    return b'"trajectory_id"' in head and b'"created_at"' in head


def _in_file(file: Entry, chosen: bool) -> Iterator[Source]:
    """A file that was not `chosen` by name is passed over unless it looks like a run."""
    if not file.is_file():
        return
    try:
        head = read_head(file)
    except TrajectoryError as error:
        yield Unreadable(file.path, str(error))
        return
    if head.startswith(LFS_POINTER):
        yield Unreadable(file.path, f"{file} {LFS_REMEDY}.")
        return
    if not chosen and not _MARKS.search(head):
        return
    if chosen and not head.startswith((b"{", b"[")):
        raise formats.no_trajectory(file, "it is not JSON in UTF-8" if head else "it is empty")

    first_line = head.partition(b"\n")[0]
    kind = _FIRST_NAME.search(head if head.startswith(b"[") else first_line)
    many = bool(kind and kind[1]) and not _ATIF_DRAFT.search(first_line)
    if re.match(rb'\{[^\n]{0,200}"format"\s*:\s*"cua_nb"', head):
        yield Own(file)
    elif _is_metadata(file):
        yield Foreign(file.parent.path, functools.partial(cua.read_agent, file.parent))
    elif many and head.startswith(b"["):
        yield from _in_list(file)
    elif many and holds_lines(file, head):
        yield from _Lines(file).runs()
    else:
        yield Foreign(file.path, functools.partial(formats.read_file, file))


def _in_list(file: Entry) -> Iterator[Source]:
    """A JSON list of whole runs. It cannot be read lazily, but each run is kept only as text."""

    def read(text: bytes, documents: Documents) -> Recording:
        return formats.read_document(documents.parse(text.decode(), file), file, documents)

    documents = Documents()
    try:
        runs = documents.json(file)
    except TrajectoryError as error:
        yield Unreadable(file.path, str(error))
        return
    for number, run in enumerate(runs, 1):
        path = Path(f"{file}#{number}")
        if documents.cut_off and number == len(runs):
            yield Unreadable(path, f"{file} is cut off in this run. Copy the file again.")
        else:
            yield Foreign(path, functools.partial(read, to_json(run)))


class _Lines:
    """A file with a whole run on each line. It stays open, as seeking afresh in a zip is slow."""

    def __init__(self, file: Entry) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._stream: IO[bytes] | None = None

    def runs(self) -> Iterator[Source]:
        name = str(self._file)
        with self._file.open(MAX_LINES_BYTES) as stream:
            for number, offset in enumerate(line_offsets(stream, self._file), 1):
                place = f"{name}#{number}"
                yield Foreign(place, functools.partial(self._read, offset, place))

    def _read(self, offset: int, place: str, documents: Documents) -> Recording:
        with self._lock, self._file.translating():
            if not self._stream:
                stack = ExitStack()
                self._stream = stack.enter_context(self._file.open())
                finalize(self, stack.close)
            self._stream.seek(offset)
            text = self._stream.readline().decode("utf-8-sig").rstrip()
        document = documents.parse(text, place, partial=True)
        return formats.read_document(document, self._file, documents)
