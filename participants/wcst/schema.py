"""The columns of a card-sorting table."""

from ruleshift.participants.schema import Schema

SCHEMA = Schema("wcst", "Card sorting", [])
