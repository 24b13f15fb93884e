"""JSON and JSON Lines, within limits. Everything that a reader parses comes through here."""

import codecs
import contextlib
import functools
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from cua_nb.errors import TrajectoryError
from cua_nb.trajectory.files import LFS_POINTER, LFS_REMEDY, Entry
from cua_nb.trajectory.readers.credentials import Credentials
from cua_nb.trajectory.readers.recording import Recording
from cua_nb.trajectory.readers.values import as_number

MAX_DOCUMENT = 256 << 20
"""Bytes in a JSON file, in one run's JSON Lines, or in one line of a file of many runs."""

MAX_NESTING = 200
"""The parser's own limit."""

MAX_STEPS = 100_000

_SECOND_LINE = re.compile(rb"\s*\{[^\n]*\}\s*\n\s*\{")


class Damaged(TrajectoryError):
    """Text that is not JSON."""


class Documents:
    """Reads one run's files.

    Attributes:
        credentials: The keys met so far.
        cut_off: The names of the files that ended early.
    """

    def __init__(self) -> None:
        self.credentials = Credentials()
        self.cut_off: list[str] = []

    def parse(self, text: str, where: object, partial: bool = False) -> Any:
        """With `partial`, text that ends early gives the part that is there."""
        self.credentials.learn(text)
        try:
            return from_json(text)
        except ValueError as error:
            problem = str(error)
        if "recursion" in problem:
            raise TrajectoryError(
                f"{where} nests deeper than the limit of {MAX_NESTING} levels, "
                "which no trajectory does. Open another file."
            )
        if partial and problem.startswith("EOF") and text.strip():
            with contextlib.suppress(ValueError):
                value = from_json(text, allow_partial=True)
                self.cut_off.append(Path(str(where)).name)
                return value
        if text.startswith(LFS_POINTER.decode()):
            raise Damaged(f"{where} {LFS_REMEDY}.")
        raise Damaged(f"{where} is not valid JSON ({problem}). Repair it, or open another file.")

    def json(self, file: Entry) -> Any:
        return self.parse(self.text(file), file, partial=True)

    def optional(self, file: Entry, recording: Recording) -> Any:
        """One of a run's many files. If it is damaged, that is a gap."""
        try:
            return self.json(file) if file.is_file() else None
        except Damaged as error:
            recording.add_gap(str(error).replace(str(file), file.name))
            return None

    def lines(self, file: Entry, recording: Recording) -> Iterator[Any]:
        """Each line's value. A damaged line is a gap, unless no line is sound."""
        first: Damaged | None = None
        sound = False
        # `splitlines` would also cut at separators that JSON allows inside strings.
        lines = self.text(file).rstrip().split("\n")
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                yield self.parse(line, f"Line {number} of {file}")
                sound = True
            except Damaged as error:
                first = first or error
                state = "cut off" if number == len(lines) else "damaged"
                recording.add_gap(f"Line {number} of {file.name} is {state}, and is left out.")
                if not sound and not line.lstrip().startswith("{"):
                    break
        if first and not sound and (len(lines) > 1 or not lines[0].startswith("{")):
            raise first

    def text(self, file: Entry) -> str:
        with file.open(MAX_DOCUMENT) as stream, io.TextIOWrapper(stream, "utf-8-sig") as text:
            return text.read()

    def score(self, file: Entry) -> float | None:
        """The number in a benchmark's result file."""
        text = file.head(100).decode("utf-8-sig", "replace").strip() if file.is_file() else ""
        return as_number({"true": 1, "false": 0}.get(text.lower(), text))


def read_head(file: Entry) -> bytes:
    """Enough of its start to tell what it is."""
    return file.head(1 << 20).removeprefix(codecs.BOM_UTF8).lstrip()


def holds_lines(file: Entry, head: bytes) -> bool:
    """Whether it is JSON Lines, by its name or else by its first bytes."""
    named = file.name.lower().endswith((".jsonl", ".ndjson"))
    return (named and not head.startswith(b"[")) or bool(_SECOND_LINE.match(head))


def line_offsets(stream: IO[bytes], file: Entry) -> Iterator[int]:
    """Where each line that is not blank starts. Nothing is parsed or kept."""
    offset = 0
    for line in iter(functools.partial(stream.readline, MAX_DOCUMENT + 1), b""):
        if len(line) > MAX_DOCUMENT:
            raise TrajectoryError(
                f"{file} has a line over {MAX_DOCUMENT >> 20} MiB, the limit for one run. "
                "Remove that line."
            )
        if not line.isspace():
            yield offset
        offset += len(line)
