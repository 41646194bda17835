"""Other labs' tables, converted to the trial table by a map of columns and values.

formats.py lists the file formats that are read. importer.py is what an import asks of a task.
"""

from ruleshift.participants.importing.pipeline import import_tables
from ruleshift.participants.importing.suggestion import suggest_map

__all__ = ["import_tables", "suggest_map"]
