"""A plain Schema is enough to describe and check a task's table."""

import io
import pickle

import pandas as pd
import pytest

from ruleshift.participants import Column, RuleshiftError, Schema
from ruleshift.participants.schema import SCHEMAS, shared_column
from ruleshift.participants.storage.parsing import ColumnError

from support.made_up_task import SCHEMA, TABLE

DOOR = Column("door", "The door.", range(1, 4), may_be_empty=True)


def frame(text=TABLE):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""])


def test_each_kind_of_column_gets_its_values_and_type():
    table = SCHEMA.check(frame())
    assert table["participant"].tolist() == ["p2", "p2", "p2", "p10"]
    assert table["hint"].tolist() == ["Left", "none", "Right", "Right"]
    assert table["door"].tolist() == [1, 3, pd.NA, 2]
    assert table["points"].tolist() == [10, -5, 0, 10]
    assert table["odds1"].tolist() == [0.25, 0.25, 0.75, 0.5]
    assert table["picture"].isna().all()
    assert set(table["species"]) == {"human"}
    types = table.dtypes[["door", "rewarded", "points", "delay_s"]].astype(str)
    assert types.tolist() == ["Int64", "int64", "int64", "float64"]
    assert SCHEMA.answered(table).tolist() == [True, True, False, True]


def test_a_checked_table_passes_again_unchanged():
    table = SCHEMA.check(frame().assign(mood=["a", "b", "c", "d"]))
    assert table["mood"].tolist() == ["a", "b", "c", "d"]
    pd.testing.assert_frame_equal(SCHEMA.check(table), table)


def test_practice_and_aborted_attempts_are_set_aside_with_a_note():
    notes = []
    table = frame().assign(phase=["practice", "main", "main", "main"], trial=[1, None, 1, 1])
    assert SCHEMA.check(table, notes)["row"].tolist() == [2, 3]
    assert "1 practice trials, and 1 aborted" in notes[0]


def test_a_trial_without_an_answer_has_no_response_time():
    assert SCHEMA.check(frame().assign(rt_s=0.5))["rt_s"].isna().tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("hint", "up", "hint is 'up'; expected one of Left, Right, none"),
        ("hint", None, "hint is empty"),
        ("door", 4, "door is '4'; expected a whole number from 1 to 3"),
        ("door", 1.5, "door is '1.5'"),
        ("door", float("inf"), "door is 'inf'"),
        ("rewarded", 2, "rewarded is '2'; expected 0 or 1"),
        ("points", 0.5, "points is '0.5'; expected a whole number"),
        ("points", "2,000", "points is '2,000'; expected a whole number, without separators"),
        ("delay_s", "soon", "delay_s is 'soon'; expected a number"),
        ("odds1", "evens", "odds1 is 'evens'; expected a number"),
        ("correct", "maybe", "correct is 'maybe'"),
    ],
)
def test_a_wrong_value_is_refused_with_its_row_and_column(column, value, message):
    table = frame().astype(object)
    table.loc[1, column] = value
    with pytest.raises(ColumnError, match=f"The DataFrame, row 1: {message}") as caught:
        SCHEMA.check(table)
    assert caught.value.columns == (column,)
    assert pickle.loads(pickle.dumps(caught.value)).columns == (column,)  # as from a worker process


def test_a_table_without_a_required_column_or_without_trials_is_refused():
    with pytest.raises(RuleshiftError, match="lacks hint, correct"):
        SCHEMA.check(frame().drop(columns=["correct", "hint", "session", "odds1"]))
    with pytest.raises(RuleshiftError, match="no main trials"):
        SCHEMA.check(frame().assign(phase="practice"))


def test_trials_start_anew_only_with_a_run_key():
    columns = [Column("round", "The round.", range(1, 20)), DOOR]
    table = pd.DataFrame({"participant": "p", "round": [10, 2, 2], "trial": [1, 2, 1], "door": 1, "correct": 1})
    in_rounds = Schema("rounds", "Rounds", columns, answer="door", run_keys=("participant", "session", "round"))
    assert in_rounds.check(table)["row"].tolist() == [2, 1, 0]
    with pytest.raises(RuleshiftError, match="trial 1 of participant p, session 1 is also in"):
        Schema("rounds", "Rounds", columns, answer="door").check(table)


def test_a_subclass_adds_checks_across_columns():
    class Strict(Schema):
        def check_trials(self, trials):
            if (trials["rewarded"] != trials["correct"]).any():
                raise RuleshiftError("A prize was missed.")

    strict = Strict("strict", "Strict", SCHEMA.columns, answer="door")
    assert len(strict.check(frame().assign(rewarded=1, correct=1))) == 4
    with pytest.raises(RuleshiftError, match="A prize was missed"):
        strict.check(frame())


@pytest.mark.parametrize(
    ("task", "name", "meaning", "unit", "kind"),
    [
        ("wcst", "chosen_size", "The size of the chosen card.", "", "text"),
        ("wcst", "card12_line_style", "The line_style of card 12.", "", "text"),
        ("wpt", "look2_s", "Time in the gaze window of option 2, from the stimulus to the answer.", "s", "number"),
        ("wpt", "left_sides", "The number of sides of the left shape.", "", "whole"),
        ("wpt", "window_deg", "The side of each option's gaze window.", "deg", "number"),
    ],
)
def test_any_column_is_looked_up_by_its_name(task, name, meaning, unit, kind):
    column = SCHEMAS[task].column(name)
    assert (column.name, column.meaning, column.unit, column.kind) == (name, meaning, unit, kind)


def test_a_column_of_another_task_or_of_a_lab_is_unknown():
    assert SCHEMAS["wpt"].column("rule") is None
    assert SCHEMA.column("odds") is None
    assert shared_column("door") is None


def test_a_schema_tells_what_is_read_from_what_is_only_logged_or_exported():
    names = ["door", "odds2", "rt_s", "seed", "attempt", "reward_ml", "onset", "mood"]
    assert [name for name in names if SCHEMA.reads(name)] == names[:3]
    assert [name for name in names if SCHEMA.logs(name)] == names[:6]
    assert SCHEMAS["wcst"].logs("card4_pattern")
    assert not SCHEMAS["wcst"].logs("chosen_note")  # so that it is not exported unless it is asked for


@pytest.mark.parametrize("protocol", ["wcst-human", "wpt"])
def test_every_column_of_a_built_in_log_is_described(simulated, protocol):
    log = next(simulated(protocol, "random", trials=8).glob("data/*/*.csv"))
    schema = SCHEMAS[protocol.partition("-")[0]]
    assert [name for name in pd.read_csv(log).columns if not (schema.logs(name) and schema.column(name))] == []


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: Column("Left Shape", "", str), "lower case"),
        (lambda: Column("side", "", ["left", "right"]), "expected a tuple"),
        (lambda: Column("side", "", "left"), "expected a tuple"),
        (lambda: Column("side", "", ("left", "Left")), "different words"),
        (lambda: Column("side", "", (1, 2)), "different words"),
        (lambda: Column("side", "", range(0)), "not empty"),
        (lambda: Schema("t", "T", [DOOR, DOOR], answer="door"), "door twice"),
        (lambda: Schema("t", "T", [DOOR, Column("block", "", int)], answer="door"), "uses for every task"),
        (lambda: Schema("t", "T", [DOOR, Column("file", "", str)], answer="door"), "uses for every task"),
        (lambda: Schema("t", "T", [DOOR], answer="choice"), "expected one of its required columns: door"),
        (lambda: Schema("t", "T", [DOOR], answer="door", run_keys=["participant"]), "run_keys"),
        (lambda: Schema("t", "T", [DOOR], answer="door", run_keys=["participant", "session", "door"]), "never empty"),
    ],
)
def test_a_mistake_in_a_definition_is_refused_at_once(define, message):
    with pytest.raises(RuleshiftError, match=message):
        define()
