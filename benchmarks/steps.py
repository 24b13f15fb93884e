"""Overhead per step, stale screens and replay."""

import asyncio
import contextlib
import statistics
import time

from benchmarks import peers
from benchmarks.clicker import Clicker, page_of
from cua_nb import Computer, ComputerAgent
from cua_nb.models import Result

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


def gap_rows(label, ours, theirs):
    for step in (5, 300):
        a, b = (statistics.median(gaps[step - 5 : step + 5]) * 1000 for gaps in (ours, theirs))
        yield (
            f"Between requests, {label}, step {step}",
            f"{a:.0f} ms",
            f"{b:.0f} ms",
            f"1/{b / a:.1f}",
        )


async def overhead():
    async with on_the_page() as computer:
        ours = await run_case(computer, steps=305)
    (theirs,) = peers.run_cases([{"steps": 305}])
    for row in gap_rows("model in process", ours["gaps"], theirs["gaps"]):
        yield row


async def stale():
    cases = [
        {"steps": 4, "latency": latency, "delay": delay}
        for latency in LATENCIES
        for delay in DELAYS
    ]
    async with on_the_page() as computer:
        ours = [await run_case(computer, **case) for case in cases]
    theirs = peers.run_cases(cases)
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
