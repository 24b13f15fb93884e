"""The wrappers, with the real claude-agent-sdk and a stand-in for its CLI."""

import asyncio

import pytest

sdk = pytest.importorskip("claude_agent_sdk")

from cua_nb import Trajectory, agentos  # noqa: E402
from cua_nb.agentos import ClaudeSDKClient, PiiRedactor, query  # noqa: E402
from cua_nb.agentos.claude import relay  # noqa: E402
from cua_nb.callbacks import GuardrailsCallback  # noqa: E402
from cua_nb.errors import StopRun  # noqa: E402
from tests.agentos.claude_cli import Cli  # noqa: E402
from tests.agentos.loopback import refusal  # noqa: E402
from tests.support.kernel import CHECKOUT, Kernel  # noqa: E402

LS, RM = ("Bash", {"command": "ls"}), ("Bash", {"command": "rm -rf x"})


async def everything(messages):
    return [message async for message in messages]


async def stream(*contents):
    for content in contents:
        yield {"type": "user", "message": {"role": "user", "content": content}}


async def test_it_is_a_drop_in_and_records_steps(tmp_path):
    plain = await everything(sdk.query(prompt="List", transport=Cli([LS])))
    cli = Cli([LS])
    assert await everything(query(prompt="List", transport=cli, trajectory_dir="runs")) == plain
    assert agentos.ClaudeAgentOptions is sdk.ClaudeAgentOptions
    assert cli.answers == [{}], "an allowed call is still subject to the CLI's own permissions"

    saved = Trajectory.open(next((tmp_path / "runs").glob("2*")))
    assert (saved.task, saved.status, saved.answer) == ("List", "completed", "Finished.")
    assert [(s.action.name, s.reasoning, s.output) for s in saved] == [
        ("Bash", "Using Bash.", "Bash ran")
    ]


async def test_the_gateway_masks_blocks_and_gets_redacted_spans(proxy):
    proxy.on_message = lambda text: {"decision": "rewrite", "text": "Mail [NAME] at a@x.org"}
    proxy.on_call = lambda call: {"decision": "block" if "rm" in str(call) else "allow"}
    cli = Cli([RM, ("mcp__tickets__find", {})])
    options = {"capture_content": True, "redact": PiiRedactor()}
    await everything(query(prompt="Mail Ada at a@x.org", transport=cli, **options))

    assert (proxy.messages, cli.prompts) == (["Mail Ada at a@x.org"], ["Mail [NAME] at a@x.org"])
    assert proxy.calls[0] == {"id": "toolu_1", "name": "claude-agent-sdk__Bash", "arguments": RM[1]}
    assert [name for name, _ in cli.ran] == [proxy.calls[1]["name"]] == ["mcp__tickets__find"]
    assert "Mail [NAME] at ****" in proxy.spans[-1]["gen_ai.input.messages"]
    assert proxy.spans[-1]["gen_ai.usage.input_tokens"] == 10


@pytest.mark.parametrize("streamed", [False, True])
async def test_a_blocked_prompt_is_not_sent(proxy, streamed):
    proxy.on_message = lambda text: {"decision": "block", "blockReason": "Not today"}
    cli = Cli([LS])
    with pytest.raises(StopRun, match="Not today"):
        await everything(query(prompt=stream("Hi") if streamed else "Hi", transport=cli))
    assert cli.prompts == []


async def test_each_text_block_of_a_stream_is_checked(proxy):
    proxy.on_message = lambda text: {"decision": "rewrite", "text": text.upper()}
    blocks = [{"type": "text", "text": "a"}, {"type": "image"}, {"type": "text", "text": "b"}]
    cli = Cli([], [LS])
    await everything(query(prompt=stream(blocks, "c"), transport=cli))

    assert proxy.messages == ["a", "b", "c"]
    assert [block.get("text") for block in cli.prompts[0]] == ["A", None, "B"]
    assert (cli.prompts[1], cli.ran) == ("C", [LS])


async def test_no_verdict_denies_the_call(proxy):
    proxy.on_call = lambda call: refusal(503, "DOWN")
    cli = Cli([LS])
    await everything(query(prompt="List", transport=cli))
    assert (cli.ran, len(cli.answers)) == ([], 1)


async def test_a_client_has_a_run_for_each_turn_and_keeps_the_users_hooks():
    seen = []

    async def own(given, call_id, context):
        seen.append(given["tool_name"])
        return {}

    options = sdk.ClaudeAgentOptions(hooks={"PreToolUse": [sdk.HookMatcher(hooks=[own])]})
    cli, rules = Cli([LS], [RM]), GuardrailsCallback(forbidden_text="rm -rf")
    async with ClaudeSDKClient(options, cli, callbacks=[rules]) as client:
        for prompt in ("One", "Two"):
            await client.query(prompt)
            await everything(client.receive_response())

    assert (cli.ran, seen, len(options.hooks["PreToolUse"])) == ([LS], ["Bash"] * 2, 1)
    assert [(r.trajectory.task, r.status, r.cost, len(r.trajectory)) for r in client.runs] == [
        ("One", "completed", 0.25, 1),
        ("Two", "completed", 0.25, 1),
    ]


async def test_the_debugger_edits_hints_and_stops():
    cli = Cli([RM, LS, LS])
    async with ClaudeSDKClient(transport=cli, step=True) as client:
        await client.query("Tidy")
        reading = asyncio.create_task(everything(client.receive_response()))
        run = await client.runs[0].paused()
        assert cli.ran == []
        await run.edit(arguments={"command": "pwd"})
        await run.say("Gently")
        await run.step()
        await run.step()
        await run.stop()
        await reading

    assert cli.ran == [("Bash", {"command": "pwd"}), LS]
    assert cli.answers[1]["hookSpecificOutput"]["additionalContext"] == "Gently"
    assert cli.answers[2]["continue"] is False


async def test_a_sub_agents_calls_are_checked_while_its_own_call_is_open(monkeypatch):
    monkeypatch.setattr(relay, "PATIENCE", 0.01)
    cli, rules = Cli([("Agent", {}, [RM, LS])]), GuardrailsCallback(forbidden_text="rm -rf")
    await everything(query(prompt="Delegate", transport=cli, callbacks=[rules]))
    assert cli.ran == [("Agent", {}), LS]


async def test_a_question_with_nobody_to_answer_stops_the_cli():
    cli, rules = Cli([LS, LS]), GuardrailsCallback(ask_first=["Bash"])
    await everything(query(prompt="List", transport=cli, callbacks=[rules]))
    assert (cli.ran, [answer["continue"] for answer in cli.answers]) == ([], [False])


async def test_an_interrupt_ends_a_paused_turn():
    cli = Cli([LS])
    async with ClaudeSDKClient(transport=cli, step=True) as client:
        await client.query("List")
        run = await client.runs[0].paused()
        await client.interrupt()
        await everything(client.receive_response())
    assert (run.status, cli.ran) == ("stopped", [])
    assert "without waiting" in run.error


def test_in_a_cell_its_calls_are_shown_as_steps(tmp_path):
    kernel = Kernel(tmp_path)
    cell = kernel.run(f"""import sys; sys.path.append({str(CHECKOUT)!r})
from cua_nb.agentos import query
from tests.agentos.claude_cli import Cli
async for message in query(prompt="List", transport=Cli([{LS!r}])): pass""")
    kernel.close()
    assert not cell.error and "1. Call Bash(command='ls')" in cell.shown["text/plain"]
    assert "Finished." in cell.shown["text/html"]
