"""The live view of the weather task."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ruleshift.analysis.dlr.comparison import entropy_bits
from ruleshift.analysis.dlr.online import Posterior
from ruleshift.analysis.interfaces.live_view import LiveView, WatchedSession
from ruleshift.analysis.wpt.courses import stretch_width
from ruleshift.core.arrays import Floats
from ruleshift.experiments.wpt.rules import PATTERNS, PRESETS, STRATEGIES, p_sun, pattern
from ruleshift.participants.sessions.reading_back import Row

_POINTS = 100  # of each running estimate that are drawn
Line = list[tuple[float, float]]
"""Pairs of a trial and a value."""


class Estimates(NamedTuple):
    best_model: str
    """A strategy, or 'guessing'."""
    best_learner: str
    learned_map: Floats
    """(25,): the best learner's probability of answering Sun."""
    probabilities: dict[str, Line]
    """By strategy."""
    entropy_bits: Line


class Run:
    """The trials so far of the simple task, or of the complex one."""

    def __init__(self, complexity: str, length: int) -> None:
        self.complexity = complexity
        self.length = length
        self.posterior = Posterior(complexity)
        self.trials = 0
        self.correct = 0
        self._weather_map = ""
        self._sun_by_pattern = np.zeros(PATTERNS)
        self._trials_by_pattern = np.zeros(PATTERNS)
        self._stretches: list[list[int]] = []
        """The outcomes behind each point of the learning curve."""
        self._course: list[tuple[int, list[float], float]] = []
        """After each answered trial: its number, the strategies' probabilities, and their entropy."""
        self._estimates: Estimates | None = None

    def add(self, row: Row) -> None:
        if self.trials % stretch_width(self.length) == 0:
            self._stretches.append([])
        self._stretches[-1].append(int(row["correct"]))
        self.trials += 1
        self.correct += int(row["correct"])
        self._weather_map = row.get("weather_map", "")
        sides = int(row["left_sides"]), int(row["right_sides"])
        if row["weather"]:
            self._sun_by_pattern[pattern(*sides)] += float(row.get("p_sun") or row["weather"] == "sun")
            self._trials_by_pattern[pattern(*sides)] += 1
        if row["response"]:
            self.posterior.update(*sides, row["weather"], row["response"])
            probabilities = self.posterior.probabilities
            self._course.append((self.trials, probabilities.tolist(), float(entropy_bits(probabilities))))
            self._estimates = None

    @property
    def curve(self) -> Line:
        """The middle of each stretch, and its accuracy."""
        width = stretch_width(self.length)
        return [
            (index * width + (len(outcomes) + 1) / 2, sum(outcomes) / len(outcomes))
            for index, outcomes in enumerate(self._stretches)
        ]

    @property
    def estimates(self) -> Estimates:
        """Kept until the next answer, so that a finished task costs little to show."""
        if self._estimates is None:
            self._estimates = self._estimate()
        return self._estimates

    @property
    def true_map(self) -> Floats:
        """Without a known map, the weather seen; NaN for a pattern that has not come."""
        if self._weather_map in PRESETS:
            return p_sun(self.complexity, self._weather_map)
        seen = self._trials_by_pattern > 0
        return np.divide(self._sun_by_pattern, self._trials_by_pattern, out=np.full(PATTERNS, np.nan), where=seen)

    def _estimate(self) -> Estimates:
        verdict = self.posterior.verdict
        step = 1 + len(self._course) // _POINTS
        course = self._course[::-step][::-1]  # thinned, and ending with the latest trial
        return Estimates(
            best_model=verdict.best_model,
            best_learner=verdict.best_learner,
            learned_map=self.posterior.learned_map(verdict.best_learner),
            probabilities={
                strategy: [(trial, probabilities[index]) for trial, probabilities, _ in course]
                for index, strategy in enumerate(STRATEGIES)
            },
            entropy_bits=[(trial, bits) for trial, _, bits in course],
        )


class WptView(LiveView):
    template = Path(__file__).with_name("live.html")
    stylesheet = Path(__file__).with_name("live.css")

    def __init__(self, session: WatchedSession, model: Any, background: Executor) -> None:
        super().__init__(session, model, background)
        self.attempt_cells = ["task"]
        self.answer_names = {"sun": "Sun", "rain": "Rain"}
        if session.table is None:
            self._order = session.record["conditions"]["tasks"].split()
            self._length = session.record["settings"]["trials"]
            self.planned_trials = self._length * len(self._order)
        else:
            self._order = list(session.table["task"].unique())
            self._length = int(session.table["task"].value_counts().max())

    def prepare(self) -> None:
        self.runs = {complexity: Run(complexity, self._length) for complexity in self._order}
        Posterior("simple").update(3, 3, "sun", "sun")  # compiles now, not at the first trial

    def add(self, row: Row) -> None:
        complexity = row["task"]
        if complexity not in self.runs:  # a lab's own script need not follow the conditions
            self.runs[complexity] = Run(complexity, self._length)
        self.runs[complexity].add(row)
