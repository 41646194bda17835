"""How time and memory grow with the data and the cores, through the command and the Python API.

python benchmarks/scaling.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from common import command, report, study_of, timed, use_cores

from ruleshift.analysis import analyze, iohmm
from ruleshift.experiments import init_study, simulate
from ruleshift.participants import read_trials


def growth(what, small, large):
    """Each is (seconds, MB) or (seconds,), and `large` had ten times the data."""
    memory = f"; {small[1]:.0f} MB to {large[1]:.0f} MB" if len(small) > 1 else ""
    ratio = large[0] / small[0]
    report(
        what,
        f"{ratio:.1f}x the time for 10x the data; {small[0]:.1f} s to {large[0]:.1f} s{memory}",
        ratio < 12 and sum(large[1:]) < 1000,
    )


def simulation_and_analysis(scratch):
    for protocol, agent, people in (("wcst-human", "wsls", 100), ("wpt", "mixed", 60)):
        times = []
        for count in (people, 10 * people):
            study, again, out = (scratch / f"{protocol}-{count}-{name}" for name in ("command", "api", "out"))
            for folder in (study, again):
                init_study(folder, protocol, {"sessions": 1, "seed": 1})
            times.append(
                {
                    "simulate": command("simulate", study, "--agent", agent, "--participants", count),
                    "simulate()": timed(simulate, again, agent, count)[1:],
                    "analyze": command("analyze", study, "--out", out),
                    "analyze()": timed(analyze, study, out)[1:],
                }
            )
        for name in times[0]:
            growth(f"{name}, {protocol}, {people} sessions", times[0][name], times[1][name])


def people(scratch):
    studies = [study_of(scratch / f"people-{n}", "human", n, sessions=5, trials=300) for n in (5, 50)]
    growth("analyze, 5 people", *(command("analyze", study, "--out", scratch / "out") for study in studies))


def monkeys(scratch):
    studies = [study_of(scratch / f"monkey-{n}", "monkey", 1, sessions=n, trials=450) for n in (81, 810)]
    growth("fit(), monkey", *(timed(iohmm.fit, read_trials(study).wcst)[1:] for study in studies))
    growth("analyze, monkey", *(command("analyze", study, "--out", scratch / "out") for study in studies))
    grid = ["--out", scratch / "out", "--states", 4, "--lags", 1, "--restarts", 1, "--jobs", 1]
    growth("cross-validate, monkey", *(command("cross-validate", study, *grid) for study in studies))


def cores_and_start(scratch):
    grid = [
        "cross-validate",
        study_of(scratch / "people", "human", 5, sessions=5, trials=300),
        "--out",
        scratch / "out",
    ]
    tiny = ["cross-validate", study_of(scratch / "tiny", "human", 1, sessions=1, trials=50), "--out", scratch / "out"]
    command(*tiny)
    report("a tiny grid with its figure, compiled code cached", f"{command(*tiny, '--restarts', 1)[0]:.1f} s")
    seconds = []
    for cores in (1, 2):
        use_cores(cores)
        seconds.append(command(*grid, "--jobs", cores)[0])
    ratio = seconds[0] / seconds[1]
    report(
        "the default grid on two cores",
        f"{ratio:.2f}x (target 1.7x); {seconds[0]:.0f} s to {seconds[1]:.0f} s",
        ratio >= 1.7,
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        command("demo", "--out", Path(folder) / "demo")  # fills the cache of compiled code
        for benchmark in (cores_and_start, people, monkeys, simulation_and_analysis):
            benchmark(Path(folder))
