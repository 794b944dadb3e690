"""When the brief is due, and what the other agents have for it."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from msgspec import Struct

import aura
from aura_agents.calendar.events import DAY, instant

_DAY_BEGINS = time(4)
_WITHOUT_UNLOCKS = time(8)
_LATELY = 3 * DAY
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
    """One of the comms agent's `actionable_mail`. `quote` is the key of its private text."""

    ts: datetime
    urgency: float
    quote: str = ""
    is_mail: bool = True
    is_news: bool = True


class News(Struct, frozen=True):
    """Last night's sleep, and the last day's unanswered messages with the most urgent first.

    `times` has when each thing that is worth a brief by itself happened. The passing of time changes it at `turns`.
    """

    sleep: Sleep | None
    mail: list[Mail]
    times: list[datetime]
    turns: list[datetime] = []


_Mails = list[Mail]


class Unlocks(Struct):
    """The first of each of the last days that had one. One in the small hours belongs to the day before."""

    firsts: dict[date, datetime] = {}

    def cue_on(self, day: date, zone: tzinfo) -> Cue | None:
        """None while the day's first unlock is awaited."""
        unlocked = self.firsts.get(day)
        if unlocked is None and any(day - _LATELY <= earlier < day for earlier in self.firsts):
            return None
        at = unlocked or instant(day, zone, _WITHOUT_UNLOCKS)
        return Cue(at, min(at + _BRIEF_LIFE, instant(day + DAY, zone)), by_unlock=unlocked is not None)


def unlocks(ctx: aura.Context) -> Unlocks:
    return ctx.load("unlocks", Unlocks) or Unlocks()


def note_unlocks(times: Iterable[datetime], ctx: aura.Context) -> None:
    firsts, has_news = unlocks(ctx).firsts, False
    for local in times:
        day = local.date() if local.time() >= _DAY_BEGINS else local.date() - DAY
        if day not in firsts or local < firsts[day]:
            firsts[day], has_news = local.astimezone(UTC), True
    if has_news:
        ctx.save("unlocks", Unlocks(dict(sorted(firsts.items())[-_UNLOCKS_KEPT:])))


def news(ctx: aura.Context) -> News:
    now, sleep = ctx.now, ctx.fact("wellness", "last_sleep", Sleep)
    turns = [sleep.ts] if sleep else []
    if sleep and not (sleep.ts <= now and sleep.ts.astimezone(ctx.tz).date() == now.date()):
        sleep = None
    times = []  # a short night alone is the wellness agent's to tell
    if mail := ctx.fact("comms", "actionable_mail", _Mails):
        turns += [moment for each in mail for moment in (each.ts, each.ts + DAY)]
        mail = sorted([each for each in mail if each.ts <= now < each.ts + DAY], key=lambda each: -each.urgency)
        times += [each.ts for each in mail if each.is_news]
    return News(sleep, mail or [], times, turns)
