"""Fitting: each EM step against enumeration, recovery of known models, and agreement with Goudar et al."""

import os
import subprocess
import sys
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.special import log_softmax

from ruleshift.analysis import iohmm, score_blocks
from ruleshift.analysis.iohmm import em, fitting, population
from ruleshift.analysis.iohmm.agent import model_agent
from ruleshift.analysis.wcst.categories import PERSIST, PREFERRED
from ruleshift.experiments import init_study, simulate
from ruleshift.participants import RuleshiftError, read_trials

from support.places import TESTS
from support.tiny_tables import joint, marginal, random_model, random_trials, steps_of

seeds = st.integers(0, 2**32)
TRUTH = iohmm.Model(
    np.array([0.3, 0.7]),
    np.array([[[stay, 1 - stay], [0.1, 0.9]] for stay in (0.7, 0.8, 0.6, 0.95)]),
    np.array([[0.8, 0.85, 0.75, 0.9], [0.2, 0.1, 0.15, 0.25]]),
)


def flat(model):
    return em.pack(model.initial, model.transition, model.choice)


def one_em_step(trials, model):
    """Stopping at once returns the first update, and its log-likelihood."""
    merged = fitting.prepare([model.sequences(trials)])
    result = em.maximise(merged, model.states, len(model.transition), flat(model), 0 * flat(model), np.inf, 1)
    initial, transition, choice = em.unpack(result.parameters, model.states, len(model.transition))
    return iohmm.Model(initial, transition, choice[..., 1]), result.objective, merged


@pytest.mark.slow
@given(seeds, st.integers(1, 6), st.integers(1, 2))
def test_an_em_step_on_merged_pairs_equals_the_counts_by_enumeration(seed, states, lag):
    rng = np.random.default_rng(seed)
    trials = random_trials(rng, [lag + 3] * 60 + [lag + 1], dimensions=1, missed=0)
    model = random_model(rng, states, lag)
    initial = np.zeros(states)
    moves = np.zeros_like(model.transition)
    choices = np.zeros((states, 4**lag, 2))
    for _, session in trials.groupby("session"):
        for steps in (steps_of(session, feature, lag) for feature in ("a0", "a1")):
            table = joint(model, steps)
            initial += marginal(table, 0)
            for t, (history, chosen) in enumerate(steps):
                choices[:, history, int(chosen)] += marginal(table, t)
                moves[history] += marginal(table, t - 1, t) if t else 0
    updated, _, merged = one_em_step(trials, model)
    assert len(merged.pairs) > 0 or lag == 2
    assert np.allclose(updated.initial * initial.sum(), initial)
    assert np.allclose(updated.transition * moves.sum(axis=2, keepdims=True), moves)
    assert np.allclose(updated.choice * choices.sum(axis=2), choices[..., 1])


@pytest.mark.slow
@given(seeds, st.integers(1, 8), st.integers(1, 5))
def test_em_never_lowers_the_likelihood_and_merging_does_not_change_it(seed, states, lag):
    rng = np.random.default_rng(seed)
    trials = random_trials(rng, rng.integers(1, 300, 3), features=3)
    model = random_model(rng, states, lag)
    for _ in range(2):
        before = model.score(trials)
        model, loglik, _ = one_em_step(trials, model)
        assert loglik == pytest.approx(model.score(trials), rel=1e-10)
        assert loglik >= before - 1e-8


def test_very_long_runs_of_one_symbol_do_not_underflow_when_merged():
    rng = np.random.default_rng(0)
    trials = random_trials(rng, [100_000], missed=0.9999)
    model = random_model(rng, 3)
    unlikely = iohmm.Model(model.initial, model.transition, np.full((3, 4), 0.999))
    updated, loglik, merged = one_em_step(trials, unlikely)
    assert len(merged.tokens) < 2000
    assert loglik == pytest.approx(updated.score(trials), rel=1e-8)
    assert updated.choice[:, 0].max() < 0.001


def test_known_parameters_are_recovered():
    rng = np.random.default_rng(0)
    sample, _ = TRUTH.sample(random_trials(rng, [500] * 20, dimensions=3), rng)
    for model in (iohmm.fit(sample, 2), iohmm.fit(sample, 2, restarts=4)):
        assert model.converged
        assert model.score(sample) > TRUTH.score(sample)
        assert np.abs(model.predict(sample) - TRUTH.predict(sample)).mean(axis=None) < 0.01
        assert np.abs(flat(model) - flat(TRUTH)).mean() < 0.1  # the likelihood has flat ridges


@pytest.mark.slow
@pytest.mark.parametrize("sessions", [[300] * 5, [75] * 20])
def test_bootstrap_intervals_cover_the_truth_about_as_often_as_they_claim(sessions):
    rng = np.random.default_rng(0)
    truth = iohmm.builtin_models()["human"]
    covered = []
    true = iohmm.parameter_table(truth)["probability"]
    for _ in range(4):
        trials = random_trials(rng, sessions, 3, 4).assign(correct=rng.integers(2, size=1500))
        sample, _ = truth.sample(trials, rng)
        table = iohmm.bootstrap(iohmm.fit(sample), sample, rng, samples=40, level=0.9)
        assert table["low"].isna().sum() == (4 if len(sessions) < 20 else 0)
        covered += list(true.between(table["low"], table["high"])[table["low"].notna() & true.between(0.02, 0.98)])
    assert 0.72 < np.mean(covered) < 0.97


@pytest.mark.slow
@pytest.mark.parametrize(("states", "lag"), [(1, 1), (4, 1), (8, 5)])
@pytest.mark.parametrize(("lengths", "missed"), [([1], 0), ([7, 2], 0), ([200], 1)], ids=["none", "few", "silent"])
@pytest.mark.parametrize("restarts", [0, 2])
def test_hardly_any_data_gives_a_finite_unnamed_model(states, lag, lengths, missed, restarts):
    rng = np.random.default_rng(0)
    model = iohmm.fit(random_trials(rng, lengths, 3, 4, missed), states, lag, restarts=restarts)
    assert (model.states, model.lag, model.names) == (states, lag, None)
    assert np.isfinite([*flat(model), model.score(random_trials(rng, [50], 3, 4))]).all()


def test_a_fit_that_ran_out_of_iterations_says_so(tmp_path):
    model = iohmm.fit(random_trials(np.random.default_rng(0), [300]), 3, restarts=1, max_iterations=5)
    iohmm.save_models({"p": model}, tmp_path / "m.json")
    assert not model.converged
    assert not iohmm.load_models(tmp_path / "m.json")["p"].converged


@pytest.mark.parametrize(
    ("options", "message"),
    [({"states": 9}, "states is 9"), ({"lag": 6}, "lag is 6"), ({"restarts": -1}, "restarts is -1")],
)
def test_sizes_past_the_limits_are_refused(options, message):
    with pytest.raises(RuleshiftError, match=message):
        iohmm.fit(random_trials(np.random.default_rng(0), [20]), **options)


@pytest.mark.slow
@pytest.mark.parametrize("trials", [30, 300, 1500])
def test_random_players_are_never_given_the_four_names(simulated, trials):
    players = read_trials(simulated("wcst-human", "random", 8, trials=trials)).wcst
    assert not any(model.names for model in iohmm.fit_participants(players).values())


@pytest.mark.slow
def test_the_vector_kernels_agree_when_compiled_for_a_processor_without_avx(tmp_path):
    script = """
import numpy as np
from support.tiny_tables import random_model, random_trials
from ruleshift.analysis.iohmm import fit
rng = np.random.default_rng(0)
trials = random_trials(rng, [200])
print(*(fit(trials, start=random_model(rng, states), max_iterations=2).score(trials) for states in (3, 7)))
"""
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    run = partial(subprocess.run, [sys.executable, "-c", script], cwd=TESTS, capture_output=True, text=True, check=True)
    native = run()
    generic = run(env=os.environ | plain)
    native_scores = [float(score) for score in native.stdout.split()]
    assert len(native_scores) == 2
    assert [float(score) for score in generic.stdout.split()] == pytest.approx(native_scores, rel=1e-10)
    assert generic.stderr.count("Compiling") == 1


@pytest.fixture(scope="module")
def agreement(data, reference_states):
    """Overlap with the authors' states under exploration and in persist, and nats gained on their model."""
    authors = iohmm.load_models(data / "wcst" / "reference" / "models.json")

    def measure(model, trials):
        assert model.names == iohmm.NAMES
        ours = model.viterbi(trials)
        theirs = reference_states.loc[ours.index]
        overlaps = []
        for lowest_state in (PREFERRED, PERSIST):
            in_ours = ours <= lowest_state
            in_theirs = theirs <= lowest_state
            overlaps.append((in_ours & in_theirs).sum(axis=None) / (in_ours | in_theirs).sum(axis=None))
        return [*overlaps, model.score(trials) - authors[trials["participant"].iloc[0]].score(trials)]

    return measure


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_states_agree_with_the_authors_in_every_subset_of_their_people(humans, agreement, size):
    people = dict(list(humans.groupby("participant")))
    for names in combinations(people, size):
        for name, model in iohmm.fit_participants(humans[humans["participant"].isin(names)]).items():
            assert np.all(np.array(agreement(model, people[name])) >= [0.55, 0.65, -15]), (names, name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["b01", "b02", "b03", "b04", "b05"])
@pytest.mark.parametrize("seen", [True, False])
def test_states_agree_for_one_person_or_session_even_if_the_built_in_model_never_saw_them(
    humans, agreement, monkeypatch, name, seen
):
    if not seen:
        others = [iohmm.Sequences.of(person) for other, person in humans.groupby("participant") if other != name]
        anchor = population.fit_pool(others)
        monkeypatch.setattr(population, "builtin_models", lambda: {"human": anchor})
    person = humans[humans["participant"] == name]
    assert np.all(np.array(agreement(iohmm.fit(person), person)) >= [0.55, 0.65, -15])
    for _, session in person.groupby("session"):
        if len(session) == 300:
            assert np.all(np.array(agreement(iohmm.fit(session), session)) >= [0.5, 0.6, -15])


@pytest.mark.parametrize(("species", "file"), [("human", "humans.csv"), ("monkey", "monkey.csv")])
def test_the_built_in_models_are_the_pooled_fits_to_the_public_data(data, species, file):
    people = [iohmm.Sequences.of(person) for _, person in read_trials(data / "wcst" / file).wcst.groupby("participant")]
    fresh = population.fit_pool(people)
    built_in = iohmm.builtin_models()[species]
    assert sum(map(built_in.score, people)) == pytest.approx(sum(map(fresh.score, people)), abs=1)
    assert iohmm.choice_by_state(built_in, people[0]) == pytest.approx(
        iohmm.choice_by_state(fresh, people[0]), abs=0.03
    )


def test_the_monkey_gets_four_ordered_states(data):
    trials = read_trials(data / "wcst" / "monkey.csv").wcst
    model = iohmm.fit(trials)
    assert model.names == iohmm.NAMES
    assert iohmm.choice_by_state(model, trials) == pytest.approx([0.83, 0.53, 0.24, 0.10], abs=0.1)


def test_a_fitted_model_plays_the_task_about_as_well_as_its_person(data, tmp_path):
    init_study(tmp_path, "wcst-human", {"trials": 3000, "sessions": 1, "seed": 1})
    for name in ("b01", "b05"):
        simulate(tmp_path, name, make_agent=model_agent(name, data / "wcst" / "reference" / "models.json"))
    means = score_blocks(read_trials(tmp_path).wcst).groupby("participant")["trials_to_criterion"].mean()
    assert means.tolist() == pytest.approx([5.11, 8.16], rel=0.45)


@pytest.mark.slow
@pytest.mark.parametrize("given", ["history", "states"])
def test_the_object_model_is_the_optimum_of_equation_3(simulated, given):
    trials = read_trials(simulated("wcst-human", "wsls")).wcst
    model = iohmm.builtin_models()["human"]
    data = model.sequences(trials)
    fitted = iohmm.fit_object_choice(model, trials, given)
    chances = model.predict(trials)
    if given == "states":
        chances[:] = model.choice[model.viterbi(trials), data.history]
    logs = np.zeros((len(chances), 3, 4))
    for t, dimension, card in np.ndindex(logs.shape):
        column = f"card{card + 1}_{('color', 'shape', 'pattern')[dimension]}"
        feature = trials[column].iloc[t + 1]
        logs[t, dimension, card] = np.log(chances[feature].iloc[t])

    def log_chosen(values):
        logits = (values[:12].reshape(3, 4) * logs).sum(axis=1) + values[12:]
        return log_softmax(logits, axis=1)[np.arange(len(logs)), trials["choice"][1:].to_numpy(int) - 1]

    ours = np.concatenate([fitted.weights.ravel(), fitted.biases])
    best = optimize.minimize(lambda values: 0.005 * values @ values - log_chosen(values).sum(), np.zeros(16))
    assert np.allclose(np.log(fitted.predict(trials)["chosen"]), log_chosen(ours))
    assert 0.005 * ours @ ours - log_chosen(ours).sum() == pytest.approx(best.fun, abs=1e-3)


def test_the_chosen_card_is_predicted_as_well_as_in_the_paper(humans):
    models = iohmm.fit_participants(humans)
    means = [
        iohmm.fit_object_choice(models[name], person).predict(person)["chosen"].mean()
        for name, person in humans.groupby("participant")
    ]
    assert np.mean(means) == pytest.approx(0.63, abs=0.04)


@pytest.mark.parametrize("last_answer", [0, 200])
def test_someone_who_stops_answering_does_not_spoil_the_others_states(humans, agreement, last_answer):
    absent = humans[humans["participant"] == "b01"].assign(participant="absent")
    absent.loc[absent["trial"] > last_answer, ["chosen_a", "chosen_b", "chosen_c", "correct"]] = [None, None, None, 0]
    models = iohmm.fit_participants(pd.concat([humans, absent]))
    assert bool(models["absent"].names) == (last_answer > 0)
    for name, person in humans.groupby("participant"):
        assert np.all(np.array(agreement(models[name], person)) >= [0.55, 0.65, -15])
