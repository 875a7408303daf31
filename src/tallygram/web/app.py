"""The app: which address gives what."""

from collections.abc import Awaitable, Callable
from functools import partial
from importlib import resources
from mimetypes import types_map

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response, StreamingResponse

from tallygram._version import __version__
from tallygram.core.errors import LimitError, TallygramError
from tallygram.report.page import report_html
from tallygram.views.markup import stylesheet
from tallygram.web import api, pages
from tallygram.web.corpus import OpenCorpus
from tallygram.web.guard import UPLOAD_PATH, Guard
from tallygram.web.pages import Page, render
from tallygram.web.screens.screen import Parameters
from tallygram.web.state import State
from tallygram.web.uploads import Upload

_STATIC_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
Endpoint = Callable[[Request], Awaitable[Response]]


def create_app(state: State) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the network.
    app = FastAPI(title="Tallygram", version=__version__, docs_url=None, redoc_url=None)
    app.state.tallygram = state
    app.add_middleware(Guard)
    api.add_routes(app, state)
    endpoints: dict[str, Endpoint] = {
        **{f"/{name}": partial(_remembered, partial(pages.screen_page, name)) for name in pages.SCREENS},
        "/document": partial(_remembered, pages.document_page),
        "/export/{name}.{format}": _export,
        "/report.html": _report,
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
    work = partial(pages.export, name, format, _corpus(request), request.query_params.multi_items())
    blocks = await _state(request).analyses.run(work)
    # By now both parts of the name are known to be ours.
    kind = types_map.get(f".{format}", "application/octet-stream")
    return StreamingResponse(blocks, headers=_attachment(f"{name}.{format}"), media_type=kind)


async def _report(request: Request) -> Response:
    corpus = _corpus(request)
    reading = {**corpus.origin.reading, **({"where": corpus.origin.where} if corpus.origin.where else {})}
    work = partial(report_html, corpus.tokens, corpus.title, reading=reading, notices=corpus.notices)
    text = await _state(request).analyses.run(lambda: corpus.remember(("report",), work, 1 << 20))
    return HTMLResponse(text.encode(errors="replace"), headers=_attachment("report.html"))


async def _open_page(request: Request) -> Response:
    return HTMLResponse(*render("open.html", "open", _state(request).corpus, title="Open text"))


async def _upload(request: Request) -> Response:
    upload = Upload()
    try:
        await upload.receive(request)
        corpus = await _state(request).open(upload)
    except BaseException:
        upload.discard()
        raise
    if _wants_page(request):
        return RedirectResponse("/overview", 303)
    return JSONResponse(api.describe(corpus).model_dump())


async def _typing_page(request: Request) -> Response:
    state = _state(request)
    if state.given is not None:
        source, commands = f"the model {state.given[0]}", [api.predict_command(state.given[0])]
    else:
        origin = _corpus(request).origin
        training = origin.command("lm train", [], {"stopwords": False, "stem": False, "o": "text.lm"}, {})
        source, commands = "the open text", [training, api.predict_command("text.lm")]
    return HTMLResponse(*render("typing.html", "typing", state.corpus, source=source, command="\n".join(commands)))


async def _identify_page(request: Request) -> Response:
    return HTMLResponse(*render("identify.html", "identify", _state(request).corpus))


async def _api_page(request: Request) -> Response:
    context = {"schema": request.app.openapi(), "base": str(request.base_url).rstrip("/")}
    return HTMLResponse(*render("api.html", "api", _state(request).corpus, **context))


def _wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/api/")


async def _failure(request: Request, error: Exception) -> Response:
    """One sentence: on a page for a browser, and as JSON for a program."""
    status, message, headers = 413 if isinstance(error, LimitError) else 400, str(error), None
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        message = "There is no such page; choose one from the menu." if status == 404 else error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}; see /api."
    elif isinstance(error, MemoryError):
        status, message = 507, "There is not enough memory for this; filter the text, or raise the minimum count."
    if not _wants_page(request):
        return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, headers)
    is_upload = request.scope["path"] == UPLOAD_PATH
    template, title = ("open.html", "Open text") if is_upload else ("message.html", "That did not work")
    page = render(template, "", _state(request).corpus, title=title, error=message)
    return HTMLResponse(page.body, status, headers)
