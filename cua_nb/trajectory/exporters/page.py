"""One HTML file with the notebook's stepper in it. js/src/player reads what this writes."""

import base64
import hashlib
import html
import json
from importlib import resources
from typing import IO

from cua_nb.actions import shorten
from cua_nb.screen import Screenshot, encode
from cua_nb.trajectory import step_data
from cua_nb.trajectory.exporters.job import Job

_LARGEST_PNG = 100_000
_LARGEST_WEBP_SIDE = 16_383

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src blob: data:; \
style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>{title}</title>
<link rel="icon" href="data:,">
<body>
<noscript><h1>{title}</h1><ol>{steps}</ol><p>Allow JavaScript to see the screens.</p></noscript>
"""


def write(job: Job, file: IO[bytes]) -> None:
    run = job.run
    script = (resources.files("cua_nb") / "assets/player.js").read_text(encoding="utf-8")
    head = _HEAD.format(
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        title=html.escape(shorten(run.task or run.model, 100)),
        steps="".join(f"<li>{html.escape(str(step))}" for step in run),
    )
    file.write(head.encode())

    written: set[str | None] = set()

    def add_pictures(*names: str | None) -> None:
        for name in names:
            if name not in written and (shot := run.image(name)):
                file.write(_data(f"picture-{name}", base64.b64encode(_compact(shot)).decode()))
            written.add(name)

    steps = []
    for step in job.steps():
        names = {"before": step.before_image, "after": step.after_image, "seen": step.seen_image}
        add_pictures(*names.values())
        steps.append(
            {
                "summary": step_data.summary(step),
                "detail": step_data.detail(step) | {"hasRaw": False},
                "text": step_data.searchable(step),
                "pictures": names,
            }
        )
    evidence = run.end.evidence if run.end else {}
    add_pictures(*evidence.values())
    traits = step_data.traits(run)
    traits["state"]["path"] = ""
    everything = {"traits": traits, "steps": steps, "evidence": evidence}
    file.write(_data("run", everything | {"chart": step_data.chart(run)}))
    file.write(f"<script>{script}</script>\n".encode())


def _data(name: str, value: object) -> bytes:
    """With no "<" in it, no text can end the element."""
    text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>\n'.encode()


def _compact(shot: Screenshot) -> bytes:
    """Plain screens stay exact. Busy ones would make a page too large to send."""
    if len(shot.png) <= _LARGEST_PNG or max(shot.size) > _LARGEST_WEBP_SIDE:
        return shot.png
    return min(shot.png, encode(shot.image, "WEBP", quality=85, method=2), key=len)
