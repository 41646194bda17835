"""What the log says of one attempt's gaze. It is summed as samples come, so that no frame pays for it all."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from ruleshift.experiments.gaze.holds import LONGEST_STEP_S, Place, window_of
from ruleshift.participants.sessions.gaze import Sample

FIXATING_S = 0.1  # before the stimulus, when the eye should be on the cross


def columns(options: int) -> list[str]:
    """The log's columns about gaze, for a task with so many options."""
    looks = [f"look{number}_s" for number in range(1, options + 1)]
    return [*looks, "gaze_lost", "blinks", "fixation_error_deg", "precision_deg"]


class Tally:
    """Sums up the samples from the cross's first flip, at `start_s`, until the row is written."""

    def __init__(self, places: Sequence[Place], window_deg: float, blink_s: float, start_s: float) -> None:
        self._places = places
        self._window_deg = window_deg
        self._blink_s = blink_s
        self._start_s = start_s
        self._now_s = start_s
        self._last_seen_s = start_s
        self._stimulus_s = math.inf  # its onset, once it has appeared
        self._total_seen_s = 0.0
        self._is_lost = False
        self._blinks = 0
        self._looks_s = [0.0] * len(places)
        self._fixation_error_deg: float | None = None
        self._precision_deg: float | None = None

    def stimulus(self, onset_s: float, recent: Sequence[Sample]) -> None:
        """The stimulus has appeared. The `recent` samples before it show how well the cross was fixated."""
        self._stimulus_s = onset_s
        seen = [(sample.x_deg, sample.y_deg) for sample in recent if sample.seen]
        if len(seen) < 2:
            return
        mean_x = fmean(x for x, _ in seen)
        mean_y = fmean(y for _, y in seen)
        self._fixation_error_deg = round(math.hypot(mean_x, mean_y), 3)
        mean_squared_step = fmean(math.dist(before, after) ** 2 for before, after in pairwise(seen))
        self._precision_deg = round(mean_squared_step**0.5, 4)

    def see(self, sample: Sample) -> None:
        """Count a sample, which stands for the time since the one before."""
        if sample.time_s <= self._now_s:
            return
        step_s = min(sample.time_s - self._now_s, LONGEST_STEP_S)
        self._now_s = sample.time_s
        if not sample.seen:
            self._is_lost = True
            return
        if self._is_lost and self._now_s - self._last_seen_s <= self._blink_s:
            self._blinks += 1
        self._is_lost = False
        self._last_seen_s = self._now_s
        self._total_seen_s += step_s
        if self._now_s > self._stimulus_s:
            option = window_of(sample, self._places, self._window_deg)
            if option is not None:
                self._looks_s[option] += min(step_s, self._now_s - self._stimulus_s)

    def cells(self, until_s: float | None = None) -> dict[str, object]:
        """The values of `columns`. With `until_s`, the time from the last sample until then counts as lost."""
        elapsed_s = (until_s or self._now_s) - self._start_s
        lost_share = None
        if elapsed_s > 0:
            lost_share = round(max(0, 1 - self._total_seen_s / elapsed_s), 4)
        has_appeared = self._stimulus_s < math.inf
        looks_s = [round(look_s, 4) if has_appeared else None for look_s in self._looks_s]
        values = [*looks_s, lost_share, self._blinks, self._fixation_error_deg, self._precision_deg]
        return dict(zip(columns(len(self._places)), values, strict=True))
