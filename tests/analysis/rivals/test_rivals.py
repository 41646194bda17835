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
from ruleshift.analysis.iohmm.agent import IohmmPlayer, Tables
from ruleshift.analysis.iohmm.folds import assign_folds
from ruleshift.analysis.rivals import (
    RIVALS,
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
from ruleshift.experiments import load_study
from ruleshift.experiments.wcst.models import IDEAL
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants import RuleshiftError, read_trials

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


@given(st.integers(0, 1000), inside, inside, st.floats(0, 20))
def test_feature_rl_follows_its_equations(seed, rate, decay, beta):
    table, cards, choices, rewards = small_game(seed)
    weights, terms = dict.fromkeys(FEATURES, 0), []
    for own, choice, reward in zip(cards, choices, rewards, strict=True):
        worth = np.array([sum(weights[feature] for feature in card) for card in own])
        terms.append(log_softmax(beta * worth)[choice])
        weights = {
            f: w + rate * (reward - worth[choice]) if f in own[choice] else (1 - decay) * w for f, w in weights.items()
        }
    assert loglik(FeatureRl, table, rate, decay, beta) == pytest.approx(sum(terms[1:]))


def test_the_iohmm_plays_by_the_probabilities_that_it_is_scored_by(simulated):
    trials = read_trials(simulated("wcst-human", "bayes", sessions=2)).wcst
    fitted = iohmm.fit_object_choice(model := iohmm.fit(trials), trials)
    total = kernels_of(IohmmPlayer).loglik(Tables.of(model, fitted.coefficients), Choices.of(model.sequences(trials)))
    assert total == pytest.approx(np.log(fitted.predict(trials)["chosen"]).sum())


@pytest.mark.parametrize("model", RIVALS)
def test_a_rival_is_recovered_from_sessions_that_it_played_in_the_real_trial_loop(simulated, model):
    trials = read_trials(simulated("wcst-human", model.name, sessions=5, trials=3000)).wcst
    assert fit_model(model, trials).p == pytest.approx(model.vector(), rel=0.1, abs=0.04)
    scores = compare_models(trials).scores
    assert scores.loc[scores["best"] == 1, "model"].tolist() == [model.name]


@pytest.mark.parametrize("model", RIVALS)
def test_the_fit_is_the_global_optimum_for_a_real_person(humans, model):
    data = Choices.of(iohmm.Sequences.of(humans[humans["participant"] == "b05"]))
    bounds = [own[:2] for own in model.parameters.values()]
    best = differential_evolution(lambda p: -Fitted(model, p).score(data), bounds, seed=0, tol=1e-5, polish=False)
    assert fit_model(model, data).score(data) == pytest.approx(-best.fun, abs=5e-4)


@pytest.mark.parametrize(("protocol", "agent", "p"), [("wcst-human", "wsls", None), ("wcst-monkey", "ideal", IDEAL)])
def test_the_quick_player_does_as_an_agent_in_the_real_trial_loop(simulated, protocol, agent, p):
    design = card_design(load_study(study := simulated(protocol, agent, trials=20_000)).settings)
    player = Player(BayesianObserver, BayesianObserver.vector(**p)) if p else Player(LapsingWsls, np.zeros(3))
    tables = read_trials(study).wcst, play({"p": player}, design, np.random.default_rng(0))
    real, quick = (behaviour(table, design.criterion).iloc[0].tolist() for table in tables)
    assert quick == pytest.approx(real, rel=0.15, abs=0.1)
    dimension = {feature: name for name, own in design.dimensions.items() for feature in own}
    blocks = [score_blocks(table, design.criterion)[1:-1] for table in tables]
    real, quick = (
        (own["rule"].map(dimension.get).astype(str) == own["previous_rule"].map(dimension.get).astype(str)).mean()
        for own in blocks
    )
    assert quick == pytest.approx(real, abs=0.05)
    assert set(blocks[1]["status"]) == {"kept"}


def test_no_fit_sees_a_held_out_session_or_the_built_in_model(simulated, monkeypatch):
    trials, seen = read_trials(simulated("wcst-human", "feature-rl", sessions=5, trials=60)).wcst, []
    monkeypatch.setattr("ruleshift.analysis.iohmm.population.builtin_models", None)
    monkeypatch.setattr(comparison, "fit_model", lambda *given: seen.append(fit := fit_model(*given)) or fit)
    fit_iohmm = comparison.fit_iohmm
    monkeypatch.setattr(comparison, "fit_iohmm", lambda *given: seen.append(fit := fit_iohmm(*given)) or fit)
    changed = trials.assign(correct=trials["correct"].mask(trials["session"] == "3", 1 - trials["correct"]))
    data = [iohmm.Sequences.of(table) for table in (trials, changed)]
    fold = assign_folds(data[0], 5)[data[0].trials["session"] == "3"][0]
    first, second = (comparison.held_out(own, RIVALS, fold)[0] for own in data)
    values = [getattr(fit, "coefficients", getattr(fit, "p", None)).tolist() for fit in seen]
    assert values[:4] == values[4:]
    assert all(first[name] != second[name] for name in first)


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
