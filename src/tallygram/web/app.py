"""The app: which address gives what."""

import shlex
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from importlib import resources
from mimetypes import types_map
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, Response, StreamingResponse

from tallygram._version import __version__
from tallygram.core.errors import ChoiceError, LimitError, OptionError, TallygramError
from tallygram.core.options import spelling
from tallygram.lm.prediction.spacing import JOINING_KEYS
from tallygram.report.page import report_html
from tallygram.report.subject import Subject
from tallygram.views.languages import shares
from tallygram.views.markup import stylesheet
from tallygram.web import api
from tallygram.web.opening import fields, preview
from tallygram.web.opening.corpus import OpenCorpus, Selection
from tallygram.web.opening.uploads import Upload
from tallygram.web.pages.rendering import Page
from tallygram.web.pages.visit import Parameters, filters_of
from tallygram.web.serving.activity import listening
from tallygram.web.serving.guard import UPLOAD_PATH, Guard
from tallygram.web.serving.messages import UPLOADS_PREFIX, for_page
from tallygram.web.state import State

_STATIC_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
Endpoint = Callable[[Request], Awaitable[Response]]


def create_app(state: State, secret: str) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the network.
    app = FastAPI(title="Tallygram", version=__version__, docs_url=None, redoc_url=None)
    app.state.tallygram, app.state.secret = state, secret
    app.add_middleware(Guard, secret=secret)
    pages = state.pages
    api.add_routes(app, state)
    endpoints: dict[str, Endpoint] = {
        **{
            f"/{name}": partial(_remembered, partial(pages.view, one))
            for name, one in pages.catalogue.by_address.items()
        },
        "/document": partial(_remembered, pages.document),
        "/export/{name}.{format}": _export,
        "/chart/{name}.{format}": _chart,
        "/report.html": _report,
        "/text.index": _index,
        "/": _home,
        UPLOAD_PATH: _open_page,
        "/typing": _typing_page,
        "/identify": _identify_page,
        "/api": _api_page,
        **{f"/static/{name}": partial(_static, *file) for name, file in _static_files().items()},
    }
    for path, endpoint in endpoints.items():
        app.add_route(path, endpoint, include_in_schema=False)
    app.add_route(UPLOAD_PATH, _upload, ["POST"], include_in_schema=False)
    app.add_route("/lexicon", _lexicon, ["POST"], include_in_schema=False)
    for kind in (TallygramError, MemoryError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _failure)
    return app


def _state(request: Request) -> State:
    state: State = request.app.state.tallygram
    return state


def _corpus(request: Request) -> OpenCorpus:
    if (corpus := _state(request).corpus) is None:
        raise HTTPException(303, "No text is open; open some first.", {"location": UPLOAD_PATH})
    return corpus


def _static_files() -> dict[str, tuple[bytes, str]]:
    """Read once, so that no request leads to the file system."""
    files = {file.name: file.read_bytes() for file in resources.files(__package__).joinpath("static").iterdir()}
    files["style.css"] = stylesheet().encode() + files.pop("app.css")
    kinds = {name: _STATIC_TYPES.get(name.rpartition(".")[2]) for name in files}
    return {name: (files[name], kind) for name, kind in kinds.items() if kind}


async def _static(content: bytes, kind: str, _: Request) -> Response:
    return Response(content, media_type=kind)


async def _home(request: Request) -> Response:
    state = _state(request)
    return RedirectResponse("/overview" if state.corpus else "/typing" if state.given else UPLOAD_PATH, 303)


async def _remembered(make: Callable[[OpenCorpus, Parameters], Page], request: Request) -> Response:
    """A page that has been made before is sent from the event loop, whatever analyses are running."""
    corpus, key = _corpus(request), (request.scope["path"], request.scope["query_string"])
    if (page := corpus.pages.peek(key)) is None:
        work = partial(make, corpus, request.query_params.multi_items())
        page = await _state(request).analyses.run(lambda: corpus.pages.get(key, work, lambda page: len(page.body)))
    return HTMLResponse(*page)


def _attachment(name: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{name}"'}


async def _export(request: Request) -> Response:
    name, format = request.path_params["name"], request.path_params["format"]
    work = partial(_state(request).pages.export, name, format, _corpus(request), request.query_params.multi_items())
    blocks = await _state(request).analyses.run(work)
    # The export has checked the view's name and the format, so both are safe in a header.
    kind = types_map.get(f".{format}", "application/octet-stream")
    return StreamingResponse(blocks, headers=_attachment(f"{name}.{format}"), media_type=kind)


def _filtered(request: Request) -> Selection:
    selection = Selection(_corpus(request), tuple(filters_of(request.query_params.multi_items())))
    selection.corpus.check_mark(request.query_params)
    if not len(selection.rows):
        raise OptionError("No document passes these filters; remove one.")
    return selection


async def _chart(request: Request) -> Response:
    name, format = request.path_params["name"], request.path_params["format"]

    def work() -> Response:
        with listening() as notices:
            content = _state(request).pages.chart(name, format, _corpus(request), request.query_params.multi_items())
        # The page shows these beside the button that saved the file.
        headers = _attachment(f"{name}.{format}") | {"tallygram-notice": quote(" ".join(notices), errors="replace")}
        return Response(content, headers=headers, media_type=types_map[f".{format}"])

    return await _state(request).analyses.run(work)


async def _report(request: Request) -> Response:
    def work() -> str:
        selection = _filtered(request)
        corpus, filters = selection.corpus, selection.filters

        def write() -> str:
            reading = dict(corpus.origin.reading)
            if filters:
                reading["where"] = [*reading.get("where", ()), *filters]
            subject = Subject(selection.tokens, shares(selection.tokens) if filters else corpus.shares, None)
            return report_html(subject, corpus.origin.title, reading)

        return corpus.remember(("report", filters), write, 1 << 20)

    text = await _state(request).analyses.run(work)
    return HTMLResponse(text.encode(errors="replace"), headers=_attachment("report.html"))


async def _index(request: Request) -> Response:
    folder = tempfile.TemporaryDirectory(prefix=UPLOADS_PREFIX)
    path = Path(folder.name, "text.index")
    await _state(request).analyses.run(lambda: _filtered(request).tokens.save(path))
    return FileResponse(path, filename=path.name, background=BackgroundTask(folder.cleanup))


def _page(request: Request, template: str, here: str, **context: Any) -> Response:
    state = _state(request)
    return HTMLResponse(*state.pages.render(template, here, state.corpus, **context))


async def _open_page(request: Request, error: str | None = None) -> Response:
    corpus = _state(request).corpus
    opened = corpus and {"controls": preview.controls_for(corpus), "first": preview.first_documents(corpus)}
    context: dict[str, Any] = {"controls": preview.first_controls(), "opened": opened, "error": error}
    with spelling(preview.by_label(is_opening=True)):
        if corpus and not error and (question := fields.date_question(corpus)):
            context |= {"question": str(question), "questions": preview.questions(question.choices)}
    return _page(request, "open.html", "open", title="Open text", **context)


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[Upload]:
    upload = Upload()
    try:
        await upload.receive(request)
        yield upload
    except BaseException:
        upload.discard()
        raise


async def _upload(request: Request) -> Response:
    async with _received(request) as upload:
        corpus = await _state(request).open(upload)
    return (
        RedirectResponse(UPLOAD_PATH, 303) if _wants_page(request) else JSONResponse(api.describe(corpus).model_dump())
    )


async def _lexicon(request: Request) -> Response:
    async with _received(request) as upload:
        return JSONResponse({"name": _state(request).keep_lexicon(upload)})


async def _typing_page(request: Request) -> Response:
    if (given := _state(request).given) is not None:
        source, commands = f"the model {given[0]}", [api.predict_command(given[0])]
    else:
        corpus = _corpus(request)
        tokenizing = {
            name: value for name, value in corpus.origin.tokenizing.items() if name not in {"stopwords", "stem"}
        }
        training = corpus.origin.command("lm train", [], {"o": "text.lm"}, [], tokenizing)
        source, commands = "the open text", [str(training), api.predict_command("text.lm")]
    return _page(request, "typing.html", "typing", source=source, command="\n".join(commands), joining=JOINING_KEYS)


async def _identify_page(request: Request) -> Response:
    return _page(request, "identify.html", "identify")


async def _api_page(request: Request) -> Response:
    base, header = str(request.base_url).rstrip("/"), shlex.quote(f"Authorization: token {request.app.state.secret}")
    return _page(request, "api.html", "api", schema=request.app.openapi(), base=base, header=header)


def _wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/api/")


async def _failure(request: Request, error: Exception) -> Response:
    """One sentence: on a page for a browser, and as JSON for a program."""
    status, message, headers = 413 if isinstance(error, LimitError) else 400, for_page(str(error)), None
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        message = "There is no such page; choose one from the menu." if status == 404 else error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}; see /api."
    elif isinstance(error, MemoryError):
        status, message = 507, "There is not enough memory for this; filter the text, or raise the minimum count."
    if not _wants_page(request):
        asked = {"questions": preview.questions(error.choices)} if isinstance(error, ChoiceError) else {}
        return JSONResponse({"detail": message.encode(errors="replace").decode(), **asked}, status, headers)
    if request.scope["path"] == UPLOAD_PATH:
        page = await _open_page(request, message)
    elif isinstance(error, ChoiceError) and "date_order" in error.choices:
        return RedirectResponse(UPLOAD_PATH, 303)
    else:
        page = _page(request, "message.html", "", title="That did not work", error=message)
    return HTMLResponse(page.body, status, headers)
