"""A run as Python. Every value goes through `repr`, so recorded text stays text."""

from cua_nb import actions
from cua_nb.actions import Action
from cua_nb.errors import UsageError
from cua_nb.redaction import PLACEHOLDER
from cua_nb.replay.replay import repeatable
from cua_nb.trajectory.trajectory import Trajectory

_METHODS = {"keypress": "key"}
_POSITIONAL = ("x", "y", "path", "text")


def to_python(trajectory: Trajectory, computer: str | None = None) -> str:
    """The checks read the recorded screens, so a temporary run is first saved for good."""
    if computer is not None and not computer.isidentifier():
        raise UsageError(f"computer= takes the name of a variable, not {computer!r}.")
    steps, name = repeatable(trajectory), computer or "replayed"
    path = (trajectory.save() if trajectory.temporary else trajectory).short_path
    secret = any(PLACEHOLDER.search(step.action.get("text", "")) for step in steps)
    names = ["Computer"] * (not computer) + ["Secret"] * secret + ["Trajectory"]
    lines = [f"from cua_nb import {', '.join(names)}", ""]
    lines.append(f"recorded = Trajectory.open({path!r})")
    if not computer:
        size = next((step.size for step in steps if step.size), None)
        display = f"display='{size[0]}x{size[1]}'" if size else ""
        lines.append(f"{name} = Computer({display})")
    lines.append("")
    for step in steps:
        lines.append(f"await recorded[{step.index}].expect({name})")
        if isinstance(step.action, actions.HiddenKeys):
            prompt = f"The {step.action.count} keys of step {step.index + 1}: "
            lines.append(f"await {name}.type(getpass({prompt!r}))")
        else:
            comment = f"  # {step.target[:60]!r}" if step.target else ""
            lines.append(f"await {name}.{_call(step.action)}{comment}")
    if any(isinstance(step.action, actions.HiddenKeys) for step in steps):
        lines.insert(0, "from getpass import getpass\n")
    return "\n".join([*lines, name]) + "\n"


def _call(action: Action) -> str:
    fields = action.model_dump(exclude_defaults=True)
    if isinstance(action, actions.Type) and PLACEHOLDER.search(action.text):
        parts = enumerate(PLACEHOLDER.split(action.text))
        pieces = (f"Secret.named({p!r}).reveal()" if n % 2 else repr(p) for n, p in parts if p)
        return f"type({' + '.join(pieces)})"
    given = [repr(list(v) if k == "path" else v) for k, v in fields.items() if k in _POSITIONAL]
    if "keys" in fields:
        keys = fields.pop("keys")
        chord = repr(list(keys) if "+" in keys else "+".join(keys))
        given.append(f"keys={chord}" if given else chord)
    given += [f"{name}={value!r}" for name, value in fields.items() if name not in _POSITIONAL]
    return f"{_METHODS.get(action.type, action.type)}({', '.join(given)})"
