"""The measures that a set of results has, which depends on its cards and on the models that were fitted.

The measures of the IOHMM-GLM are imported only where there is one, so that scores alone do not wait for numba.
"""

from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.wcst.measures.rivals import rival_measures
from ruleshift.analysis.wcst.measures.scores import SCORES, SHIFT_COST, position_measures
from ruleshift.analysis.wcst.results import WcstResults


def measures_of(results: WcstResults) -> list[Measure]:
    """All of them. Those with `tested` set are compared between groups."""
    measures = [*SCORES, *position_measures(results)]
    if results.has_models:
        from ruleshift.analysis.wcst.measures import fit, stages, states

        measures += fit.FIT_MEASURES
        if results.participants["states_named"].any():
            measures += [*states.STATE_MEASURES, *stages.STAGE_MEASURES]
    return measures + rival_measures(results)


def tested_against_zero(results: WcstResults) -> list[Measure]:
    """The differences whose mean is tested against 0 within each group."""
    if not results.has_models:
        return [SHIFT_COST]
    from ruleshift.analysis.wcst.measures import fit, stages, states

    return [
        SHIFT_COST,
        *fit.CHOSEN_CARD_ABOVE_CHANCE,
        states.CHANGE_AFTER_REWARD,
        states.CHANGE_AFTER_ERROR,
        *stages.CONTINUING_DIFFERENCES,
    ]
