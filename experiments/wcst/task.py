"""The card-sorting task, as the shared code sees it."""

from collections.abc import Mapping
from typing import Any

from ruleshift.experiments.task import Task
from ruleshift.experiments.wcst.rules import PROTOCOLS
from ruleshift.experiments.wcst.settings import WcstSettings

_NEXT_RULE = {
    "other": "any other feature",
    "any": "any feature, the same one included",
    "balanced": "another feature, equally often of the same dimension and of another",
}


class CardSorting(Task):
    name = "wcst"
    settings = WcstSettings
    protocols = tuple(PROTOCOLS.values())

    def agents(self, settings: WcstSettings) -> Mapping[str, Any]:
        from ruleshift.experiments.wcst.agents import agents  # a real session has no need to import them

        return agents(settings)

    def describe(self, settings: Mapping[str, Any]) -> str:
        timing = settings["timing"]
        look = settings["look"]
        criterion = settings["criterion"]
        timeout = f" ({timing['timeout_s']:g} s after an error)" if timing["timeout_s"] else ""
        return (
            f"A session had up to {settings['trials']} trials, after {settings['practice_trials']} of practice. Four "
            f"cards of {look['card_deg']:g}° stood {look['eccentricity_deg']:g}° from the centre. Fixation took "
            f"{timing['fixation_s']:g} s, the choice up to {timing['decision_s']:g} s, "
            f"feedback {timing['feedback_s']:g} s"
            f"{timeout}, and the interval {timing['iti_s']:g} s. "
            f"After {criterion['in_a_row']} correct trials in a row, or "
            f"{criterion['correct']} of the last {criterion['of_last']}, the rule changed without a cue to "
            f"{_NEXT_RULE[settings['next_rule']]}."
        )


TASK = CardSorting()
