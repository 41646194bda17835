"""What an archive says of each participant."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.records import Record
from ruleshift.participants.storage.parsing import MISSING, number

OLDEST = 89  # years; ages are capped there, as BIDS asks, since older people are easy to identify
MONKEYS = "Simiiformes"  # all that "monkey" tells of the species
_SEXES = {"m": "M", "male": "M", "f": "F", "female": "F", "o": "O", "other": "O", "u": "", "unknown": ""}
_YEARS = {"y": 1, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25}
_STANDARD = ("participant", "species", "source", "sex", "age")


class Subject(NamedTuple):
    label: str
    """Letters and digits only, as file names need."""
    species: str
    sex: str
    years: float | None
    others: dict[str, str]


def subjects(
    registry: Registry, records: Iterable[Record], shared: Sequence[str], notes: list[str]
) -> dict[str, Subject]:
    """Everyone who has one of these `records`, with their conditions and the registry's `shared` columns."""
    latest = {
        record["participant"]: record for record in sorted(records, key=lambda record: record["source"] != "pilot")
    }
    found = {name: _subject(registry, label, latest[name], shared) for name, label in _labels(sorted(latest))}
    if unnamed := [name for name, subject in found.items() if subject.species == MONKEYS]:
        notes.append(f"For {', '.join(unnamed[:8])}, give the species in the registry, as in Macaca mulatta.")
    return found


def further_columns(registry: Registry) -> list[str]:
    """The registry's columns that hold something, apart from those that every archive has."""
    filled = {column for row in registry.typed.values() for column, cell in row.items() if cell}
    return [column for column in registry.columns if column in filled and column not in _STANDARD]


def _labels(names: list[str]) -> Iterator[tuple[str, str]]:
    plain = {name: re.sub("[^0-9A-Za-z]", "", unicodedata.normalize("NFKD", name)) for name in names}
    taken = {name.casefold() for name in names if plain[name] == name}
    for name, label in plain.items():
        if label != name:
            choices = (f"{label}x{number}" if number else label for number in count(0 if label else 1))
            label = next(choice for choice in choices if choice.casefold() not in taken)
            taken.add(label.casefold())
        yield name, label


def _subject(registry: Registry, label: str, record: Record, shared: Sequence[str]) -> Subject:
    name, species = registry.listed_as(record["participant"]), record["settings"]["species"]
    entry = {column: cell for column, cell in registry.entries.get(name, {}).items() if cell.casefold() not in MISSING}
    if (sex := _SEXES.get(entry.get("sex", "u"))) is None:
        raise RuleshiftError(f"{registry.where(name, 'sex')} is {entry['sex']!r}; archives take F, M, O or nothing.")
    age, years = entry.get("age", ""), None
    if re.fullmatch(r"p(\d+(\.\d+)?[ymwd])+", age):
        years = sum(float(amount) * _YEARS[unit] for amount, unit in re.findall(r"([\d.]+)(\w)", age))
    elif match := re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?)\s*(?:y|yrs?|years?)?", age):
        years = number(match[1])
    elif age:
        raise RuleshiftError(f"{registry.where(name, 'age')} is {age!r}; expected years, as in 23 or P7Y6M.")
    given = entry.get("species", "")
    latin = re.fullmatch(r"[a-z]+ [a-z]+", given) and not {"monkey", "macaque", "human"} & set(given.split())
    species = given.capitalize() if latin else "Homo sapiens" if species == "human" else MONKEYS
    return Subject(
        label,
        species,
        sex,
        years and min(years, OLDEST),
        {column: registry.typed.get(name, {}).get(column, "") for column in shared} | record["conditions"],
    )
