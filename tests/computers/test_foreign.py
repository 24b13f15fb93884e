"""Other packages' computers. A Sandbox's input is in the conformance suite."""

from types import SimpleNamespace

import pytest

from cua_nb import Computer
from cua_nb.computers.computer import as_computer
from cua_nb.errors import ComputerUnavailable
from tests.computers.machines import eventually
from tests.computers.standins.sandbox import Sandbox


class TheirComputer:
    """The part of cua-computer's `Computer` that matters."""

    _interface = None

    async def run(self, port):
        uri = f"http://127.0.0.1:{port}/cmd"
        self._interface = SimpleNamespace(rest_uri=uri, api_key=None, vm_name=None)

    @property
    def interface(self):
        if self._interface is None:
            raise RuntimeError("Not initialized.")
        return self._interface


def test_only_computers_are_adapted():
    ours, theirs = Computer(), TheirComputer()
    assert as_computer(ours) is ours
    adapter = as_computer(theirs)
    assert as_computer(theirs) is adapter is not as_computer(TheirComputer())
    assert [as_computer(other) for other in (print, "text", None, TheirComputer)] == [None] * 4


async def test_a_cua_computer_is_driven_through_its_server(machine):
    theirs = TheirComputer()
    computer = as_computer(theirs)
    with pytest.raises(ComputerUnavailable, match="First await its run"):
        await computer.screenshot()
    await theirs.run(machine.api_port)
    assert (await computer.screenshot()).size == (1024, 768)
    await computer.stop()


async def test_a_sandbox_is_lost_found_again_and_never_stopped(desktop):
    async with as_computer(Sandbox(desktop)) as computer:
        with computer.connection.watched():
            await desktop.stop()
            await eventually(lambda: computer.state, "lost")
            await desktop.run()
            await eventually(lambda: computer.state, "running")
    assert desktop.state == "running"
