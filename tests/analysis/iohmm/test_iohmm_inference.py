"""What a model infers, against enumeration of all paths and the results of Goudar et al."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.analysis.iohmm import (
    Filter,
    Model,
    builtin_models,
    choice_by_state,
    glm_weights,
    load_models,
    parameter_table,
    save_models,
)
from ruleshift.participants import RuleshiftError

from support.tiny_tables import joint, marginal, random_model, random_trials, steps_of

seeds = st.integers(0, 2**32)
LOGLIKS = {"b01": -8690.175816, "b02": -8611.740446, "b03": -7824.040804, "b04": -8689.072817, "b05": -9014.118312}


@pytest.mark.slow
@given(seeds, st.integers(1, 8), st.integers(1, 3))
def test_inference_equals_enumeration_of_all_paths(seed, states, lag):
    rng = np.random.default_rng(seed)
    trials = random_trials(rng, [lag + (4 if states < 5 else 3), lag, lag + 1, 1])
    model = random_model(rng, states, lag)
    filtered = model.filter(trials).loc["p"]
    smoothed = model.smooth(trials).loc["p"]
    path = model.viterbi(trials).loc["p"]
    predicted = model.predict(trials).loc["p"]
    loglik = 0
    for name, session in trials.groupby("session"):
        for feature in ("a0", "a1", "b0", "b1"):
            steps = steps_of(session, feature, lag)
            if not steps:
                continue
            table = joint(model, steps)
            loglik += np.log(table.sum())
            assert table[tuple(path.loc[name, feature])] == pytest.approx(table.max(), rel=1e-9)
            for t, (history, _) in enumerate(steps):
                assert smoothed.loc[name, feature].iloc[t].tolist() == pytest.approx(marginal(table, t))
                assert filtered.loc[name, feature].iloc[t].tolist() == pytest.approx(
                    marginal(joint(model, steps[: t + 1]), t)
                )
                chance = joint(model, [*steps[:t], (history, True)]).sum() / joint(model, steps[:t]).sum()
                assert predicted.loc[name, feature].iloc[t] == pytest.approx(chance)
    assert model.score(trials) == pytest.approx(loglik, rel=1e-12)


def test_a_session_of_100000_trials_does_not_underflow():
    rng = np.random.default_rng(0)
    trials = random_trials(rng, [100_000], missed=0)
    alike = random_model(rng, 3)
    model = Model(alike.initial, alike.transition, np.full((3, 4), 0.5))
    assert model.score(trials) == pytest.approx(4 * 99_999 * np.log(0.5), rel=1e-12)
    assert np.isfinite(alike.smooth(trials).to_numpy()).all()


def test_choices_that_a_model_rules_out_give_no_nan():
    trials = random_trials(np.random.default_rng(0), [500])
    model = Model(np.array([1.0, 0]), np.tile(np.eye(2), (4, 1, 1)), np.array([[1.0] * 4, [0.0] * 4]))
    assert -np.inf < model.score(trials) < -10_000
    for method in (model.filter, model.smooth, model.predict):
        assert np.isfinite(method(trials).to_numpy()).all()


def test_no_history_reaches_across_a_gap_in_filtered_trials():
    rng = np.random.default_rng(0)
    trials = random_trials(rng, [30])
    model = random_model(rng, 2)
    assert model.score(trials.drop(range(10, 15))) == pytest.approx(model.score(trials[:10]) + model.score(trials[15:]))


def test_the_authors_models_give_their_likelihoods_and_choice_probabilities(data, humans):
    models = load_models(data / "wcst" / "reference" / "models.json")
    summary = json.loads((data / "wcst" / "reference" / "summary.json").read_text())
    for name, loglik in LOGLIKS.items():
        trials = humans[humans["participant"] == name]
        assert models[name].score(trials) == pytest.approx(loglik, abs=1e-5)
        expected = summary[name]["p_choose_by_state_model"]
        assert choice_by_state(models[name], trials) == pytest.approx(expected, abs=1e-5)


def log_moves(model, steps):
    """For each step, log p(state, choice | state before) as a matrix, straight from the model's tables."""
    matrices = []
    for t, (history, chosen) in enumerate(steps):
        moves = model.transition[history] if t else np.tile(model.initial, (model.states, 1))
        choices = model.choice[:, history] if chosen else 1 - model.choice[:, history]
        matrices.append(moves * choices)
    with np.errstate(divide="ignore"):
        return np.log(matrices)


def path_loglik(matrices, path):
    states_before = [0, *path[:-1]]
    return matrices[np.arange(len(path)), states_before, path].sum()


def highest_loglik(matrices):
    best = np.zeros(matrices.shape[1])
    for matrix in matrices:
        best = (best[:, None] + matrix).max(axis=0)
    return best.max()


@pytest.mark.slow
@pytest.mark.parametrize("name", LOGLIKS)
def test_the_viterbi_paths_are_the_likeliest_and_as_likely_as_the_authors(data, humans, reference_states, name):
    model = load_models(data / "wcst" / "reference" / "models.json")[name]
    trials = humans[humans["participant"] == name]
    paths = model.viterbi(trials)
    ours = theirs = highest = 0
    for session, session_trials in trials.groupby("session"):
        for feature in paths.columns:
            matrices = log_moves(model, steps_of(session_trials, feature, lag=1))
            ours += path_loglik(matrices, paths.loc[name].loc[session, feature].to_numpy())
            theirs += path_loglik(matrices, reference_states.loc[name].loc[session, feature].to_numpy())
            highest += highest_loglik(matrices)
    assert -20_000 < highest < LOGLIKS[name]
    assert ours == pytest.approx(highest, abs=1e-6)
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_models_come_back_from_their_file_exactly(tmp_path):
    model = random_model(np.random.default_rng(0), 3, lag=2)
    save_models({"0506": model}, tmp_path / "m.json")
    back = load_models(tmp_path / "m.json")["0506"]
    assert (back.lag, back.names) == (2, None)
    assert all(
        np.array_equal(getattr(back, table), getattr(model, table)) for table in ("initial", "transition", "choice")
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"initial": [0.5, 0.6]}, "initial must hold probabilities"),
        ({"initial": [1]}, "initial has the shape"),
        ({"choice": [[2] * 4] * 2}, "choice must hold"),
        ({"transition": "x"}, "model 'p'"),
        ({"lag": 2}, "lag is 2"),
        ({"states": ["persist", "persist"]}, "the states are"),
    ],
)
def test_a_bad_models_file_is_refused_by_name(tmp_path, change, message):
    path = tmp_path / "m.json"
    save_models({"p": random_model(np.random.default_rng(0), 2)}, path)
    stored = json.loads(path.read_text())
    stored["models"]["p"] |= change
    path.write_text(json.dumps(stored))
    with pytest.raises(RuleshiftError, match=message):
        load_models(path)


@given(seeds, st.integers(1, 8), st.integers(1, 5))
def test_filtering_one_trial_at_a_time_equals_the_batch(seed, states, lag):
    rng = np.random.default_rng(seed)
    trials = random_trials(rng, [12], dimensions=3, features=3)
    model = random_model(rng, states, lag)
    live = Filter(model, model.sequences(trials).features)
    beliefs = []
    predictions = []
    for trial in trials.itertuples():
        predictions.append(live.predict())
        chosen = [feature for feature in (trial.chosen_a, trial.chosen_b, trial.chosen_c) if isinstance(feature, str)]
        beliefs.append(live.update(chosen, trial.correct).ravel())
    assert np.allclose(beliefs[lag:], model.filter(trials))
    assert np.allclose(predictions[lag:], model.predict(trials))


@given(seeds, st.integers(1, 8), st.integers(1, 2))
def test_the_glm_weights_give_back_the_tables_by_equations_1_and_2(seed, states, lag):
    model = random_model(np.random.default_rng(seed), states, lag)
    w, baseline, u = glm_weights(model)
    for history, one_hot in enumerate(np.eye(4**lag)):
        odds = np.exp(np.log(baseline) + u @ one_hot)
        assert np.allclose(1 / (1 + np.exp(-w @ one_hot)), model.choice[:, history])
        assert np.allclose(odds / odds.sum(axis=1, keepdims=True), model.transition[history])


def test_the_parameter_table_labels_each_probability():
    model = random_model(np.random.default_rng(0), 3, lag=2)
    table = (
        parameter_table(model)
        .fillna({"history": "", "from_state": ""})
        .set_index(["table", "history", "from_state", "state"])
    )
    history = 2 + 4 * 1  # chosen and not rewarded on the latest trial; not chosen and rewarded before that
    assert table.loc["transition", "C- NC+", "state_1", "state_3"].tolist() == [
        model.transition[history, 0, 2],
        glm_weights(model).u[0, 2, history],
    ]
    assert table.loc["choice", "C- NC+", "", "state_2"].tolist() == [
        model.choice[1, history],
        glm_weights(model).w[1, history],
    ]


def test_aic_and_bic_count_the_free_probabilities():
    rng = np.random.default_rng(0)
    trials = random_trials(rng, [11])
    model = random_model(rng, 4)
    free = 3 + 4 * 4 * 3 + 4 * 4
    assert model.aic(trials) == pytest.approx(2 * free - 2 * model.score(trials))
    assert model.bic(trials) == pytest.approx(free * np.log(40) - 2 * model.score(trials))


def test_samples_follow_the_tables():
    rng = np.random.default_rng(0)
    trials = random_trials(rng, [400] * 20, features=5)
    model = random_model(rng, 2)
    sample, states = model.sample(trials, rng)
    later = ~sample.first[1:]
    history = sample.history[1:][later]
    before = states[:-1][later]
    after = states[1:][later]
    assert np.array_equal(
        history, 2 * sample.chosen[:-1][later] + sample.trials["correct"].to_numpy()[:-1][later, None]
    )
    for h, state in np.ndindex(4, 2):
        for draws, chance in (
            (after[(history == h) & (before == state)], model.transition[h, state, 1]),
            (sample.chosen[(sample.history == h) & (states == state)], model.choice[state, h]),
        ):
            assert draws.mean() == pytest.approx(chance, abs=2 / np.sqrt(len(draws)))


def test_a_model_and_its_filter_show_themselves_briefly():
    model = builtin_models()["human"]
    assert repr(model) == "<Model: 4 states (persist, preferred, random, avoid), lag 1>"
    assert f"{model.choice[0, 3]:.3f}" in model._repr_html_()
    largest = random_model(np.random.default_rng(0), 8, lag=5)
    assert repr(largest) == "<Model: 8 states (unnamed), lag 5>"
    assert largest._repr_html_().count("<tr") < 20

    live = Filter(model, ["<red>", "blue"])
    live.update(["blue"], rewarded=True)
    assert repr(live) == "<Filter: 2 features in 4 states, after 1 trial>"
    assert "&lt;red&gt;" in live._repr_html_()
    assert "<red>" not in live._repr_html_()
