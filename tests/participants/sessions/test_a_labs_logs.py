"""The sessions of a task that is not built in are read back, compared, counted and rescued like any other."""

import sys
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from ruleshift.participants import Column, Schema
from ruleshift.participants.sessions.fluid import account_of_today
from ruleshift.participants.sessions.log import SessionLog
from ruleshift.participants.sessions.reading_back import read_rows
from ruleshift.participants.sessions.rescue import take_back
from ruleshift.participants.sessions.settings_met import varied_settings
from ruleshift.participants.storage.durable import AppendOnlyFile

COLUMNS = [Column("pressed", "", bool), Column("delay_s", "", float), Column("code", "", str)]
SAVED_IN_FRENCH = "participant;trial;rt_s;pressed;delay_s;code;dose\r\n1,0;2,0;0,5;1,0;2,0;3,0;4,0\r\n"


@pytest.fixture(autouse=True)
def lab_tasks(monkeypatch):
    module = SimpleNamespace(SCHEMA=Schema("go-nogo", "Go or no-go", COLUMNS, answer="pressed"))
    monkeypatch.setitem(sys.modules, "go_nogo", module)
    installed = {"go-nogo": "go_nogo", "broken": "no_such_module"}
    monkeypatch.setattr("ruleshift.core.task_parts._installed_tasks", lambda: installed)


def test_only_the_numbers_that_the_schema_describes_are_spelt_as_they_were_written(tmp_path):
    log = tmp_path / "p1_go-nogo_1.csv"
    log.write_text(SAVED_IN_FRENCH, newline="")
    (row,) = read_rows(log)
    assert list(row.values()) == ["1,0", "2", "0.5", "1", "2.0", "3,0", "4,0"]


@pytest.mark.parametrize("task", ["broken", "absent"])
def test_without_a_schema_the_shared_columns_are_still_read(tmp_path, task):
    log = tmp_path / f"p1_{task}_1.csv"
    log.write_text(SAVED_IN_FRENCH, newline="")
    (row,) = read_rows(log)
    assert list(row.values()) == ["1,0", "2", "0.5", "1,0", "2,0", "3,0", "4,0"]


def test_a_line_that_is_torn_within_a_character_does_not_garble_the_others(tmp_path):
    log = tmp_path / "Zoë_go-nogo_1.csv"
    log.write_bytes("participant,trial\nZoë,1\nZoë".encode()[:-1])
    assert read_rows(log) == [{"participant": "Zoë", "trial": "1"}]


@pytest.mark.parametrize(("task", "compared"), [("go-nogo", True), ("absent", True), ("wcst", False)])
def test_a_setting_is_compared_unless_its_own_task_leaves_it_out(task, compared):
    records = [{"task": task, "source": "real", "settings": {"criterion": value}} for value in (5, 8)]
    first, _ = varied_settings(records)
    assert first.get("criterion") == ("5" if compared else None)


@pytest.mark.parametrize("task", ["go-nogo", "broken", "absent"])
def test_the_rewards_of_any_task_count_towards_the_days_cap(tmp_path, task):
    log = SessionLog(tmp_path, "m_1", task, "real", ["attempt", "stimulus_onset_s", "reward_ml"], {})
    log.write({"attempt": 1, "stimulus_onset_s": 1.0, "reward_ml": 0.25})
    log.close("completed")
    assert account_of_today(log.path.parent).at_most_ml == 0.25


@pytest.mark.usefixtures("rescue_folder")
@pytest.mark.parametrize("task", ["go-nogo", "absent"])
def test_a_rescued_log_of_any_task_is_taken_back(tmp_path, task):
    log = SessionLog(tmp_path, "p_1", task, "real", ["attempt", "trial"], {})
    with patch.object(AppendOnlyFile, "flush", side_effect=OSError(28, "No space left on device")):
        log.write({"attempt": 1, "trial": 1})
        log.close("completed", trials=1)
    assert read_rows(log.path) == []
    take_back(tmp_path, [])
    assert [row["trial"] for row in read_rows(log.path)] == ["1"]
