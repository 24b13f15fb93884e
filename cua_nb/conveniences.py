"""The methods of lower layers that reach upward. This is the only place where imports may."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cua_nb.agent.run import Run
    from cua_nb.computers.computer import Computer
    from cua_nb.replay.ask import Answers
    from cua_nb.trajectory.step import Step
    from cua_nb.trajectory.trajectory import Trajectory


def show_computer(computer: "Computer") -> None:
    from cua_nb.notebook.viewer import Viewer

    Viewer(computer).show()


def show_run(run: "Run") -> None:
    from cua_nb.notebook.run_view import RunView

    RunView(run).show()


def show_trajectory(trajectory: "Trajectory") -> None:
    from cua_nb.notebook.stepper import Stepper

    Stepper(trajectory).show()


def compare(first: "Trajectory", second: "Trajectory") -> object:
    from cua_nb.notebook.comparison import Comparison

    return Comparison(first, second)


def replay(trajectory: "Trajectory", computer: "Computer", **options: Any) -> Awaitable["Run"]:
    from cua_nb.replay.replay import replay

    return replay(trajectory, computer, **options)


def fork(
    trajectory: "Trajectory", n: int, computer: "Computer | None", **options: Any
) -> Awaitable["Run"]:
    from cua_nb.replay.replay import fork

    return fork(trajectory, n, computer, **options)


def ask(step: "Step", models: Any, n: int, **options: Any) -> Awaitable["Answers"]:
    from cua_nb.replay.ask import ask

    return ask(step, models, n, **options)


def to_python(trajectory: "Trajectory") -> str:
    from cua_nb.replay.code import to_python

    return to_python(trajectory)
