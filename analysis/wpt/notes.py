"""What a reader should know about the runs before relying on the results."""

from typing import TYPE_CHECKING

import pandas as pd

from ruleshift.analysis.stats.groups import ungrouped_note
from ruleshift.core.wording import listing

if TYPE_CHECKING:
    from ruleshift.analysis.wpt.results import WptResults


def notes_on_runs(results: "WptResults") -> list[str]:
    """Say which runs are incomplete, repeated or unlike the others."""
    runs = results.runs
    notes = [
        f"WPT trials missed: {runs['missed'].sum()} of {len(results.trials)}. They count as errors, and models skip "
        "them."
    ]
    if results.ungrouped:
        notes.append(ungrouped_note(results.ungrouped))
    if results.differences.caution:
        notes.append(f"Weather prediction: {results.differences.caution}")
    notes += _notes_on_participants(runs)
    unscored = results.counted["declared"].isna().sum()
    if unscored:
        notes.append(
            f"{unscored} of {len(results.counted)} runs have no scored declaration, and are not in Table 1. "
            "`ruleshift score` scores a study's typed replies."
        )
    if runs["ceiling"].isna().any():
        notes.append(
            "Tables without the column p_sun give no ceiling for accuracy, and the weather seen stands for the "
            "true map."
        )
    return notes


def _notes_on_participants(runs: pd.DataFrame) -> list[str]:
    longest_in_group = runs.groupby("group")["trials"].transform("max")
    complexities = runs.groupby("participant")["task"].transform("nunique")
    most_in_group = complexities.groupby(runs["group"]).transform("max")
    remarks = {
        "Most trials of a run were missed, which lowers accuracy,": 2 * runs["missed"] > runs["trials"],
        "A task was run more than once, and only the longest run is counted,": runs["counted"] == 0,
        "Runs are shorter than others in their group": runs["trials"] < longest_in_group,
        "There is one task only, so tests across tasks are not made,": complexities < most_in_group,
    }
    notes = []
    for remark, applies in remarks.items():
        names = list(runs.loc[applies, "participant"].unique())
        if names:
            notes.append(f"{remark} for {len(names)} of the participants: {listing(names)}.")
    return notes
