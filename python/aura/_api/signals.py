"""Signals: what hosts tell the engine. `schemas/event.v1.json` describes the same shapes as JSON."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, tzinfo
from decimal import Decimal
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, cast

import msgspec
from msgspec import Meta, Struct

from aura._api import limits, wire
from aura._api.errors import InputError
from aura._api.times import as_time, parse_iso
from aura._api.types import Candidate, Priority, Surface
from aura._api.zones import in_zone
from aura._native import check_candidate

if TYPE_CHECKING:
    _DayOrTime = datetime | date
else:
    _DayOrTime = Any  # msgspec has no union of two types that are both written as strings

_Minutes = Annotated[float, Meta(ge=0, le=7 * 24 * 60)]
_Alarms = Annotated[tuple[Annotated[float, Meta(ge=-56 * 24 * 60, le=56 * 24 * 60)], ...], Meta(max_length=10)]
_Name = Annotated[str, Meta(min_length=1)]
_TIME_FIELDS = ("ts", "start", "end", "expires", "deliver_at", "series_from", "series_to")
_DAY_FIELDS = ("start", "end")
_NOT_IDENTITY = {"links", "json_ld", "seen"}  # a mail is the same mail with or without these
_MONEY_MAGNITUDES = range(-30, 18)
YEARS = range(1900, 9000)


class Signal(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """The base of all signals. A `ts` without an offset is in the store's zone."""

    ts: datetime
    id: str | None = None

    @property
    def type(self) -> str:
        return _tag_of(self.__class__)


@cache
def _tag_of(shape: type[Signal]) -> str:
    return str(shape.__struct_config__.tag)


class Notification(Signal, frozen=True, kw_only=True, tag="notification"):
    """`outgoing` marks a message that the person sent; its `sender` is then whom it went to."""

    app: str
    sender: str
    text: str
    channel: str | None = None
    outgoing: bool = False


class MailLink(Struct, frozen=True, omit_defaults=True):
    """A link in a mail, and the words that it is shown as. The sender chose both, so they need not agree."""

    url: str
    text: str = ""


class Email(Signal, frozen=True, kw_only=True, tag="email"):
    """`bulk` marks mail whose headers say that a list or a machine sent it, and `outgoing` the person's own.

    `json_ld` holds the schema.org objects that the sender put in its HTML, such as a booking or a parcel.
    One that is `seen` is no news to the person: it teaches as any other does, and raises no card.
    """

    sender: str
    subject: str
    text: str
    thread: str | None = None
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    bulk: bool = False
    outgoing: bool = False
    links: tuple[MailLink, ...] = ()
    json_ld: tuple[dict[str, Any], ...] = ()
    seen: bool | None = None


class Sms(Signal, frozen=True, kw_only=True, tag="sms"):
    """`live_id` marks a backup's record, which counts once with the message that came live. It is a forwarder's id.

    `unstamped` says that `ts` is only when it was posted, which may be hours after it came.
    """

    sender: str
    text: str
    live_id: str | None = None
    unstamped: bool | None = None


class CalendarEvent(Signal, frozen=True, kw_only=True, tag="calendar"):
    """`ts` is when it became known, and the same `id` again updates it. An all-day event has dates.

    `revision` orders versions in place of `ts`, and a higher one replaces all that is held of its `series`: if only
    part of that was read, what lies from `series_from` until `series_to`. `alarms_min` are the minutes before its start
    at which its own alarms ring.
    """

    id: _Name
    title: str
    start: _DayOrTime
    end: _DayOrTime | None = None
    location: str | None = None
    travel_min: _Minutes | None = None
    buffer_min: _Minutes | None = None
    cancelled: bool = False
    declined: bool = False
    free: bool = False
    online: bool = False
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None
    series: str | None = None
    revision: Annotated[int, Meta(ge=0, le=2**53)] | None = None
    series_from: datetime | None = None
    series_to: datetime | None = None
    alarms_min: _Alarms | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.start, date) or not isinstance(self.end, date | None):
            raise InputError("`start` and `end` must be dates or times")
        if self.end is not None and isinstance(self.start, datetime) != isinstance(self.end, datetime):
            raise InputError("`start` and `end` must both be dates or both be times")


class Health(Signal, frozen=True, kw_only=True, tag="health"):
    """One reading. There is one `sleep_min` for each sleep, stamped at waking."""

    metric: Literal["rmssd_ms", "sdnn_ms", "heart_rate_bpm", "steps", "sleep_min"]
    value: float

    def __post_init__(self) -> None:
        _check_reading(self.value)


class Usage(Signal, frozen=True, kw_only=True, tag="usage"):
    metric: Literal["app_switches_per_min", "typing_entropy", "screen_on_min", "dismiss_rate"]
    value: float

    def __post_init__(self) -> None:
        _check_reading(self.value)


class Device(Signal, frozen=True, kw_only=True, tag="device"):
    """A `dnd_on` ends by itself at `expires`, so that a phone which is not heard from again cannot silence Aura."""

    event: Literal["unlock", "lock", "dnd_on", "dnd_off"]
    expires: datetime | None = None


class Transaction(Signal, frozen=True, kw_only=True, tag="transaction"):
    """A payment that is already parsed, as from a statement."""

    amount: Decimal
    currency: _Name
    direction: Literal["debit", "credit"]
    payee: str | None = None
    account_last4: str | None = None
    balance: Decimal | None = None

    def __post_init__(self) -> None:
        for name, figure in (("amount", self.amount), ("balance", self.balance)):
            if isinstance(figure, Decimal) and not (figure.is_finite() and figure.adjusted() in _MONEY_MAGNITUDES):
                raise InputError(f"`{name}` must be a finite number of at most 18 digits before the point")
        if isinstance(self.amount, Decimal) and self.amount < 0:
            raise InputError("`amount` must be 0 or more; `direction` gives the sign")


class Custom(Signal, frozen=True, kw_only=True, tag="custom"):
    """For third-party agents."""

    name: _Name
    data: Any


class Proposal(Signal, frozen=True, kw_only=True, tag="candidate"):
    """The host's own candidate, sent as a signal. It competes at the next tick."""

    kind: str
    title: str
    value: float | None = None
    priority: Priority | None = None
    source: str | None = None
    body: str | None = None
    private_title: str | None = None
    private_body: str | None = None
    expires: datetime | None = None
    surface: Surface = "PHONE_CARD"
    group: str | None = None
    deliver_at: datetime | None = None
    topic: str | None = None
    url: str | None = None
    tags: tuple[str, ...] | None = None


class Resolve(Signal, frozen=True, kw_only=True, tag="resolve"):
    """Says that one of the host's topics is over, as `Engine.resolve` does."""

    topic: _Name
    source: _Name | None = None


def steers_engine(signal: Signal) -> bool:
    """Whether it is for the engine itself, and so makes no sense as history."""
    return type(signal) in (Proposal, Resolve) or (type(signal) is Device and signal.event in ("dnd_on", "dnd_off"))


def candidate_of(proposal: Proposal) -> Candidate:
    fields = msgspec.structs.asdict(proposal)
    del fields["ts"]
    fields["tags"] = proposal.tags or ()
    return Candidate(**fields)


SIGNAL_TYPES: Mapping[str, type[Signal]] = {
    _tag_of(shape): shape
    for shape in (
        Notification,
        Email,
        Sms,
        CalendarEvent,
        Health,
        Usage,
        Device,
        Transaction,
        Custom,
        Proposal,
        Resolve,
    )
}

TYPE_NAMES: Mapping[type[Signal], str] = {shape: name for name, shape in SIGNAL_TYPES.items()}

# The types whose only time is `ts`, and whose fields each have one spelling.
_PLAIN = frozenset((Notification, Email, Sms, Health, Usage))

_encode_in_order = msgspec.json.Encoder(order="deterministic").encode

_S = TypeVar("_S", bound=Signal)

_MOST_WARNINGS = 20
_warned_of: set[tuple[str, object]] = set()
_log = logging.getLogger("aura")


def parse_signal(raw: object, zone: tzinfo, types: Mapping[str, type[_S]]) -> _S:
    """Checks a signal or its JSON form. Times without an offset are read in `zone`; others keep theirs."""
    if isinstance(raw, Signal):
        raw = {"type": raw.type, **msgspec.structs.asdict(raw)}
    if not isinstance(raw, Mapping):
        raise InputError("an event must be an object with `type` and `ts`")
    name = raw.get("type")
    if not isinstance(name, str) or name not in types:
        found = f"unknown event type {name[:40]!r}" if isinstance(name, str) else "the event has no `type`"
        raise InputError(f"{found}; use one of {', '.join(types)}")
    fields = {key: raw[key] for key in types[name].__struct_fields__ if key in raw}
    if len(raw) > len(fields) + 1:
        _warn_of_unknown_fields(name, raw.keys() - fields.keys() - {"type"}, types[name])
    if isinstance(links := fields.get("links"), list | tuple):  # as dicts, since msgspec checks no struct's fields
        fields["links"] = [msgspec.structs.asdict(link) if type(link) is MailLink else link for link in links]
    limits.check_event(fields)
    fields = {key: _tidy(key, value, zone) for key, value in fields.items()}
    try:
        signal = msgspec.convert(fields, types[name])
    except msgspec.ValidationError as error:
        raise InputError(f"bad {name} event: {wire.explain(error)}") from None
    if isinstance(signal, Proposal):
        if raw.get("action") is not None:  # dropping it would show the card without asking for consent
            raise InputError("bad candidate event: it cannot have an `action`; offer the candidate instead")
        check_candidate(wire.encode(candidate_of(signal)))
    elif isinstance(signal, Custom):
        # As plain JSON values, so that it is the same here, in a worker process and when it is sent again.
        return cast(_S, msgspec.structs.replace(signal, data=msgspec.json.decode(wire.encode(signal.data))))
    elif isinstance(signal, CalendarEvent) and signal.end is not None and _is_before(signal.end, signal.start):
        raise InputError("bad calendar event: `end` is before `start`")
    return signal


def _warn_of_unknown_fields(name: str, unknown: Iterable[object], shape: type[Signal]) -> None:
    """Such a field is ignored, but may be a slip. Each is named once, and only if it looks like a field's name."""
    for field in unknown:
        is_name = isinstance(field, str) and field.isascii() and field.isidentifier() and len(field) <= 40
        if is_name and len(_warned_of) < _MOST_WARNINGS and (name, field) not in _warned_of:
            from difflib import get_close_matches

            _warned_of.add((name, field))
            meant = "".join(
                f" Did you mean `{own}`?" for own in get_close_matches(str(field), shape.__struct_fields__, 1)
            )
            _log.warning("A %s event has the unknown field `%s`, which is ignored.%s", name, field, meant)


def parse_candidate(raw: Mapping[str, Any], zone: tzinfo) -> Candidate:
    """From its JSON form, whose times, id and text are read as an event's are. A null is a field left out."""
    if unknown := raw.keys() - {*Candidate.__struct_fields__, "type", "ts"}:  # a `candidate` event may be sent as it is
        name = min(map(str, unknown))[:40]
        raise InputError(f"bad candidate: unknown field {name!r}; there are {', '.join(Candidate.__struct_fields__)}")
    fields = {key: _tidy(key, raw[key], zone) for key in Candidate.__struct_fields__ if raw.get(key) is not None}
    try:
        return msgspec.convert(fields, Candidate)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"bad candidate: {wire.explain(error)}") from None


def localised(signal: Signal, zone: tzinfo) -> Signal:
    if type(signal) in _PLAIN:
        return signal if signal.ts.tzinfo is zone else msgspec.structs.replace(signal, ts=signal.ts.astimezone(zone))
    times = {name: value for name in _TIME_FIELDS if isinstance(value := getattr(signal, name, None), datetime)}
    return msgspec.structs.replace(signal, **{name: value.astimezone(zone) for name, value in times.items()})


def goes_by_id(signal: Signal) -> bool:
    """Many senders write an unset `id` as "". That of an event or a candidate names it, not one version of it."""
    return bool(signal.id) and not isinstance(signal, CalendarEvent | Proposal)


def event_id(signal: Signal) -> str | None:
    return signal.id if type(signal) is CalendarEvent else None


def shows_waking(signal: Signal) -> bool:
    """Whether the person was at their phone for it."""
    return signal.event == "unlock" if type(signal) is Device else getattr(signal, "outgoing", False)


def is_new_message(signal: Signal) -> bool:
    """Whether it is a mail, chat message or SMS that a phone would have announced."""
    if type(signal) is Email:
        return not (signal.outgoing or signal.seen)
    return type(signal) is Sms or (type(signal) is Notification and not signal.outgoing)


def identity(signal: Signal) -> bytes:
    """Equal for two arrivals of one event. Stores hold its hash, so a field that is added must default to None."""
    name, content_type, fields_of = _content_of(type(signal))
    if goes_by_id(signal):
        return _encode_in_order((name, signal.id))
    fields = fields_of(signal)
    content = content_type(*fields) if type(signal) in _PLAIN else content_type(*map(_canonical, fields))
    content.ts = signal.ts.timestamp()
    return _encode_in_order((name, content))


def sms_fields(signal: Signal) -> tuple[str, str, bool, bytes | None] | None:
    """What an SMS is matched with its copy by: sender, text, `unstamped` and a backup's live identity."""
    if type(signal) is not Sms:
        return None
    live = identity(msgspec.structs.replace(signal, id=signal.live_id)) if signal.live_id else None
    return signal.sender, signal.text, bool(signal.unstamped), live


@cache
def _content_of(shape: type[Signal]) -> tuple[str, Any, Callable[[Signal], tuple[object, ...]]]:
    """Its name, a struct that writes its fields in order of name and without those that are None, and their getter."""
    names = sorted({*shape.__struct_fields__} - _NOT_IDENTITY)
    content_type = msgspec.defstruct("Content", [(name, Any, None) for name in names], omit_defaults=True, gc=False)
    return _tag_of(shape), content_type, attrgetter(*names)


def _canonical(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return value.normalize() if isinstance(value, Decimal) else value


def _is_before(one: date, other: date) -> bool:
    """Times in one zone compare by the wall clock, which repeats an hour each autumn."""
    if isinstance(one, datetime) and isinstance(other, datetime):
        return one.timestamp() < other.timestamp()
    return one < other


def _check_reading(value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise InputError("`value` must be a finite number, 0 or more")


def _tidy(field: str, value: object, zone: tzinfo) -> object:
    if field in _TIME_FIELDS and value is not None:
        return _time(field, value, zone)
    if field == "id" and type(value) is int:
        return str(value)
    if field in _NOT_IDENTITY and value:  # as plain JSON values, so that it is the same in a worker process
        return msgspec.json.decode(wire.encode(value))
    return wire.text(value) if isinstance(value, str) else value


def _time(field: str, value: object, zone: tzinfo) -> date:
    if isinstance(value, str) and (value := parse_iso(value)) and field not in _DAY_FIELDS:
        value = as_time(value)
    if not isinstance(value, date):
        raise InputError(f"`{field}` must be an ISO 8601 time, such as 2026-05-07T07:45:00+05:30")
    if value.year not in YEARS:
        raise InputError(f"`{field}` must be a time in the years {YEARS[0]} to {YEARS[-1]}")
    return in_zone(value, zone) if isinstance(value, datetime) and value.tzinfo is None else value
