"""The rival models: their likelihoods against plain statements of them, their fits, and their play."""

import re
from itertools import product
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import differential_evolution
from scipy.special import log_softmax

from ruleshift.analysis import analyze, iohmm, score_blocks
from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.iohmm.agent import IohmmPlayer, Tables
from ruleshift.analysis.iohmm.folds import assign_folds
from ruleshift.analysis.rivals import (
    BayesianObserver,
    CardModel,
    FeatureRl,
    Fitted,
    LapsingWsls,
    Range,
    compare_models,
    comparison,
    fit_model,
)
from ruleshift.analysis.rivals.kernels import Choices, kernels_of
from ruleshift.analysis.rivals.playing import Design, Player, behaviour, card_design, play
from ruleshift.analysis.wcst.report.rivals import rivals_section
from ruleshift.experiments import load_study
from ruleshift.experiments.wcst.models import IDEAL, RIVALS
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants import RuleshiftError, read_trials
from ruleshift.stimuli.cards import DIMENSIONS

from support.tiny_tables import random_model

SMALL = Design("human", {"x": ["x1", "x2"], "y": ["y1", "y2"]}, Criterion(2, 2, 2), [5], 0.5)
FEATURES = ["x1", "x2", "y1", "y2"]
inside = st.floats(0.05, 0.6)


def small_game(seed):
    """Five random trials: the table, and each trial's cards, choice and reward."""
    table = play({"p": Player(LapsingWsls, LapsingWsls.vector(lapse=1))}, SMALL, np.random.default_rng(seed))
    cards = [[{row[f"card{n}_x"], row[f"card{n}_y"]} for n in (1, 2)] for _, row in table.iterrows()]
    return table, cards, (table["chosen_x"] == table["card2_x"]).astype(int).tolist(), table["correct"].tolist()


def loglik(model, table, *p):
    return 4 * Fitted(model, np.array(p)).score(table)


@pytest.mark.slow
@given(st.integers(0, 1000), inside, inside, inside)
def test_wsls_is_a_sum_over_every_path_of_held_features(seed, lapse, win_shift, lose_stay):
    table, cards, choices, rewards = small_game(seed)
    total = 0
    for path in product(FEATURES, repeat=5):
        chance = np.prod([(1 - lapse) * (held in cards[t][choices[t]]) + lapse / 2 for t, held in enumerate(path)]) / 4
        for t in range(4):
            stay = 1 - win_shift if rewards[t] else lose_stay
            chance *= stay if path[t] == path[t + 1] else (1 - stay) / 3
        total += chance
    assert loglik(LapsingWsls, table, lapse, win_shift, lose_stay) == pytest.approx(np.log(total / 0.5))


@given(st.integers(0, 1000), inside, inside)
def test_the_observer_is_a_sum_over_every_path_of_rules(seed, switch_rate, noise):
    table, cards, choices, rewards = small_game(seed)
    total = 0
    for t in range(1, 5):
        correct = np.zeros(2)
        for path in product(FEATURES, repeat=t + 1):
            if all((path[s] in cards[s][choices[s]]) == rewards[s] for s in range(t)):
                moves = [1 - switch_rate if path[s] == path[s + 1] else switch_rate / 3 for s in range(t)]
                correct += np.prod(moves) * np.array([path[t] in card for card in cards[t]])
        total += log_softmax(correct / correct.sum() / noise)[choices[t]]
    assert loglik(BayesianObserver, table, switch_rate, noise) == pytest.approx(total)


def feature_rl_terms(cards, choices, rewards, rate, decay, beta):
    """Each trial's log-likelihood."""
    weights = dict.fromkeys(FEATURES, 0)
    terms = []
    for shown, choice, reward in zip(cards, choices, rewards, strict=True):
        worth = np.array([sum(weights[feature] for feature in card) for card in shown])
        terms.append(log_softmax(beta * worth)[choice])
        for feature in FEATURES:
            if feature in shown[choice]:
                weights[feature] += rate * (reward - worth[choice])
            else:
                weights[feature] *= 1 - decay
    return terms


@given(st.integers(0, 1000), inside, inside, st.floats(0, 20))
def test_feature_rl_follows_its_equations(seed, rate, decay, beta):
    table, cards, choices, rewards = small_game(seed)
    terms = feature_rl_terms(cards, choices, rewards, rate, decay, beta)
    assert loglik(FeatureRl, table, rate, decay, beta) == pytest.approx(sum(terms[1:]))


@pytest.mark.parametrize(("states", "lag"), [(4, 1), (1, 1), (2, 3), (6, 2)])
def test_the_iohmm_plays_by_the_probabilities_that_it_is_scored_by(simulated, states, lag):
    trials = read_trials(simulated("wcst-human", "bayes", sessions=2, trials=100)).wcst
    model = random_model(np.random.default_rng(0), states, lag)
    fitted = iohmm.fit_object_choice(model, trials)
    total = kernels_of(IohmmPlayer).loglik(Tables.of(model, fitted.coefficients), Choices.of(model.sequences(trials)))
    assert total == pytest.approx(np.log(fitted.predict(trials)["chosen"]).sum())


@pytest.mark.parametrize("lag", [2, 4])
def test_at_a_longer_lag_a_rival_learns_from_the_trials_that_it_is_not_scored_on(lag):
    table, cards, choices, rewards = small_game(seed=3)
    terms = feature_rl_terms(cards, choices, rewards, rate=0.4, decay=0.3, beta=5)
    two_sessions = pd.concat([table, table.assign(session=2)], ignore_index=True)
    score = Fitted(FeatureRl, np.array([0.4, 0.3, 5])).score(iohmm.Sequences.of(two_sessions, lag))
    assert score == pytest.approx(np.mean(terms[lag:]))


@pytest.mark.slow
@pytest.mark.parametrize("model", RIVALS)
def test_a_rival_is_recovered_from_sessions_that_it_played_in_the_real_trial_loop(simulated, model):
    trials = read_trials(simulated("wcst-human", model.name, sessions=5, trials=3000)).wcst
    assert fit_model(model, trials).p == pytest.approx(model.vector(), rel=0.1, abs=0.04)
    scores = compare_models(trials).scores
    assert scores.loc[scores["best"] == 1, "model"].tolist() == [model.name]


@pytest.mark.parametrize("model", RIVALS)
def test_the_fit_is_the_global_optimum_for_a_real_person(humans, model):
    data = Choices.of(iohmm.Sequences.of(humans[humans["participant"] == "b05"]))
    bounds = [(allowed.low, allowed.high) for allowed in model.parameters.values()]
    best = differential_evolution(lambda p: -Fitted(model, p).score(data), bounds, seed=0, tol=1e-5, polish=False)
    assert fit_model(model, data).score(data) == pytest.approx(-best.fun, abs=5e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("protocol", "agent", "p"), [("wcst-human", "wsls", None), ("wcst-monkey", "ideal", IDEAL)])
def test_the_quick_player_does_as_an_agent_in_the_real_trial_loop(simulated, protocol, agent, p):
    study = simulated(protocol, agent, trials=20_000)
    design = card_design(load_study(study).settings)
    player = Player(BayesianObserver, BayesianObserver.vector(**p)) if p else Player(LapsingWsls, np.zeros(3))
    tables = read_trials(study).wcst, play({"p": player}, design, np.random.default_rng(0))
    real, quick = (behaviour(table, design.criterion).iloc[0].tolist() for table in tables)
    assert quick == pytest.approx(real, rel=0.15, abs=0.1)
    dimension = {feature: name for name, features in design.dimensions.items() for feature in features}
    blocks = [score_blocks(table, design.criterion)[1:-1] for table in tables]

    def share_within_dimension(shifts):
        return np.mean([dimension[row.rule] == dimension[row.previous_rule] for row in shifts.itertuples()])

    assert share_within_dimension(blocks[1]) == pytest.approx(share_within_dimension(blocks[0]), abs=0.05)
    assert set(blocks[1]["status"]) == {"kept"}


@pytest.mark.slow
@pytest.mark.parametrize(("states", "lag"), [(4, 1), (2, 2)])
def test_no_fit_sees_a_held_out_session_or_the_built_in_model(simulated, monkeypatch, states, lag):
    fitted_values = []

    def recording(fit, attribute):
        def fit_and_record(*arguments):
            fitted = fit(*arguments)
            fitted_values.append(getattr(fitted, attribute).tolist())
            return fitted

        return fit_and_record

    monkeypatch.setattr("ruleshift.analysis.iohmm.population.builtin_models", None)
    monkeypatch.setattr(comparison, "fit_model", recording(comparison.fit_model, "p"))
    monkeypatch.setattr(comparison, "fit_iohmm", recording(comparison.fit_iohmm, "coefficients"))
    trials = read_trials(simulated("wcst-human", "feature-rl", sessions=5, trials=60)).wcst
    changed = trials.assign(correct=trials["correct"].mask(trials["session"] == "3", 1 - trials["correct"]))
    data = iohmm.Sequences.of(trials, lag)
    fold = assign_folds(data, 5)[data.trials["session"] == "3"][0]

    first, _ = comparison.held_out(data, RIVALS, fold, states)
    second, _ = comparison.held_out(iohmm.Sequences.of(changed, lag), RIVALS, fold, states)
    assert len(fitted_values) == 8
    assert fitted_values[:4] == fitted_values[4:]
    assert all(first[name] != second[name] for name in ["iohmm", "wsls-lapse", "feature-rl", "bayes"])


def alternating_player():
    """One state at lag 2: a feature is chosen if it was chosen two trials ago, which no model of lag 1 can copy."""
    chosen_two_trials_ago = np.arange(16) >= 8
    choice = np.where(chosen_two_trials_ago, 0.8, 0.1)
    model = iohmm.Model(np.ones(1), np.ones((16, 1, 1)), choice[None])
    return Player(IohmmPlayer, Tables.of(model))


@pytest.mark.slow
def test_models_are_compared_at_the_size_that_is_asked_for():
    design = Design("human", DIMENSIONS, Criterion.parse("human"), [150] * 5, 0.3)
    trials = play({"p": alternating_player()}, design, np.random.default_rng(0)).assign(source="real")
    right = compare_models(trials, states=1, lag=2)
    too_short = compare_models(trials, states=1, lag=1)

    def iohmm_score(compared):
        return compared.scores.set_index("model").loc["iohmm"]

    assert right.scores["trials"].tolist() == [5 * 148] * 4
    assert iohmm_score(right)["best"] == 1
    assert iohmm_score(right)["test_loglik"] > iohmm_score(too_short)["test_loglik"] + 0.3
    accuracy = right.checks.set_index("model")["accuracy"]
    assert accuracy["iohmm"] == pytest.approx(accuracy["observed"], abs=0.08)
    assert repr(right) == "<Comparison: 4 models on 1 participant; the best on average is iohmm>"
    (methods,) = rivals_section(
        right, session_differences(trials.assign(criterion=None), pd.Series({"p": "g"})), 0
    ).methods
    assert "(1 state, lag 2) from ordered states" in methods


@pytest.mark.parametrize(("options", "message"), [({"states": 9}, "states is 9"), ({"lag": 0}, "lag is 0")])
def test_an_impossible_size_is_refused_even_if_no_one_can_be_compared(simulated, options, message):
    with pytest.raises(RuleshiftError, match=message):
        compare_models(simulated("wcst-human", "random", trials=20), **options)


def test_with_too_few_choices_the_tables_are_empty_and_keep_their_columns(simulated):
    compared = compare_models(simulated("wcst-human", "random", trials=20))
    assert list(compared.scores) == ["participant", "group", "model", "test_loglik", "trials", "best"]
    assert len(compared.scores) == len(compared.parameters) == len(compared.checks) == 0
    assert "left out for everyone" in compared.notes[-1]
    assert "no participant could be compared" in compared._repr_html_()


def test_a_fit_shows_its_parameters():
    fitted = Fitted(BayesianObserver, np.array([0.12345, 2]))
    assert repr(fitted) == "<Fitted bayes: switch_rate=0.123, noise=2>"


@pytest.mark.slow
def test_the_report_compares_the_models_on_the_five_people(data, tmp_path):
    report = analyze(data / "wcst/humans.csv", tmp_path).report
    scores = pd.read_csv(tmp_path / "tables/wcst_model_comparison.csv")
    assert scores.groupby("participant")["trials"].nunique().tolist() == [1] * 5
    assert scores["test_loglik"].between(np.log(0.25), 0).all()
    means = scores.groupby("model")["test_loglik"].mean()
    assert (len(scores), means.idxmax()) == (20, "bayes")
    checks = pd.read_csv(tmp_path / "tables/wcst_predictive_checks.csv").query("model == 'observed'")
    assert checks["trials_to_criterion"].tolist() == pytest.approx([5.11, 5.34, 6.21, 5.10, 8.16], abs=0.005)
    assert re.search("best predicted by bayes.*lead over iohmm.* is not reliable", report.read_text("utf-8"))


@pytest.mark.slow
def test_the_numbers_do_not_depend_on_the_workers(simulated):
    trials = read_trials(simulated("wcst-human", "bayes", 2, trials=150)).wcst
    one, several = (compare_models(trials, jobs=jobs) for jobs in (1, 3))
    for name in ("scores", "parameters", "checks"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(several, name), check_exact=True)


class Unfinished(CardModel):
    name = "unfinished"


class Namesake(FeatureRl):
    pass


class Overrunning(FeatureRl):
    name = "overrunning"
    parameters: ClassVar = {"rate": Range(0, 1)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Unfinished, "cannot be compiled and run"),
        (Namesake, "'feature-rl' is taken"),
        (Overrunning, "IndexError"),
        (FeatureRl(), "Give the class itself"),
    ],
)
def test_a_faulty_model_is_refused_by_name(simulated, model, message):
    with pytest.raises(RuleshiftError, match=message):
        compare_models(simulated("wcst-human", "random"), [model])
