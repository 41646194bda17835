"""The commands for planning a study."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ruleshift.cli.console import print_table, progress, warn
from ruleshift.cli.options import Changes, Cluster, Jobs, Out, Seed, StudyFolder, parsed

ModelsFile = Annotated[
    Path | None, Option(metavar="FILE", help="A models.json, whose participants can then be named as agents.")
]


def simulate(
    study: StudyFolder,
    agent: Annotated[
        str,
        Option(
            metavar="NAME",
            help="With any parameters, as in feature-rl:rate=0.3:decay=0.5. Commas between several give a mix. "
            "An unknown name lists the study's agents.",
        ),
    ],
    participants: Annotated[int, Option(metavar="N", help="How many to add.")] = 1,
    seed: Annotated[int | None, Option(metavar="S", help="In place of the study's seed.")] = None,
    models: ModelsFile = None,
    script: Annotated[Path | None, Option(metavar="FILE", help="A copied trial script to play.")] = None,
    changes: Changes = None,
) -> None:
    """Fill a study with simulated participants."""
    from ruleshift.experiments import simulate

    logs = simulate(
        study,
        agent,
        participants,
        seed,
        changes=parsed(changes),
        models=models,
        script=script,
        progress=progress("Simulating"),
    )
    print(f"Sessions simulated: {len(logs)}, in {study / 'data'}")


def recover(
    study: StudyFolder,
    out: Out = Path("ruleshift-recovery"),
    participants: Annotated[int, Option(metavar="N", help="To simulate of each model.")] = 40,
    agents: Annotated[
        str | None, Option(metavar="LIST", help="Whom to simulate, as in feature-rl,bayes:noise=0.1; every model.")
    ] = None,
    models: ModelsFile = None,
    changes: Changes = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Simulate the study's design and fit it again: are parameters and models found back?"""
    from ruleshift.analysis import recover

    found = recover(
        study,
        out,
        participants=participants,
        agents=agents,
        models=models,
        changes=parsed(changes),
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        progress=progress,
    )
    print_table(found.summary.round(2), "These agents have no parameters to recover.")
    print("\nThe share of each true model's runs that were found to be:")
    print_table(found.shares.round(2).reset_index())
    print(out)


def power(
    study: StudyFolder,
    agents: Annotated[str, Option(metavar="SET", help="Agents, as in rule:rate=0.3,configural; or pilot data.")],
    against: Annotated[str | None, Option(metavar="SET", help="The other set.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="Splits the pilot data into the two sets.")] = None,
    contrast: Annotated[
        str, Option(metavar="NAME", help="groups; or task or schedule, if the design has them.")
    ] = "groups",
    measure: Annotated[
        str | None, Option(metavar="ID", help="As in measures.csv; by default, the task's first.")
    ] = None,
    participants: Annotated[str, Option(metavar="LIST", help="In each group.")] = "10,20,30,40,60",
    trials: Annotated[str | None, Option(metavar="LIST", help="Values for the setting trials; the design's.")] = None,
    studies: Annotated[int, Option(metavar="N", help="To simulate for each point.")] = 200,
    alpha: Annotated[float, Option(metavar="A", help="The test's level.")] = 0.05,
    spread: Annotated[float, Option(metavar="SD", help="Of people around a named agent, in logits.")] = 0.5,
    models: ModelsFile = None,
    out: Out = Path("ruleshift-power"),
    changes: Changes = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Find the power of a contrast over numbers of participants and trials, by simulation."""
    from ruleshift.analysis import power

    table = power(
        study,
        out,
        agents=agents,
        against=against,
        group=group,
        contrast=contrast,
        measure=measure,
        participants=participants,
        trials=trials,
        studies=studies,
        alpha=alpha,
        spread=spread,
        models=models,
        changes=parsed(changes),
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        progress=progress,
    )
    for note in table.attrs["notes"]:
        warn(f"note: {note}")
    print(f"Power for {table['measure'][0]} by {contrast}, with 95% Monte Carlo intervals:")
    print_table(table[["participants", "trials", "power", "low", "high"]].round(3))
    untested = table["untested"].max()
    if untested:
        warn(
            f"note: Up to {untested:.0%} of the studies had too few values for the test, and count as finding nothing."
        )
    print(out)
