"""The real trial loop, keyboard and frame counting, on a stand-in screen whose clock the test controls."""

import json

import pandas as pd
import pytest

from ruleshift.experiments import init_study
from ruleshift.experiments.devices.keyboard import KeyboardResponder
from ruleshift.experiments.rig import checks
from ruleshift.participants import RuleshiftError, read_trials
from ruleshift.stimuli.scene import Text

from support.stand_ins import StandIn, play, start


def test_epochs_last_their_whole_frames_and_response_times_run_from_the_onset_flip(tmp_path):
    log, events, _ = play(tmp_path, StandIn([("left", 0.3 + 0.7345)]), trials=2, iti_s=1.004)
    assert events["epoch"].tolist()[:2] == ["fixation", "stimulus"]
    assert events["onset_s"].diff()[1:].tolist() == pytest.approx([0.3, 0.75, 1.5, 1, 0.3, 4, 0.01, 1.5, 1])
    assert (log["choice"][0], log["rt_s"][0]) == (3, 0.7345)
    assert (log["outcome"][1], log["correct"][1], log["trial"][1]) == ("no_choice", 0, 2)
    assert log["dropped_frames"].sum() == 0


@pytest.mark.parametrize(
    ("presses", "choice"),
    [
        ([("up", 0.2)], 0),
        ([("up", 0.299), ("down", 0.5)], 2),
        ([("x", 0.4), ("right", 0.501), ("up", 0.502)], 4),
        ([("up", 4.299)], 1),
        ([("up", 4.301)], 0),
    ],
    ids=["early", "just-before-onset", "first-valid", "in-the-last-frame", "just-late"],
)
def test_only_the_first_answer_key_between_onset_and_limit_counts(tmp_path, presses, choice):
    log, _, _ = play(tmp_path, StandIn(presses), trials=2)
    assert log["choice"].fillna(0).tolist() == [choice, 0]


def test_dropped_frames_are_logged_and_do_not_lengthen_the_epoch(tmp_path):
    log, events, record = play(tmp_path, StandIn([("up", 0.5)], late={10: 2, 100: 3}), trials=1)
    assert events["dropped_frames"].tolist() == [2, 0, 3, 0, 0]
    assert events["onset_s"].diff()[[1, 3]].tolist() == pytest.approx([0.3, 1.5])
    assert (log["dropped_frames"][0], record["timing"]["dropped_frames"]) == (2, 5)


@pytest.mark.parametrize(("protocol", "key", "at"), [("wcst-human", "up", 0.5), ("wpt", "left", 1.2)])
def test_the_row_is_on_disk_before_the_first_frame_of_feedback(tmp_path, protocol, key, at):
    rows_seen = []

    def look(items):
        if any(isinstance(item, Text) and "correct" in item.text.lower() for item in items):
            rows_seen.append(len(pd.read_csv(next(tmp_path.glob("data/p/*.csv")))))

    extra = {"tasks": ["simple"], "question": ""} if protocol == "wpt" else {}
    play(tmp_path, StandIn([(key, at)], on_flip=look), protocol, trials=1, **extra)
    assert set(rows_seen) == {1}


def test_an_answer_in_the_same_frame_as_escape_is_kept(tmp_path):
    log, _, record = play(tmp_path, StandIn([("up", 0.501), ("escape", 0.502)]))
    assert (log["trial"].tolist(), record["ended"]) == ([1], "escape")


def test_escape_before_the_answer_leaves_an_attempt_that_is_no_trial(tmp_path):
    log, _, _ = play(tmp_path, StandIn([("up", 0.5), ("escape", 3.5)]))
    assert (log["outcome"][1], pd.isna(log["trial"][1]), log["attempt"][1]) == ("stopped", True, 2)
    assert len(read_trials(tmp_path).wcst) == 1


def test_an_exception_keeps_the_finished_trials_and_is_recorded(tmp_path):
    def fail(items):
        if window.frame > 320:
            raise RuntimeError("the driver fell over")

    window = StandIn([("up", 0.5)], on_flip=fail)
    with pytest.raises(RuntimeError):
        play(tmp_path, window)
    record = json.loads((tmp_path / "data/p/p_wcst_1.json").read_text("utf-8"))
    assert (record["ended"], record["error"]) == ("failed", "RuntimeError: the driver fell over")
    assert len(read_trials(tmp_path).wcst) == 1


def test_a_device_can_abort_attempts_without_changing_the_trials(tmp_path):
    class Restless(KeyboardResponder):
        attempts = 0

        def fixate(self, scene, seconds):
            self.attempts += 1
            return "no_fixation" if self.attempts % 2 else None

    calm, _, _ = play(tmp_path / "a", StandIn(), trials=3)
    restless, _, _ = play(tmp_path / "b", StandIn(), responder=Restless, trials=3)
    assert restless["trial"].fillna(0).tolist() == [0, 1, 0, 2, 0, 3]
    assert (
        restless.dropna(subset="trial").filter(like="card").to_numpy().tolist()
        == calm.filter(like="card").to_numpy().tolist()
    )


def test_a_missed_forecast_shows_no_weather_and_a_half_typed_reply_survives_escape(tmp_path):
    shown = []

    def type_once(items):
        shown.append(items)
        window.typed = "dunnp\bo" if window.frame == 600 else ""

    window = StandIn([("escape", 7)], on_flip=type_once)
    _, _, record = play(tmp_path, window, "wpt", trials=1)
    assert {len(items) for items in shown if any(getattr(item, "text", "") == "Too slow" for item in items)} == {1}
    assert record["declarations"] == {"simple": "dunno"}


def test_a_page_that_nobody_leaves_ends_the_session(tmp_path, monkeypatch):
    monkeypatch.setattr("ruleshift.experiments.devices.display.PAGE_LIMIT_S", 5)
    assert play(tmp_path, StandIn(), start="Ready?")[2]["ended"] == "unattended"


def test_the_screen_must_be_the_one_in_rig_toml(tmp_path):
    screen = init_study(tmp_path, "wpt", {"measured": True}).rig.screen

    def refresh_problems(intervals):
        times = iter(pd.Series(intervals * 200).cumsum())
        return checks.refresh_problems(checks.measure_refresh(lambda: next(times)), screen)

    assert not refresh_problems([1 / 59.94])
    assert "144.0 times a second" in refresh_problems([1 / 144])[0]
    assert "75% of frames" in refresh_problems([1 / 60] * 3 + [2 / 60])[0]
    assert not checks.geometry_problems([3840, 2160], screen)
    assert "1280 x 1024" in checks.geometry_problems([1280, 1024], screen)[0]


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda session: session.save(None, True), "without a choice cannot be correct"),
        (lambda session: session.abort("correct"), "the outcome of a trial"),
    ],
)
def test_a_script_cannot_log_a_correct_answer_that_was_not_given(tmp_path, slip, message):
    session, _ = start(tmp_path, StandIn())
    with pytest.raises(RuleshiftError, match=message), session.attempt(1):
        slip(session)
    session.log.close("failed")
    assert pd.read_csv(session.log.path)["outcome"].tolist() == ["stopped"]
