"""The options of a word space. Nothing heavy is imported here."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from tallygram.core.errors import OptionError
from tallygram.core.options import Option, Takes, parameters, spell

Context: TypeAlias = Literal["window", "sentence", "document"]

KIND = "word space"
MOST_DIMENSIONS = 2000
_USUAL_WINDOW = 3
# Below this many tokens the sparse weights give better neighbours than any reduction of them.
_TOKENS_WORTH_REDUCING = 1_000_000


@dataclass(frozen=True)
class Recipe:
    """The keyword options of `WordSpace.train`, which describes them."""

    context: Annotated[Context, Option("What words share.")] = "window"
    window: Annotated[int, Option("How far it reaches on each side.", least=1, most=100)] = _USUAL_WINDOW
    downweight: Annotated[bool, Option("Count very common words in full.", flags=("--no-downweight",))] = True
    min_count: Annotated[int, Option("Leave out rarer words.", Takes.COUNT, least=1)] = 5
    max_words: Annotated[int | None, Option("Keep only the commonest words.", least=2)] = None
    min_sentence_length: Annotated[int, Option("Leave out shorter sentences.", least=1)] = 1
    smoothing: Annotated[float, Option("The power of contexts' totals.", metavar="A", least=0, most=1)] = 0.9
    shift: Annotated[float, Option("Subtract log2(K) from PMI.", metavar="K", least=1)] = 1.0
    discount: Annotated[float, Option("Shrink the weights of low counts.", metavar="D", least=0)] = 1.0
    dimensions: Annotated[int | None, Option("Reduce to this many; 0 stays sparse.", least=0, most=MOST_DIMENSIONS)] = (
        None
    )
    seed: Annotated[int, Option("For the reduction.", least=0)] = 0

    def __post_init__(self) -> None:
        for parameter in parameters(Recipe):
            value = parameter.check(getattr(self, parameter.name))
            object.__setattr__(self, parameter.name, parameter.default if value is None else value)
        if self.context != "window" and (self.window != _USUAL_WINDOW or not self.downweight):
            given = spell("window") if self.downweight else spell("downweight", False)
            raise OptionError(f"{spell('context', self.context)} has no window; leave out {given}.")

    def dimensions_for(self, tokens: int) -> int:
        if self.dimensions is not None:
            return self.dimensions
        return 0 if tokens < _TOKENS_WORTH_REDUCING else min(math.isqrt(tokens) // 100 * 10, 300)
