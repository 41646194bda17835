"""Where things are in the repository."""

from pathlib import Path

SUPPORT = Path(__file__).resolve().parent
TESTS = SUPPORT.parent
ROOT = TESTS.parent
STORED = TESTS / "stored" / "1"
"""Files as version 0.2.0 wrote them, in format 1."""
