"""Read a screen's text, going over only what differs from the screen read before."""

import threading

from cua_nb.models.grounding.ocr import engine, layout
from cua_nb.models.grounding.ocr.engine import Line
from cua_nb.screen import Mask, Pixels, Rect

_MARGIN = 16
_SMALLEST = 5
"""Text is at least this many pixels high."""


class Reader:
    """Safe on any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pixels: Pixels | None = None
        self._lines: list[Line] = []

    def read(self, pixels: Pixels) -> list[Line]:
        """Every line, in reading order."""
        with self._lock:
            unread, kept = layout.ink(pixels), []
            if self._pixels is not None and self._pixels.shape == pixels.shape:
                changed = self._pixels != pixels
                unread &= changed
                for line in self._lines:
                    if changed[line.box.slices].any():
                        unread[line.box.slices] = True
                    else:
                        kept.append(line)
            areas, kept = _whole_lines(unread, kept)
            found = [line for area in areas for line in _read(pixels, area)]
            self._pixels, self._lines = pixels, _in_reading_order(kept + found)
            return self._lines


def _whole_lines(unread: Mask, known: list[Line]) -> tuple[list[Rect], list[Line]]:
    """Areas to read that cut through no known line, and the lines that lie outside them."""
    while True:
        areas = [area for area in layout.islands(unread) if layout.height(area) >= _SMALLEST]
        cut = [line for line in known if any(layout.overlap(_spine(line), a) for a in areas)]
        if not cut:
            return areas, known
        for line in cut:
            unread[line.box.slices] = True
        known = [line for line in known if line not in cut]


def _spine(line: Line) -> Rect:
    """Where a line would go on. Its box is too tall for that: it touches the next line's."""
    return layout.grown(line.box, _MARGIN, -(layout.height(line.box) // 3))


def _read(pixels: Pixels, area: Rect) -> list[Line]:
    """The margin helps the detector; what it shows of other lines is left out."""
    lines = engine.load().read(pixels, layout.grown(area, _MARGIN, _MARGIN))
    return [line for line in lines if layout.contains(area, layout.centre(line.box))]


def _in_reading_order(lines: list[Line]) -> list[Line]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: layout.centre(line.box)[1]):
        if rows and layout.same_row(rows[-1][0].box, line.box):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.box.left)]
