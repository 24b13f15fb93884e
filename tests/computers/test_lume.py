"""Lume's client and provider, against a stand-in whose VMs are a real desktop."""

import asyncio
import json

import pytest

from cua_nb import Computer, ComputerAgent, ScriptedModel
from cua_nb.computers.lume import Lume, NoSuchVm
from cua_nb.errors import ComputerError, ComputerUnavailable, UsageError
from tests.computers import scenarios
from tests.computers.machines import PASSWORD, eventually, free_port
from tests.computers.standins.lume import LumeStandIn


@pytest.fixture
async def lume(machine):
    async with LumeStandIn(machine, ["mac"]) as stand_in:
        yield stand_in


async def test_the_client(lume):
    client = Lume("127.0.0.1", lume.port)
    pulled = await client.pull("ghcr.io/acme/ubuntu")
    assert (pulled.name, pulled.status) == ("ubuntu_latest", "stopped")
    assert (lume.pulled[0]["registry"], lume.pulled[0]["organization"]) == ("ghcr.io", "acme")
    assert await client.images() == ["ubuntu:latest"]
    await client.create("new", cpu=6)
    await client.clone("mac", "my copy")
    await client.set("my copy", cpu=8, memory="16GB")
    running = await client.run("my copy")
    assert (running.cpu, running.memory, running.address) == (8, 16 << 30, "127.0.0.2")
    assert PASSWORD not in repr(running) + running.model_dump_json()
    await client.stop("my copy")
    with pytest.raises(ComputerError, match="not running"):
        await client.stop("my copy")
    await client.delete("my copy")
    listed = {vm.name: vm.status for vm in await client.list()}
    assert listed == {"mac": "stopped", "ubuntu_latest": "stopped", "new": "provisioning"}
    with pytest.raises(NoSuchVm, match="lume pull"):
        await client.run("absent")


async def test_no_lume(machine):
    with pytest.raises(ComputerUnavailable, match="lume serve"):
        await Computer("lume", port=free_port()).run()
    with pytest.raises(ComputerUnavailable, match="is not Lume"):
        await Lume(port=machine.api_port).list()


async def test_a_first_run_pulls_sizes_and_starts_the_vm(machine, tmp_path):
    storage = tmp_path / "vm storage"
    async with LumeStandIn(machine, storage=str(storage)) as lume:
        lume.may_finish_pull.clear()
        resources = {"memory": "8GB", "cpu": "4", "display": "1280x800"}
        computer = Computer(
            "lume", storage=storage, shared_directories=[tmp_path], **resources, **lume.settings
        )
        news = []
        computer.connection.provider.progress.add(news.append)
        starting = asyncio.create_task(computer.run())
        await eventually(lambda: "Pulling macos-sequoia-cua:latest: 42%" in news)
        lume.may_finish_pull.set()
        await starting
        vm = lume.vms["macos-sequoia-cua_latest"]
        assert (vm["cpuCount"], vm["memorySize"], vm["display"]) == (4, 8 << 30, "1280x800")
        assert vm["sharedDirectories"] == [{"hostPath": str(tmp_path), "readOnly": False}]
        await computer.stop()
        assert vm["status"] == "stopped"


async def test_a_stopped_or_missing_vm_fails_at_once(lume):
    with pytest.raises(ComputerUnavailable, match=r"mac is stopped.*lume run mac"):
        await Computer("lume", name="mac", **lume.settings).screenshot()
    with pytest.raises(ComputerUnavailable, match=r"not found: typo.*image="):
        await Computer("lume", name="typo", **lume.settings).run()
    assert not lume.pulled


async def test_a_vm_that_was_running_is_left_as_it_was(lume):
    await lume.boot("mac")
    async with Computer("lume", name="mac", cpu=2, **lume.settings) as computer:
        assert (await computer.shell("echo in")).stdout == "in\n"
    with pytest.raises(UsageError, match="its cpu cannot be changed"):
        await Computer("lume", name="mac", cpu=6, **lume.settings).run()
    with pytest.raises(ComputerUnavailable, match="clones only a stopped VM"):
        await computer.fresh().run()
    assert lume.vms["mac"]["status"] == "running"


async def test_ephemeral_and_fresh_computers_are_clones(lume):
    async with Computer("lume", name="mac", ephemeral=True, **lume.settings) as one, one.fresh():
        assert [vm["status"] for vm in lume.vms.values()] == ["stopped", "running", "running"]
    assert list(lume.vms) == ["mac"]


async def test_an_ephemeral_vm_is_deleted_when_python_exits(lume):
    settings = lume.settings | {"provider_type": "lume", "name": "mac", "host": "localhost"}
    given = json.dumps(settings | {"ephemeral": True})
    assert await asyncio.to_thread(scenarios.run, "forgetful", given) == "running"
    assert list(lume.vms) == ["mac"]


async def test_a_restarted_vm_is_found_at_its_new_address(lume):
    async with Computer("lume", name="mac", **lume.settings) as computer:
        await lume.shut_down("mac")
        await eventually(lambda: computer.state, "lost")  # Unwatched, so it was VNC that told.
        with pytest.raises(ComputerUnavailable, match="mac is stopped"):
            await computer.screenshot()
        await lume.boot("mac")
        assert (await computer.shell("echo back")).stdout == "back\n"


async def test_a_guest_without_a_server(lume):
    settings = lume.settings | {"api_port": free_port()}
    with pytest.raises(ComputerUnavailable, match=r"not ready within 1 s.*--host 0\.0\.0\.0"):
        await Computer("lume", name="mac", start_timeout=1, **settings).run()
    assert lume.vms["mac"]["status"] == "stopped"


async def test_fork_runs_on_a_clone(lume):
    vm = Computer("lume", name="mac", **lume.settings)
    async with vm:
        run = await ComputerAgent(ScriptedModel([{"type": "screenshot"}]), [vm]).start("Look")
    forked = await run.trajectory.fork(0, vm, model=ScriptedModel([]))
    running = [name for name, fields in lume.vms.items() if fields["status"] == "running"]
    await forked.computer.stop()
    assert forked.status == "completed" and [name[:4] for name in running] == ["mac-"]
