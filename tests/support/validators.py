"""The archive formats' own validators."""

import json
import subprocess
import sys

from support.windows_skips import UNDER_WINE


def check_with_the_validator(dataset):
    if UNDER_WINE:  # Deno crashes there, so test_wine_sessions.py validates an export of the Windows Python from Linux
        return
    validator = [sys.executable, "-c", "from bids_validator_deno import cli; cli()", "--format", "json", dataset]
    issues = json.loads(subprocess.run(validator, capture_output=True, timeout=120).stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []
    for_the_authors = {"JSON_KEY_RECOMMENDED", "SIDECAR_KEY_RECOMMENDED", "NO_AUTHORS", "TOO_FEW_AUTHORS"}
    assert [issue for issue in issues if issue["code"] not in for_the_authors] == []


def check_with_the_inspector(folder):
    import nwbinspector

    found = nwbinspector.inspect_all(folder, importance_threshold="BEST_PRACTICE_VIOLATION", progress_bar=False)
    assert [message.message for message in found] == []
