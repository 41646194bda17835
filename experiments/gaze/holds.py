"""Judging gaze against windows, sample by sample, by each sample's own time stamp."""

from collections.abc import Sequence
from dataclasses import dataclass

from ruleshift.participants.sessions.gaze import Sample

Place = tuple[float, float]
LONGEST_STEP_S = 0.1  # between samples; a longer step is missing data
_TICK_S = 1e-7  # so that rounding cannot cost a sample


def window_of(sample: Sample, places: Sequence[Place], window_deg: float) -> int | None:
    """The index of the square window that a sample is in, if it is in any."""
    for index, (x, y) in enumerate(places):
        if abs(sample.x_deg - x) <= window_deg / 2 and abs(sample.y_deg - y) <= window_deg / 2:
            return index
    return None


@dataclass
class _Stay:
    """Gaze in one window. `away` and `blinked` say what has happened since its last sample there, at `last_s`."""

    entered_s: float
    last_s: float
    away: bool = False
    blinked: bool = False


class Holds:
    """Finds the first window in which gaze stays for `hold_s`, having entered it from `onset_s` to `limit_s` later.

    One sample outside ends a stay. The exception is a blink: an absence of up to `blink_s` in which the eye was
    lost. Such an absence may have samples outside, since the closing lid drags the measured gaze with it.
    """

    def __init__(
        self, places: Sequence[Place], window_deg: float, hold_s: float, blink_s: float, onset_s: float, limit_s: float
    ) -> None:
        self._places = places
        self._window_deg = window_deg
        self._hold_s = hold_s
        self._blink_s = blink_s
        self._onset_s = onset_s
        self._deadline_s = onset_s + limit_s
        self._now_s = onset_s
        self._stays: dict[int, _Stay] = {}
        self.held: tuple[int, float, float] | None = None
        """The window, the time of entering it, and the time at which the hold was complete."""
        self.broken: str | None = None
        """How the first stay ended too soon: 'left', or 'lost' if the eye was lost for longer than a blink."""

    @property
    def over(self) -> bool:
        """Whether no later sample can change `held`."""
        return self.held is not None or (self._now_s > self._deadline_s and not self._stays)

    def see(self, sample: Sample) -> None:
        if sample.time_s < self._onset_s or self.held:
            return
        samples_are_missing = sample.time_s - self._now_s > LONGEST_STEP_S
        self._now_s = sample.time_s
        inside = window_of(sample, self._places, self._window_deg)
        self._end_broken_stays(inside, samples_are_missing, is_lost=samples_are_missing or not sample.seen)
        if inside is None:
            return
        if inside in self._stays:
            entered_s = self._stays[inside].entered_s
        elif self._now_s <= self._deadline_s:
            entered_s = self._now_s
        else:
            return
        self._stays[inside] = _Stay(entered_s, self._now_s)
        if self._now_s - entered_s >= self._hold_s - _TICK_S:
            self.held = inside, entered_s, self._now_s

    def _end_broken_stays(self, inside: int | None, samples_are_missing: bool, is_lost: bool) -> None:
        """An absence ends a stay once it is too long for a blink, or when gaze returns without having been lost."""
        for window, stay in list(self._stays.items()):
            if window != inside or samples_are_missing:
                stay.away = True
            if is_lost:
                stay.blinked = True
            is_too_long = self._now_s - stay.last_s > self._blink_s + _TICK_S
            is_back_without_a_blink = window == inside and not stay.blinked
            if stay.away and (is_too_long or is_back_without_a_blink):
                del self._stays[window]
                if not self.broken:
                    self.broken = "lost" if is_lost else "left"
