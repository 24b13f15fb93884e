"""Things that need a process of their own: another user, a private network, an owner to kill.

Run as ``python -m tests.computers.scenarios NAME``. Each prints one line of JSON.
"""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cua_nb import Computer
from cua_nb.computers.doctor import checks
from cua_nb.errors import CuaError
from tests.computers.witnesses import in_page

CHECKOUT = Path(__file__).parents[2]
OUTSIDE = "198.51.100.7"
NOBODY = 65534

_CONNECT = "python3 -c 'import socket; socket.create_connection((\"{}\", {}), 3)'"


def start(name, *args, wrapper=()):
    command = [*wrapper, sys.executable, "-B", "-m", "tests.computers.scenarios", name, *args]
    return subprocess.Popen(command, cwd=CHECKOUT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def run(name, *args, wrapper=()):
    with start(name, *args, wrapper=wrapper) as process:
        return json.loads(process.communicate()[0])


def as_ordinary_user():
    """A wrapper that drops root, in a private view where that user can reach this Python."""
    if os.geteuid():
        return []
    needed = {Path(sys.base_prefix).resolve(), Path(sys.prefix).resolve(), CHECKOUT}
    closed = {up for path in needed for up in path.parents if not up.stat().st_mode & 1}
    view = ["bwrap", "--dev-bind", "/", "/"]
    for folder in sorted(closed):
        view += ["--tmpfs", folder]
    for path in sorted(needed):
        for up in reversed(path.parents):
            view += ["--dir", up]
        view += ["--ro-bind", path, path]
    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    return [*view, "setpriv", *user, "env", "-u", "TMPDIR", "HOME=/tmp"]


def in_private_network():
    """A wrapper with no route to anywhere, in which this machine also answers as `OUTSIDE`."""
    set_up = (
        f'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up; ip addr add {OUTSIDE} dev lo; exec "$@"'
    )
    as_root = ["--map-root-user"] if os.geteuid() else []
    return ["unshare", *as_root, "--net", "sh", "-ec", set_up, "sh"]


@contextlib.contextmanager
def web_server(address):
    """Yields its port, and the paths asked of it. ``/to/URL`` redirects."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302 if self.path.startswith("/to/") else 200)
            self.send_header("Location", self.path.removeprefix("/to/"))
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer((address, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_port, asked
        server.shutdown()


async def _connects(computer, address, port):
    return (await computer.shell(_CONNECT.format(address, port))).returncode == 0


async def isolation():
    os.environ["USERS_SECRET"] = "hunter2"
    with tempfile.NamedTemporaryFile() as private, web_server("127.0.0.1") as (port, _):
        async with Computer("desktop") as computer:

            async def said(command):
                return (await computer.shell(command)).stdout

            await computer.launch("Notes")
            return {
                "uid": os.getuid(),
                "files": await said(f"ls -d {private.name} {CHECKOUT} /root /etc/shadow /run/*"),
                "environments": await said("cat /proc/[0-9]*/environ | tr '\\0' '\\n'"),
                "commands": await said("cat /proc/[0-9]*/cmdline | tr '\\0' ' '"),
                "capabilities": await said("grep ^Cap /proc/self/status | cut -f2 | sort -u"),
                "writable": await said(
                    "for d in /usr /opt/cua/guest; do touch $d/x && echo $d; done"
                ),
                "interfaces": await said("tail -n+3 /proc/net/dev | cut -d: -f1"),
                "loopback": await _connects(computer, "127.0.0.1", port),
            }


async def desktop_networks():
    reached = {}
    with web_server(OUTSIDE) as (far, _), web_server("127.0.0.1") as (near, _):
        for network in (False, True, "host"):
            async with Computer("desktop", network=network) as computer:
                reached[str(network)] = {
                    "outside": await _connects(computer, OUTSIDE, far),
                    "loopback": await _connects(computer, "127.0.0.1", near)
                    or await _connects(computer, "10.0.2.2", near),  # slirp4netns's name for it.
                }
    return reached


async def browser_networks():
    reached = {}
    for network in (False, True, "host"):
        with web_server(OUTSIDE) as (far, outside), web_server("127.0.0.1") as (near, loopback):
            async with Computer("browser", network=network, allow_unsandboxed=True) as computer:
                for url in (
                    f"http://{OUTSIDE}:{far}/to/http://127.0.0.1:{near}/redirected",
                    f"http://localhost:{near}/named",
                    f"http://[::ffff:127.0.0.1]:{near}/mapped",
                ):
                    await in_page(computer, f"fetch('{url}', {{mode: 'no-cors'}}).catch(() => 0)")
                socket = f"new WebSocket('ws://127.0.0.1:{near}/socket')"
                await in_page(computer, f"new Promise((done) => {socket}.onclose = () => done())")
            reached[str(network)] = {"outside": bool(outside), "loopback": sorted(set(loopback))}
    return reached


async def browser_online():
    try:
        async with Computer("browser", network=True):
            return "started"
    except CuaError as error:
        return str(error)


async def without_namespaces():
    report = {"checks": {check.name: check._asdict() for check in checks()}}
    try:
        await Computer("desktop").run()
    except CuaError as error:
        report["error"] = str(error)
    async with Computer() as computer:
        return report | {"label": computer.label, "size": (await computer.screenshot()).size}


async def forgetful(settings):
    """Starts a computer, and exits without stopping it."""
    global kept
    kept = await Computer(**json.loads(settings)).run()
    return kept.state


async def owner(provider):
    """Starts a computer, leaves a mark in it, and waits to be killed."""
    computer = await Computer(provider).run()
    await computer.write_text("owner", str(os.getpid()))
    await computer.launch("Notes")
    print(json.dumps("ready"), flush=True)
    sys.stdin.readline()
    return await computer.read_text("owner")


if __name__ == "__main__":
    print(json.dumps(asyncio.run(globals()[sys.argv[1]](*sys.argv[2:]))), flush=True)
