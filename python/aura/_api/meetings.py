"""Tells an online meeting from one that has a place."""

import re

_LINK = re.compile(
    r"(?:https?://(?:[\w-]{1,63}\.){0,3}|(?<![\w.-]))"
    r"(?:zoom(?:gov)?\.(?:us|com)/(?:j|w|my)|meet\.google\.com|teams\.(?:microsoft|live)\.com/(?:l/meetup-join|meet)"
    r"|webex\.com|meet\.jit\.si|whereby\.com|meet\.goto\.com|gotomeeting\.com|chime\.aws|facetime\.apple\.com)/[^\s;]*",
    re.IGNORECASE,
)
# Outlook names its app among the rooms, in the organiser's language, as in "Reunião do Microsoft Teams".
_TEAMS = re.compile(r"(?!.*\brooms?\b).*microsoft\steams.*")
_BETWEEN_PLACES = re.compile(r"[;\n]|,(?![^()]*\))")
_CALL_WORDS = frozenset(
    "zoom zoomgov meet gmeet hangouts teams webex skype facetime whereby jitsi gotomeeting chime discord slack "  # noqa: SIM905
    "whatsapp online virtual remote call phone telephone video webinar teleconference ऑनलाइन".split()
)
_FILLERS = frozenset(
    "google microsoft ms cisco meeting besprechung réunion reunión conference class link join huddle id passcode "  # noqa: SIM905
    "password pass pin code pwd tbd via on by over de or only".split()
)
_OTHER_LINK = re.compile(r"(?:[a-z]+://)?(?<![\w.-])((?:[\w-]+\.)+[a-z]+)/[^\s;]*")
_WORD = re.compile(r"[^\s\d,;:.+#/|()\[\]<>\u2013\u2014-]+")
_LONGEST = 2000


def has_call_link(text: str) -> bool:
    """Whether the text holds a link that joins a meeting."""
    return _LINK.search(text) is not None


def names_only_a_call(location: str) -> bool:
    """Whether an event's location is a meeting's link, an app or words such as "Phone call", and no place.

    "Zoom Room 4", a map's link and a room beside a link are places.
    """
    rest = _OTHER_LINK.sub(_site, _LINK.sub(" online ", location[:_LONGEST].casefold()))
    places = ("teams" if _TEAMS.fullmatch(place) else place for place in _BETWEEN_PLACES.split(rest))
    words = set(_WORD.findall(" ".join(places)))
    return not words.isdisjoint(_CALL_WORDS) and words <= _CALL_WORDS | _FILLERS


def _site(link: re.Match[str]) -> str:
    return " somewhere " if _CALL_WORDS.isdisjoint(link[1].split(".")) else " online "
