"""The tables of decoded states, for models that do not have four states and lag 1."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from ruleshift.analysis import iohmm, wcst
from ruleshift.participants import read_trials

from support.tiny_tables import random_model

NAME = "bayes-001"
HISTORIES = {(False, 0): "NC-", (False, 1): "NC+", (True, 0): "C-", (True, 1): "C+"}
STATE_TABLES = [
    wcst.state_confidence,
    wcst.choice_by_state,
    wcst.choice_by_history,
    wcst.transitions,
    wcst.decision_process,
    wcst.indirect_effects,
    wcst.exploration,
    wcst.exploration_distributions,
    wcst.continued_exploration,
    wcst.category_course,
    wcst.category_statistics,
    wcst.exploitation,
    wcst.exploitation_lengths,
    wcst.perseveration,
    wcst.after_switch,
]


@pytest.fixture(scope="module")
def trials(simulated):
    return read_trials(simulated("wcst-human", "bayes", trials=200)).wcst


@pytest.mark.parametrize("names", [iohmm.NAMES, ("persist", "random", "avoid")])
def test_at_lag_2_the_models_probabilities_are_averaged_over_the_histories_met(trials, names):
    model = replace(random_model(np.random.default_rng(0), len(names), lag=2), names=names)
    paths = model.viterbi(trials).loc[NAME].droplevel("session")
    rewarded = trials["correct"].tolist()
    choice_chances = defaultdict(list)
    move_chances = defaultdict(list)
    for feature, path in paths.items():
        chosen = (trials.filter(like="chosen_") == feature).any(axis=1).tolist()
        for t in range(2, len(trials)):  # Trial numbers start at 1, so this is trial t + 1.
            history = 2 * chosen[t - 1] + rewarded[t - 1] + 4 * (2 * chosen[t - 2] + rewarded[t - 2])
            latest = HISTORIES[chosen[t - 1], rewarded[t - 1]]
            choice_chances[names[path[t + 1]], latest].append(model.choice[path[t + 1], history])
            if t > 2:
                move_chances[latest, names[path[t]]].append(model.transition[history, path[t]])

    results = wcst.analyze_wcst(trials, {NAME: model})
    by_history = wcst.choice_by_history(results).set_index(["state", "history"])["model"].dropna()
    assert by_history.to_dict() == pytest.approx({key: np.mean(values) for key, values in choice_chances.items()})
    moves = wcst.transitions(results).dropna(subset="model").groupby(["history", "from_state"])
    assert set(moves.groups) == set(move_chances)
    for key, rows in moves:
        assert tuple(rows["to_state"]) == names
        assert rows["model"].tolist() == pytest.approx(np.mean(move_chances[key], axis=0))


@pytest.mark.slow
@pytest.mark.parametrize("table", STATE_TABLES)
def test_a_table_of_unnamed_states_is_empty_and_has_its_usual_columns(trials, table):
    named = table(wcst.analyze_wcst(trials, {NAME: iohmm.builtin_models()["human"]}))
    unnamed = table(wcst.analyze_wcst(trials, {NAME: random_model(np.random.default_rng(0), 6, lag=3)}))
    assert named.notna().any().all()
    assert len(unnamed) == 0
    assert list(unnamed) == list(named)
