"""A strict stand-in for ``lume serve`` 0.5.3. Its VMs are doors to one real desktop and server."""

import asyncio
import contextlib
import itertools
import json
import re
from urllib.parse import parse_qs, unquote

from tests.computers.machines import PASSWORD, free_port
from tests.computers.relay import Relay

_FIELDS = {
    "pull": {"image": str, "name": str, "registry": str, "organization": str, "storage": str},
    "run": {"noDisplay": bool, "sharedDirectories": list, "storage": str},
    "stop": {"storage": str},
    "clone": {"name": str, "newName": str, "sourceLocation": str, "destLocation": str},
    "set": {"cpu": int, "memory": str, "diskSize": str, "display": str, "storage": str},
}
_FIELDS["create"] = _FIELDS["set"] | {"name": str, "os": str, "ipsw": str}


class Refusal(Exception):
    pass


class LumeStandIn:
    """Each start of a VM gives it another loopback address, as DHCP might."""

    def __init__(self, machine, names=(), storage=None):
        self.machine, self.storage, self.api_port = machine, storage, free_port()
        self.vms = {name: _stopped(name) for name in names}
        self.pulled, self.may_finish_pull = [], asyncio.Event()
        self.may_finish_pull.set()
        self._doors, self._hosts = {}, itertools.count(2)

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.settings = {"host": "127.0.0.1", "port": self.port, "api_port": self.api_port}
        return self

    async def __aexit__(self, *exception):
        self._server.close()
        for name in list(self._doors):
            await self.shut_down(name)

    async def boot(self, name, shared=None):
        self._doors[name] = doors = contextlib.AsyncExitStack()
        address = f"127.0.0.{next(self._hosts)}"
        await doors.enter_async_context(Relay(self.machine.api_port, address, self.api_port))
        vnc = await doors.enter_async_context(Relay(self.machine.vnc_port))
        self.vms[name] |= {"status": "running", "ipAddress": address, "sharedDirectories": shared}
        self.vms[name]["vncUrl"] = f"vnc://:{PASSWORD}@127.0.0.1:{vnc.port}"

    async def shut_down(self, name):
        self.vms[name] |= {"status": "stopped", "ipAddress": None, "vncUrl": None}
        await self._doors.pop(name).aclose()

    async def _serve(self, reader, writer):
        with contextlib.closing(writer):
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = re.search(r"(?i)content-length: (\d+)", head)
            body = json.loads(await reader.readexactly(int(length[1]) if length else 0) or "null")
            try:
                status, reply = await self._route(*head.split()[:2], body)
            except Refusal as refusal:
                status, reply = 400, {"message": str(refusal)}
            text = reply if isinstance(reply, str) else json.dumps(reply)
            writer.write(
                f"HTTP/1.1 {status} X\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
            )

    async def _route(self, method, target, body):
        path, _, query = target.partition("?")
        storage = parse_qs(query).get("storage", [None])[0]
        match method, [unquote(part) for part in path.split("/")[1:]], query:
            case "GET", ["lume", "vms"], "":
                return 200, list(self.vms.values())
            case "GET", ["lume", "images"], "":
                return 200, [{"repository": p["image"], "imageId": "0a1b"} for p in self.pulled]
            case "GET", ["lume", "vms", name], _:
                return 200, self._find(name, storage)
            case "DELETE", ["lume", "vms", name], _:
                if self._find(name, storage)["status"] == "running":
                    await self.shut_down(name)
                del self.vms[name]
                return 200, ""
            case "PATCH", ["lume", "vms", name], "":
                self._resize(self._find(name, _checked("set", body).get("storage")), body)
            case "POST", ["lume", "vms"], "":
                self._add(_checked("create", body)["name"], status="provisioning")
                return 202, {"status": "provisioning"}
            case "POST", ["lume", "pull"], "":
                await self._pull(_checked("pull", body))
            case "POST", ["lume", "vms", "clone"], "":
                source = self._find(_checked("clone", body)["name"], body.get("sourceLocation"))
                if source["status"] != "stopped":
                    raise Refusal(f"Virtual machine already running: {body['name']}")
                self._add(body["newName"])
            case "POST", ["lume", "vms", name, "run"], "":
                assert _checked("run", body)["noDisplay"]
                with contextlib.suppress(Refusal):  # The real one only logs it.
                    self._find(name, body.get("storage"))
                    await self.boot(name, body["sharedDirectories"])
                return 202, {"status": "pending"}
            case "POST", ["lume", "vms", name, "stop"], "":
                if self._find(name, _checked("stop", body).get("storage"))["status"] != "running":
                    raise Refusal(f"Virtual machine not running: {name}")
                await self.shut_down(name)
            case _:
                return 404, "Not found"
        return 200, {"message": "done"}

    async def _pull(self, body):
        if not re.fullmatch(r"[\w.-]+:[\w.-]+", body["image"]):
            raise Refusal(f"Pull failed for '{body['name']}': invalid image format")
        self._add(name := body["name"])
        self.vms[name] = {"name": name, "status": "pulling", "downloadProgress": 42.0}
        await self.may_finish_pull.wait()
        self.vms[name] = _stopped(name)
        self.pulled.append(body)

    def _find(self, name, storage):
        if name not in self.vms or storage != self.storage:
            raise Refusal(f"Virtual machine not found: {name}")
        return self.vms[name]

    def _add(self, name, **fields):
        if name in self.vms:
            raise Refusal(f"Virtual machine already exists with name: {name}")
        self.vms[name] = _stopped(name) | fields

    def _resize(self, vm, body):
        if vm["status"] != "stopped":
            raise Refusal(f"Virtual machine already running: {vm['name']}")
        vm |= {"cpuCount": body.get("cpu", vm["cpuCount"])}
        vm |= {"display": body.get("display", vm["display"])}
        if size := re.fullmatch(r"(\d+)([MG])B", body.get("memory", "")):
            vm["memorySize"] = int(size[1]) << (20 if size[2] == "M" else 30)


def _checked(route, body):
    fields = _FIELDS[route]
    if body is None or not all(type(value) is fields.get(key) for key, value in body.items()):
        raise Refusal("Invalid request body")
    return body


def _stopped(name):
    sizes = {"cpuCount": 2, "memorySize": 4 << 30, "diskSize": {"allocated": 1, "total": 2}}
    return {"name": name, "os": "macOS", "status": "stopped", "display": "1024x768", **sizes}
