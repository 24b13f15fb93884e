import asyncio
import os
import shlex
import sys

import pytest

from cua_nb.computers import background
from tests.computers.machines import Machine, server_python
from tests.computers.scenarios import CHECKOUT


def pytest_collection_modifyitems(items):
    """The first use of the real server installs it, which can take minutes."""
    for item in items:
        if item.path.parent.name == "computers":
            item.add_marker(pytest.mark.timeout(600))


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    """Xtigervnc with a password, and the real computer-server on it."""
    server_python()
    with Machine(tmp_path_factory.mktemp("machine")) as started:
        started.serve_api()
        yield started


@pytest.fixture(scope="session")
def x11vnc(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("x11vnc"), "Xvfb") as started:
        started.serve_x11vnc()
        yield started


@pytest.fixture(autouse=True)
async def _no_stray_errors():
    """An exception that nobody awaits on the drivers' loop would print in a user's notebook."""
    strays = []
    background.loop().set_exception_handler(lambda loop, context: strays.append(context))
    yield
    await background.call(asyncio.sleep(0))
    background.loop().set_exception_handler(None)
    # Playwright never collects this one of its own, when a test has killed its process.
    assert not [each for each in strays if "reading from the driver" not in str(each)]


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a stand-in command first on the path. Returns the folder of its state."""

    def install(name):
        (folder := tmp_path / name).mkdir()
        module = [sys.executable, "-m", f"tests.computers.standins.{name}", str(folder)]
        script = f'#!/bin/sh\ncd {shlex.quote(str(CHECKOUT))} && exec {shlex.join(module)} "$@"\n'
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
        return folder

    return install
