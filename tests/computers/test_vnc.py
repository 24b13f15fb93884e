"""Provider ``vnc`` against real servers. Its input is in the conformance suite."""

import asyncio

import pytest

from cua_nb import Computer
from cua_nb.errors import ComputerError, ComputerUnavailable
from tests.computers.machines import PASSWORD, Machine, end, eventually, free_port
from tests.computers.relay import Relay
from tests.computers.witnesses import XWitness


@pytest.fixture(params=["machine", "x11vnc"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    ("password", "message"), [(None, "asks for a password"), ("wrong", "rejected the password")]
)
async def test_passwords(server, password, message):
    with pytest.raises(ComputerUnavailable, match=message):
        await Computer("vnc", port=server.vnc_port, password=password).run()


async def test_the_wrong_port():
    with pytest.raises(ComputerUnavailable, match=r"No VNC server answers at 127\.0\.0\.1"):
        await Computer("vnc", host="127.0.0.1", port=free_port()).run()

    def greet(reader, writer):
        writer.write(b"SSH-2.0-OpenSSH_9.2\r\n")
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as ssh:
        with pytest.raises(ComputerUnavailable, match="not a VNC server"):
            await Computer("vnc", port=ssh.sockets[0].getsockname()[1]).run()


async def test_x11vnc_types_a_little_unicode(tmp_path):
    with Machine(tmp_path / "m", "Xvfb") as machine:
        machine.serve_x11vnc()
        async with Computer("vnc", port=machine.vnc_port, password=PASSWORD) as computer:
            witness = XWitness(computer, machine)
            await witness.open_editor()
            await computer.type("é<É>日😀")
            await eventually(witness.typed, "é<É>日😀")


async def test_text_that_no_window_takes_is_an_error(machine):
    async with Computer("vnc", port=machine.vnc_port, password=PASSWORD) as computer:
        owner = machine.spawn("sh", "-c", "echo theirs | xclip -quiet -selection clipboard")
        await eventually(computer.get_clipboard, "theirs\n")
        with pytest.raises(ComputerError, match="did not take it"):
            await computer.type("é")
        assert await computer.get_clipboard() == "theirs\n"
        end(owner)


async def test_stopping_lets_go_of_held_keys(machine):
    settings = {"port": machine.vnc_port, "password": PASSWORD}
    async with Computer("vnc", **settings) as computer:
        witness = XWitness(computer, machine)
        await witness.begin()
        await computer.key_down("ctrl")
    await eventually(lambda: witness.events("keyup"), [("keyup", "ctrl", "ctrl")])
    end(*witness.programs)


async def test_a_watched_computer_comes_back_by_itself(machine):
    states = []
    async with Relay(machine.vnc_port) as relay:
        computer = await Computer("vnc", port=relay.port, password=PASSWORD).run()
        computer.connection.state_changes.add(lambda: states.append(computer.state))
    await eventually(lambda: states, ["lost"])
    with pytest.raises(ComputerUnavailable, match="No VNC server answers"):
        await computer.screenshot()
    async with relay:
        with computer.connection.watched():
            await eventually(lambda: states, ["lost", "running"])
        await computer.stop()
