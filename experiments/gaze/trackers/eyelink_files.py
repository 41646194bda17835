"""An EyeLink's data files: their names, and fetching them from the host."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np


def new_file(stem: str) -> Path:
    """Where a session's next file will be kept. Its name ends in the time, so it overwrites no other on the host."""
    return Path(f"{stem}_R{np.base_repr(int(time.time()), 36):0>7}.edf")


def host_name(file: Path) -> str:
    """The host allows 8 characters before the extension."""
    return file.name[-12:].upper()


def fetch_missing(host: Any, files: list[Path]) -> list[str]:
    """Fetch each of these files that is not here yet, and return the reason for each failure."""
    failures = []
    for file in files:
        try:
            if not file.exists():
                _fetch(host, file)
        except (RuntimeError, OSError) as error:
            failures.append(f"{host_name(file)}: {error}")
    return failures


def _fetch(host: Any, file: Path) -> None:
    """pylink hands a path to its C library as UTF-8, which is not how Windows reads one such as C:\\Users\\José.

    So it gets only a plain name, in the working folder. No other code runs in the driver's process meanwhile.
    """
    draft = file.with_name(f"{Path(host_name(file)).stem}_part.edf")  # a cut transfer must not pass for the file
    draft.unlink(missing_ok=True)  # pylink would otherwise choose another name
    folder_before = Path.cwd()
    os.chdir(file.parent)
    try:
        size = host.receiveDataFile(host_name(file), draft.name)
        if size <= 0:
            raise RuntimeError(f"the transfer ended with code {size}")
        draft.rename(file)
    finally:
        os.chdir(folder_before)
        draft.unlink(missing_ok=True)
