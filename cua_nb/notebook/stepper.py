"""`Stepper`: go through a recorded run."""

from typing import Any

import traitlets

from cua_nb.errors import UsageError
from cua_nb.notebook import record
from cua_nb.notebook.record import MOST_PICTURED
from cua_nb.notebook.widget import LiveWidget, Message
from cua_nb.trajectory import step_data, words
from cua_nb.trajectory.trajectory import Trajectory

_AT_ONCE = 3
_SETTLED = 1.0


class Stepper(LiveWidget):
    """What displaying a `Trajectory` shows. The browser asks only for the steps in view.

    Attributes:
        index: The selected step, from 0. Link it to other widgets.
    """

    index = traitlets.Int(0).tag(sync=True)
    about = traitlets.Dict().tag(sync=True)
    state = traitlets.Dict().tag(sync=True)

    def __init__(self, trajectory: Trajectory, **traits: Any) -> None:
        if not isinstance(trajectory, Trajectory):
            raise UsageError(
                "Stepper shows a Trajectory: run.trajectory, or Trajectory.open(path)."
            )
        self.trajectory = trajectory
        about = {"task": trajectory.task, "model": trajectory.model}
        super().__init__(kind="stepper", about=about, state=self.current_state(), **traits)
        slow = self.answer_in_thread
        self.handlers |= {
            "steps": lambda m: [step_data.summary(s) for s in trajectory[m["start"] : m["stop"]]],
            "picture": self._picture,
            "thumbnail": slow(lambda m: step_data.image(trajectory, m["index"], m["which"], True)),
            "detail": slow(lambda m: step_data.detail(trajectory[m["index"]])),
            "raw": slow(lambda m: step_data.raw(trajectory[m["index"]])),
            "search": slow(lambda m: step_data.search(trajectory, m["query"])),
            "chart": slow(lambda m: step_data.chart(trajectory)),
            "code": slow(lambda m: trajectory.to_python()),
        }

    def current_state(self) -> Message:
        trajectory = self.trajectory
        return {
            "status": trajectory.status,
            "count": len(trajectory),
            "revision": trajectory.revision,
            "totals": words.run_totals(trajectory),
            "answer": trajectory.answer,
            "error": trajectory.error,
            "evidence": list(trajectory.end.evidence) if trajectory.end else [],
            "path": record.location(trajectory),
            "notes": [],
        }

    def record(self) -> dict[str, str]:
        return record.run_record(
            self.trajectory, self.state["notes"], _AT_ONCE if self.comm else MOST_PICTURED
        )

    def show(self) -> None:
        """The live view opens at once; the rest of the record's pictures follow."""
        super().show()
        if self.comm and self.trajectory.end and len(self.trajectory) > _AT_ONCE:
            self.later(_SETTLED, self.complete_record)

    def complete_record(self) -> None:
        self.update_record(record.run_record(self.trajectory, self.state["notes"]))

    def _picture(self, message: Message) -> bytes:
        return step_data.image(self.trajectory, message["index"], message["which"], False)

    @traitlets.validate("index")
    def _within_the_run(self, proposal: Any) -> int:
        count = len(self.trajectory)
        index = int(proposal["value"])
        return max(0, min(count - 1, index + count if index < 0 else index))
