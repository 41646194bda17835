"""The demonstration: small simulated studies, and their analysis."""

from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from ruleshift.analysis.iohmm.agent import model_agent
from ruleshift.analysis.pipeline import Analysis, analyze
from ruleshift.core.progress import Progress, silent
from ruleshift.experiments import init_study, simulate
from ruleshift.participants.outputs import check_place, filling

_STUDIES: dict[str, tuple[dict[str, object], dict[str, int]]] = {
    "wcst-human": ({"sessions": 2}, {"human": 5}),
    "wcst-monkey": ({"trials": 1000}, {"monkey": 4}),
    "wpt": ({"weather": "banded"}, {"configural": 6, "rule": 6, "mixed": 6, "random": 6}),
}


def demo(out: str | PathLike[str] = "ruleshift-demo", progress: Progress = silent) -> Analysis:
    """Simulate both tasks through the real trial loops, and write their analysis to `out`.

    The studies are kept in `out`/studies, unless that folder exists already.
    """
    out = Path(out)
    check_place(out)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".") as scratch:
        studies = Path(scratch) if (out / "studies").exists() else out / "studies"
        with filling(studies) as draft:
            _simulate(draft, progress)
        return analyze([studies / protocol for protocol in _STUDIES], out, progress=progress)


def _simulate(studies: Path, progress: Progress) -> None:
    for protocol, (changes, agents) in _STUDIES.items():
        init_study(studies / protocol, protocol, {"seed": 1, **changes})
        for agent, participants in agents.items():
            make_agent = model_agent(agent) if protocol != "wpt" else None
            simulate(studies / protocol, agent, participants, make_agent=make_agent, progress=progress("Simulating"))
