"""Provider ``winsandbox``. It meets only stand-ins, and its set-up script is not run."""

from xml.etree import ElementTree

import pytest

from cua_nb import Computer
from cua_nb.errors import ComputerUnavailable, MissingDependency
from tests.computers.standins.guests import Guest


async def test_a_sandbox_is_configured_reached_and_ended(stand_in, tmp_path):
    wsb = stand_in("wsb")
    (shared := tmp_path / "R&D <new>").mkdir()
    async with Guest("windows") as guest:
        settings = {"memory": "4GB", "shared_directories": [shared], "api_port": guest.port}
        async with Computer("winsandbox", **settings) as computer:
            await computer.key("win")
            configuration = ElementTree.parse(next(wsb.glob("*.wsb")))
            with pytest.raises(ComputerUnavailable, match="`wsb start` failed"):
                await Computer("winsandbox").run()  # Windows allows one at a time.
    assert guest.received == [("press_key", "win")]
    assert configuration.findtext("MemoryInMB") == "4096"
    assert configuration.findtext(".//HostFolder") == str(shared)
    assert not list(wsb.glob("*.wsb"))


async def test_without_windows():
    with pytest.raises(MissingDependency, match="Windows 11"):
        await Computer("winsandbox").run()
