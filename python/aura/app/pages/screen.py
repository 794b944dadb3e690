"""What every page shares: reading a form, doing what it asks, and drawing the result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

import aura
from aura import views
from aura.app.host import Host

_NEXT_IN_DEMO = "next"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters["sender_in_words"] = views.sender_in_words


@dataclass(frozen=True)
class Visit:
    engine: aura.Engine
    now: datetime
    query: QueryParams
    form: QueryParams
    origin: str
    home: Path
    note_delivered: Callable[[str], None]

    def field(self, name: str) -> str:
        return self.form.get(name, "").strip()


@dataclass
class Said:
    """The answer to a form. With a `place` it is shown in the form of that name, and else it passes by."""

    text: str
    place: str = ""
    is_error: bool = False
    asks_consent: bool = False
    is_placed: bool = False

    def claim(self, place: str) -> bool:
        """For the templates: whether it belongs here."""
        self.is_placed |= place == self.place
        return place == self.place


@dataclass(frozen=True)
class Screen:
    """`look` gives the template's values. A form names one of `actions` in its field `do`."""

    path: str
    template: str
    look: Callable[[Visit], Mapping[str, Any]]
    actions: Mapping[str, Callable[[Visit], Said]] = field(default_factory=dict)


async def answer(host: Host, screen: Screen, request: Request) -> Response:
    is_post = request.method == "POST"
    form = QueryParams((await request.body()).decode(errors="replace") if is_post else "")
    if host.demo and form.get("do") == _NEXT_IN_DEMO:
        await host.advance_demo()
        is_post = False

    def visit() -> Visit:
        origin = f"{request.url.scheme}://{request.url.netloc}"
        return Visit(host.engine.sync, host.now(), request.query_params, form, origin, host.home, host.note_delivered)

    def draw() -> str:
        now = visit()
        values = {"path": screen.path, "query": now.query, "form": form, "now": now.now, "demo": host.demo}
        values |= screen.look(now)
        if "loops" not in values:  # the menu needs them
            values["loops"] = views.loops_of(now.engine, now=now.now)
        return _TEMPLATES.get_template(screen.template).render(values, said=said)

    said, status = Said(""), 200
    if is_post:
        try:
            said = await host.engine.do(_act, screen, visit())
        except aura.AuraError as error:
            said = Said(sentence(error), form.get("place", ""), is_error=True)
            status = 400 if isinstance(error, aura.InputError | aura.NotFoundError) else 503
        host.connections_changed.set()
        host.changed()
    return HTMLResponse(await host.engine.do(draw), status)


def sentence(cause: object) -> str:
    text = str(cause)
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def _act(screen: Screen, visit: Visit) -> Said:
    if visit.field("do") not in screen.actions:
        raise aura.InputError("this page has no such button; load it again")
    return screen.actions[visit.field("do")](visit)
