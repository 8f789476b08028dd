"""The `cgp-gym` command. Each subcommand is a thin layer over the Python interface.

A subcommand imports the library inside its function, so that `--help` and a mistyped flag answer at once.
"""

import io
import sys
import warnings
from typing import Annotated

import typer
from gymnasium.error import DependencyNotInstalled

from cgp_gym.basics.printing import SPELL_OUT
from cgp_gym.cli.compare import compare
from cgp_gym.cli.evaluate import evaluate
from cgp_gym.cli.explain import explain
from cgp_gym.cli.look import look
from cgp_gym.cli.play import play
from cgp_gym.cli.study import study
from cgp_gym.cli.train import train
from cgp_gym.version import __version__

app = typer.Typer(
    help="Evolve small, readable programs that play Atari and other Gymnasium tasks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Laying the help out with rich would take longer than all the rest of the start.
    rich_markup_mode=None,
)
for command in (look, train, evaluate, explain, play, compare):
    app.command()(command)
app.add_typer(study, name="study")


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        print(f"cgp-gym {__version__}")
        raise typer.Exit


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELL_OUT)
    warnings.formatwarning = lambda message, *_, **__: f"Note: {message}\n"
    try:
        app(prog_name="cgp-gym")
    except (ValueError, OSError, ImportError, DependencyNotInstalled) as error:
        sys.exit(f"Error: {error}")
