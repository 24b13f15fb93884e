"""What an agent hands to each of its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cua_nb.agent.hooks import Hooks
from cua_nb.agent.tools import FunctionTool
from cua_nb.computers.computer import Computer
from cua_nb.models.base import Model
from cua_nb.screen import Rect


@dataclass(frozen=True)
class Setup:
    model: Model
    computer: Computer | None
    tools: Mapping[str, FunctionTool]
    hooks: Hooks
    instructions: str
    trajectory_dirs: Sequence[Path]
    screenshot_delay: float
    most_images: int | None
    max_steps: int | None
    blackout: tuple[Rect, ...]
