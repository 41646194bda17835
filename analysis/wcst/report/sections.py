"""The card-sorting sections of the report: the main one, the rival models, and the choice of model size."""

from collections.abc import Iterator

import pandas as pd

from ruleshift.analysis.interfaces.options import Options
from ruleshift.analysis.interfaces.section import Plate, Section, Table
from ruleshift.analysis.report.group_tests import SHOWN_STATISTICS, difference_findings, untested_notes
from ruleshift.analysis.wcst.analyses import ANALYSES, ANALYSES_WITHOUT_MODELS
from ruleshift.analysis.wcst.choices import chosen_card
from ruleshift.analysis.wcst.comparisons import group_comparisons, within_group_tests
from ruleshift.analysis.wcst.figures import catalog, panels, process, rasters
from ruleshift.analysis.wcst.grid import Grid, cross_validate
from ruleshift.analysis.wcst.measures.listing import measures_of
from ruleshift.analysis.wcst.report.findings import group_findings
from ruleshift.analysis.wcst.report.grid import grid_section
from ruleshift.analysis.wcst.report.methods import references, wcst_methods
from ruleshift.analysis.wcst.report.rivals import rivals_section
from ruleshift.analysis.wcst.results import WcstResults
from ruleshift.analysis.wcst.scores import response_times, side_bias, standard_scores
from ruleshift.analysis.wcst.wsls import wsls_agent, wsls_recovery
from ruleshift.core.wording import listing
from ruleshift.participants.reading.reader import Trials

_FEWEST_TRIALS_FOR_GRID = 20


def card_sorting_sections(results: WcstResults, options: Options) -> list[Section]:
    """The main section, and the others where the options and the data call for them."""
    main = _main_section(results)
    sections = [main]
    if results.comparison:
        sections.append(rivals_section(results.comparison, results.differences, results.seed))
    elif results.has_models:
        main.notes.append("With --models nothing is fitted, so no rival models are compared.")

    if options.specific.get("grid"):
        if results.participants["trials"].max() < _FEWEST_TRIALS_FOR_GRID:
            main.notes.append(f"The grid was left out, since no one has {_FEWEST_TRIALS_FOR_GRID} trials.")
        else:
            sections.append(_model_size_section(results, options))
    return sections


def _main_section(results: WcstResults) -> Section:
    between = _with_plain_names(results, results.table(group_comparisons))
    within = _with_plain_names(results, results.table(within_group_tests))
    section = Section("Card sorting", methods=wcst_methods(results), references=references(results))
    for group in results.groups:
        section.findings += group_findings(results, group)
    section.findings += difference_findings(results, between)
    section.notes = [*results.notes, *untested_notes(results), *_missing_analysis_notes(results)]
    section.files = _files(results)
    section.plates = [plate for plate in _plates(results) if plate.figure]
    section.tables = [table for table in _tables(results, between, within) if len(table.cells)]
    section.add_differences(results.differences, "wcst_differences")
    return section


def _model_size_section(results: WcstResults, options: Options) -> Section:
    def grid_of(trials: pd.DataFrame) -> Grid:
        return cross_validate(
            Trials({"wcst": trials}),
            seed=options.seed,
            jobs=options.jobs,
            cluster=options.cluster,
            progress=options.progress,
        )

    return grid_section(grid_of(results.trials), grid_of(wsls_agent(results.seed).trials))


def _with_plain_names(results: WcstResults, tests: pd.DataFrame) -> pd.DataFrame:
    """The page calls each measure by its name, while the files keep the wording that scripts filter on."""
    names = {measure.id: measure.name for measure in measures_of(results)}
    return tests.assign(measure=tests["measure_id"].map(names))


def _files(results: WcstResults) -> dict[str, pd.DataFrame]:
    files = {"wcst_participants": results.participants, "wcst_blocks": results.blocks}
    if results.has_models:
        files |= {"wcst_states": results.states, "wcst_parameters": results.parameters}
    for analysis in ANALYSES if results.has_models else ANALYSES_WITHOUT_MODELS:
        files[f"wcst_{analysis.__name__}"] = results.table(analysis)
    return files


def _tables(results: WcstResults, between: pd.DataFrame, within: pd.DataFrame) -> list[Table]:
    shown = ["participant", "group", "trials", "accuracy", "blocks", "mean_trials_to_criterion", "loglik"]
    scores = results.table(standard_scores).drop(columns=["group", "trials"])
    counts = [column for column in scores if not column.endswith("_per_100")]
    return [
        Table("Participants", results.participants.filter(shown)),
        Table("Classic scores (counts)", scores[counts]),
        Table("Tests between groups", between[["measure", "group", "other", *SHOWN_STATISTICS]]),
        Table("Tests within groups", within[["measure", "group", *SHOWN_STATISTICS]]),
    ]


def _plates(results: WcstResults) -> Iterator[Plate]:
    """All figures in the report's order. One that has no data is None."""
    yield from _catalog_plates(results, catalog.LEARNING)
    if not results.has_models:
        return
    yield Plate(
        "wcst_state_raster",
        rasters.state_raster(results),
        f"The most likely state of each feature, over up to {rasters.TRIALS} trials of a participant's longest "
        f"session, with the rule outlined (Fig. 2d). At most {rasters.PANELS} participants are drawn; "
        "tables/wcst_states.csv has everyone whose states have names.",
    )
    yield from _catalog_plates(results, catalog.STATES)
    yield Plate(
        "wcst_decision_process",
        process.decision_process(results),
        "The decision process (Fig. 3b, Supp. Fig. 3d): observed transitions between states, with their mean "
        f"probability given the state and history. A transition is drawn if that is at least {process.LIKELY} and it "
        f"makes up {process.RARE:.0%} of the steps from its state, or if it brings {process.WAY_IN:.0%} of the entries "
        "into another.",
    )
    yield Plate(
        "wcst_transitions",
        process.transitions(results),
        "All transition probabilities, as means of participants (Supp. Fig. 5 and 6). Cells under 0.005, and those "
        "never met, are blank.",
    )
    yield from _catalog_plates(results, catalog.STAGES)
    agent = results.table(wsls_recovery).iloc[0]
    yield Plate(
        "wcst_wsls_recovery",
        rasters.wsls_recovery(results),
        "A check on the method (Supp. Fig. 3b and c): a three-state model of a simulated win-stay lose-shift agent, "
        f"which took {agent['trials_to_criterion']:.1f} trials to criterion. The feature that it held was assigned "
        f"persist on {agent['held_in_persist']:.1%} of trials.",
    )


def _catalog_plates(results: WcstResults, layouts: list[catalog.Layout]) -> Iterator[Plate]:
    for layout in layouts:
        yield Plate(f"wcst_{layout.name}", panels.plate(results, layout.name), layout.caption)


def _missing_analysis_notes(results: WcstResults) -> Iterator[str]:
    """Who is missing from an analysis that needs more than every table has."""
    needs = {
        chosen_card: "The object-choice model needs card layouts and 100 choices",
        response_times: "Response times need rt_s and a kept block",
        side_bias: "Side bias needs the column choice",
    }
    if not results.has_models:
        del needs[chosen_card]
    everyone = results.participants["participant"]
    for analysis, need in needs.items():
        lacking = list(everyone[~everyone.isin(results.table(analysis)["participant"])])
        if lacking:
            whom = "everyone" if len(lacking) == len(everyone) else listing(lacking)
            yield f"{need}; left out for {whom}."
