"""The entry point: gathers the commands, and turns every failure into one sentence."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

import click

from tallygram._version import __version__
from tallygram.cli.help_pages import Command, Group
from tallygram.cli.registry import MAKERS
from tallygram.cli.reporter import printable
from tallygram.core.compiling.ahead import helping
from tallygram.core.errors import TallygramError, first_line
from tallygram.core.options import as_flag, spelling
from tallygram.models.declaration import models

_MODELS = "Train and use models"
# In the order that a newcomer needs. An analysis or a model that is not named here goes last under its purpose.
_PURPOSES = {
    "Start here": ["report", "serve"],
    "Describe a corpus": ["stats", "ngrams"],
    "Study words": ["kwic", "collocations", "trends"],
    "Compare texts": ["keyness", "tfidf", "compare"],
    "Clean and prepare": ["filter", "index", "merge"],
    _MODELS: ["lang", "classify", "lm", "similar", "space"],
}
_SUMMARY = "Fast, exact answers to the count-based questions people ask of text."
_GROUPS = {
    "lang": "Identify languages, or train an identifier.",
    "classify": "Learn labels from examples, predict them and evaluate.",
}
# The files in `commands` that hold the commands written by hand, by their first words.
_FILES = {"report": "pages", "serve": "pages", "filter": "filter", "index": "indexes", "merge": "indexes"}
_FILES |= {"lang": "lang", "classify": "classify", "lm": "lm", "similar": "space", "space": "space"}


def _commands(name: str) -> dict[str, Callable[[], Command]]:
    """Those whose first word this is, ``train`` first. Only their own files are loaded, since all take a while."""
    file = _FILES.get(name, name)
    if name in _FILES:
        import_module(f"tallygram.cli.commands.{file}")
    if model := models(file).get(file):
        from tallygram.cli import model_commands

        model_commands.register(model)
    elif name not in _FILES:
        from tallygram.cli import analysis_commands

        analysis_commands.register(name)
    found = [words for words in MAKERS if words.split()[0] == name]
    return {words: MAKERS[words] for words in sorted(found, key=lambda words: not model or words != f"{name} train")}


def build(words: Sequence[str] = ()) -> Group:
    """The command line; with only the command that its first ``words`` name, if they name one."""
    root = Group(
        "tallygram", help=_SUMMARY, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120}
    )
    click.version_option(__version__, message="%(prog)s %(version)s", help="Show the version.")(root)
    if not words or not _commands(words[0]):
        from tallygram.analyses.declaration import analyses

        purposes = {name: purpose for purpose, names in _PURPOSES.items() for name in names}
        purposes |= {name: analysis.purpose for name, analysis in analyses().items()}
        purposes |= dict.fromkeys(models(), _MODELS)
        root.purposes = dict(sorted(purposes.items(), key=lambda item: list(_PURPOSES).index(item[1])))
    for name in root.purposes or words[:1]:
        makers, named = _commands(name), " ".join(words)
        made = [makers[named]()] if named in makers else [make() for make in makers.values()]
        if name in makers:
            root.add_command(made[0])
        else:
            root.add_command(Group(name, made, help=_GROUPS.get(name) or models(name)[name].declaration.summary))
    return root


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    command = build(arguments[:2])
    if not arguments or isinstance(command.commands.get(" ".join(arguments)), Group):
        arguments = [*arguments, "--help"]
    try:
        # Going through `main` would exit with an error on a closed pipe.
        with spelling(as_flag), command.make_context("tallygram", arguments) as context:
            command.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 130
    except click.ClickException as error:
        message = " ".join(error.format_message().split())
        return _fail(message if "Did you mean" in message else f"{message.rstrip('.')}; see --help.", 2)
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
