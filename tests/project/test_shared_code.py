"""Shared code asks the task, and never names one."""

import re

from support.places import ROOT

FOLDERS = ["core", "participants", "experiments", "analysis", "cli"]
TASK_WORDS = re.compile(r"(?<![a-z])(wcst|wpt|cards?|weather|sun|rain|iohmm|dlr)(?![a-z])")
HOMES = {"wcst", "wpt", "iohmm", "rivals", "blocks", "dlr"}
"""A folder with one of these names belongs to one task."""
RELEASED_NAMES = {
    "participants/declarations.py",
    "experiments/run_wcst.py",
    "experiments/run_wpt.py",
    "experiments/settings.py",
    "analysis/__init__.pyi",
    "analysis/api.py",
    "analysis/figures/wpt_runs.py",
    "cli/analysing.py",
    "cli/demo.py",
    "cli/running.py",
    "cli/scoring.py",
}
"""These hold commands, options and Python names that the manual shows, and that belong to one task."""
REGISTRY = re.compile(r"^\w+ = TaskParts\(.*?\)$", re.MULTILINE | re.DOTALL)


def task_words_in(text):
    """Also in comments, and inside names such as WcstView and analyze_wpt."""
    text = REGISTRY.sub("", text)
    return set(TASK_WORDS.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def shared_files():
    for folder in FOLDERS:
        for path in sorted((ROOT / folder).rglob("*")):
            name = path.relative_to(ROOT)
            is_source = path.suffix in (".py", ".pyi", ".html", ".css", ".js", ".toml")
            if is_source and not HOMES & set(name.parts) and name.as_posix() not in RELEASED_NAMES:
                yield name


def test_the_search_finds_a_tasks_name_however_it_is_written():
    assert task_words_in("isinstance(settings, WptSettings) or analyze_wcst(nCards)") == {"wpt", "wcst", "cards"}
    assert task_words_in("discard the training, and constrain it") == set()
    assert task_words_in('TASKS = TaskParts(\n    "TASK", {"wcst": "x"}\n)\nif task == "wpt":') == {"wpt"}


def test_shared_code_names_no_task():
    found = {name.as_posix(): task_words_in((ROOT / name).read_text("utf-8")) for name in shared_files()}
    assert len(found) > 100
    assert {name: words for name, words in found.items() if words} == {}


def test_each_exempt_file_needs_its_exemption():
    assert [name for name in RELEASED_NAMES if not task_words_in((ROOT / name).read_text("utf-8"))] == []
