"""The computer-server client, against the real server. Its input is in the conformance suite."""

import asyncio
import contextlib
import os
import signal
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cua_nb import Computer
from cua_nb.computers.server import keyboards
from cua_nb.computers.server.channel import Channel, Endpoint, OutcomeUnknown
from cua_nb.errors import ComputerError, ComputerUnavailable, Unsupported
from tests.computers.machines import Machine, end, eventually, free_port
from tests.computers.relay import Relay
from tests.computers.witnesses import XWitness

KEY = "key-0123456789abcdef"
TRANSPORTS = pytest.mark.parametrize("websockets", [True, False], ids=["websocket", "rest"])


def computer_at(port, **settings):
    return Computer(use_host_computer_server=True, host="127.0.0.1", api_port=port, **settings)


def run(channel, line, timeout=30):
    return channel.send("run_command", {"command": line}, timeout)


@contextlib.asynccontextmanager
async def channel_to(machine, websockets):
    async with Relay(machine.api_port, websockets=websockets) as relay:
        channel = Channel(Endpoint(f"http://127.0.0.1:{relay.port}"), 30)
        async with contextlib.aclosing(channel):
            await run(channel, "true")
            yield channel, relay


@TRANSPORTS
async def test_replies_match_their_commands(machine, websockets):
    async with channel_to(machine, websockets) as (channel, relay):
        replies = await asyncio.gather(*(run(channel, f"echo {n}") for n in range(8)))
        assert [reply["stdout"] for reply in replies] == [f"{n}\n" for n in range(8)]
        assert (b"POST /cmd" in relay.sent) != websockets

        relay.flowing.clear()
        with pytest.raises(OutcomeUnknown, match=r"within 0\.2 s"):
            await run(channel, "echo late", timeout=0.2)
        relay.flowing.set()
        assert (await run(channel, "echo after a timeout"))["stdout"] == "after a timeout\n"


@TRANSPORTS
async def test_a_cancelled_command_keeps_its_turn(machine, websockets, tmp_path):
    log = tmp_path / "log"
    async with channel_to(machine, websockets) as (channel, _):
        first = asyncio.create_task(run(channel, f"touch {log}; sleep .3; echo press >> {log}"))
        await eventually(log.exists)
        first.cancel()
        assert (await run(channel, f"cat {log}; echo release"))["stdout"] == "press\nrelease\n"


@TRANSPORTS
async def test_an_unanswered_command_is_never_sent_twice(machine, websockets, tmp_path):
    log = tmp_path / "log"
    async with channel_to(machine, websockets) as (channel, relay):
        relay.flowing.clear()
        sending = asyncio.create_task(run(channel, f"echo once >> {log}"))
        await eventually(lambda: log.exists() and log.read_text())
        await relay.cut()
        with pytest.raises(OutcomeUnknown, match="Whether it took effect is unknown"):
            await sending
        assert (await run(channel, f"cat {log}"))["stdout"] == "once\n"


async def test_it_connects_on_first_use_and_polls_only_while_watched(machine):
    async with Relay(machine.api_port, websockets=False) as relay:
        computer = computer_at(relay.port)
        assert not relay.sent
        await computer.screenshot()
        before = len(relay.sent)
        await asyncio.sleep(0.5)
        assert len(relay.sent) == before
        with computer.connection.watched():
            await eventually(lambda: relay.sent.count(b'"screenshot"', before) > 2)
        await computer.stop()
        assert b"delete_file" in relay.sent[before:]


async def test_screenshots_are_scaled_and_clicks_scaled_back(machine):
    async with computer_at(machine.api_port, screenshot_scale=0.5) as computer:
        assert (await computer.screenshot()).size == (512, 384)
        witness = XWitness(computer, machine)
        await witness.begin()
        await computer.click(100, 150)
        await eventually(lambda: witness.events("down"), [("down", "left", 201, 301, "")])
        end(*witness.programs)


async def test_the_screenshot_limit(machine):
    with pytest.raises(ComputerError, match="over the limit of 100"):
        await computer_at(machine.api_port, max_screenshot_bytes=100).run()


async def test_without_the_exact_keyboard_unicode_is_refused(machine, monkeypatch, caplog):
    monkeypatch.setattr(keyboards, "_SERVERS_PYTHON", "no-such-python")
    async with computer_at(machine.api_port) as computer:
        assert "xterm will ignore it" in caplog.text
        with pytest.raises(Unsupported, match="nothing was typed"):
            await computer.type("abc日本語")


async def test_nothing_or_nothing_useful_at_the_address(machine):
    with pytest.raises(ComputerUnavailable, match="python -m computer_server"):
        await computer_at(free_port()).run()
    with pytest.raises(ComputerUnavailable, match="No computer-server answers"):
        await computer_at(machine.vnc_port).run()
    async with Relay(machine.api_port) as relay:
        relay.flowing.clear()
        with pytest.raises(ComputerUnavailable, match="no reply"):
            await computer_at(relay.port, connect_timeout=0.2).run()


async def test_a_frozen_or_killed_server_is_lost_and_found_again(tmp_path):
    with Machine(tmp_path / "m", "Xvfb") as machine:
        server = machine.serve_api()
        async with computer_at(machine.api_port, command_timeout=500) as computer:
            server.send_signal(signal.SIGSTOP)
            with pytest.raises(ComputerUnavailable, match=r"has not answered.*effect is unknown"):
                await computer.click(5, 5)
            server.send_signal(signal.SIGCONT)
            with computer.connection.watched():
                await eventually(lambda: computer.state, "running")
                server.kill()
                await eventually(lambda: computer.state, "lost")


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    """The real server in its cloud mode, with a verifier of our own, and a certificate."""

    class Verifier(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = self.path, self.headers["Authorization"]
            self.send_response(
                200 if asked == ("/api/vm/auth?container_name=vm", f"Bearer {KEY}") else 401
            )
            self.end_headers()
            self.wfile.write(b"ok")

    home = tmp_path_factory.mktemp("hosted")
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = "-addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem"
    subprocess.run(f"openssl {request} {files}".split(), cwd=home, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(home / "cert.pem", home / "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Verifier) as verifier, Machine(home, "Xvfb") as vm:
        threading.Thread(target=verifier.serve_forever, daemon=True).start()
        vm.serve_api(
            CONTAINER_NAME="vm", CUA_BASE_URL_AUTH=f"http://127.0.0.1:{verifier.server_port}"
        )
        yield vm, tls
        verifier.shutdown()


@TRANSPORTS
async def test_a_hosted_server_over_tls_with_a_key(hosted, websockets, monkeypatch):
    machine, tls = hosted
    async with Relay(machine.api_port, tls=tls, websockets=websockets) as relay:
        where = {"url": f"https://localhost:{relay.port}", "name": "vm"}
        with pytest.raises(ComputerUnavailable, match="SSL_CERT_FILE"):
            await Computer("cloud", api_key=KEY, **where).run()
        monkeypatch.setenv("SSL_CERT_FILE", os.fspath(machine.home / "cert.pem"))
        for wrong in (None, "wrong-0123456789"):
            with pytest.raises(ComputerUnavailable, match="refused access") as refusal:
                await Computer("cloud", api_key=wrong, **where).run()
            assert "0123456789" not in str(refusal.value)
        monkeypatch.setenv("CUA_API_KEY", KEY)
        async with Computer("cloud", **where) as computer:
            assert (await computer.shell("echo in")).stdout == "in\n"
