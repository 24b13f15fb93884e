"""Request size, cacheable prefix and the cost of a request, over 300 steps of one conversation.

Run ``python -m benchmarks.request_size`` from the checkout. The stand-ins answer at once and check
nothing, and every step has a new 110 kB screenshot. Times are the CPU time of a request in this
process, the stand-in's share included, which a busy machine distorts less than the clock's.
"""

import asyncio
import json
import statistics
import sys
import time

import numpy as np

from cua_nb.agent.context import Context
from cua_nb.models import Call, Request, Result, UserMessage
from cua_nb.models.base import ModelOptions
from cua_nb.models.registry import resolve
from cua_nb.screen import Screenshot
from tests.models.speakers import SPEAKERS

STEPS = 300
CACHED_STEPS = 100


def screenshot(step):
    pixels = np.full((768, 1024), 0xFFFFFF, np.uint32)
    pixels[:34] = np.random.default_rng(step).integers(0, 1 << 24, (34, 1024))
    return Screenshot(pixels).compact()


def prompt(body):
    """What a vendor's cache goes by: the turns, without the markers that say where to cache."""
    turns = body.get("messages") or body.get("input") or body["contents"]
    marker = ', "cache_control": {"type": "ephemeral"}'
    return [json.dumps(turn).replace(marker, "") for turn in turns]


def shared_bytes(old, new):
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    return sum(map(len, new[:same]))


async def measure(name):
    speaker, context = SPEAKERS[name], Context()
    context.extend([UserMessage("Keep clicking.", screenshot(0))])
    sizes, times, shares, before = [], [], [], []
    with speaker.stand_in([speaker.click(9, 9)] * STEPS, strict=False) as vendor:
        model = resolve(speaker.model, ModelOptions(**vendor.options))
        await model.prepare()
        for step in range(1, STEPS + 1):
            screen, began = screenshot(step), time.process_time()
            reply = await model.reply(Request(tuple(context.items), screen, pruned=context.pruned))
            times.append(1000 * (time.process_time() - began))
            # The body is let go, but the stand-in numbers its calls by the length of this list.
            received, vendor.requests[-1] = vendor.requests[-1], None
            sizes.append(received.size / 1e6)
            if step <= CACHED_STEPS:
                now = prompt(received.body)
                shares.append((shared_bytes(before, now), sum(map(len, now))))
                before = now
            calls = [item for item in reply.items if isinstance(item, Call)]
            context.extend([*reply.items, *(Result(c.id, screenshot=screen) for c in calls)])
    cached, sent = map(sum, zip(*shares, strict=True))
    early, late = statistics.median(times[2:20]), statistics.median(times[-18:])
    print(
        f"| {name} | {sizes[-1]:.1f} MB | {max(sizes):.1f} MB | {cached / sent:.0%} "
        f"| {early:.0f} ms | {late:.0f} ms |",
        flush=True,
    )


async def main():
    print("| Dialect | Step 300 | Largest | Cacheable | Steps 3-20 | Steps 283-300 |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[1:] or ("claude toolset", "openai", "gemini", "functions"):
        await measure(name)


if __name__ == "__main__":
    asyncio.run(main())
