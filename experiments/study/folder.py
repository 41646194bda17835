"""A study folder: making one, and loading its settings."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config import parsing, protocols
from ruleshift.experiments.config.parsing import COMMAND_LINE, Layer, Values
from ruleshift.experiments.config.rig_settings import RigSettings
from ruleshift.experiments.config.settings import Settings
from ruleshift.experiments.study.finding_tasks import find_protocol
from ruleshift.experiments.task import Task
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.registry.participants_csv import FILE_NAME, Registry, create_registry
from ruleshift.participants.sessions.records import Record
from ruleshift.participants.storage.toml import read_toml

Changes = Mapping[str, Any]
_RIG_KEYS = list(parsing.keys_of(RigSettings))
# In a registry's cell, a comma parts two pairs only if a key follows it. Otherwise it belongs to a list or a text.
_BETWEEN_PAIRS = re.compile(r"[;\n]|,(?=\s*[\w.]+\s*=)")


@dataclass(frozen=True)
class Study:
    """A study's folder and its checked settings.

    Parameters
    ----------
    folder : Path
        Where the study is.
    settings : Settings
        The values of study.toml, in the task's own class of settings.
    rig : RigSettings
        The values of rig.toml, by table, as in ``rig.screen.distance_cm``.
    task : Task
        The task that the study runs.

    Attributes
    ----------
    planned_trials : int
        The trials of a whole session, without practice.
    cells : list of dict
        The combinations of between-participant conditions.
    """

    folder: Path
    settings: Settings
    rig: RigSettings
    task: Task

    def __repr__(self) -> str:
        settings = self.settings
        return (
            f"<Study in {self.folder}: {settings.protocol}, {self.planned_trials} trials a session, "
            f"by {settings.response}>"
        )

    @property
    def planned_trials(self) -> int:
        """The trials of a whole session, without practice."""
        return self.task.planned_trials(self.settings)

    @property
    def cells(self) -> list[Entry]:
        """The combinations of between-participant conditions."""
        cells = self.task.conditions(self.settings)
        for cell in cells:
            for factor, level in cell.items():
                if not isinstance(level, str):
                    raise RuleshiftError(
                        f"The task {self.task.name!r} gives the factor {factor} the level {level!r}; expected text, "
                        f"such as {str(level)!r}, since levels are kept in participants.csv."
                    )
        return cells


def init_study(folder: str | PathLike[str], protocol: str, changes: Changes | None = None) -> Study:
    """Make a study folder with a commented study.toml and rig.toml, and an empty registry.

    Parameters
    ----------
    folder : str or path
        Where to make it. A study that is there already is never overwritten.
    protocol : str
        The name of a built-in protocol, or of one that an installed task brings.
    changes : mapping, optional
        Values for settings of either file, as ``--set`` gives them: ``{"trials": 40, "timing.fixation_s": 0.5}``.
        Unless they include ``seed``, a new one is drawn.

    Returns
    -------
    Study
        The new study.
    """
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise RuleshiftError(f"{folder} is a file, not a folder.")
    for name in ("study.toml", "rig.toml", FILE_NAME):
        if (folder / name).exists():
            raise RuleshiftError(f"{folder / name} exists already. Edit it, or choose another folder.")

    builder = _StudyBuilder(folder, folder / "rig.toml", protocol)
    changed = builder.resolve({"seed": secrets.randbelow(10**9), **(changes or {})}, COMMAND_LINE)
    study = builder.build(changed)
    of_the_rig = _of_the_rig(changed).values
    of_the_design = {key: value for key, value in changed.values.items() if key not in of_the_rig}
    study_text = protocols.study_text(builder.protocol_file, of_the_design)
    factors = list(study.cells[0])

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(study_text, encoding="utf-8")
    (folder / "rig.toml").write_text(protocols.rig_text(of_the_rig), encoding="utf-8")
    create_registry(folder, factors)
    return study


def load_study(
    folder: str | PathLike[str],
    changes: Changes | None = None,
    *,
    participant: str | None = None,
    rig: str | PathLike[str] | None = None,
    record: Record | None = None,
) -> Study:
    """Read and check a study's settings. A key that its files leave out has the protocol's value.

    Parameters
    ----------
    folder : str or path
        The study's folder.
    changes : mapping, optional
        Values that replace all others, as ``--set`` gives them. The files are not changed.
    participant : str, optional
        An ID. This participant's settings in the registry replace the study's.
    rig : str or path, optional
        A file to use in place of rig.toml.
    record : dict, optional
        A session's record. The design is then the one that the session ran under, whatever study.toml says now.

    Returns
    -------
    Study
        The study with these settings.
    """
    folder = Path(folder)
    if not (folder / "study.toml").is_file():
        raise RuleshiftError(f"{folder} has no study.toml. Make a study with `ruleshift init`.")
    builder = _read_files(folder, Path(rig) if rig else folder / "rig.toml", record)
    if not participant and not record:
        return builder.build(builder.resolve(changes or {}, COMMAND_LINE))

    unchanged = builder.build()  # a fault in the files is reported even if a later layer would hide it
    personal = _personal_settings(builder, participant)
    if record:  # the participant's settings for the design are in the record, but those for the rig are not
        personal = _of_the_rig(personal)
    study = builder.build(personal, builder.resolve(changes or {}, COMMAND_LINE))
    if record and study.settings != unchanged.settings:
        raise RuleshiftError("--set: a resumed session keeps the design that it began with. Only the rig's can change.")
    return study


class _StudyBuilder:
    """Stacks the layers of a study's settings: the defaults, the protocol, the study's files, and then any changes."""

    def __init__(self, folder: Path, rig_file: Path, protocol: object) -> None:
        self.folder = folder
        self.study_file = folder / "study.toml"
        self.rig_file = rig_file
        self.task, self.protocol_file = find_protocol(str(protocol).strip().lower(), self.study_file)
        self.study_keys = list(parsing.keys_of(self.task.settings))
        templates = (protocols.DEFAULTS, self.protocol_file, protocols.RIG_TEMPLATE)
        self._layers = [protocols.read_layer(path) for path in templates]

    def add_file(self, file: Path, values: Values, known: list[str]) -> None:
        layer = Layer(str(file), values)
        parsing.refuse_unknown_keys(layer, known)
        self._layers.append(layer)

    def resolve(self, changes: Changes, origin: str) -> Layer:
        layer = parsing.resolve(changes, origin, [*self.study_keys, *_RIG_KEYS], parsing.merge(self._layers))
        if "protocol" in layer.values:
            raise RuleshiftError(f"{origin} protocol: a study keeps its protocol. Make another with `ruleshift init`.")
        return layer

    def build(self, *changes: Layer) -> Study:
        protocol = Layer(str(self.study_file), {"protocol": self.protocol_file.stem})  # in its proper spelling
        layers = [*self._layers, protocol, *changes]
        settings = parsing.validate(self.task.settings, layers, self.study_file)
        rig = parsing.validate(RigSettings, layers, self.rig_file)
        return Study(self.folder, settings, rig, self.task)


def _read_files(folder: Path, rig_file: Path, record: Record | None) -> _StudyBuilder:
    study_file = folder / "study.toml"
    stored = record["settings"] if record else read_toml(study_file, list(parsing.keys_of(Settings)))
    builder = _StudyBuilder(folder, rig_file, parsing.flatten(stored).get("protocol", ""))
    if not record:
        # The task's keys are known only now. With them, a mistyped setting at the top is not taken for a title.
        stored = read_toml(study_file, builder.study_keys)
    design = {key: value for key, value in parsing.flatten(stored).items() if value is not None}
    builder.add_file(study_file, design, builder.study_keys)
    builder.add_file(rig_file, parsing.flatten(read_toml(rig_file, _RIG_KEYS)), _RIG_KEYS)
    return builder


def _personal_settings(builder: _StudyBuilder, participant: str | None) -> Layer:
    """The checked settings in the participant's cell of the registry. There may be none."""
    if not participant:
        return Layer("", {})
    registry = Registry(builder.folder)
    cell = registry.entries.get(registry.listed_as(participant), {}).get("settings")
    if not cell:
        return Layer("", {})
    origin = registry.where(participant, "settings")
    pairs = [pair for pair in _BETWEEN_PAIRS.split(cell) if pair.strip()]
    layer = builder.resolve(parsing.parse_pairs(pairs, origin), origin)
    builder.build(layer)
    return layer


def _of_the_rig(layer: Layer) -> Layer:
    return Layer(layer.origin, {key: value for key, value in layer.values.items() if key in _RIG_KEYS})
