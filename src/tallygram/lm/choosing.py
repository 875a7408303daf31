"""A conditional expression that stays free of branches."""

from typing import Any

from tallygram.core.kernels import operation


@operation
def choose(typing: Any, condition: Any, first: Any, second: Any) -> Any:
    """``first if condition else second``, for a condition that no processor can guess.

    LLVM turns an ordinary one into a branch when it depends on a load, which slows a search several times.
    """
    kind = typing.unify_types(first, second)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(condition, kind, kind), build
