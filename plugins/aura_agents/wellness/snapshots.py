"""What memory keeps of the readings: one node for each metric and day, holding one reading from each half hour."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta

import aura
from aura_agents.wellness.readings import MINUTE, Point, moment

SLOT = 30 * MINUTE

Key = tuple[str, date]  # metric and day

_FEW = 2


def day_of(at: int, ctx: aura.Context) -> date:
    return moment(at).astimezone(ctx.tz).date()


def between(first: date, until: date, ctx: aura.Context) -> list[aura.Node]:
    since, end = (datetime.combine(day, time(), ctx.tz) for day in (first, until))
    return ctx.recall("HealthSnapshot", since=since, until=end)


def find(keys: Collection[Key], ctx: aura.Context) -> dict[Key, aura.Node]:
    """Each query is audited, so an import's many days are fetched in one."""
    wanted = {_name(key): key for key in keys}
    if len(keys) <= _FEW:
        nodes = [node for name in wanted for node in ctx.recall("HealthSnapshot", key=name)]
    else:
        days = [day for _, day in keys]  # with a margin, as the zone may have changed since
        nodes = between(min(days) - timedelta(days=1), max(days) + timedelta(days=2), ctx)
    return {wanted[node.key]: node for node in nodes if node.key in wanted}


def points(node: aura.Node | None, field: str = "readings") -> list[Point]:
    return [(at, value) for at, value in node.data[field]] if node else []


def keep(key: Key, sample: Sequence[Point], ctx: aura.Context, **more: Sequence[Point]) -> None:
    ts = moment(sample[-1][0]) if sample else datetime.combine(key[1], time(12), ctx.tz)
    rows = {"readings": sample, **more}
    ctx.remember(aura.Node("HealthSnapshot", _name(key), ts, {"metric": key[0], **rows}, parts=dict.fromkeys(rows, 0)))


def record(new: Mapping[Key, Iterable[Point]], ctx: aura.Context) -> None:
    """Keeps the first reading of each half hour, so that a day costs the same however many it has."""
    known = find(new.keys(), ctx)
    for key, own in new.items():
        stored = points(known.get(key))
        firsts = {at // SLOT: (at, value) for at, value in sorted([*stored, *own], reverse=True)}
        if (sample := sorted(firsts.values())) != stored:
            keep(key, sample, ctx)


def _name(key: Key) -> str:
    return f"{key[0]}/{key[1]}"
