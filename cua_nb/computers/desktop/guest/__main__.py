"""Answer the host's calls until it hangs up. The sandbox ends when this process does."""

import json
import os
import socket
import sys
import threading
from typing import Any

from .operations import Operations


def serve(control: socket.socket, operations: Operations) -> None:
    writing = threading.Lock()
    running: dict[int, threading.Event] = {}

    def answer(call: dict[str, Any]) -> None:
        operations.current.cancelled = running[call["id"]]
        try:
            reply = {"value": getattr(operations, call["op"])(**call["args"])}
        except Exception as error:  # noqa: BLE001 - The host raises it.
            reply = {"error": str(error) or repr(error)}
        del running[call["id"]]
        with writing:
            control.sendall(json.dumps({"id": call["id"], **reply}).encode() + b"\n")

    for line in control.makefile("rb"):
        call = json.loads(line)
        if "cancel" in call:
            running.get(call["cancel"], threading.Event()).set()
        else:
            running[call["id"]] = threading.Event()
            threading.Thread(target=answer, args=(call,), daemon=True).start()


if __name__ == "__main__":
    try:
        serve(socket.socket(fileno=int(sys.argv[1])), Operations(screen_fd=int(sys.argv[2])))
    finally:
        os._exit(0)
