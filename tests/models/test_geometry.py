import gc
import math
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cua_nb.errors import InvalidAction
from cua_nb.models.geometry import View, resized, shrink, smart_resize
from cua_nb.screen import Screenshot
from tests.models.asking import SCREEN

sizes = st.tuples(st.integers(320, 2560), st.integers(320, 1600))


@given(sizes, st.sampled_from([None, 1000]), st.data())
def test_a_point_survives_the_way_to_the_model_and_back(screen, grid, data):
    view = View(screen, shrink(screen, 1568, 28, 1568), grid)
    point = tuple(data.draw(st.integers(0, side - 1)) for side in screen)
    back = view.to_screen(view.from_screen(point))
    assert all(abs(a - b) <= 2 for a, b in zip(point, back, strict=True))


@given(sizes)
def test_sizes_keep_to_their_limits(size):
    width, height = shrink(size, 1568, 28, 1568)
    assert math.ceil(width / 28) * math.ceil(height / 28) <= 1568 >= max(width, height)
    smart = smart_resize(size, 28, 78_400, 1_000_000)
    assert smart == smart_resize(smart, 28, 78_400, 1_000_000)


@pytest.mark.parametrize(
    "point", [(-1, 0), (800, 0), (0.5, 0.5), (True, 1), ("nan", 1), (1,), None]
)
def test_bad_points_are_never_clamped(point):
    with pytest.raises(InvalidAction):
        View((1600, 1200), (800, 600)).to_screen(point)


def test_a_resized_picture_lives_as_long_as_its_original():
    shot = Screenshot(SCREEN.png)
    small = weakref.ref(resized(shot, (100, 75)))
    assert small() is resized(shot, (100, 75))
    del shot
    gc.collect()
    assert small() is None
