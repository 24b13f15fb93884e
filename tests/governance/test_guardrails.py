"""Local rules, on a real desktop."""

import asyncio

import pytest

from cua_nb import ComputerAgent, ScriptedModel
from cua_nb.callbacks import GuardrailsCallback
from cua_nb.errors import UsageError
from tests.support.board import click, type_


def keys(kind, chord):
    return {"type": kind, "keys": chord}


def call(name, **arguments):
    return {"type": "function", "name": name, "arguments": arguments}


def start(tools, turns, step=False, **rules):
    agent = ComputerAgent(ScriptedModel(turns), tools, callbacks=[GuardrailsCallback(**rules)])
    return agent.start("Try", step=step)


def ran(run):
    assert run.status == "completed", run.error
    return [step.executed for step in run.trajectory]


def note(lines: list[str]) -> str:
    return "kept"


async def test_only_allowed_actions_run_and_the_model_is_told_why(board):
    turns = [type_("no"), click(50, 60), {"type": "screenshot"}, call("note", lines=[])]
    run = await start([board.computer, note], turns, allowed_actions=["click"])

    assert ran(run) == [False, True, True, False]
    assert (await board.typed(), await board.clicks()) == ("", [(50, 60)])
    assert run.trajectory[0].verdicts == ("type is not allowed. Allowed: click.",)
    assert "Allowed: click" in str(run.messages)


async def test_a_chord_is_forbidden_however_it_is_put_together(board):
    turns = [
        keys("keypress", "Control+Shift+Q"),
        type_("one\ntwo"),
        keys("key_down", "ctrl"),
        keys("keypress", "q"),
        type_("Q"),
        keys("key_up", "ctrl"),
        keys("keypress", "q"),
    ]
    run = await start([board.computer], turns, forbidden_keys=["CTRL+q", "Return"])

    assert ran(run) == [False, False, True, False, False, True, True]
    assert await board.typed() == "q"


async def test_text_is_forbidden_in_pieces_and_in_arguments(board):
    turns = [
        type_("ls\nRM -rf /"),
        type_("rm -rx"),
        keys("keypress", "backspace"),
        keys("keypress", "f"),
        click(50, 60),
        type_("f"),
        call("note", lines=["fine", "rm -rf ~"]),
    ]
    run = await start([board.computer, note], turns, forbidden_text=r"^rm -rf")

    assert ran(run) == [False, True, True, False, True, True, False]
    assert await board.typed() == "rm -rxf"


async def test_regions_hold_for_clicks_and_along_a_drag(board):
    across = {"type": "drag", "path": [[50, 150], [300, 150]]}
    turns = [click(100, 100), across, click(400, 10), click(200, 199)]
    run = await start(
        [board.computer],
        turns,
        forbidden_regions=[(100, 100, 200, 200)],
        allowed_regions=[(0, 0, 400, 400)],
    )

    assert ran(run) == [False, False, False, True]
    assert await board.clicks() == [(200, 199)]
    assert "outside the allowed" in run.trajectory[2].error


async def test_a_rule_sees_the_debuggers_edit(board):
    run = start([board.computer], [click(10, 10)], step=True, forbidden_regions=[(90, 0, 200, 50)])
    await run.edit(x=100)
    await run.resume()

    assert ran(await run) == [False]
    assert await board.clicks() == []


@pytest.mark.parametrize("rule", ["note", "function", lambda action: action.name == "note"])
async def test_ask_first_waits_for_a_person_and_never_approves_itself(rule):
    alone = await start([note], [call("note", lines=[])], ask_first=rule)
    assert (alone.status, alone.trajectory[0].executed) == ("stopped", False)

    run = await start([note], [call("note", lines=[])], ask_first=rule).paused()
    assert run.pending.why == "A rule asks first about note."
    await run.resume()
    assert ran(await run) == [True]


async def test_runs_that_share_the_rules_do_not_share_their_past(board):
    rules = GuardrailsCallback(forbidden_text="ab")
    for text in "ab":
        agent = ComputerAgent(ScriptedModel([type_(text)]), [board.computer], callbacks=[rules])
        other = ComputerAgent(
            ScriptedModel([call("note", lines=["ab"])]), [note], callbacks=[rules]
        )
        runs = await asyncio.gather(agent.start("Type"), other.start("Note"))
        assert [*map(ran, runs)] == [[True], [False]]


async def test_mistakes_in_rules_are_named():
    run = await start([note], [call("note", lines=[])], ask_first=["nota"])
    assert (run.status, len(run.trajectory)) == ("failed", 0)
    assert "Did you mean 'note'" in run.error
    for rule in ({"forbidden_keys": "ctrl+qq"}, {"forbidden_text": "("}, {"allowed_regions": [1]}):
        with pytest.raises(UsageError):
            GuardrailsCallback(**rule)
