"""`Runs`: many trajectories, each read when it is asked for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, overload

from cua_nb import conveniences
from cua_nb.actions import shorten
from cua_nb.errors import TrajectoryError
from cua_nb.trajectory.trajectory import Trajectory

if TYPE_CHECKING:
    import pandas

_LONGEST_TASK = 500


class Summary(NamedTuple):
    """A run's row in a table. If it cannot be read, `task` says why."""

    task: str
    model: str
    status: str
    steps: int | None = None
    score: float | None = None
    seconds: float | None = None
    cost: float | None = None


class Source(Protocol):
    """Where one run lies. Its methods raise `TrajectoryError`."""

    @property
    def path(self) -> Path: ...
    def open(self) -> Trajectory: ...
    def summary(self) -> Summary: ...


class Runs(Sequence[Trajectory]):
    """Index it for a `Trajectory`, slice it for fewer, display it for a sortable table.

    Attributes:
        path: What was opened.
    """

    def __init__(self, path: Path, sources: Sequence[Source]) -> None:
        self.path = path
        self._sources = sources
        self._summaries: dict[int, Summary] = {}

    def name(self, index: int) -> str:
        """Where a run lies in `path`."""
        folder = self.path.parent if self.path.suffix.lower().startswith(".json") else self.path
        return str(self._sources[index].path).removeprefix(f"{folder}{os.sep}")

    def summary(self, index: int) -> Summary:
        """Quicker than opening the run, and remembered."""
        if index not in self._summaries:
            try:
                found = self._sources[index].summary()
            except TrajectoryError as error:
                found = Summary(str(error), "", "unreadable")
            self._summaries[index] = found._replace(task=shorten(found.task, _LONGEST_TASK))
        return self._summaries[index]

    def order(self, by: str | None = None, descending: bool = False, query: str = "") -> list[int]:
        """The indexes of the runs that hold every word of `query`, sorted by a `Summary` field.

        Runs that lack the field come last.
        """
        indexes = list(range(len(self)))
        if wanted := query.casefold().split():
            texts = (" ".join([self.name(n), *self.summary(n)[:3]]).casefold() for n in indexes)
            indexes = [n for n, text in enumerate(texts) if all(word in text for word in wanted)]
        if by not in Summary._fields:
            return indexes[::-1] if descending else indexes
        values = {n: getattr(self.summary(n), by) for n in indexes}
        if by == "task":
            values = {n: (task or self.name(n)).casefold() for n, task in values.items()}
        known = [n for n in indexes if values[n] is not None]
        known.sort(key=values.__getitem__, reverse=descending)
        return known + [n for n in indexes if values[n] is None]

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each run, indexed as this is. It needs pandas."""
        from cua_nb.trajectory.exporters.frame import run_frame

        return run_frame(self)

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[Trajectory]:
        return (source.open() for source in self._sources)

    @overload
    def __getitem__(self, index: int) -> Trajectory: ...
    @overload
    def __getitem__(self, index: slice) -> "Runs": ...
    def __getitem__(self, index: int | slice) -> "Trajectory | Runs":
        if isinstance(index, slice):
            return Runs(self.path, self._sources[index])
        if not -len(self) <= index < len(self):
            raise IndexError(f"No run {index}: there are {len(self)}, counted from 0.")
        return self._sources[index].open()

    def _ipython_display_(self) -> None:
        conveniences.show_runs(self)

    def __repr__(self) -> str:
        return f"<Runs in {self.path}: {len(self):,}>"
