"""Fitting and evidence of the three DLR models, against plain numpy and scipy, and at ten times the runs.

python benchmarks/dlr.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import plain_dlr
from common import report, timed, use_cores

from ruleshift.analysis import analyze_wpt
from ruleshift.analysis.dlr import Prior, evidence
from ruleshift.experiments import init_study, simulate
from ruleshift.participants import read_trials


def trials_of(folder, runs):
    init_study(folder, "wpt", {"seed": 1, "weather": "banded", "rate": 0.4})
    for agent in ("configural", "rule", "mixed", "random"):
        simulate(folder, agent, runs // 8)
    return read_trials(folder).wpt


if __name__ == "__main__":
    use_cores(1)
    with TemporaryDirectory() as folder:
        small, large = (trials_of(Path(folder, str(runs)), runs) for runs in (120, 1200))
    encoded = [run for fit in analyze_wpt(small).fits.values() for run in fit.runs.values()]
    ours, ours_s = timed(lambda: [evidence.fit(run, Prior()) for run in encoded])
    plain, plain_s = timed(lambda: [plain_dlr.fit(run) for run in encoded])
    gap = np.abs([(fit.log_evidence, fit.log_evidence_laplace) for fit in ours] - np.array(plain)[:, 3:]).max()
    ratio = plain_s / ours_s
    report(
        "120 runs",
        f"{ratio:.0f}x (target 100x); {ours_s:.3f} s against {plain_s:.1f} s; evidences within {gap:.4f} nats",
        ratio >= 100,
    )
    small_s, large_s = (timed(analyze_wpt, trials)[1] for trials in (small, large))
    report(
        "analyze_wpt(), 120 to 1,200 runs",
        f"{large_s / small_s:.1f}x the time; {small_s:.2f} s to {large_s:.2f} s",
        large_s < 12 * small_s,
    )
