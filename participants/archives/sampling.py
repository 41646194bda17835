"""A tracker's true sampling rate, and the places of its samples in a recording that has no gaps."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]

LONGEST_GAP_S = 10.0  # A longer gap ends a stretch: it can last days, and the tracker's rate can change in it.
_RESOLUTION_S = 0.0001  # of the times in a gaze file
_SHORTEST_PERIOD_S = 0.0004  # the fastest trackers run at 2,000 Hz
_TOLERATED_ERROR_S = 0.05  # between a sample's time and its row's
_STEPS_JUDGED = 20_000  # enough to tell a steady tracker, and its period to within 0.1%


class Stretch(NamedTuple):
    """Samples with no long gap. With the `missing` rows put in, row i is at `start_s + i / rate_hz`."""

    times_s: Times
    rate_hz: float
    start_s: float
    missing: dict[int, int]
    """How many rows are missing just before a sample, by that sample's index in `times_s`."""
    largest_error_s: float
    """The furthest that a sample's own time is from that of its row."""


def stretches(times_s: Times) -> list[Stretch]:
    """Cut a session's sample times, of which there are at least two, at each long gap."""
    steps_s = np.diff(times_s)
    cuts = np.flatnonzero(steps_s > LONGEST_GAP_S) + 1
    found = []
    for first, end in pairwise([0, *cuts, len(times_s)]):
        # A lone sample has no steps to measure a rate from, so it gets the whole session's rate.
        is_lone_sample = end - first == 1
        rate_hz = _sampling_rate(steps_s if is_lone_sample else steps_s[first : end - 1])
        stretch = _fill_gaps(times_s[first:end], rate_hz)
        if stretch.largest_error_s > max(_TOLERATED_ERROR_S, 1 / rate_hz):
            # The rate varies. Rows can be put in where it is slow, but none taken out where it is fast.
            stretch = _fill_gaps(stretch.times_s, _highest_rate(stretch.times_s, rate_hz))
        found.append(stretch)
    return found


def _sampling_rate(steps_s: Times) -> float:
    """Samples a second on the session's clock, not counting dropped ones as a slower rate.

    One step cannot give it: at 1,200 Hz the file's steps are 0.8 or 0.9 ms. So the rate is the number of periods in
    all the steps, divided by their total time. A tracker whose steps are not whole periods gets its mean rate.
    """
    middle = len(steps_s) // 2
    period_s = _steady_period(steps_s[max(0, middle - _STEPS_JUDGED // 2) : middle + _STEPS_JUDGED // 2])
    # Long steps are left out, since after one the samples need not come in the same phase as before.
    longest_step_s = 10 * period_s if period_s else max(0.1, float(np.median(steps_s)))
    is_short = steps_s <= longest_step_s
    short_s = steps_s if is_short.all() else steps_s[is_short]  # This avoids a copy of millions of values.
    total_s = max(short_s.sum(), _RESOLUTION_S)
    periods = _count_periods(short_s, period_s) if period_s else len(short_s)
    rate_hz = float(periods / total_s)

    # Each unbroken run of steps has the file's rounding at its two ends. Give no more digits than that supports.
    runs = 1 + len(steps_s) - len(short_s)
    uncertainty_hz = rate_hz * _RESOLUTION_S * math.sqrt(runs) / total_s
    return _rounded_within(rate_hz, uncertainty_hz)


def _rounded_within(rate_hz: float, uncertainty_hz: float) -> float:
    """The rate with the fewest decimals that is within this uncertainty."""
    for decimals in range(9):
        rounded_hz = round(rate_hz, decimals)
        if rounded_hz > 0 and abs(rounded_hz - rate_hz) <= uncertainty_hz:
            return rounded_hz
    return rate_hz


def _highest_rate(times_s: Times, usual_hz: float) -> float:
    """The highest rate over any run of as many samples as a second usually has, rounded up."""
    count = min(math.ceil(usual_hz), len(times_s) - 1)
    shortest_s = max((times_s[count:] - times_s[:-count]).min(), count * _SHORTEST_PERIOD_S)
    return float(math.ceil(count / shortest_s))


def _steady_period(steps_s: Times) -> float | None:
    """The usual step, if nine steps in ten are close to a whole number of it."""
    median_s = np.quantile(steps_s, 0.5, method="lower")
    if median_s < _SHORTEST_PERIOD_S:
        return None
    period_s = float(steps_s[np.abs(steps_s - median_s) < median_s / 2].mean())
    periods = steps_s / period_s
    is_whole = (np.abs(periods - np.rint(periods)) < 0.25) & (periods > 0.5)
    return period_s if is_whole.mean() >= 0.9 else None


def _count_periods(steps_s: Times, period_s: float) -> float:
    """How many periods these steps last. Nearly every step is one period, so only the others are divided."""
    unusual_s = steps_s[(steps_s < period_s / 2) | (steps_s > 1.5 * period_s)]
    return len(steps_s) - len(unusual_s) + float(np.rint(unusual_s / period_s).sum())


def _fill_gaps(times_s: Times, rate_hz: float) -> Stretch:
    """Put in the rows that bring the samples closest to their true times.

    A sample's lag is how many rows too early it would be with none put in. The rows put in before a sample can only
    grow in number, and the best such count lies halfway between the largest lag so far and the smallest lag to come.
    """
    # These arrays have millions of values, so they are changed in place.
    lag = times_s - times_s[0]
    lag *= rate_hz
    lag -= np.arange(len(lag), dtype=np.int32)
    largest_lag = _largest_magnitude(lag)
    if largest_lag < 0.5:  # No sample is missing, as is usual.
        return Stretch(times_s, rate_hz, float(times_s[0]), {}, largest_lag / rate_hz)
    put_in = np.maximum.accumulate(lag)
    put_in += np.minimum.accumulate(lag[::-1])[::-1]
    put_in /= 2
    np.rint(put_in, out=put_in)
    after_gaps = np.flatnonzero(put_in[1:] != put_in[:-1]) + 1
    counts = (put_in[after_gaps] - put_in[after_gaps - 1]).astype(int)
    missing = dict(zip(after_gaps.tolist(), counts.tolist(), strict=True))
    start_s = float(times_s[0] + put_in[0] / rate_hz)
    lag -= put_in
    return Stretch(times_s, rate_hz, start_s, missing, _largest_magnitude(lag) / rate_hz)


def _largest_magnitude(values: Times) -> float:
    return float(max(values.max(), -values.min()))
