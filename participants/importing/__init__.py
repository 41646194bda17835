"""Other labs' tables, converted to the trial table by a map of columns and values."""

from ruleshift.participants.importing.pipeline import import_tables
from ruleshift.participants.importing.suggestion import suggest_map

__all__ = ["import_tables", "suggest_map"]
