from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.experiments.wcst.rules import CardSort, Criterion
from ruleshift.participants import RuleshiftError
from ruleshift.stimuli.cards import DIMENSIONS, FEATURES

HUMAN, MONKEY = Criterion(5, 8, 10), Criterion(8, 16, 20)
seeds = st.integers(0, 2**32)


def play(task, correct):
    task.answer(next(card for card in range(4) if task.is_correct(card) == correct))


def rules_met(next_rule, count=3000):
    task, rules = CardSort(Criterion(1, 1, 1), next_rule, np.random.default_rng(0)), []
    for _ in range(count):
        rules.append(task.rule)
        play(task, True)
    return rules


@given(seeds)
def test_every_feature_is_on_exactly_one_card(seed):
    task = CardSort(HUMAN, "other", np.random.default_rng(seed))
    for _ in range(5):
        assert sorted(feature for card in task.cards for feature in card) == sorted(FEATURES)
        task.answer(None)


@pytest.mark.parametrize(
    ("criterion", "outcomes"),
    [
        (HUMAN, "11111"),
        (HUMAN, "111101111"),
        (HUMAN, "001110111011"),
        (MONKEY, "1" * 8),
        (MONKEY, "111111101111111011"),
    ],
)
def test_the_rule_changes_on_the_trial_that_meets_the_criterion(criterion, outcomes):
    task = CardSort(criterion, "other", np.random.default_rng(0))
    for outcome in outcomes:
        assert task.block == 1
        play(task, outcome == "1")
    assert task.block == 2


@given(st.lists(st.booleans(), max_size=80), seeds)
def test_the_criterion_counts_only_the_current_block(outcomes, seed):
    task, block, history = CardSort(HUMAN, "other", np.random.default_rng(seed)), 1, ""
    for correct in outcomes:
        play(task, correct)
        history += "01"[correct]
        if history.endswith("11111") or history[-10:].count("1") >= 8:
            block, history = block + 1, ""
        assert task.block == block


def test_the_next_rule_follows_the_setting():
    dimension = {feature: name for name, features in DIMENSIONS.items() for feature in features}
    for setting, repeats, within in (("other", 0, 3 / 11), ("any", 1 / 12, 1 / 3), ("balanced", 0, 1 / 2)):
        shifts = list(pairwise(rules_met(setting)))
        assert np.mean([a == b for a, b in shifts]) == pytest.approx(repeats, rel=0.2)
        assert np.mean([dimension[a] == dimension[b] for a, b in shifts]) == pytest.approx(within, abs=0.03)


def test_a_criterion_is_read_by_name_or_numbers():
    assert Criterion.parse("Human") == Criterion.parse("5,8/10") == Criterion.parse(str(HUMAN)) == HUMAN
    assert Criterion.parse("monkey") == MONKEY
    for text in ("5", "rat", "5 or 11 of 10", "0 or 8 of 10"):
        with pytest.raises(RuleshiftError, match=text):
            Criterion.parse(text)
