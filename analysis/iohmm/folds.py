"""One cell of the cross-validation grid: a participant, a model size and a fold, with all its restarts."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ruleshift.analysis.iohmm import fitting, objects
from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.core.arrays import Ints
from ruleshift.core.seeds import random_stream

_FORMS: dict[str, objects.Given] = {"object": "history", "object_viterbi": "states"}


def assign_folds(data: Sequences, folds: int) -> Ints:
    """Each trial's fold, from 1: whole sessions, or contiguous parts if there are fewer sessions than folds.

    Sessions go longest first to the emptiest fold, so that folds are about equal.
    """
    session = np.cumsum(data.first) - 1
    lengths = np.bincount(session)
    if len(lengths) < folds:
        return 1 + np.arange(len(session)) * folds // len(session)
    filled, fold = np.zeros(folds), np.zeros(len(lengths), dtype=np.int64)
    for index in np.argsort(-lengths, kind="stable"):
        fold[index] = filled.argmin()
        filled[fold[index]] += lengths[index]
    return 1 + fold[session]


def split(data: Sequences, assignment: Ints, fold: int) -> tuple[Sequences, Sequences]:
    """The training trials and the test trials."""
    return data.take(np.flatnonzero(assignment != fold)), data.take(np.flatnonzero(assignment == fold))


@dataclass(frozen=True, eq=False)
class Fold:
    """A job that returns a row for each restart. It carries all that it needs to another machine."""

    data: Sequences
    assignment: Ints
    states: int
    fold: int
    restarts: int
    seed: int

    @property
    def place(self) -> dict[str, Any]:
        return {"participant": self.data.participant, "states": self.states, "lag": self.data.lag, "fold": self.fold}

    @property
    def key(self) -> str:
        """Changes with anything that changes the result."""
        digest = hashlib.blake2b(repr((self.place, self.restarts, self.seed)).encode(), digest_size=16)
        digest.update(self.data.fingerprint + self.assignment.tobytes())
        return digest.hexdigest()

    def split(self) -> tuple[Sequences, Sequences]:
        return split(self.data, self.assignment, self.fold)

    def starts(self) -> list[Model]:
        rng = random_stream(self.seed, *self.place.values())
        return [fitting.random_start(self.states, self.data.lag, rng) for _ in range(self.restarts)]

    def __call__(self) -> list[dict[str, Any]]:
        parts = dict(zip(("train", "test"), self.split(), strict=True))
        models = fitting.climb_each(parts["train"], self.starts())
        scores = {
            model: {f"{name}_loglik": model.score(part) / part.chosen.size for name, part in parts.items()}
            | {"converged": int(model.converged)}
            for model in dict.fromkeys(models)
        }
        layouts = {name: objects.Layouts.of(part) for name, part in parts.items()}
        for form, given in _FORMS.items() if all(len(layout.rows) for layout in layouts.values()) else ():
            coefficients = None
            for model, row in scores.items():
                cases = {name: (own.inputs(model, parts[name], given), own.choice) for name, own in layouts.items()}
                coefficients = objects.fit_coefficients(*cases["train"], start=coefficients)
                row |= {
                    f"{form}_{name}_loglik": objects.mean_loglik(*case, coefficients) for name, case in cases.items()
                }
        return [{**self.place, "restart": restart, **scores[model]} for restart, model in enumerate(models, start=1)]
