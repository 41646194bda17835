"""What an archive says of each participant."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.records import Record
from ruleshift.participants.storage.parsing import MISSING, number

OLDEST = 89  # In years. BIDS asks that ages be capped there, since older people are easy to identify.
MONKEYS = "Simiiformes"  # The word "monkey" tells no more of the species than this.
_SEXES = {"m": "M", "male": "M", "f": "F", "female": "F", "o": "O", "other": "O", "u": "", "unknown": ""}
_YEARS_PER_UNIT = {"y": 1, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25}
_AGE_AS_DURATION = re.compile(r"p(\d+(\.\d+)?[ymwd])+")  # ISO 8601, as in P7Y6M
_AGE_IN_YEARS = re.compile(r"(\d{1,3}(?:[.,]\d+)?)\s*(?:y|yrs?|years?)?")
_STANDARD_COLUMNS = ("participant", "species", "source", "sex", "age")


class Subject(NamedTuple):
    """One participant, as the archive describes them."""

    label: str
    """Their ID in letters and digits only, as file names need."""
    species: str
    sex: str
    """F, M, O, or empty if it is not known."""
    years: float | None
    others: dict[str, str]
    """Their conditions, and the registry's further columns that are exported."""


def describe_subjects(
    registry: Registry, records: Iterable[Record], exported_columns: Sequence[str], notes: list[str]
) -> dict[str, Subject]:
    """Everyone who has one of these `records`, by their ID."""
    # Someone's last record describes them. Pilots are put first, so that a real session is preferred.
    pilots_first = sorted(records, key=lambda record: record["source"] != "pilot")
    last_records = {record["participant"]: record for record in pilots_first}
    subjects = {}
    for name, label in file_labels(sorted(last_records)).items():
        subjects[name] = _subject(registry, label, last_records[name], exported_columns)
    without_species = [name for name, subject in subjects.items() if subject.species == MONKEYS]
    if without_species:
        notes.append(f"For {', '.join(without_species[:8])}, give the species in the registry, as in Macaca mulatta.")
    return subjects


def further_columns(registry: Registry) -> list[str]:
    """The registry's columns that hold something, apart from those that every archive has."""
    filled: set[str] = set()
    for row in registry.typed.values():
        filled.update(column for column, cell in row.items() if cell)
    return [column for column in registry.columns if column in filled and column not in _STANDARD_COLUMNS]


def file_labels(names: list[str]) -> dict[str, str]:
    """A distinct label of letters and digits for each ID. An ID that has no other characters is its own label."""
    stripped = {name: re.sub("[^0-9A-Za-z]", "", unicodedata.normalize("NFKD", name)) for name in names}
    taken = {name.casefold() for name in names if stripped[name] == name}
    labels = {}
    for name in names:
        labels[name] = name if stripped[name] == name else _free_label(stripped[name], taken)
        taken.add(labels[name].casefold())
    return labels


def _free_label(stem: str, taken: set[str]) -> str:
    """The stem itself if it is free, and otherwise the stem with x1, x2 and so on after it."""
    label = stem
    suffix = 0
    while not label or label.casefold() in taken:
        suffix += 1
        label = f"{stem}x{suffix}"
    return label


def _subject(registry: Registry, label: str, record: Record, exported_columns: Sequence[str]) -> Subject:
    name = registry.listed_as(record["participant"])
    as_typed = registry.typed.get(name, {})
    return Subject(
        label=label,
        species=_species(_registered(registry, name, "species"), record),
        sex=_sex(registry, name),
        years=_years(registry, name),
        others={column: as_typed.get(column, "") for column in exported_columns} | record["conditions"],
    )


def _registered(registry: Registry, name: str, column: str) -> str:
    """A cell of the registry in lower case. It is empty if the cell says that the value is missing."""
    cell = registry.entries.get(name, {}).get(column, "")
    return "" if cell.casefold() in MISSING else cell


def _species(registered: str, record: Record) -> str:
    is_two_words = re.fullmatch(r"[a-z]+ [a-z]+", registered)
    is_english = {"monkey", "macaque", "human"} & set(registered.split())
    if is_two_words and not is_english:
        return registered.capitalize()
    return "Homo sapiens" if record["settings"]["species"] == "human" else MONKEYS


def _sex(registry: Registry, name: str) -> str:
    sex = _registered(registry, name, "sex") or "unknown"
    if sex not in _SEXES:
        raise RuleshiftError(f"{registry.where(name, 'sex')} is {sex!r}; archives take F, M, O or nothing.")
    return _SEXES[sex]


def _years(registry: Registry, name: str) -> float | None:
    age = _registered(registry, name, "age")
    if not age:
        return None
    if _AGE_AS_DURATION.fullmatch(age):
        parts = re.findall(r"([\d.]+)(\w)", age)
        return min(sum(float(amount) * _YEARS_PER_UNIT[unit] for amount, unit in parts), OLDEST)
    in_years = _AGE_IN_YEARS.fullmatch(age)
    if not in_years:
        raise RuleshiftError(f"{registry.where(name, 'age')} is {age!r}; expected years, as in 23 or P7Y6M.")
    return min(number(in_years[1]), OLDEST)
