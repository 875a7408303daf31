"""The exceptions that Tallygram raises, and the checks that many functions share."""

import importlib
from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType

_MOST_CHOICES_SHOWN = 30


class TallygramError(Exception):
    """Base of all our errors. The message is one sentence: the cause and the way out."""


class InputError(TallygramError, ValueError):
    """Text, a table or a list cannot be read or used."""


class ChoiceError(InputError):
    """The input is ambiguous, and an option must decide. The app turns this into a question."""

    choices: Mapping[str, Sequence[str]]
    """The values that would do, by option."""


class OptionError(TallygramError, ValueError):
    """An option has a value that makes no sense."""


class StorageError(TallygramError):
    """A file of ours cannot be written, or is not what it should be."""


class LimitError(TallygramError):
    """The input or the request is past a stated limit."""


class ClusterError(TallygramError):
    """A cluster cannot be reached, or cannot do the work."""


class MissingExtraError(TallygramError, ImportError):
    """A feature needs an optional dependency."""


def asking(message: str, **choices: Sequence[str]) -> ChoiceError:
    error = ChoiceError(message)
    error.choices = choices
    return error


def listing(choices: Iterable[object]) -> str:
    """Join choices for a message, cutting a long list short."""
    names = [str(choice) for choice in choices]
    shown = ", ".join(names[:_MOST_CHOICES_SHOWN])
    hidden = len(names) - _MOST_CHOICES_SHOWN
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not among the choices, and list them."""
    valid = list(choices)
    if value not in valid:
        raise OptionError(f"There is no {what} {value!r}; choose from {listing(valid)}.")


def check_at_least(name: str, value: float | None, least: float) -> None:
    """Refuse a number below ``least``. ``None`` stands for an option that was left out."""
    if value is not None and not value >= least:
        raise OptionError(f"{name} must be at least {least}, not {value}.")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the {extra} extra ({module} is missing); "
            f'run pip install ".[{extra}]" in Tallygram\'s source folder.'
        ) from error


def first_line(error: BaseException) -> str:
    """Shorten a library's message so that it fits inside one of our sentences."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text.strip().split("\n")[0].rstrip(". ")[:200] or type(error).__name__
