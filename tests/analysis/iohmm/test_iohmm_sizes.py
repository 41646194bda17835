"""Models that do not have the paper's four states and lag 1."""

import numpy as np
import pytest

from ruleshift.analysis import iohmm, rivals
from ruleshift.analysis.iohmm.methods import fitting_methods
from ruleshift.participants import read_trials

from support.tiny_tables import random_trials


def sticky_model(rng, states, lag):
    """States that last, and whose choice probabilities depend strongly on the whole history."""
    moves = rng.dirichlet(np.ones(states), (4**lag, states))
    return iohmm.Model(
        initial=np.full(states, 1 / states),
        transition=0.8 * np.eye(states) + 0.2 * moves,
        choice=rng.beta(0.5, 0.5, (states, 4**lag)).clip(0.03, 0.97),
    )


@pytest.mark.slow
@pytest.mark.parametrize(("states", "lag"), [(1, 3), (2, 1), (3, 1), (5, 1), (2, 2), (4, 2), (6, 2)])
def test_a_sample_is_fitted_from_random_starts_as_well_as_from_the_truth(states, lag):
    rng = np.random.default_rng(1)
    truth = sticky_model(rng, states, lag)
    rewards = random_trials(rng, [300] * 4, dimensions=3, features=4).assign(correct=rng.integers(2, size=1200))
    sample, _ = truth.sample(rewards, rng)

    model = iohmm.fit(sample, states, restarts=30, seed=7)
    assert (model.states, model.lag, model.converged) == (states, lag, True)
    assert model.score(sample) > truth.score(sample)
    # Near-equal optima lie a few nats apart, in a likelihood of some thousands.
    assert model.score(sample) > iohmm.fit(sample, start=truth).score(sample) - 10
    # A proportion's standard error is at most 0.5 / sqrt(n), and each parameter has its share of the observations.
    sampling_error = 0.5 / np.sqrt(sample.chosen.size / truth.free_parameters)
    assert np.abs(model.predict(sample) - truth.predict(sample)).mean(axis=None) < sampling_error


@pytest.mark.slow
def test_real_peoples_three_states_get_their_names(humans):
    assert {model.names for model in iohmm.fit_participants(humans, 3).values()} == {("persist", "random", "avoid")}


@pytest.fixture(scope="module")
def learners(simulated):
    return read_trials(simulated("wcst-human", "bayes", 2, trials=200)).wcst


@pytest.mark.slow
def test_at_lag_2_a_short_study_is_still_predicted_better_than_by_chance(simulated):
    scores = rivals.compare_models(simulated("wcst-human", "human", 2, trials=200), lag=2).scores
    assert scores.query("model == 'iohmm'")["test_loglik"].mean() > np.log(1 / 4)


@pytest.mark.parametrize("states", [1, 2, 5])
def test_states_that_are_neither_three_nor_four_are_numbered_and_not_named(learners, tmp_path, states):
    models = iohmm.fit_participants(learners, states)
    iohmm.save_models(models, tmp_path / "models.json")
    loaded = iohmm.load_models(tmp_path / "models.json")
    for name in ("bayes-001", "bayes-002"):
        assert models[name].names is None
        assert loaded[name].labels == tuple(f"state_{number}" for number in range(1, states + 1))
        assert np.array_equal(loaded[name].transition, models[name].transition)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chances", "names"),
    [
        ([0.95, 0.25, 0.02], ("persist", "random", "avoid")),
        ([0.95, 0.6, 0.02], None),  # The middle state is far from chance.
        ([0.55, 0.25, 0.02], None),  # No state persists.
    ],
)
def test_states_at_lag_2_are_named_only_if_they_behave_as_their_names_say(chances, names):
    rng = np.random.default_rng(0)
    transition = np.tile(0.97 * np.eye(3) + 0.01, (16, 1, 1))
    truth = iohmm.Model(np.full(3, 1 / 3), transition, np.tile(chances, (16, 1)).T)
    sample, _ = truth.sample(random_trials(rng, [500] * 10, dimensions=3, features=4), rng)
    assert iohmm.fit(sample, 3).names == names


def test_the_methods_say_how_each_size_is_fitted_and_named():
    assert "a model of the public data" in fitting_methods(4, 1)
    assert "persist, preferred, random and avoid" in fitting_methods(4, 2)
    assert "from ordered states, with one pseudo-count" in fitting_methods(4, 2)
    assert "public data" not in fitting_methods(4, 2)
    assert "persist, random and avoid" in fitting_methods(3, 1)
    assert "Only models of three or four states" in fitting_methods(5, 1)
    assert "alone, keeping the best of 8 random starts" in fitting_methods(5, 1, restarts=8)
