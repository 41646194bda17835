"""What one task adds to the report."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure


class Plate(NamedTuple):
    name: str
    figure: Figure
    caption: str


class Table(NamedTuple):
    title: str
    cells: pd.DataFrame


@dataclass
class Section:
    title: str
    findings: list[str] = field(default_factory=list)
    plates: list[Plate] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def mean_and_sem(values: pd.Series, digits: int, unit: str = "") -> str:
    values = values.dropna()
    error = f" ± {values.sem():.{digits}f}{unit} (SEM)" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{unit}{error}"
