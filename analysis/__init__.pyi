from .blocks.scoring import score_blocks
from .interfaces.measure import Measure
from .interfaces.section import Section
from .interfaces.task_analysis import TaskAnalysis
from .pipeline import analyze
from .planning import power, recover
from .wcst.grid import cross_validate
from .wcst.results import analyze_wcst
from .wpt.results import analyze_wpt

__all__ = [
    "Measure",
    "Section",
    "TaskAnalysis",
    "analyze",
    "analyze_wcst",
    "analyze_wpt",
    "cross_validate",
    "power",
    "recover",
    "score_blocks",
]
