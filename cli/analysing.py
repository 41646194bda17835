"""The commands for analysing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ruleshift.cli.console import progress, warn
from ruleshift.cli.options import Cluster, Inputs, Jobs, Out, Pilots, SamePeople, Seed, StudyFolder

if TYPE_CHECKING:
    from ruleshift.analysis import Analysis
    from ruleshift.analysis.dlr import Prior


def demo(out: Out = Path("ruleshift-demo")) -> None:
    """Simulate small studies of both tasks, and analyse them."""
    from ruleshift.cli.demo import demo

    _print_analysis(demo(out, progress))


def score(
    study: StudyFolder, again: Annotated[bool, Option("--again", help="Show scored replies too.")] = False
) -> None:
    """Score the weather task's typed replies, blind to participant and schedule."""
    from ruleshift.cli.scoring import score_replies

    score_replies(study, again)


def analyze(
    paths: Inputs,
    out: Out,
    models: Annotated[Path | None, Option(metavar="FILE", help="Use these stored WCST models, and fit none.")] = None,
    criterion: Annotated[
        str | None, Option(metavar="C", help="Rescore by human, monkey, or one like '5 or 8 of 10'.")
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Compare this column of participants.csv, not species. Several are crossed."),
    ] = None,
    grid: Annotated[
        bool, Option("--grid", help="Add the cross-validation over states and lag. It takes minutes.")
    ] = False,
    pilots: Pilots = False,
    same_people: SamePeople = False,
    no_fit: Annotated[bool, Option("--no-fit", help="Fit no model, and give only the scores that need none.")] = False,
    states: Annotated[
        int | None, Option(metavar="N", help="WCST: the model's hidden states, 4 by default. Only 3 or 4 get names.")
    ] = None,
    lag: Annotated[int | None, Option(metavar="N", help="WCST: the model's trials of history, 1 by default.")] = None,
    restarts: Annotated[
        int, Option(metavar="N", help="Fit as the paper did: each alone, the best of N random starts.")
    ] = 0,
    prior: Annotated[
        tuple[float, float] | None,
        Option(metavar="MEAN SD", help="WPT: both logits' prior, -1.5 1.5 by default."),
    ] = None,
    elemental: Annotated[bool, Option("--elemental", help="WPT: add the elemental model.")] = False,
    separate: Annotated[
        bool, Option("--separate", help="WPT: the variant in which learning and noise separate.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Score, fit the models, and write tables, figures and a report."""
    from ruleshift.analysis import analyze

    analysis = analyze(
        paths,
        out,
        models=models,
        criterion=criterion,
        group=group,
        grid=grid,
        pilots=pilots,
        same_people=same_people,
        fit=not no_fit,
        states=states,
        lag=lag,
        restarts=restarts,
        prior=_weather_prior(*prior) if prior else None,
        elemental=elemental,
        separate=separate,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        progress=progress,
    )
    _print_analysis(analysis)


def cross_validate(
    paths: Inputs,
    out: Out,
    states: Annotated[str, Option(metavar="LIST", help="Numbers of states, as in 4 or 1-5 or 2,4.")] = "1-5",
    lags: Annotated[str, Option(metavar="LIST", help="Trials of history.")] = "1-2",
    folds: Annotated[int, Option(metavar="N", help="Parts to hold out in turn.")] = 5,
    restarts: Annotated[int, Option(metavar="N", help="Random starts for each fit.")] = 10,
    seed: Seed = 0,
    jobs: Jobs = None,
    cluster: Cluster = None,
    pilots: Pilots = False,
    same_people: SamePeople = False,
) -> None:
    """Compare sizes of the WCST model on held-out sessions. Run it again to go on after an interruption."""
    from ruleshift.analysis import cross_validate

    grid = cross_validate(
        paths,
        out,
        states=states,
        lags=lags,
        folds=folds,
        restarts=restarts,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        pilots=pilots,
        same_people=same_people,
        progress=progress,
    )
    for note in grid.notes:
        warn(f"note: {note}")
    shown = grid.summary[["group", "lag", "states", "train_loglik", "test_loglik"]]
    print(shown.to_string(index=False, float_format="{:.5f}".format))
    print(out / "cross_validation.csv")


def _weather_prior(mean: float, sd: float) -> "Prior":
    from ruleshift.analysis.dlr import Prior

    return Prior(mean, sd)


def _print_analysis(analysis: "Analysis") -> None:
    for note in analysis.notes:
        warn(f"note: {note}")
    print(*analysis.findings, analysis.report, sep="\n")
