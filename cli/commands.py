"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ruleshift.cli.console import plain_errors, print_table, progress, warn, when_input_closes, yield_the_processor

if TYPE_CHECKING:
    from ruleshift.analysis.pipeline import Analysis
    from ruleshift.experiments.session import Script

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

StudyFolder = Annotated[Path, Argument(metavar="STUDY", help="The study's folder.")]
Inputs = Annotated[list[Path], Argument(metavar="PATH...", help="Study folders, session logs or trial tables.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Pilots = Annotated[bool, Option("--pilots", help="Include the studies' pilot sessions.")]
Seed = Annotated[int, Option(metavar="S", help="Fixes random starts and resampling.")]
RigFile = Annotated[Path | None, Option(metavar="FILE", help="In place of rig.toml, where rigs share a study.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting, as in trials=40. Can be repeated.")
]


def _print_version(asked: bool) -> None:
    if asked:
        print(metadata.version("ruleshift"))
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    _: Annotated[bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)] = False,
) -> None:
    """Run and analyse rule-learning experiments: card sorting (WCST) and weather prediction (WPT)."""
    if context.invoked_subcommand not in ("run", "check", "live"):
        # Looking for cycles while the big libraries load and unload would be a fifth of a short command.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)


@app.command()
def demo(out: Out = Path("ruleshift-demo")) -> None:
    """Simulate small studies of both tasks, and analyse them."""
    from ruleshift.cli.demo import demo

    _print_analysis(demo(out, progress))


@app.command()
def init(
    study: StudyFolder,
    protocol: Annotated[str, Option(metavar="NAME", help="wcst-human, wcst-monkey or wpt.")],
    changes: Changes = None,
) -> None:
    """Make a study folder, with settings to edit."""
    from ruleshift.experiments import config, init_study

    init_study(study, protocol, config.parse_pairs(changes or []))
    print(f"Made {study}. The design is in study.toml; describe your screen in rig.toml.")


@app.command()
def run(
    context: typer.Context,
    study: StudyFolder,
    participant: Annotated[str | None, Option(metavar="ID", help="Who takes part. Without it, a dialog asks.")] = None,
    pilot: Annotated[bool, Option("--pilot", help="Try it on any rig. It counts as no session.")] = False,
    resume: Annotated[
        bool | None, Option("--resume/--close", help="Go on with an unfinished session, or close it and start anew.")
    ] = None,
    live: Annotated[
        bool | None, Option("--live/--no-live", help="Serve the live page; with gaze, the default.")
    ] = None,
    rig: RigFile = None,
    changes: Changes = None,
) -> None:
    """Run a participant's next session. Space leaves an instruction screen; Escape stops."""
    from ruleshift.experiments import config, run

    log = run(
        study,
        participant,
        pilot=pilot,
        resume=resume,
        live=live,
        changes=config.parse_pairs(changes or []),
        rig=rig,
        script=context.obj,
    )
    ended = log.record["ended"]
    how = ended if ended == "completed" else f"stopped ({ended})"
    print(f"Session {log.session} {how}. Trials saved: {log.record['trials']}.")
    if "reward_ml" in log.record:
        print(f"Reward: {log.record['reward_ml']:g} ml.")
    print(log.path)
    raise typer.Exit(130 if ended == "interrupted" else 0)


@app.command()
def check(
    study: StudyFolder,
    participant: Annotated[str | None, Option(metavar="ID", help="Check with this one's own settings.")] = None,
    rewards: Annotated[int, Option(metavar="N", help="Give N rewards, to measure the pump's flow.")] = 0,
    rig: RigFile = None,
    changes: Changes = None,
) -> None:
    """Check the settings and the rig. Each failure comes with its fix."""
    from ruleshift.experiments import check, config

    findings = check(study, participant, changes=config.parse_pairs(changes or []), rig=rig, rewards=rewards)
    for topic, verdict, message in findings:
        print(f"{verdict.upper() if verdict == 'failed' else verdict:8} {topic:13} {message}")
    failed = any(finding.status == "failed" for finding in findings)
    print("A real session would not start." if failed else "The rig is ready.")
    raise typer.Exit(int(failed))


@app.command()
def status(study: StudyFolder) -> None:
    """Show who has done what, the balance of conditions, and what comes next."""
    from ruleshift.experiments import status

    found = status(study)
    print_table(found.participants, "No one has taken part yet.")
    if len(found.balance):
        print()
        print_table(found.balance)
        print("\nThe next newcomer gets", "; ".join(f"{factor}: {level}" for factor, level in found.newcomer.items()))


@app.command()
def simulate(
    study: StudyFolder,
    agent: Annotated[
        str, Option(metavar="NAME", help="WCST: wsls, random, human, monkey. WPT: configural, rule, mixed, random.")
    ],
    participants: Annotated[int, Option(metavar="N", help="How many to add.")] = 1,
    seed: Annotated[int | None, Option(metavar="S", help="In place of the study's seed.")] = None,
    models: Annotated[
        Path | None, Option(metavar="FILE", help="A models.json, in which NAME is a participant.")
    ] = None,
    changes: Changes = None,
) -> None:
    """Fill a study with simulated participants."""
    from ruleshift.experiments import config, simulate

    make_agent = None
    if models or agent in ("human", "monkey"):
        from ruleshift.analysis.iohmm.agent import model_agent

        make_agent = model_agent(agent, models)
    logs = simulate(
        study,
        agent,
        participants,
        seed,
        changes=config.parse_pairs(changes or []),
        make_agent=make_agent,
        progress=progress("Simulating"),
    )
    print(f"Sessions simulated: {len(logs)}, in {study / 'data'}")


@app.command()
def live(
    path: Annotated[Path, Argument(metavar="PATH", help="A study folder, a session log or a trial table.")],
    port: Annotated[int | None, Option(metavar="P", help="By default 8350, or any free one.")] = None,
    participant: Annotated[str | None, Option(metavar="ID", help="Follow only this one.")] = None,
    replay: Annotated[bool, Option("--replay", help="Play finished trials back.")] = False,
    speed: Annotated[float | None, Option(metavar="X", help="Of the replay; 10 times the pace, by default.")] = None,
    models: Annotated[Path | None, Option(metavar="FILE", help="A models.json to start from.")] = None,
    since: Annotated[float, Option(hidden=True)] = 0,
) -> None:
    """Serve the live page, and print its address. Ctrl-C stops it."""
    yield_the_processor()
    stop = when_input_closes() if since else None  # `run` has started this
    from ruleshift.analysis.live import serve

    pace = 10 if replay and speed is None else speed
    serve(path, port, participant=participant, replay=pace, models=models, since=since, stop=stop)


@app.command()
def score(
    study: StudyFolder, again: Annotated[bool, Option("--again", help="Show scored replies too.")] = False
) -> None:
    """Score the weather task's typed replies, blind to participant and schedule."""
    from ruleshift.cli.scoring import score_replies

    score_replies(study, again)


@app.command()
def analyze(
    paths: Inputs,
    out: Out,
    models: Annotated[Path | None, Option(metavar="FILE", help="Use these stored WCST models, and fit none.")] = None,
    criterion: Annotated[
        str | None, Option(metavar="C", help="Rescore by human, monkey, or one like '5 or 8 of 10'.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Compare this column of participants.csv, not species.")
    ] = None,
    grid: Annotated[
        bool, Option("--grid", help="Add the cross-validation over states and lag. It takes minutes.")
    ] = False,
    pilots: Pilots = False,
    restarts: Annotated[
        int, Option(metavar="N", help="Fit as the paper did: each alone, the best of N random starts.")
    ] = 0,
    prior: Annotated[tuple[float, float], Option(metavar="MEAN SD", help="WPT: the prior of both logits.")] = (
        -1.5,
        1.5,
    ),
    elemental: Annotated[bool, Option("--elemental", help="WPT: add the elemental model.")] = False,
    separate: Annotated[
        bool, Option("--separate", help="WPT: the variant in which learning and noise separate.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Score, fit the models, and write tables, figures and a report."""
    from ruleshift.analysis import analyze
    from ruleshift.analysis.dlr import Prior

    _print_analysis(
        analyze(
            paths,
            out,
            models=models,
            criterion=criterion,
            group=group,
            grid=grid,
            pilots=pilots,
            restarts=restarts,
            prior=Prior(*prior),
            elemental=elemental,
            separate=separate,
            seed=seed,
            progress=progress,
        )
    )


@app.command()
def cross_validate(
    paths: Inputs,
    out: Out,
    states: Annotated[str, Option(metavar="LIST", help="Numbers of states, as in 4 or 1-5 or 2,4.")] = "1-5",
    lags: Annotated[str, Option(metavar="LIST", help="Trials of history.")] = "1-2",
    folds: Annotated[int, Option(metavar="N", help="Parts to hold out in turn.")] = 5,
    restarts: Annotated[int, Option(metavar="N", help="Random starts for each fit.")] = 10,
    seed: Seed = 0,
    jobs: Annotated[int | None, Option(metavar="N", help="Cores to use; all, by default.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler's address or file.")] = None,
    pilots: Pilots = False,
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
        progress=progress,
    )
    for note in grid.notes:
        warn(f"note: {note}")
    shown = grid.summary[["group", "lag", "states", "train_loglik", "test_loglik"]]
    print(shown.to_string(index=False, float_format="{:.5f}".format), out / "cross_validation.csv", sep="\n")


def _print_analysis(analysis: "Analysis") -> None:
    for note in analysis.notes:
        warn(f"note: {note}")
    print(*analysis.findings, analysis.report, sep="\n")


def main() -> None:
    with plain_errors():
        app(prog_name="ruleshift")


def run_script(script: "Script") -> None:
    """Be `ruleshift run`, with a task script of your own."""
    alone = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    alone.command()(run)
    with plain_errors():
        alone(obj=script)
