"""The walls: bubblewrap's command line, and the one door to the network."""

import asyncio
import fcntl
import os
import subprocess
import sys
from pathlib import Path

from cua_nb.computers.desktop.guest import catalogue
from cua_nb.computers.desktop.requirements import BWRAP, SLIRP
from cua_nb.computers.settings import Settings
from cua_nb.errors import ComputerUnavailable

# The user inside has the rights of the user outside, so never all of /etc.
_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /opt/google/chrome /var/cache/fontconfig "
    "/etc/alternatives /etc/fonts /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/os-release "
    "/etc/X11/app-defaults /etc/ssl/certs /etc/ssl/openssl.cnf /etc/pki/ca-trust /etc/pki/tls/certs"
)
_NS_GET_USERNS = 0xB701


def command(settings: Settings) -> list[str]:
    """bubblewrap and its arguments. Run it with an empty environment."""
    args = [BWRAP.find() or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    # Started by root, it would otherwise keep every capability.
    args += ["--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]
    args += ["--hostname", "desktop", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in _SYSTEM.split():
        args += ["--ro-bind-try", path, path]
    for folder in _own_folders_in_usr():
        args += ["--tmpfs", str(folder)]
    args += ["--dir", "/var/lib/xkb", "--dir", catalogue.HOME, "--chdir", catalogue.ROOT]
    args += ["--ro-bind", str(Path(catalogue.__file__).parent), f"{catalogue.ROOT}/guest"]
    args += ["--ro-bind", str(catalogue.ASSETS), f"{catalogue.ROOT}/assets"]
    if settings.storage:
        args += ["--bind", str(settings.storage), catalogue.HOME]
    for name, folder in settings.shared_folders().items():
        args += ["--bind", str(folder), f"/shared/{name}"]
    if settings.network == "host":
        args += ["--share-net", "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf"]
    return args


def _own_folders_in_usr() -> list[Path]:
    """Containers often keep a user's work in a place like /usr/src/app. Cover it."""
    candidates = {Path.cwd(), Path.home().resolve(), Path(sys.prefix).resolve()}
    system = {"bin", "sbin", "lib", "lib64", "libexec", "share"}
    return sorted(
        folder
        for folder in candidates
        if folder.is_relative_to("/usr") and len(folder.parts) > 2
        if folder.parts[2] not in system
    )


class Uplink:
    """slirp4netns: a route from the sandbox to the outside, but not to the host's loopback."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None

    async def open(self, sandbox_pid: int) -> None:
        # bubblewrap nests two user namespaces, and the outer one owns the network.
        network = os.open(f"/proc/{sandbox_pid}/ns/net", os.O_RDONLY)
        owner = fcntl.ioctl(network, _NS_GET_USERNS)
        try:
            self._process = process = await asyncio.create_subprocess_exec(
                SLIRP.find() or "slirp4netns",
                *("--configure", "--mtu=65520", "--disable-host-loopback"),
                *("--ready-fd=1", "--exit-fd=0", f"--userns-path=/proc/self/fd/{owner}"),
                *("--netns-type=path", f"/proc/self/fd/{network}", "tap0"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=(network, owner),
                env={},
                start_new_session=True,
            )
        finally:
            os.close(network)
            os.close(owner)
        assert process.stdout
        if not await process.stdout.read(1):
            said = (await process.communicate())[1].decode(errors="replace").strip()
            raise ComputerUnavailable(
                f"slirp4netns could not connect the desktop: {said}. It needs access to "
                '/dev/net/tun; network="host" works without it.'
            )

    async def close(self) -> None:
        if self._process:
            assert self._process.stdin
            self._process.stdin.close()
            await self._process.communicate()
