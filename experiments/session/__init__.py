"""One session, as a task's script sees it. Its clock, its resuming and the record of its script are here too."""

from ruleshift.experiments.scripts import Script
from ruleshift.experiments.session.session import Rig, Session

__all__ = ["Rig", "Script", "Session"]
