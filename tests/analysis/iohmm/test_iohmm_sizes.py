"""Models that do not have the paper's four states and lag 1."""

import numpy as np
import pytest

from ruleshift.analysis import iohmm
from ruleshift.analysis.iohmm.fitting import climb, ordered_start, prepare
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
def test_a_sample_is_fitted_as_well_as_from_the_truth_or_from_many_random_starts(states, lag):
    rng = np.random.default_rng(1)
    truth = sticky_model(rng, states, lag)
    rewards = random_trials(rng, [300] * 4, dimensions=3, features=4).assign(correct=rng.integers(2, size=1200))
    sample, _ = truth.sample(rewards, rng)

    model = iohmm.fit(sample, states)
    assert (model.states, model.lag, model.converged) == (states, lag, True)
    assert model.score(sample) > truth.score(sample)
    # Near-equal optima lie a few nats apart, in a likelihood of some thousands.
    assert model.score(sample) > iohmm.fit(sample, start=truth).score(sample) - 10
    assert model.score(sample) > iohmm.fit(sample, states, restarts=30, seed=7).score(sample) - 10
    # A proportion's standard error is at most 0.5 / sqrt(n), and each parameter has its share of the observations.
    sampling_error = 0.5 / np.sqrt(sample.chosen.size / truth.free_parameters)
    assert np.abs(model.predict(sample) - truth.predict(sample)).mean(axis=None) < sampling_error


@pytest.mark.slow
@pytest.mark.parametrize("states", [2, 3])
def test_real_people_get_the_best_optimum_which_ordered_states_alone_would_miss(humans, states):
    people = [iohmm.Sequences.of(trials) for _, trials in humans.groupby("participant")]
    models = iohmm.fit_participants(humans, states)
    total = sum(models[person.participant].score(person) for person in people)
    ordered = [climb(prepare([person]), ordered_start(states)).score(person) for person in people]
    assert total > sum(ordered) + 50


@pytest.fixture(scope="module")
def learners(simulated):
    return read_trials(simulated("wcst-human", "bayes", 2, trials=200)).wcst


def test_the_seed_fixes_the_fit_at_other_sizes_and_does_nothing_at_the_default(learners):
    def choice_table(states, lag, seed):
        return iohmm.fit_participants(learners, states, lag, seed=seed)["bayes-001"].choice

    assert np.array_equal(choice_table(3, 2, seed=0), choice_table(3, 2, seed=0))
    assert not np.array_equal(choice_table(3, 2, seed=0), choice_table(3, 2, seed=1))
    assert np.array_equal(choice_table(4, 1, seed=0), choice_table(4, 1, seed=1))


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
    assert "20 random starts (seed 5)" in fitting_methods(4, 2, seed=5)
    assert "public data" not in fitting_methods(4, 2)
    assert "persist, random and avoid" in fitting_methods(3, 1)
    assert "Only models of three or four states" in fitting_methods(5, 1)
    assert "alone, keeping the best of 8 random starts" in fitting_methods(5, 1, restarts=8)
