"""`Trajectory`: a recorded run, as a sequence of steps."""

import copy
import os
import shutil
from collections.abc import Awaitable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from cua_nb import conveniences
from cua_nb.errors import TrajectoryError
from cua_nb.screen import Screenshot
from cua_nb.trajectory.exchanges import EXCHANGES, read_exchanges
from cua_nb.trajectory.log import LOG, End, Hint, LateChange, Line, Start, make_private, read_log
from cua_nb.trajectory.step import Step
from cua_nb.usage import Usage

if TYPE_CHECKING:
    from cua_nb.agent.run import Run
    from cua_nb.computers.computer import Computer


class Trajectory(Sequence[Step]):
    """Index it for a `Step`, slice it for a shorter `Trajectory`, display it for the stepper.

    Attributes:
        path: Its folder.
        temporary: The folder is deleted with this object; `save` keeps it.
        revision: How many steps were corrected after they were written.
        hints: What a person told the model, by the index of the step that followed.
    """

    def __init__(self, path: Path, start: Start) -> None:
        self.path = path
        self.start = start
        self.temporary = False
        self.revision = 0
        self.end: End | None = None
        self.hints: dict[int, list[str]] = {}
        self.unsaved_images: dict[str, Screenshot] = {}
        self._steps: list[Step] = []

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Trajectory":
        """Read a run's folder, or the ``trajectory.jsonl`` in it."""
        file = _find_log(Path(path).expanduser().absolute())
        try:
            lines = read_log(file)
            start = next(lines, None)
            if not isinstance(start, Start):
                raise TrajectoryError(f"{file} is empty. Open the folder of another run.")
            trajectory = cls(file.parent, start)
            for line in lines:
                trajectory.apply(line)
        except UnicodeDecodeError:
            raise TrajectoryError(
                f"{file} is not UTF-8 text. Open a run's folder, or save its {LOG} as UTF-8."
            ) from None
        except OSError as error:
            raise TrajectoryError(f"{file} cannot be read: {error.strerror}.") from None
        return trajectory

    @property
    def task(self) -> str:
        return self.start.task

    @property
    def model(self) -> str:
        return self.start.model

    @property
    def status(self) -> str:
        """``completed``, ``stopped``, ``failed``, or ``unfinished``: still going, or killed."""
        return self.end.status if self.end else "unfinished"

    @property
    def answer(self) -> str | None:
        return self.end.answer if self.end else None

    @property
    def error(self) -> str | None:
        return self.end.error if self.end else None

    @property
    def usage(self) -> Usage:
        return self.end.usage if self.end else sum((step.usage for step in self), Usage())

    @property
    def cost(self) -> float | None:
        """In USD, or `None` if a price was unknown."""
        return self.usage.cost

    @property
    def evidence(self) -> dict[str, Screenshot]:
        """Pictures that explain `error`, such as a replay's Expected, Actual and Difference."""
        names = self.end.evidence if self.end else {}
        return {label: shot for label, name in names.items() if (shot := self.image(name))}

    @property
    def short_path(self) -> str:
        """`path` from the working directory, if it lies there."""
        here = Path.cwd()
        return str(self.path.relative_to(here) if self.path.is_relative_to(here) else self.path)

    def save(self, directory: str | os.PathLike[str] = "./trajectories") -> "Trajectory":
        """Copy the whole run into a new folder under `directory`, and return the copy."""
        folder = Path(directory).expanduser().absolute() / self.path.name
        try:
            if not folder.exists():
                make_private(folder)
            if not folder.samefile(self.path):
                shutil.copytree(self.path, folder, symlinks=True, dirs_exist_ok=True)
        except OSError as error:
            raise TrajectoryError(f"The run cannot be saved in {directory}: {error}") from None
        return Trajectory.open(folder)

    def replay(self, computer: "Computer", **options: Any) -> Awaitable["Run"]:
        """Repeat it with no model. See `cua_nb.replay.replay.replay`."""
        return conveniences.replay(self, computer, **options)

    def fork(self, n: int, computer: "Computer | None" = None, **options: Any) -> Awaitable["Run"]:
        """Restore the moment before step `n` and go on. See `cua_nb.replay.fork.fork`."""
        return conveniences.fork(self, n, computer, **options)

    def to_python(self, computer: str | None = None) -> str:
        """Code for a cell that repeats it, checking the screen as it goes.

        Args:
            computer: The variable that holds the computer. By default the code makes a new one.
        """
        return conveniences.to_python(self, computer)

    def compare(self, other: "Trajectory") -> object:
        """A view of both runs side by side, aligned, with the first divergence marked."""
        return conveniences.compare(self, other)

    def apply(self, line: Line) -> None:
        """Take the log's next line."""
        count = len(self._steps)
        if isinstance(line, Step) and line.index == count:
            line._run = self
            self._steps.append(line)
        elif isinstance(line, LateChange) and 0 <= line.index < count:
            changes = {"after_image": line.after_image, "flags": line.flags}
            self._steps[line.index] = self._steps[line.index].model_copy(update=changes)
            self.revision += 1
        elif isinstance(line, Hint):
            self.hints.setdefault(line.index, []).append(line.text)
        elif isinstance(line, End):
            self.end = line
        else:
            raise TrajectoryError(
                f"The log in {self.path} is out of order after {count} steps: lines were "
                "removed, repeated or moved. Restore the file."
            )

    def image(self, name: str | None) -> Screenshot | None:
        """A stored picture, or `None` if there is none or its file is missing."""
        if name is None or name in self.unsaved_images:
            return self.unsaved_images.get(name or "")
        file = self.path / "images" / f"{name}.png"
        if not file.is_file() or not file.resolve().is_relative_to(self.path.resolve()):
            return None
        png = file.read_bytes()
        return Screenshot(png) if png.startswith(b"\x89PNG") else None

    def exchanges(self, ids: Collection[int]) -> list[dict[str, Any]]:
        return read_exchanges(self.path / EXCHANGES, ids)

    def __len__(self) -> int:
        return len(self._steps)

    def __bool__(self) -> bool:
        return True

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> "Trajectory": ...
    def __getitem__(self, index: int | slice) -> "Step | Trajectory":
        if isinstance(index, slice):
            part = copy.copy(self)
            part._steps = self._steps[index]
            return part
        try:
            return self._steps[index]
        except IndexError:
            raise IndexError(f"No step {index}: there are {len(self)}, counted from 0.") from None

    def _ipython_display_(self) -> None:
        conveniences.show_trajectory(self)

    def __repr__(self) -> str:
        return f"<Trajectory {self.task[:60]!r}: {len(self)} steps, {self.status}>"


def _find_log(path: Path) -> Path:
    if path.is_file():
        return path
    if not path.is_dir():
        raise TrajectoryError(f"There is nothing at {path}. Give the folder of a run.")
    if (path / LOG).is_file():
        return path / LOG
    runs = sorted(path.glob(f"*/{LOG}"))
    if len(runs) == 1:
        return runs[0]
    raise TrajectoryError(
        f"{path} holds {len(runs)} runs. Open one of them; the latest is {runs[-1].parent}."
        if runs
        else f"{path} has no {LOG}, so it is not a cua_nb run."
    )
