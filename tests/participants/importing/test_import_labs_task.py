"""A task that is not built in is imported by its schema alone."""

import io

import pandas as pd
import pytest
import tomlkit

from ruleshift.participants import Column, RuleshiftError, Schema, import_tables, read_trials, suggest_map

from support.lab_tables import forecasts, sorting
from support.made_up_task import SCHEMA, TABLE, install

THEIRS = """who,cue,key,win,score,wait,acc,ms,late
a,,space,,,,,,
a,L,f,yes,10,0.5,1,750,0
a,none,k,no,-5,1.25,1,1500,0
a,R,f,no,0,2,1,3000,1
"""
MAP = """task = "doors"
[columns]
participant = "who"
hint = "cue"
door = "key"
rewarded = "win"
points = "score"
delay_s = "wait"
correct = "acc"
rt_ms = "ms"
[values.hint]
l = "Left"
r = "Right"
[values.door]
f = 1
k = 3
[unanswered]
late = 1
"""


@pytest.fixture(autouse=True)
def installed(monkeypatch, tmp_path):
    install(monkeypatch, SCHEMA, broken=["broken"])
    monkeypatch.chdir(tmp_path)


def imported(folder, table, map_text):
    (folder / "theirs.csv").write_text(table)
    (folder / "map.toml").write_text(map_text)
    return import_tables("theirs.csv", "map.toml", "out.csv")


def suggested(table):
    table.to_csv("theirs.csv", index=False)
    return suggest_map("theirs.csv")


def our_table():
    return pd.read_csv(io.StringIO(TABLE), dtype=str, keep_default_na=False)


def test_a_map_gives_the_columns_and_values_and_rewards_need_not_follow_the_answers(tmp_path):
    notes = imported(tmp_path, THEIRS, MAP).notes
    trials = read_trials("out.csv").doors
    assert trials["trial"].tolist() == [1, 2, 3]
    assert trials["hint"].tolist() == ["Left", "none", "Right"]
    assert trials["door"].fillna(0).tolist() == [1, 3, 0]
    assert trials["rewarded"].tolist() == [1, 0, 0]
    assert trials["correct"].tolist() == [1, 1, 0]
    assert trials["rt_s"].fillna(0).tolist() == [0.75, 1.5, 0]
    assert notes[0] == "theirs.csv: 3 rows are trials, and 1 are not."
    assert notes[1].startswith("delay_s has a value on 1 trials without an answer.")


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ('correct = "acc"', "", r"map\.toml looks like a DOORS table, but lacks correct\."),
        ("k = 3", "k = 4", r"theirs\.csv, row 4: door is '4'; .* The map takes door from key\.$"),
        ('"doors"', '"door"', "task is 'door'; expected wcst or wpt or .*doors"),
        ('"doors"', '"broken"', "The task 'broken' has no usable SCHEMA"),
    ],
)
def test_a_wrong_map_is_refused(tmp_path, before, after, message):
    with pytest.raises(RuleshiftError, match=message):
        imported(tmp_path, THEIRS, MAP.replace(before, after))


def test_an_error_names_the_column_that_is_wrong_and_not_one_that_its_cell_spells(tmp_path):
    with pytest.raises(RuleshiftError, match=r"hint is 'points'; .* The map takes hint from cue\.$"):
        imported(tmp_path, THEIRS.replace(",L,", ",points,"), MAP)


def test_a_table_with_our_names_is_imported_by_its_suggested_map(tmp_path):
    trials = imported(tmp_path, TABLE, suggested(our_table())).doors
    assert trials["participant"].tolist() == ["p2", "p2", "p2", "p10"]
    assert trials["points"].tolist() == [10, -5, 0, 10]
    assert trials["odds1"].tolist() == [0.25, 0.25, 0.75, 0.5]
    assert trials["rt_s"].fillna(0).tolist() == [0.75, 1.5, 0, 0.25]


def test_the_suggestion_asks_about_codes_and_never_takes_the_reward_for_correct():
    table = our_table().drop(columns="correct").assign(hint=["L", "none", "Right", "L"], door=["0", "2", "", "1"])
    found = tomlkit.parse(suggested(table)).unwrap()
    assert found["columns"]["correct"] == "?"
    assert found["values"] == {"hint": {"l": "?"}, "door": {"0": "?", "1": "?", "2": "?"}}


def test_a_suggestion_for_unknown_columns_lists_the_labs_tasks_and_names_a_broken_one():
    text = suggested(pd.DataFrame({"x": [1, 2], "y": [3, 4]}))
    assert "# For doors: hint, door, rewarded, points, delay_s and correct." in text
    assert "The task 'broken' has no usable SCHEMA" in text


@pytest.mark.parametrize("table", [sorting(), forecasts().assign(choice=1)], ids=["wcst", "wpt"])
def test_no_installed_task_changes_the_suggestion_for_a_built_in_one(monkeypatch, table):
    tiny = Schema("tiny", "Tiny", [Column("choice", "The answer.", int)], answer="choice")
    install(monkeypatch, SCHEMA, tiny, broken=["broken"])
    with_others = suggested(table)
    install(monkeypatch)
    assert with_others == suggested(table)
