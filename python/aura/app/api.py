"""The JSON API, as docs/http.md describes it."""

from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

import aura
from aura.app.guards import EVENTS_PATH
from aura.app.host import Host


def routes(host: Host) -> list[BaseRoute]:
    async def events(request: Request) -> Response:
        return _json(await host.engine.ingest(_decode(await request.body(), object), now=host.now()))

    async def offer(request: Request) -> Response:
        return _json(await host.engine.offer(_decode(await request.body(), aura.Candidate), now=host.now()))

    async def budget(request: Request) -> Response:
        return _json(await host.engine.budget(now=host.now()))

    return [
        Route(EVENTS_PATH, events, methods=["POST"]),
        Route("/api/offer", offer, methods=["POST"]),
        Route("/api/budget", budget),
    ]


def _decode(body: bytes, shape: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError as error:
        raise aura.InputError(str(error)) from None


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
