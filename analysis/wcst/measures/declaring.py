"""Two short ways to declare the measures that come from the IOHMM-GLM.

Many are one statistic at several levels. Their IDs end in the levels, as in ``p_chosen.persist``.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from ruleshift.analysis.interfaces.measure import Cell, Measure
from ruleshift.analysis.wcst.categories import in_words

_IN_BRIEF = {"all": "any history"}
_IN_FULL = {
    "NC-": "an unrewarded trial on which the feature was not chosen (NC-)",
    "NC+": "a rewarded trial on which the feature was not chosen (NC+)",
    "C-": "an unrewarded trial on which the feature was chosen (C-)",
    "C+": "a rewarded trial on which the feature was chosen (C+)",
    "all": "any trial",
}


def from_model(measure_id: str, name: str, unit: str, cell: Cell, meaning: str, tested: bool = False) -> Measure:
    """A measure that needs a fit. It is compared between groups only if it is `tested`."""
    return Measure(measure_id, name, unit, cell, meaning=meaning, tested=tested, needs_fit=True)


def at_levels(
    measure_id: str, name: str, unit: str, cell: Cell, meaning: str, tested: bool = False, **levels: Sequence[str]
) -> list[Measure]:
    """A measure for each combination of the `levels`, which are given by the column of the cell's table.

    `name` and `meaning` say where each level goes, as in 'Choice probability in the {state} state'.
    """
    measures = []
    for combination in product(*levels.values()):
        where = dict(zip(levels, combination, strict=True))
        in_brief = {column: _IN_BRIEF.get(level, in_words(level)) for column, level in where.items()}
        in_full = {column: _IN_FULL.get(level, in_words(level)) for column, level in where.items()}
        level_id = ".".join([measure_id, *combination])
        level_cell = replace(cell, where=where)
        measures.append(
            from_model(level_id, name.format(**in_brief), unit, level_cell, meaning.format(**in_full), tested)
        )
    return measures
