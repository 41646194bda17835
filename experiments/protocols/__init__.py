"""The protocols: timing tables, criteria and texts, as the TOML files that a new study starts from."""

from importlib.resources import files

import tomlkit

NAMES = ("wcst-human", "wcst-monkey", "wpt")


def template(name: str) -> tomlkit.TOMLDocument:
    """A protocol's file, or that of the `rig`, with its comments."""
    return tomlkit.parse(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
