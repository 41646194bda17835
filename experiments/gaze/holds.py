"""Judging gaze against windows, sample by sample, by each sample's own time stamp."""

from collections.abc import Sequence
from dataclasses import dataclass

from ruleshift.participants.sessions.gaze import Sample

Place = tuple[float, float]
LONGEST_STEP_S = 0.1  # between samples; a longer step is missing data
_TICK_S = 1e-7  # so that rounding cannot cost a sample


def window_of(sample: Sample, places: Sequence[Place], window_deg: float) -> int | None:
    """Which square window a sample is in."""
    for index, (x, y) in enumerate(places):
        if abs(sample.x_deg - x) <= window_deg / 2 and abs(sample.y_deg - y) <= window_deg / 2:
            return index
    return None


@dataclass
class _Stay:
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
        self._places, self._window_deg, self._hold_s, self._blink_s = places, window_deg, hold_s, blink_s
        self._onset_s, self._deadline_s, self._now_s = onset_s, onset_s + limit_s, onset_s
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
        dropout, self._now_s = sample.time_s - self._now_s > LONGEST_STEP_S, sample.time_s
        inside = window_of(sample, self._places, self._window_deg)
        for window, stay in list(self._stays.items()):
            stay.away |= window != inside or dropout
            stay.blinked |= not sample.seen or dropout
            too_long = self._now_s - stay.last_s > self._blink_s + _TICK_S
            if stay.away and (too_long or (window == inside and not stay.blinked)):
                self.broken = self.broken or ("lost" if dropout or not sample.seen else "left")
                del self._stays[window]
        if inside is None or (inside not in self._stays and self._now_s > self._deadline_s):
            return
        entered_s = self._stays[inside].entered_s if inside in self._stays else self._now_s
        self._stays[inside] = _Stay(entered_s, self._now_s)
        if self._now_s - entered_s >= self._hold_s - _TICK_S:
            self.held = inside, entered_s, self._now_s
