"""Where each task's trial script is found."""

from ruleshift.core.task_parts import TaskParts
from ruleshift.experiments.session import Script

SCRIPTS = TaskParts[Script](
    "SCRIPT", {"wcst": "ruleshift.experiments.run_wcst", "wpt": "ruleshift.experiments.run_wpt"}
)
