"""The JSON API. Its OpenAPI schema is made from these models and docstrings."""

import shlex
from typing import Annotated, Any

from fastapi import FastAPI, Query
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import JSONResponse, Response

from tallygram.langid.identifier import LanguageIdentifier
from tallygram.langid.names import language_name
from tallygram.lm.prediction.spacing import closing_keys
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.serving import limits
from tallygram.web.serving.activity import latest_progress
from tallygram.web.state import State

_SUGGESTIONS = 5
_EXAMPLE = "it was a "


class Failure(BaseModel):
    detail: str = Field(description="The cause and the way out, in one sentence.")


class PredictionRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"text": _EXAMPLE, "top": 3}]})

    text: str = Field("", max_length=limits.TYPED_CHARACTERS, description="What has been typed, up to the caret.")
    top: int = Field(_SUGGESTIONS, ge=1, le=limits.SUGGESTIONS, description="How many words to suggest.")
    following: str = Field("", max_length=limits.TYPED_CHARACTERS, description="Any text after the caret.")


class Suggestion(BaseModel):
    word: str
    probability: float


class Edit(BaseModel):
    before: str = Field(description="What to delete before the caret.")
    insertion: str = Field(description="What to type then, with any spaces that it needs.")
    after: str = Field(description="What to delete after the caret.")


class Prediction(BaseModel):
    suggestions: list[Suggestion] = Field(description="The likeliest first.")
    typed: str = Field(description="The unfinished word at the end of the text, which a suggestion replaces.")
    separator: str = Field(description="What goes after a suggestion: a space, or nothing for a character model.")
    edits: list[Edit] = Field(description="For each suggestion, how to put it into the text.")
    closing: str = Field(description="The marks that, typed next, take the place of the space after a suggestion.")


class _DetectionOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    languages: list[str] | None = Field(None, max_length=1000, description="Choose only among these codes.")
    top: int = Field(1, ge=1, le=limits.CANDIDATES, description="How many candidates to give for each text.")
    spans: bool = Field(False, description="Give each stretch of one language too.")


class DetectionRequest(_DetectionOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["Waar is het station?"], "top": 3}]})

    texts: list[str] = Field(max_length=limits.DETECTED_TEXTS, description="Each is judged on its own.")


class DetectionQuery(_DetectionOptions):
    text: str = Field(description="The text to judge.")


class Candidate(BaseModel):
    language: str = Field(description="A BCP 47 code; und if there is no language, or none that is known.")
    name: str = Field(description="In English.")
    confidence: float = Field(description="The chance that it is right; 0 for und.")


class Span(Candidate):
    start: int = Field(description="In code points.")
    end: int


class Detection(Candidate):
    candidates: list[Candidate] = Field(description="The likeliest first, starting with the answer itself.")
    spans: list[Span] = Field([], description="In their order, if they were asked for.")


class Corpus(BaseModel):
    title: str
    documents: int
    tokens: int
    types: int


class Status(BaseModel):
    corpus: Corpus | None = Field(description="What is open.")
    task: str | None = Field(description="What is being worked on.")
    progress: float | None = Field(description="How much of that is done, from 0 to 1, if it is known.")


def describe(corpus: OpenCorpus) -> Corpus:
    tokens = corpus.tokens
    return Corpus(
        title=corpus.origin.title, documents=tokens.document_count, tokens=len(tokens), types=len(tokens.vocabulary)
    )


def predict_command(model: str) -> str:
    return shlex.join(["tallygram", "lm", "predict", model, _EXAMPLE, "--top", str(_SUGGESTIONS)])


def _detections(texts: list[str], options: _DetectionOptions) -> list[dict[str, Any]]:
    model, found = LanguageIdentifier.built_in(), []
    for text in texts:
        # Ranking costs several times as much as one answer.
        ranked = (
            model.rank(text, options.languages, top=options.top)
            if options.top > 1
            else [model.detect(text, options.languages)]
        )
        candidates = [{"language": one.language, "name": one.name, "confidence": one.confidence} for one in ranked]
        found.append(candidates[0] | {"candidates": candidates})
        if options.spans:
            spans = model.spans(text, options.languages)
            found[-1]["spans"] = [span._asdict() | {"name": language_name(span.language)} for span in spans]
    return found


def add_routes(app: FastAPI, state: State) -> None:
    failures: dict[int | str, dict[str, Any]] = {status: {"model": Failure} for status in (400, 422)}

    @app.post("/api/predict", response_model=Prediction, responses=failures, operation_id="predict")
    async def predict(asked: PredictionRequest) -> Response:
        """After a space, the next word; otherwise, completions of the last word."""
        # A prediction takes less time than handing it to a thread would.
        predictor = await state.predictor()
        found = predictor.predict(asked.text, asked.top)
        return JSONResponse(
            {
                "suggestions": [suggestion._asdict() for suggestion in found],
                "edits": [predictor.accept(suggestion, asked.text, asked.following)._asdict() for suggestion in found],
                "typed": predictor.model.typing.read(asked.text).written,
                "separator": predictor.model.settings.separator,
                "closing": closing_keys(asked.text),
            }
        )

    @app.get("/api/predict", response_model=Prediction, responses=failures, operation_id="predict_by_query")
    async def predict_by_query(asked: Annotated[PredictionRequest, Query()]) -> Response:
        """The same, with the text in the address."""
        return await predict(asked)

    @app.post("/api/detect", response_model=list[Detection], responses=failures, operation_id="detect")
    async def detect(asked: DetectionRequest) -> Response:
        """The language of each of several texts, in their order."""
        return await state.detections.run(lambda: JSONResponse(_detections(asked.texts, asked)))

    @app.get("/api/detect", response_model=Detection, responses=failures, operation_id="detect_by_query")
    async def detect_by_query(asked: Annotated[DetectionQuery, Query()]) -> Response:
        """The language of one text."""
        return await state.detections.run(lambda: JSONResponse(_detections([asked.text], asked)[0]))

    @app.get("/api/status", operation_id="status")
    async def status() -> Status:
        """The open corpus, and the progress of any long work."""
        task, progress = latest_progress()
        return Status(corpus=describe(state.corpus) if state.corpus else None, task=task, progress=progress)
