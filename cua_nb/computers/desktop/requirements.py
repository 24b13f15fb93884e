"""What the desktop needs from the host, and how to get it."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from cua_nb.computers.desktop.guest.catalogue import BROWSERS, PATH
from cua_nb.errors import MissingDependency

ON_LINUX = sys.platform == "linux"


class Program(NamedTuple):
    """Any one of `names` will do. `package` is Debian's."""

    names: tuple[str, ...]
    package: str
    purpose: str

    def find(self) -> str | None:
        """Only system folders count: the sandbox sees nothing else."""
        return next(filter(None, (shutil.which(name, path=PATH) for name in self.names)), None)


BWRAP = Program(("bwrap",), "bubblewrap", "the sandbox")
PYTHON = Program(("/usr/bin/python3",), "python3-xlib", "the desktop's helper")
SLIRP = Program(("slirp4netns",), "slirp4netns", "network=True")
ESSENTIAL = (
    BWRAP,
    Program(("Xtigervnc", "Xvnc"), "tigervnc-standalone-server", "the screen"),
    Program(("openbox",), "openbox", "windows"),
    Program(("tint2",), "tint2", "the launchers"),
    PYTHON,
)
OPTIONAL = (
    Program(BROWSERS, "chromium", "the browser and the practice apps"),
    Program(("xterm",), "xterm", "the terminal"),
    Program(("mousepad",), "mousepad", "the text editor"),
    SLIRP,
)

NAMESPACE_REMEDY = (
    "It needs unprivileged user namespaces. On Ubuntu, give /usr/bin/bwrap an AppArmor profile "
    "that allows `userns`. In Docker, run with `--security-opt seccomp=unconfined --security-opt "
    "apparmor=unconfined --security-opt systempaths=unconfined`. Or use "
    'Computer(provider_type="browser").'
)


def install_command(*programs: Program) -> str:
    return f"sudo apt-get install {' '.join(program.package for program in programs)}"


def require(*programs: Program) -> None:
    if not ON_LINUX:
        raise MissingDependency(
            'The desktop runs only on Linux. Use provider_type="browser", "lume" or "docker".'
        )
    if missing := [program for program in programs if not program.find()]:
        names = ", ".join(Path(program.names[0]).name for program in missing)
        raise MissingDependency(
            f"The desktop needs {names}. Install with `{install_command(*missing)}`, "
            "then check with `%cua doctor`."
        )


def failure_of(*command: str) -> str | None:
    """Run a probe. Returns its last complaint, or `None` if it worked."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=8, env={})
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stderr.strip() or "It failed.").splitlines()[-1] if done.returncode else None


def sandbox_failure() -> str | None:
    """Why bubblewrap cannot make a sandbox here, found by making one; `None` if it can."""
    if not ON_LINUX:
        return "bubblewrap runs only on Linux"
    if not (bwrap := BWRAP.find()):
        return "bubblewrap is not installed"
    walls = "--unshare-all --unshare-user --uid 1000 --ro-bind / / --proc /proc --dev /dev"
    return failure_of(bwrap, *walls.split(), "/bin/true")
