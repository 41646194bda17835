"""The commands for making and running a study."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ruleshift.cli.console import print_table, warn, when_input_closes, yield_the_processor
from ruleshift.cli.options import Changes, RigFile, StudyFolder, parsed


def init(
    study: StudyFolder,
    protocol: Annotated[str, Option(metavar="NAME", help="wcst-human, wcst-monkey, wpt, or one of an installed task.")],
    changes: Changes = None,
) -> None:
    """Make a study folder, with settings to edit."""
    from ruleshift.experiments import init_study

    init_study(study, protocol, parsed(changes))
    print(f"Made {study}. The design is in study.toml; describe your screen in rig.toml.")


def check(
    study: StudyFolder,
    participant: Annotated[str | None, Option(metavar="ID", help="Check with this one's own settings.")] = None,
    rewards: Annotated[int, Option(metavar="N", help="Give N rewards, to measure the pump's flow.")] = 0,
    rig: RigFile = None,
    changes: Changes = None,
) -> None:
    """Check the settings and the rig. Each failure comes with its fix."""
    from ruleshift.experiments import check

    findings = check(study, participant, changes=parsed(changes), rig=rig, rewards=rewards)
    for topic, verdict, message in findings:
        print(f"{verdict.upper() if verdict == 'failed' else verdict:8} {topic:13} {message}")
    failed = any(finding.status == "failed" for finding in findings)
    print("A real session would not start." if failed else "The rig is ready.")
    raise typer.Exit(int(failed))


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
    from ruleshift.experiments import run

    log = run(
        study, participant, pilot=pilot, resume=resume, live=live, changes=parsed(changes), rig=rig, script=context.obj
    )
    ended = log.record["ended"]
    how = ended if ended == "completed" else f"stopped ({ended})"
    print(f"Session {log.session} {how}. Trials saved: {log.record['trials']}.")
    if "reward_ml" in log.record:
        _print_reward(log.record)
    print(log.path)
    raise typer.Exit(130 if ended == "interrupted" else 0)


def _print_reward(record: dict[str, Any]) -> None:
    print(f"Reward delivered: {record['reward_ml']:.2f} ml, and {record['reward_today_ml']:.2f} ml in all today.")
    unconfirmed_ml = round(record["reward_at_most_ml"] - record["reward_ml"], 2)
    if unconfirmed_ml:
        print(f"Up to {unconfirmed_ml:g} ml more may have flowed, which the pump did not confirm.")


def status(study: StudyFolder) -> None:
    """Show who has done what, the balance of conditions, and what comes next."""
    from ruleshift.experiments import status

    found = status(study)
    for note in found.notes:
        warn(f"note: {note}")
    print_table(found.participants, "No one has taken part yet.")
    if len(found.balance):
        print()
        print_table(found.balance)
        print("\nThe next newcomer gets", "; ".join(f"{factor}: {level}" for factor, level in found.newcomer.items()))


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
    stop = when_input_closes() if since else None  # Only `run` passes --since, and it ends this page by closing a pipe.
    from ruleshift.analysis.live import serve

    pace = 10 if replay and speed is None else speed
    serve(path, port, participant=participant, replay=pace, models=models, since=since, stop=stop)
