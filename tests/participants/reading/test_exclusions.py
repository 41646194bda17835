"""One gate: an exclusion holds however the trials are named, and an unclear cell is refused."""

import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.analysis import analyze_wpt, power
from ruleshift.analysis.live.watcher import Watcher
from ruleshift.experiments import status
from ruleshift.participants import RuleshiftError, export, read_trials
from ruleshift.participants.declarations import replies
from ruleshift.participants.registry.exclusions import sessions_left_out
from ruleshift.participants.registry.participants_csv import Registry

from support.small_lab import contents, copy_log, new_study, run, set_cells


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = new_study(tmp_path_factory.mktemp("exclusions") / "study", sessions=3)
    run(study, "p02", pilot=True)
    for name in ("p01", "p01", "p01", "p02"):
        run(study, name)
    return study


@pytest.fixture
def study(original, tmp_path):
    study = shutil.copytree(original, tmp_path / "study")
    set_cells(study, "p02", dropout="withdrew consent", sex="f", age="41")
    return study


def people(*paths, **options):
    return set(read_trials(paths, **options).wpt["participant"])


def log_of(study, name, session=1):
    return study / "data" / name / f"{name}_wpt_{session}.csv"


@pytest.mark.slow
@pytest.mark.parametrize(
    "spoil",
    [
        lambda log: log.with_suffix(".json").write_text(""),
        lambda log: log.with_suffix(".json").write_text('{"ruleshift_format": 1, '),
        lambda log: log.with_suffix(".json").unlink(),
        lambda log: log.write_text("not a log"),
        copy_log,
        lambda log: copy_log(log, log.parents[1] / "p01" / "rows.csv"),
        lambda log: pd.read_csv(log).to_excel(log.parents[1] / "backup.xlsx", index=False),
    ],
    ids=["empty record", "torn record", "no record", "damaged log", "copy", "misfiled copy", "workbook"],
)
def test_a_dropout_stays_out_whatever_has_become_of_their_files(study, spoil):
    spoil(log_of(study, "p02"))
    trials = read_trials(study, pilots=True)
    assert set(trials.wpt["participant"]) == {"p01"}
    assert trials.notes.count("p02 is left out (dropout: withdrew consent).") == 1


@pytest.mark.parametrize("pattern", ["data/*/*_1.csv", "data/*", "data", "data/p0[12]/*[pw][it]*.csv", ".."])
def test_a_dropout_stays_out_however_the_files_are_named(study, pattern):
    assert people(*study.glob(pattern), pilots=True) == {"p01"}


def test_a_copy_outside_the_study_is_left_out_with_its_record_or_beside_the_study(study, tmp_path):
    copy = copy_log(log_of(study, "p02"), tmp_path / "desk.csv")
    trials = read_trials([study, copy])
    assert set(trials.wpt["participant"]) == {"p01"}
    assert any("also holds for p02 in desk.csv" in note for note in trials.notes)

    home = new_study(tmp_path / "home")
    log = run(home, "p9").path
    set_cells(home, "p9", excluded="yes")
    for path in (log, log.with_suffix(".json")):
        shutil.copy(path, tmp_path)
    with pytest.raises(RuleshiftError, match=r"no trials.*p9 is left out"):
        read_trials(tmp_path / log.name)


@pytest.mark.parametrize("in_reach", [True, False])
def test_a_log_that_was_copied_into_another_study_stays_its_own_studys(study, tmp_path, in_reach):
    site = new_study(tmp_path / "site", seed=2)
    for name in ("p01", "p07"):
        run(site, name)
    shutil.copytree(site / "data", study / "data" / "from the site")
    set_cells(site, "p07", dropout="yes")
    if not in_reach:
        site.rename(tmp_path / "elsewhere")
    found = people(study)
    assert (len([name for name in found if name.endswith("/p01")]), "p07" in found) == (2, not in_reach)


def test_a_registry_above_a_study_applies_but_not_another_studys(study):
    (study.parent / "participants.csv").write_text("participant,excluded\np01,yes\n")
    inner = new_study(study / "pilot study", seed=2)
    run(inner, "p02")
    assert people(inner) == {"p02"}
    with pytest.raises(
        RuleshiftError, match=r"no trials.*exclusions in .*participants\.csv apply too.*p01 is left out"
    ):
        read_trials(study)


def test_an_id_in_another_form_is_left_out_refused_or_at_least_noted(original, study, tmp_path):
    table = read_trials(original).wpt
    table.assign(participant="study/" + table["participant"]).to_csv(study / "all.csv", index=False)
    assert people(study / "all.csv") == {"study/p01"}
    table.assign(participant=table["participant"] + "_wpt_2026").to_csv(tmp_path / "all.csv", index=False)
    (tmp_path / "participants.csv").write_text("participant,excluded\np02,yes\n")
    with pytest.raises(RuleshiftError, match="'p02' is left out, but the data have only 'p02_wpt_2026'"):
        read_trials(tmp_path / "all.csv")
    (tmp_path / "participants.csv").write_text("participant,excluded\nJB,yes\n")
    assert "leaves out JB, but these data have no such ID" in " ".join(read_trials(tmp_path / "all.csv").notes)


@pytest.mark.parametrize("place", ["all.csv", "site/all.csv"])
def test_a_bare_table_answers_to_the_registry_beside_or_above_it(original, tmp_path, place):
    (tmp_path / "site").mkdir()
    read_trials(original).wpt.drop(columns=["file", "row"]).to_csv(tmp_path / place, index=False)
    (tmp_path / "Participants.CSV").write_text("Participant;Excluded;Excluded sessions\nP02;oui;\np01;;2: asleep\n")
    for given_path in (tmp_path, tmp_path / place):
        sessions = read_trials(given_path).wpt[["participant", "session"]].drop_duplicates()
        assert sessions.values.tolist() == [["p01", "1"], ["p01", "3"]]


@pytest.mark.parametrize("kind", ["bids", "nwb"])
@pytest.mark.filterwarnings("ignore")
def test_someone_who_withdrew_is_in_no_archive_not_even_by_their_pilot(study, tmp_path, kind):
    export(study, kind, tmp_path / "out", pilots=True, free_text=True)
    assert not [name for name, content in contents(tmp_path / "out").items() if b"p02" in name.encode() + content]


def test_an_export_that_lies_in_the_study_answers_to_later_exclusions(study):
    set_cells(study, "p02", dropout="")
    export(study, "bids", study / "bids")
    set_cells(study, "p02", dropout="yes")
    assert people(study / "bids") == {"p01"}


def test_scoring_the_live_page_and_planning_pass_the_gate_too(study):
    assert {reply.log[:3] for reply in replies(study)} == {"p01"}
    log_of(study, "p02").with_suffix(".json").touch()  # now the newest
    with ThreadPoolExecutor(1) as background:
        assert Watcher(study, background).board.feed.record["participant"] == "p01"
        with pytest.raises(RuleshiftError, match="not shown: p02 is left out"):
            Watcher(log_of(study, "p02"), background)
    table = power(study, agents=study, against="random", participants=3, trials=10, studies=1)
    for notes in (table.attrs["notes"], analyze_wpt(study).notes):
        assert "p02 is left out (dropout: withdrew consent)." in notes


def test_a_namesake_in_another_study_is_left_out_only_as_the_same_person(study, tmp_path):
    other = new_study(tmp_path / "other")
    run(other, "p02")
    assert people(study, other) == {"p01", "p02"}
    assert any("add --same-people" in note for note in read_trials([study, other]).notes)
    assert people(study, other, same_people=True) == {"p01"}


def test_an_excluded_session_of_the_same_person_is_only_that_studys(study, tmp_path):
    set_cells(study, "p01", excluded_sessions="1-3: asleep")
    other = new_study(tmp_path / "other")
    run(other, "p01")
    assert read_trials([study, other], same_people=True).wpt["session"].unique().tolist() == ["1"]


def test_a_note_beside_a_log_and_another_list_above_the_study_are_only_named(study):
    (study / "data/p01/p01_wpt_1_notes.txt").write_text("Was late.")
    (study.parent / "participants.csv").write_text("Subject,email,dropout\n")
    assert sum(note.startswith("Not read") for note in read_trials(study).notes) == 2


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["FAUX", "non", "Nein", "FALSCH", "no.", "ЛОЖЬ", "いいえ", "0", "-", "n/a"])
def test_no_in_any_language_keeps_a_participant(study, cell):
    set_cells(study, "p02", dropout=cell, excluded=cell, excluded_sessions=cell)
    assert people(study) == {"p01", "p02"}


@pytest.mark.parametrize("cell", ["VRAI", "ja", "x", "no show", "not eligible", "ill", "2026-03-01", "non compliant"])
def test_yes_or_a_reason_leaves_a_participant_out(study, cell):
    set_cells(study, "p02", dropout=cell)
    assert people(study) == {"p01"}


@pytest.mark.parametrize(
    "cell",
    [
        "?",
        "maybe",
        "yes?",
        "#N/A",
        "#REF!",
        "=IF(A2>1,1,0)",
        "2",
        "ok",
        "keep",
        "no, but late",
        "not excluded",
        "session 2",
        *("no issues", "included in analysis", "not applicable"),
        *("0 - no", "did not drop out", "enrolled", "not sure", "under review", "yes/no", "S2", "second session only"),
    ],
)
def test_a_cell_that_could_mean_either_is_refused_by_name(study, cell):
    set_cells(study, "p02", dropout="", excluded=cell)
    for command in (read_trials, status, replies):
        with pytest.raises(RuleshiftError, match=r"participants\.csv, row 3, excluded is"):
            command(study)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1: asleep, 3: drift", {"1": "asleep", "3": "drift"}),
        ("1: asleep\n3: drift", {"1": "asleep", "3": "drift"}),
        ("1: asleep. 2, 3: drift;", {"1": "asleep", "2": "drift", "3": "drift"}),
        ("1 (asleep), 3 (drift)", {"1": "asleep", "3": "drift"}),
        ("Session 1 - asleep; session 3 drift", {"1": "asleep", "3": "drift"}),
        ("1 and 3", dict.fromkeys("13", "no reason given")),
        ("1-3: ill", dict.fromkeys("123", "ill")),
        ("2.0", {"2": "no reason given"}),
        ("pilot1: test", {"pilot1": "test"}),
        ("1: woke 3 times, left at 2:30 after trial 2", {"1": "woke 3 times, left at 2:30 after trial 2"}),
        ("1: 40 lost", {"1": "40 lost"}),
    ],
)
def test_excluded_sessions_as_people_type_them(cell, expected):
    assert sessions_left_out(cell, {"1", "2", "3", "pilot1"}) == expected


@pytest.mark.parametrize(
    "cell",
    [
        "1: asleep 3: drift",
        "1: asleep, and 3",
        "1: asleep, 3",
        "1.3",
        "1:3",
        "1 to 3",
        "1 3",
        "3-1",
        "yes",
        "2?",
        "1: ok; 2: asleep",
        "1: drift; 2 trials lost",
        "1: asleep; 3 timeouts in a row",
    ],
)
def test_a_list_of_sessions_that_is_not_certain_is_refused_by_name(study, cell):
    set_cells(study, "p01", excluded_sessions=cell)
    with pytest.raises(RuleshiftError, match="row 2, excluded_sessions"):
        read_trials(study)


@given(st.data())
def test_a_session_that_is_listed_is_never_read(data):
    listed = data.draw(st.lists(st.sampled_from("12345"), min_size=1, unique=True))
    reasons = st.sampled_from(["", ": asleep", " (drift)", " - ill", ":late, tired", " noise"])
    joints = st.sampled_from(["; ", ";", ", ", "\n", " ", ". ", " and ", " / "])
    cell = "".join(session + data.draw(reasons) + data.draw(joints) for session in listed)
    try:
        assert set(sessions_left_out(cell, set("12345"))) == set(listed)
    except ValueError as refusal:
        assert "sessions with their reasons" in str(refusal)  # noqa: PT017


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("p01", {"Exclude": "yes"}, "exclude is 'yes', but p01 would be analysed"),
        ("p01", {"Drop-out": "moved"}, "drop_out is 'moved'"),
        ("p01", {"Excluded (y/n)": "y"}, "would be analysed"),
        ("p01", {"Consent withdrawn": "yes"}, "would be analysed"),
        ("p1", {"excluded": "yes"}, "'p1' is left out, but the data have only 'p01'"),
        ("P01", {"excluded": "yes"}, "'P01' is left out, but the data have only 'p01'"),
        ("", {"excluded": "yes"}, "row 4 leaves something out, but has no participant"),
    ],
)
def test_an_exclusion_in_the_wrong_column_or_row_is_refused(study, name, cells, message):
    set_cells(study, name, **cells)
    for command in (read_trials, replies):
        with pytest.raises(RuleshiftError, match=message):
            command(study)


def test_a_registry_in_a_format_that_is_not_read_is_refused(study):
    (study / "participants.csv").rename(study / "participants.ods")
    with pytest.raises(RuleshiftError, match=r"participants\.ods cannot be read, and may exclude someone"):
        read_trials(study)


def as_workbook(study, change=lambda book: None):
    table = pd.read_csv(study / "participants.csv", dtype=str).assign(dropout=None)
    path = study / "participants.xlsx"
    table.to_excel(path, index=False)
    (study / "participants.csv").unlink()
    book = openpyxl.load_workbook(path)
    change(book)
    book.save(path)
    return path


def excluded_cell(book, row):
    return book.active.cell(row, [cell.value for cell in book.active[1]].index("excluded") + 1)


def test_a_formula_keeps_its_value_and_its_exclusion_when_someone_else_is_enrolled(study):
    def add_formula_and_chart(book):
        excluded_cell(book, 3).value = '=IF(G3>40,"yes","")'
        book.active.add_chart(openpyxl.chart.BarChart(), "P1")

    path = as_workbook(study, add_formula_and_chart)
    with pytest.raises(RuleshiftError, match=r"row 3, excluded is '=IF.*give the formula a value"):
        read_trials(study)
    with zipfile.ZipFile(path) as book:  # as a spreadsheet saves it
        before = {name: book.read(name) for name in book.namelist()}
    sheet = before.pop("xl/worksheets/sheet1.xml").replace(b'"><f>', b'" t="str"><f>')
    with zipfile.ZipFile(path, "w") as book:
        book.writestr(
            "xl/worksheets/sheet1.xml", sheet.replace(b"<v></v>", b"<v>yes</v>").replace(b"<v />", b"<v>yes</v>")
        )
        for name, content in before.items():
            book.writestr(name, content)

    run(study, "p03")
    assert people(study) == {"p01", "p03"}
    assert list(Registry(study).entries) == ["p01", "p02", "p03"]
    assert excluded_cell(openpyxl.load_workbook(path), 3).value == '=IF(G3>40,"yes","")'
    with zipfile.ZipFile(path) as book:
        assert {name: book.read(name) for name in before} == before


def test_a_merged_cell_excludes_each_of_its_rows(study):
    def merge(book):
        cell = excluded_cell(book, 2)
        cell.value = "yes"
        book.active.merge_cells(f"{cell.coordinate}:{cell.column_letter}3")

    as_workbook(study, merge)
    assert list(Registry(study).left_out) == ["p01", "p02"]


def test_exclusions_on_another_sheet_are_refused(study):
    as_workbook(study, lambda book: book.create_sheet("Dropouts").append(["p02"]))
    with pytest.raises(RuleshiftError, match="exclusions on the sheet Dropouts"):
        read_trials(study)
