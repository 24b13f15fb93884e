import logging
from pathlib import Path

import pytest

from cua_nb import ComputerAgent, ScriptedModel, Trajectory
from cua_nb.callbacks import (
    AsyncCallbackHandler,
    BudgetManagerCallback,
    LoggingCallback,
    TrajectorySaverCallback,
)
from cua_nb.errors import UsageError
from cua_nb.usage import Usage
from tests.support.board import click

PING = {"type": "function", "name": "ping"}


def ping() -> str:
    return "pong"


async def test_hooks_come_in_the_documented_order(board):
    calls = []

    class Everything(AsyncCallbackHandler):
        pass

    names = (
        "run_start llm_start api_start api_end llm_end computer_call_start screenshot "
        "computer_call_end usage run_continue llm_start api_start api_end llm_end usage run_end"
    )
    for name in names.split():
        setattr(Everything, f"on_{name}", lambda self, *args, n=name: calls.append((n, args)))
    model = ScriptedModel([{"type": "screenshot"}], usage=Usage(10, 5, 0, 0.25))
    await ComputerAgent(model, [board.computer], callbacks=[Everything()]).start("Go")

    assert [name for name, _ in calls] == names.split()
    given = dict(calls)
    assert given["run_start"][0][0]["content"] == "Go"
    action, call_id, result = given["computer_call_end"]
    assert given["computer_call_start"] == (action, call_id)
    assert (action["type"], result["call_id"]) == ("screenshot", call_id)
    assert given["screenshot"][0].startswith(b"\x89PNG")
    assert (given["usage"][0]["total_tokens"], given["run_end"][0]["cost"]) == (15, 0.5)


async def test_hooks_can_rewrite_messages_and_output(board):
    class Rewrite(AsyncCallbackHandler):
        async def on_llm_start(self, messages):
            return [*messages, {"role": "user", "content": "Extra", "aside": True}]

        async def on_llm_end(self, output):
            for item in output:
                item.get("action", {})["x"] = 77

    model = ScriptedModel([click(1, 50), lambda request: request.items[-1].text])
    run = await ComputerAgent(model, [board.computer], callbacks=[Rewrite()]).start("Go")
    assert (await board.clicks(), run.answer) == ([(77, 50)], "Extra")


async def test_a_callback_that_raises_fails_the_run_and_the_rest_still_hear_the_end():
    ends = []

    class Broken:
        def on_step(self):
            raise KeyError("oops")

        def on_run_end(self, result):
            ends.append(result["status"])

    run = await ComputerAgent(ScriptedModel([PING] * 2), [ping], callbacks=[Broken()]).start("Go")
    assert "Broken.on_step raised KeyError('oops')" in run.error
    assert (ends, len(run.trajectory)) == (["failed"], 1)


async def test_on_run_continue_can_stop_the_run():
    class Once(AsyncCallbackHandler):
        async def on_run_continue(self):
            return False

    run = await ComputerAgent(ScriptedModel([PING] * 2), [ping], callbacks=[Once()]).start("Go")
    assert (run.status, len(run.trajectory)) == ("stopped", 1)


def test_a_hook_with_too_many_parameters_is_refused_with_the_right_signature():
    class Foreign(AsyncCallbackHandler):
        async def on_run_start(self, kwargs, old_items): ...

    with pytest.raises(UsageError, match=r"on_run_start\(self, messages\)"):
        ComputerAgent(ScriptedModel([]), callbacks=[Foreign()])


@pytest.mark.parametrize(("budget", "steps"), [(0, 0), (1, 3)])
async def test_a_budget_stops_each_run_by_itself(budget, steps):
    model = ScriptedModel([PING] * 9, usage=Usage(1, 1, 0, 0.4))
    agent = ComputerAgent(model, [ping], max_trajectory_budget=budget)
    for _ in range(2):
        run = await agent.start("Go")
        assert (run.status, len(run.trajectory)) == ("stopped", steps)


async def test_an_unknown_cost_is_left_out_and_is_no_free_pass():
    model = ScriptedModel([PING] * 9, usage=Usage(60, 0, 0, None))
    results = [result async for result in ComputerAgent(model, [ping]).run("Go")]
    assert not any("cost" in result["usage"] for result in results)

    refused = await ComputerAgent(model, [ping], max_trajectory_budget=5).start("Go")
    assert (refused.status, refused.usage.total_tokens) == ("failed", 0)
    capped = await ComputerAgent(model, [ping], callbacks=[BudgetManagerCallback(5, 100)]).start(
        "Go"
    )
    assert (len(capped.trajectory), capped.cost) == (2, None) and "cost" not in capped.summary()
    assert Trajectory.open(capped.trajectory.path).cost is None
    assert "100 tokens" in capped.notes[0]


async def test_saving_and_logging_leave_the_callers_list_alone(capsys):
    callbacks = [TrajectorySaverCallback(path="runs"), LoggingCallback(level=logging.DEBUG)]
    agent = ComputerAgent(
        ScriptedModel([PING]), [ping], callbacks=callbacks, trajectory_dir="./runs", verbosity=10
    )
    await agent.start("Go")
    assert len(callbacks) == 2
    assert [len(Trajectory.open(folder)) for folder in Path("runs").glob("2*")] == [1]
    assert capsys.readouterr().err.count("Step 1: Call ping()") == 1
