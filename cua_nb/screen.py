"""Screenshots, and rectangles on them."""

import base64
import hashlib
import io
from functools import cached_property
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from PIL import Image

Pixels = npt.NDArray[np.uint32]
"""Rows of pixels, each ``0x00BBGGRR``, so that one comparison covers all three channels."""

Mask = npt.NDArray[np.bool_]


class Rect(NamedTuple):
    """`right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, point: tuple[int, int], reach: int) -> "Rect":
        x, y = point
        return cls(max(0, x - reach), max(0, y - reach), x + reach + 1, y + reach + 1)

    @classmethod
    def bounding(cls, mask: Mask) -> "Rect | None":
        """The smallest rectangle that holds every true pixel."""
        rows = np.flatnonzero(mask.any(axis=1))
        if not rows.size:
            return None
        columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
        return cls(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def slices(self) -> tuple[slice, slice]:
        """Its index into `Pixels`."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def moved(self, dx: int, dy: int) -> "Rect":
        return Rect(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def union(self, other: "Rect") -> "Rect":
        return Rect(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )


def to_image(pixels: Pixels) -> Image.Image:
    height, width = pixels.shape
    return Image.frombytes("RGB", (width, height), np.ascontiguousarray(pixels).data, "raw", "RGBX")


def to_pixels(image: Image.Image) -> Pixels:
    packed = np.frombuffer(image.convert("RGB").tobytes("raw", "RGBX"), np.uint32)
    return (packed & np.uint32(0xFFFFFF)).reshape(image.height, image.width)


def encode(image: Image.Image, format: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def encode_png(image: Image.Image) -> bytes:
    return encode(image, "PNG", compress_level=2)


class Screenshot:
    """An unchanging picture of a screen, made from pixels or from PNG bytes."""

    def __init__(self, source: Pixels | bytes) -> None:
        self._source = source

    @classmethod
    def from_image(cls, image: Image.Image) -> "Screenshot":
        return cls(to_pixels(image))

    @property
    def image(self) -> Image.Image:
        """A new Pillow image."""
        if isinstance(self._source, bytes):
            return Image.open(io.BytesIO(self._source), formats=["PNG"]).convert("RGB")
        return to_image(self._source)

    @property
    def pixels(self) -> Pixels:
        """Decoded on each use when made from PNG bytes, so that kept screenshots stay small."""
        return to_pixels(self.image) if isinstance(self._source, bytes) else self._source

    @cached_property
    def png(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else encode_png(self.image)

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        if isinstance(self._source, bytes):
            return Image.open(io.BytesIO(self._source), formats=["PNG"]).size
        return self._source.shape[1], self._source.shape[0]

    @cached_property
    def base64(self) -> str:
        return base64.b64encode(self.png).decode()

    @property
    def data_url(self) -> str:
        return f"data:image/png;base64,{self.base64}"

    @cached_property
    def digest(self) -> str:
        """The name of this picture in a trajectory."""
        return hashlib.sha256(self.png).hexdigest()

    def compact(self) -> "Screenshot":
        """The same picture holding only its PNG, for keeping."""
        return self if isinstance(self._source, bytes) else Screenshot(self.png)

    def resized(self, size: tuple[int, int]) -> "Screenshot":
        if size == self.size:
            return self
        return Screenshot(encode_png(self.image.resize(size, Image.Resampling.LANCZOS)))

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        return f"<Screenshot {self.size[0]}×{self.size[1]}>"
