import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from ruleshift.experiments import init_study, launch, load_study, run, status
from ruleshift.participants import RuleshiftError, read_trials
from ruleshift.participants.sessions.log import close_session
from ruleshift.participants.sessions.records import at_the_rig, read_record

from support import killed_sessions
from support.gaze_sessions import pressing
from support.keyboard_sessions import BARE, answer
from support.places import TESTS
from support.stand_ins import BY_GAZE, Animal, Device, StandIn, play, start
from support.virtual_screen import SYNCED, is_colored, needs_screen, read_log


def answered(folder):
    log = pd.read_csv(next(folder.glob("data/p/*.csv")), dtype=str).query("outcome != 'resumed'")
    return log.drop(columns=["attempt", "rt_s", "fixation_onset_s", "stimulus_onset_s"]).reset_index(drop=True)


@pytest.mark.parametrize("protocol", ["wcst-human", "wpt"])
@pytest.mark.slow
def test_sessions_killed_at_100_random_moments_have_the_trials_of_uninterrupted_ones(tmp_path, protocol):
    killed_sessions.play(tmp_path / "whole", protocol)
    kills = 0
    while kills < 50:
        folder = tmp_path / f"killed-{kills}"
        command = [sys.executable, "-m", "support.killed_sessions", folder, protocol, "25", str(kills)]
        kills += (done := int(subprocess.run(command, cwd=TESTS, capture_output=True, check=True).stdout.split()[-1]))
        pd.testing.assert_frame_equal(answered(folder), answered(tmp_path / "whole"))
        log, record = read_log(next(folder.glob("data/p/*.csv")))
        assert (record["ended"], record["trials"], len(record["resumed"])) == ("completed", 500, done)
        assert (log["outcome"] == "resumed").sum() == done > 0
        assert log["attempt"].tolist() == list(range(1, len(log) + 1))
        assert log["stimulus_onset_s"].dropna().is_monotonic_increasing
        assert len(getattr(read_trials(folder), record["task"])) == 500


@pytest.mark.slow
def test_a_gaze_session_goes_on_with_its_reward_total_its_adjustments_and_a_new_calibration(tmp_path):
    keys = [("stimulus", 0.1, key) for key in ("f4", "f10", "minus")] + [("correct", 0.1, "escape")]
    options = BY_GAZE | {"trials": 1000, "cap_ml": 9.5, "rest_s": 0.1}
    first, _, before = play(tmp_path, pressing(keys), "wcst-monkey", animal=Animal(), pump=Device(), **options)
    assert before["reward_ml"] == 18 * 0.2 + 0.35 + 0.35
    path = tmp_path / "data/p/p_wcst_1.csv"
    log, _, record = play(tmp_path, StandIn(), animal=Animal(), pump=(pump := Device()), resume=path)
    assert (record["ended"], record["reward_ml"], len(record["calibrations"])) == ("reward_cap", 9.3, 2)
    assert sum(call[1] for call in pump.sent if call[0] == "give") == pytest.approx(9.3 - before["reward_ml"])
    assert set(log["hold_s"][len(first) + 1 :]) == {0.75}
    assert pd.read_csv(tmp_path / "data/p/p_wcst_1_gaze.tsv", sep="\t")["time_s"].is_monotonic_increasing


def test_a_half_typed_reply_is_offered_again(tmp_path):
    def typing(text, stop):
        def on_flip(items):
            if any(getattr(item, "text", "").endswith("|") for item in items) and window.unsaid:
                window.typed, window.unsaid = text, False
                window.press(stop)

        window = StandIn(on_flip=on_flip)
        window.unsaid = True
        return window

    play(tmp_path, typing("same si", "escape"), "wpt", trials=1, tasks=["simple"])
    _, _, record = play(tmp_path, typing("des\r", "x"), resume=tmp_path / "data/p/p_wpt_1.csv")
    assert (record["ended"], record["declarations"]) == ("completed", {"simple": "same sides"})


def test_a_finished_reply_is_not_asked_for_again(tmp_path):
    def typing(items):
        window.typed = "dunno\r"
        if len(items) == 4 and window.frame > 600:
            window.press("escape")

    play(tmp_path, window := StandIn(on_flip=typing), "wpt", trials=1, next_task="")
    _, events, record = play(
        tmp_path,
        window := StandIn([("left", 1.2)], on_flip=lambda items: setattr(window, "typed", "x\r")),
        resume=tmp_path / "data/p/p_wpt_1.csv",
    )
    assert record["declarations"] == {"simple": "dunno", "complex": "x"}
    assert events["epoch"][events["epoch"].isin(["question", "resumed"])].tolist() == [
        "question",
        "resumed",
        "question",
    ]


def test_a_script_that_keeps_hold_of_its_devices_goes_live_too(tmp_path):
    play(tmp_path, StandIn([("up", 0.5), ("escape", 1)]), trials=2)
    session, screens = start(tmp_path, StandIn(), resume=tmp_path / "data/p/p_wcst_1.csv")
    held = session.display
    session.play(screens)
    held.show(screens.blank, 0.01)
    assert session.display.epochs[-1].name == "iti"


def test_closing_a_killed_session_records_its_totals(tmp_path):
    play(tmp_path, pressing([("correct", 0.1, "escape")]), "wcst-monkey", animal=Animal(), **BY_GAZE)
    record = read_record(log := tmp_path / "data/p/p_wcst_1.csv")
    log.with_suffix(".json").write_text(json.dumps(record | {"ended": None, "trials": 0, "reward_ml": 0}))
    close_session(log)
    assert read_record(log) == record | {"ended": "killed", "closed": True}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text.replace(",rule,", ",target,"), "it has no column rule"),
        (lambda text: text.replace("5 or 8", "6 or 8"), "attempt 1 has criterion '6 or 8 of 10'"),
        (lambda text: text.splitlines(keepends=True)[0], "has 0 trials, but its session wrote 1"),
    ],
)
def test_a_log_that_has_changed_is_not_resumed_and_keeps_its_rows(tmp_path, spoil, message):
    play(tmp_path, StandIn([("up", 0.5), ("escape", 1)]))
    (path := tmp_path / "data/p/p_wcst_1.csv").write_text(text := spoil(path.read_text()))
    with pytest.raises(RuleshiftError, match=message):
        play(tmp_path, StandIn(), resume=path)
    assert path.read_text().startswith(text)


def test_a_resumed_session_keeps_its_design_whatever_study_toml_says_now(tmp_path):
    play(tmp_path, StandIn([("escape", 1)]), trials=7)
    (toml := tmp_path / "study.toml").write_text(toml.read_text().replace("trials = 7", "trials = 9"))
    record = read_record(tmp_path / "data/p/p_wcst_1.csv")
    assert load_study(tmp_path, {"trials": 7, "number": 1}, record=record).settings.trials == 7
    with pytest.raises(RuleshiftError, match="keeps the design"):
        load_study(tmp_path, {"trials": 9}, record=record)


@pytest.mark.parametrize(("typed", "resumes"), [("what\nR\n", True), ("close\n", False), ("", None)])
def test_a_plain_run_asks_about_an_unfinished_session(tmp_path, monkeypatch, typed, resumes):
    play(tmp_path, StandIn([("escape", 1)]))
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    if resumes is None:
        with pytest.raises(RuleshiftError, match=r"Session 1 of p.*unfinished \(escape\).*--resume.*--close"):
            run(tmp_path, "p")
    else:
        found = launch._resume_or_close(load_study(tmp_path), "p", False, None, launch._ask_in_terminal)
        log = tmp_path / "data/p/p_wcst_1.csv"
        assert found == ((log, None) if resumes else (None, log))


@pytest.mark.slow
def test_a_completed_session_is_not_resumed_and_a_running_one_is_left_alone(tmp_path):
    play(tmp_path, StandIn(), trials=1)
    with pytest.raises(RuleshiftError, match="no unfinished session"):
        run(tmp_path, "p", resume=True)
    with at_the_rig(tmp_path, "p"), pytest.raises(RuleshiftError, match="in a session now"):
        run(tmp_path, "p", resume=True)


@needs_screen
def test_the_command_resumes_a_killed_session_and_closes_another(screen, tmp_path):
    screen.need_timed_keyboard()
    changes = BARE | {"trials": 3, "measured": True, "refresh_hz": 20, "feedback_s": 1}
    folder = init_study(tmp_path / "s", "wcst-human", changes).folder

    def begin(*options):
        return screen.start(folder, "--participant", "p1", *options, program=("-c", SYNCED, "run"))

    session = begin()
    answer(screen, "Up")
    assert status(folder).participants["next"].tolist() == ["session 1 is running"]
    session.kill()
    session.wait()
    assert status(folder).participants[["trials", "next"]].values.tolist() == [
        [1, "resume or close session 1 (killed)"]
    ]
    session = begin("--resume")
    screen.turn_page()
    answer(screen, "Left")
    screen.xdotool("key", "Escape")
    assert session.wait(60) == 0, screen.output
    session = begin("--close")
    screen.see(is_colored, "the cards")
    log, record = read_log(folder / "data/p1/p1_wcst_1.csv")
    assert (log["trial"].fillna(0).tolist(), log["choice"].fillna(0).tolist(), record["closed"]) == (
        [1, 0, 2],
        [1, 0, 3],
        True,
    )
    assert status(folder).participants["next"].tolist() == ["session 2 is running"]
