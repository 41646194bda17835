"""The report's part on the card-sorting task."""

from collections.abc import Iterator

import pandas as pd

from ruleshift.analysis import wcst
from ruleshift.analysis.interfaces.section import Plate, Section, Table, mean_and_sem, p_value
from ruleshift.analysis.stats.bootstrap import FEWEST
from ruleshift.analysis.stats.groups import ungrouped_note
from ruleshift.analysis.wcst import WcstResults
from ruleshift.analysis.wcst.categories import in_words
from ruleshift.analysis.wcst.comparisons import MAX_GROUPS
from ruleshift.analysis.wcst.figures import catalog, panels, process, rasters
from ruleshift.analysis.wcst.report.methods import wcst_methods
from ruleshift.core.wording import count, listing

_TOLD = 6  # differences given in words


def wcst_section(results: WcstResults) -> Section:
    section = Section("Card sorting", notes=results.notes, methods=wcst_methods(results))
    section.files = {
        f"wcst_{name}": getattr(results, name) for name in ("participants", "blocks", "states", "parameters")
    }
    section.files |= {f"wcst_{analysis.__name__}": results.table(analysis) for analysis in wcst.ANALYSES}
    for group in results.groups:
        section.findings += [text + results.differences.sentence(group) for text in _group_findings(results, group)]
    section.findings += _differences(results)
    section.notes += _left_out(results)
    section.plates = [plate for plate in _plates(results) if plate.figure]

    shown = ["participant", "group", "trials", "accuracy", "blocks", "mean_trials_to_criterion", "loglik"]
    scores = results.table(wcst.standard_scores).drop(columns=["group", "trials"])
    tested = ["difference", "low", "high", "hedges_g", "p", "p_fdr"]
    tables = {
        "Participants": results.participants[shown],
        "Classic scores (counts)": scores.loc[:, ~scores.columns.str.endswith("per_100")],
        "Tests between groups": results.table(wcst.group_comparisons)[["measure", "group", "other", *tested]],
        "Tests within groups": results.table(wcst.within_group_tests)[["measure", "group", *tested]],
    }
    section.tables = [Table(title, cells) for title, cells in tables.items() if len(cells)]
    section.add_differences(results.differences, "wcst_differences")
    return section


def _plates(results: WcstResults) -> Iterator[Plate]:
    def from_catalog(plates: list[catalog.Plate]) -> Iterator[Plate]:
        return (Plate(f"wcst_{plate.name}", panels.plate(results, plate.name), plate.caption) for plate in plates)

    yield from from_catalog(catalog.LEARNING)
    yield Plate(
        "wcst_state_raster",
        rasters.state_raster(results),
        f"The likeliest state of each feature, over up to {rasters.TRIALS} trials of a participant's longest session, "
        f"with the rule outlined (Fig. 2d). At most {rasters.PANELS} participants are drawn; tables/wcst_states.csv "
        "has them all.",
    )
    yield from from_catalog(catalog.STATES)
    yield Plate(
        "wcst_decision_process",
        process.decision_process(results),
        "The decision process (Fig. 3b, Supp. Fig. 3d): counted moves between states, with their mean probability "
        f"given the state and history. A move is drawn if that is at least {process.LIKELY} and it makes up "
        f"{process.RARE:.0%} of the steps from its state, or if it brings {process.WAY_IN:.0%} of the entries into "
        "another.",
    )
    yield Plate(
        "wcst_transitions",
        process.transitions(results),
        "All transition probabilities, as means of participants (Supp. Fig. 5 and 6). Cells under 0.005, and those "
        "never met, are blank.",
    )
    yield from from_catalog(catalog.STAGES)
    agent = results.table(wcst.wsls_recovery).iloc[0]
    yield Plate(
        "wcst_wsls_recovery",
        rasters.wsls_recovery(results),
        "A check on the method (Supp. Fig. 3b and c): a three-state model of a simulated win-stay lose-shift agent, "
        f"which took {agent['trials_to_criterion']:.1f} trials to criterion. The feature that it held was assigned "
        f"persist on {agent['held_in_persist']:.1%} of trials.",
    )


def _group_findings(results: WcstResults, group: str) -> list[str]:
    def own(analysis: wcst.Analysis) -> pd.DataFrame:
        table = results.table(analysis)
        return table[table["group"] == group]

    members, scores = results.participants[results.participants["group"] == group], own(wcst.standard_scores)
    learned = (
        f"A rule took {mean_and_sem(members['mean_trials_to_criterion'], 2)} trials to criterion, over "
        f"{count(members['blocks'].sum(), 'block')} from {count((members['blocks'] > 0).sum(), 'participant')}."
        if members["blocks"].any()
        else "No block could be scored."
    )
    behaviour = (
        f"Card sorting, {group}: {count(len(members), 'participant')} and {count(members['trials'].sum(), 'trial')}, "
        f"with {mean_and_sem(100 * members['accuracy'], 1, '%')} correct. {learned} Per 100 trials there were "
        f"{scores['perseverative_errors_per_100'].mean():.1f} perseverative and "
        f"{scores['non_perseverative_errors_per_100'].mean():.1f} non-perseverative errors."
    )
    model = [f"The model's states could be named for {members['states_named'].sum()} of {len(members)} in {group}."]
    if len(cards := own(wcst.chosen_card)):
        overall = cards[cards["percentile"].isna() & (cards["given"] == "history")]
        model.append(
            f"It predicted the chosen card with probability {mean_and_sem(overall['p_chosen'], 2)}, where chance is "
            f"{overall['chance'].mean():.2f}."
        )
    if len(stages := own(wcst.category_statistics)):
        lengths, exploring = stages.groupby("category", sort=False)["mean"].mean(), own(wcst.exploration)
        parts = ", ".join(f"{length:.1f} of {in_words(name)}" for name, length in lengths.items())
        model.append(
            f"Some feature was under exploration on {exploring['share_exploring'].mean():.1%} of trials. A block's "
            f"trials were on average {parts}."
        )
    return [behaviour, " ".join(model)]


def _differences(results: WcstResults) -> list[str]:
    if (tests := results.table(wcst.group_comparisons)).empty:
        return []
    passed = tests[tests["p_fdr"] < 0.05]
    told = [
        f"{row.measure}: {row.mean:.3g} in {row.group} against {row.mean_other:.3g} in {row.other} (difference "
        f"{row.difference:.3g}, 95% interval {row.low:.3g} to {row.high:.3g}; g = {row.hedges_g:.1f}; p "
        f"{p_value(row.p)}, corrected p {p_value(row.p_fdr)}).{results.differences.sentence(row.group, row.other)}"
        for row in passed.head(_TOLD).itertuples()
    ]
    rest = f" The first {_TOLD} follow." if len(passed) > _TOLD else ""
    return [
        f"Groups differed in {len(passed)} of {count(len(tests), 'test')}, at a false discovery rate of 5%."
        f"{results.differences.sentence(*dict.fromkeys([*tests['group'], *tests['other']]))}{rest}",
        *told,
    ]


def _left_out(results: WcstResults) -> list[str]:
    sizes, people = results.participants["group"].value_counts(sort=False), results.participants["participant"]
    notes = []
    if len(sizes) == 1:
        notes.append("There is one group, so no groups are compared.")
    if len(sizes) > MAX_GROUPS:
        notes.append(f"There are {len(sizes)} groups, and more than {MAX_GROUPS} are not compared.")
    if len(small := sizes.index[sizes < FEWEST]):
        notes.append(f"No test is made of a group with fewer than {FEWEST} participants: {listing(list(small))}.")
    if len(least := sizes.index[sizes == FEWEST]):
        notes.append(
            f"With only {FEWEST} participants, tests within a group are not made, and those between groups can find "
            f"little: {listing(list(least))}."
        )
    if results.ungrouped:
        notes.append(ungrouped_note(results.ungrouped))
    for analysis, what in (
        (wcst.chosen_card, "The object-choice model needs card layouts and 100 choices"),
        (wcst.response_times, "Response times need rt_s and a kept block"),
        (wcst.side_bias, "Side bias needs the column choice"),
    ):
        if len(lacking := people[~people.isin(results.table(analysis)["participant"])]):
            notes.append(
                f"{what}; left out for {'everyone' if len(lacking) == len(people) else listing(list(lacking))}."
            )
    return notes
