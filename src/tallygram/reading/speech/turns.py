"""The documents of any transcript: one for each turn."""

from collections.abc import Sequence
from typing import NamedTuple

from tallygram.reading.files.protocol import Parsed


class Turn(NamedTuple):
    speaker: str | None
    text: str


def as_documents(turns: Sequence[Turn], **more_fields: Sequence[str | None]) -> Parsed:
    """The field ``turn`` also tells keyness and cross-validation that a file's documents belong together."""
    speakers, numbers = [turn.speaker for turn in turns], list(map(str, range(1, len(turns) + 1)))
    return Parsed([turn.text for turn in turns], {"speaker": speakers, "turn": numbers, **more_fields}, numbered=True)
