"""A node of memory as a row that a person can read. It goes by the node's type and its fields' names."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

from msgspec import Struct

from aura._api.records import StoredNode
from aura._views.facts import fact_in_words
from aura._views.names import capitalized, name_in_words, sender_in_words
from aura._views.nodes import shortened
from aura._views.words import counted

TYPE_NAMES = {
    "Conversation": "Messages",
    "Event": "Calendar events",
    "Transaction": "Payments",
    "HealthSnapshot": "Body and phone readings",
    "Person": "People",
    "Place": "Places and shops",
    "App": "Apps",
    "Action": "Actions taken",
    "Trace": "Decisions",
    "User": "About you",
}
_NAMELESS = {
    "Conversation": "A conversation",
    "Event": "A calendar event",
    "Transaction": "A payment",
    "HealthSnapshot": "Readings",
    "Person": "A sender, whose name is not kept",
    "Place": "A place",
    "Action": "An action",
    "Trace": "A decision that led to an action",
    "User": "What Aura has learned about you",
}
_NAMED = {"Person": "a person", "Place": "a place or shop", "User": "about you"}
_NAMING_FIELDS = ("title", "name", "merchant", "summary")
_APPS = {"email": "Mail", "sms": "SMS", "com.whatsapp": "WhatsApp"}
_PACKAGE_NOISE = {"com", "org", "net", "io", "android", "app", "apps", "mobile", "google"}
_PACKAGE = re.compile(r"[a-z]+(\.\w+)+")
_HASH = re.compile(r"(h_)?[0-9a-f]{16,}")
_MOST_ITEMS = 30  # of a list, which is more than a line shows
_INTENTS = {"ACTIONABLE": "asks for something", "SOCIAL": "just chat"}


class Remembered(Struct, frozen=True):
    """`hint` tells it from others of its name. `fields` are labels and values; the export has those in full."""

    name: str
    hint: str
    fields: tuple[tuple[str, str], ...]


def remembered_of(node: StoredNode, zone: tzinfo) -> Remembered:
    name, *hints = _described(node, node.data)
    fields = (*_fields(node, zone), ("Kept by", sender_in_words(node.agent)))
    return Remembered(shortened(name), shortened(", ".join(filter(None, hints))), fields)


def _described(node: StoredNode, data: Mapping[str, Any]) -> Iterator[str]:
    """Its name, and then its hints."""
    title = next(filter(None, (_text(data, field) for field in _NAMING_FIELDS)), "")
    if node.type == "Conversation" and "app" in data:
        yield from _messages(data)
    elif node.type == "Transaction" and "amount" in data:
        yield from _payment(data)
    elif node.type == "HealthSnapshot" and (metric := _text(data, "metric")):
        yield fact_in_words(metric, {metric: 0})[0]
        yield counted(len(readings), "reading") if isinstance(readings := data.get("readings"), list) else ""
    elif node.type == "App":
        yield title or _app(node.key)
        yield "an app that messages came from"
    else:
        yield (name_in_words(title) if node.type == "Action" else title) or _NAMELESS[node.type]
        yield _NAMED.get(node.type, _NAMELESS[node.type].lower()) if title else ""
        yield "cancelled" if data.get("cancelled") is True else _text(data, "location")


def _messages(data: Mapping[str, Any]) -> Iterator[str]:
    app, group, rows = _app(_text(data, "app")), _text(data, "channel"), data.get("messages")
    noun = "mail" if app == _APPS["email"] else "message"
    where = f" in {group}" if group else ""
    if "quarter_hours" in data:
        yield f"How busy {group or ('a mail thread' if noun == 'mail' else 'a chat')} has been"
    else:
        yield (counted(len(rows), noun) if isinstance(rows, list) else f"A {noun}") + where
    yield app if noun != "mail" else ""
    intent = _text(data, "intent")
    yield _INTENTS.get(intent, intent.lower())
    yield f"“{keywords}”" if (keywords := _text(data, "summary")) else ""


def _payment(data: Mapping[str, Any]) -> Iterator[str]:
    amount = f"{data['amount']} {_text(data, 'currency')}".strip()
    who, direction = _text(data, "merchant"), _text(data, "direction")
    if direction == "debit":
        yield f"Paid {amount} to {who}" if who else f"Paid {amount}"
    elif direction == "credit":
        yield f"Received {amount} from {who}" if who else f"Received {amount}"
    else:
        yield "A balance" if "balance" in data else f"A payment of {amount}"
    yield _text(data, "category").replace("_", " ")


def _app(name: str) -> str:
    if name not in _APPS and _PACKAGE.fullmatch(name):
        return capitalized(next((part for part in name.split(".") if part not in _PACKAGE_NOISE), name))
    return _APPS.get(name, name)


def _fields(node: StoredNode, zone: tzinfo) -> Iterator[tuple[str, str]]:
    data = {name: value for name, value in node.data.items() if value not in (None, "", [], {})} or {"key": node.key}
    for name, value in data.items():
        label, write = fact_in_words(name, data, "" if isinstance(value, str) else node.agent)
        items = value if isinstance(value, list) else [value]
        if isinstance(value, dict) or any(isinstance(item, list | dict) for item in items):
            yield label, "1 entry" if len(value) == 1 else f"{len(value):,} entries"
        elif all(isinstance(item, str) and _HASH.fullmatch(item) for item in items):
            yield label, "kept only as a code"
        else:
            yield label, shortened(", ".join(write(_in_zone(item, zone)) for item in items[:_MOST_ITEMS]))


def _in_zone(value: object, zone: tzinfo) -> object:
    if isinstance(value, str) and "T" in value:
        with suppress(ValueError, OverflowError):
            if (moment := datetime.fromisoformat(value)).tzinfo:
                return moment.astimezone(zone).isoformat()
    return value


def _text(data: Mapping[str, Any], field: str) -> str:
    return value if isinstance(value := data.get(field), str) else ""
