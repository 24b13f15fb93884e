"""What this host has of the things that computers need, and how to get the rest."""

import sys
from typing import NamedTuple

from cua_nb.computers.desktop import requirements


class Check(NamedTuple):
    """`remedy` is empty when `ok`. Without an `essential` one the default computer cannot start."""

    name: str
    ok: bool
    detail: str
    remedy: str
    essential: bool


def checks() -> list[Check]:
    """Probe the host, by running things where finding them proves too little. It blocks."""
    return _desktop() if sys.platform == "linux" else []


def _desktop() -> list[Check]:
    found = []
    for program in (*requirements.ESSENTIAL, *requirements.OPTIONAL):
        path = program.find()
        detail, remedy = f"{path or 'Not found'}, for {program.purpose}", ""
        if not path:
            remedy = requirements.install_command(program)
        elif program is requirements.BWRAP and (failure := requirements.sandbox_failure()):
            detail, remedy = failure, requirements.NAMESPACE_REMEDY
        elif program is requirements.PYTHON and (
            failure := requirements.failure_of(path, "-c", "import Xlib")
        ):
            detail, remedy = failure, requirements.install_command(program)
        essential = program in requirements.ESSENTIAL
        found.append(Check(program.package, not remedy, detail, remedy, essential))
    return found
