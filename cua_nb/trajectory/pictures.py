"""Draw on screenshots, for places where no script can: saved notebooks and exports."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from cua_nb.actions import Point
from cua_nb.screen import Mask, Screenshot, encode

MARKER = "#ff2d6f"

_SMOOTH = 4


def scaled(shot: Screenshot, width: int) -> Image.Image:
    image = shot.image
    image.thumbnail((width, width), Image.Resampling.HAMMING, reducing_gap=1.5)
    return image


def marked(shot: Screenshot, points: Sequence[Point], width: int) -> Image.Image:
    """A smaller copy with a ring on the first and last point, and a line through them all."""
    image = scaled(shot, width)
    scale = image.width / shot.size[0]
    path = [((x + 0.5) * scale, (y + 0.5) * scale) for x, y in points]
    if len(path) > 1:
        ImageDraw.Draw(image).line(path, MARKER, 2)
    for point in {*path[:1], *path[-1:]}:
        draw_ring(image, point, max(8, width // 36), MARKER)
    return image


def draw_ring(image: Image.Image, centre: tuple[float, float], radius: int, colour: str) -> None:
    reach = radius + 2
    middle = reach * _SMOOTH
    ring = Image.new("RGBA", (2 * middle, 2 * middle), "#ffffff00")
    draw = ImageDraw.Draw(ring)
    draw.circle((middle, middle), middle - 1, outline="white", width=5 * _SMOOTH)
    draw.circle((middle, middle), middle - _SMOOTH, outline=colour, width=3 * _SMOOTH)
    draw.circle((middle, middle), 2 * _SMOOTH, colour)
    ring = ring.reduce(_SMOOTH)
    image.paste(ring, (round(centre[0]) - reach, round(centre[1]) - reach), ring)


def highlighted(shot: Screenshot, changed: Mask) -> Screenshot:
    """The screen, faded, with the changed pixels in the marker's colour."""
    faded = Image.blend(
        shot.image.convert("L").convert("RGB"), Image.new("RGB", shot.size, "white"), 0.6
    )
    faded.paste(MARKER, mask=Image.fromarray(changed.astype(np.uint8) * 255))
    return Screenshot.from_image(faded)


def difference(before: Screenshot, after: Screenshot) -> tuple[Screenshot, int]:
    """`after` with its changes highlighted, and how many pixels they cover."""
    same_size = before.size == after.size
    changed = before.pixels != after.pixels if same_size else np.ones(after.size[::-1], bool)
    return highlighted(after, changed), int(np.count_nonzero(changed))


def jpeg(image: Image.Image, most_bytes: int) -> bytes:
    """The best JPEG that fits. A busy picture gives up quality first, then size."""
    while True:
        for quality in (75, 55, 35):
            if len(data := encode(image, "JPEG", quality=quality, optimize=True)) <= most_bytes:
                return data
        image = image.resize((image.width * 3 // 4, image.height * 3 // 4))
