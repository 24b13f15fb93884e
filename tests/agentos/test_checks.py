"""The gateway's checks of messages and calls."""

import socket

import pytest

from cua_nb import ComputerAgent as PlainAgent
from cua_nb import ScriptedModel
from cua_nb.actions import Click
from cua_nb.agentos import ComputerAgent, gateway, start_run
from cua_nb.callbacks import AsyncCallbackHandler, Decision
from cua_nb.errors import UsageError
from tests.agentos.llm import click
from tests.agentos.loopback import Answer, Loopback, refusal
from tests.agentos.proxy import ALLOW

NO_VERDICT = {
    "hang-up": Answer(status=0),
    "401": refusal(401, "UNAUTHORIZED"),
    "500": Answer({"data": ALLOW}, 500),
    "empty": Answer(),
    "not-json": Answer(b"allow"),
    "list": Answer([ALLOW]),
    "unwrapped": Answer(ALLOW),
    "data-is-text": Answer({"data": "allow"}),
    "no-decision": {"skipped": True},
    "unknown-decision": {"decision": "ALLOW"},
    "decision-is-a-list": {"decision": ["allow"]},
}
NO_MASK = {f"mask-{t!r}": {"decision": "rewrite", "text": t} for t in (None, "", 7)}
NO_RESULT = {f"result-{r}": ALLOW | {"results": r} for r in ("no", [1], [{"decision": "hm"}])}


def each(cases):
    return pytest.mark.parametrize("answer", cases.values(), ids=cases)


async def chat(message="Hello", **options):
    async with ComputerAgent(**options) as agent:
        return await agent.chat(message)


def stored(tmp_path):
    return "".join(f"{p}{p.is_file() and p.read_text('latin-1')}" for p in tmp_path.rglob("*"))


def assert_blocked(proxy, result, words="no verdict"):
    assert (result.status, proxy.to("llm"), proxy.sessions) == ("stopped", [], {})
    assert words in result.text


@each(NO_VERDICT | NO_MASK)
async def test_no_verdict_blocks_a_message(proxy, answer):
    proxy.on_message = lambda text: answer
    assert_blocked(proxy, await chat())


@each(NO_VERDICT | NO_RESULT)
async def test_no_verdict_blocks_a_call(proxy, answer):
    proxy.on_call = lambda call: answer
    proxy.llm.script(("Glob", {}))
    (step,) = (await chat()).run.trajectory
    assert (step.executed, step.output) == (False, None)
    assert "no verdict" in step.verdicts[0]


async def test_silence_blocks(proxy, monkeypatch):
    monkeypatch.setattr(gateway, "TIMEOUT", 0.05)
    proxy.on_message = lambda text: proxy.closing.wait() and ALLOW
    assert_blocked(proxy, await chat(), "did not answer within")


async def test_a_gateway_that_is_down_blocks(proxy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = await chat(guardrails_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert_blocked(proxy, result, "cannot be reached")


async def test_a_redirect_blocks_and_takes_the_key_nowhere(proxy):
    with Loopback() as elsewhere:
        proxy.on_message = lambda text: Answer(status=307, headers={"location": elsewhere.url})
        assert_blocked(proxy, await chat(), "Redirects are not followed")
    assert elsewhere.seen == []


async def test_a_blocked_message_is_kept_nowhere_and_the_conversation_goes_on(proxy, tmp_path):
    block = {"decision": "block", "blockReason": "No payroll.", "blockedByPolicyId": "p7"}
    proxy.on_message = lambda text: block if "salaries" in text else ALLOW
    async with ComputerAgent(trajectory_dir="runs", capture_content=True) as agent:
        assert_blocked(proxy, await agent.chat("salaries please"), "No payroll (policy p7).")
        assert (await agent.chat("Hello")).status == "completed"

    assert [r.path for r in proxy.seen if b"salaries" in r.body] == ["/guardrails/v1/check"]
    assert "salaries" not in stored(tmp_path)


async def test_only_masked_tasks_and_hints_are_sent_or_stored(proxy, tmp_path):
    def policy(text):
        masked = {"decision": "rewrite", "text": text.replace("lovelace", "[NAME]")}
        return {"decision": "block"} if "salaries" in text else masked

    proxy.on_message = policy
    proxy.llm.script(("Glob", {}))
    options = {"trajectory_dir": "runs", "capture_content": True}
    run = await (await start_run("lovelace wrote", step=True, **options)).paused()
    await run.say("Ask lovelace")
    await run.say("And the salaries")
    await run.resume()
    assert (await run).status == "completed"

    for kept in (proxy.to("llm")[-1].body.decode(), str(proxy.sessions), stored(tmp_path)):
        assert "[NAME] wrote" in kept
        assert "Ask [NAME]" in kept
    leaks = {r.path for r in proxy.seen if b"lovelace" in r.body or b"salaries" in r.body}
    assert leaks == {"/guardrails/v1/check"}
    assert "lovelace" not in stored(tmp_path)
    assert "masked" in run.notes[0]
    assert "hint was not passed on" in str(run.notes)


@pytest.mark.parametrize(
    ("data", "runs", "verdict"),
    [
        (ALLOW | {"warnings": 2}, True, "allowed claude-agent-sdk__Glob, with warnings: 2"),
        ({"decision": "rewrite", "results": [{"decision": "rewrite"}]}, True, "allowed"),
        (ALLOW | {"skipped": True}, True, "skipped its check"),
        ({"decision": "block", "blockReason": "Outer"}, False, ": Outer."),
        (ALLOW | {"results": [{"decision": "block", "reason": "Inner"}]}, False, ": Inner."),
    ],
)
async def test_verdicts_decide_and_show_on_the_step(proxy, data, runs, verdict):
    proxy.on_call = lambda call: data
    proxy.llm.script(("Glob", {}))
    (step,) = (await chat()).run.trajectory
    assert step.executed == runs
    assert verdict in step.verdicts[0]


async def test_the_check_sees_the_action_that_would_run(proxy, board):
    class Nudge(AsyncCallbackHandler):
        def on_gate(self, pending):
            return Decision("edit", action=Click(x=pending.x, y=77))

    proxy.on_call = lambda call: {"decision": "block" if call["arguments"]["x"] > 200 else "allow"}
    proxy.llm.script(click(10, 10), click(300, 10))
    run = await start_run("Click", step=True, tools=[board.computer], callbacks=[Nudge()])
    await run.edit(x=250)
    await run.step()
    await run.edit(x=150)
    await run.resume()

    assert (await run).status == "completed", run.error
    assert [(c["name"], c["arguments"]["x"], c["arguments"]["y"]) for c in proxy.calls] == [
        ("mcp__desktop__click", 250, 77),
        ("mcp__desktop__click", 150, 77),
    ]
    assert await board.clicks() == [(150, 77)]


async def test_each_call_of_a_turn_is_checked_under_the_models_id(proxy):
    def add(a: int) -> int:
        return a + 1

    proxy.llm.script([("add", {"a": 1}), ("add", {"a": 1}), ("Glob", {})])
    await chat(tools=[add])

    assert [call["id"] for call in proxy.calls] == proxy.llm.call_ids
    assert [call["name"] for call in proxy.calls][1:] == [
        "mcp__python__add",
        "claude-agent-sdk__Glob",
    ]


async def test_a_governed_model_cannot_be_carried_on_unchecked(proxy):
    governed = await (await start_run("Hello"))
    plain = await PlainAgent(governed.model).start("salaries", after=governed)
    assert (plain.status, len(proxy.to("llm"))) == ("failed", 1)
    assert "--agentos" in plain.error


async def test_an_unchecked_conversation_cannot_be_carried_on(proxy):
    plain = await PlainAgent(ScriptedModel([])).start("salaries")
    with pytest.raises(UsageError, match="has not checked"):
        await start_run("Go on", after=plain)
    assert proxy.seen == []
