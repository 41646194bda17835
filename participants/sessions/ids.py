"""Participant IDs: text that is safe as a folder name on every system, and as a spreadsheet cell."""

import re
import unicodedata
from collections.abc import Iterable

from ruleshift.core.errors import RuleshiftError

MAX_LENGTH = 40
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def tidy_id(text: str) -> str:
    """The ID without surrounding spaces, its accents composed in one way."""
    return unicodedata.normalize("NFC", text.strip())


def check_id(text: str, existing: Iterable[str] = ()) -> str:
    """Return the tidied ID, or refuse one that is unsafe or could be mistaken for one in `existing`."""
    name = tidy_id(text)
    if not _is_safe(name):
        raise RuleshiftError(
            f"The participant ID {text!r} is not allowed. Use 1 to {MAX_LENGTH} letters, digits, '-', '_' "
            "or '.', starting with a letter or digit and not ending in '.'."
        )
    if _WINDOWS_DEVICE.fullmatch(name):
        raise RuleshiftError(f"The participant ID {name!r} is a device name on Windows. Choose another.")
    for other in existing:
        if other != name and likeness(other) == likeness(name):
            raise RuleshiftError(
                f"The participant ID {name!r} differs from the existing {other!r} only in letter case or "
                f"leading zeros. Use {other!r} for the same participant, or a clearly different ID. "
                "If a spreadsheet changed an ID in participants.csv, change it back."
            )
    return name


def likeness(name: str) -> str:
    """The ID without what can get lost: a file system may ignore its case, and a spreadsheet its leading zeros."""
    return name.lstrip("0") if name.isdigit() else name.casefold()


def _is_safe(name: str) -> bool:
    if not name[:1].isalnum() or name.endswith(".") or len(name) > MAX_LENGTH:
        return False
    # The categories are the letters, accent marks and numbers of any script.
    return all(unicodedata.category(character)[0] in "LMN" or character in "-_." for character in name)
