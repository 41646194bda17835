"""The program. Each command imports what it needs when it runs, so that --help is quick."""

from collections import Counter
from collections.abc import Callable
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


_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": analysing.demo,
    "init": running.init,
    "check": running.check,
    "run": running.run,
    "status": running.status,
    "live": running.live,
    "simulate": planning.simulate,
    "score": analysing.score,
    "analyze": analysing.analyze,
    "cross-validate": analysing.cross_validate,
    "recover": planning.recover,
    "power": planning.power,
    "import": exchange.import_,
    "export": exchange.export,
}
for name, command in _COMMANDS.items():
    app.command(name, cls=_EachOptionOnce)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)] = False,
) -> None:
    """Run and analyse rule-learning experiments."""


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
