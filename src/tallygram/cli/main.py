"""The entry point: gathers the commands, and turns every failure into one sentence."""

import os
import signal
import sys
from collections.abc import Sequence
from copy import copy
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.models import TyperInfo

from tallygram._version import __version__
from tallygram.analyses.declaration import analyses
from tallygram.cli import analysis_commands
from tallygram.cli.reporter import printable
from tallygram.core.compiling_ahead import helping
from tallygram.core.errors import TallygramError, first_line
from tallygram.core.options import as_flag, spelling

# In the order that a newcomer needs. An analysis that is not named here goes last under its own purpose.
_PURPOSES = {
    "Start here": ["report", "serve"],
    "Describe a corpus": ["stats", "ngrams"],
    "Study words": ["kwic", "collocations", "trends"],
    "Compare texts": ["keyness", "tfidf", "compare"],
    "Clean and prepare": ["filter", "index", "merge"],
    "Train and use models": ["lang", "classify", "lm", "similar", "space"],
}
# The other commands' files, in `commands`.
_FILES = {"report": "pages", "serve": "pages", "filter": "filter", "index": "indexes", "merge": "indexes"}
_FILES |= {"lang": "lang_models", "classify": "classify", "lm": "lm", "similar": "space", "space": "space"}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tallygram {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", metavar="", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Fast, exact answers to the count-based questions people ask of text."""


def _entries(wanted: str | None) -> dict[str, Any]:
    """Each command and group of commands by its name; or at least the ``wanted`` one."""
    apps = [typer.Typer()]
    for name, analysis in ({} if wanted in _FILES else analyses(wanted)).items():
        if wanted in {name, None}:
            analysis_commands.register(apps[0], analysis)
    for file in (file for name, file in _FILES.items() if wanted in {name, None}):
        apps.append(import_module(f"tallygram.cli.commands.{file}").app)
    return {_name(entry): entry for app in apps for entry in (*app.registered_commands, *app.registered_groups)}


def _name(entry: Any) -> str:
    return str(entry.name or entry.callback.__name__)


def _narrowed(entry: Any, inner: Sequence[str]) -> Any:
    """A group of commands with only the one that is named, if one is."""
    if isinstance(entry, TyperInfo) and entry.typer_instance is not None:
        entry = copy(entry)
        group = entry.typer_instance = copy(entry.typer_instance)
        group.registered_commands = [
            c for c in group.registered_commands if _name(c) in inner
        ] or group.registered_commands
    return entry


def build(words: Sequence[str] = ()) -> Any:
    """The command line; with only the command that its first ``words`` name, since building all takes a while."""
    entries, purposes = _entries(words[0]) if words else {}, {}
    if words and words[0] in entries:
        entries = {words[0]: _narrowed(entries[words[0]], words[1:2])}
    else:
        entries = _entries(None)
        purposes = {name: purpose for purpose, names in _PURPOSES.items() for name in names}
        purposes |= {name: analysis.purpose for name, analysis in analyses().items()}
    names = sorted(purposes, key=lambda name: list(_PURPOSES).index(purposes[name])) or list(entries)
    app = typer.Typer(
        name="tallygram",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        callback=_options,
    )
    for entry in map(entries.__getitem__, names):
        (app.registered_groups if isinstance(entry, TyperInfo) else app.registered_commands).append(entry)
    root: Any = typer.main.get_command(app)
    root.commands = {name: root.commands[name] for name in names}
    for name, command in root.commands.items():
        command.rich_help_panel = purposes.get(name)
    _show_examples(root, "tallygram")
    return root


def _show_examples(group: Any, path: str) -> None:
    """Put each command's example under its line in the list of commands, and at the end of its own help."""
    for name, command in group.commands.items():
        for switch in (parameter for parameter in command.params if getattr(parameter, "is_flag", False)):
            switch.metavar = ""
        if hasattr(command, "commands"):
            _show_examples(command, f"{path} {name}")
        elif command.epilog:
            command.epilog = f"Example: {path} {name} {command.epilog}"
            command.short_help = f"\b\n{command.help.splitlines()[0]}\n{command.epilog}"


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    command = build(arguments[:2])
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
    for name in ("SIGTERM", "SIGHUP"):
        # Under nohup a hang-up is ignored, and must stay so.
        if hasattr(signal, name) and signal.getsignal(number := getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    # Tables go out as UTF-8 whatever the locale, and so must all other text.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Left alone, NumPy's idle threads spin for a tenth of a second each after it is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    with helping(sys.argv[1:]):
        status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        # Skips a fifth of a second of freeing memory, and any thread that Ctrl-C left inside a kernel.
        os._exit(status)
