"""Programs as cua-agent's users write them, with only the imports changed: as a script and as cells.

Lume, Anthropic and the two local models' weights are stand-ins; the "VM" is a real desktop.
"""

import asyncio
import os
import subprocess
import sys

import pytest

from tests.computers.machines import Machine
from tests.computers.standins.lume import LumeStandIn
from tests.standins.anthropic import Anthropic, function, use
from tests.standins.server import KEY
from tests.support.kernel import Kernel

PRELUDE = """
import asyncio, logging, types
from cua_nb import Computer, ComputerAgent
from cua_nb.callbacks import (
    AsyncCallbackHandler, BudgetManagerCallback, LoggingCallback, TrajectorySaverCallback)
from cua_nb.models.backends import base, local, weights
LUME, CLAUDE = {lume!r}, "anthropic/claude-sonnet-4-5-20250929"

async def load(*_):
    return types.SimpleNamespace(point=lambda *_: dict(points=[dict(x=0.5, y=0.25)]))
def generate(self, job):
    acted = any(message["role"] == "assistant" for message in job.messages)
    job.say("Action: " + ("finished(content='Over.')" if acted else "click(point='(518,378)')"))
    return base.Tokens(9, 9)
weights.load, local.Transformers._generate = load, generate
"""
PROGRAMS = {
    "configured": """
computer = Computer(display="1024x768", memory="8GB", cpu="4", os_type="macos", image=None,
    name="mine", provider_type="lume", host="localhost", port=7777, noVNC_port=8006,
    storage="/no/such/storage", ephemeral=False, shared_directories=["/no/such/folder"],
    api_key=None, use_host_computer_server=False, verbosity=20, telemetry_enabled=True,
    experiments=["app-use"])
print("configured", computer.state)""",
    "anthropic/claude": """
agent = ComputerAgent(model=CLAUDE, tools=[computer], custom_loop=None, max_retries=3,
    screenshot_delay=0.5, only_n_most_recent_images=3, use_prompt_caching=False,
    callbacks=[TrajectorySaverCallback(path="./trajectories"), BudgetManagerCallback(max_usd=5.0),
        LoggingCallback(level=logging.DEBUG)],
    instructions="Be careful.", trajectory_dir="./trajectories", max_trajectory_budget=5.0,
    telemetry_enabled=True, verbosity=10, api_key=None, api_base=None, trust_remote_code=False,
    temperature=0.7, max_tokens=4096)
print(agent.model.name)""",
    "callback ready": """
class Mine(AsyncCallbackHandler):
    async def on_run_start(self, messages): print("starting")
    async def on_computer_call_start(self, action, call_id): print(f"doing {action}")
    async def on_computer_call_end(self, action, call_id, result): print(f"did {action}")
    async def on_screenshot(self, screenshot_bytes): pass
    async def on_usage(self, usage): print(f"used {usage['total_tokens']}")
    async def on_run_end(self, result): print(f"cost ${result.get('cost', 0):.4f}")
agent = ComputerAgent(model=CLAUDE, tools=[computer], callbacks=[Mine()])
print("callback ready")""",
    "did Click at (30, 40)": """
async def main():
    computer = Computer(os_type="macos", display="1024x768", memory="8GB", provider_type="lume", **LUME)
    try:
        await computer.run()
        agent = ComputerAgent(model=CLAUDE, tools=[computer], only_n_most_recent_images=3,
            trajectory_dir="./trajectories", callbacks=[Mine()])
        async for result in agent.run([{"role": "user", "content": "Open the browser"}]):
            for item in result.get("output", []):
                if item.get("type") == "message":
                    print("said", item["content"][0]["text"])
                elif item.get("type") == "computer_call":
                    print("acted", item["action"])
    finally:
        await computer.stop()
asyncio.run(main())""",
    "'x': 512, 'y': 384": """
async def main():
    computer = Computer(os_type="macos", provider_type="lume", **LUME)
    await computer.run()
    agent = ComputerAgent(model="huggingface-local/ByteDance-Seed/UI-TARS-1.5-7B",
        tools=[computer], trust_remote_code=True)
    async for result in agent.run([{"role": "user", "content": "Click the middle"}]):
        print(result)
    await computer.stop()
asyncio.run(main())""",
    "tokens 1050": """
async def main():
    computer = Computer(os_type="macos", provider_type="lume", **LUME)
    await computer.run()
    agent = ComputerAgent(model=CLAUDE, tools=[computer],
        callbacks=[TrajectorySaverCallback(path="./trajectories"), BudgetManagerCallback(max_usd=2.0)],
        only_n_most_recent_images=5, verbosity=logging.INFO, instructions="Be brief.")
    async for result in agent.run([{"role": "user", "content": "\\n  1. Look\\n  2. Stop\\n"}]):
        if usage := result.get("usage", {}):
            print("tokens", usage.get("total_tokens", 0))
    await computer.stop()
asyncio.run(main())""",
    "'x': 512, 'y': 192": """
async def main():
    computer = Computer(os_type="macos", provider_type="lume", **LUME)
    await computer.run()
    agent = ComputerAgent(model="moondream3+" + CLAUDE, tools=[computer])
    async for result in agent.run([{"role": "user", "content": "Click the icon"}]):
        print(result)
    await computer.stop()
asyncio.run(main())""",
}


def claude(body):
    if len(body["messages"]) > 1:
        return "Over."
    if "input_schema" in (tool := body["tools"][0]):
        return function(tool["name"], action="click", element_description="the icon")
    return use("left_click", coordinate=[30, 40])


def as_script(sources, folder, env):
    command = [sys.executable, "-c", "\n".join(sources)]
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def as_cells(sources, folder, env):
    kernel = Kernel(folder, env)
    cells = [kernel.run(source) for source in ["%load_ext cua_nb", *sources]]
    kernel.close()
    assert not any(cell.error for cell in cells), [cell.error for cell in cells]
    return "".join(cell.text for cell in cells)


@pytest.mark.timeout(600)
@pytest.mark.parametrize("run", [as_script, as_cells])
async def test_each_program_runs(run, tmp_path):
    with Machine(tmp_path / "machine") as machine, Anthropic([claude] * 30) as vendor:
        machine.serve_api()
        async with LumeStandIn(machine) as lume:
            env = os.environ | {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_API_BASE": vendor.url}
            sources = [PRELUDE.format(lume=lume.settings), *PROGRAMS.values()]
            printed = await asyncio.to_thread(run, sources, tmp_path, env)
    assert [words for words in PROGRAMS if words not in printed] == []
    assert not vendor.refusals and len(list(tmp_path.glob("trajectories/2*"))) == 2
