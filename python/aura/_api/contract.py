"""What a plugin provides: agents, readers, sources and surfaces, through hooks."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal, ParamSpec, Protocol, TypeVar

from msgspec import Struct

from aura._api.batches import RawSignal
from aura._api.context import Context
from aura._api.errors import InputError
from aura._api.signals import Signal
from aura._api.training import ModelKind
from aura._api.types import (
    Action,
    Budget,
    Candidate,
    Card,
    CardUpdate,
    Decision,
    Event,
    Imported,
    Ingested,
    Tap,
    TapAction,
)

API_VERSION = 1

_P = ParamSpec("_P")
_T = TypeVar("_T")

Sensitivity = Literal["channel", "sender", "location", "health", "text", "account", "balance", "money"]


class Setting(Struct, frozen=True):
    """One of an agent's settings. Its type is that of its default, and text must match all of `pattern`."""

    default: bool | int | float | str
    help: str
    low: float | None = None
    high: float | None = None
    pattern: str | None = None


class Trainable(Struct, frozen=True, kw_only=True):
    """What an agent's personal adapter learns. `labels` has, for each, the words in which the person is offered it.

    `start` is the folder of an adapter that the agent ships, with the same labels: the first personal one goes on from
    it, and must beat it. `tapped` is the label that Useful sets on a card's message, and Dismiss clears. With
    `model="language"` the language model is trained, and is asked whether each label's words are true of a text.
    """

    labels: Mapping[str, str]
    model: ModelKind = "encoder"
    start: str | None = None
    tapped: str | None = None
    epochs: int = 1
    learning_rate: float = 0.002


class Example(Struct, frozen=True):
    """A text with, for each label that is known, whether it holds or the chance that it does.

    `ts` and `signal_id` are those of the signal that it was drawn from, and `sender` is the key of its sender's Person
    node. It is left out if the person has since erased that node. A general example has none of the three.
    """

    text: str
    labels: Mapping[str, bool | float]
    ts: datetime | None = None
    signal_id: str | None = None
    sender: str | None = None


class Manifest(Struct, frozen=True, kw_only=True):
    """What an agent is and needs.

    `signals` are the event types that it gets, and `kinds` the candidates that it may propose. Each of `tools`
    names a method, whose annotations type its arguments; a parameter called `ctx` gets a `Context`. `sensitive`
    says which of its candidates' facts are personal, and how. `learns` names the kinds whose values it learns for
    itself; the person lists and resets that through its tools `lessons` and `reset_lessons`. With `trainable`, it
    can have a personal adapter.
    """

    name: str
    api_version: int = API_VERSION
    signals: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    settings: Mapping[str, Setting] = {}
    sensitive: Mapping[str, Sensitivity] = {}
    learns: tuple[str, ...] = ()
    trainable: Trainable | None = None


class Agent(Protocol):
    """Turns signals into facts, and facts into candidates. It keeps nothing on itself: a restart loses that.

    An agent whose candidates act also has `execute(action, ctx)`. If running one twice does no harm, name it in
    an `idempotent` attribute, and it is retried after a crash.

    One that is `trainable` also has `examples(signals, ctx)`, which labels the person's history, and
    `general_examples()`, on which a personal adapter may not get worse. Both return `Example`s.
    """

    @property
    def manifest(self) -> Manifest: ...

    def observe(self, signals: Sequence[Signal], ctx: Context) -> None:
        """Draws facts from new signals, which come in time order and are not kept."""

    def propose(self, ctx: Context) -> Iterable[Candidate]:
        """Returns what is worth showing now, with every agent's facts in view."""


COLUMN_ROLES = (
    "date", "time", "amount", "debit", "credit", "direction", "out", "payee", "payer", "currency", "balance", "account",
    "status",
)  # fmt: skip


class ReadOptions(Struct, frozen=True, kw_only=True):
    """`tz` is for times that the file gives without a zone.

    `start` and `end` select from [start, end): signals by `ts`, calendar events by when they occur. Without an
    `end`, a series that never ends is read up to `horizon`. `currency` is for amounts that name none, and `me`
    holds the person's own names and addresses, which tell what they sent from what they got. `cancellations` asks
    also for calendar events that were called off, so that they replace what an earlier import stored.

    `columns` names a bank statement's columns by heading or by number from 1, as in {"date": "Tag", "amount": 3}, and
    `sign` says how it writes money spent. Both are remembered for that layout, until `columns` is {}. With
    `only_if_unclear`, they apply only to a statement that cannot be read without them.
    """

    tz: tzinfo
    start: datetime | None = None
    end: datetime | None = None
    horizon: datetime | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    currency: str | None = None
    me: tuple[str, ...] = ()
    cancellations: bool = False
    columns: Mapping[str, str | int] | None = None
    sign: Literal["debits-negative", "debits-positive"] | None = None
    only_if_unclear: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.tz, tzinfo):
            raise InputError("`tz` must be a tzinfo, such as engine.tz or ZoneInfo('Asia/Kolkata')")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise InputError("`date_order` must be dmy, mdy or ymd")
        if self.sign not in (None, "debits-negative", "debits-positive"):
            raise InputError("`sign` must be debits-negative or debits-positive")
        if not isinstance(self.columns, Mapping | None):
            raise InputError('`columns` must be a mapping, such as {"date": "Booked", "amount": 3}')
        for role, column in (self.columns or {}).items():
            if role not in COLUMN_ROLES:
                raise InputError(f"`columns` cannot name {role!r}; it takes {', '.join(COLUMN_ROLES)}")
            if type(column) not in (str, int):
                raise InputError(f"`columns` must give {role} as a heading or a number")


class Unreadable(Struct, frozen=True):
    """A record that a reader left out: `where` is such as "line 12". Neither field quotes a person's text.

    `is_error` marks a fault that the person can mend or that cuts the file short, and makes a command exit 2.
    `is_cut` says that a calendar breaks off there, so that the events which it lacks are not taken to be deleted.
    """

    where: str
    reason: str
    is_error: bool = False
    is_cut: bool = False


class CalendarListing(Struct, frozen=True):
    """The ids of a file's events. Unless it `is_whole`, it is no calendar or was not read to its end."""

    ids: frozenset[str] = frozenset()
    is_whole: bool = False


class File(Protocol):
    """A file or folder, on disk or inside a zip. A zip is a folder, and a pipe has no name.

    In a test, a `pathlib.Path` serves as one.
    """

    @property
    def name(self) -> str: ...

    @property
    def parent(self) -> "File": ...

    def is_dir(self) -> bool: ...

    def iterdir(self) -> Iterator["File"]: ...

    def open(self, mode: Literal["rb"], /) -> IO[bytes]:
        """A new stream from the start. Seeking may be slow."""


class Reader(Protocol):
    """Reads one kind of export.

    It may also declare `zone(path)`, the zone that a file names or None; `times_with_offsets(path)`, from which a zone
    is guessed; `expands_series = True`, if it yields a calendar's occurrences; and `checks_signals = True`, if it
    builds its signals only from values that it has checked and bounded. A reader of tables may have `in_home(home)`,
    which gives a reader that keeps the person's answers there, and `explain(path, head, is_named=)`, which says what is
    missing from a file that it would read with `ReadOptions.columns`.
    """

    @property
    def name(self) -> str: ...

    def recognises(self, path: File, head: bytes) -> bool:
        """Tells by content, given the first 64 KiB. A folder or zip has an empty `head`; claim one to read it whole."""

    def read(self, path: File, options: ReadOptions) -> Iterator[Signal | Unreadable]:
        """Raises `InputError` only if the file as a whole cannot be read."""


class ServiceEngine(Protocol):
    """The calls of `aura.aio.AsyncEngine`, which is what a source or a surface is given."""

    @property
    def sync(self) -> Any:
        """The `aura.Engine`, for use through `do`."""

    async def do(self, call: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T: ...
    async def offer(self, candidate: Candidate | Mapping[str, Any], *, now: datetime | None = None) -> Decision: ...
    async def ingest(self, signals: RawSignal | Iterable[RawSignal], *, now: datetime | None = None) -> Ingested: ...
    async def import_files(
        self, paths: Iterable[str | PathLike[str]], options: ReadOptions | None = None, *, now: datetime | None = None
    ) -> Imported: ...
    async def resolve(self, topic: str, *, source: str | None = None, now: datetime | None = None) -> bool: ...
    async def withdraw(self, candidate_id: str, *, now: datetime | None = None) -> bool: ...
    async def pending(self, *, now: datetime | None = None) -> list[Card]: ...
    async def ack(self, card_id: str, *, now: datetime | None = None) -> None: ...
    async def delivery_failed(self, card_id: str, *, now: datetime | None = None) -> None: ...
    async def tap(self, card_id: str, action: TapAction, *, now: datetime | None = None) -> Tap: ...
    async def budget(self, *, now: datetime | None = None) -> Budget: ...
    async def trace(self, trace_id: str, *, now: datetime | None = None) -> dict[str, Any]: ...
    def on_event(self, callback: Callable[[Event], object]) -> None: ...
    def on_action(self, name: str, handler: Callable[[Action], object], *, idempotent: bool = False) -> None: ...


class ServiceHost(Protocol):
    """`aura serve`, as its sources and surfaces see it.

    Whatever puts a card before the person acknowledges it. One that nothing acknowledges gives its token back.
    """

    @property
    def engine(self) -> ServiceEngine: ...

    @property
    def home(self) -> Path: ...

    @property
    def read_options(self) -> ReadOptions: ...

    def now(self) -> datetime:
        """The time to pass to the engine, since a demo has a clock of its own."""

    def cards(self) -> AsyncIterator[Card]:
        """The cards that wait to be shown, then each new one, whichever process raised it, until the server stops."""

    def only_printed(self, card: Card) -> bool:
        """Whether another process raised it, and no page, connection or client of this server has delivered it.

        If so, an acknowledgement may mean only that a script printed it.
        """

    def updates(self) -> AsyncIterator[CardUpdate]:
        """Each card that changes or is over from now on, whichever process did that. It ends when the server stops."""

    def changes(self) -> AsyncIterator[None]:
        """Yields at once, and then whenever something has changed since. It ends when the server stops."""

    def changed(self) -> None:
        """Wakes `changes`. Cards, taps, silences, a new day and other processes' writes do so by themselves."""


class Service(Protocol):
    """A source or a surface. It runs on the server's loop until it is cancelled, and is run again if it raises.

    It may also have an async `catch_up(host, argument)`, for what must be known before the server's first decision.
    """

    @property
    def name(self) -> str: ...

    async def run(self, host: ServiceHost, argument: str | None) -> None:
        """`argument` is what follows the = in `--source NAME=ARGUMENT` or `--surface NAME=ARGUMENT`."""
