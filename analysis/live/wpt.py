"""The live view of the weather task."""

import numpy as np

from ruleshift.analysis.dlr.likelihood import Floats
from ruleshift.analysis.dlr.online import Posterior
from ruleshift.analysis.live.feeds import Feed
from ruleshift.analysis.wpt.courses import stretch_width
from ruleshift.experiments.wpt.rules import PATTERNS, PRESETS, p_sun, pattern
from ruleshift.participants.rows import Row

_POINTS = 100  # of the running probabilities that are drawn


class Run:
    """One task's trials so far."""

    def __init__(self, row: Row, length: int) -> None:
        self.task, self.length, self.posterior = row["task"], length, Posterior(row["task"])
        self.trials = self.correct = 0
        self._map = p_sun(self.task, row["weather_map"]) if row.get("weather_map") in PRESETS else None
        self._seen = np.zeros((2, PATTERNS))
        self._stretches: list[list[int]] = []
        self._course: list[tuple[float, ...]] = []

    def add(self, row: Row) -> None:
        if self.trials % stretch_width(self.length) == 0:
            self._stretches.append([0, 0])
        self.trials, self.correct = self.trials + 1, self.correct + int(row["correct"])
        self._stretches[-1] = [self._stretches[-1][0] + int(row["correct"]), self._stretches[-1][1] + 1]
        sides = int(row["left_sides"]), int(row["right_sides"])
        if row["weather"]:
            self._seen[:, pattern(*sides)] += float(row.get("p_sun") or row["weather"] == "sun"), 1
        if row["response"]:
            self.posterior.update(*sides, row["weather"], row["response"])
            self._course.append((self.trials, *self.posterior.probabilities, self.posterior.entropy_bits))

    @property
    def curve(self) -> list[tuple[float, float]]:
        """The middle of each stretch, and its accuracy."""
        width = stretch_width(self.length)
        return [(n * width + (size + 1) / 2, right / size) for n, (right, size) in enumerate(self._stretches)]

    @property
    def course(self) -> list[tuple[float, ...]]:
        """Rows of the trial, the three strategies' probabilities and their entropy."""
        return self._course[:: -(1 + len(self._course) // _POINTS)][::-1]

    @property
    def true_map(self) -> Floats:
        """Without a known map, the weather seen; NaN for a pattern that has not come."""
        seen = np.divide(self._seen[0], self._seen[1], out=np.full(PATTERNS, np.nan), where=self._seen[1] > 0)
        return seen if self._map is None else self._map


class WptView:
    def __init__(self, feed: Feed) -> None:
        self._length = feed.run_length
        self.runs: list[Run] = []
        Posterior("simple").update(3, 3, "sun", "sun")  # compiles now, not at the first trial

    def add(self, row: Row) -> None:
        if not self.runs or self.runs[-1].task != row["task"]:
            self.runs.append(Run(row, self._length))
        self.runs[-1].add(row)
