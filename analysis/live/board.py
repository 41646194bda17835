"""What the page says of one session, whichever the task: progress, outcomes, times, reward and alerts."""

from bisect import insort
from collections import Counter, deque
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from itertools import pairwise
from statistics import median

from ruleshift.analysis.iohmm import Model
from ruleshift.analysis.live.feeds import Feed
from ruleshift.analysis.live.wcst import WcstView
from ruleshift.analysis.live.wpt import WptView
from ruleshift.participants.gaze import Sample, latest_gaze
from ruleshift.participants.rows import EXTRA_REWARDS, Row

UNANSWERED = 3  # attempts in a row
QUIET_S, PAUSED_S = 30, 600
_TRACE_S, _TRACE_POINTS = 1.0, 120


class Board:
    def __init__(self, feed: Feed, models: Mapping[str, Model], background: Executor) -> None:
        self.feed = feed
        self.trial = self.trials = self._unanswered = 0
        self.dropped_frames: int | None = None
        self.reward_ml = 0.0
        self.outcomes: Counter[str] = Counter()
        self.sides: Counter[str] = Counter()
        self.recent: deque[Row] = deque(maxlen=50)
        """The latest trials."""
        self.actions: dict[str, str] = {}
        """The latest value of each."""
        self._troubles: dict[str, str] = {}
        self._times: list[float] = []
        self._unseen: list[Row] = []
        self.paused = False
        self.view: WcstView | WptView | None = None
        self._coming: Future[WcstView | WptView] = background.submit(
            lambda: WcstView(feed, models, background) if feed.record["task"] == "wcst" else WptView(feed)
        )

    def update(self) -> bool:
        """Take in what is new, and return whether there was any."""
        record = self.feed.record
        rows, events, actions = self.feed.take()
        for row in rows:
            self._add(row)
        for event in events:
            self.dropped_frames = (self.dropped_frames or 0) + int(event["dropped_frames"])
        for action in actions:
            self._note(action["action"], action["value"])
        if made := not self.view and self._coming.done():
            self.view = self._coming.result()
        if self.view:
            for row in self._unseen:
                self.view.add(row)
            self._unseen.clear()
        return any([rows, events, actions, made, record is not self.feed.record])

    @property
    def median_rt_s(self) -> float | None:
        middle = len(self._times) // 2
        return (self._times[middle] + self._times[~middle]) / 2 if self._times else None

    @property
    def minutes_left(self) -> float | None:
        """At the pace of the latest trials, without breaks."""
        onsets = [float(row["stimulus_onset_s"]) for row in self.recent if row.get("stimulus_onset_s")]
        if len(onsets) < 3 or self.feed.record["ended"]:
            return None
        return median(b - a for a, b in pairwise(onsets)) * (self.feed.planned - self.trials) / 60

    @property
    def alerts(self) -> list[str]:
        if ended := self.feed.record["ended"]:
            # The later lines of an error can hold what was not saved, and so a typed reply.
            cause = str(self.feed.record.get("error")).partition("\n")[0]
            return [f"The session failed: {cause}"] if ended == "failed" else []
        alerts = list(self._troubles.values())
        if self._unanswered >= UNANSWERED:
            alerts.append(f"No answer in the last {self._unanswered} attempts.")
        # Gaze shows that a paused session lives. Without it, only a long silence is worth an alert.
        alive = self.feed.quiet_s < PAUSED_S if self.feed.gaze_quiet_s is None else self.feed.gaze_quiet_s < QUIET_S
        if self.feed.quiet_s > QUIET_S and not (self.paused and alive):
            alerts.append(f"The log has been quiet for {self.feed.quiet_s:.0f} s: a break, or the session has died.")
        return alerts

    @property
    def trace(self) -> list[Sample]:
        """The last second of gaze, thinned, and ending with the latest sample."""
        samples = (
            latest_gaze(self.feed.gaze, _TRACE_S, self.feed.now_s)
            if self.feed.gaze and "tracker" not in self._troubles
            else []
        )
        return samples[:: -(1 + len(samples) // _TRACE_POINTS)][::-1]

    def _add(self, row: Row) -> None:
        self.reward_ml += float(row.get("reward_ml") or 0)
        if row["outcome"] in ("no_choice", "no_fixation"):
            self._unanswered += 1
        elif row["outcome"] in ("correct", "incorrect", "resumed"):
            self._unanswered = 0
        if row.get("phase", "main") == "main":
            self.outcomes[row["outcome"]] += 1
        if row["trial"]:
            self.trial, self.trials = int(row["trial"]), self.trials + 1
            self.recent.append(row)
            self._unseen.append(row)
            self.sides.update(filter(None, [row.get("choice") or row.get("response")]))
            if row["rt_s"]:
                insort(self._times, float(row["rt_s"]))

    def _note(self, action: str, value: str) -> None:
        self.actions[action] = value
        if action in EXTRA_REWARDS:
            self.reward_ml += float(value)
        elif action == "tracker_lost":
            self._troubles["tracker"] = f"The tracker is lost: {value}."
        elif action in ("fault", "calibration_failed"):
            self._troubles["rig"] = value
        elif action == "tracker_back":
            self._troubles.pop("tracker", None)
        elif action == "resumed":
            self._troubles.clear()
        if action in ("pause", "continue", "resumed", "calibration"):
            self.paused = action == "pause"
            if not self.paused:
                self._troubles.pop("rig", None)
