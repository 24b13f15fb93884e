"""Asking models about a moment, comparing runs, and recording a demonstration."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from cua_nb import ComputerAgent, ScriptedModel, Trajectory
from cua_nb.actions import parse_action
from cua_nb.agent.recorder import Recorder
from cua_nb.computers import background
from cua_nb.models import Call
from cua_nb.replay.align import align
from cua_nb.replay.demonstration import Demonstration
from cua_nb.trajectory.log import Start
from tests.support.board import click, page_of, type_


def made_of(*actions):
    recorder = Recorder(Start(task="<b>Go</b>", model="m"), [])
    for action in actions:
        recorder.add_step(parse_action(action), None, None)
    return recorder.trajectory


async def test_ask_puts_one_moment_to_all_models_at_once(board):
    run = await ComputerAgent(ScriptedModel([click(50, 50)] * 3), [board.computer]).start("Go")
    await board.computer.stop()
    together = asyncio.Barrier(4)

    async def reads(request):
        await together.wait()
        calls = sum(isinstance(item, Call) for item in request.items)
        return click(100 * page_of(request.screen), 100 * calls + 50)

    async def breaks(request):
        await together.wait()
        raise OSError("down")

    answers = await run.trajectory[2].ask([reads, breaks, "anthropic/claude-sonnet-5-5"], n=2)
    assert [str(answer) for answer in answers[:4]] == ["Click at (200, 250)"] * 2 + ["down"] * 2
    assert "ANTHROPIC_API_KEY" in answers[5].error
    assert answers.image.getpixel((round(200 * 960 / 1024), round(250 * 960 / 1024))) == (
        31,
        111,
        235,
    )


def test_runs_are_aligned_and_the_first_divergence_is_marked():
    first = made_of(click(100, 100), type_("a"), click(300, 300))
    second = made_of(click(105, 98), click(9, 9), type_("a"), click(600, 300))
    compared = first.compare(second)
    rows = [(a and a.index, b and b.index, same) for a, b, same in compared.rows]
    assert rows == [(0, 0, True), (None, 1, False), (1, 2, True), (2, 3, False)]
    assert compared.divergence == 1 and first.compare(first).divergence is None
    assert "First divergence" in compared._repr_html_() and "<b>Go" not in compared._repr_html_()


@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_alignment_keeps_every_step_in_order(left, right):
    rows = align(made_of(*map(type_, left)), made_of(*map(type_, right)))
    assert "".join(row.first.action.text for row in rows if row.first) == left
    assert "".join(row.second.action.text for row in rows if row.second) == right
    assert all(row.same for row in rows) == (left == right)


async def test_a_demonstration_merges_input_and_masks_before_saving(board):
    def mouse(kind, x, y):
        return {"type": f"mouse_{kind}", "x": x, "y": y}

    raw = [
        *[mouse("down", 50, 50), mouse("up", 51, 50)] * 2,
        *map(type_, "hex"),
        {"type": "keypress", "keys": "backspace"},
        type_("y"),
        {"type": "keypress", "keys": "tab"},
        *map(type_, "s3cret"),
        {"type": "key_down", "keys": "shift"},
        *[mouse("down", 100, 100), {"type": "move", "x": 150, "y": 150}, mouse("up", 200, 200)],
        {"type": "key_up", "keys": "shift"},
        *[{"type": "scroll", "x": 9, "y": 9, "dy": 1}] * 3,
    ]
    demonstration = Demonstration(board.computer)
    perform = board.computer.connection.perform
    await asyncio.gather(*(background.call(perform(parse_action(a), by_person=True)) for a in raw))
    demonstration.mask(3)
    saved = Trajectory.open(demonstration.save("Log in").path)

    assert [str(step) for step in saved] == [
        "Double-click at (50, 50)",
        "Type “hey”",
        "Press tab",
        "Press 6 keys (not recorded)",
        "Drag from (100, 100) to (200, 200) holding shift",
        "Scroll down 3 at (9, 9)",
    ]
    assert "s3cret" not in (saved.path / "trajectory.jsonl").read_text()
    assert "getpass(" in saved.to_python()
