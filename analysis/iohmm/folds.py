"""One cell of the cross-validation grid: a participant, a model size and a fold, with all its restarts."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ruleshift.analysis.iohmm.fitting import climb_each, random_start
from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.iohmm.objects import Given, Layouts, fit_coefficients, mean_loglik
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.core.arrays import Ints
from ruleshift.core.seeds import random_stream

# The two forms of the object-choice model, by the start of their columns' names.
_OBJECT_FORMS: dict[str, Given] = {"object": "history", "object_viterbi": "states"}


def assign_folds(data: Sequences, folds: int) -> Ints:
    """Each trial's fold, from 1: whole sessions, or contiguous parts if there are fewer sessions than folds.

    Sessions go longest first to the emptiest fold, so that folds are about equal.
    """
    session_of_trial = np.cumsum(data.first) - 1
    lengths = np.bincount(session_of_trial)
    if len(lengths) < folds:
        trials = len(session_of_trial)
        return 1 + np.arange(trials) * folds // trials
    trials_in_fold = np.zeros(folds)
    fold_of_session = np.zeros(len(lengths), dtype=np.int64)
    for session in np.argsort(-lengths, kind="stable"):
        emptiest = trials_in_fold.argmin()
        fold_of_session[session] = emptiest
        trials_in_fold[emptiest] += lengths[session]
    return 1 + fold_of_session[session_of_trial]


def split(data: Sequences, assignment: Ints, fold: int) -> tuple[Sequences, Sequences]:
    """The training trials and the test trials."""
    train = data.take(np.flatnonzero(assignment != fold))
    test = data.take(np.flatnonzero(assignment == fold))
    return train, test


@dataclass(frozen=True, eq=False)
class Fold:
    """A job that returns a row of the grid's table for each restart. It carries all it needs to another machine."""

    data: Sequences
    assignment: Ints
    states: int
    fold: int
    restarts: int
    seed: int

    @property
    def place(self) -> dict[str, Any]:
        """Where in the grid this cell is."""
        return {"participant": self.data.participant, "states": self.states, "lag": self.data.lag, "fold": self.fold}

    @property
    def key(self) -> str:
        """Changes with anything that changes the result."""
        digest = hashlib.blake2b(repr((self.place, self.restarts, self.seed)).encode(), digest_size=16)
        digest.update(self.data.fingerprint + self.assignment.tobytes())
        return digest.hexdigest()

    def split(self) -> tuple[Sequences, Sequences]:
        """The training trials and the test trials."""
        return split(self.data, self.assignment, self.fold)

    def starts(self) -> list[Model]:
        """A random model for each restart."""
        rng = random_stream(self.seed, *self.place.values())
        return [random_start(self.states, self.data.lag, rng) for _ in range(self.restarts)]

    def __call__(self) -> list[dict[str, Any]]:
        train, test = self.split()
        fits = climb_each(train, self.starts())
        scores = {}
        for model in dict.fromkeys(fits):  # With one state, every restart gives the same model, which is scored once.
            scores[model] = {
                "train_loglik": model.score(train) / train.chosen.size,
                "test_loglik": model.score(test) / test.chosen.size,
                "converged": int(model.converged),
            }
        _add_object_scores(scores, train, test)
        return [{**self.place, "restart": restart, **scores[model]} for restart, model in enumerate(fits, start=1)]


def _add_object_scores(scores: dict[Model, dict[str, Any]], train: Sequences, test: Sequences) -> None:
    """Fit both forms of the object-choice model on top of each model, if both parts have choices among known cards."""
    train_layouts = Layouts.of(train)
    test_layouts = Layouts.of(test)
    if len(train_layouts.rows) == 0 or len(test_layouts.rows) == 0:
        return
    for form, given in _OBJECT_FORMS.items():
        coefficients = None  # Each fit starts from the one before, which saves time.
        for model, row in scores.items():
            train_inputs = train_layouts.inputs(model, train, given)
            test_inputs = test_layouts.inputs(model, test, given)
            coefficients = fit_coefficients(train_inputs, train_layouts.choice, start=coefficients)
            row[f"{form}_train_loglik"] = mean_loglik(train_inputs, train_layouts.choice, coefficients)
            row[f"{form}_test_loglik"] = mean_loglik(test_inputs, test_layouts.choice, coefficients)
