"""Provider ``docker``: a desktop image that runs a computer-server, through the docker command."""

import contextlib
import csv
import io
import json
import re
import secrets
from pathlib import Path
from typing import Any

from cua_nb.computers.addresses import http_url
from cua_nb.computers.base import Driver
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.programs import Tool
from cua_nb.computers.rfb import driver as rfb
from cua_nb.computers.server.channel import Endpoint
from cua_nb.computers.server.provider import CONNECTION_SETTINGS, NotRunning, ServerProvider
from cua_nb.computers.settings import Settings
from cua_nb.errors import ComputerUnavailable, UsageError
from cua_nb.redaction import protect

DEFAULT_IMAGE = "trycua/cua-xfce:latest"

_DOCKER = Tool("docker", "Install Docker, or use Computer(), which needs none.")
_VNC_PORT = 5901
_LABEL = "cua-nb.settings"
_FIXED_AT_CREATION = ("image", "display", "memory", "cpu", "storage", "shared_directories")


class DockerProvider(ServerProvider):
    """It stops only a container that it started. One without a name is removed on stopping."""

    accepts = CONNECTION_SETTINGS | {
        *_FIXED_AT_CREATION,
        *("ephemeral", "api_port", "start_timeout", "max_screenshot_bytes"),
    }
    disposable = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._image = settings.image or DEFAULT_IMAGE
        self._name = settings.name or f"cua-nb-{secrets.token_hex(4)}"
        if settings.os_type != "linux":
            raise UsageError(f"The docker provider runs Linux, not os_type={settings.os_type!r}.")
        if not re.fullmatch(r"[a-zA-Z0-9][\w.-]+", self._name, re.ASCII):
            raise UsageError("A container's name= is two or more letters, digits, '_', '.' or '-'.")
        if not re.fullmatch(r"\w[\w./:@-]*", self._image, re.ASCII):
            raise UsageError(f"image={self._image!r} is not the name of an image.")
        self._api_port = settings.api_port or 8000
        self._home = "/home/kasm-user" if "cua-ubuntu" in self._image else "/home/cua"
        self._cleanup = contextlib.AsyncExitStack()
        self._container: dict[str, Any] = {}

    @property
    def label(self) -> str:
        return f"Docker {self._image}"

    def fresh_settings(self) -> dict[str, Any]:
        return super().fresh_settings() | {"name": None}

    async def start(self, screen: Framebuffer) -> Driver:
        if container := await self._inspect():
            self._check_as_asked(container)
            if not container["State"]["Running"]:
                self._cleanup.push_async_callback(self._end, "stop")
                await _DOCKER.run("start", self._name)
        else:
            await self._create()
        return await self._connect_when_up(screen)

    async def stop(self) -> None:
        await self._cleanup.aclose()

    async def locate(self) -> Endpoint:
        self._container = await self._inspect() or {}
        if not self._container or not self._container["State"]["Running"]:
            raise NotRunning(
                f"The container {self._name} is not running. `docker logs {self._name}` may say "
                "why; `await computer.run()` starts it."
            )
        if not (port := self._published(self._api_port)):
            raise NotRunning(
                f"The container {self._name} does not publish port {self._api_port}. Pass its "
                "computer-server's port as api_port=, or use another name=."
            )
        return Endpoint(http_url("127.0.0.1", port))

    async def _view(self, screen: Framebuffer) -> rfb.RfbDriver | None:
        """An image's VNC is up before its computer-server is. Without one, the screen is polled."""
        env = dict(entry.partition("=")[::2] for entry in self._container["Config"]["Env"])
        protect(password := env.get("VNC_PW"))
        if port := self._published(_VNC_PORT):
            with contextlib.suppress(ComputerUnavailable):
                return await rfb.connect("127.0.0.1", port, password, screen)
        return None

    async def _create(self) -> None:
        settings = self.settings
        # The server asks for no key, so it is published on the loopback only.
        args = [f"--publish=127.0.0.1::{port}" for port in (self._api_port, _VNC_PORT)]
        args += [f"--memory={settings.memory.removesuffix('B')}"] if settings.memory else []
        args += [f"--cpus={settings.cpu}"] if settings.cpu else []
        mounts = {f"shared/{name}": folder for name, folder in settings.shared_folders().items()}
        if storage := settings.make_storage():
            mounts["storage"] = storage
        args += [_mount(folder, f"{self._home}/{inside}") for inside, folder in mounts.items()]
        await self._pull_if_missing()
        throwaway = settings.ephemeral or not settings.name
        self._cleanup.push_async_callback(
            self._end, *(["rm", "--force"] if throwaway else ["stop"])
        )
        await _DOCKER.run(
            *("run", "--detach", f"--name={self._name}", "--shm-size=512m", *args),
            f"--label={_LABEL}={settings.model_dump_json(include=set(_FIXED_AT_CREATION))}",
            "--env=VNC_RESOLUTION={}x{}".format(*settings.display),
            *("--env=VNC_PW", self._image),  # By name, so that no process list shows it.
            env={"VNC_PW": secrets.token_urlsafe(12)},
        )

    async def _pull_if_missing(self) -> None:
        layers: dict[str, bool] = {}

        def report(line: str) -> None:
            if match := re.fullmatch(r"([0-9a-f]{12}): (.*)", line):
                layers[match[1]] = match[2] in ("Pull complete", "Already exists")
                done = f"{sum(layers.values())} of {len(layers)} layers"
                self.progress.notify(f"Pulling {self._image}: {done}")

        if not await _DOCKER.run("images", "--quiet", self._image):
            await _DOCKER.run("pull", self._image, on_line=report, timeout=None)

    async def _inspect(self) -> dict[str, Any] | None:
        try:
            found = await _DOCKER.run("container", "inspect", self._name, timeout=8)
        except ComputerUnavailable as error:
            if "no such container" in str(error).lower():
                return None
            raise ComputerUnavailable(f"{error} Start Docker, or use Computer().") from None
        return dict(json.loads(found)[0])

    def _check_as_asked(self, container: dict[str, Any]) -> None:
        made_with = json.loads((container["Config"].get("Labels") or {}).get(_LABEL, "{}"))
        made_with["image"] = container["Config"]["Image"]
        asked = self.settings.model_dump(mode="json", include=set(self.settings.given()))
        names = [n for n in _FIXED_AT_CREATION if n in asked and asked[n] != made_with.get(n)]
        if self.settings.ephemeral and not self._container:
            names.append("ephemeral")
        if names:
            raise UsageError(
                f"The container {self._name} exists already, so {' and '.join(names)} cannot be "
                f"applied. Leave that out, use another name=, or run `docker rm -f {self._name}`."
            )

    def _published(self, port: int) -> int | None:
        bindings = self._container["NetworkSettings"]["Ports"].get(f"{port}/tcp")
        return int(bindings[0]["HostPort"]) if bindings else None

    async def _end(self, *command: str) -> None:
        self._container = {}
        if await self._inspect():
            await _DOCKER.run(*command, self._name)


def _mount(folder: Path, inside: str) -> str:
    """Docker reads the option as a line of CSV, so a comma in a path needs quotes."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(["type=bind", f"src={folder}", f"dst={inside}"])
    return f"--mount={line.getvalue()}"
