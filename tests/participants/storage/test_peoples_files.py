"""Files that people edit keep everything but the cells that we set, and a stale save loses nothing."""

import os
import stat
from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.experiments import init_study, load_study, status
from ruleshift.participants import RuleshiftError, read_trials
from ruleshift.participants.declarations import read_scores, replies, save_scores
from ruleshift.participants.storage import editing
from ruleshift.participants.storage.editing import SharedTable

from support.small_lab import REPLY, new_study, rows_of, run, run_and_kill, save_rows, set_cells

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.mark.parametrize(
    ("encoding", "note"),
    [
        ("cp1251", "Опоздал на час"),
        ("cp1250", "Przyszła późno"),
        ("shift_jis", "遅刻しました表"),
        ("mac_roman", "très fatiguée"),
        ("utf-16", "遅刻"),
        ("utf-8-sig", "=A1 & «x»"),
    ],
)
def test_enrolling_only_adds_to_the_registrys_bytes(tmp_path, encoding, note):
    study = new_study(tmp_path, "wcst-human")
    before = f'Our study\r\nParticipant ;species;source;notes;Mine;mine\r\n"p1";human;real;"{note};\nand more"; 007\r\n'
    (study / "participants.csv").write_bytes(before.encode(encoding))
    run(study, "p2")
    assert (study / "participants.csv").read_bytes() == (before + "p2;human;real;;;\r\n").encode(encoding)


def test_a_newcomer_takes_the_first_row_that_holds_only_check_boxes(tmp_path):
    study = new_study(tmp_path, "wcst-human")
    (study / "participants.csv").write_text("participant,species,source,excluded\n" + ",,,FALSE\n" * 2)
    run(study, "p1")
    assert (study / "participants.csv").read_text().splitlines()[1:] == ["p1,human,real,FALSE", ",,,FALSE"]


def test_the_registry_keeps_its_permissions_and_links(tmp_path):
    study = new_study(tmp_path / "study")
    vault = tmp_path / "vault.csv"
    (study / "participants.csv").rename(vault).chmod(0o600)
    (study / "participants.csv").symlink_to(vault)
    os.link(vault, tmp_path / "hard.csv")
    run(study, "p1")
    assert (study / "participants.csv").is_symlink()
    assert stat.S_IMODE(vault.stat().st_mode) == 0o600
    assert rows_of(tmp_path / "hard.csv")[0]["participant"] == "p1"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hard.csv", "study", "vault.csv"]


@given(st.data())
def test_setting_cells_changes_no_other_cell(tmp_path_factory, data):
    cell = st.text('aé ,;"\n=', max_size=4)
    rows = data.draw(
        st.lists(st.fixed_dictionaries({"id": st.just("x"), "a": cell, "b": cell}), min_size=1, max_size=4)
    )
    path = tmp_path_factory.mktemp("table") / "t.csv"
    save_rows(path, rows, data.draw(st.sampled_from(["plain", "french"])))
    table = SharedTable(path, ["id"], used=bool)
    place = data.draw(st.integers(2, len(rows) + 2)), data.draw(st.sampled_from(["a", "b", "new"]))
    expected = table.cells.copy()
    expected.loc[place] = value = "v" + data.draw(cell)
    table.set_cells({place: value})
    assert SharedTable(path, ["id"], used=bool).cells.to_dict() == expected.fillna("").to_dict()


def test_a_write_that_fails_half_way_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("id,a\nx,\n")
    put = editing._write_whole

    def disk_fills(file, content):
        put(file, content[:7] if b"new" in content else content)
        if b"new" in content:
            raise OSError(28, "No space left on device")

    with patch.object(editing, "_write_whole", disk_fills), pytest.raises(RuleshiftError, match="No space"):
        SharedTable(path, ["id"], used=bool).set_cells({(2, "a"): "new"})
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"t.csv": "id,a\nx,\n"}


def test_a_stale_save_loses_no_one_and_allocation_stays_balanced(tmp_path):
    study = new_study(tmp_path, trials=1)
    run(study, "p1")
    stale = (study / "participants.csv").read_bytes()
    conditions = [run(study, name).record["conditions"] for name in ("p2", "p3")]
    (study / "participants.csv").write_bytes(stale)
    found = status(study)
    assert found.balance["enrolled"].sum() == 3
    assert found.notes == ["participants.csv has no row for p2, p3. Their records stand in for it."]
    assert read_trials(study, group="tasks").wpt["group"].notna().all()
    for name in ("p4", "p5", "p6"):
        run(study, name)
    rows = rows_of(study / "participants.csv")
    assert [{factor: row[factor] for factor in ("schedule", "tasks")} for row in rows[1:3]] == conditions
    assert list(Counter((row["schedule"], row["tasks"]) for row in rows).values()) == [1] * 6


def test_a_registry_that_cannot_be_written_keeps_no_one_waiting(tmp_path):
    study = new_study(tmp_path, trials=1)
    with patch.object(editing, "_overwrite", side_effect=PermissionError(13, "Permission denied")):
        log = run(study, "p1")
    assert "open in a spreadsheet" in log.warned[0]
    run(study, "p2")
    assert [row["participant"] for row in rows_of(study / "participants.csv")] == ["p1", "p2"]


def test_a_condition_that_was_changed_after_a_session_is_refused_until_that_is_excluded(tmp_path):
    study = new_study(tmp_path, trials=1, sessions=2)
    set_cells(study, "p1", schedule="mixed")
    run(study, "p1")
    set_cells(study, "p1", schedule="uniform")
    with pytest.raises(RuleshiftError, match="schedule is 'uniform', but p1 has had a session with 'mixed'"):
        run(study, "p1")
    set_cells(study, "p1", excluded_sessions="1: wrong schedule")
    assert run(study, "p1").record["conditions"]["schedule"] == "uniform"


def test_scoring_keeps_a_second_raters_column_and_unscored_rows(tmp_path):
    study = new_study(tmp_path)
    run(study, "p1")
    before = "Log;Task;Declared;second_rater\r\np1_wpt_1;simple;;=1+0\r\n;;;a remark\r\n"
    (study / "declarations.csv").write_bytes(before.encode())
    save_scores(study, {("p1_wpt_1", "simple"): 1, ("p1_wpt_1", "complex"): 0})
    after = before.replace("simple;;", "simple;1;") + "p1_wpt_1;complex;0;\r\n"
    assert (study / "declarations.csv").read_bytes() == after.encode()


@pytest.mark.slow
@pytest.mark.parametrize("scored", ["by the command", "by hand", "while it is finished"])
def test_the_score_of_a_half_typed_reply_does_not_stand_for_the_whole_one(tmp_path, scored):
    study = new_study(tmp_path, tasks=["simple"])
    run_and_kill(study, "p1", lambda person: person.reply_shown == "equal s")
    (half,) = replies(study)
    assert half.text == "equal s"
    if scored == "by hand":
        (study / "declarations.csv").write_text("log,task,declared\np1_wpt_1,simple,0\n")
    elif scored == "by the command":
        save_scores(study, {half[:2]: 0})
        assert read_scores(study) == {half[:2]: 0}
    run(study, "p1", resume=True)
    if scored == "while it is finished":
        save_scores(study, {half[:2]: 0}, shown=[half])

    trials = read_trials(study)
    assert trials.wpt["declared"].isna().all()
    assert any("changed after it was scored" in note for note in trials.notes)
    assert [reply.text for reply in replies(study)] == [REPLY]
    save_scores(study, {half[:2]: 1})
    assert read_trials(study).wpt["declared"].eq(1).all()


@pytest.mark.parametrize("line", ["distance cm 85", "viewing distance is 85 cm", "distnce cm 85", "Screen number two"])
def test_a_try_at_a_setting_is_not_dropped_as_a_title(tmp_path, line):
    init_study(tmp_path, "wpt")
    rig = (tmp_path / "rig.toml").read_text()
    (tmp_path / "rig.toml").write_text(f"Our rig, spring 2026\nScreen in room 2\n{rig}")
    assert load_study(tmp_path).rig.screen.distance_cm == 60
    (tmp_path / "rig.toml").write_text(f"{line}\n{rig}")
    with pytest.raises(RuleshiftError, match=r"rig\.toml is not valid TOML.*line 1"):
        load_study(tmp_path)


def test_a_typed_value_that_could_be_two_numbers_is_refused(tmp_path):
    init_study(tmp_path, "wcst-human")
    assert load_study(tmp_path, {"iti_s": "0,5"}).settings.timing.iti_s == 0.5
    with pytest.raises(RuleshiftError, match="iti_s: 1,3 could be two numbers or one"):
        load_study(tmp_path, {"iti_s": "1,3"})
    (tmp_path / "study.toml").write_text('protocol = "wcst-human"\ntrials = 5\nTrials = 6\n')
    with pytest.raises(RuleshiftError, match="trials is set twice"):
        load_study(tmp_path)
