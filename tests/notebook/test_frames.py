"""What crosses the widget's connection, replayed onto a picture as the browser would."""

import asyncio
import io

import numpy as np
import pytest
from PIL import Image

from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.notebook.frames import FrameStream
from tests.support.board import until


class Browser:
    def __init__(self):
        self.screen = Framebuffer()
        self.screen.resize(1024, 768)
        self.stream = FrameStream(self.screen, self._receive, lambda: self.blocked)
        self.picture = Image.new("RGB", (1024, 768), "red")
        self.frames = []
        self.acknowledging, self.blocked = True, False
        self._random = np.random.default_rng(1)

    def paint(self, x, y, width, height):
        self.screen.paint([(x, y, self._random.integers(0, 1 << 24, (height, width), np.uint32))])

    def exact(self):
        return self.picture.tobytes() == self.screen.snapshot().image.tobytes()

    def _receive(self, message, buffers):
        images = [
            Image.frombytes("RGBA", at[2:], data)
            if message["raw"]
            else Image.open(io.BytesIO(data))
            for data, at in zip(buffers, message["at"], strict=True)
        ]
        self.frames.append([(image.format, image.size) for image in images])
        for image, (x, y, width, height) in zip(images, message["at"], strict=True):
            self.picture.paste(image.resize((width, height)), (x, y))
        if self.acknowledging:
            asyncio.get_running_loop().call_soon(self.stream.acknowledge, message["number"])


@pytest.fixture
async def browser():
    browser = Browser()
    browser.stream.start()
    await until(lambda: len(browser.frames) == 1)
    browser.frames.clear()
    yield browser
    browser.stream.stop()


async def test_small_changes_go_exactly_and_motion_is_made_exact_once_still(browser):
    browser.paint(10, 20, 30, 40)
    await until(browser.exact)
    browser.paint(10, 20, 200, 100)
    await until(browser.exact)
    browser.paint(0, 0, 800, 600)
    await until(browser.exact)
    await asyncio.sleep(0.3)
    assert browser.frames == [
        [(None, (30, 40))],
        [("PNG", (200, 100))],
        [("JPEG", (800, 600))],
        [("PNG", (800, 600))],
    ]


async def test_at_most_two_frames_are_outstanding_and_nothing_is_lost(browser):
    browser.acknowledging = False
    for n in range(40):
        browser.paint(20 * n, 15 * n, 30, 30)
        await asyncio.sleep(0.005)
    assert len(browser.frames) == 2
    browser.acknowledging = True
    browser.stream.acknowledge(3)
    await until(browser.exact)


async def test_a_blocked_kernel_still_sends_small_frames(browser):
    browser.acknowledging, browser.blocked = False, True
    while len(browser.frames) < 4:
        browser.paint(0, 0, 30, 30)
        await asyncio.sleep(0.02)
    assert browser.frames[2:4] == [[("JPEG", (512, 384))]] * 2


async def test_a_hidden_viewer_does_not_even_listen(browser):
    browser.stream.stop()
    await asyncio.sleep(0.05)
    browser.paint(0, 0, 30, 30)
    await asyncio.sleep(0.05)
    assert (browser.frames, len(browser.screen.changes)) == ([], 0)
