"""Scores, models, figures and the report. Nothing here needs PsychoPy or a screen."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ruleshift.analysis.blocks import score_blocks as score_blocks
    from ruleshift.analysis.pipeline import analyze as analyze
    from ruleshift.analysis.wcst import analyze_wcst as analyze_wcst
    from ruleshift.analysis.wpt import analyze_wpt as analyze_wpt

# Loaded on first use, so that a script which only fits models does not wait for matplotlib.
_MODULES = {"analyze": "pipeline", "analyze_wcst": "wcst", "analyze_wpt": "wpt", "score_blocks": "blocks"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
