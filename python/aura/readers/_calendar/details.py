"""What an event says apart from its times: what it is, where, and whether the person is going."""

import re
from collections.abc import Iterable, Set
from datetime import timedelta
from typing import NamedTuple

from aura.readers._calendar.ics import Component, Property, unescaped
from aura.readers._calendar.times import parse_length

NO_TITLE = "(no title)"

_BUSY_STATUS = "X-MICROSOFT-CDO-BUSYSTATUS"
_TRAVEL = "X-APPLE-TRAVEL-DURATION"
_POINTS = ("GEO", "X-APPLE-STRUCTURED-LOCATION")
_CALLS = (
    "CONFERENCE",
    "X-GOOGLE-CONFERENCE",
    "X-MICROSOFT-SKYPETEAMSMEETINGURL",
    "X-MICROSOFT-ONLINEMEETINGCONFLINK",
    "X-MICROSOFT-ONLINEMEETINGEXTERNALLINK",
)
_MAY_HOLD_A_LINK = ("LOCATION", "URL", "DESCRIPTION")
PROPERTIES = {"SUMMARY", "STATUS", "TRANSP", "ATTENDEE", _BUSY_STATUS, _TRAVEL, *_POINTS, *_CALLS, *_MAY_HOLD_A_LINK}

_CALL_LINK = re.compile(
    r"(?:https?://(?:[\w-]{1,63}\.){0,3}|(?<![\w.-]))"
    r"(?:zoom(?:gov)?\.(?:us|com)/(?:j|w|my)|meet\.google\.com|teams\.(?:microsoft|live)\.com/(?:l/meetup-join|meet)"
    r"|webex\.com|meet\.jit\.si|whereby\.com|meet\.goto\.com|gotomeeting\.com|chime\.aws|facetime\.apple\.com)/[^\s;]*",
    re.IGNORECASE,
)
# Apps put their own name among the rooms, as in "Réunion Microsoft Teams".
_CALL_APP = re.compile(r"microsoft\steams|^(?:zoom|webex|skype|google meet|online)(?: meeting)?$")
_BETWEEN_PLACES = re.compile(r"[;\n]|,(?![^()]*\)| ?(?:meeting )?(?:id|pin|pass\w*|code)\b)")
# Outlook marks these in the title alone, and leaves STATUS as CONFIRMED.
_CALLED_OFF = re.compile(
    r"(?:cancell?ed|abgesagt|annulée?|cancelad[oa]|annullat[oa]|geannuleerd|inställ[td]|avlyst|aflyst|annulleret"
    r"|peruutettu|anulowan[eo]|zrušeno|отменено|キャンセル済み|已取消|취소됨)\s?[:\uff1a]",
    re.IGNORECASE,
)
_TURNED_DOWN = re.compile(r"(?:declined|abgelehnt|refusée?|rechazad[oa]|recusad[oa]|rifiutat[oa])\s?:", re.IGNORECASE)
_POINT = re.compile(r"(?:^|geo:)([+-]?\d+(?:\.\d+)?) ?[;,] ?([+-]?\d+(?:\.\d+)?)(?:[;,]\D|$)", re.IGNORECASE)
_LONGEST_TRAVEL = timedelta(days=7)


class Details(NamedTuple):
    """Named as in `aura.CalendarEvent`."""

    title: str
    location: str | None
    travel_min: float | None
    cancelled: bool
    declined: bool
    free: bool
    online: bool
    latitude: float | None
    longitude: float | None


def parse_details(event: Component, me: Set[str]) -> Details:
    title, busy_status = event.text("SUMMARY"), event.text(_BUSY_STATUS).upper()
    outlooks_title = title if busy_status else ""
    latitude, longitude = _point(event)
    return Details(
        title=title or NO_TITLE,
        location=event.text("LOCATION") or None,
        travel_min=_travel_min(event),
        cancelled=event.text("STATUS").upper() in ("CANCELLED", "CANCELED") or bool(_CALLED_OFF.match(outlooks_title)),
        declined=_has_declined(event, me) or bool(_TURNED_DOWN.match(outlooks_title)),
        free=event.text("TRANSP").upper() == "TRANSPARENT" or busy_status == "FREE",
        online=latitude is None and _is_only_a_call(event),
        latitude=latitude,
        longitude=longitude,
    )


def own_names(calendar: Component, given: Iterable[str]) -> set[str]:
    """Those given, and the calendar's owner. Google names a person's main calendar by their address."""
    name = calendar.text("X-WR-CALNAME")
    owners = [calendar.text("X-OWNER"), name if "@" in name else ""]
    return {_plain(text) for text in (*given, *owners)} - {""}


def _has_declined(event: Component, me: Set[str]) -> bool:
    """One who is invited under two addresses may have answered under only one."""
    mine = [attendee for attendee in event.all("ATTENDEE") if me and not me.isdisjoint(_names(attendee))]
    said_no = any(attendee.has("PARTSTAT", "DECLINED", "DELEGATED") for attendee in mine)
    return said_no and not any(attendee.has("PARTSTAT", "ACCEPTED", "TENTATIVE") for attendee in mine)


def _names(attendee: Property) -> Iterable[str]:
    return map(_plain, (attendee.value, attendee.parameters.get("EMAIL", ""), attendee.parameters.get("CN", "")))


def _plain(name: str) -> str:
    return " ".join(name.casefold().strip().removeprefix("mailto:").split())


def _is_only_a_call(event: Component) -> bool:
    """A meeting with both a link and a room is taken to be in the room: Google adds a link to every invitation."""
    named = _BETWEEN_PLACES.split(_CALL_LINK.sub("", event.text("LOCATION")).casefold())
    if places := [place for text in named if (place := text.strip(" ,:()\n"))]:
        return all(map(_CALL_APP.search, places))
    has_link = (_CALL_LINK.search(event.text(name)) for name in _MAY_HOLD_A_LINK)
    return any(map(event.first, _CALLS)) or any(has_link)


def _point(event: Component) -> tuple[float, float] | tuple[None, None]:
    """Programs write 0, 0 for a place that they could not find."""
    for written in (found for name in _POINTS for found in event.all(name)):
        if found := _POINT.search(unescaped(written.value)):
            latitude, longitude = float(found[1]), float(found[2])
            if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
                return latitude, longitude
    return None, None


def _travel_min(event: Component) -> float | None:
    try:
        travel = parse_length(text).roughly if (text := event.text(_TRAVEL)) else timedelta()
    except ValueError:
        return None
    return travel / timedelta(minutes=1) if timedelta() < travel <= _LONGEST_TRAVEL else None
