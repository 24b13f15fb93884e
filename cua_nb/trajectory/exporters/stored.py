"""Any run in our own format, as a zip or a folder."""

import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from cua_nb.trajectory.exchanges import EXCHANGES, stored_lines
from cua_nb.trajectory.exporters.job import Job
from cua_nb.trajectory.log import LOG, Gap, Hint, Line, make_private, to_bytes, to_fields
from cua_nb.trajectory.rewrite import rewritten
from cua_nb.trajectory.trajectory import Trajectory


def write(job: Job, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, pieces in _files(job):
            member = f"{job.path.stem}/{name}"
            if name.endswith(".png"):
                archive.writestr(member, b"".join(pieces), zipfile.ZIP_STORED)
            else:
                with archive.open(member, "w") as stream:
                    stream.writelines(pieces)


def write_folder(run: Trajectory, wanted: Path) -> Path:
    """Returns the new folder, which gets a number if that name is taken."""
    name = re.sub(r"\.(zip|jsonl?)\b|#", "_", wanted.name).strip("_")
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    folder = next(path for path in map(wanted.with_name, names) if not path.exists())
    make_private(folder)
    for name, pieces in _files(Job(run, folder)):
        with (folder / name).open("wb") as file:
            file.writelines(pieces)
    return folder


def _files(job: Job) -> Iterator[tuple[str, Iterable[bytes]]]:
    run = job.run
    digests: dict[str | None, str | None] = {}

    def pictures(names: Iterable[str | None]) -> Iterator[tuple[str, list[bytes]]]:
        """An imported picture has had a stand-in for a name; here it gets that of its content."""
        for name in names:
            if name not in digests:
                shot = run.image(name)
                digests[name] = shot.digest if shot else name
                if shot and shot.digest not in written:
                    written.add(shot.digest)
                    yield f"images/{shot.digest}.png", [shot.png]

    written: set[str] = set()
    lines: list[Line] = [run.start]
    for step in job.steps():
        names = {field: name for field, name in step if field.endswith("_image")}
        yield from pictures(names.values())
        lines.append(step.model_copy(update={field: digests[n] for field, n in names.items()}))
    for kind, notes in ((Hint, run.hints), (Gap, run.gaps)):
        lines += [kind(index=index, text=text) for index in notes for text in notes[index]]
    if run.end:
        yield from pictures(run.end.evidence.values())
        lines.append(run.end)
    yield LOG, (to_bytes(to_fields(line)) for line in lines)
    if any(step.exchange_ids for step in run):
        exchanges = stored_lines(run.folder / EXCHANGES)
        yield EXCHANGES, (to_bytes(rewritten(line, job.redact)) for line in exchanges)
