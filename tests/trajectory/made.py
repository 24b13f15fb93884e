"""Small runs, made for tests. Each screen is one shade of grey, so that it can be told apart."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from cua_nb import Screenshot, Step
from cua_nb.actions import Click, Drag, FunctionCall, Keypress, Scroll, Type
from cua_nb.trajectory.log import End, Hint, Start
from cua_nb.trajectory.step import Timing
from cua_nb.trajectory.store import Store
from cua_nb.usage import Usage

SAMPLES = Path(__file__).parents[3] / "shared/trajectories"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples are not here")

ACTIONS = (
    Click(x=150, y=40, count=2),
    Type(text="Dear Ada"),
    Scroll(x=10, y=20, dy=-3),
    Drag(path=((10, 10), (50, 50), (190, 90))),
    Keypress(keys="ctrl+s"),
    FunctionCall(name="look_up", arguments={"status": "Ada", "n": 1}),
)


def screen(grey, size=(200, 100)):
    return Screenshot.from_image(Image.new("RGB", size, (grey,) * 3))


def shade(shot):
    return shot and shot.image.getpixel((0, 0))[0]


def shades(run):
    return [(shade(step.before), shade(step.after)) for step in run]


def titles(run):
    return [str(step) for step in run]


def write(path, content):
    """Bytes or text as they are, a number as that screen, anything else as JSON or its lines."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, int):
        content = screen(content).png
    elif isinstance(content, list | dict):
        values = content if path.suffix == ".jsonl" else [content]
        content = "".join(json.dumps(value) + "\n" for value in values)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(folder):
    return Path(shutil.make_archive(f"{Path(folder).name}-packed", "zip", folder))


def osworld(folder, *actions, score=None, **fields):
    lines = []
    for number, action in enumerate(actions, 1):
        name = write(f"{folder}/step_{number}.png", number).name
        lines.append({"step_num": number, "action": action, "screenshot_file": name, **fields})
    if score is not None:
        write(f"{folder}/result.txt", f"{score}\n")
    return write(f"{folder}/traj.jsonl", lines).parent


def recorded(task="Write to Ada", actions=ACTIONS, parent="runs", end=True):
    """A `Store` that holds a run of ours."""
    store = Store(Start(task=task, model="tester", instructions="Be kind to Ada"), [Path(parent)])
    for index, action in enumerate(actions):
        if index == 1:
            store.add(Hint(index=1, text="Ask Ada"))
        request = {"model": "tester", "messages": [task, *["Ada?"] * index]}
        store.add(
            Step(
                index=index,
                actions=(action,),
                reasoning=f"Thought {index} about Ada",
                size=(200, 100),
                usage=Usage(100, 10, 5, 0.25),
                timing=Timing(model=1, action=0.5),
                before_image=store.add_image(screen(20 * index)),
                after_image=store.add_image(screen(20 * index + 20)),
                exchange_ids=(store.add_exchange(request, {"text": "Ada"}),),
            )
        )
    if end:
        usage = store.trajectory.usage
        store.add(End(status="completed", answer="Sent to Ada", usage=usage, seconds=9))
    return store
