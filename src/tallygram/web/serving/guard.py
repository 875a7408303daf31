"""The checks that every request passes before the app sees it."""

import re
import secrets
from urllib.parse import quote, unquote_to_bytes

from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tallygram.web.serving import limits

UPLOAD_PATH = "/open"
SECRET_VARIABLE = "TALLYGRAM_TOKEN"
_IN_ADDRESS = re.compile(rb"(?:^|&)token=([^&]*)")
_NO_SECRET = (
    "Tallygram answers only with its secret; open the whole address that it printed when it started. "
    "Scripts send the header Authorization: token SECRET."
)
# Any port, so that a forwarded one works. Another name may be a site that has pointed itself at this machine.
_OWN_HOST = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; connect-src 'self'; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    # The same address shows another corpus after an upload, and users' text should not linger in a disk cache.
    (b"cache-control", b"no-store"),
]


def _is_from_another_site(headers: dict[bytes, bytes]) -> bool:
    own = b"http://" + headers[b"host"].lower()
    return (
        headers.get(b"sec-fetch-site", b"none") not in {b"none", b"same-origin"}
        or headers.get(b"origin", own) != own
        or not (headers.get(b"referer", own) + b"/").startswith(own + b"/")
    )


def _too_large(most: int) -> HTTPException:
    way_out = "name the files after tallygram serve" if most == limits.UPLOAD_BYTES else "send it in parts"
    return HTTPException(413, f"That is more than the {most / 1e6:,.0f} MB that can be sent at once; {way_out}.")


def _check(scope: Scope, most_bytes: int) -> None:
    headers = dict(scope["headers"])
    if not _OWN_HOST.fullmatch(headers.get(b"host", b"")):
        raise HTTPException(403, "Tallygram answers only as 127.0.0.1 or localhost; use one of those names.")
    if _is_from_another_site(headers):
        raise HTTPException(403, "Tallygram does not answer other sites' pages; type or paste its address yourself.")
    if len(scope["query_string"]) > limits.ADDRESS_BYTES:
        raise HTTPException(414, f"The address is longer than {limits.ADDRESS_BYTES:,} bytes; shorten the query.")
    if int(headers.get(b"content-length", 0)) > most_bytes:
        raise _too_large(most_bytes)


class Guard:
    """Refuses foreign, oversized and anonymous requests, and tells the browser to run nothing but our own files."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app, self._secret = app, secret

    def _admit(self, scope: Scope) -> list[tuple[bytes, bytes]]:
        """Check the secret. One in the address is taken out of it, and the headers that make it a cookie returned."""
        headers = dict(scope["headers"])
        # Browsers share cookies between ports, and several apps may be running.
        name = "tallygram-" + re.sub(r"\D", "", headers[b"host"].decode()[-5:])
        in_address = [unquote_to_bytes(found) for found in _IN_ADDRESS.findall(scope["query_string"])]
        in_cookie = unquote_to_bytes(cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(name, ""))
        in_header = headers.get(b"authorization", b"").partition(b" ")[2]
        if not any(secrets.compare_digest(one, self._secret.encode()) for one in (*in_address, in_cookie, in_header)):
            raise HTTPException(403, _NO_SECRET)
        scope["query_string"] = _IN_ADDRESS.sub(b"", scope["query_string"]).lstrip(b"&")
        cookie = f"{name}={quote(self._secret, safe='')}; Path=/; HttpOnly; SameSite=Strict"
        return [(b"set-cookie", cookie.encode())] * bool(in_address)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        most_bytes = limits.UPLOAD_BYTES if scope["path"] == UPLOAD_PATH else limits.JSON_BYTES
        received, added = 0, list(_HEADERS)

        async def receive_counted() -> Message:
            # A chunked body does not state its length.
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > most_bytes:
                raise _too_large(most_bytes)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            _check(scope, most_bytes)
            added += self._admit(scope)
        except HTTPException as refusal:
            await PlainTextResponse(refusal.detail, refusal.status_code)(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive_counted, send_with_headers)
