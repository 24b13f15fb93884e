"""What the browser provider needs from the host."""

import importlib.util
import os
import shutil
from pathlib import Path

from cua_nb.computers.desktop.guest.catalogue import BROWSERS

OLDEST = 135
"""The first Chromium that can draw a ``<select>`` menu inside the page."""

BROWSER_REMEDY = "Install Chrome, Chromium or Edge, or pass its path as browser_path=."

_ON_MACOS = ("Google Chrome", "Chromium", "Microsoft Edge")
_ON_WINDOWS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")


def find_browser() -> str | None:
    roots = filter(None, map(os.environ.get, ("ProgramFiles", "ProgramFiles(x86)", "LocalAppData")))
    places = (
        *(*BROWSERS, "google-chrome", "microsoft-edge"),
        *(
            str(Path(folder, f"{name}.app/Contents/MacOS/{name}").expanduser())
            for folder in ("/Applications", "~/Applications")
            for name in _ON_MACOS
        ),
        *(str(Path(root, path)) for root in roots for path in _ON_WINDOWS),
    )
    return next(filter(None, map(shutil.which, places)), None)


def has_playwright() -> bool:
    return importlib.util.find_spec("playwright") is not None
