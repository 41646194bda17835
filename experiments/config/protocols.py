"""The protocols: timing tables, criteria and texts, as the TOML files that a new study starts from."""

from pathlib import Path

import tomlkit

RIG_TEMPLATE = Path(__file__).with_name("rig.toml")


def template(path: Path) -> tomlkit.TOMLDocument:
    """A protocol's file, or `RIG_TEMPLATE`, with its comments."""
    return tomlkit.parse(path.read_text(encoding="utf-8"))
