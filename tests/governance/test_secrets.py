"""Secrets and blackout regions, on a real desktop."""

import ast
import json
from urllib.parse import quote_plus

import pytest
from PIL import Image

from cua_nb import Computer, ComputerAgent, ScriptedModel, Secret, Trajectory
from cua_nb.agent.tools import MAX_OUTPUT
from cua_nb.errors import UsageError
from cua_nb.redaction import protect, redact, redact_json
from tests.support.board import Board, click, type_


def start(board, turns, task, **options):
    return ComputerAgent(ScriptedModel(turns), [board.computer], **options).start(task)


def test_a_secret_is_hidden_in_each_spelling():
    value = "p\\ä \"s'/w 1"
    secret = Secret(value, "spelt")
    as_json = json.dumps(value), json.dumps(value, ensure_ascii=False)
    for spelling in (value, repr(value), quote_plus(value), *as_json):
        assert redact(spelling).strip("'\"") == f"{secret}" == "<secret:spelt>"
    assert value not in repr(vars(secret))


def test_records_hide_it_under_any_argument_name_and_keep_our_words():
    Secret("keypress-9", "named_oddly")
    record = {"type": "keypress-9", "arguments": {"status": ["keypress-9"]}}
    assert redact_json(record) == record | {"arguments": {"status": ["<secret:named_oddly>"]}}


def test_a_vnc_password_of_eight_is_hidden_and_a_dummy_key_is_not():
    for value in ("vn9c-pwd", "not-needed"):
        protect(value)
    assert redact("vn9c-pwd not-needed") == "[hidden] not-needed"


async def test_a_tool_cannot_spill_the_key_of_a_vendor_that_is_not_in_use(monkeypatch):
    def dump() -> str:
        return "x" * (MAX_OUTPUT - 12) + "unus3d-vendor-key"

    monkeypatch.setenv("SOME_API_KEY", "unus3d-vendor-key")
    model = ScriptedModel([{"type": "function", "name": "dump"}])
    run = await ComputerAgent(model, [dump]).start("Dump")
    assert run.trajectory[0].output.lstrip("x") == "[hidden]"


@pytest.mark.parametrize("arguments", [("",), ("a\nb",), (1234,), ("value", "no spaces")])
def test_what_cannot_be_a_secret(arguments):
    with pytest.raises(UsageError):
        Secret(*arguments)


async def test_each_use_waits_for_a_person(board):
    pin = Secret("w4it-pin", "waiting")
    alone = await start(board, [type_(f"{pin}")], f"Enter {pin}")
    assert (alone.status, await board.typed()) == ("stopped", "")

    run = start(board, [type_(f"{pin}"), type_(f"<{pin}>")], f"Enter {pin}")
    for typed in ("", "w4it-pin"):
        assert "'waiting'" in (await run.paused()).pending.why
        assert await board.typed() == typed
        await run.resume()
    assert ((await run).status, await board.typed()) == ("completed", "w4it-pin<w4it-pin>")


async def test_only_a_secret_that_the_task_names_is_typed_and_only_by_keys(board):
    given, other = Secret("g1ven-pw", confirm=False), Secret("0ther-pw", confirm=False)
    got = []

    def send(text: str) -> None:
        got.append(text)

    call = {"type": "function", "name": "send", "arguments": {"text": f"{given}"}}
    model = ScriptedModel([type_(f"{other}"), call, type_(f"{given}")])
    run = await ComputerAgent(model, [board.computer, send]).start(f"Enter {given}")

    assert "has no secret" in run.trajectory[0].error
    assert (await board.typed(), got) == ("g1ven-pw", [f"{given}"])


async def test_replay_and_generated_code_type_it_without_holding_it(board):
    secret = Secret("r3play-pw", "replayed", confirm=False)
    run = await start(board, [type_(f"{secret}")], f"Enter {secret}", trajectory_dir="runs")
    saved = Trajectory.open(run.trajectory.path)
    code = saved.to_python("mine")
    async with Computer() as second, Computer() as third:
        boards = [await Board.on(second), await Board.on(third)]
        replayed = await saved.replay(second)
        await eval(compile(code, "run", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {"mine": third})
        assert [await each.typed() for each in boards] == ["r3play-pw"] * 2
    assert "r3play" not in code + (replayed.trajectory.path / "trajectory.jsonl").read_text()


async def test_it_does_not_stay_on_the_clipboard(board):
    secret = Secret("pässwört-密码", confirm=False)
    await board.computer.set_clipboard("mine")
    run = await start(board, [type_(f"{secret}")], f"Enter {secret}")

    assert run.trajectory[0].error is None
    assert await board.computer.get_clipboard() == "mine"


async def test_a_value_given_to_the_debugger_does_not_reach_the_model(board):
    secret = Secret("3dited-pw", confirm=False)
    run = ComputerAgent(ScriptedModel([type_("a"), type_("b")]), [board.computer]).start(
        "Type", step=True
    )
    await run.edit(text=secret.reveal())
    await run.step()
    await run.reject(f"Use {secret.reveal()}")

    assert await board.typed() == "3dited-pw"
    assert "3dited-pw" not in str((await run).messages)


async def test_a_blacked_out_region_is_neither_sent_nor_stored(board):
    requests = []

    class Seen:
        def on_api_start(self, request):
            requests.append(request)

    region = (700, 250, 900, 350)
    assert (await board.computer.screenshot()).image.crop(region).getbbox()
    turns = [click(50, 50), {"type": "zoom", "region": region}]
    run = await start(board, turns, "Look", blackout=[region], callbacks=[Seen()])

    sent = [request.screen for request in requests]
    sent += [i.screenshot for i in requests[-1].items if getattr(i, "screenshot", None)]
    pictures = [shot.image for shot in sent]
    pictures += [Image.open(p).convert("RGB") for p in run.trajectory.path.glob("images/*")]
    zooms = [picture for picture in pictures if picture.size == (200, 100)]
    assert [zoom.getbbox() for zoom in zooms] == [None]
    for picture in pictures:
        assert picture in zooms or (picture.getbbox() and not picture.crop(region).getbbox())
    with pytest.raises(UsageError, match="left, top, right, bottom"):
        start(board, [], "Look", blackout=region)
