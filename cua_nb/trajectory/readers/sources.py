"""A run that has been found but not yet read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from cua_nb.errors import TrajectoryError
from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.readers.building import build
from cua_nb.trajectory.readers.documents import Documents
from cua_nb.trajectory.readers.recording import Recording
from cua_nb.trajectory.runs import Summary
from cua_nb.trajectory.trajectory import Trajectory


@dataclass(frozen=True, slots=True)
class Own:
    log: Entry

    @property
    def path(self) -> Path:
        return self.log.parent.path

    def open(self) -> Trajectory:
        return Trajectory.from_log(self.log)

    def summary(self) -> Summary:
        run = self.open()
        seconds = run.end.seconds if run.end else None
        return Summary(run.task, run.model, run.status, len(run), run.score, seconds, run.cost)


@dataclass(frozen=True, slots=True)
class Foreign:
    """`place` may be text, as a `Path` for each line of a large file is slow to make."""

    place: Path | str
    read: Callable[[Documents], Recording]

    @property
    def path(self) -> Path:
        return Path(self.place)

    def open(self) -> Trajectory:
        documents = Documents()
        recording = self.read(documents)
        for name in documents.cut_off:
            recording.add_gap(f"{name} is cut off, so its last step may be incomplete.")
        return build(recording, self.path, documents.credentials.hide)

    def summary(self) -> Summary:
        """No picture is opened and no code is parsed."""
        documents = Documents()
        run, hide = self.read(documents), documents.credentials.hide
        return Summary(
            hide(run.task),
            hide(run.model or run.origin),
            run.status or ("recorded" if run.open_ended else "unfinished"),
            len(run.moves),
            run.score,
            run.seconds or None,
            run.total_usage().cost,
        )


@dataclass(frozen=True, slots=True)
class Unreadable:
    """It may be a run. Among many, it gets a row that says what is wrong."""

    path: Path
    problem: str

    def open(self) -> NoReturn:
        raise TrajectoryError(self.problem)

    summary = open
