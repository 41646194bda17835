"""The section that any task's measures get: findings, a table of participants, figures, tests and methods."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.interfaces.section import Section, Table
from ruleshift.analysis.report.group_tests import (
    SHOWN_STATISTICS,
    bootstrap_methods,
    difference_findings,
    untested_notes,
)
from ruleshift.analysis.report.measure_figures import measure_plates
from ruleshift.analysis.stats.comparisons import between_groups
from ruleshift.core.wording import count, listing

_DIGITS = 3


def standard_section(results: Results, measures: Sequence[Measure], title: str, stem: str) -> Section:
    """Show and test these measures. The names of the section's files begin with `stem`."""
    tests = between_groups(results, measures)
    participants = _participants(results, measures)
    section = Section(title)
    section.findings = list(_group_findings(results, measures, title))
    section.findings += difference_findings(results, tests, f"{title}: groups")
    notes = list(_missing_notes(results, measures))
    if any(measure.tested for measure in measures):
        notes += untested_notes(results)
    section.notes = [f"{title}: {note}" for note in notes]
    section.files = {f"{stem}_participants": participants, f"{stem}_group_comparisons": tests}
    section.plates = list(measure_plates(results, measures, f"{stem}_measures"))
    section.methods = _methods(results, measures, title, has_tests=len(tests) > 0)

    headings = {measure.id: _name_and_unit(measure) for measure in measures}
    section.tables.append(Table("Participants", participants.rename(columns=headings), _DIGITS))
    if len(tests):
        shown = ["measure", *results.within, "group", "other", *SHOWN_STATISTICS]
        section.tables.append(Table("Tests between groups", tests[shown], _DIGITS))
    return section


def _participants(results: Results, measures: Sequence[Measure]) -> pd.DataFrame:
    """A row for each participant and condition, and a column for each measure, named by its ID."""
    columns = {measure.id: results.values(measure)["value"] for measure in measures}
    return pd.concat([results.conditions, pd.DataFrame(columns)], axis=1)


def _group_findings(results: Results, measures: Sequence[Measure], title: str) -> Iterator[str]:
    for group in results.groups:
        members = results.conditions.loc[results.conditions["group"] == group, "participant"]
        sentences = [f"{title}, {group}: {count(members.nunique(), 'participant')}."]
        for measure in measures:
            values = results.counted_values(measure)
            values = values[values["group"] == group]
            if len(values):
                sentences.append(f"{_name_and_unit(measure)}: {_means(values, results.within)}.")
        yield " ".join(sentences) + results.differences.sentence(group)


def _means(values: pd.DataFrame, within: Sequence[str]) -> str:
    """The mean, or the mean at each level of the `within` factors."""
    if not within:
        return _mean_and_error(values["value"])
    parts = []
    for levels, part in values.groupby(list(within), sort=False, observed=True):
        condition = ", ".join(f"{factor} {level}" for factor, level in zip(within, levels, strict=True))
        parts.append(f"{_mean_and_error(part['value'])} in {condition}")
    return "; ".join(parts)


def _mean_and_error(values: pd.Series) -> str:
    """A measure can be of any size, so this counts significant digits rather than decimals."""
    mean = f"{_rounded(values.mean(), 3):g}"
    return f"{mean} ± {_rounded(values.sem(), 2):g} (SEM)" if len(values) > 1 else mean


def _rounded(value: float, significant_digits: int) -> float:
    return float(f"{value:.{significant_digits}g}")


def _missing_notes(results: Results, measures: Sequence[Measure]) -> Iterator[str]:
    for measure in measures:
        values = results.values(measure)
        lacking = values.loc[values["value"].isna(), "participant"]
        if len(lacking) == len(values):
            yield f"The measure {measure.id} has no value for anyone."
        elif len(lacking):
            yield f"The measure {measure.id} lacks a value for {listing(list(lacking.unique()))}."


def _methods(results: Results, measures: Sequence[Measure], title: str, has_tests: bool) -> list[str]:
    unit = " and ".join(results.condition_keys)
    sentences = [f"{title}: each measure was computed from the main trials of each {unit}."]
    for measure in measures:
        meaning = f": {measure.meaning.rstrip('.')}" if measure.meaning else ""
        sentences.append(f"{_name_and_unit(measure)} is {measure.id} in the tables{meaning}.")
    paragraphs = [" ".join(sentences)]
    if has_tests:
        paragraphs.append(bootstrap_methods(results.seed, "over all tests between groups of these measures"))
    return paragraphs


def _name_and_unit(measure: Measure) -> str:
    return f"{measure.name} ({measure.unit})" if measure.unit else measure.name
