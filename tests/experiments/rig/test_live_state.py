"""What a running session tells the live page."""

from itertools import groupby, pairwise

import pytest

from ruleshift.participants.sessions.live_state import BEAT_S, LiveState, StateWriter, read_state, state_file

from support.gaze_sessions import monkey, pressing
from support.stand_ins import BY_GAZE, Animal, Device, StandIn, actions_in, play
from support.virtual_screen import wait_for


@pytest.fixture
def states(monkeypatch):
    written = []
    monkeypatch.setattr(StateWriter, "write", lambda writer, state: written.append(state))
    return written


def story(states):
    return [step for step, _ in groupby((state.phase, state.prompt) for state in states)]


def test_each_phase_is_named_with_its_key_and_the_state_beats_through_a_long_break(tmp_path, states):
    keys = [(page, 0.1, "space") for page in ("instructions", "practice", "start")]
    keys += [("stimulus", 0.2, "f2"), ("rest", 60, "space"), ("pause", 1, "f2")]
    options = {"instructions": ["Hello"], "practice_trials": 1, "start": "Go", "trials": 2, "break_every": 1}
    log, _, _ = play(tmp_path, pressing(keys), **options)
    assert story(states) == [
        ("Instructions", "Space goes on."),
        ("Before practice", "Space goes on."),
        ("Practice", ""),
        ("Before the task", "Space goes on."),
        ("Trials", ""),
        ("Trials", "It pauses after this attempt. F2 cancels that."),
        ("Break", "Space goes on."),
        ("Paused", "F2 goes on."),
        ("Trials", ""),
    ]
    assert max(later.time_s - state.time_s for state, later in pairwise(states)) <= BEAT_S
    first = next(state for state in states if state.phase == "Trials")
    assert (first.attempt["rule"], first.time_s) == (log["rule"][1], pytest.approx(log["fixation_onset_s"][1]))
    assert (first.keys, first.alerts, first.reward) == ({"pause": "F2"}, [], {})


def test_a_paused_session_still_says_so_after_a_good_calibration(tmp_path, states):
    keys = [("stimulus", 0, "f2"), ("pause", 0.5, "f9"), ("calibration", 0, "x"), ("pause", 0.5, "escape")]
    monkey(tmp_path, window=pressing(keys), pump=Device(), trials=2)
    assert [phase for phase, _ in story(states)][-4:] == ["Paused", "Calibration", "Validation", "Paused"]
    assert (states[-1].prompt, states[-1].alerts) == ("F2 goes on.", [])
    assert "F9 cancels it" in story(states)[-2][1]


def test_a_lost_focus_is_an_alert_while_it_lasts_and_is_logged(tmp_path, states):
    window = StandIn([("up", 0.8)], on_flip=lambda items: setattr(window, "focused", not 50 <= window.frame < 150))
    log, _, _ = play(tmp_path, window, trials=1)
    assert [bool(alerts) for alerts, _ in groupby(state.alerts for state in states)] == [False, True, False]
    assert (actions_in(tmp_path)["action"].tolist(), log["choice"][0]) == (["fault", "fault_over"], 1)


def test_a_short_state_replaces_a_long_one_without_giving_up_its_room(tmp_path):
    log = tmp_path / "data/p/p_wcst_1.csv"
    writer, sizes = StateWriter(log), []
    for alerts in (["long " * 2000], []):
        writer.write(state := LiveState(1.0, "Trials", "", alerts, {}, {}, {}))
        wait_for(lambda state=state: read_state(log) == state, "the state")
        sizes.append(state_file(log).stat().st_size)
    writer.close()
    assert sizes[0] == sizes[1]


def test_the_state_is_on_disk_while_the_session_runs_and_gone_afterwards(tmp_path):
    log, seen = tmp_path / "data/p/p_wcst_1.csv", []

    def look(items):
        if len(items) == 4 and not seen:
            seen.append(wait_for(lambda: (state := read_state(log)) and state.phase == "Trials" and state, "a state"))

    play(tmp_path, StandIn(on_flip=look), "wcst-monkey", animal=Animal(), pump=Device(), trials=1, **BY_GAZE)
    assert seen[0].reward == {"delivered_ml": 3.6, "today_ml": 3.6, "cap_ml": 200}
    wait_for(lambda: not state_file(log).exists(), "the state to go")
