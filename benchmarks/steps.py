"""Overhead per step, stale screens and replay."""

import asyncio
import contextlib
import json
import re
import statistics
import time

from benchmarks import peers
from benchmarks.clicker import Clicker, page_of
from cua_nb import Computer, ComputerAgent, ScriptedModel
from cua_nb.models import Result
from tests.standins.anthropic import Anthropic, use

DELAYS = (0, 0.1, 0.3, 0.8)
LATENCIES = (0, 0.3, 1.2, 5)


@contextlib.asynccontextmanager
async def on_the_page():
    async with Computer() as computer:
        await computer.upload(peers.HERE / "page.html", "/tmp/page.html")
        await computer.launch("chromium", "--kiosk", "file:///tmp/page.html")
        while page_of((await computer.screenshot()).png) is None:
            await asyncio.sleep(0.1)
        await asyncio.sleep(3)
        yield computer


async def run_case(computer, **case):
    clicker = Clicker(**case)

    async def model(request):
        clicks = sum(isinstance(item, Result) and not item.error for item in request.items)
        point = await clicker.decide(clicks, request.screen.png)
        return {"type": "click", "x": point[0], "y": point[1]} if point else "Done."

    await asyncio.sleep(1.5)
    run = await ComputerAgent(model, [computer]).start("Click")
    assert run.status == "completed", run.error
    return clicker.report() | {"run": run}


def around(gaps, step):
    return gaps[step - 5 : step + 5]


def gap_row(label, ours, theirs):
    a, b = (statistics.median(gaps) * 1000 for gaps in (ours, theirs))
    return f"Between requests, {label}", f"{a:.0f} ms", f"{b:.0f} ms", f"1/{b / a:.1f}"


async def overhead():
    async with on_the_page() as computer:
        ours = await run_case(computer, steps=305)
    (theirs,) = peers.run_cases([{"steps": 305}])
    for step in (5, 300):
        label = f"model in process, step {step}"
        yield gap_row(label, around(ours["gaps"], step), around(theirs["gaps"], step))


class Endpoint(Anthropic):
    """Claude with no latency. It keeps no request, and leaves its own time out of the gaps."""

    def __init__(self, steps):
        super().__init__([use("left_click", coordinate=[100, 300])] * steps, strict=False)
        self.gaps, self._answered = [], None

    def respond(self, request):
        if self._answered:
            self.gaps.append(request.arrived - self._answered)
        reply = super().respond(request)
        self.requests[-1] = None
        if not request.body.get("stream"):
            self.content_type, reply = "application/json", _whole_message(reply)
        self._answered = time.monotonic()
        return reply


def _whole_message(stream):
    start, block, *deltas, _, end, _ = map(json.loads, re.findall("^data: (.*)", stream, re.M))
    block, text = block["content_block"], "".join([*d["delta"].values()][1] for d in deltas)
    block |= {"input": json.loads(text)} if "input" in block else {"text": text}
    return json.dumps(start["message"] | end["delta"] | {"content": [block]})


async def http():
    with Endpoint(305) as ours:
        async with on_the_page() as computer:
            agent = ComputerAgent("anthropic/claude-sonnet-4-5", [computer], **ours.options)
            assert (await agent.start("Click")).status == "completed"
    with Endpoint(12) as theirs:
        peers.run_cases([{"api_base": theirs.url}])
    for step in (5, 300):
        label = f"Claude's API on the loopback, step {step} beside the peer's step 5"
        yield gap_row(label, around(ours.gaps, step), around(theirs.gaps, 5))


async def elsewhere():
    """The same clicks on the two drivers that are not the desktop's."""
    (theirs,) = peers.run_cases([{"steps": 30}])
    with peers.page_on_a_server() as screen:
        async with Computer("server", host="127.0.0.1", api_port=screen.api_port) as computer:
            await asyncio.sleep(5)
            ours = {"the same computer-server": await run_case(computer, steps=30)}
    async with Computer("browser") as computer:
        await computer.launch("Tasks")
        ticks = ScriptedModel([{"type": "click", "x": 200, "y": 250}] * 30)
        run = await ComputerAgent(ticks, [computer]).start("Click")
        assert not any(step.flags or step.error for step in run.trajectory)
        ours["`browser`"] = {"gaps": [run.trajectory.end.seconds / 30]}
    for label, report in ours.items():
        yield gap_row(f"on {label}", report["gaps"], theirs["gaps"])


async def stale():
    cases = [
        {"steps": 4, "latency": latency, "delay": delay}
        for latency in LATENCIES
        for delay in DELAYS
    ]
    # Both sides mostly sleep, so they run together once the peer has started.
    peer = asyncio.ensure_future(asyncio.to_thread(peers.run_cases, cases))
    await asyncio.sleep(15)
    async with on_the_page() as computer:
        ours = [await run_case(computer, **case) for case in cases]
    theirs = await peer
    for n, latency in enumerate(LATENCIES):
        a, b = (reports[n * len(DELAYS) :][: len(DELAYS)] for reports in (ours, theirs))
        extra = ", ".join(str(report["extra"]) for report in a)
        stale_ours, stale_theirs = (", ".join(str(r["stale"]) for r in side) for side in (a, b))
        label = f"Stale decisions of 4, {latency:g} s model, repaint after 0, 100, 300, 800 ms"
        yield label, f"{stale_ours} (extra requests {extra})", stale_theirs, ""


async def replay():
    async with on_the_page() as computer:
        recorded = (await run_case(computer, steps=10, latency=2))["run"].trajectory
    async with on_the_page() as computer:
        began = time.perf_counter()
        run = await recorded.replay(computer)
        took = time.perf_counter() - began
    assert run.status == "completed", run.error
    first = recorded.end.seconds
    label = "Replay of 10 steps, beside their recording with a 2 s model"
    yield label, f"{took:.2f} s", f"{first:.1f} s", f"1/{first / took:.0f}"
