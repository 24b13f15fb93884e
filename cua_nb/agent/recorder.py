"""Write what a run does into its trajectory."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cua_nb.actions import Action
from cua_nb.agent.person import Gesture
from cua_nb.agent.privacy import Blackout
from cua_nb.screen import Screenshot
from cua_nb.trajectory.log import End, Hint, LateChange, Line, Start
from cua_nb.trajectory.step import Flag, Step, Timing
from cua_nb.trajectory.store import Store


class Recorder:
    def __init__(
        self, start: Start, parents: Sequence[Path], changed: Callable[[], None] = lambda: None
    ) -> None:
        self.store = Store(start, parents)
        self.trajectory = self.store.trajectory
        self._changed = changed
        self._blackout = Blackout(start.blackout)

    def add_image(self, shot: Screenshot | None) -> str | None:
        return self.store.add_image(self._blackout(shot) if shot else None)

    def add_step(
        self, action: Action, before: Screenshot | None, after: Screenshot | None, **fields: Any
    ) -> Step:
        step = Step(
            index=len(self.trajectory),
            actions=(action,),
            size=next((shot.size for shot in (before, after) if shot), None),
            before_image=self.add_image(before),
            after_image=self.add_image(after),
            **fields,
        )
        self._add(step)
        return self.trajectory[-1]

    def add_gestures(self, gestures: Sequence[Gesture], last_screen: Screenshot) -> list[Step]:
        """Each gesture's result is the screen that the next one began on."""
        afters = [*(gesture.before for gesture in gestures[1:]), last_screen]
        return [
            self.add_step(
                gesture.action,
                gesture.before,
                after,
                actor="person",
                timing=Timing(action=gesture.ended - gesture.began),
            )
            for gesture, after in zip(gestures, afters, strict=False)
        ]

    def correct_last(self, after: Screenshot, flags: tuple[Flag, ...]) -> None:
        name = self.add_image(after)
        if name and self.trajectory[-1].after_image != name:
            self._add(LateChange(index=len(self.trajectory) - 1, after_image=name, flags=flags))

    def add_hint(self, text: str) -> None:
        self._add(Hint(index=len(self.trajectory), text=text))

    def end(self, end: End, evidence: Mapping[str, Screenshot]) -> None:
        names = {label: self.add_image(shot) for label, shot in evidence.items()}
        self._add(end.model_copy(update={"evidence": names}))

    def _add(self, line: Line) -> None:
        self.store.add(line)
        self._changed()
