"""The formats that a study can be exported to.

To add one, write a module in this folder with a function ``write(contents, folder)``, and list it in `FORMATS`.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.archives.contents import Contents


class Format(NamedTuple):
    """A kind of archive. Its module is imported only when such an archive is written."""

    module: str
    needs: str | None = None
    """An optional package that it needs, which the extra with the format's name installs."""


FORMATS = {
    "bids": Format("ruleshift.participants.archives.bids"),
    "nwb": Format("ruleshift.participants.archives.nwb", needs="pynwb"),
}


def writer_for(name: str) -> Callable[[Contents, Path], None]:
    """The function that writes this format."""
    if name not in FORMATS:
        raise RuleshiftError(f"The format is {name!r}; expected {' or '.join(FORMATS)}.")
    package = FORMATS[name].needs
    if package and find_spec(package) is None:
        raise RuleshiftError(f'{name.upper()} needs {package}. In ruleshift\'s folder, run: pip install ".[{name}]"')
    return import_module(FORMATS[name].module).write
