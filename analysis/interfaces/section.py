"""A part of the report."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from ruleshift.analysis.stats.differences import Differences
from ruleshift.core.wording import count


class Plate(NamedTuple):
    """A figure in the report.

    Parameters
    ----------
    name : str
        The name of its files in figures/, without an ending: letters, digits, ``_`` and ``-``.
    figure : matplotlib.figure.Figure
        The figure.
    caption : str
        Plain text.
    """

    name: str
    figure: Any
    caption: str


class Table(NamedTuple):
    """A table that the report's page shows.

    Parameters
    ----------
    title : str
        Plain text.
    cells : pandas.DataFrame
        The table. An index that labels its rows is shown as its first columns, as it is in a `Section`'s files.
    digits : int
        The number of decimals.
    """

    title: str
    cells: pd.DataFrame
    digits: int = 2


@dataclass(repr=False)
class Section:
    """A part of the report. All its text is plain text, and is never read as HTML.

    Parameters
    ----------
    title : str
        The heading above its figures and tables.
    findings : list of str
        Sentences for the list of findings at the top of the report.
    notes : list of str
        Sentences for the list on data quality and exclusions.
    files : dict of str to pandas.DataFrame
        Tables for the folder tables/, by their names without an ending: letters, digits, ``_`` and ``-``.
    plates : list of Plate
        Figures, for the page and the folder figures/.
    tables : list of Table
        Tables for the page.
    methods : list of str
        Paragraphs for the methods.
    caution : str
        A sentence on how its sessions differ. It stands under the heading, and beside each figure and table.
    references : list of str
        The works that its methods and captions cite. The page lists each once.
    """

    title: str
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: dict[str, pd.DataFrame] = field(default_factory=dict)
    plates: list[Plate] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    caution: str = ""
    references: list[str] = field(default_factory=list)

    def add_differences(self, differences: Differences, file: str) -> None:
        """Say throughout the section how its sessions differ, if they do, and list who met which settings.

        Parameters
        ----------
        differences : Differences
            The results' ``differences``.
        file : str
            The name of the list in tables/.
        """
        self.caution = differences.caution
        if self.caution:
            self.files[file] = differences.table
            self.tables.insert(0, Table("What differed between the sessions", differences.table))

    def __repr__(self) -> str:
        findings = count(len(self.findings), "finding")
        figures = count(len(self.plates), "figure")
        return f"<Section {self.title!r}: {findings}, {figures}, {count(len(self.tables), 'table')}>"


def p_value(p: float) -> str:
    """What follows the letter p in a sentence, such as '= 0.031' or '< 0.001'."""
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def mean_and_sem(values: pd.Series, digits: int, unit: str = "") -> str:
    """The mean, with its standard error if there are several values."""
    values = values.dropna()
    error = f" ± {values.sem():.{digits}f}{unit} (SEM)" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{unit}{error}"
