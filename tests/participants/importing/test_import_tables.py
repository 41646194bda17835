"""The forms in which labs keep their tables, and what a map can say about them."""

import json

import numpy as np
import pandas as pd
import pytest

from ruleshift.participants import RuleshiftError, import_tables, read_trials, suggest_map

from support.lab_tables import forecasts, sorting

CARD_MAP = """task = "wcst"
dimensions = ["color", "shape"]
[constants]
species = "human"
[columns]
participant = "$file"
rule = "rule"
choice = "choice"
card1 = "image1"
card2 = "image2"
card3 = "image3"
card4 = "image4"
"""
WEATHER_MAP = """task = "wpt"
[constants]
task = "simple"
[columns]
participant = "$file"
left_sides = "left"
right_sides = "right"
weather = "weather"
response = "response"
"""
NUMBERED_MAP = WEATHER_MAP.replace('"left"', "2").replace('"right"', "3").replace('"weather"', "4")
NUMBERED_MAP = NUMBERED_MAP.replace('"response"', "5")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import with the text of a map, from a working folder that has the empty folder raw."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "raw").mkdir()

    def run(text, paths="raw", out="out.csv"):
        (tmp_path / "map.toml").write_text(text, "utf-8")
        return import_tables(paths, "map.toml", out)

    return run


def save(table, path, **options):
    path.parent.mkdir(exist_ok=True)
    table.to_csv(path, index=False, **options)


def test_cards_may_have_one_character_a_dimension(run, tmp_path):
    table = sorting(deck={"color": list("RGBY"), "shape": list("XOKS")}, between="")
    save(table, tmp_path / "raw/p.csv")
    found = run(CARD_MAP).wcst
    assert found["correct"].tolist() == table["correct"].tolist()
    assert set(found["chosen_shape"]) == set("xoks")


@pytest.mark.parametrize(
    ("columns", "lines"),
    [
        ({"dim": "Color"}, 'rule_dimension = "dim"'),
        ({"rule": "color 1"}, ""),
        ({}, '[values.rule]\n1 = "color_1"'),
    ],
)
def test_features_that_two_dimensions_share_are_told_apart(run, tmp_path, columns, lines):
    table = sorting(deck={"color": list("1234"), "shape": list("1234")}, between="").replace(r"\.bmp", "", regex=True)
    save(table, tmp_path / "raw/p.csv")
    with pytest.raises(RuleshiftError, match="row 2: rule is '1', which is a feature of color and of shape"):
        run(CARD_MAP)
    save(table.assign(**columns), tmp_path / "raw/p.csv")
    run(CARD_MAP + lines)
    found = read_trials("out.csv").wcst
    assert set(found["rule"]) == {"color_1"}
    assert found["correct"].tolist() == table["correct"].tolist()


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("top", ["", "# Saved on Monday by the lab's own script\n", "header"])
def test_columns_are_mapped_by_number(run, tmp_path, separator, top):
    text = forecasts().to_csv(sep=separator, header=top == "header", index=False)
    (tmp_path / "raw/p.dat").write_text(top.replace("header", "") + text.replace(" ", "   "))
    (tmp_path / "raw/README.txt").write_text("These are the data.\n\nAsk Ada about anything that is unclear here.\n")
    trials = run(NUMBERED_MAP)
    assert trials.wpt["response"].tolist() == forecasts()["response"].tolist()
    assert any("Not read" in note and "README.txt" in note for note in trials.notes)


def test_a_first_trial_that_starts_with_a_spreadsheets_error_is_not_a_comment(run, tmp_path):
    save(forecasts().astype(str).replace({"trial": {"1": "#REF!"}}), tmp_path / "raw/p.csv", header=False)
    assert len(run(NUMBERED_MAP).wpt) == 30


def test_text_with_spaces_may_have_a_header_but_no_row_may_lack_a_cell(run, tmp_path):
    (tmp_path / "raw/p.txt").write_text(forecasts().to_string(index=False))
    assert len(run(WEATHER_MAP).wpt) == 30
    assert 'left_sides = "left"' in suggest_map("raw")
    save(forecasts().astype(str).replace({"trial": {"3": ""}}), tmp_path / "raw/p.txt", sep=" ", header=False)
    with pytest.raises(RuleshiftError, match="row 3: there are 5 cells, not 6"):
        run(NUMBERED_MAP)


def test_the_suggestion_for_a_table_without_a_header_lists_its_columns_by_number(tmp_path):
    save(forecasts(), tmp_path / "p.txt", sep=" ", header=False)
    assert "# Column 4: rain, sun" in suggest_map(tmp_path)


JSON_FORMS = {
    "a list": lambda first, second: json.dumps(first + second, indent=1),
    "a list a line": lambda first, second: f"{json.dumps(first)}\n{json.dumps(second)}\n",
    "an object a line": lambda first, second: "\n".join(map(json.dumps, first + second)),
    "wrapped": lambda first, second: json.dumps({"version": 7, "data": {"trials": first + second}}),
    "a key a person": lambda first, second: json.dumps({"a": first, "b": second}),
    "a wrapper a person": lambda first, second: json.dumps(
        [{"who": rows[0]["who"], "trials": [without(row, "who") for row in rows]} for rows in (first, second)]
    ),
}


def without(row, key):
    return {name: value for name, value in row.items() if name != key}


@pytest.mark.parametrize("form", JSON_FORMS)
@pytest.mark.parametrize("suffix", ["json", "txt"])
def test_json_is_read_in_each_form_and_its_numbers_are_never_ambiguous(run, tmp_path, form, suffix):
    extras = {"rt": 95.115, "stimulus": '<p>a,\n"b"</p>', "mouse": [{"x": 1}]}
    people = [
        [row | extras | {"who": name} for row in forecasts(seed).to_dict("records")] for seed, name in enumerate("ab")
    ]
    (tmp_path / f"raw/data.{suffix}").write_text(JSON_FORMS[form](*people))
    found = run(WEATHER_MAP.replace("$file", "who") + 'rt_ms = "rt"').wpt
    assert found["participant"].value_counts().to_dict() == {"a": 30, "b": 30}
    assert set(found["rt_s"]) == {0.095115}


@pytest.mark.parametrize("suffix", ["json", "txt"])
def test_json_that_was_cut_short_is_refused(run, tmp_path, suffix):
    save(forecasts(1), tmp_path / "raw/other.csv")
    (tmp_path / f"raw/p.{suffix}").write_text(forecasts().to_json(orient="records")[:-30])
    with pytest.raises(RuleshiftError, match=rf"p\.{suffix} is not valid JSON"):
        run(WEATHER_MAP)


def test_a_map_that_names_the_wrong_task_is_told_the_right_one(run, tmp_path):
    save(forecasts(), tmp_path / "raw/p.csv")
    with pytest.raises(RuleshiftError, match="task is wcst, but the columns are those of wpt"):
        run(WEATHER_MAP.replace('"wpt"', '"wcst"'))


def test_a_csv_file_is_a_table_even_if_its_title_is_json(run, tmp_path):
    (tmp_path / "raw/p.csv").write_text('{"lab": "north"}\n' + forecasts().to_csv(index=False))
    assert len(run(WEATHER_MAP).wpt) == 30


def test_another_cell_may_show_the_decimal_mark_of_milliseconds(run, tmp_path):
    save(forecasts(trials=2).assign(rt=[95.115, 612.5]), tmp_path / "raw/p.csv")
    assert run(WEATHER_MAP + 'rt_ms = "rt"').wpt["rt_s"].tolist() == [0.095115, 0.6125]


def test_a_doubled_column_is_refused_only_if_the_map_uses_it(run, tmp_path):
    save(forecasts().assign(Notes="x", notes="y"), tmp_path / "raw/p.csv")
    assert 'weather = "weather"' in suggest_map("raw")
    assert len(run(WEATHER_MAP).wpt) == 30
    with pytest.raises(RuleshiftError, match="notes appears twice"):
        run(WEATHER_MAP + 'remark = "notes"')


def test_each_sheet_is_read_or_named(run, tmp_path):
    with pd.ExcelWriter(tmp_path / "raw/all.xlsx") as workbook:
        pd.DataFrame({"about": ["Run in May"]}).to_excel(workbook, sheet_name="Info")
        for seed, name in enumerate(["p1", "p2"]):
            forecasts(seed).to_excel(workbook, sheet_name=name, index=False)
    assert 'participant = "$sheet"' in " ".join(run(WEATHER_MAP).notes)
    trials = run(WEATHER_MAP.replace("$file", "$sheet"))
    assert set(trials.wpt["participant"]) == set(pd.read_csv("out.csv")["source_sheet"]) == {"p1", "p2"}
    assert any("Not read" in note and "Info" in note for note in trials.notes)


def test_everything_in_a_folder_is_read_or_named(run, tmp_path):
    save(forecasts(0), tmp_path / "raw/a.csv")
    forecasts(1).to_excel(tmp_path / "raw/b.xlsx")
    save(forecasts(2), tmp_path / "raw/site2/c.csv")
    save(forecasts().drop(columns="response"), tmp_path / "raw/site2/conditions.csv")
    (tmp_path / "raw/d.mat").write_bytes(bytes(100))
    (tmp_path / "raw/e.dat").write_bytes(bytes(range(200)))
    trials = run(WEATHER_MAP)
    assert set(trials.wpt["participant"]) == {"a", "b", "c"}
    assert all(name in " ".join(trials.notes) for name in ("conditions.csv", "d.mat", "e.dat"))
    assert set(pd.read_csv("out.csv")["source_file"]) == {"a.csv", "b.xlsx", "site2/c.csv"}
    save(forecasts(3).drop(columns="weather"), tmp_path / "raw/f.csv")
    with pytest.raises(RuleshiftError, match=r"f\.csv has no column weather"):
        run(WEATHER_MAP)


@pytest.mark.parametrize("participant", ["$file", "who"])
@pytest.mark.parametrize("copy", [lambda table: table, lambda table: table[:15], lambda table: table.assign(seen=1)])
def test_a_copy_of_a_table_is_refused(run, tmp_path, participant, copy):
    save(forecasts().assign(who="p"), tmp_path / "raw/day1.csv")
    save(copy(forecasts().assign(who="p")), tmp_path / "raw/day1 - Copy.csv", sep=";")
    with pytest.raises(RuleshiftError, match="same trials") as error:
        run(WEATHER_MAP.replace("$file", participant))
    assert "day1.csv" in str(error.value)
    assert "day1 - Copy.csv" in str(error.value)


def test_files_of_one_name_in_two_folders_are_never_merged_silently(run, tmp_path):
    save(forecasts(0).assign(day=1), tmp_path / "raw/north/p1.csv")
    save(forecasts(1).assign(day=2), tmp_path / "raw/south/p1.csv")
    with pytest.raises(RuleshiftError, match=r"north.p1\.csv and .*south.p1\.csv would both be session p1"):
        run(WEATHER_MAP)
    assert set(run(WEATHER_MAP.replace("$file", "$path")).wpt["participant"]) == {"north/p1", "south/p1"}
    assert set(run(WEATHER_MAP + 'session = "$folder"').wpt["session"]) == {"north", "south"}
    assert "each is read as one participant: p1" in " ".join(run(WEATHER_MAP + 'session = "day"').notes)


def test_a_second_import_reads_no_earlier_output_and_overwrites_no_edited_one(run, tmp_path):
    save(forecasts().rename(columns={"left": "left_sides", "right": "right_sides"}), tmp_path / "raw/p.csv")
    text = WEATHER_MAP.replace('"left"', '"left_sides"').replace('"right"', '"right_sides"')
    for out in ("raw/first.csv", "raw/first.csv", "raw/second.csv"):
        assert len(run(text, out=out).wpt) == 30
    edited = (tmp_path / "raw/first.csv").read_text() + "my note\n"
    (tmp_path / "raw/first.csv").write_text(edited)
    with pytest.raises(RuleshiftError, match=r"first\.csv"):
        run(text, out="raw/first.csv")
    assert (tmp_path / "raw/first.csv").read_text() == edited


@pytest.mark.parametrize("paths", ["raw", ["raw/participants.csv", "raw/site/a.csv", "raw/site/b.csv"]])
def test_someone_whom_the_registry_excludes_is_not_written(run, tmp_path, paths):
    save(forecasts(0), tmp_path / "raw/site/a.csv")
    save(forecasts(1).assign(response="unreadable"), tmp_path / "raw/site/b.csv")
    (tmp_path / "raw/participants.csv").write_text("participant,excluded\na,\nb,asleep\n")
    assert "asleep" in " ".join(run(WEATHER_MAP, paths).notes)
    assert set(pd.read_csv("out.csv")["participant"]) == {"a"}


@pytest.mark.parametrize("lines", ['participant = "$path"', 'participant = "$file"\n[values.participant]\nb = "z"'])
def test_an_exclusion_holds_when_the_map_changes_the_ids(run, tmp_path, lines):
    save(forecasts(0), tmp_path / "raw/north/a.csv")
    save(forecasts(1), tmp_path / "raw/south/b.csv")
    (tmp_path / "raw/south/participants.csv").write_text("participant,excluded\nb,asleep\n")
    run(WEATHER_MAP.replace('participant = "$file"', "") + lines)
    assert set(pd.read_csv("out.csv")["source_file"]) == {"north/a.csv"}


def test_an_exclusion_that_is_part_of_a_files_name_is_refused(run, tmp_path):
    save(forecasts(), tmp_path / "raw/p02_weather_2026.csv")
    (tmp_path / "raw/participants.csv").write_text("participant,dropout\np02,yes\n")
    with pytest.raises(RuleshiftError, match="'p02' is left out, but the data have only 'p02_weather_2026'"):
        run(WEATHER_MAP)


def test_a_value_to_keep_that_no_row_has_is_named(run, tmp_path):
    save(forecasts(), tmp_path / "raw/a.csv")
    notes = run(WEATHER_MAP + '[keep]\nweather = ["sun", "rian"]').notes
    assert "Under [keep], weather lists rian, which no row has. Is it mistyped?" in notes


def test_an_impossible_time_is_named_and_not_written(run, tmp_path):
    save(forecasts().assign(rt=[0.5, 0.6, -3] * 10), tmp_path / "raw/p.csv")
    assert "Response times left out: 10" in " ".join(run(WEATHER_MAP + 'rt_s = "rt"').notes)
    assert pd.read_csv("out.csv")["rt_s"].isna().sum() == 10


def test_a_forecast_is_marked_unanswered_by_another_column(run, tmp_path):
    table = forecasts().assign(status=[0, 0, 2] * 10)
    save(table.assign(hit=table["weather"] == table["response"]), tmp_path / "raw/p.csv")
    found = run(WEATHER_MAP + 'rt_ms = "rt"\ncorrect = "hit"\n[unanswered]\nstatus = 2').wpt
    assert found["response"].isna().tolist() == found["rt_s"].isna().tolist() == [False, False, True] * 10
    assert not found["correct"][2::3].any()


def test_a_card_choice_is_marked_unanswered_by_another_column(run, tmp_path):
    save(sorting().assign(late=["", "", "x"] * 20, rt=0.5), tmp_path / "raw/p.csv")
    found = run(CARD_MAP + 'rt_s = "rt"\n[unanswered]\nlate = "*"').wcst
    for column in ("choice", "chosen_color", "rt_s"):
        assert found[column].isna().tolist() == [False, False, True] * 20
    assert not found["correct"][2::3].any()


@pytest.mark.parametrize("line", ["", 'correct = "reward"', 'correct = "correct"'])
def test_probabilistic_reward_is_refused_whatever_the_map_says_of_it(run, tmp_path, line):
    table = sorting()
    save(table.assign(reward=table["correct"] ^ (table.index % 4 == 0)), tmp_path / "raw/p.csv")
    with pytest.raises(RuleshiftError, match=r"on 15 of 60 trials\. Probabilistic reward is another design"):
        run(CARD_MAP + line)


@pytest.mark.parametrize("trials", [12, 120])
def test_the_classic_card_sorting_test_is_named(run, tmp_path, trials):
    save(sorting(trials=trials).assign(rule=["color", "shape"] * (trials // 2)), tmp_path / "raw/p.csv")
    for attempt in (lambda: run(CARD_MAP), lambda: suggest_map("raw")):
        with pytest.raises(RuleshiftError, match="classic card-sorting test"):
            attempt()


def test_the_four_cue_weather_task_is_named(run, tmp_path):
    cues = {f"cue{number}": np.arange(30) // number % 2 for number in (1, 2, 3, 4)}
    save(forecasts().drop(columns=["left", "right"]).assign(**cues), tmp_path / "raw/p.csv")
    by_cues = WEATHER_MAP.replace('"left"', '"cue1"').replace('"right"', '"cue2"')
    for attempt in (lambda: run(WEATHER_MAP), lambda: run(by_cues), lambda: suggest_map("raw")):
        with pytest.raises(RuleshiftError, match="classic four-cue weather task"):
            attempt()
