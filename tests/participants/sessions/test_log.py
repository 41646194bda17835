import errno
import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from ruleshift.participants import RuleshiftError
from ruleshift.participants.sessions.log import SessionLog
from ruleshift.participants.storage import durable


def start(study, source="real"):
    return SessionLog(study, "p1", "wcst", source, ["participant", "trial", "note"], {})


def trials_in(path):
    return pd.read_csv(path)["trial"].tolist()


class Refusing(io.FileIO):
    """Takes `room` more bytes, and then fails as a full disk does."""

    room = 10**9

    def write(self, data):
        if not self.room:
            raise OSError(errno.ENOSPC, "No space left on device")
        written = super().write(data[: self.room])
        self.room -= written
        return written


def refusing(log, room):
    file = log._trials._file
    log._trials._file = Refusing(file.name, "ab")
    log._trials._file.room = room
    file.close()
    return log._trials._file


def fill(disk):
    with (disk / "filler").open("wb", buffering=0) as file:
        file.write(bytes(4_000_000))
    assert shutil.disk_usage(disk).free == 0


def test_runs_that_start_together_get_a_log_each(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        logs = list(pool.map(start, [tmp_path] * 8))
    for log in logs:
        log.close("completed")
    assert sorted(log.session for log in logs) == list("12345678")


def test_a_pilot_takes_no_number_and_a_number_is_never_reused(tmp_path):
    sessions = []
    for source in ("pilot", "real", "pilot", "real"):
        log = start(tmp_path, source)
        log.close("escape")
        log.path.unlink()
        sessions.append(log.session)
    assert sessions == ["pilot1", "1", "pilot2", "2"]


def test_a_log_shows_itself_in_one_line(tmp_path):
    log = start(tmp_path)
    assert repr(log) == "<SessionLog p1_wcst_1.csv, running>"
    log.close("escape", trials=3)
    assert repr(log) == "<SessionLog p1_wcst_1.csv, ended: escape, trials: 3>"


def test_columns_are_fixed_from_the_first_row(tmp_path):
    log = start(tmp_path)
    assert log.path.read_text() == "participant,trial,note,session,source\n"
    with pytest.raises(RuleshiftError, match="no column 'extra'"):
        log.write({"extra": 1})
    log.close("completed")
    assert sorted(path.name for path in log.path.parent.iterdir()) == [
        "p1_wcst_1.csv",
        "p1_wcst_1.json",
        "p1_wcst_1_actions.tsv",
        "p1_wcst_1_events.tsv",
    ]


def test_a_session_goes_on_when_the_disk_fills(small_disk, rescue_folder):
    log = start(small_disk)
    fill(small_disk)
    for trial in range(500):
        log.write({"trial": trial, "note": "x" * 200})
    assert trials_in(log.path) == list(range(500))
    log.close("completed")
    assert json.loads(log.path.with_suffix(".json").read_text())["ended"] == "completed"
    assert not rescue_folder.exists()


def test_a_session_does_not_start_on_a_full_disk(small_disk):
    fill(small_disk)
    with pytest.raises(RuleshiftError, match=r"not started.*No space"):
        start(small_disk)
    assert not list(small_disk.glob("data/p1/*"))


def test_rows_wait_in_a_rescue_copy_while_the_log_cannot_be_written(tmp_path, rescue_folder):
    log = start(tmp_path)
    log.write({"trial": 1})
    file = refusing(log, room=4)
    log.write({"trial": 2})
    log.write({"trial": 3})
    assert trials_in(log.rescued[log.path]) == [1, 2, 3]
    file.room = 10**9
    log.write({"trial": 4})
    log.close("completed")
    assert trials_in(log.path) == [1, 2, 3, 4]
    assert not list(rescue_folder.rglob("*.csv"))


def test_the_record_says_where_a_rescued_log_is(tmp_path, rescue_folder):
    log = start(tmp_path)
    refusing(log, room=0)
    log.write({"trial": 1})
    log.close("completed")
    assert trials_in(json.loads(log.path.with_suffix(".json").read_text())["rescued_log"]) == [1]


def test_with_no_disk_at_all_the_session_stops_and_shows_the_row(tmp_path, rescue_folder):
    rescue_folder.touch()  # a file, so no folder can be made in it
    log = start(tmp_path)
    refusing(log, room=0)
    with pytest.raises(durable.UnsavedError, match="p1,7,,1,real"):
        log.write({"trial": 7})
    with pytest.raises(durable.UnsavedError):
        log.close("failed")


@pytest.mark.parametrize("how", ["replaced", "rewritten", "deleted"])
def test_no_row_is_lost_when_another_program_saves_over_the_log(tmp_path, how):
    log = start(tmp_path)
    log.write({"trial": 1})
    if how != "rewritten":
        log.path.unlink()
    if how != "deleted":
        log.path.write_text("their version")
    log.write({"trial": 2})
    assert trials_in(log.path) == [1, 2]
    log.close("completed")
    kept_aside = [path.read_text() for path in log.path.parent.glob("*.bak")]
    assert kept_aside == ([] if how == "deleted" else ["their version"])
