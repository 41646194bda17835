"""The report: one HTML file that needs no other."""

import base64
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

import jinja2
import pandas as pd

from ruleshift.analysis.interfaces.section import Section, p_value
from ruleshift.analysis.report.design import task_methods
from ruleshift.participants.sessions.records import Record

_PACKAGES = ("ruleshift", "numpy", "scipy", "pandas", "numba")


def write_report(
    out: Path, sections: Sequence[Section], notes: Sequence[str], records: Mapping[Path, Record], seed: int
) -> Path:
    """Write report.html in `out`, whose figures/ already holds the sections' plates."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = pages.get_template("report.html").render(
        sections=sections,
        notes=notes,
        seed=seed,
        designs=task_methods(records.values()),
        files=[path.name for path in records],
        versions={package: metadata.version(package) for package in _PACKAGES},
        png=lambda name: base64.b64encode((out / "figures" / f"{name}.png").read_bytes()).decode(),
        is_number=pd.api.types.is_numeric_dtype,
        cell=_cell,
    )
    (path := out / "report.html").write_text(page, encoding="utf-8")
    return path


def _cell(value: object, column: str, digits: int) -> object:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return value
    return p_value(value).removeprefix("= ") if column == "p" or column.startswith("p_f") else f"{value:.{digits}f}"
