"""A real kernel, spoken to as a front end would."""

import sys
from pathlib import Path

from jupyter_client.manager import KernelManager

CHECKOUT = Path(__file__).parents[2]

# A first cell: `computer` shows the board, whose log is ./home/board.log.
WITH_BOARD = f"""%load_ext cua_nb
import asyncio, sys, time
sys.path.append({str(CHECKOUT)!r})
from cua_nb import *
from tests.support.board import Board, click, type_
computer = %cua start --storage home
board = await Board.on(computer)"""


class Cell:
    """Everything that one execution sent."""

    def __init__(self):
        self.messages = []

    def of(self, *kinds):
        return [message["content"] for message in self.messages if message["msg_type"] in kinds]

    @property
    def text(self):
        return "".join(content["text"] for content in self.of("stream"))

    @property
    def error(self):
        return "\n".join(line for content in self.of("error") for line in content["traceback"])

    @property
    def shown(self):
        """The last output's final form."""
        return self.of("display_data", "update_display_data", "execute_result")[-1]["data"]


class Kernel:
    def __init__(self, cwd, env=None, python=sys.executable):
        self.manager = KernelManager()
        self.manager.kernel_spec.argv[0] = str(python)
        self.manager.start_kernel(
            cwd=str(cwd), extra_arguments=["--log-level=ERROR"], **({"env": env} if env else {})
        )
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(60)

    def run(self, code, attended=False, cell_id=None, during=None):
        """`during` sees each message as it comes."""
        content = {"code": code, "silent": False, "allow_stdin": attended, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell_id})
        self.client.shell_channel.send(request)
        cell = Cell()
        while True:
            message = self.client.get_iopub_msg(timeout=90)
            cell.messages.append(message)
            if during:
                during(message)
            ours = message["parent_header"].get("msg_id") == request["msg_id"]
            if ours and message["content"].get("execution_state") == "idle":
                return cell

    def value(self, expression):
        cell = self.run(f"print(repr({expression}))")
        assert not cell.error, cell.error
        return eval(cell.text)

    def tell(self, comm_id, **message):
        data = {"method": "custom", "content": message}
        content = {"comm_id": comm_id, "data": data}
        self.client.shell_channel.send(self.client.session.msg("comm_msg", content))

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)
