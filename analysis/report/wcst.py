"""The report's part on the card-sorting task."""

from ruleshift.analysis.categories import CATEGORIES
from ruleshift.analysis.figures import wcst as figures
from ruleshift.analysis.iohmm import population
from ruleshift.analysis.iohmm.naming import PERSIST_FLOOR
from ruleshift.analysis.report.section import Plate, Section, Table, count, mean_and_sem
from ruleshift.analysis.wcst import WcstResults


def wcst_section(results: WcstResults) -> Section:
    people, section = results.participants, Section("Card sorting")
    for group, members in people.groupby("group", sort=False):
        scored = members[members["blocks"] > 0]
        learned = (
            f"A rule took {mean_and_sem(scored['mean_trials_to_criterion'], 2)} trials to criterion, over "
            f"{count(scored['blocks'].sum(), 'block')} from {count(len(scored), 'participant')}."
            if len(scored)
            else "No block could be scored."
        )
        section.findings.append(
            f"Card sorting, {group}: {count(len(members), 'participant')} and "
            f"{count(members['trials'].sum(), 'trial')}, with "
            f"{mean_and_sem(100 * members['accuracy'], 1, '%')} correct. {learned} "
            f"The model's states could be named for {members['states_named'].sum()} of {len(members)}."
        )

    if len(results.blocks):
        caption = (
            "Trials to criterion. Left: a point for each participant, with the group's mean and standard error. "
            "Right: all of a group's blocks."
        )
        section.plates.append(Plate("wcst_trials_to_criterion", figures.trials_to_criterion(results), caption))
    if len(results.states):
        caption = (
            f"The likeliest state of each feature, over up to {figures.RASTER_TRIALS} trials of a participant's "
            f"longest session, with the rule outlined. At most {figures.RASTER_PANELS} participants are drawn; "
            "tables/wcst_states.csv has them all."
        )
        section.plates.append(Plate("wcst_state_raster", figures.state_raster(results), caption))

    shown = ["participant", "group", "criterion", "trials", "accuracy", "blocks", "mean_trials_to_criterion", "loglik"]
    section.tables.append(Table("Participants", people[shown]))
    means = results.blocks.groupby("participant")[list(CATEGORIES)].mean().astype(float).dropna()
    if len(means):
        by_group = means.groupby(people.set_index("participant")["group"]).mean()
        section.tables.append(Table("Trials a block in each category (means of participants)", by_group.reset_index()))
    section.methods = _methods(results)
    return section


def _fitting(results: WcstResults) -> str:
    if not results.fitted:
        return "Stored models were used with the state names that they had, and none was fitted."
    procedure = (
        f"to each participant alone, keeping the best of {results.restarts} random starts (seed {results.seed}). "
        "States found in this way need not mean the same in everyone."
        if results.restarts
        else (
            "first to all participants of a species together, and then to each, under a Dirichlet prior of "
            f"{population.PSEUDO_COUNTS} pseudo-counts a row centred on the pooled model. The pooled fit started from "
            "ordered states; for four features a dimension, it had a prior of the same weight, centred on a blend of "
            f"that start ({population.BLEND:.0%}) with a model of the public data of Goudar et al."
        )
    )
    return (
        f"It had four states and a history of one trial, and was fitted by expectation maximisation: {procedure} "
        "States were named persist, preferred, random and avoid by their choice probability, if the first reached "
        f"{PERSIST_FLOOR}, the second was above chance and the others were below it, and if the model beat random "
        "choice."
    )


def _methods(results: WcstResults) -> list[str]:
    decks = dict.fromkeys(", ".join(path.columns) for path in results.paths.values())
    return [
        "A block is a run of trials under one rule. Each session's first block, and blocks that end short of the "
        "criterion, were left out. A criterion written 5 or 8 of 10 means 5 correct in a row, or 8 of the last 10; "
        f"these data were scored by {'; '.join(results.participants['criterion'].unique())}. Trials to criterion is a "
        "block's length less the window in which the criterion was met, and at least 0. A trial without a choice is "
        "an error.",
        "Feature choices were described by an input-output hidden Markov model with GLM emissions (Goudar et al., "
        f"Comparing rapid rule-learning strategies in humans and monkeys). {_fitting(results)} States were decoded by "
        "the Viterbi algorithm, and each trial of a kept block was put in one of the paper's six categories. "
        "Log-likelihoods are totals, in nats.",
        f"The features modelled were {'; or '.join(decks)}.",
    ]
