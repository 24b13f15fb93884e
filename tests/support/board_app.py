"""An X app whose every pixel a test controls. It runs on the desktop, on the system's Python.

A click flashes its spot at once and turns the page after `delay` seconds. The page's number is
the blue channel of the large area. Input goes to ~/board.log, and lines written to /tmp/board
change the app: ``delay S``, ``dead``, ``clock``, ``animate`` or ``rect X Y W H COLOUR``.
"""

import json
import os
import select
import time
from pathlib import Path

from Xlib import X, display

TMP = Path(os.environ.get("TMPDIR", "/tmp"))

screen = display.Display()
window = screen.screen().root.create_window(
    *(0, 0, 1024, 700, 0, 24),
    background_pixel=0xFFFFFF,
    override_redirect=True,
    event_mask=X.ButtonPressMask | X.ButtonReleaseMask | X.KeyPressMask | X.KeyReleaseMask,
)
window.map()
window.set_input_focus(X.RevertToParent, X.CurrentTime)
pen = window.create_gc()
timers = []
state = {"delay": 0.0, "dead": False, "page": 0, "clicks": 0, "keys": 0}


def rect(x, y, width, height, colour):
    pen.change(foreground=colour)
    window.fill_rectangle(pen, x, y, width, height)


def later(seconds, work):
    timers.append((time.monotonic() + seconds, work))


def turn_page(by=1):
    state["page"] += by
    rect(600, 100, 400, 400, 0x40C000 + state["page"] % 2 * 0x800000 + state["page"] % 256)


def tick(n=0):
    rect(900, 20, 8, 12, 0xFFFFFF if n % 2 else 0)
    rect(140, 95, 1, 18, 0xFFFFFF if n % 2 else 0)
    later(0.3, lambda: tick(n + 1))


def animate(n=0):
    rect(300, 550, 120, 120, n * 0x050301 % 0xFFFFFF)
    later(0.015, lambda: animate(n + 1))


def obey(word, *args):
    if word == "rect":
        rect(*map(int, args[:4]), int(args[4], 16))
    elif word in ("delay", "dead"):
        state[word] = float(args[0]) if args else True
    else:
        {"clock": tick, "animate": animate}[word]()


def handle(event, log):
    kinds = {X.ButtonPress: "down", X.ButtonRelease: "up", X.KeyPress: "key", X.KeyRelease: "keyup"}
    if event.type not in kinds:
        return
    entry = {"kind": kinds[event.type], "x": event.event_x, "y": event.event_y}
    entry |= {"button": event.detail, "shift": bool(event.state & X.ShiftMask)}
    entry["behind"] = state["clicks"] != state["page"]
    if "key" in entry["kind"]:
        entry["symbol"] = screen.keycode_to_keysym(event.detail, entry["shift"])
    print(json.dumps(entry), file=log, flush=True)
    if state["dead"]:
        return
    if event.type == X.ButtonPress:
        state["clicks"] += 1
        rect(event.event_x - 10, event.event_y - 10, 20, 20, state["clicks"] % 2 * 0xFF00 + 0x44)
        later(state["delay"], turn_page)
    elif event.type == X.KeyPress:
        state["keys"] += 1
        rect(20 * (state["keys"] % 25), 620, 18, 18, state["keys"] * 0x0A0A0A % 0xC00000)


def main():
    os.mkfifo(TMP / "board")
    orders = os.open(TMP / "board", os.O_RDWR)
    turn_page(0)
    screen.sync()
    with Path.home().joinpath("board.log").open("w") as log:
        while True:
            for timer in [timer for timer in timers if timer[0] <= time.monotonic()]:
                timers.remove(timer)
                timer[1]()
            screen.flush()
            if screen.pending_events():
                handle(screen.next_event(), log)
                continue
            wait = max(0, min(when for when, _ in timers) - time.monotonic()) if timers else None
            if orders in select.select([screen, orders], [], [], wait)[0]:
                for line in os.read(orders, 4096).decode().splitlines():
                    obey(*line.split())
                screen.sync()
                (TMP / "obeyed").touch()


main()
