"""`Model` and `Command`: the decorators that make a class and its methods known to the command and the reference."""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from importlib import import_module
from typing import Annotated, Any, ParamSpec, TypeVar

from tallygram.core.options import Option, parameters

P = ParamSpec("P")
T = TypeVar("T")
Top = Annotated[int | None, Option("Keep only the first rows.", least=0)]


@dataclass(frozen=True, kw_only=True)
class Model:
    """Declares a class that has ``train``, ``save`` and ``load``. `SavedModel` can supply the last two."""

    command: str
    """The first word of its commands, and the name of its file here."""
    summary: str
    kind: str
    """What its saved files are called, such as "word space"."""
    recipe: type | None = None
    """The class that declares the options of training, if ``train`` does not."""
    trains_on_demand: bool = False
    """Whether its commands take text in place of a saved model, and train on that first."""

    def __call__(self, model: type[T]) -> type[T]:
        model.declaration = self  # type: ignore[attr-defined]
        _DECLARED[self.command] = model
        return model


@dataclass(frozen=True)
class Command:
    """Makes a command of ``train``, or of a method that returns a data frame.

    The method's ``Annotated`` parameters become flags, and are checked on every call, from Python too.
    A parameter named ``source`` is the command's INPUT, and one named ``top`` is ``--top``.
    """

    words: str
    """The command's whole name, such as ``space why``."""
    summary: str
    example: str
    """What follows its name."""
    gives_lines: bool = False
    """Whether the method returns lines of text to print, in place of a data frame."""

    def __call__(self, method: Callable[P, T]) -> Callable[P, T]:
        signature, declared = inspect.signature(method), parameters(method)

        known = {"source", *(parameter.name for parameter in declared)}
        for own in list(signature.parameters.values())[1:]:
            if own.name not in known and own.default is own.empty and own.kind is not own.VAR_KEYWORD:
                raise TypeError(f"The command {self.words!r} cannot be given {own.name!r}; annotate it with an Option.")

        @wraps(method)
        def checked(*arguments: P.args, **options: P.kwargs) -> T:
            bound = signature.bind(*arguments, **options)
            given = bound.arguments
            given |= {p.name: p.check(given[p.name]) for p in declared if p.name in given}
            return method(*bound.args, **bound.kwargs)

        checked.as_command = self  # type: ignore[attr-defined]
        return checked


_DECLARED: dict[str, Any] = {}


def models(wanted: str | None = None) -> dict[str, Any]:
    """The declared classes, by their commands: all of them, or at least the ``wanted`` one if it has a file."""
    for module in pkgutil.iter_modules(import_module(__package__).__path__):
        if wanted in (None, module.name):
            import_module(f"{__package__}.{module.name}")
    return _DECLARED
