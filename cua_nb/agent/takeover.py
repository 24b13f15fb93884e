"""A person's turn at the computer, in the middle of a run."""

from typing import TYPE_CHECKING

from cua_nb.actions import Action, KeyUp, MouseUp, Move
from cua_nb.agent.person import GestureRecorder
from cua_nb.trajectory.step import Step

if TYPE_CHECKING:
    from cua_nb.agent.run import Run

_TOLD = 30


class TakeOver:
    """Any press in the viewer takes over, so that a person and the agent never act at once."""

    def __init__(self, run: "Run") -> None:
        self._run = run
        self._gestures: GestureRecorder | None = None

    @property
    def used(self) -> bool:
        """Whether a person has done something that the model has not been told."""
        return bool(self._gestures)

    def listen(self) -> None:
        if computer := self._run.computer:
            self._gestures = GestureRecorder(computer, keep_keys=False)
            self._forget = computer.connection.actions.add(self._hear)

    def take_over(self) -> None:
        self._run.gate.taken_over = self._run.gate.attended = True
        self._run.changes.notify()

    def hand_back(self) -> None:
        if self._run.gate.taken_over:
            self._run.gate.hand_back(self.used)
            self._run.changes.notify()

    def record(self) -> tuple[list[Step], str]:
        """Store what was done. Returns its steps, and the words that tell the model."""
        assert self._gestures is not None and self._run.computer
        screen = self._run.computer.connection.screen.snapshot()
        steps = self._run.recorder.add_gestures(self._gestures.take(), screen)
        done = "; ".join(map(str, steps[:_TOLD]))
        more = f"; and {len(steps) - _TOLD} more actions" if len(steps) > _TOLD else ""
        return steps, f"The user took over the computer and did this: {done}{more}. Carry on."

    def close(self) -> None:
        if self._gestures is not None:
            self._forget()
            self._gestures.close()
            self.record()

    def _hear(self, action: Action, by_person: bool) -> None:
        if (
            by_person
            and not isinstance(action, Move | MouseUp | KeyUp)
            and not self._run.gate.taken_over
        ):
            self.take_over()  # At once, on the drivers' loop: the agent may be about to act.
