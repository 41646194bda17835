"""What the live page says of a session: its phase, its alerts, its keys, its rule and its reward."""

import os
import shutil
import time
from concurrent.futures import Future
from itertools import groupby

import pytest

from ruleshift.analysis.live.watcher import Watcher
from ruleshift.experiments.config.rig_settings import Codes
from ruleshift.experiments.devices.codes import Senders
from ruleshift.participants.sessions.live_state import BEAT_S, read_state, state_file
from ruleshift.participants.sessions.reading_back import read_rows
from ruleshift.participants.sessions.records import beside

from support.live_pages import Clock, change_record, publish, replayed, shown, text_of, watch
from support.places import STORED
from support.stand_ins import BY_GAZE, LOST, Animal, Device, StandIn, start
from support.virtual_screen import wait_for


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    return Clock(monkeypatch)


class Experimenter:
    """Runs a session on the stand-in clock, with its page open.

    A test's script is a generator. It yields a number of seconds to wait, or the name of an epoch to wait for. The
    session is stopped with Escape when the script ends.
    """

    def __init__(self, folder, protocol="wcst-human", **options):
        self.window = StandIn()
        self._session, self._screens = start(folder, self.window, protocol, **options)
        self.log = self._session.log.path
        self.page = watch(folder)

    def follow(self, script):
        self._steps = script()
        self._awaited = 0
        self.window.on_flip = self._flipped
        self._session.play(self._screens)
        assert self._steps is None, f"the session ended while the script waited for {self._awaited}"
        self.page.poll()

    def reads(self, part):
        """The page is at most a beat behind the session."""
        now_s = self.window.display.now_s
        wait_for(lambda: self._has_caught_up(now_s), "the session's state", 20)
        return shown(self.page, part)

    def _has_caught_up(self, now_s):
        self.page.poll()
        state = self.page.board.feed.published
        return state and state.time_s >= now_s - BEAT_S

    def _flipped(self, items):
        display = self.window.display
        if isinstance(self._awaited, str):
            is_due = display.epochs and display.epochs[-1].name == self._awaited
        else:
            is_due = display.now_s >= self._awaited
        if not (is_due and self._steps):
            return
        step = next(self._steps, None)
        if step is None:
            self._steps = None
            self.window.press("escape")
        else:
            self._awaited = step if isinstance(step, str) else display.now_s + step


def with_monkey(folder, animal=None, pump=None, **changes):
    return Experimenter(folder, "wcst-monkey", animal=animal or Animal(), pump=pump or Device(), **BY_GAZE | changes)


def in_turn(pages, part):
    """What a part of the page read during a replay, without repeats."""
    return [text for text, _ in groupby(text_of(parts[part]) for parts in pages)]


def test_a_failed_pump_stays_on_the_page_until_it_works_whatever_key_is_pressed(tmp_path, clock):
    pump = Device()
    lab = with_monkey(tmp_path, pump=pump)

    def script():
        yield "stimulus"
        pump.error = "its cable is out"
        yield "pause"
        lab.window.press("f9")
        yield 3
        assert lab.reads("phase").startswith("Paused")
        advice = "Check its cable and power, and F2 tries it again."
        assert lab.reads("alerts") == f"The pump is lost: its cable is out. {advice}"
        assert lab.page.parts["title"].startswith("Alert")
        lab.window.press("f2")
        yield 2
        assert lab.reads("alerts") == ""

    lab.follow(script)
    assert in_turn(replayed(lab.log, clock, 0.5), "alerts") == ["", "The pump is lost: its cable is out.", ""]


def test_lost_codes_stay_on_the_page_while_the_session_goes_on_without_them(tmp_path, clock):
    senders = Senders(Codes(device="none", port="", baud=9600, lsl="off"))
    senders.close()  # so that it does not try to connect by itself
    lab = Experimenter(tmp_path, senders=senders)

    def script():
        yield "stimulus"
        senders.error = "unplugged"
        yield "pause"
        lab.window.press("f2")
        yield 2
        assert lab.reads("phase") == "Trials"
        assert lab.reads("alerts").startswith("The port for event codes is lost: unplugged.")
        senders.error = None
        yield 2
        assert lab.reads("alerts") == ""

    lab.follow(script)
    pages = replayed(lab.log, clock, 0.5)
    assert in_turn(pages, "alerts") == ["", "The port for event codes is lost: unplugged.", ""]
    assert in_turn([parts for parts in pages if parts["alerts"]], "phase")[-1] == "Trials"


@pytest.mark.slow
def test_a_pause_outlasts_a_good_calibration_and_names_its_key(tmp_path, clock):
    lab = with_monkey(tmp_path)

    def script():
        yield "stimulus"
        lab.window.press("f2")
        yield "pause"
        lab.window.press("f9")
        yield 2
        assert lab.reads("phase") == "Calibration It goes by itself, and F9 cancels it."
        yield 18
        assert lab.reads("phase").startswith("Validation")
        yield "pause"
        for _ in range(2):
            clock.now_s += 1000
            yield 2
            assert lab.reads("phase") == "Paused F2 goes on."
            assert lab.reads("alerts") == ""
        assert "F9 calibrate " in lab.reads("keys")

    lab.follow(script)
    calibration = ["Calibration", "Validation"]
    phases = in_turn(replayed(lab.log, clock, 0.5), "phase")
    assert phases[phases.index("Paused F2 goes on.") :][1:4] == [*calibration, "Paused F2 goes on."]


def test_each_phase_is_named_and_a_long_break_is_no_alert(tmp_path, clock):
    changes = {"instructions": ["Read"], "practice_trials": 1, "start": "Go", "trials": 3, "break_every": 1}
    lab = Experimenter(tmp_path, **changes)
    phases = {"instructions": "Instructions", "practice": "Before practice", "stimulus": "Practice"}
    phases |= {"start": "Before the task", "fixation": "Trials", "rest": "Break"}

    def script():
        for epoch, phase in phases.items():
            yield epoch
            clock.now_s += 600
            yield 1.2
            is_page = epoch not in ("stimulus", "fixation")
            assert lab.reads("phase") == (f"{phase} Space goes on." if is_page else phase)
            assert lab.reads("alerts") == ""
            lab.window.press("space" if is_page else "up")
        assert lab.reads("keys") == "F2 pause or go on Escape end the session"

    lab.follow(script)
    assert shown(lab.page, "phase") == "Ended with Escape To go on with it, repeat its command with --resume."
    assert shown(lab.page, "keys") == ""
    assert in_turn(replayed(lab.log, clock, 0.2), "phase")[:7] == ["Starting", *phases.values()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("places", "kinds"),
    [
        ([(14, 12)], "10 × broken fixation"),
        ([LOST], "10 × eye not seen"),
        ([(14, 12), LOST], "5 × broken fixation, 5 × eye not seen"),
    ],
)
def test_ten_aborted_attempts_in_a_row_are_an_alert_that_names_their_kind(tmp_path, places, kinds):
    def look(name, seconds):
        if name == "fixation" and seconds > 0.1 and len(aborted) < 10:
            return places[len(aborted) % len(places)]
        return animal.dutiful(name, seconds)

    aborted = []
    animal = Animal(look)
    lab = with_monkey(tmp_path, animal)

    def script():
        for _ in range(10):
            yield "fixation"
            assert lab.reads("alerts") == ""
            yield "iti"
            aborted.append(True)
        assert lab.reads("alerts") == f"No answer in the last 10 attempts: {kinds}. F9 calibrates. F2 pauses."
        yield "stimulus"
        yield "iti"
        assert lab.reads("alerts") == ""

    lab.follow(script)


def test_three_trials_without_a_choice_are_an_alert(tmp_path):
    lab = Experimenter(tmp_path)

    def script():
        for _ in range(3):
            yield "stimulus"
            assert lab.reads("alerts") == ""
            yield "no_choice"
        assert lab.reads("alerts") == "No answer in the last 3 attempts: 3 × no choice. F2 pauses."

    lab.follow(script)


def test_the_rule_is_shown_while_its_first_trial_waits_for_an_answer(tmp_path, clock):
    lab = Experimenter(tmp_path, in_a_row=1, decision_s=10)
    tiles = []

    def script():
        for _ in range(12):
            yield "stimulus"
            yield 1.2
            tiles.append(lab.reads("task"))
            lab.window.press("up")
            yield "iti"

    lab.follow(script)
    rules = [row["rule"] for row in read_rows(lab.log) if row["trial"]]
    assert len(set(rules)) > 1
    for rule, tile in zip(rules, tiles, strict=True):
        assert tile.startswith(f"The correct feature (rule) {rule} It changes after 1 correct in a row now 0")
    pages = replayed(lab.log, clock, 0.5)
    for done, rule in enumerate(rules):
        last_before_the_answer = [parts for parts in pages if parts["title"].endswith(f"trial {done}")][-1]
        assert f"(rule) {rule} " in text_of(last_before_the_answer["task"])


def test_both_weather_tasks_are_named_and_the_first_stays_when_the_second_begins(tmp_path):
    lab = Experimenter(tmp_path, "wpt", trials=1, next_task="", question="")

    def script():
        yield "stimulus"
        yield 1.2
        assert lab.reads("task").startswith("The simple task 0 of 1 trials")
        assert "The complex task has not begun" in lab.reads("task")
        lab.window.press("left")
        yield "fixation"
        yield 1.2
        first, second = lab.reads("task").split("The complex task")
        assert first.startswith("The simple task 1 of 1 trials")
        assert second.startswith(" 0 of 1 trials")
        assert "Share correct" in first
        assert "Share correct" in second

    lab.follow(script)


def test_a_keyboard_session_shows_what_was_delivered_and_the_days_total(tmp_path):
    class HalfPump(Device):
        def give(self, ml):
            super().give(ml / 2)

    def give_one():
        yield "stimulus"
        lab.window.press("f4")
        yield 1.2
        seen.append(lab.reads("reward"))

    seen = []
    rewards = {"reward.manual_ml": 0.4, "reward.correct_ml": 0.2, "reward.cap_ml": 50}
    lab = Experimenter(tmp_path, pump=HalfPump(), **rewards)
    lab.follow(give_one)
    for path in list(lab.log.parent.iterdir()):  # as a pilot, earlier on the same day
        shutil.copy(path, path.with_name(path.name.replace("_1", "_pilot1")))
    lab = Experimenter(tmp_path, pump=HalfPump(), resume=lab.log)
    lab.page = watch(lab.log)
    lab.follow(give_one)
    assert seen == [
        "Reward 0.2 ml in this session 0.2 ml at most today (cap: 50)",
        "Reward 0.4 ml in this session 0.6 ml at most today (cap: 50)",
    ]
    assert shown(lab.page, "reward") == shown(watch(lab.log), "reward") == seen[-1]


@pytest.fixture
def unfinished(tmp_path):
    """A log from version 0.2.0, with gaze."""
    shutil.copytree(STORED / "gaze", tmp_path / "study", copy_function=shutil.copy)
    log = tmp_path / "study/data/p/p_wcst_1.csv"
    change_record(log, ended=None)
    return log


@pytest.mark.parametrize("rigs_clock_ahead_s", [-3600, 3600])
def test_a_state_that_stops_changing_is_an_alert_whatever_the_rigs_clock_says(unfinished, clock, rigs_clock_ahead_s):
    def beat(time_s):
        publish(unfinished, time_s, phase="Break", prompt="Space goes on.", alerts=["The pump is lost."])
        os.utime(state_file(unfinished), (0, time.time() + rigs_clock_ahead_s))

    def after(seconds):
        clock.now_s += seconds
        watcher.poll()
        return shown(watcher, "phase")

    beat(1)
    watcher = watch(unfinished)
    state_file(unfinished).write_text('{"time_s": 2, "pha')
    assert read_state(unfinished) is None
    assert after(4) == "Break Space goes on."
    assert after(2) == "Not responding"
    assert shown(watcher, "alerts").startswith("The session has been silent for 6 s")
    assert shown(watcher, "alerts").endswith("--resume. The pump is lost.")
    assert shown(watcher, "keys") == ""
    assert 'id="eye"' not in watcher.parts["gaze"]
    beat(3)
    assert after(1) == "Break Space goes on."


def add_actions(log, *actions):
    with beside(log, "actions").open("a") as file:
        file.writelines(f"9\t{action}\t99\t{value}\n" for action, value in actions)


def test_the_faults_of_an_earlier_version_last_until_they_are_over(unfinished):
    def alerts_after(*actions):
        add_actions(unfinished, *actions)
        watcher.poll()
        return shown(watcher, "alerts")

    watcher = watch(unfinished)
    pump = "The pump has failed: gone. Check that it is off."
    assert alerts_after(("fault", pump), ("pause", ""), ("calibration", ""), ("validation_error_deg", 0.4)) == pump
    assert shown(watcher, "phase") == "Paused F2 goes on."
    assert alerts_after(("codes_off", "gone"), ("continue", "")) == "The port for event codes is lost: gone."
    assert alerts_after(("resumed", "killed"), ("calibration_failed", "Too far off.")) == "Too far off."
    assert alerts_after(("calibration", ""), ("tracker_lost", "no samples")) == "The tracker is lost: no samples."
    assert alerts_after(("tracker_back", "")) == ""


def test_without_a_state_a_quiet_log_is_an_alert_unless_it_is_paused(unfinished):
    def alerts_when_quiet_for(seconds):
        for path in unfinished.parent.iterdir():
            os.utime(path, (0, time.time() - seconds))
        return shown(watch(unfinished), "alerts")

    beside(unfinished, "gaze").unlink()
    assert alerts_when_quiet_for(0) == ""
    assert alerts_when_quiet_for(45).startswith("The log has been quiet for")
    add_actions(unfinished, ("pause", ""))
    assert alerts_when_quiet_for(45) == ""
    assert alerts_when_quiet_for(900).startswith("The log has been quiet for 15 min")


@pytest.mark.parametrize("study", ["cards", "weather", "gaze"])
def test_the_logs_of_an_earlier_version_replay_to_their_end(study, clock):
    last = replayed(STORED / study, clock, 5)[-1]
    assert text_of(last["phase"]) == "Completed"
    assert last["answers"] == watch(STORED / study).parts["answers"]


def test_the_rule_does_not_wait_for_the_model(unfinished):
    class Busy:
        def submit(self, function, *arguments):
            return Future()

    watcher = Watcher(unfinished, Busy())
    for time_s, rule in enumerate(["red", "star"]):
        publish(unfinished, time_s, attempt={"rule": rule})
        watcher.poll()
        assert shown(watcher, "task").startswith(f"The correct feature (rule) {rule}")


def test_text_in_a_state_stays_text(unfinished):
    text = "<img src=x>"
    publish(unfinished, 1, phase=text, prompt=text, alerts=[text], attempt={"rule": text}, keys={text: text})
    watcher = watch(unfinished)
    for part in ("phase", "alerts", "keys", "task"):
        assert text in shown(watcher, part)
        assert text not in watcher.parts[part]
