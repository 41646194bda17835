"""A suggested map holds what the data confirm, and a "?" for the rest."""

import numpy as np
import pandas as pd
import pytest
import tomlkit

from ruleshift.participants import RuleshiftError, import_tables, suggest_map

from support.lab_tables import forecasts, sorting

KEYS = {1: "up", 2: "down", 3: "right", 4: "left"}


@pytest.fixture
def suggested(tmp_path):
    def suggest(table):
        table.to_csv(tmp_path / "theirs.csv", index=False)
        return tomlkit.parse(suggest_map(tmp_path / "theirs.csv")).unwrap()

    return suggest


def test_the_task_is_the_column_that_names_tasks_whatever_it_is_called(suggested):
    assert suggested(forecasts().assign(task="response", condition="simple"))["columns"]["task"] == "condition"


def test_keys_are_open_unless_a_column_confirms_them(suggested):
    table = sorting().replace({"choice": KEYS})
    assert suggested(table.drop(columns="correct"))["values"]["choice"] == dict.fromkeys(KEYS.values(), "?")
    assert suggested(table)["values"]["choice"] == {key: card for card, key in KEYS.items()}


def test_chosen_features_confirm_the_keys_and_the_dimensions(suggested):
    table = sorting().drop(columns="correct")
    chosen = [row[f"image{row['choice']}"].removesuffix(".bmp").split("_") for _, row in table.iterrows()]
    table[["chosen_color", "chosen_shape"]] = chosen
    found = suggested(table.replace({"choice": KEYS}))
    assert found["dimensions"] == ["color", "shape"]
    assert found["values"]["choice"] == {key: card for card, key in KEYS.items()}


def test_species_and_dimensions_are_open(suggested):
    found = suggested(sorting())
    assert (found["constants"], found["dimensions"]) == ({"species": "?"}, ["?", "?"])


def test_keys_that_differ_between_people_are_open(tmp_path):
    sorting(0).replace({"choice": KEYS}).to_csv(tmp_path / "a.csv")
    sorting(1).replace({"choice": KEYS | {3: "left", 4: "right"}}).to_csv(tmp_path / "b.csv")
    assert set(tomlkit.parse(suggest_map(tmp_path))["values"]["choice"].values()) == {"?"}


def test_zero_is_no_answer_if_there_is_a_choice_of_the_last_card(suggested):
    table = sorting()
    table.loc[::7, ["choice", "correct"]] = 0
    assert suggested(table)["values"] == suggested(table.drop(columns="correct"))["values"] == {"choice": {"0": ""}}


def test_counting_from_zero_is_open_unless_a_column_confirms_it(suggested):
    table = sorting().eval("choice = choice - 1")
    assert suggested(table.drop(columns="correct"))["values"]["choice"] == dict.fromkeys("0123", "?")
    assert suggested(table)["values"]["choice"] == {"0": 1, "1": 2, "2": 3, "3": 4}


def test_a_labs_own_outcome_codes_are_worked_out_and_the_rest_are_open(suggested):
    table = sorting().replace({"choice": KEYS})
    table["TrialError"] = np.where(table.pop("correct"), 6, 0)  # The reverse of MonkeyLogic's usual codes.
    table.loc[::10, ["choice", "TrialError"]] = "", 3
    found = suggested(table)
    assert found["values"]["correct"] == {"6": 1, "0": 0, "3": 0}
    assert found["keep"] == {"trialerror": ["6", "0", "?"]}


def test_the_layout_with_items_from_zero_and_outcomes_in_words_is_imported(suggested, tmp_path):
    trials = sorting()
    table = pd.DataFrame({"Response": np.where(trials["correct"], "Correct", "Incorrect"), "LastRule": "STAR"})
    table = table.assign(TrialNumber=table.index, ItemChosen=(trials["choice"] - 1).astype(str), CurrentRule="RED")
    for item in range(4):
        parts = trials[f"image{item + 1}"].str.upper().str.extract("([A-Z]+)_([A-Z]+)")
        table[[f"Item{item}Color", f"Item{item}Shape"]] = parts
    table.loc[7, ["Response", "ItemChosen"]] = "NoFixation", ""
    table.loc[9, "Response"] = "Timeout"
    found = suggested(table)
    assert (found["columns"]["participant"], found["constants"]["species"]) == ("?", "?")
    found["columns"]["participant"], found["constants"]["species"] = "$file", "monkey"
    (tmp_path / "map.toml").write_text(tomlkit.dumps(found))
    imported = import_tables(tmp_path / "theirs.csv", tmp_path / "map.toml", tmp_path / "out.csv").wcst
    assert imported["choice"].fillna(0).tolist() == trials["choice"].mask(trials.index == 9, 0).drop(7).tolist()


def test_reward_is_taken_for_correct_only_if_the_answers_confirm_it(suggested):
    table = sorting().rename(columns={"correct": "reward"})
    assert suggested(table)["columns"]["correct"] == "reward"
    assert suggested(table.drop(columns="choice"))["columns"]["correct"] == "?"
    table["reward"] ^= table.index % 4 == 0
    with pytest.raises(RuleshiftError, match="Probabilistic reward is another design"):
        suggested(table)


@pytest.mark.parametrize(
    ("name", "median", "lines"),
    [
        ("rt", 0.8, {"rt_s": "rt"}),
        ("rt", 800, {"rt_ms": "rt"}),
        ("rt", 45, {"rt_s": "?"}),
        ("rt", 800_000, {"rt_s": "?"}),
        ("rt_s", 800, {"rt_s": "?"}),
    ],
)
def test_the_unit_of_time_is_open_unless_the_times_show_it(suggested, name, median, lines):
    columns = suggested(forecasts().drop(columns="rt").assign(**{name: median}))["columns"]
    assert {ours: theirs for ours, theirs in columns.items() if ours.startswith("rt")} == lines


def test_weather_codes_are_open_unless_a_column_confirms_them(suggested):
    table = forecasts()
    correct = table["response"] == table["weather"]
    table["response"] = table["response"].map({"sun": 0, "rain": 1})
    assert suggested(table)["values"] == {"response": {"0": "?", "1": "?"}}
    assert suggested(table.assign(correct=correct))["values"] == {"response": {"0": "sun", "1": "rain"}}


@pytest.mark.parametrize(
    "column", [{"status": [0, 0, 2] * 10}, {"timed_out": [0, 0, 1] * 10}, {"rt": [500, 600, -1] * 10}]
)
def test_a_column_that_may_mark_timeouts_is_asked_about(suggested, column):
    assert suggested(forecasts().assign(**column))["unanswered"] == dict.fromkeys(column, "?")


def test_practice_and_a_choice_between_like_columns_are_asked_about(suggested):
    table = sorting().assign(part=["practice"] * 10 + ["test"] * 50).rename(columns={"choice": "a.keys"})
    found = suggested(table.assign(**{"b.keys": table["a.keys"] % 2}))
    assert (found["keep"], found["columns"]["choice"]) == ({"part": "?"}, "?")


def test_odd_characters_in_their_cells_leave_the_map_valid(suggested):
    table = sorting().drop(columns="correct").replace({"choice": {1: 'a"\n', 2: "\\", 3: "\N{SNOWMAN}", 4: "\x7f#"}})
    assert len(suggested(table)["values"]["choice"]) == 4
