"""The `cua-nb` command."""

import signal
import subprocess
import sys
import webbrowser
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from cua_nb import Trajectory
from cua_nb.cli import main
from cua_nb.computers.doctor import Check
from cua_nb.notebook import health
from tests.trajectory.made import osworld, recorded, titles

COMMAND = [sys.executable, "-m", "cua_nb.cli"]


@pytest.mark.parametrize("command", [[], ["run"], ["show"], ["export"], ["doctor"]])
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command, "--help"])
    assert "exit codes" in capsys.readouterr().out


def test_it_imports_no_more_than_it_needs():
    script = """if True:
        import sys
        from cua_nb import cli
        cli.make_parser()
        assert not {"pydantic", "numpy"} & sys.modules.keys()
        for line in ("show runs", "export runs a.html", "doctor", "run --max-steps 0 x"):
            cli.main(line.split())
        assert not {"IPython", "ipywidgets", "anywidget", "litellm", "pandas"} & sys.modules.keys()
    """
    recorded()
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_show_lists_steps_and_gaps_and_cannot_steer_the_terminal(capsys):
    folder = osworld("run", "pyautogui.click(1, 2)", "DONE", score=1, instruction="Go\x1b[2J")
    (folder / "step_2.png").unlink()
    assert main(["show", "run"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "OSWorld: Go\\x1b[2J",
        "1. Click at (1, 2)",
        "2. Terminate “success”",
        "   ! The picture step_2.png is missing.",
        "Completed (2 steps · score 1 · 1 gap).",
    ]


def test_show_opens_the_stepper(monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert main(["show", str(recorded().trajectory.path), "--browser"]) == 0
    assert "Write to Ada" in Path(opened[0].removeprefix("file://")).read_text()


def test_many_runs_are_listed_and_chosen_by_number(capsys):
    osworld("all/a", "WAIT", score=0), osworld("all/b", "WAIT", "DONE", score=1)
    assert main(["show", "all", "--sort", "score", "--reverse"]) == 0
    assert [line[:2] for line in capsys.readouterr().out.splitlines()] == ["#2", "#1"]
    assert main(["export", "all", "a.zip"]) == 2
    assert "'all#1'" in capsys.readouterr().err
    assert main(["export", "all#2", "a.zip", "a.gif"]) == 0
    assert (len(Trajectory.open("a.zip")), Path("a.gif").exists()) == (2, True)


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("", 2, "usage: cua-nb"),
        ("show nowhere", 1, "There is nothing at"),
        ("export runs a.pdf", 2, "names no format"),
        ("run x --max-steps 0", 2, "max_steps"),
        ("run x --provider nonesuch", 2, "nonesuch"),
    ],
)
def test_problems_get_a_message_and_an_exit_code(line, code, message, capsys):
    recorded()
    assert main(line.split()) == code
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("essential", "code"), [(True, 1), (False, 0)])
def test_doctor_fails_only_for_what_is_essential(essential, code, monkeypatch, capsys):
    monkeypatch.setattr(health, "checks", lambda: [Check("x", False, "gone", "Get x", essential)])
    assert main(["doctor"]) == code
    assert "Get x" in capsys.readouterr().out


@pytest.mark.parametrize(("limit", "code", "steps"), [([], 0, 2), (["--max-steps", "1"], 3, 1)])
def test_run_saves_its_steps(limit, code, steps, capsys):
    assert main(["run", "-m", "ocr+literal", "press tab\npress esc", *limit]) == code
    run, (out, err) = Trajectory.open("trajectories"), capsys.readouterr()
    assert titles(run) == ["Press tab", "Press esc"][:steps]
    assert out.strip() == (run.answer or "")
    assert "1. Press tab" in err
    assert f"Saved in {run.short_path}" in err


def test_an_interrupted_run_is_saved_as_stopped():
    with subprocess.Popen(
        [*COMMAND, "run", "-m", "ocr+literal", "press tab\n" * 90],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("1. "))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, Trajectory.open("trajectories").status) == (130, "stopped")


async def test_mcp_serves_a_desktop_on_standard_streams():
    command = StdioServerParameters(command=sys.executable, args=["-m", "cua_nb.cli", "mcp"])
    async with Client(command) as client:
        result = await client.call_tool("vm_exec", {"command": "hostname"})
    assert result.content[0].text.split() == ["Exit", "status", "0", "desktop"]
