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
_FEATURE_TABLE = np.array(list(DIMENSIONS.values()), dtype=object)  # dimensions x cards
_THREE_NUMBERS = re.compile(r"\s*(\d+)\s*(?:or|,)\s*(\d+)\s*(?:of|/)\s*(\d+)\s*")


def window_met(block: Any, in_a_row: int, correct: int, of_last: int) -> int:
    """`Criterion.window`, in a form that numba can compile too."""
    if sum(block[-of_last:]) >= correct:
        return of_last
    if sum(block[-in_a_row:]) == in_a_row:
        return in_a_row
    return 0


@dataclass(frozen=True)
class Criterion:
    """When a rule counts as learned. Either of two conditions is enough, within the rule's own block.

    Parameters
    ----------
    in_a_row : int
        So many correct trials in a row.
    correct : int
        Or so many correct trials among the latest `of_last`.
    of_last : int
        The number of trials that `correct` looks back over.
    """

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
        """Read a criterion from text.

        Parameters
        ----------
        text : str
            "human" or "monkey" for that protocol's, or three numbers as in "5 or 8 of 10" and "5,8/10".

        Returns
        -------
        Criterion
            The criterion.
        """
        species = text.strip().lower().removeprefix("wcst-")
        if f"wcst-{species}" in PROTOCOLS:
            values = protocols.read_layer(PROTOCOLS[f"wcst-{species}"]).values
            return cls(values["criterion.in_a_row"], values["criterion.correct"], values["criterion.of_last"])
        numbers = _THREE_NUMBERS.fullmatch(text.lower())
        if not numbers:
            raise RuleshiftError(f"The criterion is {text!r}; expected human, monkey, or one like '5 or 8 of 10'.")
        return cls(int(numbers[1]), int(numbers[2]), int(numbers[3]))

    def window(self, block: Sequence[int]) -> int:
        """Tell whether a block's latest trials meet the criterion, and in how long a window.

        Parameters
        ----------
        block : sequence of int
            For each trial of the block so far, 1 if it was correct and 0 if not.

        Returns
        -------
        int
            `of_last` if that condition is met, else `in_a_row` if that one is, and else 0.
        """
        return window_met(block, self.in_a_row, self.correct, self.of_last)

    def trials_before(self, block: Sequence[int]) -> int | None:
        """Count a block's trials to criterion.

        Parameters
        ----------
        block : sequence of int
            For each trial of the block, 1 if it was correct and 0 if not.

        Returns
        -------
        int or None
            The block's length minus that of its `window`, and at least 0. None if it does not end at the criterion.
        """
        window = self.window(block)
        if not window:
            return None
        return max(len(block) - window, 0)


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
        """The features from which the next rule is drawn."""
        if self._next_rule == "any":
            return FEATURES
        others = [feature for feature in FEATURES if feature != self.rule]
        if self._next_rule == "other":
            return others
        same_dimension = next(features for features in DIMENSIONS.values() if self.rule in features)
        if self._rng.random() < 0.5:
            return [feature for feature in others if feature in same_dimension]
        return [feature for feature in others if feature not in same_dimension]

    def _draw(self, features: Sequence[str]) -> str:
        return features[int(self._rng.integers(len(features)))]

    def _deal(self) -> list[Card]:
        """Shuffle each dimension's features over the four cards, so that no two cards share one."""
        shuffled = self._rng.permuted(_FEATURE_TABLE, axis=1)
        return [Card(*features) for features in shuffled.T.tolist()]
