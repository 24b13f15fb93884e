"""The RFB parser, on any valid stream and on any damaged one."""

import asyncio
import contextlib
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.rfb.driver import RfbDriver
from cua_nb.computers.rfb.wire import Wire
from cua_nb.errors import ComputerUnavailable

WIDTH, HEIGHT = 24, 16
INIT = struct.pack(">HH16xI", WIDTH, HEIGHT, 1) + b"x"
HELLO = b"RFB 003.008\n\1\1\0\0\0\0" + INIT
CLOSED = "The screen's server closed the connection."


class Nowhere:
    """A writer, and its transport."""

    transport = property(lambda self: self)
    write = abort = lambda *args: None


def play(stream, piece=1 << 30):
    """Feed a server's whole side, in pieces. Returns the screen and why the connection ended."""

    async def feed(reader):
        for start in range(0, len(stream), piece):
            reader.feed_data(stream[start : start + piece])
            await asyncio.sleep(0)
        reader.feed_eof()

    async def main():
        reader, screen = asyncio.StreamReader(), Framebuffer()
        driver = RfbDriver(Wire(reader, Nowhere()), screen)
        feeding = asyncio.create_task(feed(reader))
        try:
            await driver.log_in()
            with contextlib.suppress(ComputerUnavailable):
                await driver.show()
            await driver._listening  # Raises whatever the parser did not expect.
        finally:
            await feeding
        return screen, driver.lost.result()

    return asyncio.run(main())


def update(*rectangles):
    return struct.pack(">BxH", 0, len(rectangles)) + b"".join(rectangles)


def rectangle(x, y, width, height, encoding, body=b""):
    return struct.pack(">HHHHi", x, y, width, height, encoding) + body


@st.composite
def sessions(draw):
    """A valid stream after the handshake, and the picture that it should leave."""
    picture, packer = np.zeros((HEIGHT, WIDTH), np.uint32), zlib.compressobj()
    stream = b""
    for _ in range(draw(st.integers(1, 4))):
        parts = []
        for kind in draw(st.lists(st.sampled_from([0, 1, 6, -239, -223]), max_size=5)):
            w, h = draw(st.integers(0, picture.shape[1])), draw(st.integers(0, picture.shape[0]))
            places = st.tuples(
                st.integers(0, picture.shape[1] - w), st.integers(0, picture.shape[0] - h)
            )
            x, y = draw(places)
            patch = np.random.default_rng(draw(st.integers(0, 9))).integers(
                0, 1 << 32, (h, w), "u4"
            )
            body = patch.tobytes()
            if kind == -223:
                picture = np.zeros((h := h + 1, w := w + 1), np.uint32)
                body = b""
            elif kind == -239:
                body += bytes((w + 7) // 8 * h)
            else:
                if kind == 1:
                    left, top = draw(places)
                    patch = picture[top : top + h, left : left + w].copy()
                    body = struct.pack(">HH", left, top)
                elif kind == 6:
                    packed = packer.compress(body) + packer.flush(zlib.Z_SYNC_FLUSH)
                    body = struct.pack(">I", len(packed)) + packed
                picture[y : y + h, x : x + w] = patch & 0xFFFFFF
            parts.append(rectangle(x, y, w, h, kind, body))
        stream += update(*parts) + draw(st.sampled_from([b"", b"\2", b"\3\0\0\0\0\0\0\2hi"]))
    return stream, picture


@given(sessions(), st.sampled_from([7, 64, 1 << 20]))
def test_any_valid_stream_paints_its_picture(session, piece):
    stream, picture = session
    screen, reason = play(HELLO + stream, piece)
    assert reason == CLOSED
    assert np.array_equal(screen.snapshot().pixels, picture)


@settings(max_examples=200)
@given(sessions(), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1))
def test_a_damaged_stream_only_ends_the_connection(session, damage):
    stream = bytearray(session[0])
    for place, value in damage:
        stream[place % len(stream)] = value
    assert play(HELLO + bytes(stream))[1].startswith(("The VNC ", CLOSED))


@given(st.integers(0, 31), st.binary(max_size=40), st.booleans())
def test_any_clipboard_message_is_survived(flags, body, packed):
    body = bytes([flags, 0, 0, 1]) + (zlib.compress(body) if packed else body)
    message = struct.pack(">B3xi", 3, -len(body)) + body
    assert play(HELLO + message)[1] in (CLOSED, "The VNC server sent damaged data.")


@given(st.sampled_from([b"003.003", b"003.007", b"003.008", b"003.889"]), st.binary(max_size=8))
def test_any_cut_off_handshake_is_an_expected_error(version, rest):
    with pytest.raises((ComputerUnavailable, EOFError)):
        play(b"RFB " + version + b"\n" + rest)


@pytest.mark.parametrize("hello", [b"RFB 003.003\n\0\0\0\1", b"RFB 003.007\n\2\x10\1"])
def test_older_versions(hello):
    assert play(hello + INIT)[0].size == (WIDTH, HEIGHT)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (update(rectangle(20, 0, 5, 1, 0)), "outside its own screen"),
        (update(rectangle(0, 0, 65535, 65535, -223)), "the most is 8192×8192"),
        (update(rectangle(0, 0, 1, 1, 6, b"\xff\xff\xff\xff")), "announced 4,294,967,295 bytes"),
        (
            update(rectangle(0, 0, 1, 1, 6, b"\0\0\0\x1d" + zlib.compress(bytes(8000)) * 2)),
            "length",
        ),
        (update(rectangle(0, 0, 1, 1, 7)), "encoding 7"),
        (b"\3\0\0\0\x7f\xff\xff\xff", "announced"),
    ],
)
def test_limits(message, reason):
    assert reason in play(HELLO + message)[1]
