"""What every writer is told."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cua_nb.trajectory.rewrite import Rewriter
from cua_nb.trajectory.step import Step
from cua_nb.trajectory.trajectory import Trajectory


@dataclass(frozen=True)
class Job:
    """One export.

    Attributes:
        run: Already redacted, and numbered from 0.
        path: Where the file will be once it is whole.
        redact: For text that `run` does not hold.
    """

    run: Trajectory
    path: Path
    redact: Rewriter = str
    progress: Callable[[int, int], None] | None = None

    def steps(self) -> Iterator[Step]:
        """Going through them reports progress."""
        for done, step in enumerate(self.run, 1):
            yield step
            if self.progress:
                self.progress(done, len(self.run))
