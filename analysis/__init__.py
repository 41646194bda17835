"""Scores, models, figures and the report. Nothing here needs PsychoPy or a screen."""

from typing import TYPE_CHECKING

from ruleshift.participants.lazy import lazy_names

if TYPE_CHECKING:
    from ruleshift.analysis.grid import cross_validate
    from ruleshift.analysis.pipeline import analyze
    from ruleshift.analysis.planning import power, recover
    from ruleshift.analysis.wcst.blocks import score_blocks
    from ruleshift.analysis.wcst.results import analyze_wcst
    from ruleshift.analysis.wpt import analyze_wpt

_MODULES = {
    "analyze": "pipeline",
    "analyze_wcst": "wcst",
    "analyze_wpt": "wpt",
    "cross_validate": "grid",
    "power": "planning",
    "recover": "planning",
    "score_blocks": "wcst",
}
__all__ = ["analyze", "analyze_wcst", "analyze_wpt", "cross_validate", "power", "recover", "score_blocks"]
__getattr__, __dir__ = lazy_names(__name__, _MODULES)
