"""Whole sessions in the Windows Python, watched and answered from Linux. `make test-windows` runs these.

Each leaves screenshots in its temporary folder.
"""

import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from ruleshift.experiments import init_study, run_wcst

from support.keyboard_sessions import BARE, KEYS, cards_on
from support.pointer_monkey import CARDS, Monkey
from support.pump_options import OPTIONS
from support.validators import check_with_the_validator
from support.virtual_screen import SYNCED, is_colored, is_text, read_log, wait_for
from support.wine_keys import answer, press_on

COMMAND = ("-m", "ruleshift.cli")
# Wine draws slowly on a busy machine, so no trial runs out of time, and no feedback is too short to be seen.
PATIENT = {"decision_s": 120, "feedback_s": 1.5}
STEADY = f"from ruleshift.experiments.rig import checks; checks.refresh_problems = lambda *_: []{SYNCED}"


@pytest.fixture(autouse=True)
def only_with_wine(pytestconfig):
    if not pytestconfig.getoption("wine"):
        pytest.skip("`make test-windows` runs this")


def output_of(screen, *arguments, limit_s=90):
    assert screen.start(*arguments, program=COMMAND).wait(limit_s) == 0, screen.output
    return screen.output


def save(picture, path):
    Image.fromarray(picture.astype(np.uint8)).save(path)


def test_the_demo_gives_its_report(screen):
    output_of(screen, "demo", limit_s=400)
    results = screen.home / "ruleshift-demo"
    assert "The favoured model was" in (results / "report.html").read_text("utf-8")
    assert len(list(results.glob("figures/*.png"))) > 10


def test_card_sorting_by_keys_logs_what_was_shown_and_serves_its_live_page(screen, page, tmp_path):
    study = init_study(tmp_path / "José's study", "wcst-human", BARE | PATIENT | {"trials": 4})
    session = screen.start(study.folder, "--participant", "p1", "--pilot", "--live")
    page.goto(screen.address)
    shots = [answer(screen, key) for key in KEYS[:3]]
    page.wait_for_selector("#raster", timeout=100_000)
    expect(page).to_have_title("p1 · trial 3", timeout=60_000)
    page.screenshot(path=tmp_path / "page.png")
    shots.append(answer(screen, KEYS[3]))
    save(shots[-1], tmp_path / "window.png")
    assert session.wait(60) == 0, screen.output

    log, record = read_log(study.folder / "data/p1/p1_wcst_pilot1.csv")
    assert (record["ended"], log["choice"].tolist()) == ("completed", [1, 2, 3, 4])
    assert log["rt_s"].between(0, 120).all()
    for shot, (_, row) in zip(shots, log.iterrows(), strict=True):
        assert [feature for card in cards_on(shot) for feature in card] == row[run_wcst.LAYOUT].tolist()
    assert "stretching" not in screen.output
    assert "focus" not in screen.output


def test_weather_by_keys_keeps_the_typed_reply_and_serves_its_live_page(screen, page, tmp_path):
    changes = PATIENT | {"trials": 2, "practice_trials": 0, "instructions": [], "end": "", "tasks": ["simple"]}
    study = init_study(tmp_path / "s", "wpt", changes)
    session = screen.start(study.folder, "--participant", "p1", "--pilot", "--live")
    page.goto(screen.address)
    press_on(screen, is_text, "space")
    save(answer(screen, "Left"), tmp_path / "window.png")
    answer(screen, "Right")
    screen.see(is_text, "the question")
    page.wait_for_selector("#favoured-simple", timeout=100_000)
    page.screenshot(path=tmp_path / "page.png")
    time.sleep(0.5)
    screen.xdotool("type", "--delay", "40", "same sidesx")
    screen.xdotool("key", "BackSpace", "Return")
    assert session.wait(60) == 0, screen.output

    log, record = read_log(study.folder / "data/p1/p1_wpt_pilot1.csv")
    assert log["response"].tolist() == ["sun", "rain"]
    assert (record["ended"], record["declarations"]) == ("completed", {"simple": "same sides"})


def test_a_session_holds_its_lock_until_it_is_killed_and_then_resumes(screen, tmp_path):
    changes = BARE | PATIENT | {"trials": 3, "measured": True, "refresh_hz": 20}
    folder = init_study(tmp_path / "s", "wcst-human", changes).folder
    session = screen.start(folder, "--participant", "p1", program=("-c", STEADY, "run"))
    answer(screen, "Up")
    screen.see(is_colored, "the second trial")
    assert "session 1 is running" in output_of(screen, "status", folder)
    session.kill()
    session.wait()
    assert "resume or close session 1 (killed)" in output_of(screen, "status", folder)

    session = screen.start(folder, "--participant", "p1", "--resume", program=("-c", STEADY, "run"))
    press_on(screen, is_text, "space")
    answer(screen, "Left")
    answer(screen, "Down")
    assert session.wait(60) == 0, screen.output
    log, record = read_log(folder / "data/p1/p1_wcst_1.csv")
    assert log["trial"].fillna(0).tolist() == [1, 0, 2, 3]
    assert log["choice"].fillna(0).tolist() == [1, 0, 3, 2]
    assert record["ended"] == "completed"


def test_a_bids_export_passes_the_validator(screen, simulated, tmp_path):
    study = simulated("wcst-human", "wsls", 2, trials=20)
    output_of(screen, "export", study, "--format", "bids", "--out", tmp_path / "bids")
    check_with_the_validator(tmp_path / "bids")
    assert len(list(tmp_path.glob("bids/sub-*/**/*_events.tsv"))) == 2


def test_a_gaze_pilot_follows_the_mouse(screen, page, tmp_path):
    changes = {"trials": 2, "hold_s": 0.4, "fixation_s": 0.5, "acquire_s": 30, "decision_s": 30, "iti_s": 2}
    study = init_study(tmp_path / "s", "wcst-monkey", changes | {"feedback_s": 0.3, "timeout_s": 0.3})
    session = screen.start(study.folder, "--participant", "m1", "--pilot")
    page.goto(screen.address)
    page.wait_for_selector("#target", timeout=100_000)
    monkey = Monkey(screen, None, study.folder)
    for count in range(18):
        wait_for(lambda count=count: len(monkey.actions("target")) > count, "a target")
        monkey.look(*(float(part[2:]) for part in monkey.actions("target")[count].split()))
        time.sleep(1)
        screen.xdotool("key", "space")

    path = study.folder / "data/m1/m1_wcst_pilot1.csv"
    for done, card in enumerate((2, 1)):
        while pd.read_csv(path)["choice"].count() == done:  # on a busy machine, an attempt can lose its tracker
            monkey.look(0, 0)
            screen.see(is_colored, "the cards")
            page.screenshot(path=tmp_path / "page.png")
            monkey.look(*CARDS[card])
            screen.see(lambda picture: not is_colored(picture), "the cards to go")
    assert session.wait(60) == 0, screen.output

    log, record = read_log(path)
    assert log["choice"].dropna().tolist() == [3, 2]
    assert record["calibrations"][0]["mean_error_deg"] < 0.5
    assert len(pd.read_csv(study.folder / "data/m1/m1_wcst_pilot1_gaze.tsv", sep="\t")) > 100


def test_the_valve_closes_when_the_session_is_killed_during_a_reward(screen, lines):
    """Wine lets pyserial's Windows code open a pseudo-terminal by its path."""
    line = lines()
    port = "Z:" + line.port.replace("/", "\\")
    program = f"""
import time
from ruleshift.experiments.devices.pump import Pump, PumpProcess
pump = PumpProcess(Pump(port={port!r}, **{OPTIONS}))
pump.wait_for("ready")
pump.give(10)
time.sleep(60)
"""
    session = screen.start(program=("-c", program))
    wait_for(lambda: line.bytes == [0, 1], "the valve to open")
    session.kill()
    assert wait_for(lambda: line.bytes[2:], "the valve to close, long before the reward's end", 7)[0] == 0
