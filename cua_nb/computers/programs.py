"""Run the host's own command-line tools."""

import asyncio
import contextlib
import os
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from cua_nb.errors import ComputerUnavailable, MissingDependency


@dataclass(frozen=True)
class Tool:
    """`remedy` says how to get it."""

    name: str
    remedy: str

    async def run(
        self,
        *args: str,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], object] = lambda line: None,
        timeout: float | None = 60,
    ) -> str:
        """Returns what it printed, or raises with its complaint. `env` adds to our own."""
        process = await asyncio.create_subprocess_exec(
            *(self._find(), *args),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **(env or {})},
            limit=16 << 20,
        )
        assert process.stdout and process.stderr
        complaint, lines = asyncio.create_task(process.stderr.read()), []
        try:
            async with asyncio.timeout(timeout):
                async for raw in process.stdout:
                    lines.append(line := raw.decode(errors="replace").rstrip())
                    on_line(line)
                said = (await complaint).decode(errors="replace").strip()
                await process.wait()
        except TimeoutError:
            raise ComputerUnavailable(
                f"`{self.name} {args[0]}` has not finished in {timeout:g} s. Restart {self.name}."
            ) from None
        finally:
            complaint.cancel()
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
        if process.returncode:
            raise ComputerUnavailable(f"`{self.name} {args[0]}` failed: {said or ' '.join(lines)}")
        return "\n".join(lines)

    async def launch(self, *args: str) -> None:
        """Start it and leave it running."""
        nothing = subprocess.DEVNULL
        await asyncio.create_subprocess_exec(
            self._find(), *args, stdin=nothing, stdout=nothing, stderr=nothing
        )

    def _find(self) -> str:
        if program := shutil.which(self.name):
            return program
        raise MissingDependency(f"`{self.name}` is not installed. {self.remedy}")
