"""Writes docs/api.md from the docstrings of the public names. Run it with `make api`."""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from numpydoc.docscrape import NumpyDocString

PAGE = Path(__file__).with_name("api.md")
# Each public module, with its public names. Where none are given, they are those in its `__all__`.
PUBLIC = {
    "ruleshift.experiments": "",
    "ruleshift.participants": "",
    "ruleshift.participants.declarations": "replies save_scores",
    "ruleshift.analysis": "",
    "ruleshift.analysis.wcst": "",
    "ruleshift.analysis.wcst.grid": "Grid",
    "ruleshift.analysis.iohmm": "",
    "ruleshift.analysis.iohmm.agent": "model_agent",
    "ruleshift.analysis.rivals": "",
    "ruleshift.analysis.wpt": "",
    "ruleshift.analysis.dlr": "",
    "ruleshift.analysis.figures.wpt_runs": "single_runs",
    "ruleshift.analysis.gaze": "",
    "ruleshift.analysis.live": "",
    "ruleshift.analysis.interfaces.live_view": "LiveView",
    "ruleshift.experiments.session": "Script Session",
    "ruleshift.experiments.settings": "Settings Timing Look Keys Texts",
    "ruleshift.experiments.screens": "Screens",
    "ruleshift.experiments.devices": "Display Responder Choice",
    "ruleshift.experiments.agent": "Agent Range figures",
    "ruleshift.stimuli.scene": "Scene Picture Text",
    "ruleshift.stimuli.shapes": "Cue",
    "ruleshift.cli": "run_script",
    "ruleshift.cli.demo": "demo",
}
INTRODUCTION = """# API reference

`make api` writes this page from the docstrings. [Scripting](scripting.md) shows the names in use.
`ruleshift.__version__` is the installed version. A default that is shown as `...` is described with its parameter.
"""


def public_names(module_name: str) -> list[str]:
    """The functions and classes of a public module."""
    module = import_module(module_name)
    names = PUBLIC[module_name].split() or module.__all__
    return [name for name in names if _is_function_or_class(getattr(module, name))]


def public_methods(thing: Any) -> list[str]:
    """The methods that a class has from our own code, but for those that leave their docstring to a base class.

    Its properties are listed among its attributes.
    """
    if not inspect.isclass(thing):
        return []
    names = []
    for name, method in inspect.getmembers(thing, _is_our_method):
        is_documented_above = not method.__doc__ and inspect.getdoc(method)
        if not name.startswith("_") and not is_documented_above:
            names.append(name)
    return names


def reference() -> str:
    """The whole page."""
    lines = [INTRODUCTION]
    lines += ["| Module | Names |", "|---|---|"]
    for module_name in PUBLIC:
        names = ", ".join(f"`{name}`" for name in public_names(module_name))
        lines.append(f"| [`{module_name}`](#{module_name.replace('.', '')}) | {names} |")
    described: dict[Any, str] = {}
    for module_name in PUBLIC:
        lines += ["", f"## {module_name}"]
        for name in public_names(module_name):
            thing = getattr(import_module(module_name), name)
            if thing in described:
                lines += ["", f"### {name}", "", f"The same as `{described[thing]}`."]
                continue
            described[thing] = f"{module_name}.{name}"
            lines += _entry(f"### {name}", name, thing)
            for method in public_methods(thing):
                lines += _entry(f"#### {name}.{method}", method, getattr(thing, method))
    return "\n".join(lines) + "\n"


def _is_function_or_class(thing: Any) -> bool:
    return (inspect.isclass(thing) or inspect.isfunction(inspect.unwrap(thing))) and _is_ours(thing)


def _is_our_method(method: Any) -> bool:
    return (inspect.isfunction(method) or inspect.ismethod(method)) and _is_ours(method)


def _is_ours(thing: Any) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("ruleshift.")


def _entry(heading: str, name: str, thing: Any) -> Iterator[str]:
    docstring = NumpyDocString(inspect.getdoc(thing) or "")
    yield from ["", heading]
    if not inspect.isclass(thing) or docstring["Parameters"]:
        yield from ["", f"`{name}{_signature(thing)}`"]
    for section in ("Summary", "Extended Summary"):
        if docstring[section]:
            yield from ["", *_markdown(docstring[section])]
    for section in ("Parameters", "Attributes", "Returns", "Yields", "Raises"):
        if docstring[section]:
            yield from ["", f"{section}:", ""]
        for item in docstring[section]:
            label = f"`{item.name}` ({item.type})" if item.name and item.type else f"`{item.name or item.type}`"
            text = "\n  ".join(_markdown(item.desc))
            yield re.sub(r" +$", "", f"- {label}: {text}", flags=re.MULTILINE)
    if docstring["Notes"]:
        yield from ["", *_markdown(docstring["Notes"])]
    if docstring["Examples"]:
        yield from ["", "```pycon", *docstring["Examples"], "```"]


def _signature(thing: Any) -> str:
    """Without annotations, since the docstring gives the types. A default that is no plain value becomes dots."""
    parameters = []
    for parameter in inspect.signature(thing).parameters.values():
        if parameter.name == "self":
            continue
        is_plain = parameter.default in (parameter.empty, None, ()) or isinstance(parameter.default, str | int | float)
        parameters.append(parameter.replace(annotation=parameter.empty, default=parameter.default if is_plain else ...))
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


def _markdown(lines: list[str]) -> list[str]:
    without_roles = [re.sub(r":\w+:`", "`", line) for line in lines]
    return [line.replace("``", "`").replace("::", ":") for line in without_roles]


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
