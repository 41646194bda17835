"""An archive's times, rates, units and rewards, against those of a stand-in rig."""

import gzip
import json
import shutil
import time
from datetime import datetime

import numpy as np
import pandas as pd
import pynwb
import pytest

from ruleshift.participants import RuleshiftError, export
from ruleshift.participants.archives.sampling import stretches
from ruleshift.participants.sessions.records import read_record, write_record

from support.gaze_sessions import pressing
from support.places import STORED
from support.stand_ins import BY_GAZE, Animal, Device, StandIn, play, start
from support.validators import check_with_the_inspector, check_with_the_validator

pytestmark = pytest.mark.filterwarnings("ignore")  # pynwb and its inspector warn of their own affairs

LOG = "data/p/p_wcst_1.csv"
# Nobody answers, so a trial has 0.5 s of the cross, 1 s of cards, a blank frame, 0.3 s of feedback and 0.2 s more.
TIMING = {"fixation_s": 0.5, "decision_s": 1, "feedback_s": 0.3, "iti_s": 0.2, "trials": 4}
TRUE_LENGTH_S = {"fixation": 0.5, "stimulus": 1, "time_up": 0.01, "no_choice": 0.3, "iti": 0.2}


def exported(study, out):
    """BIDS's events and epochs, and NWB's trials and screens."""
    export(study, "bids", out / "bids")
    export(study, "nwb", out / "nwb")
    events, epochs = (pd.read_csv(next(out.glob(f"bids/**/*{end}.tsv")), sep="\t") for end in ("_events", "epochs_beh"))
    with pynwb.NWBHDF5IO(next(out.glob("**/*.nwb"))) as io:
        nwb = io.read()
        tables = [table.to_dataframe() for table in (nwb.trials, nwb.intervals["screens"])]
    return events, epochs, *(table.assign(length_s=table["stop_time"] - table["start_time"]) for table in tables)


def same(found, expected):
    return list(found) == pytest.approx(expected, nan_ok=True, abs=1e-6)


def killed_in(folder, epoch, trial):
    """The files as a kill would leave them, 0.1 s into that epoch: a copy of the study that is made at that frame."""

    def on_flip(items):
        shown = window.display.epochs[-1] if hasattr(window, "display") and window.display.epochs else None
        is_time = shown and shown.name == epoch and window.display.now_s >= shown.onset_s + 0.1
        if is_time and session.attempts == trial and not (folder / "killed").exists():
            shutil.copytree(folder / "whole", folder / "killed")

    window = StandIn(on_flip=on_flip)
    session, screens = start(folder / "whole", window, **TIMING)
    session.play(screens)
    return folder / "killed"


def test_every_trial_and_epoch_lasts_as_long_as_it_was_shown_the_last_too_and_a_pause_is_in_none(tmp_path):
    play(tmp_path / "s", pressing([("stimulus", 0.1, "f2"), ("pause", 3, "f2")]), **TIMING)
    events, epochs, trials, screens = exported(tmp_path / "s", tmp_path)
    assert same(events["duration"], [1.51] * 4)
    assert same(trials["length_s"], [2.01] * 4)
    true_s = [TRUE_LENGTH_S.get(name, 3.02) for name in screens["epoch"]]
    assert list(screens["length_s"]) == pytest.approx(true_s, abs=0.011)
    assert same(epochs["duration_s"], [*screens["length_s"], np.nan])


@pytest.mark.parametrize(("epoch", "trial"), [("no_choice", 2), ("iti", 2), ("stimulus", 3)])
@pytest.mark.parametrize("resumed", [True, False])
@pytest.mark.slow
def test_after_a_kill_an_end_is_true_or_unknown(tmp_path, epoch, trial, resumed):
    study = killed_in(tmp_path, epoch, trial)
    if resumed:
        play(study, StandIn(), resume=study / LOG)
    events, epochs, trials, screens = exported(study, tmp_path)
    assert same(trials["length_s"], [2.01, np.nan, 2.01, 2.01] if resumed else [2.01, np.nan])
    assert same(events["duration"], [1.51, np.nan, 0, 1.51, 1.51] if resumed else [1.51, np.nan])
    for table, length in ((screens, "length_s"), (epochs, "duration_s")):
        of_trials = table[table["epoch"].isin(TRUE_LENGTH_S)]
        known = of_trials.dropna(subset=length)
        assert same(known[length], [TRUE_LENGTH_S[name] for name in known["epoch"]])
        assert len(known) == len(of_trials) - 1
    if epoch == "no_choice":
        check_with_the_validator(tmp_path / "bids")
        check_with_the_inspector(tmp_path / "nwb")


def test_escape_ends_a_trial_when_the_screen_went_blank_and_not_when_the_session_was_resumed(tmp_path):
    window = StandIn([("escape", 1.6)])
    shown = []
    window.on_flip = lambda items: shown.append(bool(items))
    play(tmp_path / "s", window, **TIMING)
    play(tmp_path / "s", StandIn(), resume=tmp_path / "s" / LOG)
    _, _, trials, screens = exported(tmp_path / "s", tmp_path)
    lit_s = sum(shown) / 100
    assert 1.5 < lit_s < 1.8
    assert same(trials["length_s"], [lit_s + 0.01, 2.01, 2.01, 2.01])
    assert screens["length_s"].notna().all()


@pytest.mark.slow
def test_an_attempt_that_was_stopped_before_its_cross_has_no_times(tmp_path):
    log, _, _ = play(tmp_path / "s", StandIn([("escape", 1.995)]), **TIMING)
    assert list(log["outcome"]) == ["no_choice", "stopped"]
    events, _, trials, _ = exported(tmp_path / "s", tmp_path)
    assert events.loc[1, ["onset", "duration"]].isna().all()
    assert same(trials["length_s"], [2.01])
    check_with_the_validator(tmp_path / "bids")


def test_nwb_starts_when_the_clock_read_zero_and_bids_has_no_date(tmp_path):
    class SlowToStart(StandIn):
        """The clock starts at the window's first flip. Building the stimuli then takes 100 s, before the log opens."""

        def prepare(self, items):
            self.frame += 10_000
            return super().prepare(items)

    zero = time.time() - 100
    play(tmp_path / "s", SlowToStart(), **TIMING)
    exported(tmp_path / "s", tmp_path)
    with pynwb.NWBHDF5IO(next(tmp_path.glob("**/*.nwb"))) as io:
        nwb = io.read()
        assert nwb.session_start_time == datetime.fromisoformat(read_record(tmp_path / "s" / LOG)["clock_zero"])
        assert nwb.session_start_time.timestamp() == pytest.approx(zero, abs=10)
        assert (nwb.timestamps_reference_time, nwb.notes) == (nwb.session_start_time, None)
        day = nwb.session_start_time.date().isoformat()
    assert not [path for path in tmp_path.glob("bids/**/*.*") if day.encode() in path.read_bytes()]


@pytest.mark.slow
def test_a_session_of_0_2_0_says_what_it_did_not_record(tmp_path):
    events, _, trials, _ = exported(STORED / "gaze", tmp_path)
    assert list(trials["length_s"].isna()) == [True, False, True]
    assert same(events["delivered_ml"], list(events["reward_ml"]))
    with pynwb.NWBHDF5IO(next(tmp_path.glob("**/*.nwb"))) as io:
        nwb = io.read()
        assert nwb.session_start_time == datetime.fromisoformat(read_record(STORED / "gaze" / LOG)["started"])
        assert "a few seconds later" in nwb.notes
    check_with_the_validator(tmp_path / "bids")


@pytest.mark.slow
def test_what_was_delivered_is_kept_apart_from_what_was_commanded_and_a_fault_names_only_its_device(tmp_path):
    class Pump(Device):
        """Its second reward is cut to 0.1 ml, and it fails at the fourth."""

        def give(self, ml):
            self.sent.append(("give", ml))
            count = self.sent.count(("give", ml))
            if count == 4:
                self.error = "cannot write to /dev/ttyUSB7"
                window.press("escape")
            else:
                self.latest["flowed"] = 0.1 if count == 2 else ml

    window = StandIn()
    changes = BY_GAZE | {"trials": 200, "correct_ml": 0.3, "calibration_ml": 0, "cap_ml": 100}
    play(tmp_path / "s", window, "wcst-monkey", animal=Animal(), pump=Pump(), **changes)
    events, _, trials, _ = exported(tmp_path / "s", tmp_path)
    for table in (events, trials):
        assert same(table.query("correct == 1")["reward_ml"], [0.3] * 4)
        assert same(table.query("correct == 1")["delivered_ml"], [0.3, 0.1, 0.3, 0])
        assert table["delivered_ml"].sum() == pytest.approx(0.7)
    record = read_record(next(tmp_path.glob("bids/**/*_events.tsv")))
    assert same([record[f"reward{total}_ml"] for total in ("", "_commanded", "_at_most")], [0.7, 1.2, 1.0])
    actions = pd.read_csv(next(tmp_path.glob("bids/**/*actions_beh.tsv")), sep="\t")
    assert list(actions.query("action == 'fault'")["value"]) == ["pump"]
    assert b"ttyUSB7" not in next(tmp_path.glob("**/*.nwb")).read_bytes()
    meanings = json.loads(next(tmp_path.glob("bids/**/*actions_beh.json")).read_text())["action"]["Levels"]
    assert [action for action, text in meanings.items() if "lab's own" in text] == []
    check_with_the_validator(tmp_path / "bids")


def with_gaze(folder, times_s, **facts):
    """0.2.0's stored session, with these samples in place of its own. Each one's x is its true time."""
    study = shutil.copytree(STORED / "gaze", folder / "s")
    lines = [f"{time_s:.4f}\t{time_s:.6f}\t0.000\t3.5\n" for time_s in times_s]
    (study / "data/p/p_wcst_1_gaze.tsv").write_text("".join(["time_s\tx_deg\ty_deg\tpupil\n", *lines]))
    record = read_record(study / LOG)
    record["rig"]["tracker"]["model"] = facts.pop("model", "iohub")
    write_record(study / LOG, record | facts)
    return study


def read_by_the_rate(dataset):
    """Each physio file's rate; and each sample's true time, and its time by StartTime and SamplingFrequency."""
    rates, true_s, read_s = [], [], []
    for path in sorted(dataset.glob("**/*_physio.json")):
        sidecar = json.loads(path.read_text())
        with gzip.open(path.with_suffix(".tsv.gz")) as file:
            rows = pd.read_csv(file, sep="\t", names=sidecar["Columns"])
        assert (np.diff(rows["timestamp"]) >= 0).all()
        rows = rows.dropna()
        rates.append(sidecar["SamplingFrequency"])
        true_s += list(rows["x_coordinate"])
        read_s += list(sidecar["StartTime"] + rows.index / rates[-1])
    return rates, np.array(true_s), np.array(read_s)


@pytest.mark.slow
@pytest.mark.parametrize("rate_hz", [59.94, 60, 120, 300, 1000, 1200, 2000])
@pytest.mark.parametrize("dropped", [0, 0.001, 0.2])
def test_the_sampling_rate_is_the_true_one_and_every_row_is_at_its_true_time(tmp_path, rate_hz, dropped):
    times_s = 3.21987 + np.arange(round(60 * rate_hz)) / rate_hz
    times_s = times_s[np.random.default_rng(1).random(len(times_s)) >= dropped]
    export(with_gaze(tmp_path, times_s), "bids", tmp_path / "bids")
    rates, true_s, read_s = read_by_the_rate(tmp_path / "bids")
    assert rates == [rate_hz]
    assert true_s == pytest.approx(times_s, abs=1e-6)
    assert np.abs(read_s - true_s).max() < 1e-4


def test_rows_keep_their_times_across_a_short_gap_a_new_rate_and_a_resume_on_the_next_day(tmp_path, monkeypatch):
    monkeypatch.setattr("ruleshift.participants.sessions.gaze._PIECE_BYTES", 50_000)
    parts = [(1, 300, 20), (24.3011, 300, 20), (90, 1200, 20), (5000, 1, 1), (90_000.123, 120, 20)]
    times_s = np.concatenate([start_s + np.arange(rate_hz * seconds) / rate_hz for start_s, rate_hz, seconds in parts])
    export(with_gaze(tmp_path, times_s), "bids", tmp_path / "bids")
    rates, true_s, read_s = read_by_the_rate(tmp_path / "bids")
    assert (len(rates), rates[0], rates[1], rates[3]) == (4, 300, 1200, 120)
    assert true_s == pytest.approx(times_s, abs=1e-6)
    assert np.abs(read_s - true_s).max() < 0.5 / 300
    check_with_the_validator(tmp_path / "bids")


@pytest.mark.parametrize("jitter", [0.1, 0.4, 2])
def test_unsteady_time_stamps_neither_add_up_nor_hide_their_error(jitter):
    """The jitter is in periods, each way."""
    rows = np.arange(120 * 3600)
    times_s = np.sort((rows + np.random.default_rng(1).uniform(-jitter, jitter, len(rows))) / 120).round(4)
    (stretch,) = stretches(times_s)
    put_in = np.zeros(len(rows))
    put_in[list(stretch.missing)] = list(stretch.missing.values())
    errors_s = np.abs(stretch.start_s + (rows + put_in.cumsum()) / stretch.rate_hz - times_s)
    assert stretch.rate_hz == pytest.approx(120, abs=0.001)
    assert errors_s.max() == pytest.approx(stretch.largest_error_s)
    assert errors_s.max() < (2 * jitter + 0.5) / 120


def test_rows_keep_their_times_where_the_rate_halves_for_a_while(tmp_path):
    """Two eye cameras each send samples at a rate of their own, and one eye is lost for 20 s."""
    left_s, right_s = np.arange(0, 120, 1 / 123.7), np.arange(0.0002, 120, 1 / 124.1)
    times_s = np.sort([*left_s, *right_s[(right_s < 50) | (right_s > 70)]])
    export(with_gaze(tmp_path, times_s), "bids", tmp_path / "bids")
    rates, true_s, read_s = read_by_the_rate(tmp_path / "bids")
    assert rates == pytest.approx([123.7 + 124.1], rel=0.01)
    assert true_s == pytest.approx(times_s, abs=1e-6)
    assert np.abs(read_s - true_s).max() < 0.01


def test_a_damaged_gaze_file_is_named(tmp_path):
    study = with_gaze(tmp_path, [1, 2, 3])
    with (study / "data/p/p_wcst_1_gaze.tsv").open("a") as file:
        file.write("\n4.0\t1\t1\t1\n")
    with pytest.raises(RuleshiftError, match=r"p_wcst_1_gaze\.tsv is damaged"):
        export(study, "bids", tmp_path / "bids")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("facts", "in_bids", "in_nwb"),
    [
        ({"pupil_unit": "mm"}, "mm", "mm"),
        ({"pupil_unit": "arbitrary"}, "arbitrary", "a.u."),
        ({"model": "eyelink"}, "arbitrary", "a.u."),
        ({"model": "iohub"}, "n/a", "unknown"),
    ],
)
def test_the_pupil_has_the_trackers_unit_where_that_is_known(tmp_path, facts, in_bids, in_nwb):
    exported(with_gaze(tmp_path, [1, 2, 3], **facts), tmp_path)
    assert json.loads(next(tmp_path.glob("**/*_physio.json")).read_text())["pupil_size"]["Units"] == in_bids
    with pynwb.NWBHDF5IO(next(tmp_path.glob("**/*.nwb"))) as io:
        assert io.read().processing["behavior"]["PupilTracking"]["pupil_size"].unit == in_nwb
