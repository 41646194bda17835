"""The rules of the weather prediction task (Menghi & Penny, Methods), with no screen and no clock.

The 25 patterns are numbered 5 (left sides - 3) + (right sides - 3).
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from ruleshift.stimuli.shapes import PRACTICE_SHAPES

Complexity = Literal["simple", "complex"]
Schedule = Literal["uniform", "interval", "mixed"]
Preset = Literal["strict", "banded", "banded-noisy"]

SIDES = range(3, 8)
PATTERNS = len(SIDES) ** 2
LEFT = np.repeat(SIDES, len(SIDES))  # the sides of each pattern's left shape
RIGHT = np.tile(SIDES, len(SIDES))
VERBAL_RULES = {
    "simple": "Sun when both shapes have the same number of sides.",
    "complex": "Sun when the sides add up to 10.",
}
WEATHER = ("sun", "rain")
# The weights w0, w1 and w2 of `p_sun` for each weather map.
PRESETS = {"strict": (2.0, -4.0, 8.0), "banded": (4.0, -1.704, 3.36), "banded-noisy": (2.0, -0.71, 1.4)}
STRATEGIES = ("configural", "rule", "mixed")
_ENOUGH_TRIALS_FOR_ALL_PATTERNS = 4 * PATTERNS


class Forecast(NamedTuple):
    """One trial: two shapes (numbers of sides, or names in practice) and the weather that follows."""

    left: int | str
    right: int | str
    p_sun: float
    weather: str


def pattern(left_sides: Any, right_sides: Any) -> Any:
    """The number of a pattern, or of each in two arrays."""
    return len(SIDES) * (left_sides - SIDES[0]) + right_sides - SIDES[0]


def condition(complexity: str) -> npt.NDArray[np.bool_]:
    """For each pattern, whether the verbal rule of this complexity holds."""
    if complexity == "simple":
        return LEFT == RIGHT
    return LEFT + RIGHT == 10


def p_sun(task: str, preset: str) -> npt.NDArray[np.float64]:
    """For each pattern, the probability of Sun.

    Its log-odds are w0 + w1 (x² + y²) + w2 x y, where x and y are the shapes' sides minus 5. `task` is the
    complexity, and the complex task has -w2.
    """
    w0, w1, w2 = PRESETS[preset]
    if task != "simple":
        w2 = -w2
    x = LEFT - 5
    y = RIGHT - 5
    log_odds = w0 + w1 * (x**2 + y**2) + w2 * x * y
    return 1 / (1 + np.exp(-log_odds))


def units(strategy: str, task: str) -> npt.NDArray[np.int64]:
    """For each pattern, the one weight that a learner with this strategy uses for it. `task` is the complexity."""
    patterns = np.arange(PATTERNS)
    meets_rule = condition(task)
    first_that_meets_it = patterns[meets_rule][0]
    units_by_strategy = {
        "configural": patterns,  # a weight for each pattern
        "rule": np.where(meets_rule, 0, 1),  # one for those that meet the rule, and one for all the others
        "mixed": np.where(meets_rule, first_that_meets_it, patterns),  # one for those, and one for each other
    }
    return units_by_strategy[strategy]


def draw_patterns(
    schedule: str, trials: int, rng: np.random.Generator, interval_share: float = 0.7, spread: float = 1.0
) -> npt.NDArray[np.int64]:
    """A run's patterns: interval trials first, then uniform ones."""
    interval_trials = {"uniform": 0, "interval": trials, "mixed": round(interval_share * trials)}[schedule]
    in_intervals = _interval(interval_trials, spread, rng)
    uniform = rng.integers(PATTERNS, size=trials - interval_trials)
    return np.concatenate([in_intervals, uniform])


def forecasts(task: str, preset: str, patterns: npt.NDArray[np.int64], rng: np.random.Generator) -> Iterator[Forecast]:
    """Draw the weather for each pattern. `task` is the complexity."""
    chances = p_sun(task, preset)[patterns]
    rainy = rng.random(len(patterns)) >= chances
    for left, right, chance, rain in zip(LEFT[patterns], RIGHT[patterns], chances, rainy, strict=True):
        yield Forecast(int(left), int(right), float(chance), "rain" if rain else "sun")


def practice_forecasts(trials: int, rng: np.random.Generator) -> Iterator[Forecast]:
    """Other shapes, and weather by the toss of a coin, so that there is nothing to carry into the task."""
    for _ in range(trials):
        left, right = rng.choice(list(PRACTICE_SHAPES), size=2).tolist()
        yield Forecast(left, right, 0.5, WEATHER[rng.integers(2)])


def _interval(trials: int, spread: float, rng: np.random.Generator) -> npt.NDArray[np.int64]:
    """Each pattern's probability is a Gaussian in time, with evenly spaced centres in shuffled order."""
    time = (np.arange(trials) + 0.5) * PATTERNS / max(trials, 1)  # in spacings
    centres = rng.permutation(PATTERNS) + 0.5
    log_weight = -0.5 * ((time[:, None] - centres) / spread) ** 2
    while True:
        # The largest log weight after adding Gumbel noise is a draw in proportion to the weights.
        drawn = np.argmax(log_weight + rng.gumbel(size=log_weight.shape), axis=1)
        # The rare draw that skips a pattern is made again.
        if trials < _ENOUGH_TRIALS_FOR_ALL_PATTERNS or len(set(drawn)) == PATTERNS:
            return drawn
