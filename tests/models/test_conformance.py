"""Every dialect, through litellm and a strict stand-in, onto the real desktop."""

import asyncio
import json

import pytest

from cua_nb import Computer, ComputerAgent
from tests.models.speakers import SPEAKERS

# Covers the screen, prints each button and key, and repaints so that the loop need not wait.
WITNESS = """
import json
from Xlib import X, display
d = display.Display()
s = d.screen()
w = s.root.create_window(0, 0, s.width_in_pixels, s.height_in_pixels, 0, s.root_depth,
    override_redirect=True, background_pixel=0, event_mask=X.ButtonPressMask | X.KeyPressMask)
w.map(); d.sync(); w.set_input_focus(X.RevertToParent, X.CurrentTime); d.sync()
log, pen, n = open("events", "a", buffering=1), w.create_gc(), 0
while True:
    e = d.next_event()
    if e.type == X.ButtonPress:
        print(json.dumps([e.detail, e.root_x, e.root_y]), file=log)
    elif e.type == X.KeyPress:
        print(json.dumps([chr(d.keycode_to_keysym(e.detail, 0))]), file=log)
    n += 1
    pen.change(foreground=n * 0x3F5A77 & 0xFFFFFF)
    w.fill_rectangle(pen, 0, 0, 100, 100); d.flush()
"""


@pytest.mark.timeout(400)
@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080), (2560, 1600), (800, 1280)], ids=str)
async def test_input_arrives_where_each_model_meant_it(size):
    target = size[0] * 7 // 8 + 1, size[1] * 2 // 3 + 1
    async with Computer(display="{}x{}".format(*size)) as computer:
        await computer.write_text("witness.py", WITNESS)
        await computer.shell("setsid python3 witness.py >/dev/null 2>&1 &")
        while (await computer.shell("test -e events")).returncode:
            await asyncio.sleep(0.05)
        for name, speaker in SPEAKERS.items():
            await computer.shell(": > events")
            pointed = [speaker.aimed(ask, target, size) for ask in (speaker.click, speaker.scroll)]
            with speaker.stand_in([*pointed, speaker.type("hi"), speaker.done]) as vendor:
                _repeat_on_reask(vendor)
                run = await ComputerAgent(speaker.model, [computer], **vendor.options).start("Go.")
            assert (run.status, run.error, vendor.refusals) == ("completed", None, []), name
            await computer.shell("timeout 20 sh -c 'until grep -q i events; do sleep .02; done'")
            lines = (await computer.read_text("events")).splitlines()
            (button, x, y), *wheel, h, i = map(json.loads, lines)
            assert button == 1 and max(abs(x - target[0]), abs(y - target[1])) <= 2, name
            assert 3 <= len(wheel) <= 6 and all(turn == [5, x, y] for turn in wheel), name
            assert h + i == ["h", "i"], name


def _repeat_on_reask(vendor):
    """The loop asks again when a repaint is late. Like a model, answer by the turns so far."""
    script = vendor.replies

    def reply(body):
        turns = body.get("messages") or body.get("contents") or body["input"]
        taken = sum(
            turn.get("role") in ("assistant", "model") or turn.get("type") == "computer_call"
            for turn in turns
        )
        return script[taken](body) if callable(script[taken]) else script[taken]

    vendor.replies = [reply] * 20
