from .archives import export
from .errors import RuleshiftError
from .importing import import_tables, suggest_map
from .reading.reader import Trials, read_trials
from .schema import Column, Schema

__all__ = ["Column", "RuleshiftError", "Schema", "Trials", "export", "import_tables", "read_trials", "suggest_map"]
