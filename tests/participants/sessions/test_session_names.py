"""Which files are a session's, for built-in tasks, a lab's own, and those that are not installed."""

import pytest

from ruleshift.participants.sessions.log import SessionLog
from ruleshift.participants.sessions.records import is_log, session_labels, session_name


@pytest.fixture
def lab_tasks(monkeypatch):
    installed = dict.fromkeys(["reversal", "go-nogo", "short_wcst"], "never.imported")
    monkeypatch.setattr("ruleshift.core.task_parts._installed_tasks", lambda: installed)


def write_session(study, participant, task):
    log = SessionLog(study, participant, task, "real", ["trial"], {})
    log.close("completed")
    return log.path


@pytest.mark.usefixtures("lab_tasks")
@pytest.mark.parametrize(
    ("file", "parts"),
    [
        ("p01/p01_wcst_1.csv", ("p01", "wcst", "1", ".csv")),
        ("copies/p01_wpt_pilot2 (1).csv", ("p01", "wpt", "pilot2", " (1).csv")),
        ("copies/p01_wpt_2_3.csv", ("p01", "wpt", "2", "_3.csv")),
        ("copies/site_2_p_7_go-nogo_12_events.tsv", ("site_2_p_7", "go-nogo", "12", "_events.tsv")),
        ("copies/old_wcst_1_reversal_2.csv", ("old_wcst_1", "reversal", "2", ".csv")),
        ("p01/p01_short_wcst_1.csv", ("p01", "short_wcst", "1", ".csv")),
        ("p01_short/p01_short_wcst_1.csv", ("p01_short", "wcst", "1", ".csv")),
        ("p01/p01_notes_1.csv", None),
        ("p01/p01_wcst_1b.csv", None),
        ("p01/_wcst_1.csv", None),
    ],
)
def test_a_name_is_split_at_an_installed_task(tmp_path, file, parts):
    assert session_name(tmp_path / file) == parts


def test_a_task_that_is_not_installed_is_known_by_its_record(tmp_path):
    log = write_session(tmp_path, "p_1", "two_step")
    (log.parent / "p_1_notes_2.csv").write_text("note\nwas late\n")
    (log.parent / "p_1_notes_2.json").write_text('{"task": "notes"}')
    assert session_name(log.with_name("p_1_two_step_1_events.tsv")) == ("p_1", "two_step", "1", "_events.tsv")
    assert session_labels(tmp_path, "p_1") == {"1"}
    assert is_log(log)
    assert not is_log(log.with_name("p_1_two_step_1 - Copy.csv"))


def test_a_damaged_record_does_not_hide_a_session(tmp_path):
    log = write_session(tmp_path, "p1", "wcst")
    elsewhere = log.parent.rename(tmp_path / "copies") / log.name
    elsewhere.with_suffix(".json").write_text('{"ruleshift_format": 1,')
    assert is_log(elsewhere)


def test_a_task_whose_name_has_signs_is_numbered_on(tmp_path):
    names = [write_session(tmp_path, "p1", "stroop+").name for _ in range(2)]
    assert names == ["p1_stroop+_1.csv", "p1_stroop+_2.csv"]
