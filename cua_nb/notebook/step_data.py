"""Answers to the stepper's questions about a trajectory. js/protocol.ts has their types."""

import functools
import json
import math
from typing import Any

from cua_nb.actions import shorten
from cua_nb.errors import TrajectoryError
from cua_nb.screen import Screenshot
from cua_nb.trajectory import pictures, words
from cua_nb.trajectory.step import Step
from cua_nb.trajectory.trajectory import Trajectory

Json = dict[str, Any]

_THUMBNAIL = 240
_BARS = 200
_MOST_RAW = 200_000


def summary(step: Step) -> Json:
    return {
        "number": step.index + 1,
        "title": str(step),
        "text": shorten(" ".join([*words.remarks(step), step.reasoning, step.output or ""]), 240),
        "error": step.error and shorten(step.error, 240),
        "figures": words.figures(step),
        "badges": words.badges(step),
        "points": step.action.points[:: max(1, len(step.action.points) // 100)],
        "size": step.size,
    }


def detail(step: Step) -> Json:
    """Why did it miss?"""
    facts = {}
    if points := step.action.points:
        facts["On the screen"] = " → ".join(map(str, dict.fromkeys([points[0], points[-1]])))
    if step.model_point:
        facts["The model said"] = "({:g}, {:g})".format(*step.model_point)
    if step.size and step.seen_size:
        scale = step.seen_size[0] / step.size[0]
        facts["The model saw"] = "{}×{} of {}×{}, scale {:.3g}".format(
            *step.seen_size, *step.size, scale
        )
    before, after = step.before, step.after
    if before and after and before.size == after.size:
        changed = before.pixels != after.pixels
        facts["Changed"] = f"{words.plural(int(changed.sum()), 'pixel')} ({changed.mean():.1%})"
    if step.usage.total_tokens:
        usage = step.usage
        sent = f"{usage.input_tokens:,} in ({usage.cached_tokens:,} cached)"
        facts["Tokens"] = f"{sent}, {usage.output_tokens:,} out"
    if step.dropped:
        facts["Dropped"] = f"{step.dropped} stale {'reply' if step.dropped == 1 else 'replies'}"
    if step.review:
        facts["You"] = f"{step.review} it"
    full_text = step.action.get("text", "")
    paragraphs = [*words.remarks(step), step.reasoning, step.output and f"→ {step.output}"]
    return {
        "paragraphs": [*filter(None, paragraphs), *([full_text] if len(full_text) > 120 else [])],
        "error": step.error,
        "facts": list(facts.items()),
        "timing": [[name, took, words.duration(took)] for name, took in step.timing if took],
        "marks": step.marks,
        "hasRaw": bool(step.exchange_ids),
    }


def raw(step: Step) -> list[tuple[str, str]]:
    """The end of a long request is the part that is new."""
    found = []
    for exchange in step.exchanges:
        for part in ("request", "response"):
            text = json.dumps(exchange[part], indent=2, ensure_ascii=False)
            cut = f"… {len(text) - _MOST_RAW:,} characters; step.exchanges has them all\n"
            found.append((part, cut + text[-_MOST_RAW:] if len(text) > _MOST_RAW else text))
    return found


def image(trajectory: Trajectory, index: int, which: str, small: bool) -> bytes:
    """`which` is before, after, seen, difference, or the label of a piece of evidence."""
    shot: Screenshot | None
    if which == "difference":
        before, after = trajectory[index].before, trajectory[index].after
        shot = before and after and pictures.difference(before, after)[0]
    elif which in ("before", "after", "seen"):
        shot = getattr(trajectory[index], which)
    else:
        shot = trajectory.evidence.get(which)
    if shot is None:
        raise TrajectoryError("There is no picture of this.")
    return _thumbnail(shot.png) if small else shot.png


@functools.lru_cache(4)  # One step's after is the next one's before.
def _thumbnail(png: bytes) -> bytes:
    return pictures.jpeg(pictures.scaled(Screenshot(png), _THUMBNAIL), 20_000)


def search(trajectory: Trajectory, query: str) -> list[int]:
    """The positions of steps that hold every word."""
    wanted = query.casefold().split()

    def matches(step: Step) -> bool:
        parts = [str(step), getattr(step.action, "text", None), step.reasoning, step.error]
        parts += [step.output, *words.badges(step), *words.remarks(step)]
        text = " ".join(filter(None, parts)).casefold()
        return all(word in text for word in wanted)

    return [position for position, step in enumerate(trajectory) if matches(step)]


def chart(trajectory: Trajectory) -> list[list[float]]:
    """Bars of model seconds, other seconds and cost. In a long run a bar is its slowest step."""
    steps = list(trajectory)
    width = math.ceil(len(steps) / _BARS) or 1
    bars = []
    for start in range(0, len(steps), width):
        group = steps[start : start + width]
        timing = max((step.timing for step in group), key=lambda t: t.total - t.paused)
        cost = sum(step.usage.cost or 0 for step in group)
        bars.append([timing.model, timing.action + timing.settle, cost])
    return bars
