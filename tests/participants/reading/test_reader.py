import json
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.participants import RuleshiftError, read_trials
from ruleshift.participants.reading.reader import read_task
from ruleshift.participants.wcst.features import features

WCST = """participant,species,session,trial,rule,chosen_color,chosen_shape,correct,rt_s
0506,human,1,1,red,red,star,1,0.5
0506,human,1,2,red,blue,ring,0,1.25
0506,human,1,3,red,,,0,
Zoë,monkey,2,1,star,blue,star,1,0.75
NA,human,10,1,ring,red,star,0,2.0
"""
WPT = """participant,task,trial,left_sides,right_sides,weather,response,correct
s1,simple,1,3,3,sun,sun,1
s1,simple,2,4,7,rain,,0
"""
HEADER, *ROWS = WCST.splitlines()


def read(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_trials(tmp_path / name)


def values(table):
    return table.drop(columns=["file", "row"])


def test_ids_stay_text_and_empty_cells_mean_none(tmp_path):
    table = read(tmp_path, WCST).wcst
    assert table["participant"].tolist() == ["0506"] * 3 + ["NA", "Zoë"]
    assert table["chosen_color"].isna().tolist() == [False, False, True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        WCST.replace(",", ";").replace(".", ","),
        WCST.replace(",", "\t").encode("utf-16"),
        WCST.replace("\n", "\r\n").encode("utf-8-sig"),
        WCST.encode("cp1252"),
        WCST.replace(",", " , "),
        WCST.replace("chosen_color", "Chosen Color").replace("trial", "TRIAL").replace("red", "Red"),
        WCST.replace(",1,0.", ",TRUE,0.").replace(",,,0", ",NA,n/a,false"),
        WCST.replace("human,1,", "human,1.0,"),
        WCST.rstrip(),
        '"Pilot data, 2026\n\n' + WCST.replace("\nZoë", "\n\n,,,,,,,,\nZoë"),
        "\n".join([HEADER, *reversed(ROWS)]),
        "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
        "\n".join([HEADER, *(row + "," for row in ROWS)]),
    ],
    ids=range(13),
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, content):
    pd.testing.assert_frame_equal(values(read(tmp_path, content).wcst), values(read(tmp_path, WCST).wcst))


def test_an_excel_workbook_reads_like_its_csv(tmp_path):
    clean = read(tmp_path, WPT).wpt
    pd.read_csv(tmp_path / "t.csv").to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    pd.testing.assert_frame_equal(values(read_trials(tmp_path / "t.xlsx").wpt), values(clean))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WCST.replace("rule", "target"), "t.csv looks like a WCST table, but lacks rule"),
        (WCST.replace("rt_s", "rule"), "the column rule appears twice"),
        ("a,b\n1,2\n", "no header row that names the columns participant, trial"),
        (HEADER, "no trials"),
        (WCST.replace("monkey", "rat"), "t.csv, row 5: species is 'rat'; expected one of human, monkey"),
        ("Title\n\n" + WCST.replace("ring,0", "ring,2"), "row 5: correct is '2'; expected 0 or 1"),
        (WCST.replace("ring,0", "ring,1"), "row 3: correct is 1, but the rule 'red' was not chosen"),
        (WCST.replace("1,3,red", "1,2,red"), "row 4: trial 2 of participant 0506, session 1 is also in .*row 3"),
        (WCST.replace("1,3,red", "1,5,red"), "row 4: the trials .* jump from 2 to 5"),
        (WCST.replace("blue,ring", "blue,"), "row 3: some chosen features"),
        (WCST.replace("blue,ring", "blue,blue"), "row 3: two dimensions"),
        (WCST.replace("NA,", "zoë,"), "row 6: participant is 'zoë' here, and 'Zoë' elsewhere"),
        (WCST.replace("monkey,2", "monkey,#REF!"), "row 5: session is .#REF!."),
        (WCST.replace("1.25", "1,25"), "row 3: there are more cells"),
        (WPT.replace("4,7", "4,8"), "row 3: right_sides is '8'; expected a whole number from 3 to 7"),
        (WPT.replace("sun,sun", "rain,sun"), "row 2: correct is 1, but the response is sun and the weather rain"),
    ],
    ids=range(16),
)
def test_a_bad_table_is_refused_with_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(RuleshiftError, match=message):
        read(tmp_path, content)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(600_000_000)
    with pytest.raises(RuleshiftError, match="limit is 500 MB"):
        read_trials(tmp_path / "t.csv")


@pytest.fixture(scope="module")
def log(simulated):
    return next(simulated("wcst-human", "wsls", trials=8).glob("data/*/*.csv"))


@pytest.mark.slow
@given(st.data())
def test_a_log_cut_at_any_byte_loses_only_its_last_line(log, tmp_path_factory, data):
    content = log.read_bytes().replace(b"wsls", "猿".encode())
    cut = content[: data.draw(st.integers(content.index(b"main,2"), len(content)))]
    whole_rows = cut[: cut.rindex(b"\n")].count(b",main,")
    lacks_only_last_cell = cut.rpartition(b"\n")[2].count(b",") == content.partition(b"\n")[0].count(b",")
    assert len(read(tmp_path_factory.mktemp("cut"), cut).wcst) == whole_rows + lacks_only_last_cell


def copy_as(log, study, participant, source):
    folder = study / "data" / participant
    folder.mkdir(parents=True)
    (folder / "x.csv").write_text(log.read_text().replace("wsls-001", participant).replace("simulated", source))
    record = json.loads(log.with_suffix(".json").read_text()) | {"participant": participant, "source": source}
    (folder / "x.json").write_text(json.dumps(record))
    (study / "study.toml").touch()
    return folder / "x.csv"


def test_pilots_and_simulations_stay_out_of_a_real_study_unless_asked_for(log, tmp_path):
    logs = {source: copy_as(log, tmp_path, source, source) for source in ("real", "pilot", "simulated")}

    def read_sources(*args, **kwargs):
        return set(read_trials(*args, **kwargs).wcst["source"])

    assert read_sources(tmp_path) == {"real"}
    assert read_sources(tmp_path, pilots=True) == {"real", "pilot"}
    assert read_sources([tmp_path, logs["simulated"], logs["real"]]) == {"real", "simulated"}
    assert sum("left out" in note for note in read_trials(tmp_path).notes) == 2


def test_an_id_that_a_spreadsheet_stripped_of_zeros_is_restored_from_the_record(log, tmp_path):
    path = copy_as(log, tmp_path, "0506", "real")
    pd.read_csv(path).to_csv(path, index=False)
    assert set(read_trials(tmp_path).wcst["participant"]) == {"0506"}


def test_a_record_from_a_later_version_is_refused(log, tmp_path):
    record = copy_as(log, tmp_path, "p", "real").with_suffix(".json")
    record.write_text(record.read_text().replace('"ruleshift_format": 1', '"ruleshift_format": 2'))
    with pytest.raises(RuleshiftError, match="Upgrade ruleshift"):
        read_trials(tmp_path)


def test_agents_of_the_same_name_in_two_studies_stay_apart(log, simulated):
    studies = [log.parents[2], simulated("wcst-human", "wsls", trials=8, seed=2)]
    assert read_trials(studies).wcst["participant"].nunique() == 2


def test_each_participant_keeps_the_features_of_their_own_task(log, tmp_path):
    read(tmp_path, WCST)
    table = read_trials([log, tmp_path / "t.csv"]).wcst
    assert features(table[table["participant"] == "0506"]) == {"color": ["blue", "red"], "shape": ["ring", "star"]}
    assert [len(names) for names in features(table[table["participant"] == "wsls-001"]).values()] == [4, 4, 4]


@pytest.mark.parametrize("name", ["刘洋", "Zoë", "Ольга", "Ã©x"])
def test_utf8_is_never_mistaken_for_another_encoding(tmp_path, name):
    assert set(read(tmp_path, WPT.replace("s1", name)).wpt["participant"]) == {name}


@pytest.fixture(scope="module")
def long_log(simulated):
    return pd.read_csv(next(simulated("wcst-human", "wsls", practice_trials=0).glob("data/*/*.csv")))


def without_cards(table):
    return table.drop(columns=table.filter(regex="^card").columns)


@pytest.mark.parametrize("prepare", [pd.DataFrame.copy, without_cards])
def test_a_mistyped_feature_is_refused_and_not_modelled(long_log, tmp_path, prepare):
    table = prepare(long_log)
    table.loc[7, "chosen_color"] = "rde"
    with pytest.raises(RuleshiftError, match="row 9: chosen_color is 'rde'"):
        read(tmp_path, table.to_csv(index=False))


def test_a_choice_that_contradicts_the_cards_is_refused(long_log, tmp_path):
    with pytest.raises(RuleshiftError, match=r"choice is \d, but that card"):
        read(tmp_path, long_log.assign(choice=5 - long_log["choice"]).to_csv(index=False))


@pytest.mark.parametrize("prepare", [pd.DataFrame.copy, without_cards])
def test_the_chosen_position_is_not_a_dimension(long_log, tmp_path, prepare):
    trials = read(tmp_path, prepare(long_log).assign(chosen_position=long_log["choice"]).to_csv(index=False))
    assert list(features(trials.wcst)) == ["color", "shape", "pattern"]


def test_a_feature_may_be_called_none(tmp_path):
    table = read(tmp_path, WCST.replace("star", "none").replace(",,,0", ",None,None,0")).wcst
    assert table["chosen_shape"].astype(object).fillna("").tolist() == ["none", "ring", "", "none", "none"]


def test_lost_rows_and_lost_logs_are_reported(log, tmp_path):
    cut = copy_as(log, tmp_path, "cut", "real")
    gone = copy_as(log, tmp_path, "gone", "real")
    cut.write_text("".join(cut.read_text().splitlines(keepends=True)[:-3]))
    gone.unlink()
    notes = " ".join(read_trials(tmp_path).notes)
    assert "has 5 trials, but its session wrote 8" in notes
    assert "is missing, though its record is there" in notes


def test_a_pilot_is_not_merged_with_the_same_persons_real_session(log, tmp_path):
    real = copy_as(log, tmp_path / "a", "p", "real")
    pilot = copy_as(log, tmp_path / "b", "p", "pilot")
    assert set(read_trials([real, pilot]).wcst["participant"]) == {"p", "p (pilot)"}


def test_a_table_that_is_assigned_to_its_attribute_is_the_one_that_is_analysed(simulated):
    trials = read_trials(simulated("wcst-human", "wsls", participants=2, trials=10))
    trials.wcst = trials.wcst.query("participant == 'wsls-002'")
    assert set(read_task(trials, "wcst")[0]["participant"]) == {"wsls-002"}
    trials.wcst = trials.wcst[:0]
    assert trials.tables == {}


def test_an_unreadable_list_of_participants_above_a_study_is_only_noted(tmp_path, simulated):
    shutil.copytree(simulated("wcst-human", "wsls", trials=10), tmp_path / "study")
    (tmp_path / "participants.xls").write_text("about something else")
    trials = read_trials(tmp_path / "study")
    assert len(trials.wcst) == 10
    assert any("participants.xls" in note for note in trials.notes)


def test_a_dataframe_in_place_of_paths_is_refused_by_name():
    with pytest.raises(RuleshiftError, match="not a DataFrame"):
        read_trials(pd.DataFrame({"participant": ["p1"]}))
