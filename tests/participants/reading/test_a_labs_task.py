"""A lab's task is read as a built-in one is, from logs, bare tables and DataFrames, and never gets in their way."""

import io
import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.participants import Column, RuleshiftError, Trials, read_trials
from ruleshift.participants.reading.dataframes import as_read
from ruleshift.participants.reading.reader import read_task

from support.made_up_task import SCHEMA, TABLE, install, values

WEATHER = "participant,task,trial,left_sides,right_sides,weather,response,correct\ns1,simple,1,3,3,sun,sun,1\n"


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    install(monkeypatch, SCHEMA)


def write(folder, text=TABLE, name="t.csv"):
    (folder / name).write_text(text)
    return folder / name


def write_log(folder, task, text=TABLE):
    log = write(folder, "\n".join(text.splitlines()[:4]) + "\n", f"p2_{task}_1.csv")
    record = {"ruleshift_format": 1, "task": task, "participant": "p2", "session": "1"}
    log.with_suffix(".json").write_text(json.dumps(record | {"source": "real", "ended": "completed"}))
    return log


def test_a_bare_table_is_known_by_its_columns_though_its_rewards_are_probabilistic(tmp_path):
    write(tmp_path)
    write(tmp_path, WEATHER, "w.csv")
    trials = read_trials(tmp_path)
    assert list(trials.tables) == ["wpt", "doors"]
    assert trials.doors["rewarded"].tolist() == [1, 0, 0, 1]
    assert trials.doors["correct"].tolist() == [1, 1, 0, 0]
    assert trials.wcst.empty
    with pytest.raises(AttributeError, match="The tasks are wcst, wpt, doors"):
        _ = trials.dors


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace("delay_s", " Delay S").replace("Left", " LEFT ").replace("none", "None"),
        TABLE.replace("Left,1,1", "Left,1.0,TRUE").replace("Right,,0,0,", "Right,NA,no,0.0,n/a"),
        "Doors, spring\n\n" + TABLE,
    ],
    ids=["semicolons", "case", "spellings", "title"],
)
def test_a_messy_table_reads_like_the_clean_one(tmp_path, text):
    clean = read_trials(write(tmp_path)).doors
    pd.testing.assert_frame_equal(values(read_trials(write(tmp_path, text)).doors), values(clean))


TRIAL = st.fixed_dictionaries(
    {
        "hint": st.sampled_from(["Left", "Right", "none"]),
        "door": st.none() | st.integers(1, 3),
        "rewarded": st.booleans(),
        "points": st.integers(-(10**12), 10**12),
        "delay_s": st.none() | st.floats(-1e6, 1e6),
        "correct": st.booleans(),
    }
)


@pytest.mark.slow
@given(trials=st.lists(TRIAL, min_size=1, max_size=12), random=st.randoms(), separator=st.sampled_from(",;\t"))
def test_a_file_and_a_dataframe_give_back_the_values_that_went_in(tmp_path, trials, random, separator):
    rows = [{"participant": "007", "trial": number, **trial} for number, trial in enumerate(trials, 1)]
    frame = pd.DataFrame(random.sample(rows, len(rows)))
    frame["hint"] = frame["hint"].map(random.choice([str.upper, str.lower, " {} ".format]))
    frame.to_csv(tmp_path / "t.csv", sep=separator, decimal="." if separator == "," else ",", index=False)

    for table in (read_trials(tmp_path / "t.csv").doors, read_task(frame, "doors")[0], SCHEMA.check(frame)):
        found = table[list(rows[0])].astype(object)
        assert found.where(found.notna(), None).to_dict("records") == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("none,3", "none,4"), "row (1|3): door is '4'; expected a whole number from 1 to 3"),
        (TABLE.replace("p2,1,3", "p2,1,4"), "jump from 2 to 4"),
        (TABLE.replace("points", "score"), "looks like a DOORS table, but lacks points"),
    ],
    ids=["value", "gap", "column"],
)
def test_a_file_and_a_dataframe_are_refused_alike(tmp_path, text, message):
    for source in (write(tmp_path, text), pd.read_csv(io.StringIO(text))):
        with pytest.raises(RuleshiftError, match=message):
            read_task(source, "doors")


def test_a_session_that_is_there_twice_is_refused_unless_an_optional_column_differs():
    session = pd.DataFrame({"trial": range(1, 7), "door": [1, 2, 3, 3, 2, 1], "picture": "oak"})
    session = session.assign(participant="p", hint="Left", rewarded=0, points=0, delay_s=1, correct=0, session=1)
    with pytest.raises(RuleshiftError, match="The same trials are there twice"):
        read_task(pd.concat([session, session.assign(session=2)]), "doors")
    table, _ = read_task(pd.concat([session, session.assign(session=2, picture="elm")]), "doors")
    assert len(table) == 12


def test_a_registry_leaves_people_out_of_a_labs_task_too(tmp_path):
    write(tmp_path)
    write(tmp_path, "participant,dropout,age\np2,withdrew,30\np10,,41\n", "participants.csv")
    assert read_trials(tmp_path, group="age").doors[["participant", "group"]].to_numpy().tolist() == [["p10", "41"]]


def test_a_model_takes_a_part_of_a_read_table_as_it_is_but_checks_one_that_was_changed(tmp_path):
    part = read_trials(write(tmp_path)).doors.head(3)
    assert as_read(part, "doors") is part
    assert as_read(part.assign(hint="LEFT"), "doors")["hint"].tolist() == ["Left", "Left", "Left"]
    assert as_read(part[::-1], "doors")["trial"].tolist() == [1, 2, 3]
    with pytest.raises(RuleshiftError, match="rewarded is '5'"):
        as_read(part.assign(rewarded=5), "doors")


def test_a_record_tells_apart_two_tasks_with_the_same_columns(tmp_path, monkeypatch):
    install(monkeypatch, SCHEMA, replace(SCHEMA, name="gates"))
    assert list(read_trials(write_log(tmp_path, "gates")).tables) == ["gates"]
    assert len(read_task(pd.read_csv(io.StringIO(TABLE)), "gates")[0]) == 4
    with pytest.raises(RuleshiftError, match="has the columns of both doors and gates"):
        read_trials(write(tmp_path))


def test_a_bare_table_belongs_to_the_task_that_extends_another(tmp_path, monkeypatch):
    timed = replace(SCHEMA, name="timed", columns=[*SCHEMA.columns, Column("limit_s", "The time limit.", float)])
    install(monkeypatch, SCHEMA, timed)
    assert list(read_trials(write(tmp_path, TABLE.replace("odds1", "limit_s"))).tables) == ["timed"]
    assert list(read_trials(write(tmp_path)).tables) == ["doors"]


def test_a_log_keeps_a_scripts_column_even_if_another_task_has_that_name(tmp_path):
    log = write_log(tmp_path, "doors", TABLE.replace("odds1", "weather"))
    assert read_trials(log).doors["weather"].tolist() == [0.25, 0.25, 0.75]


def test_a_log_whose_task_is_not_installed_is_refused_by_name(tmp_path):
    with pytest.raises(RuleshiftError, match=r"p2_maze_1\.csv cannot be read\. The task 'maze' is not installed"):
        read_trials(write_log(tmp_path, "maze"))


def test_a_built_in_table_is_read_without_looking_for_installed_tasks(tmp_path, monkeypatch):
    monkeypatch.setattr("ruleshift.core.task_parts._installed_tasks", lambda: pytest.fail("They were looked for."))
    assert len(read_trials(write(tmp_path, WEATHER)).wpt) == 1
    assert len(read_task(pd.read_csv(io.StringIO(WEATHER)), "wpt")[0]) == 1


def test_a_broken_task_is_named_and_stops_no_other(tmp_path, monkeypatch):
    install(monkeypatch, SCHEMA, broken=["maze"])
    assert read_trials(write(tmp_path, WEATHER)).notes == []
    trials = read_trials(write(tmp_path))
    assert len(trials.doors) == 4
    assert "The task 'maze' has no usable SCHEMA" in trials.notes[0]
    with pytest.raises(RuleshiftError, match=r"looks like a WPT table, but lacks weather\. The task 'maze'"):
        read_trials(write(tmp_path, WEATHER.replace("weather", "sky")))


def test_trials_show_their_size_and_notes_but_not_their_rows(tmp_path):
    trials = read_trials(write(tmp_path))
    trials.notes = [f"<script>{number}" for number in range(12)]
    assert repr(trials) == "<Trials: doors, 4 trials of 2 participants; 12 notes>"
    assert repr(Trials()) == "<Trials: none; 0 notes>"
    page = trials._repr_html_()
    assert "<td>doors</td><td>2</td><td>2</td><td>4</td>" in "".join(page.split())
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") == 10
    assert "There are 2 more" in page
    assert len(trials.notes) == 12
