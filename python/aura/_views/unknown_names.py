"""Says when a setting names a source, an agent or a kind that Aura has never met, as a slip of the finger does."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from difflib import get_close_matches
from typing import NamedTuple

from aura._engine.connections import MCP_CLIENT, OUTAGE_KIND, OUTAGE_SOURCE, mcp_names
from aura._engine.engine import Engine
from aura._views.names import DIGEST_KIND, HOST, kind_of_sender
from aura._views.rules import parts_of

_SOURCE, _AGENT, _KIND = "source or agent", "agent", "kind"
_KEYED_BY = {"urgent.": _SOURCE, "model.adapter.": _AGENT, "snooze.": _KIND, "surface.": _KIND}


class _Named(NamedTuple):
    sort: str
    name: str


def unknown_names_in(engine: Engine, settings: Mapping[str, object], *, now: datetime | None = None) -> list[str]:
    """A sentence for each name in `settings` that no agent or sender has, nor any candidate on record.

    Such a setting is valid, since it may be made ahead of time. Open `engine` with its agents, or they are unknown too.
    """
    named = dict.fromkeys(own for key, value in settings.items() for own in _names_in(key, value))
    known = _known(engine, now) if named else {}
    return [_in_words(own, known[own.sort]) for own in named if not _is_known(own, known[own.sort])]


def _names_in(key: str, value: object) -> Iterator[_Named]:
    for prefix, sort in _KEYED_BY.items():
        if key.startswith(prefix):
            yield _Named(sort, key.removeprefix(prefix))
    if not isinstance(value, str):
        return
    parts = parts_of(value) if key.startswith("rule.") else {}
    if key == "urgent_kinds" and value.strip() not in ("off", "none"):
        parts = {"kind": value}
    yield from (_Named(_KIND, kind) for kind in map(str.strip, parts.get("kind", "").split(",")) if kind)
    if "agent" in parts:
        yield _Named(_AGENT, parts["agent"])


def _known(engine: Engine, now: datetime | None) -> dict[str, set[str]]:
    origins, senders = engine._client.origins(now), [sender.name for sender in engine.senders.all()]
    agents = {HOST, *engine.agents, *(agent for agent, _, _ in origins)}
    declared = (kind for agent in engine._runner.agents.values() for kind in agent.manifest.kinds)
    sent = (kind for sender in senders for kind in _kinds_of(sender))
    hosts = (source for agent, _, source in origins if source and agent == HOST)
    return {
        _AGENT: agents,
        # An agent answers for all that it proposes, so `urgent.NAME` does not go by its sources.
        _SOURCE: {*agents, *senders, OUTAGE_SOURCE, *hosts},
        _KIND: {DIGEST_KIND, OUTAGE_KIND, *declared, *sent, *(kind for _, kind, _ in origins)},
    }


def _kinds_of(sender: str) -> tuple[str, ...]:
    if sender.startswith(MCP_CLIENT):
        return mcp_names(sender.removeprefix(MCP_CLIENT))[1:]
    return (kind_of_sender(sender),)


def _is_known(named: _Named, known: Collection[str]) -> bool:
    if named.sort == _KIND and named.name.endswith("*"):
        return any(kind.startswith(named.name[:-1]) for kind in known)
    return named.name in known


def _in_words(named: _Named, known: Collection[str]) -> str:
    by_folded = {name.casefold(): name for name in sorted(known)}
    nearest = get_close_matches(named.name.casefold(), by_folded, n=1)
    said = f'Aura knows no {named.sort} called "{named.name}", so that has no effect until one comes.'
    return f'{said} Did you mean "{by_folded[nearest[0]]}"?' if nearest else said
