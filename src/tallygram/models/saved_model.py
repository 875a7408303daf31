"""`SavedModel`: ``save`` and ``load`` for a model that is a dataclass."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from tallygram.core.files import PathLike
from tallygram.models.declaration import Model


@dataclass(eq=False)
class SavedModel:
    """Its fields are saved: arrays, `Strings`, `TokenSettings` and whatever JSON holds.

    Loading checks checksums and types. Check anything else that the model relies on in ``__post_init__``,
    where a `ValueError` marks the file as damaged.
    """

    declaration: ClassVar[Model]
    version: ClassVar[int] = 1
    """Of its file's format. Raise it when the fields change."""

    def save(self, path: PathLike) -> None:
        import numpy as np

        from tallygram.core import container
        from tallygram.core.strings import Strings
        from tallygram.tokens.rules.settings import TokenSettings

        described: dict[str, Any] = {}
        arrays: dict[str, Any] = {}
        for name in (field.name for field in fields(self)):
            match value := getattr(self, name):
                case np.ndarray():
                    described[name], arrays[name] = ["array", value.dtype.name, value.ndim], value
                case Strings():
                    described[name], arrays[name] = ["strings"], value
                case TokenSettings():
                    described[name] = ["tokens", value.to_json()]
                case _:
                    described[name] = ["value", value]
        container.save(path, self.declaration.kind, self.version, described, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        from tallygram.core import container
        from tallygram.tokens.rules.settings import TokenSettings

        file = container.load(path, cls.declaration.kind, cls.version)
        values: dict[str, Any] = {}
        with file.parsing():
            for name, description in file.settings.items():
                match description:
                    case ["array", dtype, dimensions]:
                        values[name] = file.array(name, dtype, dimensions)
                    case ["strings"]:
                        values[name] = file.strings(name)
                    case ["tokens", settings]:
                        values[name] = TokenSettings.from_json(settings)
                    case ["value", value]:
                        values[name] = value
            return cls(**values)
