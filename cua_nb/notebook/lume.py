"""`%cua lume …`: Lume's virtual machines, through its HTTP API."""

import argparse
from typing import Any

from cua_nb.computers.lume.client import Lume, Vm
from cua_nb.notebook.session import wait

_COLUMNS = "{:28} {:14} {:7} {:>4} {:>7} {:10} {}"


def obey(options: argparse.Namespace) -> None:
    """Each command is the `Lume` method of the same name, and its options are the arguments."""
    given: dict[str, Any] = {k: v for k, v in vars(options).items() if v is not None}
    verb = given.pop("verb")
    del given["command"], given["parser"]
    lume = Lume(**{name: given.pop(name) for name in ("host", "port", "storage") if name in given})
    if verb == "pull":
        given["progress"] = lambda percent: print(f"\rPulling: {percent:3.0f}%", end="", flush=True)
    result = wait(getattr(lume, verb)(**given))
    found = result if isinstance(result, list) else [result]
    if result is None:
        print("Begun. `%cua lume list` shows how far it is." if verb == "create" else "Done.")
    elif verb == "images" or not found:
        print("\n".join(found) or "There are none. Get one with `%cua lume pull IMAGE`.")
    else:
        print("\r" + _COLUMNS.format("NAME", "STATUS", "OS", "CPU", "MEMORY", "DISPLAY", "ADDRESS"))
        print("\n".join(map(_line, found)))


def _line(vm: Vm) -> str:
    memory = vm.memory and f"{vm.memory / 2**30:g} GB"
    cells = vm.name, vm.status, vm.os, vm.cpu, memory, vm.display, vm.address
    return _COLUMNS.format(*(cell or "" for cell in cells)).rstrip()
