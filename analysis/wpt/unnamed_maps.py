"""Telling weather maps apart in tables that give `p_sun` but no `weather_map`."""

import numpy as np
import pandas as pd

from ruleshift.core.arrays import Floats

_SESSION = ["participant", "session"]
_SAME = 0.011  # in the probability of Sun, which a table may have rounded


def with_unnamed_maps(trials: pd.DataFrame) -> pd.Series:
    """Return the column `weather_map`. If sessions without one disagree on `p_sun`, they get 'map 1', 'map 2'..."""
    unnamed = trials[trials["weather_map"].isna() & trials["p_sun"].notna()]
    if unnamed.empty:
        return trials["weather_map"]
    sessions = unnamed.pivot_table("p_sun", index=_SESSION, columns=["task", "left_sides", "right_sides"])
    numbers = _number_the_maps(sessions.to_numpy())
    if max(numbers) == 1:
        return trials["weather_map"]
    names = pd.Series([f"map {number}" for number in numbers], sessions.index, name="found", dtype=object)
    return trials["weather_map"].fillna(trials.join(names, on=_SESSION)["found"])


def _number_the_maps(sessions: Floats) -> list[int]:
    """Give each session, a row of probabilities, the number of the first map that it does not contradict."""
    maps: list[Floats] = []
    numbers = []
    for p_sun in sessions:
        for index, known in enumerate(maps):
            if not (abs(known - p_sun) > _SAME).any():
                # A session need not meet every pattern, so it may fill gaps that earlier sessions left.
                maps[index] = np.where(np.isnan(known), p_sun, known)
                numbers.append(index + 1)
                break
        else:
            maps.append(p_sun)
            numbers.append(len(maps))
    return numbers
