"""The look that all figures share."""

import os
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from ruleshift.analysis.figures import style


@pytest.mark.slow
def test_importing_the_style_makes_no_font(tmp_path):
    script = "import ruleshift.analysis.figures.style"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"MPLCONFIGDIR": str(tmp_path)}, check=True)
    assert [path.suffix for path in tmp_path.iterdir()] == [".json"]  # matplotlib's own list of fonts


def test_a_saved_pdf_keeps_its_text_and_the_callers_settings_stay(tmp_path):
    before = dict(mpl.rcParams)
    figure = style.styled(Figure)()
    figure.subplots().set_title("Accuracy α, точность")
    style.save(figure, tmp_path / "figure")
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert dict(mpl.rcParams) == before


@style.styled
def test_no_multiplier_stands_above_an_axis_where_the_title_is():
    axes = Figure().subplots()
    axes.plot([2e7, 2e7 + 1])
    axes.figure.draw_without_rendering()
    assert axes.yaxis.get_offset_text().get_text() == ""


def test_a_cross_marks_the_mean_and_standard_error_of_each_place_with_two_values():
    axes = Figure().subplots()
    style.points_and_means(axes, [0, 1, 0, 2, 0, 2, 0], [1, 5, 2, 7, 6, np.nan, np.nan], "black", width=1)
    points, crosses = axes.lines
    assert points.get_xdata().round().tolist() == [0, 1, 0, 2, 0, 2, 0]
    assert len(set(points.get_xdata())) == 7
    error = stats.sem([1, 2, 6])
    drawn = crosses.get_xydata()[~np.isnan(crosses.get_xdata())]
    assert drawn == pytest.approx(np.array([[-0.3, 3], [0.3, 3], [0, 3 - error], [0, 3 + error]]))
