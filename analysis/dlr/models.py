"""The learning models of the weather task. They differ only in which weights each pattern uses."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import product
from typing import Any, ClassVar

import numpy as np

from ruleshift.core.arguments import as_list
from ruleshift.core.arrays import Ints
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.wpt import rules

COMPLEXITIES = ("simple", "complex")
MAX_WEIGHTS = 100
NO_WEIGHT = -1
"""Fills the row of a pattern that uses fewer weights than another pattern does."""


class WeatherModel:
    """A way of learning the weather. A subclass gives a `name` and the function `units`.

    Weights start at 0. On each trial, the probability of answering Sun is the sigmoid of the sum of the weights that
    the pattern uses. Each of those weights then gains `rate` × (weather - that probability), where Sun is 1 and Rain
    is 0 (Menghi & Penny, Eq. 1-4). Patterns that share a weight therefore share what is learned.

    Attributes
    ----------
    name : str
        The model's name in tables, figures and the IDs of measures: letters, digits, ``-`` and ``_``.

    Examples
    --------
    >>> class LeftOnly(WeatherModel):
    ...     name = "left-only"
    ...
    ...     @staticmethod
    ...     def units(complexity, left_sides, right_sides):
    ...         return left_sides
    """

    name: ClassVar[str]

    @staticmethod
    def units(complexity: str, left_sides: int, right_sides: int) -> int | Sequence[int]:
        """Say which weights a pattern uses.

        Parameters
        ----------
        complexity : {"simple", "complex"}
            Which of the two weather maps is being learned. Each is learned with weights of its own.
        left_sides, right_sides : int
            The number of sides of each shape, from 3 to 7.

        Returns
        -------
        int or sequence of int
            The index of the one weight, or of each of several. Indices run from 0 to 99, and may leave gaps.
        """
        raise NotImplementedError

    @classmethod
    def agent(cls, rate: float = 1.0) -> Callable[..., Agent]:
        """Make a simulated participant who learns as this model does.

        Parameters
        ----------
        rate : float
            The learning rate α times the decision noise λ. At 0 the agent guesses.

        Returns
        -------
        callable
            The `make_agent` of :func:`ruleshift.experiments.simulate`.
        """
        # The agents are imported here because they load the task's settings, which fitting does not need.
        from ruleshift.experiments.wpt.agents import learner

        check_model(cls)
        return learner(cls.name, partial(active_units, cls), rate, model=cls)


class Configural(WeatherModel):
    """A weight for each pattern."""

    name = "configural"

    @staticmethod
    def units(complexity: str, left_sides: int, right_sides: int) -> int:
        return _weight_of_strategy("configural", complexity, left_sides, right_sides)


class Rule(WeatherModel):
    """One weight for the patterns that meet the verbal rule, and one for the rest."""

    name = "rule"

    @staticmethod
    def units(complexity: str, left_sides: int, right_sides: int) -> int:
        return _weight_of_strategy("rule", complexity, left_sides, right_sides)


class Mixed(WeatherModel):
    """One weight for the patterns that meet the verbal rule, and one for each other pattern."""

    name = "mixed"

    @staticmethod
    def units(complexity: str, left_sides: int, right_sides: int) -> int:
        return _weight_of_strategy("mixed", complexity, left_sides, right_sides)


class Elemental(WeatherModel):
    """A weight for each shape on each side: the model that the paper argues against."""

    name = "elemental"

    @staticmethod
    def units(complexity: str, left_sides: int, right_sides: int) -> list[int]:
        return [rules.SIDES.index(left_sides), len(rules.SIDES) + rules.SIDES.index(right_sides)]


Model = type[WeatherModel]
PAPERS_MODELS: tuple[Model, ...] = (Configural, Rule, Mixed)
BUILT_IN = {model.name: model for model in PAPERS_MODELS} | {Elemental.name: Elemental}
_TAKEN_NAMES = (*BUILT_IN, "chance", "bias", "guessing", "random")


def with_models(models: Iterable[Model] | Model = (), elemental: bool = False) -> tuple[Model, ...]:
    """List the paper's three models, then the elemental one if it is wanted, then a lab's `models`.

    A lab's models are tried on every pattern here, so that a fault shows before anything is fitted.
    """
    chosen = list(PAPERS_MODELS)
    if elemental:
        chosen.append(Elemental)
    for model in as_list(models):
        if model in chosen:
            continue
        check_model(model)
        if any(model.name == other.name for other in chosen):
            raise RuleshiftError(f"The name {model.name!r} is taken. Give {model.__name__} another.")
        chosen.append(model)
    return tuple(chosen)


def check_model(model: Any) -> None:
    """Refuse anything but a subclass of `WeatherModel` with a name of its own and a sound `units`."""
    if not (isinstance(model, type) and issubclass(model, WeatherModel)):
        raise RuleshiftError(f"{model!r} is not a subclass of WeatherModel. Give the class itself.")
    if model in BUILT_IN.values():
        return
    name = getattr(model, "name", None)
    if not (isinstance(name, str) and re.fullmatch(r"[\w-]+", name)):
        raise RuleshiftError(f"The name of {model.__name__} is {name!r}; expected letters, digits, - and _.")
    if name in _TAKEN_NAMES:
        raise RuleshiftError(f"The name {name!r} is taken. Give {model.__name__} another.")
    for complexity in COMPLEXITIES:
        _ask_for_units(model, complexity)


def find_model(model: str | Model) -> Model:
    """Return the built-in model of this name, or the class that is given once it has been checked."""
    if not isinstance(model, str):
        check_model(model)
        return model
    if model not in BUILT_IN:
        raise RuleshiftError(f"The model is {model!r}; expected one of {', '.join(BUILT_IN)}, or a WeatherModel.")
    return BUILT_IN[model]


def active_units(model: str | Model, complexity: str) -> Ints:
    """Tabulate the weights that each pattern uses, as (25, most weights of a pattern), filled up with `NO_WEIGHT`."""
    if isinstance(model, str):
        model = find_model(model)
    if model in BUILT_IN.values():
        return _built_in_units(model.name, complexity)
    # A lab's function is asked every time, because it may read a variable that the lab's script changes.
    return _ask_for_units(model, complexity)


@cache
def _built_in_units(name: str, complexity: str) -> Ints:
    return _ask_for_units(BUILT_IN[name], complexity)


def _ask_for_units(model: Model, complexity: str) -> Ints:
    rows = [_units_of_pattern(model, complexity, left, right) for left, right in product(rules.SIDES, rules.SIDES)]
    table = np.full((rules.PATTERNS, max(map(len, rows))), NO_WEIGHT, dtype=np.int64)
    for pattern, indices in enumerate(rows):
        table[pattern, : len(indices)] = indices
    return table


def _units_of_pattern(model: Model, complexity: str, left_sides: int, right_sides: int) -> list[int]:
    call = f"{model.__name__}.units({complexity!r}, {left_sides}, {right_sides})"
    try:
        answer = model.units(complexity, left_sides, right_sides)
    except Exception as error:  # a lab's own code can fail in any way
        raise RuleshiftError(
            f"{call} failed with {error!r}. Expected a static method units(complexity, left_sides, right_sides)."
        ) from error
    indices = list(answer) if isinstance(answer, Iterable) else [answer]
    if not indices or not all(map(_is_index, indices)) or len(set(indices)) < len(indices):
        raise RuleshiftError(
            f"{call} gave {answer!r}; expected a whole number from 0 to {MAX_WEIGHTS - 1}, or a list of different ones."
        )
    return [int(index) for index in indices]


def _is_index(value: Any) -> bool:
    """True and False count as 1 and 0, so that `units` can return a comparison."""
    return isinstance(value, int | np.integer | np.bool_) and 0 <= int(value) < MAX_WEIGHTS


def _weight_of_strategy(strategy: str, complexity: str, left_sides: int, right_sides: int) -> int:
    """The built-in agents learn with the same table, which is why it stands among the task's rules."""
    return int(rules.units(strategy, complexity)[rules.pattern(left_sides, right_sides)])
