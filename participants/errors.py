"""The error that bad input raises."""

from ruleshift.core.errors import RuleshiftError

__all__ = ["RuleshiftError"]
