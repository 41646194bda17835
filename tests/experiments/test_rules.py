from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.experiments.wcst.rules import CardSort, Criterion
from ruleshift.experiments.wpt import rules as wpt
from ruleshift.participants import RuleshiftError, read_trials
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


@pytest.mark.parametrize("task", ["simple", "complex"])
def test_the_weather_presets_have_their_stated_shape(task):
    verbal = np.array([a == b if task == "simple" else a + b == 10 for a in range(3, 8) for b in range(3, 8)])
    strict, banded, noisy = (wpt.p_sun(task, preset) for preset in wpt.PRESETS)
    assert np.array_equal(strict > 0.5, verbal)
    assert 1 - strict.mean() == pytest.approx(0.79, abs=0.01)
    assert (banded > 0.5).sum() == (noisy > 0.5).sum() == 13
    assert np.maximum(noisy, 1 - noisy).mean() == pytest.approx(0.83, abs=0.01)
    assert [len(set(wpt.units(strategy, task))) for strategy in wpt.STRATEGIES] == [25, 2, 21]


def test_the_banded_map_is_the_one_in_the_real_data(data):
    for task, trials in read_trials(data / "wpt" / "humans.csv").wpt.groupby("task"):
        seen = (trials["weather"] == "sun").groupby(wpt.pattern(trials["left_sides"], trials["right_sides"])).mean()
        assert np.abs(seen - wpt.p_sun(task, "banded")).max() < 0.1


@given(seeds)
def test_schedules_cluster_patterns_in_time_only_where_they_should(seed):
    def spread(patterns):
        return np.mean([np.flatnonzero(patterns == pattern).std() for pattern in set(patterns)]) / len(patterns)

    uniform, interval, mixed = (
        wpt.draw_patterns(name, 250, np.random.default_rng(seed)) for name in ("uniform", "interval", "mixed")
    )
    assert spread(uniform) > 0.2
    assert spread(interval) == pytest.approx(1 / 25, rel=0.3)
    assert spread(mixed[:175]) == pytest.approx(1 / 25, rel=0.35)
    assert len(set(mixed[:175])) == 25
    assert spread(mixed[175:]) > 0.1


def test_the_weather_follows_its_probability():
    rng = np.random.default_rng(0)
    patterns = wpt.draw_patterns("uniform", 50_000, rng)
    sunny = Counter(
        wpt.pattern(day.left, day.right)
        for day in wpt.forecasts("simple", "banded-noisy", patterns, rng)
        if day.weather == "sun"
    )
    assert [sunny[pattern] / 2000 for pattern in range(25)] == pytest.approx(
        wpt.p_sun("simple", "banded-noisy"), abs=0.06
    )
