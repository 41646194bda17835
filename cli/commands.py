"""The program. Each command imports what it needs when it runs, so that --help is quick."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from ruleshift import __version__
from ruleshift.cli import analysing, exchange, planning, running
from ruleshift.cli.console import plain_errors

if TYPE_CHECKING:
    from ruleshift.experiments.session import Script

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


class _EachOptionOnce(TyperCommand):
    """Refuses an option that takes one value and is given twice. The first would be dropped without a word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                ctx.fail(f"{option.opts[0]} is given {times} times, and takes one value.")
        return super().parse_args(ctx, args)


for command in (
    *(analysing.demo, running.init, running.check, running.run, running.status, running.live, planning.simulate),
    *(analysing.score, analysing.analyze, analysing.cross_validate, planning.recover, planning.power),
    *(exchange.import_, exchange.export),
):
    app.command(command.__name__.strip("_").replace("_", "-"), cls=_EachOptionOnce)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)] = False,
) -> None:
    """Run and analyse rule-learning experiments: card sorting (WCST) and weather prediction (WPT)."""


def main() -> None:
    with plain_errors():
        app(prog_name="ruleshift")


def run_script(script: "Script") -> None:
    """Run a session with a trial script of your own, taking the arguments of `ruleshift run` from the command line.

    Parameters
    ----------
    script : Script
        It replaces the task's own.
    """
    alone = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    alone.command(cls=_EachOptionOnce)(running.run)
    with plain_errors():
        alone(obj=script)
