"""Models playing the card-sorting task by the thousand, with no screens, and the scores of what they did."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.errors import ERRORS, error_kinds
from ruleshift.analysis.blocks.scoring import score_blocks
from ruleshift.analysis.rivals.kernels import kernels_of
from ruleshift.core.arrays import Floats, Ints
from ruleshift.experiments.wcst.models import CardModel
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.stimuli.cards import DIMENSIONS

MEASURES = ("trials_to_criterion", "perseverative_errors_per_100", "accuracy")

# For each value of the setting `next_rule`: `Design.within` and `Design.repeat`.
_SHIFTS = {"other": (3 / 11, 0.0), "any": (3 / 12, 1 / 12), "balanced": (0.5, 0.0)}


class Design(NamedTuple):
    """What a simulation needs to know of a study. Each dimension has as many features as there are cards."""

    species: str
    dimensions: Mapping[str, Sequence[str]]
    criterion: Criterion
    sessions: Sequence[int]
    """The number of trials in each."""
    within: float
    """The chance that the next rule is another feature of the same dimension."""
    repeat: float = 0.0
    """The chance that the next rule is the same feature."""

    @property
    def features(self) -> list[str]:
        return [feature for features in self.dimensions.values() for feature in features]

    @property
    def cards(self) -> int:
        return len(self.features) // len(self.dimensions)

    @property
    def shifts(self) -> Floats:
        """(F, F): from each rule, the chance of each next one."""
        dimension = np.arange(len(self.features)) // self.cards
        same_dimension = dimension[:, None] == dimension
        same_feature = np.eye(len(dimension), dtype=bool)

        chances = np.zeros(same_feature.shape)
        for next_rules, share in (
            (same_feature, self.repeat),
            (same_dimension & ~same_feature, self.within),
            (~same_dimension, 1 - self.within - self.repeat),
        ):
            if next_rules.any():
                chances[next_rules] = share / next_rules[0].sum()
        return chances / chances.sum(axis=1, keepdims=True)


def card_design(settings: WcstSettings, trials: int | None = None) -> Design:
    """A study's design, with `trials` in each session if that is given. If sessions are not limited, there is one."""
    sessions = [trials or settings.trials] * (settings.sessions or 1)
    within, repeat = _SHIFTS[settings.next_rule]
    return Design(settings.species, DIMENSIONS, settings.criterion.rule, sessions, within, repeat)


class Player(NamedTuple):
    """A model, and the parameters that its functions are given."""

    model: type[CardModel]
    p: Any


def play(
    players: Mapping[str, Player], design: Design, rng: np.random.Generator, *, layouts: bool = True
) -> pd.DataFrame:
    """A trial table in which each player does all the design's sessions. `layouts` adds every card's features."""
    trial = np.concatenate([np.arange(1, length + 1) for length in design.sessions])
    session = np.repeat(np.arange(1, len(design.sessions) + 1), design.sessions)
    cards, (choice, rule, correct, block) = _play_all(list(players.values()), design, trial, rng)

    columns = {
        "participant": _named(np.repeat(np.arange(len(players)), len(trial)), list(players)),
        "species": _named(np.zeros_like(rule), [design.species]),
        "session": np.tile(session, len(players)),
        "trial": np.tile(trial, len(players)),
        "rule": _named(rule, design.features),
        "choice": choice + 1,
        "correct": correct,
        "block": block,
    }
    chosen = cards[np.arange(len(cards)), choice]
    for index, (dimension, features) in enumerate(design.dimensions.items()):
        first_feature = index * len(features)
        columns[f"chosen_{dimension}"] = _named(chosen[:, index] - first_feature, features)
        if layouts:
            for place in range(len(features)):
                columns[f"card{place + 1}_{dimension}"] = _named(cards[:, place, index] - first_feature, features)
    return pd.DataFrame(columns)


def _play_all(players: list[Player], design: Design, trial: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """For everyone's T trials: the cards (T, cards, dimensions), and the choice, rule, correct and block (4, T)."""
    in_order = np.arange(len(design.features)).reshape(len(design.dimensions), design.cards).T
    unshuffled = np.broadcast_to(in_order, (len(trial), *in_order.shape))
    shifts = design.shifts.cumsum(axis=1)
    criterion = astuple(design.criterion)

    deals = []
    games = []
    for model, p in players:
        cards = np.ascontiguousarray(rng.permuted(unshuffled, axis=1))
        choice_noise = rng.gumbel(size=(len(trial), design.cards))
        rule_draws = rng.random(len(trial))
        deals.append(cards)
        games.append(kernels_of(model).play(p, trial == 1, cards, choice_noise, rule_draws, shifts, criterion))
    return np.concatenate(deals), np.hstack(games)


def _named(codes: Ints, names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype=object), validate=False)


def behaviour(trials: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """Each participant's `MEASURES`, as the report scores them."""
    return measures(trials, score_blocks(trials, criterion))


def measures(trials: pd.DataFrame, blocks: pd.DataFrame) -> pd.DataFrame:
    """`behaviour`, from blocks that have been scored already. It scores all participants at once, for speed."""
    perseverative = error_kinds(trials, blocks) == ERRORS.index("perseverative_errors")
    by_trial = pd.DataFrame(
        {"perseverative_errors_per_100": 100.0 * perseverative, "accuracy": trials["correct"].to_numpy()},
        index=trials.index,
    )
    table = by_trial.groupby(trials["participant"], sort=False, observed=True).mean()

    kept_scores = blocks["trials_to_criterion"].astype(float).where(blocks["status"] == "kept")
    mean_scores = kept_scores.groupby(blocks["participant"], sort=False, observed=True).mean()
    table.insert(0, "trials_to_criterion", mean_scores.to_numpy())
    return table
