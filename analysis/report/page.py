"""The report: one HTML file that needs no other."""

import base64
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import metadata
from pathlib import Path

import jinja2
import pandas as pd

from ruleshift.analysis.interfaces.section import Section, p_value
from ruleshift.analysis.report.design import task_methods
from ruleshift.participants.sessions.records import Record

_PACKAGES = ("ruleshift", "numpy", "scipy", "pandas", "numba")
_P_COLUMNS = ("p", "p_fdr")


def write_report(
    out: Path, sections: Sequence[Section], notes: Sequence[str], records: Mapping[Path, Record], seed: int
) -> Path:
    """Write report.html in `out`, whose figures/ already holds the sections' plates."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = templates.get_template("report.html").render(
        sections=sections,
        notes=notes,
        seed=seed,
        designs=task_methods(records.values()),
        references=list(dict.fromkeys(reference for section in sections for reference in section.references)),
        files=[path.name for path in records],
        versions={package: metadata.version(package) for package in _PACKAGES},
        png=partial(_png_as_text, out / "figures"),
        is_number=pd.api.types.is_numeric_dtype,
        cell=_cell,
    )
    path = out / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def _png_as_text(folder: Path, name: str) -> str:
    return base64.b64encode((folder / f"{name}.png").read_bytes()).decode()


def _cell(value: object, column: object, digits: int) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    if column in _P_COLUMNS:
        return p_value(value).removeprefix("= ")
    return f"{value:.{digits}f}"
