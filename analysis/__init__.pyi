from .api import Analysis, analyze, score_participants
from .blocks.scoring import score_blocks
from .interfaces.measure import Measure
from .interfaces.options import Options
from .interfaces.results import Results
from .interfaces.section import Plate, Section, Table
from .interfaces.task_analysis import TaskAnalysis
from .measuring import Measured
from .planning.recovery import Recovery, recover
from .planning.sample_size import power
from .wcst.grid import cross_validate
from .wcst.results import analyze_wcst
from .wpt.results import analyze_wpt

__all__ = [
    "Analysis",
    "Measure",
    "Measured",
    "Options",
    "Plate",
    "Recovery",
    "Results",
    "Section",
    "Table",
    "TaskAnalysis",
    "analyze",
    "analyze_wcst",
    "analyze_wpt",
    "cross_validate",
    "power",
    "recover",
    "score_blocks",
    "score_participants",
]
