"""Finding the study that a file belongs to, and the registries that it answers to."""

from functools import cache
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.registry.matching import match_study
from ruleshift.participants.registry.participants_csv import Registry, has_exclusions, registry_file
from ruleshift.participants.sessions.records import Record, is_bids, is_study, normalised
from ruleshift.participants.storage import spreadsheets
from ruleshift.participants.storage.toml import read_toml


class Homes:
    """A home is a study, a BIDS dataset, or any folder with a registry. Each folder is looked at only once.

    A file answers to every registry in the folders above it, except that of a study around its own. A log that was
    copied with its record also answers to the study that it ran in.
    """

    def __init__(self, notes: list[str]) -> None:
        self._notes = notes
        self._registries: dict[Path, Registry | None] = {}
        self._homes_by_folder: dict[tuple[Path, bool], list[Path]] = {}
        self._is_study = cache(is_study)
        self._seed_of = cache(_seed_of)

    def home(self, path: Path, record: Record) -> Path | None:
        """The home whose participants this file's are."""
        homes = self._homes_above(path)
        nearest = homes[0] if homes else None
        if not record:
            return nearest
        is_filed_as_a_log = normalised(path).parts[-3:-1] == ("data", record["participant"])
        if nearest and is_filed_as_a_log:
            return nearest
        ran_in = self._study_it_ran_in(record)
        if ran_in:
            return ran_in
        if nearest and self._is_study(nearest) and self._seed_of(nearest) != record.get("seed"):
            return None  # The log was brought here from another study, which is out of reach.
        return nearest

    def registries(self, path: Path, record: Record) -> list[Registry]:
        """The registries that the file answers to, with that of its `home` first."""
        folders = [self.home(path, record), *self._homes_above(path), self._study_it_ran_in(record)]
        registries = []
        for folder in dict.fromkeys(folders):
            registry = self._registry(folder) if folder else None
            if registry:
                registries.append(registry)
        for registry in registries[1:]:
            note_once(self._notes, f"Any exclusions in {registry.path} apply too.")
        return registries

    def registries_so_far(self) -> list[Registry]:
        """The registries of all the files that have been asked about."""
        return [registry for registry in self._registries.values() if registry]

    def _homes_above(self, path: Path) -> list[Path]:
        """The homes that hold this file, nearest first."""
        homes = self._homes_from(normalised(path).parent)
        if any(map(self._is_study, homes)):
            return homes
        behind_links = self._homes_from(path.resolve().parent)  # A link may lead into a study.
        return list(dict.fromkeys([*homes, *behind_links]))

    def _homes_from(self, folder: Path, is_above_a_study: bool = False) -> list[Path]:
        """The homes among this folder and those above it."""
        key = (folder, is_above_a_study)
        if key not in self._homes_by_folder:
            homes = [folder.resolve()] if self._is_home(folder, is_above_a_study) else []
            if folder != folder.parent:
                homes += self._homes_from(folder.parent, is_above_a_study or self._is_study(folder))
            self._homes_by_folder[key] = homes
        return self._homes_by_folder[key]

    def _is_home(self, folder: Path, is_above_a_study: bool) -> bool:
        if self._is_study(folder):
            return not is_above_a_study
        if is_bids(folder):
            return True
        try:
            return registry_file(folder) is not None and self._registry(folder.resolve()) is not None
        except spreadsheets.NotATableError as error:
            if not is_above_a_study:
                raise
            # The study has its own registry, so this file is likely about something else.
            note_once(self._notes, f"Not read: {error}")
            return False

    def _study_it_ran_in(self, record: Record) -> Path | None:
        """None if the study is gone. Another study that has taken its name is known by its other seed."""
        if "study" not in record:
            return None
        study = Path(record["study"])
        is_still_there = self._is_study(study) and self._seed_of(study) == record.get("seed")
        return study if is_still_there else None

    def _registry(self, folder: Path) -> Registry | None:
        if folder not in self._registries:
            self._registries[folder] = _open_registry(folder, self._notes)
        return self._registries[folder]


def note_once(notes: list[str], note: str) -> None:
    """Add a note, unless it is there already."""
    if note not in notes:
        notes.append(note)


def _open_registry(folder: Path, notes: list[str]) -> Registry | None:
    """Outside a study, a file with a registry's name that leaves no one out need not be a valid registry."""
    path = registry_file(folder)
    if path is None:
        if is_study(folder):
            note_once(notes, f"{folder} has no participants.csv, so everyone in it is read.")
        return None
    try:
        registry = Registry(folder, required=["participant"])
    except RuleshiftError:
        if is_study(folder) or any(map(has_exclusions, spreadsheets.read_sheets(path).values())):
            raise
        note_once(notes, f"{path} is not read: it does not have a row for each participant, in a column of that name.")
        return None
    if is_study(folder):
        notes.extend(match_study(registry))
    if registry.other_sheets:
        note_once(notes, f"Not read in {path.name}: the sheets {', '.join(registry.other_sheets)}.")
    return registry


def _seed_of(study: Path) -> object:
    try:
        return read_toml(study / "study.toml").get("seed")
    except RuleshiftError:  # An analysis does not need the settings, so damaged ones do not stop it.
        return None
