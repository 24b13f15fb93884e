"""Files that the other tools really wrote."""

from pathlib import Path

import pytest

from cua_nb import Trajectory
from tests.trajectory.made import SAMPLES, needs_samples, titles, zipped

pytestmark = needs_samples

LOOK = "Take a screenshot"
ANSWERS = {
    "osworld-1": (15, "Click at (35, 405)", "Click at (667, 64), then click at (667, 140)"),
    "agentnet-1": (15, "Click at (0.9722, 0.9701)", "Terminate “success”"),
    "agentnetbench-1": (7, "Click at (0.3271, 0.2694)", "Terminate “success”"),
    "atif-1": (1, "Call take_screenshot()", "Call take_screenshot()"),
    "atif-2": (4, "Click at (320, 200)", "Done “Submitted.”"),
    "cua-agent-1": (4, LOOK, "Press enter"),
    "cua-agent-2": (5, LOOK, "Press ctrl+s"),
    "cua-agent-3": (2, "Move to (100, 300)", "Drag from (100, 300) to (500, 300)"),
    "cua-cli-1": (5, "Click at (320, 200)", "Press ctrl+s"),
    "openai-1": (4, LOOK, "Press enter"),
    "anthropic-1": (5, LOOK, "Press ctrl+s"),
}


def digests(run):
    return [[shot and shot.digest for shot in (step.before, step.after)] for step in run]


@pytest.mark.parametrize("name", ANSWERS)
def test_each_sample_reads_the_same_from_a_folder_a_zip_and_its_exports(name):
    run = Trajectory.open(SAMPLES / name)
    assert (len(run), str(run[0]), str(run[-1])) == ANSWERS[name]
    for copy in (zipped(SAMPLES / name), run.export("run.zip"), run.export("run.atif.json")):
        again = Trajectory.open(copy)
        assert (titles(again), again.task, again.status) == (titles(run), run.task, run.status)
        assert digests(again) == digests(run)


@pytest.mark.parametrize(
    ("name", "index", "dy"),
    [("cua-agent-2", 3, 3), ("anthropic-1", 3, -3), ("cua-cli-1", 2, 3), ("agentnet-1", 5, 3)],
)
def test_scroll_direction(name, index, dy):
    assert Trajectory.open(SAMPLES / name)[index].action.dy == dy


def test_pictures_are_on_the_right_side_of_their_step():
    agent = Trajectory.open(SAMPLES / "cua-agent-2")
    files = sorted((SAMPLES / "cua-agent-2/b/screenshots").iterdir())
    assert [step.after.png for step in agent] == [file.read_bytes() for file in files]
    assert agent[0].before is None
    assert agent[1].before.png == agent[0].after.png
    net = Trajectory.open(SAMPLES / "agentnet-1")
    assert (
        net[3].before.png == net[2].after.png == (SAMPLES / "agentnet-1/images/3.png").read_bytes()
    )
    assert (net[0].action.type, net[0].action.x, net[4].action.x) == ("click", 0.9722, 336)


def test_endings():
    assert Trajectory.open(SAMPLES / "osworld-1").score == 0
    assert Trajectory.open(SAMPLES / "cua-agent-3").status == "unfinished"
    run = Trajectory.open(SAMPLES / "cua-agent-2")
    assert (run.answer, run.cost) == ("Saved.", pytest.approx(0.00225))


def test_the_saved_key_is_not_exported():
    run = Trajectory.open(SAMPLES / "cua-agent-1")
    log = run.save("kept").path / "trajectory.jsonl"
    for file in (log, run.export("run.html"), run.export("run.atif.json")):
        assert b"not-a-real-key" not in Path(file).read_bytes()


def test_all_the_samples_make_one_table():
    counts = Trajectory.open(SAMPLES).to_dataframe().steps
    assert sorted(counts) == sorted(count for count, _, _ in ANSWERS.values())
