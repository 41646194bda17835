"""Telling weather maps apart in tables that give `p_sun` but no `weather_map`."""

import numpy as np
import pandas as pd

from ruleshift.participants.reading.checking import WPT_RUN

_SAME = 0.011  # in the probability of Sun, which a table may have rounded


def with_unnamed_maps(trials: pd.DataFrame) -> pd.Series:
    """The column `weather_map`. If the runs without one disagree on `p_sun`, they get 'map 1', 'map 2' and so on."""
    unnamed = trials[trials["weather_map"].isna() & trials["p_sun"].notna()]
    if unnamed.empty:
        return trials["weather_map"]
    runs = unnamed.pivot_table("p_sun", WPT_RUN[:2], ["task", "left_sides", "right_sides"])
    maps: list[np.ndarray] = []
    names = []
    for p_sun in runs.to_numpy():
        agreeing = [index for index, known in enumerate(maps) if not (abs(known - p_sun) > _SAME).any()]
        if agreeing:
            known = maps[agreeing[0]]
            maps[agreeing[0]] = np.where(np.isnan(known), p_sun, known)  # no run meets every pattern for certain
        else:
            maps.append(p_sun)
        names.append(f"map {agreeing[0] + 1 if agreeing else len(maps)}")
    if len(maps) == 1:
        return trials["weather_map"]
    found = trials.join(pd.Series(names, runs.index, name="found", dtype=object), on=WPT_RUN[:2])["found"]
    return trials["weather_map"].fillna(found)
