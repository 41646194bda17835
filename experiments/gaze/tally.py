"""What the log says of one attempt's gaze. It is summed as samples come, so that no frame pays for it all."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from ruleshift.experiments.gaze.holds import LONGEST_STEP_S, Place, window_of
from ruleshift.participants.sessions.gaze import Sample

FIXATING_S = 0.1  # before the stimulus, when the eye should be on the cross


def columns(options: int) -> list[str]:
    looks = [f"look{number}_s" for number in range(1, options + 1)]
    return [*looks, "gaze_lost", "blinks", "fixation_error_deg", "precision_deg"]


class Tally:
    """From the cross's first flip, at `start_s`, until the row is written."""

    def __init__(self, places: Sequence[Place], window_deg: float, blink_s: float, start_s: float) -> None:
        self._places, self._window_deg, self._blink_s = places, window_deg, blink_s
        self._start_s = self._now_s = self._last_seen_s = start_s
        self._stimulus_s, self._seen_s, self._blinks, self._lost = math.inf, 0.0, 0, False
        self._looks = [0.0] * len(places)
        self._fixation: list[float | None] = [None, None]

    def stimulus(self, onset_s: float, recent: Sequence[Sample]) -> None:
        self._stimulus_s = onset_s
        if len(seen := [sample[1:3] for sample in recent if sample.seen]) > 1:
            error = math.hypot(*map(fmean, zip(*seen, strict=True)))
            self._fixation = [round(error, 3), round(fmean(math.dist(*pair) ** 2 for pair in pairwise(seen)) ** 0.5, 4)]

    def see(self, sample: Sample) -> None:
        """A sample stands for the time since the one before."""
        if sample.time_s <= self._now_s:
            return
        step_s, self._now_s = min(sample.time_s - self._now_s, LONGEST_STEP_S), sample.time_s
        if not sample.seen:
            self._lost = True
            return
        self._blinks += self._lost and self._now_s - self._last_seen_s <= self._blink_s
        self._lost, self._last_seen_s, self._seen_s = False, self._now_s, self._seen_s + step_s
        if self._now_s > self._stimulus_s and (inside := window_of(sample, self._places, self._window_deg)) is not None:
            self._looks[inside] += min(step_s, self._now_s - self._stimulus_s)

    def cells(self, until_s: float | None = None) -> dict[str, object]:
        """`until_s` counts the time since the last sample as lost."""
        elapsed_s = (until_s or self._now_s) - self._start_s
        lost = round(max(0, 1 - self._seen_s / elapsed_s), 4) if elapsed_s > 0 else None
        looks = [round(look, 4) if self._stimulus_s < math.inf else None for look in self._looks]
        return dict(zip(columns(len(looks)), [*looks, lost, self._blinks, *self._fixation], strict=True))
