"""The viewer beside noVNC, and the debugger's controls, in real JupyterLab in Chromium."""

import asyncio
import contextlib
import statistics
import tempfile

import psutil
from playwright.async_api import expect

from benchmarks import peers
from tests.computers.machines import PASSWORD, free_port
from tests.support.kernel import CHECKOUT, WITH_BOARD
from tests.support.lab import Lab, Server, chromium

CLICKS = 40

# Both viewers are timed alike: from the press until a draw changes this pixel of their canvas.
STOPWATCH = """(canvas, [x, y]) => {
    const context = canvas.getContext("2d");
    const read = () => context.getImageData(x, y, 1, 1).data.join();
    window.lap = () => {
        const before = read();
        let pressed;
        addEventListener("pointerdown", () => (pressed = performance.now()), { capture: true, once: true });
        window.done = new Promise((resolve) => {
            for (const name of ["drawImage", "putImageData"]) {
                context[name] = (...args) => {
                    CanvasRenderingContext2D.prototype[name].apply(context, args);
                    const drawn = performance.now();
                    if (pressed && read() !== before) resolve(drawn - pressed);
                };
            }
        });
    };
}"""
SPOTS = {"a button": (100, 100), "a fifth of the screen": (800, 300)}


@contextlib.asynccontextmanager
async def jupyterlab():
    with tempfile.TemporaryDirectory() as home, contextlib.closing(Server(home)) as server:
        async with chromium() as browser:
            yield await Lab.start(server, browser), browser


async def click_to_pixel(page, canvas, spot):
    await canvas.evaluate(STOPWATCH, spot)
    await canvas.scroll_into_view_if_needed()
    box = await canvas.bounding_box()
    await page.mouse.move(
        box["x"] + box["width"] * 100 / 1024, box["y"] + box["height"] * 100 / 768
    )
    laps = []
    for _ in range(CLICKS):
        await asyncio.sleep(0.25)
        await page.evaluate("lap()")
        await page.mouse.down()
        await asyncio.sleep(0.1)
        laps.append(await page.evaluate("done"))
        await page.mouse.up()
    return statistics.median(laps[5:])


def board_delay(spot):
    """For the small change, the page must not turn too."""
    return f"delay {0 if spot[0] > 600 else 9999}"


async def novnc(browser, spot):
    with peers.machine() as screen:
        app = CHECKOUT / "tests/support/board_app.py"
        screen.spawn("/usr/bin/python3", app, env={"TMPDIR": str(screen.home)})
        port = free_port()
        target = f"127.0.0.1:{screen.vnc_port}"
        screen.spawn("websockify", "--web", "/usr/share/novnc", f"127.0.0.1:{port}", target)
        await asyncio.sleep(2)
        (screen.home / "board").write_text(board_delay(spot))
        page = await browser.new_page(viewport={"width": 1280, "height": 1000})
        await page.goto(f"http://127.0.0.1:{port}/vnc_lite.html?password={PASSWORD}")
        await expect(page.locator("#status")).to_contain_text("Connected")
        await asyncio.sleep(1)
        took = await click_to_pixel(page, page.locator("canvas").first, spot)
        await page.close()
    return took


async def latency():
    async with jupyterlab() as (lab, browser):
        for size, spot in SPOTS.items():
            theirs = await novnc(browser, spot)
            setup = f"await board.order({board_delay(spot)!r})\nm = ScriptedModel([], latency=999)"
            for when, cell in (("during a run", "%%cua -m m\nThink"), ("kernel idle", "computer")):
                await lab.open(f"{WITH_BOARD}\n{setup}", cell)
                await lab.run(0)
                await lab.run(1, wait=False)
                canvas = lab.cell(1).locator("canvas[data-frame]")
                await expect(canvas).to_be_visible()
                await asyncio.sleep(2)
                ours = await click_to_pixel(lab.page, canvas, spot)
                await lab.close()
                label = f"Click to changed pixel, {size}, {when}, beside noVNC"
                yield label, f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{ours / theirs:.2f}×"


async def idle():
    async with jupyterlab() as (lab, _):
        await lab.open(WITH_BOARD, "computer", *["pass\n" * 30] * 4)
        await lab.run(0, 1)
        canvas = lab.cell(1).locator("canvas[data-frame]")
        await expect(canvas).to_be_visible()
        kernel = psutil.Process(await lab.value("__import__('os').getpid()"))
        await lab.page.evaluate("""() => {
            const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
            window.sent = 0;
            kernel.iopubMessage.connect((_, { content }) => (sent += content.data?.content?.type === "frame"));
        }""")
        for label in ("Idle viewer", "Hidden viewer of a ticking clock"):
            await asyncio.sleep(2)
            everything = [kernel, *kernel.children(recursive=True)]
            frames, used = await lab.page.evaluate("sent"), _cpu(everything)
            await asyncio.sleep(20)
            frames, used = await lab.page.evaluate("sent") - frames, _cpu(everything) - used
            yield (
                f"{label}, 20 s, kernel and desktop",
                f"{frames} frames, {used / 20:.2%} of a core",
                "",
                "",
            )
            await lab.cell(5).scroll_into_view_if_needed()
            await lab.value("await board.order('clock')")


def _cpu(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)
