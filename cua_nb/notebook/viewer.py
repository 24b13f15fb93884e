"""`Viewer`: a computer's live screen."""

from typing import Any

import traitlets

from cua_nb.computers import background
from cua_nb.computers.computer import Computer, as_computer
from cua_nb.errors import UsageError
from cua_nb.notebook import markup
from cua_nb.notebook.screen_link import ScreenLink
from cua_nb.notebook.widget import LiveWidget, Message
from cua_nb.replay.demonstration import Demonstration
from cua_nb.trajectory.pictures import scaled
from cua_nb.trajectory.trajectory import Trajectory


class Viewer(LiveWidget):
    """Watch a computer; click on it to use its mouse and keyboard. It starts a new computer.

    Args:
        side: Dock it beside the notebook, where it does not scroll away.

    Attributes:
        trajectory: The demonstration that was last recorded and saved with its buttons.
    """

    screen = traitlets.Any(None).tag(sync=True)
    side = traitlets.Bool(False).tag(sync=True)
    demonstration = traitlets.Enum(["none", "recording", "review"], "none").tag(sync=True)

    def __init__(self, computer: object, side: bool = False, **traits: Any) -> None:
        self._link: ScreenLink | None = None
        if not (found := as_computer(computer)):
            raise UsageError(f"Viewer shows a Computer, not {type(computer).__name__}.")
        self.computer: Computer = found
        self.trajectory: Trajectory | None = None
        self._demonstration: Demonstration | None = None
        super().__init__(kind="viewer", side=side, **traits)
        self.handlers |= {
            "record": self._record,
            "review": self._review,
            "keep": self._keep,
            "discard": self._discard,
            "close": lambda _: self.close(),
        }
        self._link = ScreenLink(self, found)
        if found.state == "new":
            background.submit(found.connection.start())

    def show(self) -> None:
        if self.computer.state in ("new", "starting"):
            background.submit(self.computer.connection.start()).result()
        super().show()

    def record(self) -> dict[str, str]:
        computer, shot = self.computer, self.computer.connection.screen.snapshot()
        heading = f"{computer.label}, as it was when this cell ran"
        picture = markup.picture(scaled(shot, 640), heading, 50_000) if shot.size[0] else None
        html = markup.card(markup.text(heading, markup.MUTED), picture)
        return {"text/html": html, "text/plain": repr(computer)}

    def close(self) -> None:
        if self._link:
            self._link.close()
            self._link = None
            self._discard({})
        super().close()

    def _record(self, message: Message) -> None:
        self._discard(message)
        self._demonstration = Demonstration(self.computer)
        self.demonstration = "recording"

    def _review(self, message: Message) -> list[Message]:
        """What was typed goes to the browser in a reply, never into the widget's saved state."""
        if self._demonstration is None:
            return []
        actions = self._demonstration.stop()
        self.demonstration = "review"
        return [{"title": str(action), "typed": action.type == "type"} for action in actions]

    def _keep(self, message: Message) -> str:
        if self._demonstration is None:
            raise UsageError("Nothing is being recorded. Press Record first.")
        self._demonstration.mask(*message["masked"])
        self.trajectory = self._demonstration.save(message["task"])
        self._discard(message)
        return self.trajectory.short_path

    def _discard(self, message: Message) -> None:
        if self._demonstration:
            self._demonstration.stop()
        self._demonstration, self.demonstration = None, "none"
