"""A run as frames: the pointer glides to each target, over a caption. GIF and MP4 share them."""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from cua_nb.screen import Screenshot
from cua_nb.trajectory import words
from cua_nb.trajectory.exporters.job import Job
from cua_nb.trajectory.pictures import MARKER, draw_ring
from cua_nb.trajectory.step import Step

Place = tuple[float, float]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

_BAR = 76
_NARROWEST = 640
_GLIDE, _BEAT, _AIM, _RESULT, _ENDS = 6, 50, 600, 900, 2200
_PAPER, _INK, _FAINT, _RED = "#14171f", "#ffffff", "#a9b1c3", "#ff8a80"
_ARROW = ((0, 0), (0, 17), (4.2, 13.2), (7, 19.5), (9.8, 18.3), (7.1, 12.2), (12.4, 12.2))
_LATIN = ("DejaVuSans.ttf", "Arial Unicode.ttf", "segoeui.ttf")
_CJK = ("NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "msyh.ttc")


class Frame(NamedTuple):
    image: Image.Image
    milliseconds: int


class Film:
    """Frames are made as they are asked for, so a long run needs no more memory than a short one.

    Attributes:
        size: Of every frame. Both sides are even, as video needs.
    """

    def __init__(self, job: Job, widest: int) -> None:
        self._job = job
        width, height = next((step.size for step in job.run if step.size), (1024, 576))
        shown = min(widest, max(_NARROWEST, width)) // 2 * 2
        self._stage = shown, max(2, min(widest, round(height * shown / width)) // 2 * 2)
        self.size = shown, self._stage[1] + _BAR
        self._pointer: Place = shown / 2, self._stage[1] / 2

    def frames(self) -> Iterator[Frame]:
        run = self._job.run
        # The first frame is the preview in a chat, so it shows a screen if there is any.
        opening = self._screen(next(filter(None, (s.before or s.after for s in run)), None), "")
        yield Frame(self._captioned(opening, run.task or "Recorded run", run.model, 0), _ENDS)
        last = opening
        for step in self._job.steps():
            before, after = step.before, step.after
            last = self._screen(before, "No picture of the screen before this step")
            yield from self._acting(step, last, before)
            if after:
                last = self._screen(after, "")
                yield Frame(self._pointed(self._step_captioned(step, last)), _RESULT)
        title = f"{run.status.capitalize()} · {words.run_totals(run)}"
        yield Frame(self._captioned(last, title, run.error or run.answer or "", 1), _ENDS)

    def _acting(self, step: Step, screen: Image.Image, shot: Screenshot | None) -> Iterator[Frame]:
        still = self._step_captioned(step, screen)
        paths = [self._on_stage(action.points, shot) for action in step.actions[:20] if shot]
        for path in filter(None, paths):
            yield from self._glide(still, path[0])
            draw_ring(still, path[0], 16, MARKER)
            if len(path) > 1:
                yield from self._glide(still, path[-1])
                ImageDraw.Draw(still).line(path, MARKER, 3)
                draw_ring(still, path[-1], 16, MARKER)
            yield Frame(self._pointed(still), _AIM)
        if not any(paths):
            yield Frame(self._pointed(still) if shot else still, _AIM if shot else _RESULT)

    def _glide(self, still: Image.Image, goal: Place) -> Iterator[Frame]:
        (x, y), (to_x, to_y) = self._pointer, goal
        for n in range(1, _GLIDE + 1) if goal != self._pointer else ():
            part = 1 - (1 - n / _GLIDE) ** 2
            self._pointer = x + (to_x - x) * part, y + (to_y - y) * part
            yield Frame(self._pointed(still), _BEAT)
        self._pointer = goal

    def _on_stage(self, points: tuple[Place, ...], shot: Screenshot) -> list[Place]:
        (width, height), (room, head) = shot.size, self._stage
        scale = min(room / width, head / height)
        left, top = (room - width * scale) / 2, (head - height * scale) / 2
        inside = [(x, y) for x, y in points if 0 <= x < width and 0 <= y < height]
        return [(left + (x + 0.5) * scale, top + (y + 0.5) * scale) for x, y in inside]

    def _screen(self, shot: Screenshot | None, otherwise: str) -> Image.Image:
        if shot:
            return ImageOps.pad(shot.image, self._stage, Image.Resampling.LANCZOS, _PAPER)
        blank = Image.new("RGB", self._stage, "#232836")
        middle = blank.width / 2, blank.height / 2
        ImageDraw.Draw(blank).text(middle, otherwise, _FAINT, _font(15, False), "mm")
        return blank

    def _step_captioned(self, step: Step, screen: Image.Image) -> Image.Image:
        count = len(self._job.run)
        title = f"{step.index + 1}/{count}  {step}"
        detail = step.error or step.reasoning or " ".join(step.gaps)
        return self._captioned(screen, title, detail, (step.index + 1) / count, bool(step.error))

    def _captioned(
        self, screen: Image.Image, title: str, detail: str, done: float, bad: bool = False
    ) -> Image.Image:
        image = Image.new("RGB", self.size, _PAPER)
        image.paste(screen)
        draw, top = ImageDraw.Draw(image), screen.height
        if done:
            draw.rectangle((0, top, image.width * done, top + 2), MARKER)
        _write(draw, (16, top + (26 if detail else 39)), title, 19, _INK, image.width - 32)
        _write(draw, (16, top + 54), detail, 14, _RED if bad else _FAINT, image.width - 32)
        return image

    def _pointed(self, still: Image.Image) -> Image.Image:
        image, (x, y) = still.copy(), self._pointer
        image.paste(_arrow(), (round(x) - 2, round(y) - 2), _arrow())
        return image


def _write(
    draw: ImageDraw.ImageDraw, at: Place, text: str, size: int, colour: str, room: int
) -> None:
    """On one line, with as much as fits."""
    text = " ".join(text[:400].split())
    font = _font(size, bool(re.search("[\u2e80-\ud7af]", text)))
    if font.getlength(text) > room:
        widths = itertools.accumulate(map(font.getlength, text))
        text = text[: sum(width <= room - size for width in widths)].rstrip() + "…"
    draw.text(at, text, colour, font, "lm")


@functools.cache
def _font(size: int, cjk: bool) -> Font:
    """Pillow's own font has only Latin letters, so the system's come first."""
    for name in (*_CJK, *_LATIN) if cjk else _LATIN:
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


@functools.cache
def _arrow() -> Image.Image:
    large = Image.new("RGBA", (96, 128), "#ffffff00")
    outline = [(8 + x * 5.5, 8 + y * 5.5) for x, y in _ARROW]
    draw = ImageDraw.Draw(large)
    draw.polygon(outline, "black")
    draw.line([*outline, *outline[:2]], "white", 7, "curve")
    return large.reduce(4)
