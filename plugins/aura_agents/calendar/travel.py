"""How long it takes to get to an event. Nothing here asks the network."""

import logging
import math
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Any

import msgspec

import aura
from aura_agents.calendar.events import MINUTE, Event, Point, Source, Trip

STAYS = timedelta(hours=2)  # how long after an event the person is taken to be still at its place

_PLACE = r"\s*+([^=;]++)=\s*+([0-9]{1,4}+)\s*+(?:min\s*+)?(?:[;,]|\Z)"
_LATITUDE = r"[+-]?(?:90(?:\.0*)?|[0-8]?[0-9](?:\.[0-9]*)?)"
_LONGITUDE = r"[+-]?(?:180(?:\.0*)?|(?:1[0-7]|[0-9])?[0-9](?:\.[0-9]*)?)"
SETTINGS = {
    "buffer_min": aura.Setting(15, "Minutes to spare on arrival, unless an event has its own.", 0, 240),
    "places": aura.Setting(
        "", 'Minutes of travel to each place, as in "Campus=25; Mill Road=40".', pattern=rf"(?:{_PLACE})*\s*"
    ),
    "home": aura.Setting(
        "",
        'Where journeys start: latitude and longitude, as in "12.97, 77.59".',
        pattern=rf"\s*(?:{_LATITUDE}\s*,\s*{_LONGITUDE}\s*)?",
    ),
    "speed_kmh": aura.Setting(25, "Usual speed across town, for travel times from coordinates.", 3, 120),
}

_Answers = dict[str, Annotated[float, msgspec.Meta(ge=0, le=7 * 24 * 60)]]
_EARTH_RADIUS_KM = 6371
_SAME_PLACE_KM = 0.15
_FARTHEST_KM = 150  # beyond it, the person is flying or is not at home
_DETOUR = 1.3  # roads against the straight line
_TOWN_KM = 15  # after which roads are twice as fast
_DOOR_TO_ROAD_MIN = 5
_log = logging.getLogger("aura")


def basis(ctx: aura.Context) -> str:
    """Changes whenever a trip may change without its event."""
    return ctx.hash(f"{ctx.tz} {[*ctx.settings.values()]} {_published(ctx)}")


def trips(events: Sequence[Event], ctx: aura.Context) -> list[Trip]:
    """The way to each of `events` that needs travel and has a known time for it. They are in order of their start."""
    return _Routes(ctx).trips([event for event in events if not event.all_day]) if events else []


class _Routes:
    def __init__(self, ctx: aura.Context) -> None:
        self._settings = ctx.settings
        self._answers = _answers(ctx)
        self._places = _places(ctx.settings["places"]) if ctx.settings["places"] else {}
        latitude, comma, longitude = ctx.settings["home"].partition(",")
        self._home = (float(latitude), float(longitude)) if comma else None

    def trips(self, events: Sequence[Event]) -> list[Trip]:
        trips = []
        recent: list[Event] = []
        for event in events:
            recent = [earlier for earlier in recent if earlier.busy_until + STAYS > event.start]
            before = [earlier for earlier in recent if earlier.start < event.start]
            places = [each for each in before if not each.online and (each.location or each.point)]
            if found := self._minutes(event, places[-1] if places else None):
                minutes, source = found
                buffer_min = self._settings["buffer_min"] if event.buffer_min is None else event.buffer_min
                in_the_way = [each for each in before if event.start - minutes * MINUTE < each.end <= event.start]
                trips.append(Trip.to(event, minutes, buffer_min, source, in_the_way[0] if in_the_way else None))
            if not event.free:
                recent.append(event)
        return trips

    def _minutes(self, event: Event, origin: Event | None) -> tuple[float, Source] | None:
        if event.online:
            return None
        if event.travel_min is not None:
            return event.travel_min, "event"
        if origin and self._is_same_place(origin, event):
            return None
        answer = self._answers.get(_plain(event.id), self._answers.get(_plain(event.location or "")))
        if answer is not None:
            return (answer, "plugin") if answer else None
        if place := self._place(event):
            return (self._places[place], "setting") if self._places[place] else None
        start = (origin.point if origin else None) or self._home
        if start and event.point and _SAME_PLACE_KM < (distance := _distance_km(start, event.point)) <= _FARTHEST_KM:
            return self._estimate(distance), "coordinates"
        return None

    def _place(self, event: Event) -> str | None:
        """The longest name in the setting that stands in the location. Scripts without spaces have no word's edge."""
        location = _plain(event.location or "")
        named = (name for name in self._places if re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", location))
        return max(named, key=len, default=None)

    def _is_same_place(self, one: Event, other: Event) -> bool:
        if one.point and other.point:
            return _distance_km(one.point, other.point) <= _SAME_PLACE_KM
        first, second = (self._place(event) or _plain(event.location or "") for event in (one, other))
        return first == second != ""

    def _estimate(self, distance_km: float) -> int:
        road_km = distance_km * _DETOUR
        as_in_town_km = min(road_km, _TOWN_KM) + max(road_km - _TOWN_KM, 0) / 2
        return _DOOR_TO_ROAD_MIN + math.ceil(60 * as_in_town_km / int(self._settings["speed_kmh"]))


def _published(ctx: aura.Context) -> Any:
    """The hook: whatever an agent named `travel` has published as `minutes`."""
    return ctx.fact("travel", "minutes", object)


def _answers(ctx: aura.Context) -> dict[str, float]:
    if not (published := _published(ctx)):
        return {}
    try:
        return {_plain(key): minutes for key, minutes in msgspec.convert(published, _Answers).items()}
    except msgspec.ValidationError:
        _log.warning("The travel agent's `minutes` are ignored: they must map text to numbers from 0 to a week's")
        return {}


def _places(setting: str) -> dict[str, int]:
    return {_plain(name): int(minutes) for name, minutes in re.findall(_PLACE, setting)}


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def _distance_km(one: Point, other: Point) -> float:
    (lat1, lon1), (lat2, lon2) = map(math.radians, one), map(math.radians, other)
    haversine = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * _EARTH_RADIUS_KM * math.asin(math.sqrt(min(haversine, 1)))
