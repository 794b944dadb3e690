"""How far a new person has come: a phone that gets cards, and a source that sends something."""

from functools import cache
from typing import NamedTuple

from aura.app.pages.screen import Visit
from aura.connections import find_connectors, shows_cards

installed_connectors = cache(find_connectors)


class Setup(NamedTuple):
    has_phone: bool
    has_source: bool


def setup_of(visit: Visit, *, has_heard: bool) -> Setup:
    """`has_heard` says that something has come already, by whatever way."""
    kinds = (installed_connectors(visit.home).get(own.config.kind) for own in visit.engine.connections.all())
    are_phones = [shows_cards(kind) for kind in kinds if kind]
    return Setup(any(are_phones), has_heard or not all(are_phones) or bool(visit.engine.senders.all()))
