"""Nothing on the live page is cut off or tiny, on a laptop, a large screen or a tablet."""

import re

import numpy as np
import pytest

from ruleshift.analysis.wcst.live import WcstView
from ruleshift.participants.sessions.ids import MAX_LENGTH
from ruleshift.stimuli.cards import FEATURES

from support.live_pages import FILES, Clock, change_record, publish, replayed, watch
from support.places import STORED, SUPPORT
from support.stand_ins import BY_GAZE, LOST, Animal, Device, StandIn, play

WINDOWS = [(1366, 768), (1366, 650), (1920, 1080), (1024, 768), (768, 1024)]
LIMITS = {"smallestFontPx": 13, "smallestPlotPx": 30}
MEASURE = (SUPPORT / "live_layout.js").read_text()
LONG_ID = "M" * MAX_LENGTH
KEYS = {"pause": "F2", "reward": "F4", "recentre": "F8", "undo_recentre": "F7", "calibrate": "F9", "adjust": "F10"}
KEYS |= {"less": "Minus", "more": "Equal"}
ALERTS = [
    "The pump is lost: write failed: [Errno 5] Input/output error. It may still be running: turn it off by hand. "
    "Then F2 tries it again.",
    "The port for event codes is lost: write failed: [Errno 5] Input/output error. The recording gets no codes until "
    "its cable is back in. F2 pauses, or goes on without them.",
    "The tracker is lost: it sends no samples. If it does not come back, F9 restarts it.",
]
PROMPT = "Space accepts each target, Backspace goes back one, and F9 cancels it."


def restless_animal():
    """It chooses at random, and spoils some attempts in each way that gaze can."""
    rng = np.random.default_rng(1)
    draws = {}

    def look(name, seconds):
        epoch = animal.display.epochs[-1]
        if epoch.onset_s not in draws:
            draws[epoch.onset_s] = rng.random(), rng.uniform(0.15, 0.6), rng.integers(len(animal.places))
        luck, rt_s, option = draws[epoch.onset_s]
        if name == "fixation" and luck < 0.04:
            return (14, 12)
        if name == "fixation" and luck < 0.16 and 0.1 < seconds < 1.2:
            return [(14, 12), LOST, None][option % 3]
        if name == "stimulus" and seconds > rt_s and luck > 0.05:
            return animal.places[option]
        return (0, 0)

    animal = Animal(look)
    return animal


def gaze_session(folder, protocol, **changes):
    """The log of a session with gaze and reward, under the longest ID."""
    changes = BY_GAZE | {"reward.correct_ml": 0.2, "reward.cap_ml": 250} | changes
    window = StandIn()
    window.on_flip = lambda items: turn_pages(window)
    play(folder, window, protocol, animal=restless_animal(), pump=Device(), **changes)
    (log,) = folder.glob("data/*/*.csv")
    change_record(log, participant=LONG_ID)
    return log


def turn_pages(window):
    epochs = window.display.epochs if hasattr(window, "display") else []
    if epochs and epochs[-1].name in ("next_task", "rest", "question") and window.frame % 100 == 0:
        window.typed += "sides\n"
        window.press("space")


def in_trouble(log):
    """The top and bottom of the page at their fullest."""
    change_record(log, ended=None)
    publish(log, 1, phase="Calibration", prompt=PROMPT, alerts=ALERTS, keys=KEYS)
    parts = watch(log).parts
    return {name: parts[name] for name in ("phase", "alerts", "keys")}


def open_empty(page):
    page.route("**/live.js", lambda route: route.abort())
    page.goto((FILES / "page.html").as_uri())


def layout_faults(page, pages, windows=WINDOWS):
    """What is wrong with any of the pages, by the window's size."""
    open_empty(page)
    found = {}
    for width, height in windows:
        page.set_viewport_size({"width": width, "height": height})
        faults = page.evaluate(MEASURE, {"pages": pages, **LIMITS})
        if faults:
            found[width, height] = faults[:10]
    return found


@pytest.mark.parametrize(
    ("protocol", "changes"),
    [("wcst-monkey", {"trials": 52, "in_a_row": 1, "practice_trials": 1}), ("wpt", {"trials": 12})],
    ids=["cards", "weather"],
)
def test_a_whole_replay_fits_each_window_with_gaze_the_longest_id_and_three_alerts(
    tmp_path, monkeypatch, page, protocol, changes
):
    log = gaze_session(tmp_path, protocol, **changes)
    pages = replayed(log, Clock(monkeypatch), step_s=3)
    assert LONG_ID in pages[-1]["head"]
    assert "broken fixation" in pages[-1]["answers"]
    assert any('id="eye"' in parts["gaze"] for parts in pages)
    if protocol == "wcst-monkey":
        monkeypatch.setattr(WcstView, "explored", FEATURES)
        monkeypatch.setattr(WcstView, "kept", [188] * 30)
        pages.append(watch(log).parts)
    trouble = in_trouble(log)
    assert layout_faults(page, [*pages[::4], *(parts | trouble for parts in pages)]) == {}


@pytest.mark.parametrize(("protocol", "agent"), [("wcst-human", "wsls"), ("wpt", "mixed")])
def test_a_whole_replay_without_gaze_fits_each_window(simulated, monkeypatch, page, protocol, agent):
    pages = replayed(simulated(protocol, agent), Clock(monkeypatch), step_s=40)
    assert len(pages) > 10
    assert layout_faults(page, pages) == {}


def test_a_window_that_is_too_small_scrolls_and_cuts_nothing_off(page):
    parts = watch(STORED / "gaze").parts
    ((fault,),) = layout_faults(page, [parts], windows=[(900, 300)]).values()
    assert re.fullmatch(r"the page is \d+ px high", fault)
