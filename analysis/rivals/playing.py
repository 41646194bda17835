"""Models playing the card-sorting task by the thousand, with no screens, and the scores of what they did."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.errors import ERRORS, error_kinds
from ruleshift.analysis.blocks.scoring import score_blocks
from ruleshift.analysis.rivals.kernels import kernels_of
from ruleshift.core.arrays import Floats
from ruleshift.experiments.wcst.models import CardModel
from ruleshift.experiments.wcst.rules import Criterion

MEASURES = ("trials_to_criterion", "perseverative_errors_per_100", "accuracy")


class Design(NamedTuple):
    species: str
    dimensions: Mapping[str, Sequence[str]]
    criterion: Criterion
    sessions: Sequence[int]
    """The length of each."""
    within: float
    repeat: float = 0.0
    """The chances that the next rule is another of the same dimension, and that it is the same one."""

    @property
    def shifts(self) -> Floats:
        """(F, F): from each rule, the chance of each next one."""
        dimension = np.repeat(np.arange(len(self.dimensions)), [len(own) for own in self.dimensions.values()])
        same, itself = dimension[:, None] == dimension, np.eye(len(dimension), dtype=bool)
        parts = (itself, self.repeat), (same & ~itself, self.within), (~same, 1 - self.within - self.repeat)
        chances = sum(share * mask / max(mask[0].sum(), 1) for mask, share in parts)
        return chances / np.sum(chances, axis=1, keepdims=True)


class Player(NamedTuple):
    model: type[CardModel]
    p: Any


def play(
    players: Mapping[str, Player], design: Design, rng: np.random.Generator, *, layouts: bool = True
) -> pd.DataFrame:
    """A trial table in which each player does all the design's sessions."""
    lengths, sizes = np.array(design.sessions), (len(design.dimensions), len(next(iter(design.dimensions.values()))))
    trial = np.concatenate([np.arange(1, length + 1) for length in lengths])
    shifts, criterion = design.shifts.cumsum(axis=1), tuple(vars(design.criterion).values())
    deck = np.broadcast_to(np.arange(np.prod(sizes)).reshape(sizes).T, (len(trial), *sizes[::-1]))
    deals, games = [], []
    for model, p in players.values():
        deals.append(np.ascontiguousarray(rng.permuted(deck, axis=1)))
        chances = rng.gumbel(size=(len(trial), sizes[1])), rng.random(len(trial))
        games.append(kernels_of(model).play(p, trial == 1, deals[-1], *chances, shifts, criterion))
    cards, (choice, rule, correct, block) = np.concatenate(deals), np.hstack(games)

    def named(codes: Any, names: Sequence[Any]) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, pd.Index(names, dtype=object), validate=False)

    columns = {
        "participant": named(np.repeat(np.arange(len(players)), len(trial)), list(players)),
        "species": named(0 * rule, [design.species]),
        "session": np.tile(np.repeat(np.arange(len(lengths)) + 1, lengths), len(players)),
        "trial": np.tile(trial, len(players)),
        "rule": named(rule, [feature for own in design.dimensions.values() for feature in own]),
        "correct": correct,
        "block": block,
    }
    for index, (name, own) in enumerate(design.dimensions.items()):
        columns[f"chosen_{name}"] = named(cards[np.arange(len(cards)), choice, index] % len(own), own)
        for place in range(len(own) * layouts):
            columns[f"card{place + 1}_{name}"] = named(cards[:, place, index] % len(own), own)
    return pd.DataFrame(columns)


def behaviour(trials: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """Each participant's `MEASURES`, as the report scores them."""
    return measures(trials, score_blocks(trials, criterion))


def measures(trials: pd.DataFrame, blocks: pd.DataFrame) -> pd.DataFrame:
    perseverative = error_kinds(trials, blocks) == ERRORS.index("perseverative_errors")
    each = pd.DataFrame({MEASURES[1]: 100.0 * perseverative, MEASURES[2]: trials["correct"].to_numpy()}, trials.index)
    table = each.groupby(trials["participant"], sort=False, observed=True).mean()
    scores = blocks["trials_to_criterion"].astype(float).where(blocks["status"] == "kept")
    table.insert(0, MEASURES[0], scores.groupby(blocks["participant"], sort=False, observed=True).mean().to_numpy())
    return table
