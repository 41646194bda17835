"""What one task adds to the report."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from ruleshift.analysis.stats.differences import Differences


class Plate(NamedTuple):
    name: str
    figure: Any
    """A matplotlib Figure."""
    caption: str


class Table(NamedTuple):
    title: str
    cells: pd.DataFrame
    digits: int = 2


@dataclass
class Section:
    title: str
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: dict[str, pd.DataFrame] = field(default_factory=dict)
    """For tables/, by name."""
    plates: list[Plate] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    caution: str = ""
    """In what its sessions differ. It stands under the heading and beside each figure and table."""

    def add_differences(self, differences: Differences, file: str) -> None:
        """Where the sessions differ, say so throughout, and list who met what."""
        self.caution = differences.caution
        if self.caution:
            self.files[file] = differences.table
            self.tables.insert(0, Table("What differed between the sessions", differences.table))


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def mean_and_sem(values: pd.Series, digits: int, unit: str = "") -> str:
    values = values.dropna()
    error = f" ± {values.sem():.{digits}f}{unit} (SEM)" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{unit}{error}"
