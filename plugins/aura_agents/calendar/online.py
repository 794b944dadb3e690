"""Tells a call from a place, for hosts that give only an event's location."""

import re

_SERVICES = {"zoom", "zoomgov", "meet", "gmeet", "hangouts", "teams", "webex", "skype", "facetime", "whereby", "jitsi"}
_SERVICES |= {"gotomeeting", "chime", "discord", "slack", "whatsapp"}
_MEANS = {"online", "virtual", "remote", "call", "phone", "telephone", "video", "webinar", "teleconference", "ऑनलाइन"}
_FILLERS = {"google", "microsoft", "ms", "cisco", "meeting", "besprechung", "réunion", "reunión", "conference", "class"}
_FILLERS |= {
    "link",
    "join",
    "huddle",
    "id",
    "passcode",
    "password",
    "tbd",
    "via",
    "on",
    "by",
    "over",
    "de",
    "or",
    "only",
}
_LINK = re.compile(r"(?:[a-z]+://)?(?<![\w.-])((?:[\w-]+\.)+[a-z]+)/[^\s;]*")
_WORD = re.compile(r"[^\s\d,;:.+#/|()\[\]<>\u2013\u2014-]+")
_LONGEST = 2000


def names_only_a_call(location: str) -> bool:
    """True of "Zoom" and of a meeting's link. A room beside a link, "Zoom Room 4" and a map's link are places."""
    words = set(_WORD.findall(_LINK.sub(_service, location[:_LONGEST].casefold())))
    return not words.isdisjoint(_SERVICES | _MEANS) and words <= _SERVICES | _MEANS | _FILLERS


def _service(link: re.Match[str]) -> str:
    return " somewhere " if _SERVICES.isdisjoint(link[1].split(".")) else " online "
