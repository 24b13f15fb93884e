"""What `Trajectory.open` does with anything but one of our own folders."""

import re
from pathlib import Path

from cua_nb.errors import TrajectoryError
from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.readers.finding import find_runs
from cua_nb.trajectory.runs import Runs
from cua_nb.trajectory.trajectory import Trajectory


def open_any(path: Path) -> Trajectory | Runs:
    numbered = re.fullmatch(r"(.+)#(\d{1,9})", str(path))
    if not numbered or path.exists():
        runs = Runs(path, find_runs(Entry.at(path)))
        return runs[0] if len(runs) == 1 else runs
    sources = find_runs(Entry.at(Path(numbered[1])))
    if not 1 <= int(numbered[2]) <= len(sources):
        raise TrajectoryError(
            f"{numbered[1]} has no run #{numbered[2]}. Choose from #1 to #{len(sources)}."
        )
    return sources[int(numbered[2]) - 1].open()
