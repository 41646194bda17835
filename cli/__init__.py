"""The `ruleshift` command. It only reads arguments and prints: each command is one library call."""

from ruleshift.cli.commands import main, run_script

__all__ = ["main", "run_script"]
