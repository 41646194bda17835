"""Who took part and what they did: the registry, the session log and the trial table."""

from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.reader import Trials, read_trials

__all__ = ["RuleshiftError", "Trials", "read_trials"]
