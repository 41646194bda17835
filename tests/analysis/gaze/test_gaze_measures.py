"""Gaze tables and measures, from trials whose answers are known by hand, for a task that is not built in."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ruleshift.analysis import TaskAnalysis
from ruleshift.analysis.gaze import figures, gaze_quality, looking_times, tables
from ruleshift.analysis.gaze.measures import gaze_measures
from ruleshift.analysis.gaze.report import gaze_sections
from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.participants.reading.reader import Trials


@pytest.fixture
def trials(monkeypatch):
    """Ann has two sessions with gaze, of three trials and of one. Bob has one without."""
    for module in (tables, figures):
        monkeypatch.setattr(module, "TASK_ANALYSES", {"doors": TaskAnalysis()})
    table = pd.DataFrame(
        {
            "participant": ["ann"] * 4 + ["bob"],
            "session": ["1", "1", "1", "2", "1"],
            "file": ["a1", "a1", "a1", "a2", "b1"],
            "trial": [1, 2, 3, 1, 1],
            "gaze_lost": [0.0, 0.1, 0.2, 0.5, np.nan],
            "blinks": [0, 0, 3, 5, np.nan],
            "fixation_error_deg": [0.1, 0.2, 0.9, 0.4, np.nan],
            "precision_deg": [0.01, 0.02, 0.03, 0.08, np.nan],
            "look1_s": [0.1, 0.2, 0.3, 0.6, np.nan],
            "look2_s": [1.0, 1.0, 1.0, 0.0, np.nan],
        }
    ).assign(species="human", source="real", agent=None)
    calibrations = [{"mean_error_deg": 3.0}, {"mean_error_deg": 0.5}]
    return Trials(
        {"doors": table},
        records={Path("a1"): {"calibrations": calibrations}, Path("a2"): {}},
        outcomes={"a1": Counter(no_fixation=3, track_lost=1), "a2": Counter(no_fixation=2)},
    )


def test_quality_has_a_row_for_each_session_with_gaze(trials):
    quality = gaze_quality(trials).set_index("session")
    assert quality["participant"].tolist() == ["ann", "ann"]
    first = quality.loc["1"].drop("participant").to_dict()
    counts = {"trials": 3, "calibrations": 2, "no_fixation": 3, "broken_fixation": 0, "track_lost": 1}
    means = {"validation_error_deg": 0.5, "gaze_lost": 0.1, "blinks": 1, "fixation_error_deg": 0.2}
    assert first == pytest.approx({**counts, **means, "precision_deg": 0.02, "tracker_lost": 0})
    assert np.isnan(quality.loc["2", "validation_error_deg"])


def test_a_task_that_names_no_options_gets_them_by_number(trials):
    looks = looking_times(trials)
    assert looks.drop(columns="look_s").to_numpy().tolist() == [
        ["ann", "doors", "place", "option 1"],
        ["ann", "doors", "place", "option 2"],
    ]
    assert looks["look_s"].tolist() == pytest.approx([0.3, 0.75])
    (section,) = gaze_sections(trials)
    assert [axes.get_title("left") for axes in section.plates[1].figure.axes] == ["a  Options, by place"]
    assert section.notes == [
        "No validation of gaze is on record for ann session 2.",
        "Gaze was lost for over 20% of a trial in ann session 2.",
    ]


def test_measures_pool_a_participants_sessions_and_skip_those_without_gaze(trials):
    results = Results("doors", trials.tables["doors"])
    values = {measure.id: results.values(measure)["value"] for measure in gaze_measures(trials, results)}
    assert {measure_id: ann for measure_id, (ann, _) in values.items()} == pytest.approx(
        {
            "gaze.lost": 0.2,
            "gaze.blinks": 2,
            "gaze.fixation_error_deg": 0.3,
            "gaze.precision_deg": 0.025,
            "gaze.validation_error_deg": 0.5,
            "gaze.no_fixation": 5 / 10,
            "gaze.broken_fixation": 0,
            "gaze.track_lost": 1 / 10,
            "gaze.tracker_lost": 0,
            "gaze.look_s.place.option_1": 0.3,
            "gaze.look_s.place.option_2": 0.75,
        }
    )
    assert all(np.isnan(bob) for _, bob in values.values())


def test_without_gaze_there_is_no_table_measure_or_section(trials):
    table = trials.tables["doors"].query("participant == 'bob'")
    for without in (table, table.drop(columns="gaze_lost")):
        trials.tables["doors"] = without
        assert gaze_quality(trials).empty
        assert looking_times(trials).empty
        assert gaze_measures(trials, Results("doors", without)) == []
        assert gaze_sections(trials) == []


def test_a_missed_forecast_has_no_chosen_answer():
    kinds = TASK_ANALYSES["wpt"].gaze_options(pd.DataFrame({"response": ["rain", None, "sun"]}), 2)
    assert kinds["role", "chosen"].tolist() == [[False, True], [False, False], [True, False]]
    assert kinds["place", "sun"].tolist() == [[True, False]] * 3
