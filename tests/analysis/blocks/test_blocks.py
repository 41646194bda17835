"""Blocks, their scores and their categories, on written-out sessions and on the data of Goudar et al."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ruleshift.analysis import analyze_wcst, score_blocks
from ruleshift.analysis.iohmm import load_models
from ruleshift.analysis.wcst.categories import CATEGORIES, categorize
from ruleshift.participants import read_trials


def session(*blocks, **columns):
    rows = [(rule, int(outcome)) for rule, outcomes in blocks for outcome in outcomes]
    table = pd.DataFrame(rows, columns=["rule", "correct"]).assign(trial=range(1, len(rows) + 1), file="f", row=0)
    return table.assign(
        **{"participant": "p", "species": "human", "session": "1", "block": None, "criterion": None} | columns
    )


def test_blocks_are_scored_by_the_window_that_met_the_criterion():
    blocks = score_blocks(
        session(("a", "11111"), ("b", "00011111"), ("c", "001110111011"), ("a", "111101111"), ("b", "0111"))
    )
    assert blocks["status"].tolist() == ["first", "kept", "kept", "kept", "unfinished"]
    assert blocks["trials_to_criterion"][1:4].tolist() == [3, 2, 0]
    assert blocks["previous_rule"][1:].tolist() == ["a", "b", "c", "a"]


def test_a_block_column_separates_a_repeated_rule():
    blocks = ("a", "11111"), ("a", "011111")
    assert score_blocks(session(*blocks))["length"].tolist() == [11]
    assert score_blocks(session(*blocks, block=["1"] * 5 + ["2"] * 6))["length"].tolist() == [5, 6]


def test_the_stored_criterion_beats_the_species_and_an_override_beats_both():
    blocks = ("a", "1"), ("b", "00011111")
    assert score_blocks(session(*blocks, species="monkey"))["status"][1] == "unfinished"
    stored = session(*blocks, species="monkey", criterion="3 or 9 of 9")
    assert score_blocks(stored)["trials_to_criterion"][1] == 5
    assert score_blocks(stored, "human")["trials_to_criterion"][1] == 3


def test_each_category_follows_its_definition():
    # The rule is "new" and was "old"; 0 is persist and 1 preferred.
    states = [(0, 1, 2), (2, 2, 3), (0, 2, 2), (3, 1, 1), (2, 1, 2), (2, 0, 3)]
    old = np.eye(3, dtype=bool)[[0] * 6]
    new = np.eye(3, dtype=bool)[[1] * 6]
    assert [CATEGORIES[code] for code in categorize(np.array(states), new, old, np.zeros(6))] == list(CATEGORIES)


def test_the_authors_597_blocks_and_their_categories_are_reproduced(data, humans):
    results = analyze_wcst(humans, load_models(data / "wcst" / "reference" / "models.json"))
    expected = pd.read_csv(data / "wcst" / "reference" / "blocks.csv")
    expected["trials_to_criterion"] = expected["trials_to_criterion"].clip(lower=0)
    assert len(expected) == 597
    assert results.blocks[expected.columns].to_numpy().tolist() == expected.to_numpy().tolist()
    assert results.participants["mean_trials_to_criterion"].tolist() == pytest.approx(
        [5.11, 5.34, 6.21, 5.10, 8.16], abs=0.005
    )


def test_100_of_the_monkeys_blocks_are_kept(data):
    assert (score_blocks(read_trials(data / "wcst" / "monkey.csv").wcst)["status"] == "kept").sum() == 100


@pytest.mark.slow
def test_scoring_blocks_and_errors_does_not_import_numba(simulated):
    script = f"""
import sys
from ruleshift.analysis import score_blocks
from ruleshift.analysis.blocks.errors import error_kinds
from ruleshift.participants import read_trials

trials = read_trials({str(simulated("wcst-human", "wsls", trials=40))!r}).wcst
print(len(error_kinds(trials, score_blocks(trials))), "numba" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["40", "False"]
