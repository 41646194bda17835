"""Holds, calibration, reward and the experimenter's keys, in the real trial loop on a stand-in clock."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.analysis import analyze
from ruleshift.analysis.gaze.tables import gaze_quality, looking_times
from ruleshift.experiments.gaze.holds import Holds
from ruleshift.experiments.gaze.trackers.iohub import gaze_of
from ruleshift.participants import read_trials
from ruleshift.participants.sessions.gaze import GazeWriter, Sample, latest_gaze, read_gaze

from support.gaze_sessions import AWAY, LEFT, UP, monkey, pressing
from support.stand_ins import BY_GAZE, GEOMETRY, LOST, Animal, Device, StandIn, actions_in, play


def once(epoch, path):
    """An eye that follows `path`, pairs of a time and a place, the first time that it sees this epoch."""

    def look(name, seconds):
        if name == epoch and animal.first in (None, animal.display.epochs[-1]):
            animal.first = animal.display.epochs[-1]
            return [(0, 0), *(place for start, place in path if seconds >= start)][-1]
        return animal.dutiful(name, seconds)

    animal = Animal(look)
    animal.first = None
    return animal


@given(st.lists(st.sampled_from("aab.."), max_size=60), st.integers(1, 6), st.integers(0, 40))
def test_without_blinks_the_hold_is_the_first_long_enough_run_that_begins_in_time(path, hold, limit):
    holds = Holds([UP, LEFT], 9, hold / 100, 0.3, 0, limit / 100)
    for index, letter in enumerate(path):
        holds.see(Sample(index / 100, *{"a": UP, "b": LEFT, ".": AWAY}[letter], 1))
    found = [(start, "ab".index(c)) for c in "ab" if 0 <= (start := "".join(path).find(c * (hold + 1))) <= limit]
    assert holds.held == ((found and (min(found)[1], min(found)[0] / 100, (min(found)[0] + hold) / 100)) or None)


@given(st.floats(-40, 40), st.floats(-40, 40))
def test_degrees_undo_pixels(x, y):
    assert GEOMETRY.degrees(*GEOMETRY.point(x, y)) == pytest.approx((x, y), abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "choice", "rt_s", "blinks"),
    [
        ([(0.2345, UP)], 1, 0.235, 0),
        ([(0.2, LEFT), (0.999, UP)], 1, 0.999, 0),
        ([(0.2, UP), (0.503, AWAY), (0.504, UP)], 1, 0.504, 0),
        ([(0.2, UP), (0.5, LOST), (0.79, UP)], 1, 0.2, 1),
        ([(0.2, UP), (0.48, AWAY), (0.5, LOST), (0.6, AWAY), (0.63, UP)], 1, 0.2, 1),
        ([(0.2, UP), (0.5, LOST), (0.81, UP)], 1, 0.81, 0),
        ([(0.2, UP), (0.5, None), (0.9, UP)], 1, 0.9, 0),
        ([(3.999, LEFT)], 3, 3.999, 0),
        ([(4.002, LEFT)], 0, 0, 0),
        ([(3.5, LEFT), (4.2, AWAY), (4.21, LEFT)], 0, 0, 0),
        ([(0, LOST)], 0, 0, 0),
    ],
    ids=[
        *("between-frames", "one-sample-short", "one-sample-out", "blink", "blink-with-lid", "too-long-a-blink"),
        *("dropout", "begun-in-time", "begun-late", "broken-after-the-limit", "eyes-shut"),
    ],
)
def test_a_choice_is_judged_on_every_sample(tmp_path, path, choice, rt_s, blinks):
    (row,) = monkey(tmp_path, once("stimulus", path))[0].fillna(0).itertuples()
    assert (row.trial, row.choice, row.rt_s, row.blinks) == (1, choice, pytest.approx(rt_s), blinks)
    assert row.hold_end_s == pytest.approx(choice and row.stimulus_onset_s + rt_s + 0.8)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("epoch", "path", "outcome"),
    [
        ("fixation", [(0, AWAY)], "no_fixation"),
        ("fixation", [(0.303, (1.6, 0)), (0.304, (0, 0))], "broken_fixation"),
        ("fixation", [(0.2, LOST)], "track_lost"),
        ("fixation", [(0.2, None)], "tracker_lost"),
        ("stimulus", [(0.2, UP), (0.3, None)], "tracker_lost"),
    ],
)
def test_an_aborted_attempt_is_logged_and_costs_no_trial(tmp_path, epoch, path, outcome):
    log, _, _ = monkey(tmp_path, once(epoch, path))
    assert (log["outcome"][0], log["trial"].fillna(0).tolist()) == (outcome, [0, 1])
    assert log.filter(like="card").nunique().eq(1).all()
    assert ("tracker_back" in set(actions_in(tmp_path)["action"])) == (outcome == "tracker_lost")


def test_a_tracker_that_stays_silent_ends_the_session_unless_it_is_restarted(tmp_path, monkeypatch):
    monkeypatch.setattr("ruleshift.experiments.rig.controls.PAGE_LIMIT_S", 5)

    def failing():
        def look(name, seconds):
            animal.failed |= name == "stimulus"
            return animal.dutiful(name, seconds) if ("restart",) in animal.sent or not animal.failed else None

        animal = Animal(look)
        animal.failed = False
        return animal

    assert monkey(tmp_path / "a", failing())[2]["ended"] == "unattended"
    _, _, record = monkey(tmp_path / "b", animal := failing(), pressing([("stimulus", 0.3, "x"), ("pause", 2, "f9")]))
    assert (record["ended"], len(record["calibrations"])) == ("completed", 2)
    assert [call[0] for call in animal.sent] == ["begin", "restart", "begin"]


def test_a_lost_tracker_does_not_hold_up_answers_by_keyboard(tmp_path):
    animal = Animal(lambda name, seconds: None if name == "stimulus" else (0, 0))
    options = BY_GAZE | {"response": "keyboard", "record": True, "trials": 1}
    log, _, _ = play(tmp_path, pressing([("stimulus", 2.7, "left")]), animal=animal, **options)
    assert (log["choice"][0], log["gaze_lost"][0]) == (3, pytest.approx(0.9, abs=0.01))


def test_the_weather_task_takes_answers_by_gaze(tmp_path):
    options = BY_GAZE | {"trials": 2, "question": "", "next_task": ""}
    log, _, _ = play(tmp_path, StandIn(), "wpt", animal=Animal(), **options)
    assert log["response"].tolist() == ["sun"] * 4
    looks = looking_times(read_trials(tmp_path)).set_index("option")["look_s"]
    assert looks.to_dict() == pytest.approx({"sun": 0.5, "rain": 0, "chosen": 0.5, "other": 0}, abs=0.002)


def test_a_poor_validation_pauses_and_recentring_mends_a_drift(tmp_path):
    class Slipping(Animal):
        """The head slips by 2° of the screen between calibration and validation."""

        def take(self):
            ((kind, samples),) = super().take()
            slipped = 0.8 * GEOMETRY.point(2, 0)[0] / 1920 * (self.display.now_s > 16.25)
            return [(kind, [[t, x + slipped, y, pupil] for t, x, y, pupil in samples])]

    log, _, record = monkey(tmp_path, Slipping(), pressing([("pause", 1, "f2"), ("fixation", 1, "f8")]))
    assert record["calibrations"][0]["mean_error_deg"] == pytest.approx(2, abs=0.05)
    actions = actions_in(tmp_path).set_index("action")["value"]
    assert "above max_error_deg" in actions["calibration_failed"]
    assert [float(part[2:]) for part in actions["recentre"].split()] == pytest.approx([-2, 0], abs=0.001)
    assert (log["trial"][0], log["fixation_error_deg"][0]) == (1, 0)


def test_the_cap_holds_with_rewards_by_hand_and_ends_the_session(tmp_path):
    keys = [("stimulus", n / 40, "f4") for n in range(30)]
    options = {"trials": 1000, "cap_ml": 6, "correct_ml": 0.5, "manual_ml": 0.3, "calibration_ml": 0.1, "rest_s": 0.01}
    log, _, record = monkey(tmp_path, window=pressing(keys), pump=(pump := Device()), **options)
    given_ml = [call[1] for call in pump.sent if call[0] == "give"]
    assert given_ml == [0.1] * 18 + [0.3] * 12 + [0.5]
    assert (record["ended"], record["reward_ml"], log["reward_ml"].sum()) == ("reward_cap", 5.9, 0.5)
    assert (actions_in(tmp_path)["action"] == "reward_refused").sum() == 18


def test_adjustments_are_logged_hold_from_the_next_attempt_and_cannot_make_windows_overlap(tmp_path):
    keys = ["minus", "f10", "minus", "f10", "equal", "minus", "f10", "f10", "equal", "f10", "equal"]
    log, _, _ = monkey(tmp_path, window=pressing([("stimulus", 0, key) for key in keys]), trials=12)
    assert log[["hold_s", "window_deg"]].values.tolist()[:2] == [[0.8, 9], [0.75, 8.5]]
    assert np.allclose(log["hold_end_s"] - log["stimulus_onset_s"] - log["rt_s"], log["hold_s"])
    assert set(log["reward_ml"][1:]) == {0, 0.385}
    changes = actions_in(tmp_path).query("action in ['hold_s', 'window_deg', 'correct_ml']")
    assert changes["value"].tolist() == ["0.75", "9.0", "8.5", "0.385"]


@pytest.mark.slow
def test_the_report_has_gaze_quality_and_looking_times(tmp_path):
    path = [(0.1, LEFT), (0.4, LOST), (0.5, UP)]
    animal = Animal(lambda name, seconds: [(0, 0), *(p for at, p in path if name == "stimulus" and seconds >= at)][-1])
    monkey(tmp_path / "s", animal, trials=20)
    analysis = analyze(tmp_path / "s", tmp_path / "out")
    looks = pd.read_csv(tmp_path / "out/tables/gaze_looking.csv").set_index("option")["look_s"]
    assert looks[["above", "below", "left", "chosen"]].tolist() == pytest.approx([0.8, 0, 0.3, 0.8], abs=0.002)
    (row,) = gaze_quality(read_trials(tmp_path / "s")).itertuples()
    assert (row.blinks, row.gaze_lost, row.validation_error_deg) == pytest.approx((1, 0.1 / 1.81, 0), abs=0.002)
    assert "a hold of 0.8 s in one of 9°" in analysis.report.read_text("utf-8")


@pytest.mark.parametrize(("status", "x"), [(0, 0.15), (2, 0.1), (20, 0.2), (22, math.nan)])
def test_iohubs_lost_eyes_are_left_out(status, x):
    event = {"left_gaze_x": 0.2, "right_gaze_x": 0.4, "status": status}
    event |= {f"{eye}_{name}": 1 for eye in ("left", "right") for name in ("gaze_y", "pupil_measure1")}
    assert gaze_of(event)[0] == pytest.approx(x, nan_ok=True)


def test_the_gaze_file_loses_only_a_torn_line_and_goes_on_after_it(tmp_path, monkeypatch):
    monkeypatch.setattr("ruleshift.participants.sessions.gaze._PIECE_BYTES", 700)
    path, samples = tmp_path / "gaze.tsv", [Sample(n / 1000, n, -n, 900) for n in range(1, 301)]
    for part in (samples[:100], [Sample(0.1005, *LOST, math.nan), *samples[100:]]):
        (writer := GazeWriter(path)).write(part)
        assert writer.close() == b""
        with path.open("a") as file:
            file.write("9.9\t1")
    table = pd.concat(read_gaze(path))
    assert (table.dropna().values.tolist(), len(table)) == ([list(sample) for sample in samples], 301)
    assert latest_gaze(path, 0.0025) == samples[-3:]
    assert latest_gaze(path, 0.0015, until_s=0.0505) == samples[48:50]
    assert latest_gaze(path, 1, until_s=0) == []


def test_a_cancelled_calibration_leaves_the_good_one_and_so_does_a_resume(tmp_path):
    class Distracted(Animal):
        """After the first trial, it ignores the targets."""

        def take(self):
            ((kind, samples),) = super().take()
            astray = self.display.now_s > 36 and self.display.epochs and self.display.epochs[-1].name == "calibration"
            return [(kind, [[t, x + 0.2 * bool(astray), y, pupil] for t, x, y, pupil in samples])]

    def cancel_in_validation(items):
        if "validation" in actions_in(tmp_path)["action"].tolist()[-3:] and window.display.now_s > 50 and not cancelled:
            cancelled.append(window.press("f9"))
        follow(items)

    window, cancelled = pressing([("stimulus", 0, "f9"), ("pause", 1, "f2"), ("iti", 0, "escape")]), []
    follow, window.on_flip = (
        window.on_flip,
        lambda items: (cancel_in_validation if window.frame > 5000 else follow)(items),
    )
    log, _, record = monkey(tmp_path, Distracted(), window, trials=4)
    assert (log["trial"].tolist(), len(record["calibrations"]), len(cancelled)) == ([1, 2], 1, 1)
    skipping = pressing([("calibration", 0.1, "f9"), ("pause", 1, "f2")])
    log, _, record = play(tmp_path, skipping, animal=Animal(), resume=tmp_path / "data/p/p_wcst_1.csv")
    assert (log["fixation_error_deg"].tolist()[-2:], len(record["calibrations"])) == ([0, 0], 1)


def test_no_key_gives_a_reward_once_the_log_is_closed(tmp_path):
    monkey(tmp_path, window=pressing([("end", 0.1, "f4")]), pump=(pump := Device()), end="Done", manual_ml=0.123)
    assert set(pump.sent) <= {("give", 0.2), ("give", 0.35)}
