"""What the benchmarks share: data, timing, and a line for each target."""

import os
import subprocess
import sys
import time
from pathlib import Path

from ruleshift.analysis.iohmm.agent import model_agent
from ruleshift.experiments import init_study, simulate

_CORES = sorted(os.sched_getaffinity(0))


def use_cores(count):
    """Hold this process, and those it starts, to some of the machine's cores. This needs Linux."""
    os.sched_setaffinity(0, _CORES[-count:])


def timed(function, *args, **kwargs):
    began = time.perf_counter()
    result = function(*args, **kwargs)
    return result, time.perf_counter() - began


def command(*arguments):
    """Run the ruleshift command. Returns its seconds, and its peak memory in MB."""
    # A small parent, since Linux counts a child's memory from its parent's.
    meter = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    words = [sys.executable, "-c", meter, sys.executable, "-m", "ruleshift.cli", *map(str, arguments)]
    return tuple(map(float, subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout.split()))


def study_of(folder, species, participants, sessions, trials):
    """A study played by a built-in model."""
    init_study(folder, f"wcst-{species}", {"seed": 1, "sessions": sessions, "trials": trials})
    simulate(folder, species, participants, make_agent=model_agent(species))
    return Path(folder)


def report(what, measured, met=None):
    line = f"{what}: {measured}"
    if met is not None:
        line += "  [met]" if met else "  [MISSED]"
    print(line, flush=True)
