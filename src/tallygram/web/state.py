"""What one running app holds: the open corpus, perhaps a given model, and its threads."""

from tallygram.core.errors import InputError
from tallygram.lm.prediction.predictor import Predictor
from tallygram.web.activity import Lane, listening
from tallygram.web.corpus import OpenCorpus
from tallygram.web.uploads import Upload

_ANALYSES_AT_ONCE = 4


class State:
    def __init__(self, corpus: OpenCorpus | None = None, given: tuple[str, Predictor] | None = None) -> None:
        """``given`` is the file name of a model, and its predictor."""
        self.corpus, self.given = corpus, given
        self.analyses, self.detections = Lane(_ANALYSES_AT_ONCE), Lane(2)
        self._openings, self._trainings = Lane(1), Lane(1)
        self._upload: Upload | None = None

    async def open(self, upload: Upload) -> OpenCorpus:
        """Replace the open corpus, but only once the new one has been read to its end."""

        def read() -> OpenCorpus:
            with listening() as notices:
                tokens = upload.tokens()
            if not len(tokens):
                raise InputError(" ".join(["The upload holds no words; choose files with text.", *notices]))
            return OpenCorpus(tokens, upload.origin, notices)

        self.corpus = await self._openings.run(read)
        self.close()
        # An index is read in place; other files are done with.
        if self.corpus.origin.is_index:
            self._upload = upload
        else:
            upload.discard()
        return self.corpus

    def close(self) -> None:
        if self._upload is not None:
            self._upload.discard()
        self._upload = None

    async def predictor(self) -> Predictor:
        if self.given is not None:
            return self.given[1]
        if (corpus := self.corpus) is None:
            raise InputError("There is nothing to suggest words from; open some text, or start with --model.")
        ready: Predictor | None = corpus.predictors.peek(None)
        return ready or await self._trainings.run(corpus.predictor)
