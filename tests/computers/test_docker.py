"""Provider ``docker``, against a stand-in command that starts a real desktop."""

import json

import pytest

from cua_nb import Computer
from cua_nb.errors import ComputerUnavailable, MissingDependency, UsageError
from tests.computers.machines import eventually, server_python
from tests.computers.witnesses import XWitness


@pytest.fixture
def docker(stand_in):
    server_python()
    return stand_in("docker")


def containers(docker):
    return [json.loads(file.read_text()) for file in docker.glob("*.json")]


async def test_a_container_from_pull_to_removal(docker, tmp_path):
    (shared := tmp_path / 'a, "b"').mkdir()
    computer = Computer(
        "docker",
        display="1280x720",
        memory="2GB",
        cpu=2,
        storage="kept",
        shared_directories=[shared],
    )
    news = []
    computer.connection.provider.progress.add(news.append)
    async with computer:
        assert "Pulling trycua/cua-xfce:latest: 1 of 2 layers" in news
        assert computer.size == (1280, 720)
        assert computer.connection._driver._vnc
        witness = XWitness(computer)
        await witness.begin()
        await computer.click(333, 222)
        await eventually(lambda: witness.events("down"), [("down", "left", 333, 222, "")])

        (container,) = containers(docker)
        assert {"--memory=2048M", "--cpus=2"} <= set(container["Args"])
        assert {mount["dst"]: mount["src"] for mount in container["Mounts"]} == {
            '/home/cua/shared/a, "b"': str(shared),
            "/home/cua/storage": str(tmp_path / "kept"),
        }
        password = container["Config"]["Env"][-1].removeprefix("VNC_PW=")
        assert len(password) == 16 and password not in str(container["Args"])
    assert containers(docker) == []


async def test_a_named_container_is_kept_and_found_again(docker):
    async with Computer("docker", name="work") as first:
        await first.write_text("note", "kept")
        async with Computer("docker", name="work") as second:
            assert await second.read_text("note") == "kept"
        for settings in ({"memory": "1GB"}, {"ephemeral": True}):
            with pytest.raises(UsageError, match=f"exists already, so {next(iter(settings))}"):
                await Computer("docker", name="work", **settings).run()
        assert containers(docker)[0]["State"]["Running"]
    assert not containers(docker)[0]["State"]["Running"]
    async with first:
        assert await first.read_text("note") == "kept"


async def test_no_image_no_engine_and_no_docker(docker, monkeypatch, tmp_path):
    with pytest.raises(ComputerUnavailable, match="pull access denied for nobody/none"):
        await Computer("docker", image="nobody/none").run()
    (docker / "no-engine").touch()
    with pytest.raises(ComputerUnavailable, match="Start Docker"):
        await Computer("docker").run()
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    with pytest.raises(MissingDependency, match="Install Docker"):
        await Computer("docker").run()
