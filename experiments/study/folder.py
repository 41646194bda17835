"""A study folder: making one, and loading its settings."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config import parsing, protocols
from ruleshift.experiments.config.rig_settings import RigSettings
from ruleshift.experiments.config.settings import Settings
from ruleshift.experiments.task import TASKS, Task
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.experiments.wpt.settings import WptSettings
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.registry.participants_csv import FILE_NAME, Registry, create_registry
from ruleshift.participants.sessions.records import Record
from ruleshift.participants.storage.toml import read_toml

Changes = Mapping[str, Any]
_STUDY_KEYS = {*parsing.keys_of(WcstSettings), *parsing.keys_of(WptSettings)}
_RIG_KEYS = set(parsing.keys_of(RigSettings))


@dataclass(frozen=True)
class Study:
    folder: Path
    settings: Settings
    rig: RigSettings
    task: Task

    @property
    def planned_trials(self) -> int:
        """In a session, without practice."""
        return self.task.planned_trials(self.settings)

    @property
    def cells(self) -> list[Entry]:
        """The combinations of between-participant conditions."""
        return self.task.conditions(self.settings)


def init_study(folder: str | PathLike[str], protocol: str, changes: Changes | None = None) -> Study:
    """Make a study folder with a commented study.toml and rig.toml, and an empty registry.

    `changes` maps settings to values, as `--set` does: ``{"trials": 40, "timing.iti_s": 0.5}``.
    """
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise RuleshiftError(f"{folder} is a file, not a folder.")
    for name in ("study.toml", "rig.toml", FILE_NAME):
        if (folder / name).exists():
            raise RuleshiftError(f"{folder / name} exists already. Edit it, or choose another folder.")
    study, changed = _build(folder, {"protocol": protocol}, {}, {"seed": secrets.randbelow(10**9), **(changes or {})})
    folder.mkdir(parents=True, exist_ok=True)
    for name, template in (
        ("study", _find_protocol(study.settings.protocol, folder)[1]),
        ("rig", protocols.RIG_TEMPLATE),
    ):
        own = {key: value for key, value in changed.items() if (key in _RIG_KEYS) == (name == "rig")}
        (folder / f"{name}.toml").write_text(parsing.edit(protocols.template(template), own), encoding="utf-8")
    create_registry(folder, list(study.cells[0]))
    return study


def load_study(
    folder: str | PathLike[str],
    changes: Changes | None = None,
    *,
    participant: str | None = None,
    rig: str | PathLike[str] | None = None,
    record: Record | None = None,
) -> Study:
    """Read a study's settings. A key that its files leave out has the protocol's value.

    The `participant`'s own settings in the registry come before the study's, and `changes` before both. `rig`
    names a file to use in place of rig.toml. With a session's `record`, the design is the one that it ran under.
    """
    folder = Path(folder)
    if not (folder / "study.toml").is_file():
        raise RuleshiftError(f"{folder} has no study.toml. Make a study with `ruleshift init`.")
    rig_file = Path(rig) if rig else folder / "rig.toml"
    stored = record["settings"] if record else read_toml(folder / "study.toml", _STUDY_KEYS)
    values = {key: value for key, value in parsing.flatten(stored).items() if value is not None}
    build = partial(_build, folder, values, parsing.flatten(read_toml(rig_file, _RIG_KEYS)), rig_file=rig_file)
    study, own = build({})[0] if participant or record else None, {}
    registry = Registry(folder) if participant else None
    if participant and registry and (cell := registry.entries.get(registry.listed_as(participant), {}).get("settings")):
        try:
            own = parsing.parse_pairs(pair for pair in re.split(r"[;\n]|,(?=\s*[\w.]+\s*=)", cell) if pair.strip())
            build(own)
        except RuleshiftError as error:
            raise RuleshiftError(str(error).replace("--set", registry.where(participant, "settings"))) from None
    if record:  # the participant's settings for the design are in the record, but those for the rig are not
        own = {key: value for key, value in build(own)[1].items() if key in _RIG_KEYS}
    changed = build({**own, **(changes or {})})[0]
    if record and study and changed.settings != study.settings:
        raise RuleshiftError("--set: a resumed session keeps the design that it began with. Only the rig's can change.")
    return changed


def _build(
    folder: Path, values: parsing.Values, rig: parsing.Values, changes: Changes, rig_file: Path | None = None
) -> tuple[Study, parsing.Values]:
    protocol = str(values.get("protocol", "")).strip().lower()
    task, template = _find_protocol(protocol, folder)
    model = task.settings
    values = parsing.flatten(protocols.template(template).unwrap()) | values | {"protocol": protocol}
    rig = parsing.flatten(protocols.template(protocols.RIG_TEMPLATE).unwrap()) | rig
    changed = parsing.resolve(changes, [*parsing.keys_of(model), *parsing.keys_of(RigSettings)], values | rig)
    if "protocol" in changed:
        raise RuleshiftError("--set protocol: a study keeps its protocol. Make another with `ruleshift init`.")
    study = Study(
        folder,
        parsing.validate(model, values, changed, folder / "study.toml"),
        parsing.validate(RigSettings, rig, changed, rig_file or folder / "rig.toml"),
        task,
    )
    return study, changed


def _find_protocol(protocol: str, folder: Path) -> tuple[Task, Path]:
    """The task that has this protocol, and the protocol's file."""
    names = []
    for task in TASKS.values():
        for path in task.protocols:
            if path.stem == protocol:
                return task, path
            names.append(path.stem)
    raise RuleshiftError(f"{folder / 'study.toml'}: protocol is {protocol!r}; expected one of {', '.join(names)}.")
