"""What one running app holds: the open corpus and its files, perhaps a given model, and its threads."""

from pathlib import Path

from tallygram.core.errors import InputError, listing
from tallygram.core.options import spelling
from tallygram.lm.prediction.predictor import Predictor
from tallygram.web.opening import reading
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.opening.preview import by_label
from tallygram.web.opening.uploads import LEXICON_ENDINGS, Upload
from tallygram.web.pages.rendering import Pages
from tallygram.web.serving.activity import Lane

_ANALYSES_AT_ONCE = 4
_KEPT_LEXICONS = 20


class State:
    def __init__(self, corpus: OpenCorpus | None = None, given: tuple[str, Predictor] | None = None) -> None:
        """``given`` is the file name of a model, and its predictor."""
        self.corpus, self.given = corpus, given
        self.detections = Lane(2)
        # A lane keeps the context that it is made in, and these work for pages.
        with spelling(by_label()):
            self.analyses, self._trainings = Lane(_ANALYSES_AT_ONCE), Lane(1)
        with spelling(by_label(is_opening=True)):
            self._openings = Lane(1)
        self._uploads: list[Upload] = []
        self._lexicons: list[Upload] = []
        self._files: dict[str, Path] = {}
        self.pages = Pages(self._files)

    async def open(self, upload: Upload) -> OpenCorpus:
        """Replace the open corpus, add to it or read it again, but only once the new one has been read to its end."""

        def read() -> OpenCorpus:
            action, before = upload.options.get("action"), self.corpus
            if before is not None and action == "reread":
                origin, kept = reading.with_options(before.origin, upload.options), self._uploads
            elif before is not None and action == "add":
                origin = reading.joined(before.origin, upload.origin, upload.options.get("same_name"))
                origin, kept = reading.with_options(origin, upload.options, keeps_others=True), [*self._uploads, upload]
            else:
                origin, kept = reading.with_options(upload.origin, upload.options), [upload]
            self.corpus = reading.read(origin, is_limited=bool(kept), again=before)
            for unused in {upload, *self._uploads}.difference(kept):
                unused.discard()
            self._uploads = kept
            return self.corpus

        return await self._openings.run(read)

    def keep_lexicon(self, upload: Upload) -> str:
        """The name by which an address can choose it."""
        name, path = next(iter(upload.paths.items()), ("", Path()))
        if not name.lower().endswith(LEXICON_ENDINGS):
            raise InputError(f"Choose a LIWC dictionary or a table, whose name ends in {listing(LEXICON_ENDINGS)}.")
        self._lexicons.append(upload)
        self._files[name] = path
        if len(self._lexicons) > _KEPT_LEXICONS:
            self._lexicons.pop(0).discard()
        if self.corpus is not None:
            self.corpus.pages.clear()
        return name

    def close(self) -> None:
        for upload in (*self._uploads, *self._lexicons):
            upload.discard()

    async def predictor(self) -> Predictor:
        if self.given is not None:
            return self.given[1]
        if (corpus := self.corpus) is None:
            raise InputError("There is nothing to suggest words from; open some text, or start with --model.")
        ready: Predictor | None = corpus.predictors.peek(None)
        return ready or await self._trainings.run(corpus.predictor)
