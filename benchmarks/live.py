"""The live page: how soon a row is on the screen, what an update costs, and what the page costs the session.

python benchmarks/live.py
"""

import gc
import json
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import paced
from common import report, timed
from playwright.sync_api import sync_playwright

from ruleshift.analysis.live.watcher import Watcher
from ruleshift.experiments import init_study, simulate

DESIGNS = {"wcst-human": ("bayes", {"sessions": 1}), "wpt": ("mixed", {"tasks": ["simple"]})}
# The time at which each new title has been painted: the frame after the one that draws it.
PAINTED = """window.painted = {};
new MutationObserver(() => {
  const trial = document.title.split(" ").pop();
  requestAnimationFrame(() => requestAnimationFrame(() => painted[trial] ??= Date.now() / 1000));
}).observe(document.querySelector("title"), {childList: true});"""


def emptied_log(folder, protocol, trials):
    """A simulated log with only its header left, and its rows."""
    agent, changes = DESIGNS[protocol]
    init_study(folder, protocol, {"seed": 1, "trials": trials, "practice_trials": 0, **changes})
    (log,) = simulate(folder, agent)
    header, *rows = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(header)
    record = log.with_suffix(".json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"ended": None}))
    return log, rows


@contextmanager
def open_page(path):
    command = [sys.executable, "-m", "ruleshift.cli", "live", path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(server.stdout.readline().split()[-1])
        page.wait_for_selector("h1")
        yield page
        server.terminate()


def latency(scratch, protocol):
    log, rows = emptied_log(scratch / f"latency-{protocol}", protocol, 200)
    with open_page(log) as page, log.open("ab", buffering=0) as file:
        time.sleep(3)
        page.evaluate(PAINTED)
        written = []
        for row in rows:
            written.append(time.time())
            file.write(row)
            time.sleep(random.uniform(0.2, 0.3))
        painted = page.evaluate("painted")
    delays = [painted.get(str(trial), np.inf) - at for trial, at in enumerate(written, start=1)]
    share = np.quantile(delays, 0.95, method="higher")
    report(
        f"from a row to the screen, {protocol}",
        f"{share:.1%} of the 1 s between trials at the 95th percentile (target 25%); median {np.median(delays):.1%}",
        share < 0.25,
    )


def update_cost(scratch, protocol):
    """Two logs, 2,700 trials apart, take turns, so that the machine's load is the same for both."""
    costs = ([], [])
    followed = []
    with ThreadPoolExecutor(1) as background:
        for before in (250, 2950):
            log, rows = emptied_log(scratch / f"cost-{protocol}-{before}", protocol, 3100)
            with log.open("ab") as file:
                file.writelines(rows[:before])
            watcher = Watcher(log, background)
            followed.append((log, rows[before:], watcher))
            while not watcher.board.view_is_ready:
                watcher.poll()
        for step in range(100):
            for (log, rows, watcher), seconds in zip(followed, costs, strict=True):
                background.submit(int).result()  # a refit has seconds between trials
                with log.open("ab") as file:
                    file.write(rows[step])
                seconds.append(timed(watcher.poll)[1])
    early, late = map(np.median, costs)
    report(
        f"an update at trial 3,000, {protocol}",
        f"{late / early:.2f}x one at trial 300 (target 1.5x); {1000 * early:.1f} ms to {1000 * late:.1f} ms",
        late / early <= 1.5,
    )


def cost_to_the_session(scratch):
    """Sessions with and without it take turns, since two that are alike can differ by a tenth."""
    alone = []
    watched = []
    for turn in range(5):
        alone += paced.play(paced.make_study(scratch / f"alone-{turn}", trials=5))[1]
        study = paced.make_study(scratch / f"watched-{turn}", trials=5)
        with open_page(study.folder) as page:
            watched += paced.play(study)[1]
            assert page.title() == "m1 · trial 5"
    median, high = np.quantile(alone, [0.5, 0.99]) * paced.HZ
    median_watched, high_watched = np.quantile(watched, [0.5, 0.99]) * paced.HZ
    report(
        "a gaze session's work in a frame, with the page open on the same computer",
        f"{median_watched / median:.2f}x the median without it (target 1.1x); {median:.1%} and {median_watched:.1%} of "
        f"a frame, and at the 99th percentile {high:.1%} and {high_watched:.1%}",
        median_watched / median <= 1.1 and high_watched < 0.25,
    )


if __name__ == "__main__":
    gc.freeze()
    with TemporaryDirectory(dir=".") as folder:
        for benchmark in (update_cost, latency):
            for name in DESIGNS:
                benchmark(Path(folder), name)
        cost_to_the_session(Path(folder))
