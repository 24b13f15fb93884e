"""Keys, actions and screenshots."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cua_nb.actions import Invalid, action_or_invalid, parse_action
from cua_nb.errors import InvalidAction
from cua_nb.keys import MODIFIERS, NAMED_KEYS, parse_chord
from cua_nb.screen import Rect, Screenshot, merge


@pytest.mark.parametrize(
    ("spellings", "chord"),
    [
        (
            ["ctrl+s", "Ctrl + S", ["CTRL", "S"], "Control+S", "ctrl-s", ["s", "Control_L"]],
            "ctrl s",
        ),
        (["Page_Down", "PAGEDOWN", "page down", "pgdn", "Next"], "pagedown"),
        (["cmd+ArrowLeft", "super+Left", ["WIN", "ARROWLEFT"], "⌘+←"], "super left"),
        (["ctrl++", "ctrl+plus", ["ctrl", "+"]], "ctrl +"),
        (["ctrl+-", "ctrl+minus"], "ctrl -"),
        (["Return", "ENTER", "\n", "KP_Enter"], "enter"),
        (["A"], "A"),
    ],
)
def test_spellings_of_a_chord_agree(spellings, chord):
    assert {parse_chord(spelling) for spelling in spellings} == {tuple(chord.split())}


@given(
    st.lists(st.sampled_from(MODIFIERS), min_size=1, unique=True),
    st.sampled_from([key for key in NAMED_KEYS if key not in MODIFIERS] + list("az09+-=/")),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_letter_case_never_changes_a_chord(held, key, case):
    assert parse_chord(case("+".join([*held, key]))) == (*held, key)


@given(st.text(max_size=12))
def test_any_text_is_a_chord_or_a_clear_refusal(text):
    try:
        chord = parse_chord(text)
    except InvalidAction as error:
        assert "Unknown key" in str(error)
    else:
        assert parse_chord(chord) == chord


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"type": "clik", "x": 1, "y": 1}, "Did you mean 'click'"),
        ({"type": "click", "x": 1}, "y: Field required"),
        ({"type": "click", "x": 0.5, "y": 0.5}, "not a fraction"),
        ({"type": "click", "x": True, "y": 1}, "number of pixels"),
        ({"type": "click", "x": 1, "y": 1, "modifier": "shift"}, "modifier"),
        ({"type": "keypress", "keys": "ctrl+entr"}, "Did you mean 'enter'"),
        ({"type": "type", "text": "a\x1b"}, "control character"),
        ({"type": "type", "text": "a" * 100_001}, "at most 100000"),
        ({"type": "drag", "path": [[1, 1]]}, "at least 2"),
    ],
)
def test_a_faulty_action_is_refused_by_name(fields, words):
    with pytest.raises(InvalidAction, match=words):
        parse_action(fields)


_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5), st.lists
)


@given(
    st.sampled_from(["click", "drag", "scroll", "type", "keypress", "zoom", "wait", "nothing"]),
    st.dictionaries(st.sampled_from(["x", "y", "path", "text", "keys", "dy", "region"]), _json),
)
def test_whatever_a_model_sends_is_an_action_that_round_trips(kind, fields):
    action = action_or_invalid({"type": kind, **fields})
    assert str(action)
    assert isinstance(action, Invalid) or parse_action(action.to_dict()) == action


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([2, 1 << 24]), st.integers(0, 99))
def test_png_is_lossless_for_flat_and_busy_pictures(width, height, colours, seed):
    pixels = np.random.default_rng(seed).integers(0, colours, (height, width), np.uint32)
    shot = Screenshot(pixels)
    Image.open(io.BytesIO(shot.png)).verify()
    assert shot.compact().size == (width, height)
    assert (shot.compact().pixels == pixels).all()


@given(st.lists(st.tuples(*[st.integers(0, 900)] * 2, *[st.integers(1, 99)] * 2), max_size=40))
def test_merged_rectangles_cover_every_original(boxes):
    rects = [Rect(x, y, x + width, y + height) for x, y, width, height in boxes]
    merged = merge(rects)
    assert len(merged) <= 8
    assert all(any(big.union(rect) == big for big in merged) for rect in rects)
