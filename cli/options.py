"""Arguments and options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

StudyFolder = Annotated[Path, Argument(metavar="STUDY", help="The study's folder.")]
Inputs = Annotated[list[Path], Argument(metavar="PATH...", help="Study folders, session logs or trial tables.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Pilots = Annotated[bool, Option("--pilots", help="Include the studies' pilot sessions.")]
SamePeople = Annotated[bool, Option("--same-people", help="An ID that is in several studies is one person.")]
Seed = Annotated[int, Option(metavar="S", help="Fixes random starts and resampling.")]
RigFile = Annotated[Path | None, Option(metavar="FILE", help="In place of rig.toml, where rigs share a study.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting, as in trials=40. Can be repeated.")
]
Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use; all, by default.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler's address or file.")]


def parsed(changes: list[str] | None) -> dict[str, str]:
    from ruleshift.experiments.config.parsing import parse_pairs

    return parse_pairs(changes or [])
