"""No trial and no typed word is lost to a full disk, a renamed study, a kill or a spreadsheet."""

import json
import shutil
from contextlib import ExitStack
from unittest.mock import patch

import pandas as pd
import pytest

from ruleshift.experiments import status
from ruleshift.participants import RuleshiftError, export, read_trials
from ruleshift.participants.declarations import replies
from ruleshift.participants.sessions.records import read_record
from ruleshift.participants.storage import durable

from support.small_lab import REPLY, new_study, rows_of, run, run_and_kill, save_rows

pytestmark = [pytest.mark.usefixtures("rescue_folder"), pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]


def log_in(study):
    return next(study.glob("data/*/*.csv"))


def trial_numbers(study):
    return read_trials(study).wcst["trial"].tolist()


def killed_after_the_disk_failed(study):
    """Seven trials reach the study, and thirteen more only the rescue folder."""

    def when(person):
        if person.feedbacks == 7:
            patch.object(durable.AppendOnlyFile, "flush", side_effect=OSError(28, "No space left on device")).start()
        return person.feedbacks == 20

    run_and_kill(study, "p1", when)
    assert len(rows_of(log_in(study))) == 7


@pytest.mark.slow
@pytest.mark.parametrize("first", [read_trials, status, lambda study: None], ids=["analyze", "status", "resume"])
def test_a_log_that_was_rescued_before_a_kill_is_taken_back(tmp_path, first):
    study = new_study(tmp_path / "study", "wcst-human", trials=25)
    killed_after_the_disk_failed(study)
    first(study)
    seen = []
    run(study, "p1", lambda person: seen.append(person.feedbacks), resume=True)
    assert (max(seen), trial_numbers(study)) == (5, list(range(1, 26)))
    assert not list(study.glob("data/*/*.rescued"))


def test_another_computer_says_that_trials_are_missing_and_does_not_resume(tmp_path, rescue_folder):
    study = new_study(tmp_path / "study", "wcst-human", trials=25)
    killed_after_the_disk_failed(study)
    rescue_folder.rename(tmp_path / "elsewhere")
    assert any("may lack trials: part of it is in a rescue folder" in note for note in read_trials(study).notes)
    with pytest.raises(RuleshiftError, match="cannot be resumed yet"):
        run(study, "p1", resume=True)
    with pytest.raises(RuleshiftError, match="is not whole"):
        export(study, "bids", tmp_path / "bids")


def test_a_rescued_log_goes_to_its_own_study_and_to_each_copy_of_that(tmp_path):
    study, other = (new_study(tmp_path / name, "wcst-human", trials=25) for name in ("study", "other"))
    killed_after_the_disk_failed(study)
    run_and_kill(other, "p1", lambda person: person.feedbacks == 3)
    backup = shutil.copytree(study, tmp_path / "backup")
    assert [len(trial_numbers(folder)) for folder in (backup, other, study)] == [20, 3, 20]


def test_a_log_that_0_2_0_rescued_is_taken_back_by_its_rows(tmp_path, rescue_folder):
    study = new_study(tmp_path / "study", "wcst-human", trials=25)
    killed_after_the_disk_failed(study)
    record = read_record(log_in(study))
    del record["id"]
    log_in(study).with_suffix(".json").write_text(json.dumps(record))
    next(rescue_folder.iterdir()).rename(rescue_folder / "ruleshift-rescued-20260301-101500-77")
    assert len(trial_numbers(study)) == 20


@pytest.mark.parametrize("killed", [False, True])
def test_a_study_that_is_renamed_in_a_session_has_every_trial_and_reply(tmp_path, killed):
    study = new_study(tmp_path / "study", trials=8, tasks=["simple"])
    renamed = tmp_path / "renamed"

    def when(person):
        if person.feedbacks == 3 and study.exists():
            study.rename(renamed)
        return killed and person.reply_shown == "equal"

    run_and_kill(study, "p1", when)
    assert len(rows_of(log_in(renamed))) == 8  # before anything is taken back
    assert [reply.text for reply in replies(renamed)] == ["equal" if killed else REPLY]
    assert read_record(log_in(renamed))["ended"] == (None if killed else "completed")


def test_all_trials_are_read_while_the_disk_is_still_full(small_disk, monkeypatch):
    # The live state gives its room back at the end, and the log could then be completed in it.
    monkeypatch.setattr("ruleshift.participants.sessions.live_state.StateWriter.write", lambda writer, state: None)
    study = new_study(small_disk / "study", "wcst-human", trials=60)

    def fill_up(person):
        if shutil.disk_usage(small_disk).free:
            with (small_disk / "filler").open("ab", buffering=0) as file:
                file.write(bytes(4_000_000))

    run(study, "p1", lambda person: person.feedbacks and fill_up(person))
    fill_up(None)
    assert len(rows_of(log_in(study))) < 60
    assert len(trial_numbers(study)) == 60
    (small_disk / "filler").unlink()
    assert status(study).participants["trials"].tolist() == [60]
    assert len(rows_of(log_in(study))) == 60


def test_a_reply_is_on_disk_as_it_is_typed(tmp_path):
    study = new_study(tmp_path)
    run_and_kill(study, "p1", lambda person: person.reply_shown == "equal sides m")
    assert list(read_record(log_in(study))["declarations"].values()) == ["equal sides m"]


def test_a_session_that_no_disk_would_take_is_resumed_once_there_is_room(tmp_path, rescue_folder):
    study = new_study(tmp_path / "study", "wcst-human")
    rescue_folder.touch()  # a file, so no folder can be made in it
    full = patch.object(durable.AppendOnlyFile, "flush", side_effect=OSError(28, "No space left on device"))
    with ExitStack() as stack, pytest.raises(durable.UnsavedError):
        run(study, "p1", lambda person: person.frame == 20 and stack.enter_context(full))
    assert run(study, "p1", resume=True).record["trials"] == 6


def test_a_resume_changes_no_byte_of_the_log_and_outlasts_faults_in_other_files(tmp_path):
    study = new_study(tmp_path)
    run_and_kill(study, "1.00", lambda person: person.reply_shown == "equal")
    log = log_in(study)
    save_rows(log, [row | {"places": "3,4", "dose": "1.00"} for row in rows_of(log)])
    before = log.read_bytes()
    (study / "declarations.csv").write_text("log,task,declared\nsomeone,simple,?\n")
    next(study.glob("data/*/*_events.tsv")).write_bytes(bytes(50) + b"\n")
    assert run(study, "1.00", resume=True).record["ended"] == "completed"
    assert log.read_bytes().startswith(before)


def by_pandas(path):
    pd.read_csv(path).to_csv(path, index=False)


def sorted_with_a_remark(path):
    save_rows(path, sorted(({"my remark": "ok", **row} for row in rows_of(path)), key=lambda row: row["rt_s"]))


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["wpt", "wcst-human"])
@pytest.mark.parametrize(
    "save",
    [
        lambda path: save_rows(path, rows_of(path), "excel"),
        lambda path: save_rows(path, rows_of(path), "french"),
        lambda path: path.write_text(path.read_text().rstrip()),
        by_pandas,
        sorted_with_a_remark,
    ],
    ids=["excel", "french", "no last line end", "pandas", "sorted"],
)
def test_a_save_that_changes_no_value_does_not_block_a_resume(tmp_path, protocol, save):
    study = new_study(tmp_path, protocol, trials=30, practice_trials=2, practice="")
    run_and_kill(study, "0506", lambda person: person.feedbacks == 22)
    log = log_in(study)
    before = pd.read_csv(log, dtype={"participant": str})
    save(log)
    saved = log.read_bytes()
    events = next(study.glob("data/*/*_events.tsv"))
    events.write_bytes(b"\xef\xbb\xbf" + events.read_bytes().replace(b"\n", b"\r\n"))
    assert status(study).participants["trials"].tolist() == [20]

    assert run(study, "0506", resume=True).record["ended"] == "completed"
    after = pd.read_csv(log, dtype={"participant": str})
    pd.testing.assert_frame_equal(after[:22][before.columns], before, check_dtype=False)
    assert ("my remark" in after) == (save is sorted_with_a_remark)
    assert any(path.read_bytes().startswith(saved) for path in log.parent.glob(f"{log.name}*"))
