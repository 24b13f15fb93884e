"""The seven tools, on a real desktop."""

import asyncio

import pytest

from cua_nb import Computer
from cua_nb.actions import Click
from cua_nb.agent.tools import FunctionTool
from cua_nb.errors import ComputerError, InvalidAction, UsageError
from cua_nb.vm_tools import VmTools
from tests.computers.machines import eventually
from tests.computers.witnesses import XWitness, text_of


async def test_mouse_tools_work_in_pixels_of_the_scaled_screenshot(desktop):
    tools, witness = VmTools(desktop, screenshot_scale=0.5), XWitness(desktop)
    await witness.begin()
    assert (await tools.vm_screenshot()).size == (512, 384)
    await tools.vm_click(100, 100, "right")
    await tools.vm_click(150, 120, "double")
    await tools.vm_scroll("down")
    await tools.vm_scroll("up", 1)
    expected = [("down", "right", 201, 201, ""), *[("down", "left", 301, 241, "")] * 2]
    expected += [("wheel", way, 301, 241, "") for way in ["down"] * 5 + ["up"]]
    await eventually(lambda: witness.events("down", "wheel"), expected)
    with pytest.raises(InvalidAction, match="off the 512×384 screen"):
        await tools.vm_click(600, 10)


async def test_launch_type_key_and_exec_as_function_tools():
    computer = Computer()
    tools = {tool.__name__: FunctionTool(tool) for tool in VmTools(computer)}
    assert computer.state == "new"
    await tools["vm_launch"]({"app": "xterm", "args": ["-e", "sh", "-c", "cat > typed"]})
    await tools["vm_type"]({"text": "héllo"})
    await tools["vm_key"]({"keys": "Return"})
    await eventually(lambda: text_of(computer, "typed"), "héllo\n")
    said = await tools["vm_exec"]({"command": "cat typed; echo oh >&2; exit 2"})
    assert said == "Exit status 2\nhéllo\n\nstderr:\noh\n"
    await computer.stop()


async def test_limits(desktop):
    tools = VmTools(desktop, max_screenshot_bytes=99, command_timeout=0.2, calls_per_minute=3)
    with pytest.raises(ComputerError, match="over the limit of 99"):
        await tools.vm_screenshot()
    with pytest.raises(ComputerError, match=r"ended after 0\.2 s"):
        await tools.vm_exec("sleep 60")
    with pytest.raises(UsageError, match="NUL"):
        await tools.vm_exec("a\0")
    with pytest.raises(ComputerError, match="limit is 3 calls a minute"):
        await tools.vm_key("a")
    said = await VmTools(desktop).vm_exec("yes é | head -c 60000")
    assert said.endswith("more bytes left out]") and 51_100 < len(said.encode()) < 51_300


async def test_calls_take_turns(desktop):
    tools = VmTools(desktop)
    await asyncio.gather(*(tools.vm_exec(f"sleep 0.{3 - n}; echo {n} >> log") for n in range(3)))
    assert await desktop.read_text("log") == "0\n1\n2\n"


async def test_every_call_passes_through_perform(desktop):
    seen = []

    async def gate(action):
        seen.append(str(action))
        if action.type == "function":
            raise ComputerError("The user said no.")
        return await tools.execute(Click(x=7, y=8) if action.type == "click" else action)

    tools = VmTools(desktop, perform=gate)
    await tools.vm_screenshot()
    await tools.vm_click(1, 2)
    with pytest.raises(ComputerError, match="said no"):
        await tools.vm_exec("touch ran")
    assert seen == ["Take a screenshot", "Click at (1, 2)", "Call vm_exec(command='touch ran')"]
    assert desktop.connection.pointer == (7, 8)
    assert await text_of(desktop, "ran") is None
