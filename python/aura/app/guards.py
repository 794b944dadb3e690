"""What every request passes before it reaches a route, and the headers on every answer."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import aura
from aura.app import senders
from aura.app.callers import Caller, Callers
from aura.app.metrics import HEALTH_PATH
from aura.connections import MCP_CLIENT

EVENTS_PATH = "/api/events"
MCP_PATH = "/mcp"
_SENDER_PATHS = (EVENTS_PATH, MCP_PATH, senders.PREFIX)  # how the paths that a sender's token opens begin
_NEEDS_MCP_TOKEN = f"an MCP client needs a secret of its own, from `aura senders add {MCP_CLIENT}NAME`"
_EVENTS_BYTES = 128 * 2**20  # for a backfill; `backfills` holds other events to less
_ALERTS_BYTES = 16 * 2**20
_OTHER_BYTES = 2**20
_COOKIE_S = 400 * 24 * 3600  # the longest that browsers allow
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin would be "null"
    "X-Content-Type-Options": "nosniff",
}
_RAW_HEADERS = Headers(_HEADERS).raw


def refusal(request: Request, status: int, cause: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    if (path := request.scope["path"]).startswith(("/api/", senders.PREFIX)):
        return JSONResponse(senders.error_body(path, status, cause), status, headers)
    return PlainTextResponse(f"{cause[:1].upper()}{cause[1:]}.", status, headers)


class Guards:
    """`names` may stand in the Host header. So may loopback addresses, and any address if `is_exposed`."""

    def __init__(self, app: ASGIApp, callers: Callers, names: Collection[str], *, is_exposed: bool) -> None:
        self._app = app
        self._callers = callers
        self._tokens = callers.tokens
        self._names = {"localhost", *(name.lower() for name in names)}
        self._is_exposed = is_exposed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                given = {name for name, _ in own}
                message["headers"] = own + [header for header in _RAW_HEADERS if header[0] not in given]
            await send(message)

        if is_page := self._tokens.is_page(scope["path"]):
            scope = {**scope, "path": scope["path"][len(self._tokens.page_root) - 1 :]}
        request = Request(scope)
        most_bytes = _most_bytes(scope["path"])
        answer = self._check_place(request) or self._sign_in(request) or await self._check_token(request, is_page)
        if not answer and int(request.headers.get("content-length", 0)) > most_bytes:
            answer = refusal(request, 413, too_large(most_bytes))
        await (answer or self._app)(scope, _limited(receive, most_bytes), send_with_headers)

    def _check_place(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_own(host):
            return refusal(request, 403, "this server does not go by that name; start it with --allow-host NAME")
        is_foreign = request.headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        )
        # Another port of this machine is the same site, so its pages' requests carry the cookie.
        is_embedded = request.headers.get("sec-fetch-site") in ("same-site", "cross-site") and (
            request.method != "GET" or request.headers.get("sec-fetch-dest") != "document"
        )
        return refusal(request, 403, "the request comes from another site") if is_foreign or is_embedded else None

    def _is_own(self, host: str) -> bool:
        """A stranger's page can point a name of its own at this machine, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ip_address(name).is_loopback or self._is_exposed
        except ValueError:
            return False

    def _sign_in(self, request: Request) -> Response | None:
        """Trades the opening link's token for a cookie, and takes it out of the address bar.

        A browser sends a cookie to every port of a host. This one goes only to a path that no other server knows.
        """
        token = request.method == "GET" and request.query_params.get("token")
        if not token or not self._tokens.opens_page(token):
            return None
        root, name, is_secure = self._tokens.page_root, _cookie_name(request), request.scope["scheme"] == "https"
        answer = RedirectResponse(root + quote(request.scope["path"].lstrip("/")), 303)
        answer.set_cookie(name, self._tokens.cookie, _COOKIE_S, path=root, httponly=True, secure=is_secure)
        if name in request.cookies:  # one for the whole host would go to every other server on it
            answer.delete_cookie(name)
        return answer

    async def _check_token(self, request: Request, is_page: bool) -> Response | None:
        """Puts who is calling in the scope."""
        path = request.scope["path"]
        if path == HEALTH_PATH:
            return None
        is_posting = path.startswith(_SENDER_PATHS) and (path, request.method) != (EVENTS_PATH, "GET")
        try:
            caller = await self._callers.of(request, is_posting=is_posting)
        except aura.StoreError as error:
            return refusal(request, 503, str(error))
        if not caller and is_page and self._tokens.is_cookie(request.cookies.get(_cookie_name(request), "")):
            caller = Caller("owner")
        if not caller and path == MCP_PATH:
            return refusal(request, 401, _NEEDS_MCP_TOKEN)
        if not caller and path.startswith(senders.PREFIX):
            return refusal(request, 401, "it needs a sender's secret, from `aura senders add NAME`")
        if not caller:
            return refusal(request, 401, "open the link that `aura serve` printed, or send its secret as a bearer")
        if caller.role == "sender" and (cause := _barred(caller, path, is_posting=is_posting)):
            return refusal(request, 403, cause)
        request.scope["caller"] = caller
        return None


def _barred(sender: Caller, path: str, *, is_posting: bool) -> str | None:
    """A model may get hold of its client's token, so none opens both MCP and the routes that trust more."""
    if (sender.name or "").startswith(MCP_CLIENT):
        return None if path == MCP_PATH else f"an MCP client's secret can only post to {MCP_PATH}"
    if path == MCP_PATH:
        return _NEEDS_MCP_TOKEN
    return None if is_posting else f"a sender's secret can only post to {EVENTS_PATH} and {senders.PREFIX}"


def _most_bytes(path: str) -> int:
    return _EVENTS_BYTES if path == EVENTS_PATH else _ALERTS_BYTES if path.startswith(senders.PREFIX) else _OTHER_BYTES


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two servers must not sign each other out."""
    return f"aura-{request.scope['server'][1]}"


def too_large(most_bytes: int) -> str:
    return f"the body is larger than {most_bytes // 2**20} MiB; send it in parts"


def _limited(receive: Receive, most_bytes: int) -> Receive:
    """For a body that comes in chunks, with no length."""
    received = 0

    async def limited() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most_bytes:
            raise HTTPException(413, too_large(most_bytes))
        return message

    return limited
