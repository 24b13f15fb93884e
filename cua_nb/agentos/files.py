"""Tools that read files in one folder, and nothing outside it."""

import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from cua_nb.actions import shorten
from cua_nb.agent.tools import FunctionTool
from cua_nb.errors import InvalidAction
from cua_nb.redaction import redact

MAX_BYTES = 10_000_000
MAX_FOUND = 500
MAX_VISITED = 100_000

NAMES = ("Read", "Glob", "Grep")


def decode(content: bytes) -> str:
    """UTF-8, or what a byte order mark says, with plain line ends. Raises `UnicodeError`."""
    return content.decode(json.detect_encoding(content)).replace("\r\n", "\n").replace("\r", "\n")


class Folder:
    """Links may not lead out of it. Hidden files, where keys are kept, count as outside."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def tools(self) -> list[FunctionTool]:
        tools = [FunctionTool(method) for method in (self.read, self.glob, self.grep)]
        for tool, name in zip(tools, NAMES, strict=True):
            tool.spec = tool.spec._replace(name=name)
        return tools

    def read(
        self,
        file_path: str,
        offset: Annotated[int, Field(ge=1)] = 1,
        limit: Annotated[int, Field(ge=1)] = 2000,
    ) -> str:
        """Read a text file in the working directory: `limit` lines, from line `offset` on."""
        lines = self.text(file_path).splitlines(keepends=True)
        left = len(lines) - (offset - 1 + limit)
        more = f"[{left:,} more lines]" if left > 0 else ""
        return "".join(lines[offset - 1 : offset - 1 + limit]) + more or "[No lines]"

    def glob(self, pattern: str = "*") -> str:
        """List what in the working directory matches a pattern, such as * or **/*.csv."""
        names = (f"{name}/" if path.is_dir() else name for name, path in self._matches(pattern))
        return _listed(names, "Nothing matches.")

    def grep(self, pattern: str, glob: str = "**/*") -> str:
        """Find the lines that hold this plain text, in any letter case, in the matching files."""
        return _listed(self._lines_with(pattern.casefold(), glob), "No line matches.")

    def text(self, name: str) -> str:
        path = self._inside(self.root / name)
        if path is None:
            raise InvalidAction(f"{name!r} is hidden, or outside the folder that may be read.")
        try:
            if not path.is_file():
                raise InvalidAction(f"{name!r} is not a file. Glob lists what there is.")
            if path.stat().st_size > MAX_BYTES:
                raise InvalidAction(f"{name!r} has over {MAX_BYTES:,} bytes, too many to read.")
            return redact(decode(path.read_bytes()))
        except UnicodeError:
            raise InvalidAction(f"{name!r} is not text in UTF-8 or UTF-16.") from None
        except OSError as error:
            raise InvalidAction(f"{name!r} cannot be read: {error.strerror}.") from None

    def _inside(self, path: Path) -> Path | None:
        try:
            real = Path(os.path.realpath(path))
            hidden = any(part.startswith(".") for part in real.relative_to(self.root).parts)
        except (ValueError, OSError):
            return None
        return None if hidden else real

    def _matches(self, pattern: str) -> Iterator[tuple[str, Path]]:
        if not pattern or Path(pattern).anchor or ".." in Path(pattern).parts:
            raise InvalidAction("Give a pattern inside the working directory, such as **/*.csv.")
        for path in sorted(itertools.islice(self.root.glob(pattern), MAX_VISITED)):
            if path != self.root and self._inside(path):
                yield path.relative_to(self.root).as_posix(), path

    def _lines_with(self, wanted: str, pattern: str) -> Iterator[str]:
        for name, _ in self._matches(pattern):
            try:
                lines = self.text(name).splitlines()
            except InvalidAction:
                continue
            for number, line in enumerate(lines, 1):
                if wanted in line.casefold():
                    yield f"{name}:{number}: {shorten(line, 300)}"


def _listed(found: Iterator[str], otherwise: str) -> str:
    lines = list(itertools.islice(found, MAX_FOUND))
    if next(found, None):
        lines.append("[There are more. Narrow the pattern.]")
    return "\n".join(lines) or otherwise
