import subprocess
import sys
from collections import Counter
from itertools import count

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.experiments import check, init_study, load_study, run, simulate, status
from ruleshift.participants import RuleshiftError, read_trials
from ruleshift.participants.registry.enrolment import Enrolment
from ruleshift.participants.sessions.ids import check_id
from ruleshift.participants.sessions.log import SessionLog

from support.registries import edit


def enrol(study, name):
    enrolment = Enrolment(study.folder, study.cells)
    entries = enrolment.allocate([enrolment.check(name, "real")], "human", "real", 1)
    enrolment.save(entries)
    return entries[0]


@pytest.mark.parametrize(
    ("typed", "stored"), [(" p01 ", "p01"), ("0506", "0506"), ("Zoe\u0308", "Zoë"), ("猿_1", "猿_1"), ("राम", "राम")]
)
def test_an_id_is_trimmed_text(typed, stored):
    assert check_id(typed) == stored


@pytest.mark.parametrize("typed", ["", " ", "../x", "a/b", "a\\b", "=1+1", "-a", "a b", "a,b", "p1.", "NUL", "x" * 41])
def test_an_unsafe_id_is_refused(typed):
    with pytest.raises(RuleshiftError, match="participant ID"):
        check_id(typed)


@given(st.text(st.sampled_from("ab0./\\=:* \n"), max_size=4))
def test_an_accepted_id_is_one_plain_folder_name(typed):
    try:
        name = check_id(typed)
    except RuleshiftError:
        return
    assert name == typed.strip()
    assert name[0].isalnum()
    assert not set(name) & set("/\\=:* \n")


@pytest.mark.parametrize(("first", "second"), [("p01", "P01"), ("0506", "506")])
def test_ids_that_a_disk_or_spreadsheet_would_confuse_cannot_both_exist(tmp_path, first, second):
    enrol(init_study(tmp_path, "wpt"), first)
    with pytest.raises(RuleshiftError, match=f"differs from the existing '{first}'"):
        run(tmp_path, second)


def test_conditions_are_balanced_as_people_arrive_and_stay_with_them(tmp_path):
    study = init_study(tmp_path, "wpt")
    entries = [enrol(study, f"p{number}") for number in range(12)]
    assert list(Counter((entry["schedule"], entry["tasks"]) for entry in entries).values()) == [2] * 6
    assert enrol(study, "p3").items() >= entries[3].items()


def test_a_registry_edited_in_a_spreadsheet_keeps_its_edits(tmp_path):
    study = init_study(tmp_path, "wpt")
    edited = "Our study;;;;;\r\nParticipant;Age;species;source;schedule;tasks\r\nZoë ;31;human;;Mixed;\r\n;;;;;\r\n"
    (tmp_path / "participants.csv").write_bytes(edited.encode("cp1252"))
    zoe, _ = enrol(study, "Zoë"), enrol(study, "p2")
    lines = (tmp_path / "participants.csv").read_text("cp1252").splitlines()
    assert lines[:3] == [*edited.splitlines()[:2], f"Zoë ;31;human;real;Mixed;{zoe['tasks']}"]
    assert lines[3].startswith("p2;;human;real;")
    assert zoe["schedule"] == "mixed"


def test_an_unknown_condition_in_the_registry_is_refused(tmp_path):
    study = init_study(tmp_path, "wpt")
    with (tmp_path / "participants.csv").open("a") as file:
        file.write("p1,human,real,blocked,,\n")
    with pytest.raises(RuleshiftError, match=r"blocked.*uniform, interval, mixed"):
        enrol(study, "p1")


def test_a_column_may_appear_twice_unless_it_is_one_of_the_studys_factors(tmp_path):
    (tmp_path / "participants.csv").write_text("participant,species,source,drug,Drug\np1,human,real,a,b\n")
    assert list(Enrolment(tmp_path, [{}]).entries) == ["p1"]
    with pytest.raises(RuleshiftError, match="the column drug appears twice"):
        Enrolment(tmp_path, [{"drug": "a"}, {"drug": "b"}])


def test_a_participant_who_has_finished_is_not_run_again_by_accident(tmp_path):
    init_study(tmp_path, "wpt")
    SessionLog(tmp_path, "p1", "wpt", "real", ["trial"], {}).close("completed")
    with pytest.raises(RuleshiftError, match="completed 1 of 1"):
        run(tmp_path, "p1")


def test_agents_are_not_added_to_a_study_of_real_participants(tmp_path):
    enrol(init_study(tmp_path, "wpt"), "p1")
    with pytest.raises(RuleshiftError, match="has real participants"):
        simulate(tmp_path, "random")


def test_a_participant_whose_row_is_gone_keeps_the_conditions_of_their_session(tmp_path):
    study = init_study(tmp_path, "wpt")
    for number, cell in enumerate(study.cells):
        SessionLog(tmp_path, f"1.{number}0", "wpt", "real", ["trial"], {"conditions": cell}).close("escape")
    assert enrol(study, "1.10").items() >= study.cells[1].items()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_sixty_people_fill_the_design_evenly_with_dropouts_noticed_early_or_late(tmp_path, seed):
    study = init_study(tmp_path, "wpt", {"seed": 1})
    rng = np.random.default_rng(seed)
    staying = []
    for number in count():
        staying.append(enrol(study, f"p{number}"))
        if number == 2 and len(staying) == 3:
            assert len({entry["schedule"] for entry in staying}) == 3
        if rng.random() < 0.2 * seed:
            edit(tmp_path, staying.pop(rng.integers(len(staying)))["participant"], dropout="yes")
        if len(staying) == 60:
            break
    assert list(Counter((entry["schedule"], entry["tasks"]) for entry in staying).values()) == [10] * 6
    found = status(tmp_path)
    assert found.balance["enrolled"].tolist() == [10] * 6
    assert (found.participants["next"] == "dropout").sum() == number + 1 - 60
    assert enrol(study, "next").items() >= found.newcomer.items()


@pytest.mark.slow
def test_rigs_that_enrol_at_the_same_moment_take_different_places(tmp_path):
    init_study(tmp_path, "wpt", {"trials": 1})
    command = [sys.executable, "-m", "ruleshift.cli", "simulate", tmp_path, "--agent", "random", "--participants", "2"]
    assert [rig.wait() for rig in [subprocess.Popen(command) for _ in range(3)]] == [0] * 3
    assert status(tmp_path).balance["finished"].tolist() == [1] * 6


def test_excluded_participants_and_sessions_are_left_out_with_their_reasons(simulated):
    study = simulated("wcst-human", "wsls", 4, trials=5, sessions=3)
    edit(study, "wsls-001", excluded="Colour blind", dropout="no")
    edit(study, "wsls-002", dropout="TRUE")
    edit(study, "wsls-003", excluded="0", excluded_sessions="1, 3: Fell asleep; twice")
    trials = read_trials(study)
    assert trials.wcst.groupby("participant")["session"].nunique().to_dict() == {"wsls-003": 1, "wsls-004": 3}
    assert trials.notes[:3] == [
        "wsls-001 is left out (excluded: Colour blind).",
        "wsls-002 is left out (dropout).",
        "Session 1 of wsls-003 is left out (Fell asleep; twice).",
    ]
    assert status(study).participants["next"].tolist() == ["excluded: Colour blind", "dropout", "run (2 to go)", "done"]
    for cell, message in (("7: typo", "has no session 7"), ("the second", "row 4, excluded_sessions is 'the second'")):
        edit(study, "wsls-003", excluded_sessions=cell)
        with pytest.raises(RuleshiftError, match=message):
            read_trials(study)


def test_an_animals_own_settings_come_before_the_studys_and_after_the_commands(tmp_path):
    enrol(init_study(tmp_path, "wcst-monkey"), "m1")
    edit(tmp_path, "m1", settings="timeout_s=5; iti_s = 1, distance_cm=57")
    study = load_study(tmp_path, {"timing.iti_s": 2}, participant="m1")
    assert (study.settings.timing.timeout_s, study.settings.timing.iti_s, study.rig.screen.distance_cm) == (5, 2, 57)
    edit(tmp_path, "m1", settings="timeout=5")
    (finding,) = check(tmp_path)
    assert "row 2, settings timeout: no such setting. Did you mean timing.timeout_s" in finding.message


def test_a_registry_kept_as_a_workbook_is_read_and_added_to(tmp_path):
    study = init_study(tmp_path, "wpt")
    first = enrol(study, "0506")
    pd.read_csv(tmp_path / "participants.csv", dtype=str).assign(dose=0).to_excel(
        tmp_path / "participants.xlsx", index=False
    )
    with pytest.raises(RuleshiftError, match=r"both participants\.csv and participants\.xlsx"):
        enrol(study, "0507")
    (tmp_path / "participants.csv").unlink()
    second = enrol(study, "0507")
    saved = pd.read_excel(tmp_path / "participants.xlsx", dtype=object)
    assert saved[["participant", "schedule"]].values.tolist() == [
        ["0506", first["schedule"]],
        ["0507", second["schedule"]],
    ]
    assert saved["dose"][0] == 0


def test_an_exclusion_whose_id_a_spreadsheet_has_spoilt_is_not_ignored(simulated):
    study = simulated("wcst-human", "wsls", 2, trials=5)
    edit(study, "wsls-001", excluded="withdrew consent")
    path = study / "participants.csv"
    path.write_text(path.read_text().replace("wsls-001", "????"))
    with pytest.raises(RuleshiftError, match="is left out but has no sessions, and 'wsls-001' has sessions but no row"):
        read_trials(study)
