"""When the brief is due, and what the other agents have for it."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct

import aura
from aura_agents.calendar.events import DAY, instant

_DAY_BEGINS = time(4)
_WITHOUT_UNLOCKS = time(8)
_LATELY_DAYS = 3
_UNLOCKS_KEPT = 7
_BRIEF_LIFE = timedelta(hours=4)


class Cue(Struct, frozen=True):
    """The moment that calls for one day's brief, and when that brief is too late."""

    at: datetime
    until: datetime
    by_unlock: bool


class Sleep(Struct, frozen=True):
    ts: datetime
    minutes: float
    short: bool


class Mail(Struct, frozen=True):
    ts: datetime
    urgency: float
    summary: str


class News(Struct, frozen=True):
    """Last night's sleep, and the last day's actionable mail with the most urgent first."""

    sleep: Sleep | None
    mail: list[Mail]

    @property
    def times(self) -> list[datetime]:
        """When each thing that is worth a brief by itself happened."""
        return [mail.ts for mail in self.mail] + ([self.sleep.ts] if self.sleep and self.sleep.short else [])


def note_unlocks(times: Iterable[datetime], ctx: aura.Context) -> None:
    """Keeps each day's first unlock. One in the small hours belongs to the day before."""
    firsts = _first_unlocks(ctx)
    for local in times:
        day = local.date() if local.time() >= _DAY_BEGINS else local.date() - DAY
        moment = local.astimezone(UTC)
        firsts[day] = min(firsts.get(day, moment), moment)
    ctx.save("unlocks", dict(sorted(firsts.items())[-_UNLOCKS_KEPT:]))


def cue_on(day: date, ctx: aura.Context) -> Cue | None:
    """None while the day's first unlock is awaited."""
    firsts = _first_unlocks(ctx)
    if day not in firsts and any(0 < (day - earlier).days <= _LATELY_DAYS for earlier in firsts):
        return None
    at = firsts.get(day) or instant(day, ctx.tz, _WITHOUT_UNLOCKS)
    return Cue(at, min(at + _BRIEF_LIFE, instant(day + DAY, ctx.tz)), by_unlock=day in firsts)


def news(ctx: aura.Context) -> News:
    now = ctx.now.astimezone(UTC)
    sleep = ctx.fact("wellness", "last_sleep", Sleep)
    if sleep and not (sleep.ts <= now and sleep.ts.astimezone(ctx.tz).date() == ctx.now.date()):
        sleep = None
    mail = [mail for mail in ctx.fact("comms", "actionable_mail", list[Mail]) or () if now - DAY < mail.ts <= now]
    return News(sleep, sorted(mail, key=lambda mail: -mail.urgency))


def _first_unlocks(ctx: aura.Context) -> dict[date, datetime]:
    return ctx.load("unlocks", dict[date, datetime]) or {}
