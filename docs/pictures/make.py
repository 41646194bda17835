"""The README's pictures: a trial in the real window on a virtual screen, the live page, and the demo's report."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from ruleshift.analysis.iohmm.agent import model_agent
from ruleshift.cli.demo import demo
from ruleshift.experiments import init_study, simulate
from ruleshift.participants.sessions.live_state import LiveState, StateWriter
from ruleshift.participants.sessions.reading_back import read_rows

from support.virtual_screen import Screen, is_colored

HERE = Path(__file__).parent


def trial(scratch):
    changes = {"seed": 1, "practice_trials": 0, "instructions": [], "start": "", "distance_cm": 95}
    screen = Screen(scratch)
    try:
        screen.start(init_study(scratch / "trial", "wcst-human", changes).folder, "--participant", "p01", "--pilot")
        Image.fromarray(screen.see(is_colored, "the cards").astype("uint8")).save(HERE / "trial.png")
    finally:
        screen.close()


def live(scratch, page):
    """A third session, cut short and given a state, so that it looks as it does while it runs."""
    init_study(scratch / "live", "wcst-human", {"seed": 2, "sessions": 3, "practice_trials": 0})
    log = simulate(scratch / "live", "human", make_agent=model_agent("human"))[-1]
    attempt = read_rows(log)[187]
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:188]))
    record = log.with_suffix(".json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"ended": None}))
    command = [sys.executable, "-m", "ruleshift.cli", "live", log, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        page.goto(server.stdout.readline().split()[-1])
        states = StateWriter(log)
        while not page.locator("#raster").count():
            states.write(LiveState(time.monotonic(), "Trials", "", [], attempt, {}, {"pause": "F2"}))
            page.wait_for_timeout(200)
        states.close()
        page.screenshot(path=HERE / "live.png")
        server.terminate()


def report(scratch, page):
    page.goto(demo(scratch / "demo").report.as_uri())
    page.evaluate("document.querySelector('h2 + figure').previousElementSibling.scrollIntoView()")
    page.screenshot(path=HERE / "report.png")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        trial(Path(folder))
        for picture in (live, report):
            picture(Path(folder), browser.new_page(viewport={"width": 1280, "height": 720}))
