"""Who took part and what they did: the registry, the session log, the trial table, import and export."""

from typing import TYPE_CHECKING

from ruleshift.participants.lazy import lazy_names

if TYPE_CHECKING:
    from ruleshift.participants.archives import export
    from ruleshift.participants.errors import RuleshiftError
    from ruleshift.participants.importing import import_tables, suggest_map
    from ruleshift.participants.reader import Trials, read_trials

_MODULES = {
    "RuleshiftError": "errors",
    "Trials": "reader",
    "export": "archives",
    "import_tables": "importing",
    "read_trials": "reader",
    "suggest_map": "importing",
}
__all__ = ["RuleshiftError", "Trials", "export", "import_tables", "read_trials", "suggest_map"]
__getattr__, __dir__ = lazy_names(__name__, _MODULES)
