"""Every public name has a valid numpydoc docstring, and the reference lists all that the manual uses."""

import ast
import inspect
import re
from importlib import import_module, metadata
from pkgutil import resolve_name

import make_api
import pytest
from numpydoc.validate import validate

import ruleshift

from support.places import ROOT

NOT_REQUIRED = {
    "GL01",  # our summary starts on the line of the quotes
    "GL02",
    "SS05",  # a summary may say what the result is, without a verb
    "ES01",  # an extended summary
    "SA01",  # See Also
    "EX01",  # examples, which the manual has
}


def documented_paths(module_name):
    for name in make_api.public_names(module_name):
        yield f"{module_name}.{name}"
        for method in make_api.public_methods(getattr(import_module(module_name), name)):
            yield f"{module_name}.{name}.{method}"


@pytest.mark.parametrize("module_name", make_api.PUBLIC)
def test_each_public_name_has_a_valid_docstring(module_name):
    faults = [
        f"{path}: {code} {message}"
        for path in documented_paths(module_name)
        for code, message in validate(path)["errors"]
        if code not in NOT_REQUIRED
    ]
    assert faults == []


def test_the_reference_is_up_to_date():
    assert make_api.PAGE.read_text("utf-8") == make_api.reference(), "Run `make api`."


def names_used_in(code):
    """What the code imports from ruleshift, and what it takes from the modules that it imports."""
    nodes = list(ast.walk(ast.parse(code)))
    imported = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("ruleshift"):
            imported |= {alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    yield from imported.values()
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in imported:
            yield f"{imported[node.value.id]}.{node.attr}"


def test_the_reference_has_each_function_and_class_that_the_manual_uses():
    programs = [path.read_text("utf-8") for path in ROOT.glob("examples/*/*/*.py")]
    for page in ROOT.glob("docs/*.md"):
        programs += re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    used = {path: resolve_name(path) for code in programs for path in names_used_in(code)}
    assert "ruleshift.analysis.iohmm.fit_participants" in used
    listed = [resolve_name(path) for module_name in make_api.PUBLIC for path in documented_paths(module_name)]
    needed = [path for path, thing in used.items() if inspect.isclass(thing) or inspect.isroutine(thing)]
    assert [path for path in needed if used[path] not in listed] == []


def test_the_version_is_that_of_the_installed_package():
    assert ruleshift.__version__ == metadata.version("ruleshift")
