"""The root of the tc-fairseq command, and the one place where an error becomes a message."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated
lazy from importlib.metadata import version

import typer

from tc_fairseq.cli import reader_scores, readers, score, subwords  # noqa: F401
from tc_fairseq.cli.commands import COMMANDS
from tc_fairseq.errors import UserError
from tc_fairseq.process import start_command

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (*COMMANDS, *readers.COMMANDS):
    app.command()(command)
app.add_typer(score.app, name="score")
app.add_typer(subwords.app, name="subwords")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tc-fairseq {version('tc-fairseq')}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Text compression-aided Transformer encoding for fairseq."""


@app.command()
def path() -> None:
    """Print the package folder, which fairseq takes as --user-dir."""
    print(Path(__file__).resolve().parents[1])


def main() -> None:
    start_command()
    # Unwind on `kill` as on Ctrl-C, so that unfinished outputs are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        try:
            app(prog_name="tc-fairseq")
        finally:
            sys.stdout.flush()  # here, where a failure can still be handled
    except (UserError, OSError) as error:
        if not isinstance(error, BrokenPipeError):  # a reader that has seen enough, such as `head`, is no fault
            print(f"error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        if isinstance(error, OSError):  # or Python would try the same flush again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(1)
