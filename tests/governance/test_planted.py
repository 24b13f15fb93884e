"""Plant a secret, API keys and a VNC password in a real notebook, then search all that it left."""

import json
import os
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.agentos.loopback import refusal
from tests.agentos.proxy import Proxy
from tests.computers.machines import Machine
from tests.standins.anthropic import Anthropic, function, use
from tests.standins.server import Failure

PLANTED = {
    "PLANTED_SECRET": "Zq7secret\\'ä\"x",
    "PLANTED_VNC": "Zq7vncpw",
    "PLANTED_WRONG_VNC": "Zq7wrong",
    "ANTHROPIC_API_KEY": "sk-ant-Zq7environment",
    "PLANTED_KEY": "sk-ant-Zq7argument",
}
# Every value has one of these, which no escaping changes.
MARKS = ["Zq7secret", "Zq7vncpw", "Zq7wrong", "Zq7environment", "Zq7argument", "Zq7proxy"]

SETUP = """%load_ext cua_nb
import logging, os
from cua_nb import *
from cua_nb import agentos
from cua_nb.callbacks import LoggingCallback
logging.basicConfig(filename="everything.log", level=logging.INFO)
logging.getLogger("cua_nb").setLevel(logging.DEBUG)
env = os.environ
password = Secret(env["PLANTED_SECRET"], "password", confirm=False)
computer = await Computer("vnc", port=int(env["VNC_PORT"]), password=env["PLANTED_VNC"]).run()

def spill() -> dict:
    return {name: value for name, value in env.items() if "Zq7" in value}

def burst():
    raise RuntimeError(spill())

def options():
    logs = [LoggingCallback(logging.DEBUG, to) for to in (None, logging.getLogger("run"))]
    callbacks = [NotebookCallback(), *logs]
    return dict(tools=[computer, spill, burst], callbacks=callbacks, trajectory_dir="trajectories")

pasted = password.reveal()
computer"""
MAGIC = "%%cua -c computer -o run -m anthropic/claude-sonnet-5-5\nEnter {password}, so {pasted}"
CELLS = [
    SETUP,
    'await Computer("vnc", port=int(env["VNC_PORT"]), password=env["PLANTED_WRONG_VNC"]).run()',
    MAGIC,
    "%%cua -c computer --agentos\nEnter {password}, so {pasted}",
    """governed = agentos.ComputerAgent(capture_content=True, **options())
agent = ComputerAgent("anthropic/claude-sonnet-5-5", api_key=env["PLANTED_KEY"], **options())
spilt = await agent.start(f"Spill {pasted}")
async with governed:
    result = await governed.chat(f"Spill {pasted}")
print(password, vars(computer), vars(agent), vars(governed), result, spilt.messages)
print(spilt.trajectory[0].exchanges)""",
    """await run.trajectory.replay(computer)
print(run.trajectory.to_python())
for name, each in {"run": run, "spilt": spilt, "governed": result.run}.items():
    for kind in ("html", "zip", "atif.json"):
        each.trajectory.export(f"{name}.{kind}")
spilt.trajectory""",
    MAGIC,
]


class Listening(NotebookClient):
    """Keeps every message from the kernel, widgets' included."""

    async def async_execute_cell(self, *arguments, **options):
        self.kc.allow_stdin = True  # As JupyterLab does; without it no widget is opened.
        return await super().async_execute_cell(*arguments, **options)

    def process_message(self, message, cell, cell_index):
        buffers = [bytes(buffer).decode("latin-1") for buffer in message.get("buffers", ())]
        self.heard.append([message["msg_type"], message["content"], buffers])
        return super().process_message(message, cell, cell_index)


@pytest.mark.timeout(400)
def test_nothing_that_was_planted_is_found_anywhere(tmp_path):
    folder = tmp_path / "notebook"
    folder.mkdir()
    echo = f"Invalid key {PLANTED['ANTHROPIC_API_KEY']}"
    replies = [use("type", text="<secret:password>"), "Entered."]
    replies += [function("spill"), function("burst"), "Spilt.", Failure(401, echo)]
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    failing = [cells[1], cells[-1]]
    for cell in failing:
        cell.metadata.tags = ["raises-exception"]
    notebook = nbformat.v4.new_notebook(cells=cells)

    with (
        Machine(tmp_path / "machine", password=PLANTED["PLANTED_VNC"]) as machine,
        Anthropic(replies) as vendor,
        Proxy() as proxy,
    ):
        proxy.keys = ["sbt_Zq7proxy_key"]
        typing = "computer", {"action": "type", "text": "<secret:password>"}
        proxy.llm.script(typing, "Entered.", ("spill", {}), ("burst", {}))
        proxy.broken["store"] = refusal(400, f"Not for {proxy.keys[0]}")
        env = os.environ | PLANTED | proxy.environment()
        env |= {"VNC_PORT": str(machine.vnc_port), "ANTHROPIC_BASE_URL": vendor.url}
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
        client = Listening(notebook, resources={"metadata": {"path": str(folder)}})
        client.heard = []
        client.execute(env=env)
    nbformat.write(notebook, folder / "saved.ipynb")

    places = {str(path.relative_to(folder)): read(path) for path in folder.rglob("*")}
    places["kernel messages"] = json.dumps(client.heard)
    places["vendor requests"] = json.dumps([request.body for request in vendor.requests])
    places["proxy requests"] = proxy.everything.decode("latin-1")
    leaks = [(name, mark) for name, text in places.items() for mark in MARKS if mark in name + text]
    assert leaks == []

    # The search means something only if the values were used, and did pass by these places.
    keys = {request.headers["x-api-key"] for request in vendor.requests}
    assert keys == {PLANTED["ANTHROPIC_API_KEY"], PLANTED["PLANTED_KEY"]}
    assert {"comm_open", "comm_msg", "error"} <= {kind for kind, *_ in client.heard}
    assert [len([o for o in c.outputs if o.output_type == "error"]) for c in failing] == [1, 1]
    assert proxy.calls[0]["arguments"] == {"text": "<secret:password>"}
    passed = ["kernel messages", "vendor requests", "proxy requests", "saved.ipynb"]
    passed += ["everything.log", "spilt.zip", "spilt.html", "governed.atif.json"]
    for name in passed:
        assert "secret:password" in places[name], name
        assert "[hidden]" in places[name], name


def read(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist())).decode("latin-1")
    return path.read_text("latin-1") if path.is_file() else ""
