"""Command lines for each kind of guest, in which names and arguments stay text."""

import base64
import re
import shlex
import subprocess
from collections.abc import Sequence

from cua_nb.computers.base import Driver
from cua_nb.errors import ComputerError

MACOS_POINTS = shlex.join(
    [
        *("osascript", "-l", "JavaScript", "-e"),
        'ObjC.import("AppKit"); const s = $.NSScreen.screens.objectAtIndex(0).frame.size; '
        's.width + "x" + s.height',
    ]
)
"""Prints the main screen's size in points, which is what the mouse takes."""


async def launch(driver: Driver, system: str, app: str, args: Sequence[str]) -> None:
    """Start a program through the driver's shell, without waiting for it."""
    result = await driver.shell(_launcher(system, app, args), 30)
    if result.returncode:
        raise ComputerError(f"The computer could not start {app!r}: {result.stderr.strip()}")


def _launcher(system: str, app: str, args: Sequence[str]) -> str:
    if system == "macos":
        return shlex.join(["open", "-a", app, *(["--args", *args] if args else [])])
    if system == "windows":
        given = f" -ArgumentList {powershell_text(subprocess.list2cmdline(args))}" if args else ""
        return powershell(
            f"Start-Process -ErrorAction Stop -FilePath {powershell_text(app)}{given}"
        )
    return (
        f"command -v -- {shlex.quote(app)} >/dev/null || {{ echo not found >&2; exit 127; }}; "
        f"cd; nohup -- {shlex.join([app, *args])} </dev/null >/dev/null 2>&1 &"
    )


def powershell(script: str) -> str:
    encoded = base64.b64encode(script.encode("utf-16-le")).decode()
    return f"powershell -NoProfile -NonInteractive -EncodedCommand {encoded}"


def powershell_text(text: str) -> str:
    """A literal. PowerShell takes curly single quotes for straight ones."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"
