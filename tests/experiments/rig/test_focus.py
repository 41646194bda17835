"""A session while the experimenter works in another program."""

import subprocess

import pandas as pd

from ruleshift.experiments import init_study

from support.keyboard_sessions import BARE
from support.virtual_screen import is_colored, needs_screen, read_log, wait_for
from support.wine_keys import answer

pytestmark = needs_screen
OTHER_PROGRAM = """
import time, pyglet
window = pyglet.window.Window(40, 40, caption="other program", style="borderless")
window.set_location(0, 0)
while True:
    window.dispatch_events()
    time.sleep(0.02)
"""


def focus(screen, title):
    screen.xdotool("search", "--sync", "--onlyvisible", "--name", f"^{title}$", "windowfocus", "--sync")


def test_without_the_focus_the_cards_stay_and_answers_and_escape_are_heard_and_the_loss_is_logged(screen, tmp_path):
    screen.need_timed_keyboard()
    study = init_study(tmp_path / "s", "wcst-human", {**BARE, "decision_s": 120, "feedback_s": 1.5})
    path = study.folder / "data/p1/p1_wcst_pilot1.csv"

    def focus_actions():
        actions = pd.read_csv(path.with_name("p1_wcst_pilot1_actions.tsv"), sep="\t", dtype=str)
        return actions["action"][actions["value"].str.contains("focus", na=False)].tolist()

    session = screen.start(study.folder, "--participant", "p1", "--pilot")
    answer(screen, "Up")
    screen.see(is_colored, "the second trial")
    assert focus_actions() == []

    screen.processes.insert(1, subprocess.Popen([screen.python, "-c", OTHER_PROGRAM], env=screen.env))
    focus(screen, "other program")
    wait_for(lambda: focus_actions()[-1:] == ["fault"], "the loss to be logged")
    answer(screen, "Left")
    screen.see(is_colored, "the third trial")
    focus(screen, "ruleshift")
    wait_for(lambda: focus_actions()[-1:] == ["fault_over"], "the return to be logged")
    focus(screen, "other program")
    wait_for(lambda: focus_actions()[-1:] == ["fault"], "the second loss to be logged")
    screen.xdotool("key", "Escape")
    assert session.wait(60) == 0, screen.output

    log, record = read_log(path)
    assert (log["choice"].dropna().tolist(), record["ended"]) == ([1, 3], "escape")
