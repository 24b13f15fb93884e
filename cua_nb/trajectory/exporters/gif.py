"""An animated GIF. Pillow's own writer keeps every frame in memory, so this writes each in turn."""

from typing import IO

from PIL import GifImagePlugin, Image, ImageChops

from cua_nb.trajectory.exporters.film import Film
from cua_nb.trajectory.exporters.job import Job

_WIDEST = 1024
_KEEP = 1
"""The disposal method that draws a frame over the one before."""


def write(job: Job, file: IO[bytes]) -> None:
    film = Film(job, _WIDEST)
    file.writelines(GifImagePlugin.getheader(Image.new("P", film.size), info={"loop": 0})[0])
    previous: Image.Image | None = None
    for image, milliseconds in film.frames():
        box = (0, 0, *film.size)
        if previous:
            box = ImageChops.difference(image, previous).getbbox() or (0, 0, 1, 1)
        patch = image.crop(box).quantize(method=Image.Quantize.MAXCOVERAGE)
        options = {"duration": milliseconds, "disposal": _KEEP, "include_color_table": True}
        file.writelines(GifImagePlugin.getdata(patch, box[:2], **options))
        previous = image
    file.write(b";")
