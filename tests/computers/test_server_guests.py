"""What a computer-server on macOS or Windows is sent. These meet only a stand-in."""

import base64
import shlex

import pytest

from cua_nb.errors import ComputerError, Unsupported, UsageError
from cua_nb.keys import NAMED_KEYS
from tests.computers.standins.guests import Guest
from tests.computers.test_server import computer_at

ABSENT = {"insert", "numlock", "scrolllock", "printscreen", "pause", "menu"}


@pytest.mark.parametrize(
    ("system", "legacy", "super_key"),
    [("darwin", False, "cmd"), ("darwin", True, "command"), ("windows", False, "win")],
)
async def test_each_key_has_the_guests_name_or_is_refused(system, legacy, super_key):
    async with Guest(system, legacy) as guest, computer_at(guest.port) as computer:
        for key in NAMED_KEYS:
            if key in ABSENT:
                with pytest.raises(Unsupported, match=f"no {key} key"):
                    await computer.key(key)
            else:
                await computer.key(key)
        assert len(set(guest.received)) == len(NAMED_KEYS) - len(ABSENT)
        await computer.key("Command+S")
        assert guest.received[-3:] == [
            ("key_down", super_key),
            ("press_key", "s"),
            ("key_up", super_key),
        ]


@pytest.mark.parametrize("legacy", [False, True])
async def test_a_retina_screen_takes_points(legacy):
    async with Guest("darwin", legacy) as guest, computer_at(guest.port) as computer:
        assert computer.connection.provider.settings.os_type == "macos"
        await computer.click(1919, 600, count=2)
        await computer.scroll(0, 0, dy=2)
        assert guest.received == [
            *(("move_cursor", 1439, 450), ("double_click",)),
            *(("move_cursor", 0, 0), ("scroll", 0, -8)),
        ]
        with pytest.raises(Unsupported, match="no other multiple click"):
            await computer.click(5, 5, count=3)


async def test_a_mac_of_unknown_size_is_not_guessed_at():
    async with Guest("darwin", points="") as guest:
        async with computer_at(guest.port) as computer:
            with pytest.raises(ComputerError, match="pointer_space="):
                await computer.click(960, 600)
        async with computer_at(guest.port, pointer_space="960x600") as computer:
            await computer.click(960, 600)
        assert guest.received == [("move_cursor", 480, 300), ("left_click",)]


async def test_launch_keeps_names_as_text():
    async with Guest("darwin") as mac, computer_at(mac.port) as computer:
        await computer.launch("My App; ls", "$HOME")
    assert shlex.split(mac.received[0][1]) == ["open", "-a", "My App; ls", "--args", "$HOME"]
    async with Guest("windows") as windows, computer_at(windows.port) as computer:
        await computer.launch("it’s & it's", "a b")
    script = base64.b64decode(windows.received[0][1].split()[-1]).decode("utf-16-le")
    assert script.endswith("""-FilePath 'it’’s & it''s' -ArgumentList '"a b"'""")


async def test_app_use():
    async with Guest("darwin") as guest:
        with pytest.raises(UsageError, match="app-use"):
            computer_at(guest.port).create_desktop_from_apps(["Notes"])
        mac = computer_at(guest.port, experiments=["app-use"])
        async with mac.create_desktop_from_apps(["Notes"]) as apps:
            assert (await apps.screenshot()).size == (640, 480)
            await apps.click(30, 40)
        where = {"x": 30, "y": 40, "app_list": ["Notes"]}
        assert guest.received == [("move_cursor", where), ("left_click", where)]
    async with Guest("windows") as guest:
        windows = computer_at(guest.port, experiments=["app-use"])
        with pytest.raises(Unsupported, match="needs macOS"):
            await windows.create_desktop_from_apps(["Notes"]).run()
