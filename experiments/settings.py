"""The classes of settings that a trial script is given, and from which a new task derives its own."""

from ruleshift.experiments.config.settings import Degrees, Key, Keys, Look, Seconds, Settings, Texts, Timing
from ruleshift.experiments.wcst.settings import WcstSettings, WcstTiming
from ruleshift.experiments.wpt.settings import WptSettings, WptTiming

__all__ = [
    "Degrees",
    "Key",
    "Keys",
    "Look",
    "Seconds",
    "Settings",
    "Texts",
    "Timing",
    "WcstSettings",
    "WcstTiming",
    "WptSettings",
    "WptTiming",
]
