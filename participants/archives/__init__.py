"""A study as a standard archive. formats.py lists the formats, and says how to add one."""

from ruleshift.participants.archives.exporting import export

__all__ = ["export"]
