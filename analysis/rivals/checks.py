"""Predictive checks: each model is fitted to all of a participant's trials, and then plays sessions like theirs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.agent import IohmmPlayer, Tables
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.rivals.fitting import Fitted, fit_iohmm, fit_model
from ruleshift.analysis.rivals.kernels import Choices
from ruleshift.analysis.rivals.playing import Design, Player, behaviour, measures, play
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.wcst.models import CardModel
from ruleshift.experiments.wcst.rules import Criterion

PLAYED = 5000  # The fewest trials that each fitted model plays.


@dataclass(frozen=True, eq=False)
class PredictiveCheck:
    """A job that gives one participant's rows of `Comparison.checks` and `Comparison.parameters`."""

    data: Sequences
    models: tuple[type[CardModel], ...]
    trials: pd.DataFrame
    blocks: pd.DataFrame
    states: int
    seed: int

    @property
    def key(self) -> str:
        return f"{self.data.participant}:all"

    def __call__(self) -> dict[str, list[dict[str, Any]]]:
        participant = self.data.participant
        choices = Choices.of(self.data)
        fits = [fit_model(model, choices) for model in self.models]

        parameters = []
        for fit in fits:
            for name, value in fit.parameters.items():
                parameters.append(
                    {"participant": participant, "model": fit.model.name, "parameter": name, "value": value}
                )

        observed = measures(self.trials, self.blocks).set_axis(["observed"])
        scores = pd.concat([observed, self._scores_in_play(fits)])
        checks = [{"participant": participant, "model": model, **row} for model, row in scores.to_dict("index").items()]
        return {"checks": checks, "parameters": parameters}

    def _scores_in_play(self, fits: list[Fitted]) -> pd.DataFrame:
        """A row for the IOHMM-GLM and for each rival."""
        iohmm = fit_iohmm(self.data, self.states)
        players = {IohmmPlayer.name: Player(IohmmPlayer, Tables.of(iohmm.model, iohmm.coefficients))}
        for fit in fits:
            players[fit.model.name] = Player(fit.model, fit.p)
        design = self._design()
        rng = random_stream(self.seed, self.data.participant, "checks")
        played = play(players, design, rng, layouts=False)
        return behaviour(played, design.criterion)

    def _design(self) -> Design:
        """The participant's deck, usual criterion, lengths of session, and share of shifts within a dimension."""
        criterion = Criterion.parse(self.blocks["criterion"].mode()[0])
        lengths = self.trials.groupby("session", sort=False).size().tolist()
        return Design(self.data.species, self.data.dimensions, criterion, _sessions_to_play(lengths), self._within())

    def _within(self) -> float:
        """The share of shifts that stay in a dimension. One such shift and two others are added, so it is never 0."""
        shifts = self.blocks.dropna(subset="previous_rule")
        within = 0
        for features in self.data.dimensions.values():
            within += (shifts["rule"].isin(features) & shifts["previous_rule"].isin(features)).sum()
        return (within + 1) / (len(shifts) + 3)


def _sessions_to_play(lengths: list[int]) -> list[int]:
    """These sessions, repeated until there are `PLAYED` trials. Sessions beyond ten times that many are dropped."""
    most_sessions = int(np.searchsorted(np.cumsum(lengths), 10 * PLAYED)) + 1
    repeats = math.ceil(PLAYED / sum(lengths))
    return lengths[:most_sessions] * repeats
