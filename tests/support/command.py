"""The ruleshift command, in a process of its own."""

import subprocess
import sys


def ruleshift(*arguments, **options):
    command = [sys.executable, "-m", "ruleshift.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)
