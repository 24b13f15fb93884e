"""Make a trajectory of a `Recording`: find its pictures, translate its calls, hide its keys."""

import base64
import hashlib
import itertools
import json
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cua_nb.actions import Action, Imported, shorten
from cua_nb.actions import Move as PointerMove
from cua_nb.errors import TrajectoryError
from cua_nb.trajectory import images
from cua_nb.trajectory.log import End, Gap, Hint, Line, Start
from cua_nb.trajectory.readers.documents import MAX_STEPS
from cua_nb.trajectory.readers.pyautogui import read_script
from cua_nb.trajectory.readers.recording import UNKNOWN_USAGE, Function, Move, Picture, Recording
from cua_nb.trajectory.readers.vocabulary import Size, Translator
from cua_nb.trajectory.rewrite import Rewriter, rewritten
from cua_nb.trajectory.step import Step, Timing
from cua_nb.trajectory.trajectory import Trajectory
from cua_nb.usage import Usage

_NOTHING = Imported(type="none", words="No action")


class _Found(NamedTuple):
    name: str
    size: Size


def build(recording: Recording, path: Path, hide: Rewriter) -> Trajectory:
    if len(recording.moves) > MAX_STEPS:
        raise TrajectoryError(f"{path} has over {MAX_STEPS:,} steps, the limit. Split it.")
    return _Builder(recording, path, hide).trajectory


class _Builder:
    def __init__(self, recording: Recording, path: Path, hide: Rewriter) -> None:
        start = Start.model_validate(
            {
                "task": recording.task,
                "model": recording.model or recording.origin,
                "instructions": recording.instructions,
                "origin": recording.origin,
                "open_ended": recording.open_ended or None,
                **({"time": recording.started} if recording.started else {}),
            }
        )
        self.trajectory = Trajectory(path, rewritten(start, hide))
        self._hide = hide
        # Where a run has figures, a step without any shared the reply of the step before.
        counted = any(move.usage != UNKNOWN_USAGE for move in recording.moves)
        self._no_usage = Usage() if counted else UNKNOWN_USAGE
        self._translator = Translator()
        self._pictures: dict[Picture, _Found | None] = {}
        self._screen: _Found | None = None

        for move, following in itertools.zip_longest(recording.moves, recording.moves[1:]):
            self._add_step(move, following)
        for index, text in recording.hints:
            self._add(Hint(index=index, text=text))
        for index, text in recording.gaps:
            self._add(Gap(index=index, text=text))
        if recording.status:
            self._add(
                End(
                    status=recording.status,
                    answer=recording.answer or None,
                    error=recording.error,
                    usage=recording.total_usage(),
                    seconds=recording.seconds,
                    score=recording.score,
                )
            )

    def _add(self, line: Line) -> None:
        self.trajectory.apply(rewritten(line, self._hide))

    def _add_step(self, move: Move, following: Move | None) -> None:
        index = len(self.trajectory)
        before = self._find(move.before, index) if move.before else self._screen
        after = self._find(move.after, index) if move.after else None
        if move.leads_to_next and following and following.before:
            after = self._find(following.before, index + 1)
        size = before.size if before else None
        if isinstance(move.given, str):
            calls, comments = read_script(move.given)
            actions = self._translator.actions(calls, size, move.scroll)
            code = move.given
        else:
            actions, comments = self._translator.actions(move.given, size, move.scroll), ""
            given = [call._asdict() if isinstance(call, Function) else call for call in move.given]
            code = "\n".join(json.dumps(call, ensure_ascii=False) for call in given)
        self._add(
            Step(
                index=index,
                actions=tuple(actions) or (_NOTHING,),
                code=code,
                target=move.target,
                reasoning=move.reasoning or comments,
                output=move.output or None,
                error=move.error,
                safety_checks=move.safety_checks,
                usage=self._no_usage if move.usage == UNKNOWN_USAGE else move.usage,
                timing=move.timing or Timing(),
                size=size or (after.size if after else None),
                before_image=before.name if before else None,
                after_image=after.name if after else None,
            )
        )
        zoomed = bool(actions) and actions[-1].type == "zoom"
        if after and not zoomed:
            self._screen = after
        else:
            self._screen = before if all(map(_leaves_screen, actions)) else None

    def _find(self, picture: Picture, index: int) -> _Found | None:
        """A picture that cannot be used is a gap, at the first step that wants it."""
        if picture not in self._pictures:
            try:
                source = _source(picture)
                size = images.measure(source)
            except images.BadImage as problem:
                what = shorten(self._hide(picture.reference), 200) if picture.folders else "data"
                self._add(Gap(index=index, text=f"The picture {what} {problem}."))
                self._pictures[picture] = None
            else:
                identity = source if isinstance(source, bytes) else bytes(source.path)
                name = hashlib.sha256(identity).hexdigest()
                self.trajectory.imported_images[name] = source
                self._pictures[picture] = _Found(name, size)
        return self._pictures[picture]


def _source(picture: Picture) -> images.Source:
    reference = picture.reference
    if not picture.folders:
        try:
            return base64.b64decode(reference.rpartition(",")[2])
        except ValueError:
            raise images.BadImage("is not base64") from None
    if "://" in reference:
        raise images.BadImage("is a web address, and is not fetched")
    # A path from the writer's machine is no use here, but its last part may be.
    names = reference, PurePosixPath(reference.replace("\\", "/")).name
    places = (folder / name for name in names for folder in picture.folders)
    return next((file for file in places if file.is_file()), picture.folders[0] / reference)


def _leaves_screen(action: Action) -> bool:
    """Whether the screen before it still serves as the screen before the next."""
    return isinstance(action, PointerMove) or not (action.is_input or isinstance(action, Imported))
