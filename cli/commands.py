"""The program. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
from collections import Counter
from importlib import metadata
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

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


def main() -> None:
    with plain_errors():
        app(prog_name="ruleshift")


def run_script(script: "Script") -> None:
    """Be `ruleshift run`, with a task script of your own."""
    alone = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    alone.command(cls=_EachOptionOnce)(running.run)
    with plain_errors():
        alone(obj=script)
