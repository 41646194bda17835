"""Scoring simulated participants on any measure, by the same code as in the report."""

from collections.abc import Sequence

import pandas as pd

from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.options import Options
from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.core.arrays import Floats
from ruleshift.participants.reading.reader import Trials


def measures_without_fit(task: str, first: Sequence[str] = ()) -> list[Measure]:
    """The task's measures that need no model, after those with the IDs in `first`.

    A fit may draw on the other participants, so a smaller study would not be the first participants of the largest.
    """
    measures = {measure.id: measure for measure in TASK_ANALYSES[task].measures}
    others = [measure for measure in measures.values() if measure.id not in first and not measure.needs_fit]
    return [measures[measure_id] for measure_id in first] + others


def measure_values(task: str, trials: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """The `value` of each `participant` in each condition, where they have one. `trials` has been read or checked."""
    results = TASK_ANALYSES[task].results(Trials({task: trials}), Options(fit=False))
    return results.counted_values(measure)


def participant_means(task: str, trials: pd.DataFrame, measure: Measure, participants: Sequence[str]) -> Floats:
    """Each participant's mean over their conditions; NaN for one who has no value."""
    values = measure_values(task, trials, measure)
    return values.groupby("participant")["value"].mean().reindex(participants).to_numpy(float)
