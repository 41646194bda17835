from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.experiments.wpt import rules as wpt
from ruleshift.participants import read_trials

seeds = st.integers(0, 2**32)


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
