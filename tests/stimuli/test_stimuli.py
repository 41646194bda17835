from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageColor

from ruleshift.stimuli.cards import COLORS, DECK
from ruleshift.stimuli.geometry import Geometry
from ruleshift.stimuli.shapes import Cue

# Machado, Oliveira & Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def lab(color, vision):
    rgb = np.array(ImageColor.getrgb(color)) / 255
    linear = np.clip(VISION[vision] @ np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92), 0, 1)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    x, y, z = np.cbrt(to_xyz @ linear / to_xyz.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
def test_the_colors_stay_far_apart_with_color_blindness(vision):
    assert min(np.linalg.norm(lab(a, vision) - lab(b, vision)) for a, b in combinations(COLORS.values(), 2)) > 30


def test_all_64_cards_look_different():
    pictures = [np.asarray(card.paint(96)).astype(int) for card in DECK]
    assert len(pictures) == 64
    assert min((np.abs(a - b).max(axis=2) > 60).mean() for a, b in combinations(pictures, 2)) > 0.04


def test_polygons_have_their_sides_and_equal_areas():
    assert [len(Cue(sides).outline()) for sides in range(3, 8)] == [3, 4, 5, 6, 7]
    areas = [(np.asarray(Cue(sides).paint(200))[..., 3] > 128).sum() for sides in range(3, 8)]
    assert np.ptp(areas) < 0.03 * np.mean(areas)


@given(st.floats(0, 20), st.floats(0.1, 10))
def test_a_box_subtends_its_size_wherever_it_is_on_a_midline(x_deg, size_deg):
    box = Geometry(1000, 1000, 50, 60).box(x_deg, 0, size_deg)

    def angle(first, second):
        a, b = np.array([*first, 1200]), np.array([*second, 1200])
        return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b))

    centre = 1200 * np.tan(np.radians(x_deg))
    assert angle((box.x_px - box.width_px / 2, 0), (box.x_px + box.width_px / 2, 0)) == pytest.approx(size_deg)
    assert angle((centre, -box.height_px / 2), (centre, box.height_px / 2)) == pytest.approx(size_deg)
