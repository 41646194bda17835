"""The live page: a session as it happens, from its files alone."""

from ruleshift.analysis.live.server import serve

__all__ = ["serve"]
