"""The rules of the card-sorting task (Goudar et al., Methods), with no screen and no clock."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config import protocols
from ruleshift.stimuli.cards import DIMENSIONS, FEATURES, Card

PROTOCOLS = {name: Path(__file__).with_name(f"{name}.toml") for name in ("wcst-human", "wcst-monkey")}
NextRule = Literal["other", "any", "balanced"]
_FEATURE_TABLE = np.array(list(DIMENSIONS.values()), dtype=object)


def window_met(block: Any, in_a_row: int, correct: int, of_last: int) -> int:
    """`Criterion.window`, in a form that numba can compile too."""
    if sum(block[-of_last:]) >= correct:
        return of_last
    return in_a_row if sum(block[-in_a_row:]) == in_a_row else 0


@dataclass(frozen=True)
class Criterion:
    """A rule is learned after `in_a_row` correct trials, or `correct` among the latest `of_last`."""

    in_a_row: int
    correct: int
    of_last: int

    def __post_init__(self) -> None:
        if min(self.in_a_row, self.correct) < 1 or self.correct > self.of_last:
            raise RuleshiftError(f"{self} is impossible: counts start at 1, and correct is at most of_last")

    def __str__(self) -> str:
        return f"{self.in_a_row} or {self.correct} of {self.of_last}"

    @classmethod
    def parse(cls, text: str) -> "Criterion":
        """Read 'human', 'monkey', or three numbers as in '5 or 8 of 10' and '5,8/10'."""
        if (protocol := f"wcst-{text.strip().lower().removeprefix('wcst-')}") in PROTOCOLS:
            return cls(**protocols.template(PROTOCOLS[protocol]).unwrap()["criterion"])
        if not (match := re.fullmatch(r"\s*(\d+)\s*(?:or|,)\s*(\d+)\s*(?:of|/)\s*(\d+)\s*", text.lower())):
            raise RuleshiftError(f"The criterion is {text!r}; expected human, monkey, or one like '5 or 8 of 10'.")
        return cls(*map(int, match.groups()))

    def window(self, block: Sequence[int]) -> int:
        """The length of the window in which a block's latest trials meet the criterion; 0 if they do not."""
        return window_met(block, self.in_a_row, self.correct, self.of_last)

    def trials_before(self, block: Sequence[int]) -> int | None:
        """A block's trials to criterion: its length less that window, and at least 0. None if it is not met."""
        return max(len(block) - window, 0) if (window := self.window(block)) else None


class CardSort:
    """One run of the task: the hidden `rule`, its `block`, and the four `cards` on the table.

    Only `answer` draws random numbers, so an aborted attempt changes nothing.
    """

    def __init__(self, criterion: Criterion, next_rule: NextRule, rng: np.random.Generator) -> None:
        self.criterion = criterion
        self._next_rule = next_rule
        self._rng = rng
        self._outcomes: list[int] = []
        self.block = 1
        self.rule = self._draw(FEATURES)
        self.cards = self._deal()

    def is_correct(self, choice: int | None) -> bool:
        """Whether the card with this index has the rule. No choice is an error."""
        return choice is not None and self.rule in self.cards[choice]

    def answer(self, choice: int | None) -> None:
        """Count a choice towards the criterion, and move on to the next trial."""
        self._outcomes.append(self.is_correct(choice))
        if self.criterion.window(self._outcomes):
            self._outcomes = []
            self.block += 1
            self.rule = self._draw(self._candidates())
        self.cards = self._deal()

    def _candidates(self) -> Sequence[str]:
        if self._next_rule == "any":
            return FEATURES
        others = [feature for feature in FEATURES if feature != self.rule]
        if self._next_rule == "other":
            return others
        own = next(features for features in DIMENSIONS.values() if self.rule in features)
        within = self._rng.random() < 0.5
        return [feature for feature in others if (feature in own) == within]

    def _draw(self, features: Sequence[str]) -> str:
        return features[int(self._rng.integers(len(features)))]

    def _deal(self) -> list[Card]:
        return list(map(Card._make, self._rng.permuted(_FEATURE_TABLE, axis=1).T.tolist()))
