"""The columns of a weather table."""

from ruleshift.participants.schema import Schema

SCHEMA = Schema("wpt", "Weather prediction", [], ("participant", "session", "task"))
