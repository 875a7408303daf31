"""Errors that ask the user to choose, and carry the choices so that a page can offer them."""

from collections.abc import Mapping, Sequence

from tallygram.core.errors import InputError


class ChoiceError(InputError):
    choices: Mapping[str, Sequence[str]]
    """The values that would do, by option."""


def asking(message: str, **choices: Sequence[str]) -> ChoiceError:
    error = ChoiceError(message)
    error.choices = choices
    return error
