"""The model that both agents run on page.html. It imports neither."""

import asyncio
import io
import itertools
import time

from PIL import Image


def page_of(png):
    red, green, blue = Image.open(io.BytesIO(png)).convert("RGB").getpixel((830, 300))
    return green * 256 + blue if red == 40 else None


class Clicker:
    """Clicks `steps` times. The page answers each click after `delay` seconds."""

    def __init__(self, steps, latency=0, delay=0):
        self.steps, self.latency = steps, latency
        self.point = 100 + round(delay * 100), 300
        self._asked, self._answered, self._seen = [], [], {}

    async def decide(self, clicks_so_far, png):
        """Returns where to click, or `None` at the end."""
        self._asked.append(time.perf_counter())
        if self.steps < 20:
            self._seen[clicks_so_far] = png  # The last look at a step is the one that is acted on.
        await asyncio.sleep(self.latency)
        self._answered.append(time.perf_counter())
        return self.point if clicks_so_far < self.steps else None

    def report(self):
        pages = [page_of(png) for png in self._seen.values()]
        return {
            "gaps": [b - a for a, b in zip(self._answered, self._asked[1:], strict=False)],
            "stale": sum(page != pages[0] + n for n, page in zip(itertools.count(), pages)),
            "extra": len(self._asked) - self.steps - 1,
        }
