"""Questions to ask of a design before running it: can its models be recovered, and how many people does it need?"""

from ruleshift.analysis.planning.recovery import recover
from ruleshift.analysis.planning.sample_size import power

__all__ = ["power", "recover"]
