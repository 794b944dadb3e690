"""Decides what to propose. Events are read only when something has changed or fallen due."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta

import msgspec
from msgspec import Struct

import aura
from aura_agents.calendar import cards, memory, morning, reminders, travel
from aura_agents.calendar.events import DAY, MINUTE, Event, Reminder, Trip, instant

_SYNC_GRACE = timedelta(minutes=5)  # a phone often syncs its calendar and sleep just after the unlock
_SAME_DEPARTURE = timedelta(minutes=5)  # travel times wobble, and that is no reason to alert twice
_AFTER_REMINDER = timedelta(hours=1)  # an alert so soon after one is scheduled with it, or its window would hold that


class _Offer(Struct, frozen=True):
    """An alert that was proposed and not withdrawn."""

    id: str
    wording: str  # a hash of all that its card says
    start: datetime
    leave_by: datetime
    meeting: str = ""  # a hash of its title and start, which stay the same in a second calendar


class _Plan(Struct, omit_defaults=True):
    """It holds for its day while its bases are unchanged, and until `look_at`, which is None without events."""

    day: date
    basis: str = ""
    brief_basis: str = ""
    look_at: datetime | None = None
    briefed: date | None = None
    is_new: bool = True  # so it knows nothing of what is waiting, as after memory was erased
    alerts_made: dict[date, list[str]] = {}  # ids, by their event's day in UTC
    offers: dict[str, _Offer] = {}  # by hashed event id
    reminded: dict[str, reminders.Offer] = {}  # by candidate id


def events_changed(day: date, ctx: aura.Context) -> None:
    plan = ctx.load("plan", _Plan) or _Plan(day)
    plan.basis = ""
    ctx.save("plan", plan)
    _publish_busy(*_agenda(max(plan.day, day), ctx), ctx)  # so that the other agents see it in the very next tick


def propose(ctx: aura.Context) -> list[aura.Candidate]:
    now, today = ctx.now, ctx.now.date()
    plan = ctx.load("plan", _Plan) or _Plan(today)
    has_no_events = plan.basis and plan.look_at is None and plan.day <= today  # a clock set back brings them again
    news = morning.news(ctx) if has_no_events else None
    if news and not (news.times or ctx.waiting):
        ctx.idle(*news.turns)
        return []
    unlocks = morning.unlocks(ctx)
    cue = unlocks.cue_on(today, ctx.tz) if plan.briefed != today or _brief_id(today) in ctx.waiting else None
    due = cue if cue and cue.at <= now < cue.until else None

    basis, brief_basis = travel.basis(ctx), plan.brief_basis
    if due:
        news = news or morning.news(ctx)
        brief_basis = f"{due.at.timestamp()} {news.sleep and news.sleep.ts.timestamp()} {len(news.mail)}"
    agenda_changed = plan.day != today or plan.basis != basis
    candidates = []
    if agenda_changed or plan.brief_basis != brief_basis or (plan.look_at and plan.look_at <= now):
        plan.day, plan.basis, plan.brief_basis = today, basis, brief_basis
        events, trips = _agenda(today, ctx)
        if agenda_changed:
            _publish_busy(events, trips, ctx)
        news = news or morning.news(ctx)
        candidates = _replan(plan, events, trips, due, news, ctx)
        if plan.is_new:
            for unknown in sorted(ctx.waiting - {candidate.id for candidate in candidates}):
                ctx.withdraw(unknown)
        plan.is_new = False
        ctx.save("plan", plan)

    # With events to come, the plan is looked at by midnight, so tomorrow's brief needs no timer yet.
    if plan.look_at:
        ctx.wake_at(min(cue.at, plan.look_at) if cue and cue.at > now else plan.look_at)
    elif news and news.times and (coming := cue if cue and cue.at > now else unlocks.cue_on(today + DAY, ctx.tz)):
        ctx.wake_at(coming.at)
    ctx.idle(plan.look_at, *((cue.at, cue.until) if cue else ()), *(news.turns if news else ()))
    return candidates


def _replan(
    plan: _Plan, events: list[Event], ways: list[Trip], cue: morning.Cue | None, news: morning.News, ctx: aura.Context
) -> list[aura.Candidate]:
    now, midnight = ctx.now.astimezone(UTC), instant(plan.day + DAY, ctx.tz)
    trips = sorted([trip for trip in ways if trip.event.start > now], key=lambda trip: trip.leave_by)
    left_today = [event for event in events if event.touches(now, midnight)]
    trips_today = [trip for trip in trips if trip.event.start < midnight]

    briefs = []
    if cue and _worth_a_brief(cue, left_today, news, held=plan.briefed == plan.day):
        plan.briefed = plan.day
        briefs.append(cards.brief(_brief_id(plan.day), cue, left_today, trips_today, news, ctx))
    elif cue:
        ctx.withdraw(_brief_id(plan.day))
    alarms = _alarms(plan.day, events, ways, ctx)
    rung = reminders.propose(alarms, plan.reminded, ctx)
    with_brief = trips_today[0] if briefs and trips_today else None
    early = [trip for trip in trips if trip is with_brief or (rung and trip.alert_at - now <= _AFTER_REMINDER)]
    alerts = list(_alerts(plan, trips, early, ctx, beside_brief=with_brief is not None))

    # A held card's words go out of date as these times pass.
    moments = [moment for trip in trips for moment in (trip.alert_at, trip.leave_by + MINUTE)]
    moments += [alarm.at for alarm in alarms]
    if briefs:
        moments += [moment for event in left_today for moment in (event.start, event.busy_until)]
    if events or memory.any_after(now, ctx):
        moments.append(midnight)
    plan.look_at = min([moment for moment in moments if moment > now], default=None)
    return briefs + alerts + rung


def _alarms(day: date, events: Sequence[Event], trips: Sequence[Trip], ctx: aura.Context) -> list[Reminder]:
    """Of the agenda's events, and of later ones whose alarms may ring on `day`."""
    beyond, reach = instant(day + 2 * DAY, ctx.tz), instant(day + DAY, ctx.tz) + memory.earliest_alarm(ctx)
    later = [event for event in memory.between(beyond, reach, ctx) if event.start >= beyond] if reach > beyond else []
    return reminders.coming([*events, *later], trips, ctx)


def _worth_a_brief(cue: morning.Cue, events: Sequence[Event], news: morning.News, *, held: bool) -> bool:
    """What turns up later in the morning can join a held brief, but calls for none."""
    known = [event.known_at for event in events] + news.times
    return bool(known) and (held or min(known) <= cue.at + _SYNC_GRACE)


def _alerts(
    plan: _Plan, trips: Sequence[Trip], early: Sequence[Trip], ctx: aura.Context, *, beside_brief: bool
) -> Iterator[aura.Candidate]:
    """Those that are due, and the `early` ones, which are scheduled."""
    now, midnight = ctx.now.astimezone(UTC), instant(plan.day + DAY, ctx.tz)
    before, plan.offers = plan.offers, {}
    shown = [offer for offer in before.values() if offer.id not in ctx.waiting]
    for trip in trips:
        event = trip.event
        key = ctx.hash(event.id)
        meeting = ctx.hash(f"{event.title.strip().casefold()} {event.start.timestamp()}")
        offer = before.get(key) or next((told for told in shown if told.meeting == meeting), None)
        waiting = offer.id in ctx.waiting if offer else plan.is_new and f"{_alert_stem(trip)}1" in ctx.waiting
        if offer and not waiting and _repeats(offer, trip):
            plan.offers[key] = offer
        elif trip.alert_at <= now or (trip.alert_at < midnight and (waiting or trip in early)):
            # A scheduled candidate cannot be changed, so new words need a new id.
            said = [event.id, event.title, event.location, event.start, trip.travel_min, trip.buffer_min, str(ctx.tz)]
            wording = ctx.hash(msgspec.json.encode(said).decode())
            if offer is None or offer.wording != wording:
                offer = _Offer(_new_alert_id(plan, trip), wording, event.start, trip.leave_by, meeting)
            plan.offers[key] = offer
            yield cards.alert(offer.id, trip, ctx, beside_brief=beside_brief)
    for key, offer in before.items():
        if offer.start <= now or (key in plan.offers and plan.offers[key].id == offer.id):
            continue
        if offer.id in ctx.waiting:
            ctx.withdraw(offer.id)
        else:
            plan.offers.setdefault(key, offer)  # shown already, should the event come back as it was


def _new_alert_id(plan: _Plan, trip: Trip) -> str:
    plan.alerts_made = {day: ids for day, ids in plan.alerts_made.items() if day >= plan.day - DAY}
    made = plan.alerts_made.setdefault(trip.event.start.date(), [])
    stem = _alert_stem(trip)
    made.append(f"{stem}{1 + sum(earlier.startswith(stem) for earlier in made)}")
    return made[-1]


def _alert_stem(trip: Trip) -> str:
    """An alert is named for its time, so that it keeps its id even if the plan is erased."""
    at = trip.alert_at
    return f"leave:{at.year}{at.month:02}{at.day:02}T{at.hour:02}{at.minute:02}Z:"


def _repeats(offer: _Offer, trip: Trip) -> bool:
    return offer.start == trip.event.start and abs(offer.leave_by - trip.leave_by) <= _SAME_DEPARTURE


def _agenda(day: date, ctx: aura.Context) -> tuple[list[Event], list[Trip]]:
    """The events of `day` and the next, and the ways to them."""
    since, until = instant(day, ctx.tz), instant(day + 2 * DAY, ctx.tz)
    known = memory.between(since - travel.STAYS, until, ctx)
    return [event for event in known if event.touches(since, until)], travel.trips(known, ctx)


def _publish_busy(events: Sequence[Event], trips: Sequence[Trip], ctx: aura.Context) -> None:
    alert_at = {trip.event.id: trip.alert_at for trip in trips}
    busy = [
        {"start": event.start, "end": event.busy_until, "free_until": alert_at.get(event.id, event.start)}
        for event in events
        if event.takes_time
    ]
    ctx.publish("busy", busy)


def _brief_id(day: date) -> str:
    return f"brief:{day}"
