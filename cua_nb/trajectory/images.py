"""Picture files, checked before they are trusted to be screenshots."""

import contextlib
import io
from collections.abc import Iterator
from typing import IO

from PIL import Image

from cua_nb.errors import TrajectoryError
from cua_nb.screen import Screenshot
from cua_nb.trajectory.files import LFS_POINTER, LFS_REMEDY, Entry

MAX_BYTES = 64 << 20
MAX_PIXELS = 50_000_000

Source = Entry | bytes


class BadImage(TrajectoryError):
    """Its message completes a sentence that starts with the picture's name."""


def measure(source: Source) -> tuple[int, int]:
    """Width and height, from the header alone. Raises `BadImage`."""
    with _opened(source) as image:
        return image.size


def load(source: Source) -> Screenshot | None:
    """The picture, or `None` if it is missing or damaged."""
    try:
        data = source if isinstance(source, bytes) else source.read(MAX_BYTES)
        with _opened(data) as image:
            if image.format != "PNG":
                return Screenshot.from_image(image)
            image.verify()
            return Screenshot(data)
    except TrajectoryError:
        return None


@contextlib.contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    too_large = BadImage(
        f"is over the limit of {MAX_BYTES >> 20} MiB or {MAX_PIXELS // 10**6} megapixels"
    )
    if isinstance(source, Entry):
        if (size := source.size) is None:
            raise BadImage("is missing" if source.inside else "lies outside the opened folder")
        if size > MAX_BYTES:
            raise too_large
    file: IO[bytes]
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else source.open() as file:
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                raise BadImage(LFS_REMEDY)
            file.seek(0)
            with Image.open(file, formats=["PNG", "JPEG", "WEBP", "GIF"]) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise too_large
                yield image
    except BadImage:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large from None
    except (TrajectoryError, OSError, SyntaxError, ValueError, IndexError):
        raise BadImage("is damaged, or is no PNG, JPEG, WebP or GIF") from None
