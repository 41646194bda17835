"""The card-sorting task, played without screens for `power` and `recover`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.simulator import Pilot, Plan, Population, Refit, Simulator
from ruleshift.analysis.iohmm import NAMES, Model, Sequences, builtin_models, choice_by_state, fit, fit_participants
from ruleshift.analysis.iohmm.agent import IohmmPlayer, Tables
from ruleshift.analysis.iohmm.objects import fit_object_choice
from ruleshift.analysis.planning.populations import vary
from ruleshift.analysis.planning.scoring import measures_without_fit, participant_means
from ruleshift.analysis.rivals.comparison import FEWEST_CHOICES, FOLDS, can_compare, held_out
from ruleshift.analysis.rivals.fitting import draw, fit_model, trial_run, with_rivals
from ruleshift.analysis.rivals.playing import MEASURES, Design, Player, behaviour, card_design, play
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent_table import AgentSpec, Models, model_classes
from ruleshift.experiments.study.folder import Study
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.participants.reading.reader import read_task
from ruleshift.stimuli.cards import DIMENSIONS

_AT_ONCE = 200_000  # trials held in memory
_LIKENESS = 30  # pseudo-counts a row, with which a simulated IOHMM-GLM is drawn around a fitted one
_WEIGHTS = (1.8, 3.1)  # of Eq. 3; the five public people span this
_Parameters = dict[str, tuple[float, float]]


class WcstSimulator(Simulator):
    """Plays with the compiled loop of `rivals.playing`. A population's members are `Player`s."""

    def __init__(self, study: Study, models: Models | None = None) -> None:
        self.rivals = with_rivals(model_classes(models))
        super().__init__(study, models)
        assert isinstance(study.settings, WcstSettings)
        self.settings = study.settings

    def fingerprint(self) -> object:
        return self.settings, [trial_run(model) for model in self.rivals]

    def member(self, agent: AgentSpec) -> Player:
        fitted = _fitted_model(agent)
        if fitted is not None:
            return Player(IohmmPlayer, Tables.of(fitted))
        return Player(agent.model, agent.model.vector(**agent.values))

    # Power

    def measures(self) -> Sequence[Measure]:
        return measures_without_fit("wcst", first=MEASURES)

    def fit_pilot(self, trials: pd.DataFrame) -> Pilot:
        models = fit_participants(trials)
        players = {}
        for participant, participant_trials in trials.groupby("participant", sort=False):
            if participant in models:
                players[participant] = _pilot_player(models[participant], Sequences.of(participant_trials))
        as_one_group = pd.Series("pilot", index=list(players))
        return Pilot(players, session_differences(trials, as_one_group).caution)

    def samples(self, plan: Plan, rng: np.random.Generator) -> list[Floats]:
        design = card_design(self.settings, plan.trials)
        batches = min(plan.participants, 1 + plan.participants * sum(design.sessions) // _AT_ONCE)
        samples = []
        for population in plan.sets:
            scores = []
            for numbers in np.array_split(np.arange(plan.participants), batches):
                players = {str(number): _recruit(population, rng) for number in numbers}
                scores.append(self._play_and_score(players, design, plan.measure, rng))
            samples.append(np.concatenate(scores))
        return samples

    def _play_and_score(
        self, players: dict[str, Player], design: Design, measure: Measure, rng: np.random.Generator
    ) -> Floats:
        if measure.id in MEASURES:  # these are scored for everyone at once, which is much quicker
            played = play(players, design, rng, layouts=False)
            return behaviour(played, design.criterion)[measure.id].to_numpy()
        played = play(players, design, rng).assign(criterion=str(design.criterion))
        trials, _ = read_task(played, "wcst")
        return participant_means("wcst", trials, measure, list(players))

    # Recovery

    def candidates(self) -> list[str]:
        choices = sum(length - 1 for length in card_design(self.settings).sessions)
        if choices < FEWEST_CHOICES:
            raise RuleshiftError(
                f"The design gives {choices} choices to score, and comparing models needs {FEWEST_CHOICES}."
            )
        return [IohmmPlayer.name, *(model.name for model in self.rivals)]

    def default_agents(self) -> list[str]:
        return [self.settings.species, *(model.name for model in self.rivals)]

    def true_name(self, agent: AgentSpec) -> str:
        is_built_in_fit_of_species = agent.model == self.settings.species
        return IohmmPlayer.name if is_built_in_fit_of_species else agent.label

    def refit(self, agent: AgentSpec, number: int, rng: np.random.Generator) -> list[Refit]:
        design = card_design(self.settings)
        fitted = _fitted_model(agent)
        if fitted is not None:
            data, parameters = _refit_iohmm(fitted, design, rng)
        else:
            data, parameters = _refit_rival(agent, design, rng)
        by_fold = [held_out(data, self.rivals, fold)[0] for fold in range(1, FOLDS + 1)]
        best_model = pd.DataFrame(by_fold).sum().idxmax()
        return [Refit(best_model, parameters)]


def _fitted_model(agent: AgentSpec) -> Model | None:
    """The IOHMM-GLM that the agent plays, if it plays one."""
    if isinstance(agent.model, str):
        return builtin_models()[agent.model]
    return agent.model if isinstance(agent.model, Model) else None


def _pilot_player(model: Model, data: Sequences) -> Player:
    """They pick cards by their own object-choice model, if they had enough trials with a deck like the study's."""
    pilot_deck = [len(features) for features in data.dimensions.values()]
    study_deck = [len(features) for features in DIMENSIONS.values()]
    if pilot_deck == study_deck and can_compare(data):
        return Player(IohmmPlayer, Tables.of(model, fit_object_choice(model, data).coefficients))
    return Player(IohmmPlayer, Tables.of(model))


def _recruit(population: Population, rng: np.random.Generator) -> Player:
    member: Player = population.draw(rng)
    if member.model is IohmmPlayer:
        return member
    return Player(member.model, vary(member.p, member.model.parameters, population.spread, rng))


def _refit_rival(agent: AgentSpec, design: Design, rng: np.random.Generator) -> tuple[Sequences, _Parameters]:
    """Parameters that the agent's name or the user has set are held fixed, and the others are drawn."""
    drawn = dict(zip(agent.parameters, draw(agent.model, rng).tolist(), strict=True))
    true = agent.model.vector(**{**drawn, **agent.defaults, **agent.given})
    data = Sequences.of(play({"": Player(agent.model, true)}, design, rng))
    return data, _paired(list(agent.parameters), true, fit_model(agent.model, data).p)


def _refit_iohmm(centre: Model, design: Design, rng: np.random.Generator) -> tuple[Sequences, _Parameters]:
    """Its recovered values are each state's probability of choosing the feature."""
    model = _draw_around(centre, rng)
    coefficients = np.zeros((design.cards, len(design.dimensions) + 1))
    coefficients[:, :-1] = rng.uniform(*_WEIGHTS)  # the last column is each place's bias
    data = Sequences.of(play({"": Player(IohmmPlayer, Tables.of(model, coefficients))}, design, rng))
    if model.labels != NAMES or model.lag != data.lag:
        return data, {}  # its states are not those of the report's model, so their values cannot be paired
    names = [f"p_chosen_{state}" for state in NAMES]
    return data, _paired(names, choice_by_state(model, data), choice_by_state(fit(data), data))


def _paired(names: list[str], true: Floats, recovered: Floats) -> _Parameters:
    pairs = zip(true.tolist(), recovered.tolist(), strict=True)
    return dict(zip(names, pairs, strict=True))


def _draw_around(model: Model, rng: np.random.Generator) -> Model:
    def dirichlet(rows: Floats) -> Floats:
        weights = rng.gamma(_LIKENESS * rows + 0.1)
        return weights / weights.sum(axis=-1, keepdims=True)

    chosen_or_not = dirichlet(np.stack([model.choice, 1 - model.choice], axis=-1))
    return Model(dirichlet(model.initial), dirichlet(model.transition), chosen_or_not[..., 0], model.names)
