"""The entry point: gathers the commands, and turns every failure into one sentence."""

import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from tallygram._version import __version__
from tallygram.cli import commands
from tallygram.cli.reporter import printable
from tallygram.core.errors import TallygramError, first_line
from tallygram.core.options import as_flag, spelling

app = typer.Typer(
    name="tallygram",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tallygram {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Fast, exact answers to the count-based questions people ask of text."""


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    command = typer.main.get_command(app)
    try:
        # Going through `main` would exit with an error on a closed pipe.
        with spelling(as_flag), command.make_context("tallygram", arguments) as context:
            command.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 130
    except typer.TyperException as error:
        message = " ".join(error.format_message().split())
        return _fail(f"{message.rstrip('.')}; see --help.", 2) if message else 2
    except TallygramError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("There is not enough memory for this; close other programs, or give less text.")
    except OSError as error:
        return _fail(f"{error.filename or 'The output'}: {first_line(error)}; check the disk and its permissions.")
    return 0


def _fail(message: str, status: int = 1) -> int:
    print(f"Error: {printable(message)}", file=sys.stderr)
    return status


def main() -> NoReturn:
    # Being told to stop should clear away temporary files, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        # Skips a fifth of a second of freeing memory, and any thread that Ctrl-C left inside a kernel.
        os._exit(status)
