"""Connections: adding, testing and removing them, and the senders."""

import asyncio
from pathlib import Path
from typing import Any

import aura
from aura.app.pages.screen import Said, Screen, Visit
from aura.app.pages.setup import installed_connectors, setup_of
from aura.connections import (
    MCP_CLIENT,
    Draft,
    StoredConnection,
    disconnect,
    phone_link,
    settings_of,
    shows_cards,
    try_out,
)


def _look(visit: Visit) -> dict[str, Any]:
    engine, settings = visit.engine, visit.engine.settings()
    kinds = installed_connectors(visit.home)
    chosen = kinds.get(visit.query.get("add", ""))
    return {
        "connections": [(own, _phone_code(visit.home, own)) for own in engine.connections.all()],
        "phones": [kind for kind in kinds.values() if shows_cards(kind)],
        "sources": [kind for kind in kinds.values() if not shows_cards(kind)],
        "setup": setup_of(visit, has_heard=bool(engine.review.checkup(now=visit.now).sources)),
        "chosen": chosen,
        "specs": settings_of(chosen) if chosen else {},
        "senders": [(own.name, own.may_be_urgent(settings)) for own in engine.senders.all()],
        "origin": visit.origin,
    }


def _phone_code(home: Path, stored: StoredConnection) -> tuple[str, str] | None:
    """What the phone must open, and its QR code as an image's address."""
    import segno

    kind = installed_connectors(home).get(stored.config.kind)
    if not kind or kind.phone_link is aura.Connector.phone_link:
        return None
    link = phone_link(home, stored)
    return (link, segno.make_qr(link).svg_data_uri(light="white", border=3, omitsize=True)) if link else None


def _draft(visit: Visit) -> Draft:
    given = {key.removeprefix("set-"): visit.field(key) for key in visit.form if key.startswith("set-")}
    settings = {key: value for key, value in given.items() if value}
    return Draft(visit.home, visit.field("kind"), visit.field("address"), settings, visit.field("name"))


def _review(visit: Visit) -> Said:
    return Said(" ".join(_draft(visit).terms(visit.engine)), "connect", asks_consent=True)


def _connect(visit: Visit) -> Said:
    draft = _draft(visit)
    try:
        config = asyncio.run(draft.checked(visit.form.get("secret")))
    except aura.LoginError as error:
        terms = " ".join(draft.terms(visit.engine))
        return Said(f"It needs the right secret: {error}. {terms}", "connect", is_error=True, asks_consent=True)
    visit.engine.connections.add(draft.name, config, visit.now)
    return Said(f"Connected {draft.name}.")


def _test(visit: Visit) -> Said:
    name = visit.field("name")
    for stored in visit.engine.connections.all():
        if stored.name == name:
            sent = asyncio.run(try_out(visit.home, stored))
            return Said(f"{name} works, and a notification is on its way." if sent else f"{name} works.")
    raise aura.NotFoundError("that connection has been removed")


def _disconnect(visit: Visit) -> Said:
    disconnect(visit.engine, visit.home, visit.field("name"), visit.now)
    return Said("It is removed, and its secret is erased.")


def _add_sender(visit: Visit) -> Said:
    name = visit.field("sender")
    is_urgent = "urgent" in visit.form and not name.startswith(MCP_CLIENT)  # the box is ticked from the start
    token = visit.engine.senders.add(name, urgent=is_urgent, now=visit.now)
    return Said(token, "token")


def _revoke(visit: Visit) -> Said:
    visit.engine.senders.remove(visit.field("name"), visit.now)
    return Said("Its secret no longer works.")


SCREEN = Screen(
    "/connections",
    "connections.html",
    _look,
    {
        "review": _review,
        "connect": _connect,
        "test": _test,
        "disconnect": _disconnect,
        "sender": _add_sender,
        "revoke": _revoke,
    },
)
