"""Other tools' calls and code, as our actions."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cua_nb import Step
from cua_nb.actions import Click, Imported, Type, parse_action
from cua_nb.errors import InvalidAction
from cua_nb.trajectory.readers.pyautogui import read_script
from cua_nb.trajectory.readers.vocabulary import Translator


def translate(given, size=None):
    calls = read_script(given).calls if isinstance(given, str) else [given]
    return Translator().actions(calls, size, None)


def told(given):
    return " | ".join(map(str, translate(given)))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (
            "import time; P.click(1, 2); time.sleep(1); P.click(y=4, x=3)",
            "Click at (1, 2) | Click at (3, 4)",
        ),
        ("P.FAILSAFE = False\nP.moveTo(5, 6, 0.5)\nP.click()", "Click at (5, 6)"),
        ("P.moveTo(5, 6)\nP.click(7, 8)", "Move to (5, 6) | Click at (7, 8)"),
        ("P.click((5, 6))\nP.dragRel(10, -2)", "Click at (5, 6) | Drag from (5, 6) to (15, 4)"),
        ("P.click(5, 6, 2, 0, 'right')", "Double-right-click at (5, 6)"),
        ("x, y = 5, 6\nP.rightClick(x, y)", "Right-click at (5, 6)"),
        ("P.moveTo(5, 6); P.scroll(-3)", "Scroll down 3 at (5, 6)"),
        ("P.hscroll(2, x=5, y=6)", "Scroll right 2 at (5, 6)"),
        ("P.scroll(500)", "Scroll up 500"),
        ("P.hotkey('ctrl', 'S'); P.hotkey(keys=['alt', 'f4'])", "Press ctrl+s | Press alt+f4"),
        ("P.press(keys=['tab', 'enter'])", "Press tab | Press enter"),
        ("P.press('down', presses=3)", "Press down 3 times"),
        ("P.typewrite('a;b # c\\n', interval=0.1)", "Type “a;b # c↵”"),
        ("P.write('C:\\dir')", "Type “C:\\dir”"),
        ("time.sleep(2)", "Wait 2 s"),
        ("P.press('volumeup')", 'Keypress “["volumeup"], 1”'),
        ("x = 1\nx += 1\nP.click(x, 2)", "Run “x += 1” | Run “pyautogui.click(x, 2)”"),
        ("P.click(1, ", "Run “pyautogui.click(1,”"),
        ("DONE", "Terminate “success”"),
    ],
)
def test_pyautogui(code, words):
    assert told(code.replace("P.", "pyautogui.")) == words


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ({"type": "click", "x": 1, "y": 2, "button": "wheel"}, "Middle-click at (1, 2)"),
        (
            {"type": "scroll", "x": 1, "y": 2, "scroll_x": 0, "scroll_y": 480},
            "Scroll down 5 at (1, 2)",
        ),
        ({"type": "scroll", "x": 1, "y": 2, "scroll_x": -30}, "Scroll left 1 at (1, 2)"),
        ({"type": "keypress", "keys": ["CTRL", "L"]}, "Press ctrl+l"),
        (
            {"action": "left_click", "coordinate": [1, 2], "text": "shift"},
            "Click at (1, 2) holding shift",
        ),
        (
            {"action": "left_click_drag", "start_coordinate": [1, 2], "coordinate": [3, 4]},
            "Drag from (1, 2) to (3, 4)",
        ),
        ({"action": "hold_key", "text": "Down", "duration": 2}, "Hold down for 2 s"),
        ({"action": "zoom", "region": [0, 0, 5, 5]}, "Zoom in on (0, 0) to (5, 5)"),
        (
            {"type": "drag", "x": 1, "y": 2, "end_x": 3, "end_y": 4, "text": None},
            "Drag from (1, 2) to (3, 4)",
        ),
        ({"type": "press_key", "key": "s", "modifiers": ["cmd"], "pid": 4}, "Press super+s"),
        ({"type": "click", "element_index": 0}, "Click on element 0"),
        ({"type": "click", "x": None, "y": 2}, "Click “2”"),
        ({"type": "shell", "command": "ls"}, "Run “ls”"),
        ({"type": "click", "x": "left", "y": 2}, "Click “left, 2”"),
    ],
)
def test_calls(call, words):
    assert told(call) == words


def test_code_is_never_run():
    code = "open('proof', 'w')\npyautogui.write(open('proof', 'w').name)"
    assert [action.type for action in translate(code)] == ["code", "code"]
    assert not Path("proof").exists()


@pytest.mark.parametrize(
    "code", ["(" * 5000, "-" * 50_000 + "1", "1+" * 50_000 + "1", "\0", "x" * 300_000], ids=len
)
def test_monstrous_code_is_kept_as_text(code):
    assert [action.type for action in translate(code)] == ["code"]


def test_live_actions_stay_strict():
    for fields in ({"type": "click", "x": 0.5, "y": 0.5}, {"type": "shell", "words": "Run"}):
        with pytest.raises(InvalidAction):
            parse_action(fields)


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 4000), st.integers(1, 4000))
def test_a_fraction_lands_on_its_pixel_or_stays_a_fraction(x, y, width, height):
    code = f"pyautogui.click(x={x!r}, y={y!r})"
    [click], [loose] = translate(code, (width, height)), translate(code)
    assert isinstance(click, Click)
    click.check_on_screen((width, height))
    assert max(abs(click.x - x * width), abs(click.y - y * height)) <= 1
    assert (type(loose), loose.type, loose.x, loose.y) == (Imported, "click", x, y)


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1))
def test_typed_text_survives(text):
    assert translate(f"pyautogui.write({text!r})") == [Type(text=text)]


literals = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.sampled_from(["a", "left", "", "\ud800", b"x", 1j]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@given(
    st.sampled_from(["click", "dragTo", "moveRel", "scroll", "press", "hotkey", "write", "sleep"]),
    st.lists(literals, max_size=3),
)
def test_any_arguments_give_a_step_that_can_be_stored(function, values):
    code = f"pyautogui.click(3, 4)\npyautogui.{function}({', '.join(map(repr, values))})"
    step = Step(index=0, actions=translate(code, (100, 100)))
    assert str(Step.model_validate_json(step.model_dump_json())) == str(step)
