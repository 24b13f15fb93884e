"""Show the steps of the cua-agent package's own `ComputerAgent`, whose hooks differ from ours."""

import base64
import time
from pathlib import Path
from typing import Any

from cua_nb.agent.messages import text_of
from cua_nb.agent.recorder import Recorder
from cua_nb.notebook import frontend, record
from cua_nb.notebook.stepper import Stepper
from cua_nb.screen import Screenshot
from cua_nb.trajectory.log import End, Ending, Start
from cua_nb.trajectory.readers.cua import SCROLL
from cua_nb.trajectory.readers.values import as_objects, as_usage, paragraphs
from cua_nb.trajectory.readers.vocabulary import Translator
from cua_nb.trajectory.step import Timing
from cua_nb.trajectory.trajectory import Trajectory
from cua_nb.usage import Usage

Json = dict[str, Any]


class CuaAgentCallback:
    """Made by `NotebookCallback.for_cua_agent`. It only watches: cua-agent has no gate.

    Attributes:
        trajectory: The latest run. It stays ``unfinished`` if cua-agent raises.
    """

    trajectory: Trajectory

    def __init__(self, trajectory_dir: str | Path | None = None) -> None:
        self._folders = [Path(trajectory_dir).expanduser().resolve()] if trajectory_dir else []

    async def on_run_start(self, kwargs: Json, old_items: list[Json]) -> None:
        asked = [item for item in as_objects(old_items) if item.get("role") == "user"]
        task = text_of(asked[-1].get("content", "")) if asked else ""
        self._recorder = Recorder(Start(task=task, model=str(kwargs.get("model"))), self._folders)
        self.trajectory = self._recorder.trajectory
        self._scroll = SCROLL.get(str(kwargs.get("agent_loop")))
        self._translator = Translator()
        self._screen: Screenshot | None = None
        self._said, self._usage, self._total = "", Usage(), Usage()
        self._began = self._lap = time.monotonic()
        self._view = Stepper(self.trajectory) if frontend.shows_html() else None
        if self._view:
            self._view.show()

    async def on_usage(self, usage: Json) -> None:
        self._usage += as_usage(usage)
        self._total += as_usage(usage)

    async def on_text(self, item: Json) -> None:
        self._said = paragraphs(self._said, text_of(item.get("content", "")))

    async def on_screenshot(self, screenshot: str | bytes, name: str = "") -> None:
        png = base64.b64decode(screenshot) if isinstance(screenshot, str) else screenshot
        self._screen = Screenshot(png) if png.startswith(b"\x89PNG") else None

    async def on_computer_call_start(self, item: Json) -> None:
        self._before, self._thought = self._screen, self._took()

    async def on_computer_call_end(self, item: Json, result: object) -> None:
        size = self._screen.size if self._screen else None
        (action,) = self._translator.actions([item["action"]], size, self._scroll)
        timing = Timing(model=self._thought, action=self._took())
        step = self._recorder.add_step(
            action,
            self._before,
            self._screen,
            reasoning=self._said,
            usage=self._usage,
            timing=timing,
        )
        self._said, self._usage = "", Usage()
        if self._view:
            self._view.state, self._view.index = self._view.current_state(), step.index
        else:
            print(record.step_line(step))

    async def on_run_end(self, kwargs: Json, old_items: list[Json], new_items: list[Json]) -> None:
        answered = bool(new_items) and new_items[-1].get("role") == "assistant"
        seconds = time.monotonic() - self._began
        status: Ending = "completed" if answered else "stopped"
        end = End(status=status, answer=self._said or None, usage=self._total, seconds=seconds)
        self._recorder.end(end, {})
        if self._view:
            self._view.state = self._view.current_state()
            self._view.complete_record()
        else:
            print(record.end_line(self.trajectory))

    def _took(self) -> float:
        last, self._lap = self._lap, time.monotonic()
        return self._lap - last
