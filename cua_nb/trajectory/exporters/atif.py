"""ATIF 1.6, with the calls of Harbor's computer-1 agent. Pictures go in a folder beside it."""

import hashlib
from importlib import metadata
from typing import IO, Any

from pydantic_core import to_json

from cua_nb import actions
from cua_nb.actions import PIXELS_PER_NOTCH, Action
from cua_nb.trajectory.exporters.job import Job
from cua_nb.trajectory.step import Step
from cua_nb.usage import Usage

Json = dict[str, Any]


def write(job: Job, file: IO[bytes]) -> None:
    run, pictures = job.run, _Pictures(job)
    steps: list[Json] = []
    if run.start.instructions:
        steps.append({"source": "system", "message": run.start.instructions})
    screen = run[0].before_image if len(run) else None
    steps.append({"source": "user", "message": pictures.beside(run.task, screen)})
    for step in job.steps():
        steps += [{"source": "user", "message": hint} for hint in run.hints.get(step.index, ())]
        steps.append(_step(step, pictures, step.before_image != screen))
        screen = step.after_image
    steps += [{"source": "user", "message": hint} for hint in run.hints.get(len(run), ())]
    if run.answer:
        steps.append({"source": "agent", "message": run.answer})

    ending = {"status": run.status, "error": run.error, "score": run.score}
    ending["seconds"] = run.end.seconds if run.end else None
    document = {
        "schema_version": "ATIF-v1.6",
        "session_id": hashlib.sha256(to_json(steps)).hexdigest()[:32],
        "agent": {"name": "cua_nb", "version": metadata.version("cua-nb"), "model_name": run.model},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": _metrics(run.usage, "total_") | {"total_steps": len(steps)},
        "extra": {"cua_nb": _known(ending)},
    }
    file.write(to_json(document, indent=2, inf_nan_mode="null") + b"\n")


class _Pictures:
    def __init__(self, job: Job) -> None:
        self._run = job.run
        self._folder = job.path.with_name(f"{job.path.stem.removesuffix('.atif')}_images")
        self._paths: dict[str | None, str] = {}

    def beside(self, text: str, name: str | None) -> str | list[Json]:
        """A message of this text and this picture."""
        if name not in self._paths:
            if not (shot := self._run.image(name)):
                return text
            self._folder.mkdir(exist_ok=True)
            (self._folder / f"{shot.digest}.png").write_bytes(shot.png)
            self._paths[name] = f"{self._folder.name}/{shot.digest}.png"
        image = {"type": "image", "source": {"media_type": "image/png", "path": self._paths[name]}}
        return [{"type": "text", "text": text}, image] if text else [image]


def _step(step: Step, pictures: _Pictures, new_screen: bool) -> Json:
    calls = [
        {"tool_call_id": f"call_{step.index + 1}_{number}", **_call(action)}
        for number, action in enumerate(step.actions, 1)
    ]
    content = pictures.beside(step.output or step.error or "", step.after_image)
    ours = {"actor": step.actor, "target": step.target, "error": step.error, "review": step.review}
    return _known(
        {
            "source": "agent",
            "message": pictures.beside(step.reasoning, step.before_image if new_screen else None),
            "tool_calls": calls,
            "observation": {
                "results": [{"source_call_id": calls[-1]["tool_call_id"], "content": content}]
            },
            "metrics": _metrics(step.usage) or None,
            "extra": {"cua_nb": _known(ours | {"gaps": " ".join(step.gaps) or None})},
        }
    )


def _call(action: Action) -> Json:
    if isinstance(action, actions.FunctionCall):
        return {"function_name": action.name, "arguments": action.arguments}
    fields = action.model_dump(mode="json", exclude_defaults=True) | {"type": action.type}
    if isinstance(action, actions.Imported):
        fields = action.arguments | {"type": action.type}
    elif isinstance(action, actions.Click) and action.button == "left" and action.count > 1:
        fields["type"] = "double_click" if fields.pop("count") == 2 else "triple_click"
    elif isinstance(action, actions.Move):
        fields["type"] = "mouse_move"
    elif isinstance(action, actions.Scroll):
        for axis in "xy":
            fields[f"scroll_{axis}"] = fields.pop(f"d{axis}", 0) * PIXELS_PER_NOTCH
    elif isinstance(action, actions.Drag):
        ends = (*action.path[0], *action.path[-1])
        fields |= dict(zip(("x", "y", "end_x", "end_y"), ends, strict=True))
    elif isinstance(action, actions.Keypress) and action.hold:
        fields |= {"type": "hold_key", "duration": fields.pop("hold")}
    elif isinstance(action, actions.Wait):
        fields["duration"] = fields.pop("seconds", action.seconds)
    elif isinstance(action, actions.Zoom):
        fields["zoom_region"] = fields.pop("region")
    return {"function_name": "computer_action", "arguments": fields}


def _metrics(usage: Usage, prefix: str = "") -> Json:
    tokens = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "cached_tokens": usage.cached_tokens,
    }
    figures = (tokens if usage.total_tokens else {}) | _known({"cost_usd": usage.cost})
    return {prefix + name: value for name, value in figures.items()}


def _known(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
