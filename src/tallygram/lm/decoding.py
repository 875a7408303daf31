"""A model in the form that pyctcdecode's beam search takes."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tallygram.lm.scoring.single_text import State
from tallygram.tokens.spellings import forms

if TYPE_CHECKING:
    from tallygram.models.lm import LanguageModel

# As in pyctcdecode, an unfinished word past this length that starts no known word costs more with each letter.
_USUAL_LETTERS = 6


@dataclass
class CtcLanguageModel:
    """Give this to ``pyctcdecode.BeamSearchDecoderCTC`` in place of its wrapper of KenLM. The parameters are its own.

    A word scores ``alpha * ln(p) + beta``, and an unknown one has ``unk_score_offset`` added to its ``log10(p)``.
    """

    model: "LanguageModel"
    alpha: float = 0.5
    beta: float = 1.5
    unk_score_offset: float = -10.0
    score_boundary: bool = True

    @property
    def order(self) -> int:
        return self.model.order

    def reset_params(self, **params: float) -> None:
        vars(self).update(vars(replace(self, **params)))  # type: ignore[arg-type]

    def get_start_state(self) -> State:
        return self.model.state(bos=self.score_boundary)

    def score_partial_token(self, partial_token: str) -> float:
        low, high = self.model.words.starting(forms.fold(partial_token, self.model.settings))
        return self.unk_score_offset * (low == high) * max(len(partial_token) / _USUAL_LETTERS, 1)

    def score(self, prev_state: State, word: str, is_last_word: bool = False) -> tuple[float, State]:
        bits, state = self.model.advance(prev_state, word)
        if is_last_word and self.score_boundary:
            bits += self.model.finish(state)
        offset = 0 if word in self.model else self.unk_score_offset
        return self.alpha * (bits * math.log(2) + offset * math.log(10)) + self.beta, state
