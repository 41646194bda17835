"""A task's table of agents, and the one way of writing them: ``feature-rl:rate=0.3:decay=0.5,bayes``.

`simulate`, `power` and `recover` all choose their agents here.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ruleshift.core.arguments import as_list
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import listing
from ruleshift.experiments.agent import Agent, Range

MakeAgent = Callable[..., Agent]
"""Is given a generator. If it has parameters named `participant` or `session`, it is given those as well."""
Models = str | PathLike[str] | type | Iterable[type]
"""A file of fitted models, or a lab's own model classes."""

_MOST_LISTED = 20  # names in a message; a file of fitted models can have hundreds


def parameter_values(name: str, parameters: Mapping[str, Range], given: Mapping[str, float]) -> dict[str, float]:
    """Every parameter's value, in order. One that is not given is in the middle of its usual range."""
    for parameter, value in given.items():
        if parameter not in parameters:
            raise RuleshiftError(f"{name} has no parameter {parameter!r}; {_name_parameters(parameters)}.")
        limits = parameters[parameter]
        if not limits.low <= value <= limits.high:
            raise RuleshiftError(f"{parameter} of {name} is {value:g}; expected {limits.low:g} to {limits.high:g}.")
    return {parameter: float(given.get(parameter, limits.middle)) for parameter, limits in parameters.items()}


def _name_parameters(parameters: Mapping[str, Range]) -> str:
    if not parameters:
        return "it takes no parameters"
    if len(parameters) == 1:
        return f"its one parameter is {next(iter(parameters))}"
    return f"it has {', '.join(parameters)}"


@dataclass(frozen=True, repr=False, eq=False)
class AgentSpec:
    """A named agent with values for its parameters. Calling it makes the `Agent` for one session."""

    name: str
    make: MakeAgent
    """Is given a generator, and each parameter as a keyword."""
    parameters: Mapping[str, Range] = field(default_factory=dict)
    defaults: Mapping[str, float] = field(default_factory=dict)
    """For parameters whose default is not the middle of their usual range."""
    model: Any = None
    """What the task's simulator needs in order to play this agent without screens."""
    given: Mapping[str, float] = field(default_factory=dict)
    """The values that were written after the name."""

    @classmethod
    def of(cls, name: str, make: MakeAgent) -> "AgentSpec":
        """From a subclass of `Agent`, a function that makes an agent, or a spec that is to have another name."""
        if isinstance(make, AgentSpec):
            return replace(make, name=name, defaults={**make.defaults, **make.given}, given={})
        declared = getattr(make, "parameters", None)
        if not isinstance(declared, Mapping):
            return cls(name, make)
        return cls(name, make, {key: limits for key, limits in declared.items() if isinstance(limits, Range)})

    def with_values(self, given: Mapping[str, float]) -> "AgentSpec":
        """The same agent with these parameters set. A value outside its range is refused."""
        parameter_values(self.name, self.parameters, given)
        return replace(self, given={**self.given, **given})

    @cached_property
    def values(self) -> dict[str, float]:
        """Of all its parameters, whether given or not."""
        return parameter_values(self.name, self.parameters, {**self.defaults, **self.given})

    @property
    def label(self) -> str:
        """The name and the given values, spelled in one way however they were typed."""
        pairs = [f"{key}={value!r}".removesuffix(".0") for key, value in self.values.items() if key in self.given]
        return ":".join([self.name, *pairs])

    @cached_property
    def asks_for(self) -> set[str]:
        """Which of `participant` and `session` are parameters of `make`."""
        after_the_generator = list(inspect.signature(self.make).parameters)[1:]
        already_set = self.make.keywords if isinstance(self.make, partial) else {}
        return {"participant", "session"}.intersection(after_the_generator).difference(already_set)

    def __call__(self, rng: np.random.Generator, participant: str = "", session: int = 1) -> Agent:
        facts = {"participant": participant, "session": session}
        keywords = {name: facts[name] for name in self.asks_for}
        return self.make(rng, **(keywords | self.values))

    def __repr__(self) -> str:
        return f"<agent {self.label}>"


class AgentTable(Mapping[str, AgentSpec]):
    """The agents that can play a study, by name. A task that has models overrides `read_fitted` or `from_model`."""

    def __init__(self, agents: Mapping[str, MakeAgent]) -> None:
        self._agents = {name: AgentSpec.of(name, make) for name, make in agents.items()}
        self._file: Path | None = None
        self._in_file: list[str] = []

    def __getitem__(self, name: str) -> AgentSpec:
        return self._agents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._agents)

    def __len__(self) -> int:
        return len(self._agents)

    def read_fitted(self, path: Path) -> list[AgentSpec]:
        """An agent for each participant in a file of fitted models."""
        raise RuleshiftError(f"{path} cannot be used: this study's task has no fitted models that can play.")

    def from_model(self, model: Any) -> AgentSpec:
        """The agent that plays a lab's own model."""
        raise RuleshiftError("This study's task takes no models of your own.")

    def add_models(self, models: Models) -> None:
        """Add the participants of a file, who replace any agents of the same names, or a lab's own models."""
        if isinstance(models, str | PathLike):
            self._file = Path(models)
            fitted = {agent.name: agent for agent in self.read_fitted(self._file)}
            self._agents.update(fitted)
            self._in_file = list(fitted)
            return
        for model in model_classes(models):
            agent = self.from_model(model)
            if agent.name in self and self[agent.name].model is not model:
                raise RuleshiftError(f"The name {agent.name!r} is taken. Give {model.__name__} another.")
            self._agents.setdefault(agent.name, agent)

    def choose(self, agents: str | Sequence[str]) -> list[AgentSpec]:
        """Read agents, with commas between them and each one's parameters after colons."""
        chosen = []
        for name, given in map(_parse_agent, _split(agents)):
            if name not in self:
                raise RuleshiftError(f"The agent is {name!r}; for this study, expected one of {self.names}.")
            chosen.append(self[name].with_values(given))
        return chosen

    def check_file_is_used(self, chosen: Iterable[AgentSpec]) -> None:
        """Refuse a file that none of the agents comes from. A built-in agent would be mistaken for a fitted one."""
        names = [agent.name for agent in chosen]
        if self._file and set(names).isdisjoint(self._in_file):
            wanted = " or ".join(map(repr, names)) or "these agents"
            raise RuleshiftError(f"{self._file} has no model for {wanted}; it has {listing(self._in_file)}.")

    @property
    def names(self) -> str:
        """For a message."""
        return listing(list(self), _MOST_LISTED) or "its agents, but its task has none"


def agent_table(agents: Mapping[str, MakeAgent], models: Models | None = None) -> AgentTable:
    """The table for what `Task.agents` returned, which may be a plain dict, with any `models` added."""
    table = agents if isinstance(agents, AgentTable) else AgentTable(agents)
    if models:
        table.add_models(models)
    return table


def model_classes(models: Models | None) -> list[Any]:
    """The lab's own models. A file holds none."""
    if models is None or isinstance(models, str | PathLike):
        return []
    return as_list(models)


def agent_names(agents: str | Sequence[str]) -> list[str]:
    """Each agent's name, without its parameters. A text that is no agent at all, such as a path, is not refused."""
    return [text.split(":")[0].strip() for text in _split(agents)]


def _split(agents: str | Sequence[str]) -> list[str]:
    text = agents if isinstance(agents, str) else ",".join(agents)
    return text.split(",")


def _parse_agent(text: str) -> tuple[str, dict[str, float]]:
    name, *pairs = (part.strip() for part in text.split(":"))
    given = {}
    for pair in pairs:
        parameter, _, value = (part.strip() for part in pair.partition("="))
        if parameter in given:
            raise RuleshiftError(f"The agent is {text!r}, which gives {parameter} twice.")
        try:
            given[parameter] = float(value)
        except ValueError:
            raise RuleshiftError(f"The agent is {text!r}; expected parameters as in {name}:rate=0.3.") from None
    return name, given
