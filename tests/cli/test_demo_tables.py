"""The demo's tables hold the numbers that they held when they were frozen.

After a change that is meant to alter them, freeze them anew:

    ruleshift demo && python tests/cli/test_demo_tables.py ruleshift-demo
"""

import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from ruleshift.cli.demo import demo

from support.places import TESTS

FROZEN = TESTS / "stored" / "demo_tables.zip"
BOOTSTRAPPED = ["wcst_group_comparisons.csv", "wcst_within_group_tests.csv"]
RESAMPLED = ["low", "high", "p", "p_fdr"]
# Two estimates of one p from 9,999 resamples each differ with an SD of at most 0.007.
P_TOLERANCE = 0.035


def frozen_names():
    with zipfile.ZipFile(FROZEN) as archive:
        return archive.namelist()


def frozen_table(name):
    with zipfile.ZipFile(FROZEN) as archive, archive.open(name) as file:
        return pd.read_csv(file)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return demo(tmp_path_factory.mktemp("demo")).report.parent / "tables"


@pytest.mark.slow
@pytest.mark.parametrize("name", frozen_names())
def test_a_table_is_as_it_was_frozen(tables, name):
    frozen = frozen_table(name)
    if name in BOOTSTRAPPED:
        frozen = frozen.drop(columns=RESAMPLED)
    present = pd.read_csv(tables / name)[frozen.columns]
    pd.testing.assert_frame_equal(present, frozen, check_dtype=False, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", BOOTSTRAPPED)
def test_a_resampled_p_differs_only_by_chance(tables, name):
    assert pd.read_csv(tables / name)["p"].tolist() == pytest.approx(frozen_table(name)["p"].tolist(), abs=P_TOLERANCE)


def test_bold_headings_have_a_bold_font(tables):
    assert b"DejaVuSans-Bold" in (tables.parent / "figures" / "wcst_transitions.pdf").read_bytes()


def freeze(demo_folder):
    with zipfile.ZipFile(FROZEN, "w") as archive:
        for path in sorted((demo_folder / "tables").iterdir()):
            text = pd.read_csv(path).to_csv(index=False, float_format="%.6g")
            archive.writestr(zipfile.ZipInfo(path.name), text, zipfile.ZIP_LZMA)


if __name__ == "__main__":
    freeze(Path(sys.argv[1]))
