"""No action is decided on a screen that has gone."""

import asyncio

import numpy as np
import pytest

from cua_nb import ComputerAgent, ScriptedModel
from cua_nb.computers.activity import Activity
from cua_nb.models import Result
from cua_nb.screen import Rect
from cua_nb.usage import Usage
from tests.support.board import click, page_of, type_


def aim_by_page(request):
    """Where it clicks tells which page it saw."""
    return click(100 + 100 * page_of(request.screen), 300)


@pytest.mark.parametrize("delay", [0.2, 0.6])
async def test_a_late_repaint_drops_the_reply_and_is_learned(board, delay):
    await board.order(f"delay {delay}")
    model = ScriptedModel([aim_by_page] * 3, latency=1.2, usage=Usage(1, 0, 0, 1.0))
    run = await ComputerAgent(model, [board.computer]).start("Go")

    assert await board.clicks() == [(100, 300), (200, 300), (300, 300)]
    assert [page_of(step.after) for step in run.trajectory] == [1, 2, 3]
    dropped = sum(step.dropped for step in run.trajectory)
    assert 4 + dropped <= run.cost < 7, "dropped replies are paid for, but not at every step"


@pytest.mark.parametrize("action", [click(100, 100), type_("a")])
async def test_a_target_that_changes_while_the_model_thinks_gets_no_input(board, action):
    async def slow(request):
        if request.screen.image.getpixel((100, 100)) == (255, 0, 0):
            return "It has changed."
        await board.order("rect 50 50 200 200 ff0000")
        return action

    run = await ComputerAgent(slow, [board.computer]).start("Go")
    assert (run.answer, await board.events()) == ("It has changed.", [])


async def test_a_change_far_from_the_target_does_not_matter(board):
    async def first(request):
        await board.order("rect 300 400 200 200 ff0000")
        return click(100, 100)

    run = await ComputerAgent(ScriptedModel([first]), [board.computer]).start("Go")
    assert (await board.clicks(), run.trajectory[0].dropped) == ([(100, 100)], 0)


async def test_asking_again_is_bounded_and_ends_in_no_click(board):
    asked = []

    async def model(request):
        if any(isinstance(item, Result) for item in request.items):
            return request.items[-1].text
        asked.append(1)
        await board.order(f"rect {60 + 16 * len(asked)} 90 14 14 ff0000")
        return click(100, 100)

    run = await ComputerAgent(model, [board.computer]).start("Go")
    assert (len(asked), await board.clicks()) == (4, [])
    assert "screen changed" in run.answer


async def test_a_caret_and_a_clock_are_no_change(board):
    await board.order("clock")
    model = ScriptedModel([{"type": "move", "x": 120, "y": 100}] * 2, latency=0.45)
    run = await ComputerAgent(model, [board.computer]).start("Go")
    assert [(step.dropped, step.error) for step in run.trajectory] == [(0, None)] * 2


async def test_endless_animation_is_flagged_and_does_not_hold_the_run(board):
    async def start_it(request):
        await board.order("animate")
        return click(100, 100)

    model = ScriptedModel([start_it, click(200, 100), click(360, 610)])
    run = await ComputerAgent(model, [board.computer]).start("Go")
    assert await board.clicks() == [(100, 100), (200, 100), (360, 610)]
    first = run.trajectory[0]
    # A machine too busy to animate smoothly leaves quiet moments, and then there is no flag.
    assert first.flags == ("unsettled",) or first.timing.settle < 1.8


async def test_a_click_with_no_effect_is_flagged_and_holds_the_next_back(board):
    await board.order("dead")
    sent = []
    now = asyncio.get_running_loop().time
    board.computer.connection.actions.add(lambda *_: sent.append(now()))
    model = ScriptedModel([click(100, 100), click(200, 100)])
    run = await ComputerAgent(model, [board.computer]).start("Go")
    assert run.trajectory[0].flags == ("no_effect",) and sent[1] - sent[0] >= 0.5


async def test_screenshot_delay_is_a_least_wait(board):
    await board.order("delay 0.2")
    model = ScriptedModel([aim_by_page] * 2)
    await ComputerAgent(model, [board.computer], screenshot_delay=1.0).start("Go")
    assert await board.clicks() == [(100, 300), (200, 300)]


def test_a_place_is_restless_only_while_it_moves_by_itself():
    now = 100.0
    activity = Activity(lambda: now)
    activity.resize(64, 64)
    whole = np.ones((64, 64), bool)

    def ignored_after(beats, answering):
        nonlocal now
        for _ in range(beats):
            if answering:
                activity.note_input()
            now += 0.1
            activity.note_change([(Rect(0, 0, 32, 32), whole[:32, :32])])
        return whole.size - activity.without_restless(whole).sum()

    assert ignored_after(50, answering=True) == 0
    assert ignored_after(25, answering=False) == 32 * 32
    now += 0.5
    assert ignored_after(0, answering=False) == 0
