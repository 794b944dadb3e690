"""Memory: search, delete, export and pause."""

from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

import aura
from aura import views
from aura.app.host import Host
from aura.app.pages.screen import Said, Screen, Visit, sentence

_TRACES_PER_PIECE = 200
_LENGTHS = ("15", "100", "500")


async def export(host: Host, request: Request) -> Response:
    engine, profile = host.engine.sync, request.query_params.get("profile")

    def begin() -> Iterator[bytes]:
        if profile is None:
            return engine.memory.iter_export(now=host.now())
        if profile not in ("share-with-friend", "share-with-clinician"):
            raise aura.InputError("the profile is share-with-friend or share-with-clinician")
        traces = engine.export(profile, now=host.now())  # type: ignore[arg-type]
        return iter(lambda: msgspec.json.Encoder().encode_lines(list(islice(traces, _TRACES_PER_PIECE))), b"")

    async def sent(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
        while piece := await host.engine.do(next, pieces, b""):
            yield piece

    content = sent(await host.engine.do(begin))
    name, form = (f"aura-{profile}.jsonl", "application/jsonl") if profile else ("aura-memory.json", "application/json")
    return StreamingResponse(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, form)


def _look(visit: Visit) -> dict[str, Any]:
    words, zone = visit.query.get("q", "").strip(), visit.engine.tz
    length = asked if (asked := visit.query.get("length", "")) in _LENGTHS else _LENGTHS[0]
    # One more than is shown tells whether there are more.
    among: dict[str, Any] = {"type": visit.query.get("type") or None, "limit": int(length) + 1, "now": visit.now}
    found: Sequence[aura.StoredNode] = []
    problem = ""
    try:
        found = visit.engine.memory.search(words, **among) if words else visit.engine.memory.nodes(**among)[::-1]
    except aura.InputError as error:
        problem = sentence(error)
    return {
        "rows": [(node.id, node.ts.astimezone(zone), views.remembered_of(node, zone)) for node in found[: int(length)]],
        "more": len(found) > int(length),
        "longer": next(iter(_LENGTHS[_LENGTHS.index(length) + 1 :]), None),
        "problem": problem,
        "types": views.TYPE_NAMES,
        "paused": visit.engine.settings()["memory.paused"],
    }


def _selection(visit: Visit) -> dict[str, Any]:
    def midnight(name: str, days_later: int) -> datetime | None:
        if not (written := visit.field(name)):
            return None
        try:
            return datetime.combine(date.fromisoformat(written) + timedelta(days_later), time(), visit.engine.tz)
        except (ValueError, OverflowError):
            raise aura.InputError("a day is written as 2026-05-07") from None

    node, since, until = visit.field("node"), midnight("first", 0), midnight("last", 1)
    if node and not (node.isdecimal() and len(node) < 19):
        raise aura.InputError("an item's id is a number")
    if since and until and until <= since:
        raise aura.InputError("the last day is before the first")
    if not (node or since or until or visit.field("type")):
        raise aura.InputError("choose a type, a first day or a last day")
    return {"ids": [int(node)] if node else None, "type": visit.field("type") or None, "since": since, "until": until}


def _ask(visit: Visit) -> Said:
    """Says what would go, and erases nothing."""
    selection = _selection(visit)
    nodes = len(visit.engine.memory.nodes(**selection, now=visit.now))
    if not selection["ids"] and selection["type"] in (None, "Trace"):
        decisions = "every decision " + ("of those days" if selection["since"] or selection["until"] else "on record")
    elif nodes:
        decisions = f"the decisions that name {'it' if nodes == 1 else 'them'}"
    else:
        raise aura.InputError("nothing matches, so there is nothing to erase")
    return Said(
        f"Erase {views.counted(nodes, 'item')} and {decisions} for good?", visit.field("place"), asks_consent=True
    )


def _erase(visit: Visit) -> Said:
    erased = visit.engine.memory.delete(**_selection(visit), now=visit.now)
    return Said(f"Erased {views.counted(erased.nodes, 'item')} and {views.counted(erased.traces, 'decision')}.")


def _keep(visit: Visit) -> Said:
    return Said("Nothing was erased.")


def _pause(visit: Visit) -> Said:
    visit.engine.configure("memory.paused", visit.field("to"), now=visit.now)
    return Said("Memory is paused." if visit.engine.settings()["memory.paused"] else "Memory is on.")


SCREEN = Screen("/memory", "memory.html", _look, {"ask": _ask, "erase": _erase, "keep": _keep, "pause": _pause})
