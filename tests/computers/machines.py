"""Real machines for the drivers to drive: an X server, VNC servers and cua-computer-server."""

import asyncio
import contextlib
import fcntl
import inspect
import os
import random
import shutil
import socket
import subprocess
import time
from pathlib import Path

SERVER_PACKAGES = ("cua-computer-server==0.3.46", "fastapi<0.137")
PASSWORD = "open-sesame-please"
PATIENCE = float(os.environ.get("CUA_TEST_PATIENCE", 40))


async def eventually(read, expected=True):
    """Wait until `read()` gives `expected`, or anything true for `True`. Returns that."""
    deadline = time.monotonic() + PATIENCE
    while True:
        value = read()
        value = await value if inspect.isawaitable(value) else value
        if bool(value) if expected is True else value == expected:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"Expected {expected!r}, last saw {value!r}")
        await asyncio.sleep(0.02)


def free_port():
    """One below the range that the kernel hands out, so that nobody is given it meanwhile."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def server_python():
    """The interpreter of an environment with cua-computer-server, made once and kept."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cua-nb-tests")
    cache.mkdir(parents=True, exist_ok=True)
    environment = cache / "computer-server"
    python, stamp = environment / "bin/python", environment / "packages"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (python.exists() and stamp.exists() and stamp.read_text() == str(SERVER_PACKAGES)):
            shutil.rmtree(environment, ignore_errors=True)
            uv = ["uv", "--no-config", "--quiet"]
            subprocess.run([*uv, "venv", "--python", _python_312(cache), environment], check=True)
            subprocess.run(
                [*uv, "pip", "install", "--python", python, *SERVER_PACKAGES], check=True
            )
            stamp.write_text(str(SERVER_PACKAGES))
    return python


def _python_312(cache):
    """One that uv knows, or pyenv has, or conda-forge has; or else let uv download one."""
    wanted = ">=3.12,<3.14"
    found = subprocess.run(["uv", "python", "find", "--system", wanted], capture_output=True)
    if not found.returncode:
        return found.stdout.decode().strip()
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    if installed := sorted(pyenv.glob("versions/3.1[23].*/bin/python")):
        return installed[0]
    if shutil.which("micromamba"):
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", cache / "python"]
        subprocess.run([*create, "python=3.12"], check=True)
        return cache / "python/bin/python"
    return wanted


class Machine(contextlib.ExitStack):
    """A bare X screen on the host. With no window manager, keys go where the pointer is."""

    def __init__(self, home, x="Xtigervnc", size="1024x768", password=PASSWORD, vnc_port=None):
        super().__init__()
        self.home, self.vnc_port, self.api_port = Path(home), vnc_port or free_port(), None
        self.home.mkdir(exist_ok=True)
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(home), "LANG": "C.UTF-8"}
        (self.home / ".Xauthority").touch()
        self._passwords = self.home / "passwd"
        self.spawn("x11vnc", "-storepasswd", password, self._passwords).wait()
        options = f"-screen 0 {size}x24".split()
        if x == "Xtigervnc":
            options = f"-geometry {size} -depth 24 -localhost -rfbport {self.vnc_port}".split()
            options += ["-SecurityTypes", "VncAuth", "-rfbauth", self._passwords, "-UseBlacklist=0"]
        self.env["DISPLAY"] = display = f":{self.vnc_port}"  # As unique as the port is.
        options += f"{display} -displayfd 1 -nolisten tcp -noreset -extension GLX".split()
        assert self.spawn(x, *options, stdout=subprocess.PIPE).stdout.readline(), self._log()

    def spawn(self, *command, env=None, stdout=subprocess.DEVNULL):
        env = {**self.env, **(env or {})}
        with (self.home / "log").open("a") as log:
            process = subprocess.Popen(command, env=env, cwd=self.home, stdout=stdout, stderr=log)
        self.callback(end, process)
        return process

    def serve_x11vnc(self):
        options = f"-localhost -forever -shared -norc -rfbport {self.vnc_port}".split()
        server = self.spawn("x11vnc", *options, "-rfbauth", self._passwords)
        self._await_port(self.vnc_port, server)
        return server

    def serve_api(self, port=None, **env):
        self.api_port = port or free_port()
        env |= {"CUA_TELEMETRY": "off", "CUA_TELEMETRY_ENABLED": "false"}
        options = f"-m computer_server --host 127.0.0.1 --port {self.api_port}".split()
        # On starting it opens every display that has a socket file, so let it see none.
        hide = 'mount -t tmpfs none /tmp/.X11-unix; exec "$@"'
        private = "unshare", "--map-root-user", "--mount", "sh", "-c", hide, "sh"
        server = self.spawn(*private, server_python(), *options, env=env)
        self._await_port(self.api_port, server)
        return server

    def _await_port(self, port, process):
        while process.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return
            time.sleep(0.05)
        raise RuntimeError(f"{process.args} ended: {self._log()}")

    def _log(self):
        return (self.home / "log").read_text(errors="replace")[-2000:]


def end(process):
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(3)
    process.kill()
    process.wait()
    if process.stdout:
        process.stdout.close()
