"""Steps and runs in words, the same in every view."""

from cua_nb.trajectory.step import Step
from cua_nb.trajectory.trajectory import Trajectory
from cua_nb.usage import Usage

_FLAGS = {"no_effect": "changed nothing", "unsettled": "screen never settled"}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 0.995:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def spending(usage: Usage) -> list[str]:
    """Tokens and cost; nothing for a step that used neither."""
    if usage == Usage():
        return []
    cost = (
        "cost unknown" if usage.cost is None else f"${usage.cost:.{2 if usage.cost >= 1 else 4}f}"
    )
    return [plural(usage.total_tokens, "token"), cost]


def figures(step: Step) -> str:
    return " · ".join([duration(step.timing.total), *spending(step.usage)])


def totals(count: int, seconds: float | None, usage: Usage) -> str:
    time = [] if seconds is None else [duration(seconds)]
    return " · ".join([plural(count, "step"), *time, *(spending(usage) or ["no tokens", "$0"])])


def run_totals(trajectory: Trajectory) -> str:
    end = trajectory.end
    return totals(len(trajectory), end.seconds if end else None, trajectory.usage)


def badges(step: Step) -> list[str]:
    """What sets this step apart."""
    found = [_FLAGS[flag] for flag in step.flags]
    if step.actor != "model":
        found.append("by you" if step.actor == "person" else "replayed")
    if step.review in ("edited", "rejected"):
        found.append(step.review)
    if step.safety_checks:
        found.append("safety check")
    if step.dropped:
        found.append("asked again")
    return found


def remarks(step: Step) -> list[str]:
    """What people said and changed at this step."""
    found = [f"Hint: {hint}" for hint in step.trajectory.hints.get(step.index, ())]
    found += [f"Safety check: {check}" for check in step.safety_checks]
    found += step.verdicts
    return [*found, f"The model had asked: {step.original}"] if step.original else found
