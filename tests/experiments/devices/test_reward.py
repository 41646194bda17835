"""What reaches the animal, measured at a stand-in valve behind the real trial loop and the real driver."""

import json
import shutil
from datetime import datetime, timedelta
from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ruleshift.analysis.report.quality import quality_notes
from ruleshift.experiments import init_study, load_study, run
from ruleshift.experiments.devices.display import FrameDisplay, Press
from ruleshift.experiments.gaze.calibration import targets
from ruleshift.experiments.rig import checks
from ruleshift.experiments.rig.assembly import assemble
from ruleshift.experiments.rig.equipment import Equipment, open_equipment
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Session
from ruleshift.participants import RuleshiftError
from ruleshift.participants.sessions.fluid import Account, account_of_today
from ruleshift.participants.sessions.log import close_session
from ruleshift.participants.sessions.reading_back import read_rows
from ruleshift.participants.sessions.records import beside, read_record

from support.places import STORED
from support.stand_ins import BARE, BY_GAZE, GEOMETRY, QUALITY, Animal, StandIn
from support.valve import Valve

PUMP = {"pump.device": "serial", "pump.port": "COM3", "ml_per_s": 0.25}
ARROWS = ["up", "down", "left", "right"]


class Lab:
    """Plays the monkey protocol by keyboard. Each of `cues` is (epoch, seconds into it, a key or a function)."""

    def __init__(self, folder, monkeypatch, protocol="wcst-monkey", **changes):
        self.study = init_study(folder, protocol, BARE | PUMP | {"response": "keyboard", "trials": 3} | changes)
        self._monkeypatch = monkeypatch

    def play(self, cues=(), answers="c" * 1000, source="real", resume=None, animal=None):
        """`answers` has c for each correct one, x for each error, and . for none."""
        self._cues, self._answers, self._answered, self.pressed = list(cues), iter(answers), None, []
        study = load_study(self.study.folder, record=resume and read_record(resume))
        self.window = StandIn()
        self.display = display = FrameDisplay(self.window, self.window.presses, 100)
        self.valve, self.epoch = Valve(self._monkeypatch, self.window, study.rig.pump), None
        screens = SCRIPTS[study.task.name].screens(study.settings)
        display.prepare([*screens.items, *targets(study.settings.gaze.calibration_deg)])
        display.lead_s = lambda: 0
        if animal:
            animal.display, animal.places = display, screens.places
        rig = assemble(study, screens, display, GEOMETRY, Equipment(animal, self.valve), QUALITY, print)
        self.session = Session(
            study, rig, {"participant": "p", **study.cells[0]}, source, SCRIPTS[study.task.name], resume
        )
        self.onsets = []
        display.on_flip.append(self._flipped)
        self.session.play(screens)
        self.log, self.record = self.session.log.path, self.session.log.record
        self.actions = pd.read_csv(beside(self.log, "actions"), sep="\t")
        return self

    def _flipped(self, epoch):
        if epoch:
            self.epoch = epoch
            self.onsets.append((epoch.name, self.window.clock()))
        if epoch and epoch.name == "stimulus" and (answer := next(self._answers, ".")) != ".":
            known = self.session.known
            fits = [
                known.get("rule") in [v for k, v in known.items() if k.startswith(f"card{n}")] for n in (1, 2, 3, 4)
            ]
            weather = {"sun": "left", "rain": "right"}.get(known.get("weather"))
            self.window.waiting.append(Press(weather or ARROWS[fits.index(answer == "c")], self.window.clock() + 0.2))
        while self._cues and self._is_due(*self._cues[0][:2]):
            cue = self._cues.pop(0)[2]
            self.pressed.append((cue, self.window.clock()))
            cue(self) if callable(cue) else self.window.press(cue)
            self.window.waiting.sort(key=lambda press: press.time_s)

    def _is_due(self, epoch, seconds):
        if epoch is None:  # that long after the cue before
            return self.window.clock() >= (self.pressed[-1][1] if self.pressed else 0) + seconds - 1e-6
        return self.epoch.name == epoch and self.display.now_s >= self.epoch.onset_s + seconds - 1e-6

    def lengths(self):
        return [round(end - start, 2) for start, end in self.valve.pulses]

    def flowed_into_a_trial(self):
        crosses = [time_s for name, time_s in self.onsets if name == "fixation"]
        return any(start < cross < end for start, end in self.valve.pulses for cross in crosses)


def unplug(lab):
    lab.valve.unplug()


def plug_in(lab):
    lab.valve.plugged_in = True


@pytest.fixture
def lab(tmp_path, monkeypatch):
    return lambda **changes: Lab(tmp_path / "study", monkeypatch, **changes)


@pytest.mark.parametrize(("protocol", "trials"), [("wcst-monkey", 3), ("wpt", 1)])
def test_the_loop_waits_for_a_long_reward_and_so_does_the_end(lab, protocol, trials):
    options = {"question": "", "next_task": "", "cap_ml": 9} if protocol == "wpt" else {}
    done = lab(protocol=protocol, trials=trials, correct_ml=0.7, **options).play(answers="cxc" if trials == 3 else "cc")
    assert done.lengths() == [2.8, 2.8]
    assert not done.flowed_into_a_trial()
    assert [name for name, _ in done.onsets].count("reward_wait") == 2
    assert done.record["reward_ml"] == 1.4
    assert "will wait about" in checks.reward_timing(done.study)[0].message


def test_the_papers_timing_needs_no_wait(lab):
    done = lab().play()
    assert (done.lengths(), checks.reward_timing(done.study)) == ([1.4] * 3, [])
    assert "reward_wait" not in dict(done.onsets)


def test_a_reward_longer_than_the_longest_pulse_is_refused_and_cannot_be_dialled(lab):
    made = lab(correct_ml=0.7)
    (problem,) = checks.reward_problems(load_study(made.study.folder, {"correct_ml": 1}))
    assert "would flow for 4 s, and longest_pulse_s is 3" in problem
    assert made.play([("fixation", 0, key) for key in ["f10", *["equal"] * 5]]).lengths() == [2.8] * 3


def test_the_driver_cuts_a_pulse_that_is_too_long_whatever_it_is_asked(lab):
    done = lab(correct_ml=2, trials=1).play()
    assert (done.lengths(), done.record["reward_ml"], done.record["reward_commanded_ml"]) == ([3], 0.75, 2)


def test_ten_taps_give_one_reward_and_tapping_on_leaves_a_rest(lab):
    taps = [("fixation", 0, "f2"), ("pause", 0, "f4"), *[(None, 0.1, "f4")] * 29, (None, 2, "escape")]
    done = lab().play(taps, answers="x")
    assert done.lengths() == [1.4, 1.4]
    assert done.valve.pulses[1][0] - done.valve.pulses[0][1] == pytest.approx(1.1, abs=0.1)
    assert (done.actions["action"] == "reward_refused").sum() == 28


def test_an_earned_reward_waits_for_the_rest_after_one_by_hand(lab):
    done = lab(trials=2).play([("stimulus", 0, "f4")], answers="cx")
    (_, first_end), (second_start, _) = done.valve.pulses
    assert (done.lengths(), done.flowed_into_a_trial()) == ([1.4, 1.4], False)
    assert second_start - first_end == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("key", ["f2", "escape"])
def test_pause_and_escape_close_the_valve_and_the_total_is_what_flowed(lab, key):
    done = lab().play([("correct", 0.4, key), ("pause", 1, "escape")])
    assert done.lengths() == [pytest.approx(0.4, abs=0.02)]
    assert done.record["reward_ml"] == done.record["reward_at_most_ml"] == pytest.approx(done.valve.flowed_ml)
    assert done.record["reward_commanded_ml"] == pd.read_csv(done.log)["reward_ml"].sum() == 0.35


def test_an_exception_closes_the_valve(lab):
    def fail(lab):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        (made := lab()).play([("correct", 0.4, fail)])
    assert made.lengths() == [pytest.approx(0.4, abs=0.02)]


def test_a_lost_tracker_closes_the_valve(lab):
    animal = Animal(lambda name, seconds: None if name == "correct" else (0, 0))
    options = BY_GAZE | {"response": "keyboard", "record": True, "calibration_ml": 0, "trials": 1}
    assert lab(**options).play(animal=animal).lengths() == [pytest.approx(0.5, abs=0.03)]


def test_the_last_reward_under_the_cap_is_whole(lab):
    done = lab(trials=100, cap_ml=1.1, feedback_s=0.2).play()
    assert (done.lengths(), done.record["ended"], done.record["reward_ml"]) == ([1.4] * 3, "reward_cap", 1.05)


def test_a_pulled_cable_pauses_until_it_is_mended_and_nothing_counts_that_did_not_flow(lab):
    cues = [("stimulus", 0, unplug), ("pause", 1, "f2"), (None, 1, "f4"), (None, 1, plug_in), (None, 1, "f2")]
    done = lab(rest_s=0.5).play([*cues, ("correct", 0.4, unplug), ("pause", 1, "escape")])
    assert done.lengths() == [pytest.approx(0.4, abs=0.02)]
    totals = [done.record[f"reward_{name}"] for name in ("commanded_ml", "ml", "at_most_ml")]
    assert totals == [0.7, 0, 0.35]
    story = done.actions.query("action in ['fault', 'fault_over', 'reward_refused']")
    assert story["action"].tolist() == ["fault", "reward_refused", "fault_over", "fault"]
    assert [name for name, _ in done.onsets].count("fixation") == 2
    notes = " ".join(quality_notes({done.log: done.record}))
    assert "pump" in notes.partition("p_wcst_1.csv (2 times")[0]
    assert ("0.7 ml" in notes, "not back at the end" in notes) == (True, True)
    done.play(resume=done.log)
    assert "not back at the end" not in " ".join(quality_notes({done.log: done.record}))


def test_no_calibration_begins_while_the_pump_is_out(lab):
    cues = [("fixation", 0, unplug), ("pause", 0, "f9"), (None, 5, plug_in), (None, 0, "f2"), ("fixation", 0, "escape")]
    done = lab(**BY_GAZE | {"response": "keyboard", "record": True}).play(cues, answers="x", animal=Animal())
    assert (len(done.record["calibrations"]), done.lengths()) == (2, [0.8] * 36)


def test_targets_that_are_accepted_quickly_are_all_rewarded_with_rests(lab):
    cues = [*[(None, 0.3, "space")] * 130, (None, 0, "escape")]
    done = lab(record=True).play(cues, answers="", animal=Animal())
    assert done.lengths() == [0.8] * 18
    assert min(start - end for (_, end), (start, _) in pairwise(done.valve.pulses)) >= 1


def test_the_cap_holds_for_the_day_across_sessions_and_pilots(lab):
    made = lab(cap_ml=1.8, trials=2)
    totals = [made.play(source=source).record["reward_ml"] for source in ("pilot", "real", "real")]
    assert (totals, made.record["ended"], made.record["reward_today_ml"]) == ([0.7, 0.7, 0.35], "reward_cap", 1.75)
    shutil.copy(made.log, made.log.with_name("p_wcst_2 (copy).csv"))
    for pilot in (False, True):
        with pytest.raises(RuleshiftError, match=r"has had up to 1\.75 ml today"):
            run(made.study.folder, "p", pilot=pilot)


def as_unicode_text(path):
    path.write_text(path.read_text("utf-8"), "utf-16")


def sorted_by_action(path):
    pd.read_csv(path, sep="\t").sort_values("action").to_csv(path, sep=";", decimal=",", index=False)


def as_an_old_mac_table(path):
    header, rest = path.read_text("utf-8").split("\n", 1)
    path.write_bytes(f"{header.title()}\n{rest}".replace("\t", " \t").replace("\n", "\r").encode())


@pytest.mark.parametrize("saving", [as_unicode_text, sorted_by_action, as_an_old_mac_table])
def test_the_count_outlives_a_spreadsheet(lab, saving):
    made = lab().play([("fixation", 0, "f4"), ("correct", 0.1, "x"), ("fixation", 0, "escape")])
    as_unicode_text(made.log)
    saving(beside(made.log, "actions"))
    assert account_of_today(made.log.parent).at_most_ml == 0.7
    assert made.play(resume=made.log).record["reward_ml"] == 1.4


def test_a_lost_actions_file_cannot_lower_the_days_count_or_the_records(lab):
    made = lab().play([("fixation", 0, "f4"), ("correct", 0.1, "x"), ("fixation", 0, "escape")])
    beside(made.log, "actions").unlink()
    assert account_of_today(made.log.parent).at_most_ml == 0.7
    with pytest.raises(RuleshiftError, match="no longer hold the rewards"):
        made.play(resume=made.log)
    assert read_record(made.log)["reward_ml"] == 0.7


def test_the_time_for_which_a_valve_could_not_be_closed_counts_towards_the_cap(lab):
    def stick(lab):
        lab.valve.may_be_on = True
        unplug(lab)

    cues = [("correct", 0.4, stick), (None, 5, lambda lab: setattr(lab.valve, "may_be_on", False)), (None, 9, "escape")]
    done = lab().play(cues)
    assert (done.record["reward_ml"], done.record["reward_at_most_ml"]) == (0, pytest.approx(5.4 * 0.25, abs=0.01))


def test_the_actions_file_has_the_time_at_which_each_reward_began(lab):
    done = lab(feedback_s=0.4, iti_s=0.1).play()
    started = done.actions.query("action == 'reward_started'")["time_s"] + 0.01  # the clock's zero is the first flip
    assert started.tolist() == pytest.approx([start for start, _ in done.valve.pulses], abs=0.002)


@pytest.mark.parametrize(("species", "status"), [("monkey", "failed"), ("human", "warning")])
def test_only_a_person_can_do_a_real_session_without_the_pump(lab, species, status):
    findings = []
    with open_equipment(lab(species=species, **{"pump.device": "none"}).study, findings, print):
        assert [(finding.topic, finding.status) for finding in findings] == [("reward", status)]


def test_a_reward_key_that_is_an_answer_is_named(lab):
    (finding,) = checks.shadowed_controls(lab(**{"controls.reward": "up"}).study)
    assert "up is an answer, so it will not reward" in finding.message


def test_a_cap_that_was_lowered_holds_for_a_resumed_session(lab):
    made = lab(cap_ml=5).play([("iti", 0.1, "escape")])
    settings_file = made.study.folder / "study.toml"
    settings_file.write_text(settings_file.read_text("utf-8").replace("cap_ml = 5", "cap_ml = 0.5"), "utf-8")
    with pytest.raises(RuleshiftError, match=r"would pass cap_ml, 0\.5"):
        run(made.study.folder, "p", resume=True)


def move_back(log, seconds):
    record = read_record(log)
    for key in record.keys() & {"clock_zero", "started", "finished"}:
        record[key] = (datetime.fromisoformat(record[key]) - timedelta(seconds=seconds)).isoformat()
    record["clock"] |= {name: record["clock"][name] - seconds for name in ("counter_s", "calendar_s")}
    log.with_suffix(".json").write_text(json.dumps(record))


def test_yesterdays_rewards_do_not_count_even_in_a_session_that_is_resumed_today(lab):
    made = lab(cap_ml=0.7, trials=9)
    move_back(made.play().log, 2 * 86400)
    move_back(made.play([("iti", 0, "escape")]).log, 2 * 86400)
    assert account_of_today(made.log.parent).at_most_ml == 0
    made.play(resume=made.log)
    assert (made.record["reward_ml"], made.record["reward_today_ml"]) == (pytest.approx(1.05, abs=0.01), 0.7)


def test_a_log_of_the_first_release_keeps_its_total():
    log = STORED / "gaze/data/p/p_wcst_1.csv"
    account = Account.of(read_rows(log), read_rows(beside(log, "actions")))
    assert account.delivered_ml == account.at_most_ml == pytest.approx(read_record(log)["reward_ml"])


def kill(lab):
    """The files stay as they are now. The driver closes the valve, as it does when its session dies."""
    shutil.copytree(lab.study.folder / "data", lab.study.folder / "at-the-kill", dirs_exist_ok=True)
    lab.display.stop_reason = "killed"


def undo_what_followed_a_kill(folder):
    if (folder / "at-the-kill").exists():
        shutil.rmtree(folder / "data")
        (folder / "at-the-kill").rename(folder / "data")


def test_a_reward_during_which_the_session_was_killed_counts_for_the_cap_and_in_no_total(lab):
    done = lab().play([("iti", 0, "x"), ("correct", 0.5, kill)])
    undo_what_followed_a_kill(done.study.folder)
    close_session(done.log)
    assert (read_record(done.log)["reward_ml"], account_of_today(done.log.parent).at_most_ml) == (0.35, 0.7)


CUES = st.tuples(
    st.none(),
    st.sampled_from([0, 0.01, 0.03, 0.1, 0.2, 0.5, 1]),
    st.sampled_from(["f4"] * 6 + ["f2"] * 3 + ["f10", "equal", "equal", "minus", unplug, plug_in, plug_in]),
)
PARTS = st.tuples(
    st.lists(CUES, min_size=5, max_size=40),
    st.sampled_from(["escape", kill]),
    st.sampled_from(["real", "pilot", "resume"]),
)


@settings(max_examples=60)
@example(
    parts=[([(None, 0.15, "f4"), (None, 3, "f4")], "escape", "real")],
    answers="c",
    **{"correct_ml": 0.2, "manual_ml": 0.2, "cap_ml": 0.3, "rest_s": 0.05},
)
@given(
    parts=st.lists(PARTS, min_size=1, max_size=4),
    answers=st.text("cccx.", min_size=30, max_size=30),
    correct_ml=st.sampled_from([0.05, 0.1, 0.2]),
    manual_ml=st.sampled_from([0.025, 0.2, 0.5]),
    cap_ml=st.sampled_from([0.3, 0.8, 2]),
    rest_s=st.sampled_from([0.05, 0.4]),
)
@pytest.mark.slow
def test_no_keys_answers_or_faults_exceed_the_longest_pulse_or_the_cap(
    tmp_path_factory, parts, answers, correct_ml, manual_ml, cap_ml, rest_s
):
    limits = {"correct_ml": correct_ml, "manual_ml": manual_ml, "cap_ml": cap_ml, "rest_s": rest_s}
    quick = {"fixation_s": 0.1, "decision_s": 0.3, "feedback_s": 0.2, "timeout_s": 0.1, "iti_s": 0.1, "trials": 1000}
    with pytest.MonkeyPatch.context() as monkeypatch:
        lab = Lab(tmp_path_factory.mktemp("study"), monkeypatch, longest_pulse_s=1, **quick, **limits)
        flowed_ml, pulses, log = 0, 0, None
        for cues, ending, kind in parts:
            resume = log if kind == "resume" and log and read_record(log)["ended"] != "reward_cap" else None
            source = read_record(resume)["source"] if resume else kind.replace("resume", "real")
            log = lab.play([*cues, (None, 0.1, ending)], answers, source, resume).log
            undo_what_followed_a_kill(lab.study.folder)
            assert max(lab.lengths(), default=0) <= 1
            assert all(start - end >= limits["rest_s"] - 1e-6 for (_, end), (start, _) in pairwise(lab.valve.pulses))
            assert not lab.flowed_into_a_trial()
            for paused_s in (time_s for cue, time_s in lab.pressed if cue == "f2"):
                assert not any(start < paused_s and end > paused_s + 0.011 for start, end in lab.valve.pulses)
            flowed_ml, pulses = flowed_ml + lab.valve.flowed_ml, pulses + len(lab.valve.pulses)
            today, slack_ml = account_of_today(log.parent), pulses * 0.001 * 0.25  # the driver's step
            assert today.delivered_ml - 1e-6 <= flowed_ml <= today.at_most_ml + slack_ml + 1e-6
            assert today.at_most_ml <= limits["cap_ml"] + 1e-6
