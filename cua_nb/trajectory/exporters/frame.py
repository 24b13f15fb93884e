"""Steps and runs as pandas tables."""

from typing import TYPE_CHECKING, Any

from cua_nb.errors import import_extra
from cua_nb.trajectory.runs import Runs, Summary
from cua_nb.trajectory.step import Step
from cua_nb.trajectory.trajectory import Trajectory

if TYPE_CHECKING:
    from pandas import DataFrame

_STEP_COLUMNS = {
    **dict.fromkeys(("type", "description"), "string"),
    **dict.fromkeys(("x", "y"), "float64"),
    **dict.fromkeys(("text", "keys"), "string"),
    "actions": "int64",
    **dict.fromkeys(("actor", "target", "reasoning", "output", "error", "gaps"), "string"),
    **dict.fromkeys(("seconds", "model_seconds", "cost"), "float64"),
    **dict.fromkeys(("input_tokens", "output_tokens", "cached_tokens"), "int64"),
}


def step_frame(trajectory: Trajectory) -> "DataFrame":
    pandas = import_extra("pandas", "lab")
    index = pandas.Index([step.index for step in trajectory], name="step", dtype="int64")
    frame: DataFrame = pandas.DataFrame(map(_row, trajectory), index, list(_STEP_COLUMNS))
    return frame.astype(_STEP_COLUMNS)


def run_frame(runs: Runs) -> "DataFrame":
    rows = [(runs.name(index), *runs.summary(index)) for index in range(len(runs))]
    columns = ["name", *Summary._fields]
    frame: DataFrame = import_extra("pandas", "lab").DataFrame(rows, columns=columns)
    kinds = {"steps": "Int64"} | dict.fromkeys(("score", "seconds", "cost"), "float64")
    return frame.astype(kinds).rename_axis("run")


def _row(step: Step) -> dict[str, Any]:
    action: Any = step.action
    return {
        "type": action.type,
        "description": str(step),
        **{name: v for name in "xy" if isinstance(v := getattr(action, name), int | float)},
        "text": action.text,
        "keys": "+".join(action.keys or ()) or None,
        "actions": len(step.actions),
        "actor": step.actor,
        "target": step.target,
        "reasoning": step.reasoning,
        "output": step.output,
        "error": step.error,
        "gaps": " ".join(step.gaps) or None,
        "seconds": step.timing.total if step.timed else None,
        "model_seconds": step.timing.model if step.timed else None,
        **vars(step.usage),
    }
