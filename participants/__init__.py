"""Who took part and what they did: the registry, the session log, the trial table, import and export."""

from ruleshift.participants.archives import export
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.importing import import_tables, suggest_map
from ruleshift.participants.reader import Trials, read_trials

__all__ = ["RuleshiftError", "Trials", "export", "import_tables", "read_trials", "suggest_map"]
