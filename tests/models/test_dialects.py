"""What each dialect sends, and what it makes of good and bad replies."""

import json
from dataclasses import replace

import pytest

from cua_nb.actions import Click, Drag, Invalid, Keypress, Type, Zoom
from cua_nb.models import Call, Request, Result, UserMessage
from cua_nb.models.base import ToolSpec
from cua_nb.models.dialects.uitars import parse_arguments
from tests.models.asking import SCREEN, answered, ask, calls, model_at
from tests.models.speakers import SPEAKERS
from tests.standins import anthropic, gemini, openai
from tests.standins.anthropic import use
from tests.standins.server import KEY, Ending, picture_sizes

every = pytest.mark.parametrize("speaker", SPEAKERS.values(), ids=SPEAKERS)
CLAUDE = "anthropic/claude-sonnet-5-5"


@every
async def test_a_truncated_call_never_runs_and_is_paid_for(speaker):
    with speaker.stand_in([Ending(speaker.click(9, 9), speaker.cut_off)] * 3) as vendor:
        reply = await ask(model_at(vendor, speaker.model))
    assert not reply.items and "max_tokens" in reply.failure
    assert (len(reply.exchanges), reply.usage.total_tokens) == (3, 3150)


@every
async def test_a_point_off_the_screen_is_invalid(speaker):
    with speaker.stand_in([speaker.click(5000, 9), speaker.done]) as vendor:
        model = model_at(vendor, speaker.model)
        reply = await ask(model)
        problem = calls(reply)[0].action.problem
        await ask(model, *answered(reply, text=problem, error=True))
    assert "is off the screen" in json.dumps(vendor.requests[1].body)


@every
async def test_another_models_history_is_retold(speaker):
    history = Call(Type(text="earlier words"), "c1"), Result("c1", screenshot=SCREEN)
    with speaker.stand_in([speaker.done]) as vendor:
        reply = await ask(model_at(vendor, speaker.model), *history)
    assert reply.failure is None and "earlier words" in json.dumps(vendor.requests[0].body)
    assert KEY not in json.dumps(reply.exchanges)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("claude 20250124", '"max_tokens": 777'),
        ("openai preview", '"max_output_tokens": 777'),
        ("gemini 2.5", '"maxOutputTokens": 777'),
        ("functions", '"max_tokens": 777'),
        ("json", '"num_predict": 777'),
    ],
)
async def test_options_reach_each_vendor_in_its_form(name, limit):
    speaker = SPEAKERS[name]
    with speaker.stand_in([speaker.done]) as vendor:
        model = model_at(vendor, speaker.model, temperature=0.7, max_tokens=777)
        await ask(model, instructions="Be brief.")
    (request,) = vendor.requests
    assert all(text in json.dumps(request.body) for text in (limit, ": 0.7", "Be brief."))
    assert KEY in str(request.headers) + request.path


@pytest.mark.parametrize("name", ["claude toolset", "openai", "gemini", "uitars"])
async def test_reasoning_streams(name):
    speaker, news = SPEAKERS[name], []
    with speaker.stand_in([speaker.click(9, 9)]) as vendor:
        reply = await ask(model_at(vendor, speaker.model), report=news.append)
    assert news[-1].kind == "reasoning" and "I see it." in news[-1].text
    assert calls(reply)[0].model_point == (9, 9)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("claude toolset", "refusal"),
        ("openai", "content_filter"),
        ("gemini", "SAFETY"),
        ("functions", "content_filter"),
    ],
)
async def test_a_refusal_is_a_failure(name, reason):
    with SPEAKERS[name].stand_in([Ending("No.", reason)]) as vendor:
        reply = await ask(model_at(vendor, SPEAKERS[name].model))
    assert "did not do the task" in reply.failure


async def test_a_malformed_reply_is_asked_for_again_with_advice():
    speaker = SPEAKERS["json"]
    with speaker.stand_in(["A nice desktop.", speaker.click(9, 9)]) as vendor:
        reply = await ask(model_at(vendor, speaker.model))
    assert calls(reply)[0].action == Click(x=9, y=9) and reply.usage.cost == 0
    assert "not JSON" in json.dumps(vendor.requests[1].body)


async def test_claude_batch_with_zoom_and_a_function():
    batch = [
        use("left_click", coordinate=[5, 6], text="shift"),
        use("left_click_drag", coordinate=[50, 60]),
        use("key", text="Page_Down", repeat=2),
        use("zoom", region=[0, 0, 200, 100]),
        anthropic.function("add", a=1),
    ]
    tools = [ToolSpec("add", "Adds.", {"type": "object"})]
    with anthropic.Anthropic([batch]) as vendor:
        model = model_at(vendor, CLAUDE)
        reply = await ask(model, tools=tools)
        await ask(model, *answered(reply, SCREEN.resized((200, 100))), tools=tools)
    *actions, function = (call.action for call in calls(reply))
    assert actions == [
        Click(x=5, y=6, keys="shift"),
        Drag(path=[(5, 6), (50, 60)]),
        Keypress(keys="pagedown", repeat=2),
        Zoom(region=(0, 0, 200, 100)),
    ]
    assert function.arguments == {"a": 1}
    assert (1024, 512) in picture_sizes(vendor.requests[1].body)


@pytest.mark.parametrize(
    "block",
    [use("left_click"), use("fly"), use("key", text="Hyper_Q"), use("mouse_move", coordinate=[1])],
)
async def test_claude_bad_actions_are_not_guessed_at(block):
    with anthropic.Anthropic([block]) as vendor:
        assert isinstance(calls(await ask(model_at(vendor, CLAUDE)))[0].action, Invalid)


async def test_claude_thinking_survives_pruning():
    with anthropic.Anthropic([SPEAKERS["claude toolset"].click(9, 9)]) as vendor:
        model = model_at(vendor, CLAUDE)
        first = await ask(model, screen=SCREEN)
        await ask(model, *answered(first), pruned=True)
    request = vendor.requests[1]
    assert request.body["messages"][1]["content"][0]["type"] == "thinking"
    assert request.body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "thinking-binding-controls" in request.headers["anthropic-beta"]


@pytest.mark.parametrize("caching", [True, False])
async def test_claude_prompt_caching(caching):
    with anthropic.Anthropic() as vendor:
        await ask(model_at(vendor, CLAUDE, use_prompt_caching=caching))
    assert ("cache_control" in json.dumps(vendor.requests[0].body)) == caching


@pytest.mark.parametrize("accepted", [True, False])
async def test_openai_batch_gets_one_output_and_only_real_acknowledgements(accepted):
    check = {"id": "s1", "code": "sensitive_domain", "message": "A bank."}
    keys = {"type": "keypress", "keys": ["CTRL", "A"]}
    with openai.Responses([openai.act(keys, {"type": "wait"}, checks=[check])]) as vendor:
        model = model_at(vendor, "openai/gpt-6.1-sol")
        reply = await ask(model)
        await ask(model, *answered(reply, acknowledged=accepted, error=not accepted))
    assert [call.safety_checks for call in calls(reply)] == [("A bank.",), ()]
    sent = json.dumps(vendor.requests[1].body)
    assert sent.count("computer_call_output") == sent.count("acknowledged_safety") == accepted


async def test_gemini_typing_at_a_point_with_a_safety_decision():
    safety = {"decision": "require_confirmation", "explanation": "It buys."}
    typing = gemini.call("type_text_at", x=500, y=500, text="tea", safety_decision=safety)
    with gemini.Gemini([typing]) as vendor:
        model = model_at(vendor, "gemini-2.5-computer-use-preview")
        reply = await ask(model)
        await ask(model, *answered(reply, acknowledged=True))
    first, *_, last = calls(reply)
    assert (first.action, first.safety_checks) == (Click(x=512, y=384), ("It buys.",))
    assert last.action == Type(text="tea\n")
    assert "preview-10-2025" in vendor.requests[1].path and not vendor.refusals


async def test_qwen_reads_tagged_parameters():
    text = (
        "<tool_call><function=computer_use><parameter=action>\nleft_click\n</parameter>"
        "<parameter=coordinate>[500, 250]</parameter></function></tool_call>"
    )
    with openai.Chat([text]) as vendor:
        reply = await ask(model_at(vendor, "openai/qwen3.5"))
    assert calls(reply)[0].action == Click(x=512, y=192)


def test_uitars_tolerates_unescaped_quotes():
    assert parse_arguments(r"content='it's a\\b\n'") == {"content": "it's a\\b\n"}


@pytest.mark.parametrize("name", ["claude toolset", "openai", "gemini", "functions", "uitars"])
async def test_old_turns_become_one_text(name):
    speaker, history = SPEAKERS[name], [UserMessage("Type.")]
    with speaker.stand_in([speaker.type("abc"), speaker.done]) as vendor:
        model = model_at(vendor, speaker.model)
        reply = await ask(model)
        (call,) = calls(reply)
        for n in range(75):
            history += [replace(call, id=f"c{n}", action=Type(text=f"word {n}")), Result(f"c{n}")]
        history += [*[UserMessage("Go on.", aside=True)] * 60, *answered(reply)]
        await model.reply(Request(history, SCREEN, pruned=True))
    sent = json.dumps(vendor.requests[1].body, ensure_ascii=False)
    assert "“word 0”.\\nEarlier action: Type “word 1”" in sent and "word 74" in sent
