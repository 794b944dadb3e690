"""The JSON API, as docs/http.md describes it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import BaseRoute, Route

import aura
from aura.app import backfills, bodies
from aura.app.guards import EVENTS_PATH
from aura.app.host import Host

_QUICK_BYTES = 16 * 1024  # a larger body is read off the loop
_USUAL_TRACES = 50
_MOST_TRACES = 1000
_NAMED = 3
_LONGEST_ERROR = 500


class _Tap(Struct, forbid_unknown_fields=True):
    action: Literal["useful", "confirm", "dismiss"]


class _Resolve(Struct, forbid_unknown_fields=True):
    topic: str
    source: str | None = None


class _Withdraw(Struct, forbid_unknown_fields=True):
    candidate_id: str


class _Rule(Struct, forbid_unknown_fields=True):
    rule: str
    name: str | None = None


class _Outcome(Struct, forbid_unknown_fields=True):
    outcome: Literal["done", "failed"]
    error: Annotated[str, msgspec.Meta(max_length=_LONGEST_ERROR)] | None = None


class _Example(Struct, forbid_unknown_fields=True):
    text: str
    labels: dict[str, bool]
    card_id: str | None = None
    agent: str | None = None


class _Rollback(Struct, forbid_unknown_fields=True):
    agent: str


def routes(host: Host) -> list[BaseRoute]:
    def route(method: str, path: str, answer: Callable[[Host, Request], Awaitable[object]]) -> Route:
        async def endpoint(request: Request) -> Response:
            value = await answer(host, request)
            if isinstance(value, Response):
                return value
            return Response(msgspec.json.encode(value), media_type="application/json")

        return Route(path, endpoint, methods=[method])

    return [
        route("POST", EVENTS_PATH, _events),
        route("POST", "/api/offer", _offer),
        route("POST", "/api/resolve", _resolve),
        route("POST", "/api/withdraw", _withdraw),
        route("GET", "/api/budget", _budget),
        route("GET", "/api/cards", _cards),
        route("GET", "/api/cards/stream", _stream),
        route("POST", "/api/cards/{id}/ack", _ack),
        route("POST", "/api/cards/{id}/tap", _tap),
        route("GET", "/api/actions", _actions),
        route("GET", "/api/actions/stream", _action_stream),
        route("POST", "/api/actions/{id}/claim", _claim),
        route("POST", "/api/actions/{id}/outcome", _outcome),
        route("GET", "/api/traces", _traces),
        route("GET", "/api/traces/{id}", _trace),
        route("GET", "/api/muted", _muted),
        route("GET", "/api/training", _training),
        route("POST", "/api/training/stop", _stop_training),
        route("POST", "/api/training/rollback", _roll_back),
        route("GET", "/api/examples", _examples),
        route("POST", "/api/examples", _keep_example),
        route("DELETE", "/api/examples/{id:int}", _delete_example),
        route("GET", "/api/rules", _rules),
        route("POST", "/api/rules", _add_rule),
        route("DELETE", "/api/rules/{name}", _remove_rule),
    ]


async def _events(host: Host, request: Request) -> object:
    body, zone, now = await backfills.body_of(request), host.engine.sync.tz, host.now()
    if len(body) <= _QUICK_BYTES:
        events, unreadable = bodies.events_in(body, zone, now)
    else:
        events, unreadable = await asyncio.to_thread(bodies.events_in, body, zone, now)
    if name := request.scope["caller"].name:
        events = [_from_sender(event, name) for event in events]
    result = await backfills.ingest(host.engine, events, now)
    if unreadable:
        causes = "; ".join(f"{fault.where}: {fault.reason}" for fault in unreadable[:_NAMED])
        more = f"; and {len(unreadable) - _NAMED} more" if len(unreadable) > _NAMED else ""
        rest = f" (the other {len(events)} were taken)" if events else ""
        raise aura.InputError(f"{causes}{more}{rest}")
    return result


def _from_sender(event: object, name: str) -> object:
    """Makes a named sender the source of its candidates, and keeps its ids and groups apart from any other's."""
    if not (isinstance(event, dict) and event.get("type") in ("candidate", "resolve")):
        return event
    own = {
        key: f"{name}:{event[key]}"
        for key in ("id", "group")
        if isinstance(event.get(key), str | int) and event[key] != ""
    }
    return event | own | {"source": name}


async def _offer(host: Host, request: Request) -> object:
    candidate = bodies.object_in(await request.body(), dict[str, Any])
    decision = await host.engine.offer(candidate, now=host.now())
    host.changed()  # one that is held for an old reason makes no event
    return msgspec.structs.asdict(decision) | {"tokens": (await host.engine.budget(now=host.now())).tokens}


async def _resolve(host: Host, request: Request) -> object:
    body = bodies.object_in(await request.body(), _Resolve)
    was_open = await host.engine.resolve(body.topic, source=body.source, now=host.now())
    host.changed()
    return {"topic": body.topic, "source": body.source, "resolved": was_open}


async def _withdraw(host: Host, request: Request) -> object:
    candidate_id = bodies.object_in(await request.body(), _Withdraw).candidate_id
    was_waiting = await host.engine.withdraw(candidate_id, now=host.now())
    host.changed()
    return {"candidate_id": candidate_id, "withdrawn": was_waiting}


async def _budget(host: Host, request: Request) -> object:
    return await host.engine.budget(now=host.now())


async def _cards(host: Host, request: Request) -> object:
    return await host.engine.pending(now=host.now())


async def _stream(host: Host, request: Request) -> object:
    return _event_stream((news.name, news.card) async for news in host.news())


def _event_stream(events: AsyncIterator[tuple[str, object]]) -> Response:
    async def lines() -> AsyncIterator[bytes]:
        yield b": open\n\n"
        async for name, data in events:
            yield b"event: %b\ndata: %b\n\n" % (name.encode(), msgspec.json.encode(data))

    return StreamingResponse(lines(), media_type="text/event-stream")


async def _ack(host: Host, request: Request) -> object:
    await host.engine.ack(request.path_params["id"], now=host.now())
    host.note_delivered(request.path_params["id"])
    host.changed()
    return {"card_id": request.path_params["id"]}


async def _tap(host: Host, request: Request) -> object:
    action = bodies.object_in(await request.body(), _Tap).action
    return await host.engine.tap(request.path_params["id"], action, now=host.now())


async def _actions(host: Host, request: Request) -> list[dict[str, Any]]:
    intents = await host.engine.look(host.engine.sync.pending_actions)
    return [
        {"card_id": own.card_id, "agent": own.agent, "confirmed_at": own.confirmed_at}
        | {"name": own.action.name, "args": own.action.args, "key": own.action.key}
        for own in intents
    ]


async def _action_stream(host: Host, request: Request) -> object:
    async def events() -> AsyncIterator[tuple[str, object]]:
        told: set[str] = set()
        async for _ in host.changes():
            waiting = await _actions(host, request)
            for action in waiting:
                if action["card_id"] not in told:
                    yield "action", action
            told = {action["card_id"] for action in waiting}

    return _event_stream(events())


async def _claim(host: Host, request: Request) -> object:
    card_id = request.path_params["id"]
    if not await host.engine.do(host.engine.sync.claim_action, card_id, now=host.now()):
        return _conflict("this card has no action to claim: it is not confirmed, is claimed already, or is over")
    return {"card_id": card_id}


async def _outcome(host: Host, request: Request) -> object:
    card_id, body = request.path_params["id"], bodies.object_in(await request.body(), _Outcome)
    if body.outcome == "done" and body.error is not None:
        raise aura.InputError("give `error` only when `outcome` is failed")
    error = None if body.outcome == "done" else body.error or "its host reported that it failed"
    if not await host.engine.do(host.engine.sync.report_action, card_id, error, now=host.now()):
        return _conflict("this card's action waits for no outcome: it is not confirmed, runs elsewhere, or is over")
    return {"card_id": card_id, "outcome": body.outcome}


def _conflict(cause: str) -> Response:
    return JSONResponse({"error": cause}, 409)


async def _traces(host: Host, request: Request) -> object:
    limit = request.query_params.get("limit", str(_USUAL_TRACES))
    if not (limit.isdecimal() and len(limit) < 10 and 1 <= int(limit) <= _MOST_TRACES):
        raise aura.InputError(f"`limit` must be a whole number from 1 to {_MOST_TRACES}")
    return await host.engine.do(host.engine.sync.traces, limit=int(limit), now=host.now())


async def _trace(host: Host, request: Request) -> object:
    return await host.engine.trace(request.path_params["id"], now=host.now())


async def _muted(host: Host, request: Request) -> object:
    app, channel = request.query_params.get("app"), request.query_params.get("channel")
    if app is None or channel is None:
        raise aura.InputError("give both `app` and `channel`")
    return {"muted": await host.engine.do(host.engine.sync.is_muted, app, channel, now=host.now())}


async def _training(host: Host, request: Request) -> object:
    return await host.engine.look(host.engine.sync.training.status, now=host.now())


async def _stop_training(host: Host, request: Request) -> object:
    return {"stopped": host.engine.sync.training.stop()}


async def _roll_back(host: Host, request: Request) -> object:
    agent = bodies.object_in(await request.body(), _Rollback).agent
    return {"erased": await host.engine.do(host.engine.sync.training.roll_back, agent, now=host.now())}


async def _examples(host: Host, request: Request) -> object:
    return await host.engine.look(host.engine.sync.training.examples, now=host.now())


async def _keep_example(host: Host, request: Request) -> object:
    example = msgspec.structs.asdict(bodies.object_in(await request.body(), _Example))
    return await host.engine.do(host.engine.sync.training.keep, **example, now=host.now())


async def _delete_example(host: Host, request: Request) -> object:
    ids = [request.path_params["id"]]
    return {"erased": await host.engine.do(host.engine.sync.training.delete_examples, ids, now=host.now())}


async def _rules(host: Host, request: Request) -> object:
    rules = await host.engine.look(host.engine.sync.rules.all)
    return [{"name": name, "rule": rule} for name, rule in rules.items()]


async def _add_rule(host: Host, request: Request) -> object:
    body = bodies.object_in(await request.body(), _Rule)
    name = await host.engine.do(host.engine.sync.rules.add, body.rule, name=body.name, now=host.now())
    host.changed()
    return {"name": name, "rule": (await host.engine.look(host.engine.sync.rules.all)).get(name)}


async def _remove_rule(host: Host, request: Request) -> object:
    await host.engine.do(host.engine.sync.rules.remove, request.path_params["name"], now=host.now())
    host.changed()
    return {"name": request.path_params["name"], "removed": True}
