"""Every command and its Python call, on a small input and on ten times that.

python benchmarks/commands.py [NAME...]

`run` is measured in frames.py, and the live page's updates in live.py.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import command, report, study_of, timed, use_cores

from ruleshift.analysis import analyze, cross_validate, power, recover
from ruleshift.analysis.live import serve
from ruleshift.cli.demo import demo
from ruleshift.experiments import init_study, simulate, status
from ruleshift.participants import export, import_tables, suggest_map
from ruleshift.participants.declarations import replies

NUMBERS = count()


def new():
    return SCRATCH / f"new-{next(NUMBERS)}"


def empty(protocol):
    changes = {"sessions": 1, "seed": 1}
    if protocol == "wpt":
        changes["weather"] = "banded"
    return init_study(new(), protocol, changes).folder


@cache
def cards(species, participants, sessions, trials):
    return study_of(new(), species, participants, sessions, trials)


@cache
def weather(participants):
    study = empty("wpt")
    simulate(study, "mixed", participants)
    return study


@cache
def foreign(participants):
    """A folder of tables with other names for the columns, and their map."""
    folder = new()
    folder.mkdir()
    for log in cards("human", participants, 5, 300).glob("data/*/*.csv"):
        table = pd.read_csv(log).dropna(subset="trial").filter(regex="^(participant|rule|choice|card|rt_s)")
        table.rename(columns=lambda name: name.replace("card", "Stim").replace("participant", "Subject")).to_csv(
            folder / log.name, index=False
        )
    map_file = new()
    map_file.write_text(suggest_map(folder).replace('species = "?"', 'species = "human"'))
    return folder, map_file


@cache
def with_gaze(minutes):
    """One monkey session, with a gaze file at 1,000 Hz put beside it."""
    study = shutil.copytree(cards("monkey", 1, 1, 450), new())
    with next(study.glob("data/*")).joinpath("monkey-001_wcst_1_gaze.tsv").open("w") as file:
        file.write("time_s\tx_deg\ty_deg\tpupil\n")
        file.writelines(
            f"{n / 1000 + n % 3e-4:.4f}\t{n % 977 / 100:.3f}\t{n % 613 / 70:.3f}\t{900 + n % 50}\n"
            for n in range(60_000 * minutes)
        )
    return study


def first_page(study):
    stop = threading.Event()
    stop.set()
    serve(study, 0, stop=stop, announce=lambda address: None)


def live_command(study):
    """The seconds until it serves. Its memory is not measured."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "ruleshift.cli", "live", study, "--port", "0"], stdout=subprocess.PIPE
    ) as server:
        server.stdout.readline()
        server.terminate()
    return time.perf_counter() - began, 0


def look(name, function, study):
    return [name, study], lambda: function(study)


def analysis(source):
    return ["analyze", source, "--out", new()], lambda: analyze(source, new())


def archive(study, kind):
    return ["export", study, "--format", kind, "--out", new()], lambda: export(study, kind, new())


def simulation(protocol, agent, participants):
    words = ["simulate", empty(protocol), "--agent", agent, "--participants", participants]
    study_for_the_call = empty(protocol)
    return words, lambda: simulate(study_for_the_call, agent, participants)


def options(name, function, source, **given):
    words = [word for key, value in given.items() for word in (f"--{key}", value)]
    return [name, source, "--out", new(), *words], lambda: function(source, new(), **given)


def importing(folder, map_file):
    return ["import", folder, "--map", map_file, "--out", new()], lambda: import_tables(folder, map_file, new())


# For n of 1 and 10: the command's words, and the same as a call.
GROWING = {
    "simulate, 100 card-sorting sessions": lambda n: simulation("wcst-human", "wsls", 100 * n),
    "simulate, 60 weather sessions": lambda n: simulation("wpt", "mixed", 60 * n),
    "status, 60 people": lambda n: look("status", status, weather(60 * n)),
    "score, 60 people": lambda n: look("score", replies, weather(60 * n)),
    "live, until it serves, 60 people": lambda n: look("live", first_page, weather(60 * n)),
    "analyze, 5 people of 1,500 trials": lambda n: analysis(cards("human", 5 * n, 5, 300)),
    "analyze, 30 people of 300 trials": lambda n: analysis(cards("human", 30 * n, 1, 300)),
    "analyze, a monkey of 81 sessions": lambda n: analysis(cards("monkey", 1, 81 * n, 450)),
    "analyze, 60 people's weather": lambda n: analysis(weather(60 * n)),
    "cross-validate, 5 fits of that monkey": lambda n: options(
        "cross-validate", cross_validate, cards("monkey", 1, 81 * n, 450), states=4, lags=1, restarts=1, jobs=1
    ),
    "recover, card sorting, 4 a model": lambda n: options(
        "recover", recover, cards("human", 5, 5, 300), participants=4 * n
    ),
    "recover, weather, 40 a model": lambda n: options("recover", recover, weather(60), participants=40 * n),
    "power, card sorting, 20 studies": lambda n: options(
        "power", power, cards("human", 5, 5, 300), agents="bayes", against="human", studies=20 * n
    ),
    "power, weather, 20 studies": lambda n: options(
        "power", power, weather(60), agents="rule", against="mixed", studies=20 * n
    ),
    "import, 25 files": lambda n: importing(*foreign(5 * n)),
    "export bids, 60 people": lambda n: archive(weather(60 * n), "bids"),
    "export nwb, 25 sessions": lambda n: archive(cards("human", 5 * n, 5, 300), "nwb"),
    "export bids, 15 minutes of gaze": lambda n: archive(with_gaze(15 * n), "bids"),
    "export nwb, 15 minutes of gaze": lambda n: archive(with_gaze(15 * n), "nwb"),
}


def measure(what, n):
    """The command's seconds and megabytes, and the call's seconds."""
    words, call = GROWING[what](n)
    seconds, megabytes = live_command(words[1]) if words[0] == "live" else command(*words)
    return seconds, megabytes, timed(call)[1]


def growth(what):
    small, _, small_call = measure(what, 1)
    large, megabytes, large_call = measure(what, 10)
    measured = (
        f"command {small:.1f} s to {large:.1f} s ({large / small:.1f}x), "
        f"call {small_call:.2f} s to {large_call:.2f} s ({large_call / small_call:.1f}x)"
    )
    if megabytes:
        measured += f", {megabytes:.0f} MB"
    report(what, measured, max(large / small, large_call / small_call) < 12 and megabytes < 1000)


def fixed():
    report("--help", f"{command('--help')[0]:.2f} s")
    report(
        "init", f"command {command('init', new(), '--protocol', 'wpt')[0]:.2f} s, call {timed(empty, 'wpt')[1]:.2f} s"
    )
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"], stdout=subprocess.PIPE, text=True
    ) as screen:
        os.environ["DISPLAY"] = f":{screen.stdout.readline().strip()}"
        call = (
            "import sys; from ruleshift.experiments import check; check(sys.argv[1])"  # a window needs its own process
        )
        programs = (["-m", "ruleshift.cli", "check"], ["-c", call])
        times = [
            timed(subprocess.run, [sys.executable, *words, empty("wpt")], capture_output=True)[1] for words in programs
        ]
        report("check, with its 5 s wait for a key", "command {:.1f} s, call {:.1f} s".format(*times))
        screen.terminate()
    report("demo", f"command {command('demo', '--out', new())[0]:.1f} s, call {timed(demo, new())[1]:.1f} s")


def power_curve():
    words = ["power", weather(60), "--out", new(), "--agents", "rule", "--against", "mixed", "--jobs", 2, "--measure"]
    for measure in ("accuracy", "mean_entropy_bits"):
        seconds = command(*words, measure)[0]
        report(
            f"a power curve of 5 sizes and 200 studies, {measure}",
            f"{seconds / 300:.0%} of five minutes; {seconds:.0f} s",
            seconds < 300,
        )


def cores():
    seconds = []
    for jobs in (1, 2):
        use_cores(jobs)
        seconds.append(command("cross-validate", cards("human", 5, 5, 300), "--out", new(), "--jobs", jobs)[0])
    ratio = seconds[0] / seconds[1]
    report(
        "the default grid on two cores",
        f"{ratio:.2f}x (target 1.7x); {seconds[0]:.0f} s to {seconds[1]:.0f} s",
        ratio >= 1.7,
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        SCRATCH = Path(scratch)
        asked = tuple(sys.argv[1:]) or ("",)
        use_cores(2)
        demo(new())  # fills the cache of compiled code
        for name in GROWING:
            if name.startswith(asked):
                growth(name)
        for benchmark in (fixed, power_curve, cores):
            if benchmark.__name__.startswith(asked):
                benchmark()
