"""Record what a person does in the viewer."""

import os
import time
from pathlib import Path

from cua_nb import actions
from cua_nb.actions import Action
from cua_nb.agent.person import Gesture, GestureRecorder
from cua_nb.agent.recorder import Recorder
from cua_nb.computers.computer import Computer
from cua_nb.errors import UsageError
from cua_nb.screen import Screenshot
from cua_nb.trajectory.log import End, Start
from cua_nb.trajectory.trajectory import Trajectory


class Demonstration:
    """Listens from its creation until `stop`. Nothing is written before `save`."""

    def __init__(self, computer: Computer) -> None:
        self._computer = computer
        self._listener = GestureRecorder(computer, keep_keys=True)
        self._gestures: list[Gesture] = []
        self._last_screen: Screenshot | None = None
        self._began = self._ended = time.monotonic()

    def stop(self) -> list[Action]:
        """Returns what was done, with keystrokes merged into ``type`` actions."""
        if self._last_screen is None:
            self._listener.close()
            self._gestures, self._ended = self._listener.take(), time.monotonic()
            self._last_screen = self._computer.connection.screen.snapshot()
        return [gesture.action for gesture in self._gestures]

    def mask(self, *positions: int) -> None:
        """Keep only the length of what these actions typed. Screenshots may still show it."""
        done = self.stop()
        for position in positions:
            if not (0 <= position < len(done) and isinstance(done[position], actions.Type)):
                raise UsageError(f"Action {position} typed nothing, so it cannot be masked.")
            self._gestures[position].action = actions.HiddenKeys(count=len(done[position]["text"]))

    def save(
        self, task: str = "", directory: str | os.PathLike[str] = "./trajectories"
    ) -> Trajectory:
        if not self.stop() or self._last_screen is None:
            raise UsageError("Nothing was recorded. Click or type in the viewer while it records.")
        start = Start(
            task=task.strip() or "Demonstration", model="human", computer=self._computer.label
        )
        recorder = Recorder(start, [Path(directory).expanduser().resolve()])
        recorder.add_gestures(self._gestures, self._last_screen)
        recorder.end(End(status="completed", seconds=self._ended - self._began), {})
        return recorder.trajectory
