"""The quality of gaze data, and where participants looked. Each function takes what `read_trials` returns."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ruleshift.experiments.wpt.rules import WEATHER
from ruleshift.participants.reading.reader import Trials
from ruleshift.stimuli.cards import SIDES

ABORTS = ("no_fixation", "broken_fixation", "track_lost", "tracker_lost")
_SESSION = ["participant", "session"]


def gaze_quality(trials: Trials) -> pd.DataFrame:
    """A row for each session with gaze; none if there is no such session.

    `validation_error_deg` is the mean error of the last validation, `gaze_lost` the mean share of a trial without
    gaze, and `blinks` the mean number a trial. `fixation_error_deg` and `precision_deg` are medians over trials.
    The `ABORTS` count attempts.
    """
    if not (tables := _with_gaze(trials)):
        return pd.DataFrame()
    sessions = pd.concat(tables.values()).groupby([*_SESSION, "file"], sort=False, observed=True)
    table = sessions.agg(
        trials=("trial", "size"),
        gaze_lost=("gaze_lost", "mean"),
        blinks=("blinks", "mean"),
        fixation_error_deg=("fixation_error_deg", "median"),
        precision_deg=("precision_deg", "median"),
    ).reset_index()
    files = table.pop("file").astype(str)
    done = defaultdict(list, {str(path): record.get("calibrations", []) for path, record in trials.records.items()})
    table.insert(3, "calibrations", [len(done[file]) for file in files])
    table.insert(4, "validation_error_deg", [done[f][-1]["mean_error_deg"] if done[f] else np.nan for f in files])
    return table.assign(**{outcome: [trials.outcomes[file][outcome] for file in files] for outcome in ABORTS})


def looking_times(trials: Trials) -> pd.DataFrame:
    """Each participant's mean `look_s` a trial in the window of each `option`, from the stimulus to the answer.

    Options are told apart `by` their place, and by their role: the chosen one, the rule's card where it was not
    chosen, and the others. By gaze, the time on the chosen one includes the hold.
    """
    rows = []
    for task, table in _with_gaze(trials).items():
        looks = table.filter(regex=r"^look\d+_s$").to_numpy()
        numbers = np.arange(1, looks.shape[1] + 1)
        if task == "wcst":
            names, choice = SIDES, table["choice"].fillna(0).to_numpy(int)
            rules = table[["rule"]].to_numpy(object)
            has_rule = np.column_stack(
                [(table.filter(like=f"card{n}_").to_numpy(object) == rules).any(1) for n in numbers]
            )
        else:
            names, choice = WEATHER, pd.Index(WEATHER).get_indexer(table["response"]) + 1  # type: ignore[assignment]
            has_rule = np.zeros(looks.shape, dtype=bool)
        chosen = choice[:, None] == numbers
        masks = {
            ("place", name): np.broadcast_to(numbers == n, looks.shape) for n, name in zip(numbers, names, strict=False)
        }
        masks |= {("role", "chosen"): chosen, ("role", "rule, not chosen"): has_rule & ~chosen}
        masks["role", "other"] = ~has_rule & ~chosen
        for name, own in table.reset_index(drop=True).groupby("participant", sort=False).indices.items():
            for (by, option), mask in masks.items():
                if len(values := looks[own][mask[own]]):
                    rows.append((name, task, by, option, values.mean()))
    return pd.DataFrame(rows, columns=["participant", "task", "by", "option", "look_s"])


def _with_gaze(trials: Trials) -> dict[str, pd.DataFrame]:
    tables = {"wcst": trials.wcst, "wpt": trials.wpt}
    kept = {task: table[table["gaze_lost"].notna()] for task, table in tables.items() if "gaze_lost" in table}
    return {task: table for task, table in kept.items() if len(table)}
