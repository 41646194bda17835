"""ruleshift against dynamax on one core, from the same starts on the same folds.

    python benchmarks/against_dynamax.py [humans.csv] [--only command analysis single monkey cells]

Without a table, five simulated people stand in. It takes about 25 minutes, nearly all of it the peer's.
"""

import argparse
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from common import command, report, study_of, timed, use_cores

use_cores(1)  # before XLA counts them

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import peer  # noqa: E402

from ruleshift.analysis import iohmm  # noqa: E402
from ruleshift.analysis.iohmm.fitting import climb_each, random_start  # noqa: E402
from ruleshift.analysis.wcst.grid import plan  # noqa: E402
from ruleshift.participants import read_trials  # noqa: E402


def compare(what, ours_s, ours_loglik, peer_fits, target):
    peer_loglik, iterations, peer_s = np.transpose(peer_fits)
    ratio = peer_s.sum() / ours_s
    gap = np.mean(ours_loglik) - peer_loglik.mean()
    measured = (
        f"{ratio:.0f}x (target {target}x); {ours_s:.4g} s against {peer_s.sum():.4g} s for {len(peer_s)} fits of "
        f"{iterations.mean():.0f} iterations; ours minus theirs {gap:+.5f} nats a choice"
    )
    report(what, measured, ratio >= target and gap >= -0.0005)


def whole_command(path, scratch):
    grid = ["cross-validate", path, "--out", scratch / "grid", "--states", 4, "--lags", 1, "--jobs", 1]
    command(*grid, "--restarts", 1)  # fills the cache of compiled code
    seconds = np.median([command(*grid, "--folds", 5, "--restarts", 10)[0] for _ in range(3)])
    cells, _ = plan(read_trials(path).wcst, [4], [1], folds=5, restarts=10, seed=0)
    fits = [peer.fit(cell.split()[0], start) for cell in cells for start in cell.starts()]
    compare("whole command", seconds, pd.read_csv(scratch / "grid/cross_validation.csv")["train_loglik"], fits, 50)


def whole_analysis(path, scratch):
    command("analyze", path, "--out", scratch / "report")
    seconds = command("analyze", path, "--out", scratch / "report")[0]
    cells = plan(read_trials(path).wcst, [4], [1], folds=5, restarts=1, seed=0)[0][::3][:8]
    peer_s = sum(peer.fit(cell.split()[0], cell.starts()[0])[2] for cell in cells)
    report("whole analysis", f"{seconds:.1f} s against {peer_s:.1f} s for eight of the peer's fits", seconds < peer_s)


def single_fits(what, trials, count):
    """Ours is the public call on a trial table, so it includes encoding, merging and naming the states."""
    people = [person for _, person in trials.groupby("participant")]
    cases = [(people[n % len(people)], random_start(4, 1, np.random.default_rng(n))) for n in range(count)]
    iohmm.fit(people[0].head(50), start=cases[0][1])
    models, seconds = timed(lambda: [iohmm.fit(person, start=start) for person, start in cases])
    data = [iohmm.Sequences.of(person) for person, _ in cases]
    logliks = [model.score(part) / part.chosen.size for model, part in zip(models, data, strict=True)]
    compare(what, seconds, logliks, [peer.fit(part, start) for part, (_, start) in zip(data, cases, strict=True)], 20)


def grid_cells(trials):
    """Each size on one fold with its ten starts, taking the participants in turn."""
    for turn, (states, lag) in enumerate(product(range(1, 6), range(1, 4))):
        cells, _ = plan(trials, [states], [lag], folds=5, restarts=10, seed=0)
        cell = cells[5 * turn % len(cells)]
        starts = cell.starts()
        climb_each(cell.split()[0], starts)  # loads the compiled code
        train = cell.split()[0]  # a new copy, so that the timed call finds nothing prepared
        models, seconds = timed(climb_each, train, starts)
        logliks = [model.score(train) / train.chosen.size for model in models]
        compare(f"{states} states, lag {lag}", seconds, logliks, [peer.fit(train, start) for start in starts], 20)


def main():
    parts = ["command", "analysis", "single", "monkey", "cells"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        path = arguments.table or study_of(scratch / "people", "human", 5, sessions=5, trials=300)
        if "command" in arguments.only:
            whole_command(path, scratch)
        if "analysis" in arguments.only:
            whole_analysis(path, scratch)
        if "single" in arguments.only:
            single_fits("single fit, human", read_trials(path).wcst, 10)
        if "monkey" in arguments.only:
            monkey = study_of(scratch / "monkey", "monkey", 1, sessions=81, trials=450)
            single_fits("single fit, monkey", read_trials(monkey).wcst, 2)
        if "cells" in arguments.only:
            grid_cells(read_trials(path).wcst)


if __name__ == "__main__":
    main()
