"""What the shared code asks about a task's trial table, and where each task's answers are found."""

from ruleshift.core.task_parts import TaskParts
from ruleshift.participants.schema.column import Column
from ruleshift.participants.schema.shared_columns import SHARED_COLUMNS, SHARED_LOG_COLUMNS, shared_column
from ruleshift.participants.schema.table import Schema

__all__ = ["SCHEMAS", "SHARED_COLUMNS", "SHARED_LOG_COLUMNS", "Column", "Schema", "shared_column"]

SCHEMAS = TaskParts(
    "SCHEMA", Schema, {"wcst": "ruleshift.participants.wcst.schema", "wpt": "ruleshift.participants.wpt.schema"}
)
