"""The demonstration: small simulated studies, and their analysis."""

from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ruleshift.analysis.api import Analysis, analyze
from ruleshift.core.progress import Progress, silent
from ruleshift.experiments import init_study, simulate
from ruleshift.participants.outputs import check_place, filling

__all__ = ["demo"]


class _DemoStudy(NamedTuple):
    protocol: str
    changes: dict[str, object]
    participants_by_agent: dict[str, int]


_STUDIES = (
    _DemoStudy("wcst-human", {"sessions": 2}, {"human": 5}),
    _DemoStudy("wcst-monkey", {"trials": 1000}, {"monkey": 4}),
    _DemoStudy("wpt", {"weather": "banded"}, {"configural": 6, "rule": 6, "mixed": 6, "random": 6}),
)


def demo(out: str | PathLike[str] = "ruleshift-demo", progress: Progress = silent) -> Analysis:
    """Simulate both built-in tasks through the real trial loops, and analyse them.

    Parameters
    ----------
    out : path-like
        The folder for the report, its tables and its figures. The simulated studies are kept in its subfolder
        ``studies``, unless that exists already.
    progress : callable, optional
        Is given a stage's name, and returns a function that walks through the stage's items.

    Returns
    -------
    Analysis
        What `analyze` returns for these studies.
    """
    out = Path(out)
    check_place(out)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".") as scratch:
        studies = Path(scratch) if (out / "studies").exists() else out / "studies"
        with filling(studies) as draft:
            _simulate(draft, progress)
        return analyze([studies / study.protocol for study in _STUDIES], out, progress=progress)


def _simulate(studies: Path, progress: Progress) -> None:
    for study in _STUDIES:
        folder = studies / study.protocol
        init_study(folder, study.protocol, {"seed": 1, **study.changes})
        for agent, participants in study.participants_by_agent.items():
            simulate(folder, agent, participants, progress=progress("Simulating"))
