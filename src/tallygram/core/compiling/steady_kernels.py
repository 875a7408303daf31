"""Calling small kernels at every key press."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from tallygram.core.compiling.kernels import version_for

F = TypeVar("F", bound=Callable[..., Any])


def steady(kernel: F) -> F:
    """For a kernel that Python alone calls, always with the same types and with contiguous arrays.

    It keeps to the version of its first call, since choosing one takes longer than such a kernel runs.
    """
    chosen: F | None = None

    def call(*arguments: Any) -> Any:
        nonlocal chosen
        chosen = chosen or version_for(kernel, *arguments)
        return chosen(*arguments)

    return cast(F, call)
