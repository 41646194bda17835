"""A running tally of a session's attempts: outcomes, response times and sides."""

from bisect import insort
from collections import Counter, deque
from collections.abc import Callable
from itertools import pairwise
from statistics import median

from ruleshift.participants.sessions.reading_back import Row

RECENT = 50  # trials whose response times are drawn
_ALWAYS_SHOWN = ("correct", "incorrect", "no_choice")
_NOT_OUTCOMES = ("stopped", "resumed")
_IN_WORDS = {
    "no_choice": "no choice",
    "track_lost": "eye not seen",
}


def in_words(outcome: str) -> str:
    return _IN_WORDS.get(outcome, outcome.replace("_", " "))


class Answers:
    def __init__(self, answer_of: Callable[[Row], str]) -> None:
        self._answer_of = answer_of
        self.trials = 0
        self.trial = 0
        """The number of the latest, which starts anew in each run of a session."""
        self.outcomes = Counter(dict.fromkeys(_ALWAYS_SHOWN, 0))
        """Of all attempts after practice."""
        self.unanswered: Counter[str] = Counter()
        """The outcomes of the attempts since the last answer, in practice too."""
        self.sides: Counter[str] = Counter()
        self.recent: deque[Row] = deque(maxlen=RECENT)
        self.dropped_frames: int | None = None
        self._sorted_rts_s: list[float] = []

    def add_row(self, row: Row) -> None:
        outcome = row["outcome"]
        if outcome in ("correct", "incorrect", "resumed"):
            self.unanswered.clear()
        elif outcome not in _NOT_OUTCOMES:
            self.unanswered[outcome] += 1
        if row.get("phase", "main") == "main" and outcome not in _NOT_OUTCOMES:
            self.outcomes[outcome] += 1
        if row["trial"]:
            self._add_trial(row)

    def add_event(self, event: Row) -> None:
        self.dropped_frames = (self.dropped_frames or 0) + int(event["dropped_frames"])

    @property
    def median_rt_s(self) -> float | None:
        count = len(self._sorted_rts_s)
        if not count:
            return None
        return (self._sorted_rts_s[(count - 1) // 2] + self._sorted_rts_s[count // 2]) / 2

    @property
    def longest_recent_rt_s(self) -> float:
        """At least 0.1 s, since it is the top of an axis."""
        return max([0.1, *(float(row["rt_s"]) for row in self.recent if row["rt_s"])])

    @property
    def trial_s(self) -> float | None:
        """The usual time from one trial to the next, lately. Breaks do not count."""
        onsets = [float(row["stimulus_onset_s"]) for row in self.recent if row.get("stimulus_onset_s")]
        if len(onsets) < 3:
            return None
        return median(later - earlier for earlier, later in pairwise(onsets))

    def _add_trial(self, row: Row) -> None:
        self.trial = int(row["trial"])
        self.trials += 1
        self.recent.append(row)
        side = self._answer_of(row)
        if side:
            self.sides[side] += 1
        if row["rt_s"]:
            insort(self._sorted_rts_s, float(row["rt_s"]))
