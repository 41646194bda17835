"""Scores, models, figures and the report. Nothing here needs PsychoPy or a screen."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ruleshift.analysis.grid import cross_validate
    from ruleshift.analysis.pipeline import analyze
    from ruleshift.analysis.planning import power, recover
    from ruleshift.analysis.wcst.blocks import score_blocks
    from ruleshift.analysis.wcst.results import analyze_wcst
    from ruleshift.analysis.wpt import analyze_wpt

# Loaded on first use, so that a script which only fits models does not wait for matplotlib.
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


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
