"""Playing a finished session back."""

import time
from collections import deque
from typing import Literal, NamedTuple

import pandas as pd

from ruleshift.analysis.live.feeds import Feed, News
from ruleshift.participants.sessions.reading_back import Row

_UNTIMED_TRIAL_S = 4.0  # in a table, which has no times
_LONGEST_GAP_S = 10.0  # longer breaks are skipped


class _Moment(NamedTuple):
    time_s: float
    kind: Literal["begun", "row", "event", "action"]
    row: Row


class Replay(Feed):
    """Another feed's content, let out as it happened, at `speed` times the pace."""

    speed: float

    def __init__(self, feed: Feed, speed: float) -> None:
        self._waiting = deque(sorted(_moments(feed.take()), key=lambda moment: moment.time_s))
        self._feed = feed
        self._taken_s = time.monotonic()
        self.record = feed.record | {"ended": None}
        self.table = feed.table
        self.gaze_file = feed.gaze_file
        self.speed = speed
        self.now_s = 0.0

    def take(self) -> News:
        self._advance()
        news = News()
        lists = {"row": news.rows, "event": news.events, "action": news.actions}
        while self._waiting and self._waiting[0].time_s <= self.now_s:
            moment = self._waiting.popleft()
            if moment.kind == "begun":
                news.begun = moment.row
            else:
                lists[moment.kind].append(moment.row)
        if not self._waiting and not self.record["ended"]:
            self.record = self.record | {"ended": self._feed.record["ended"] or "killed"}
        return news

    def earlier(self) -> pd.DataFrame:
        return self._feed.earlier()

    def _advance(self) -> None:
        before_s = self._taken_s
        self._taken_s = time.monotonic()
        if self._waiting:
            self.now_s += self.speed * (self._taken_s - before_s)
            self.now_s = max(self.now_s, self._waiting[0].time_s - _LONGEST_GAP_S)


def _moments(session: News) -> list[_Moment]:
    moments = []
    end_s = 0.0
    for row in session.rows:
        if row["outcome"] == "resumed":
            moments.append(_Moment(end_s, "row", row))
            continue
        begin_s, end_s = _span(row, end_s)
        moments += [_Moment(begin_s, "begun", row), _Moment(end_s, "row", row)]
    moments += [_Moment(float(event["onset_s"]), "event", event) for event in session.events]
    moments += [_Moment(float(action["time_s"]), "action", action) for action in session.actions]
    return moments


def _span(row: Row, previous_end_s: float) -> tuple[float, float]:
    """When an attempt began, and when it was answered."""
    onsets = [float(row[name]) for name in ("fixation_onset_s", "stimulus_onset_s") if row.get(name)]
    if not onsets:
        return previous_end_s + _UNTIMED_TRIAL_S / 2, previous_end_s + _UNTIMED_TRIAL_S
    if row.get("hold_end_s"):
        return onsets[0], float(row["hold_end_s"])
    return onsets[0], onsets[-1] + float(row["rt_s"] or 0)
