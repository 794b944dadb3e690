"""An agent's view of the engine for one call. Its writes commit together, and only if the call returns."""

import os
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar, cast

import msgspec
from msgspec import Raw, Struct

from aura._api import wire
from aura._api.errors import InputError, StoreError
from aura._api.types import Fate, Mute, NodeType
from aura._native import may_report_state

_T = TypeVar("_T")
_Data = dict[str, Any]

EdgeKind = Literal[
    "attended", "sent_to", "located_at", "paid_to", "talked_about", "felt_during", "triggered_by", "confirmed_by_user"
]
PersonState = Literal["BASELINE", "STRESSED", "RECOVERING"]
Stage = Literal["observe", "propose", "execute"]


class Node(Struct, frozen=True):
    """A node of the memory graph. `key` is unique among one agent's nodes of one type.

    Erasing a time range goes by the last two, which `recall` does not give back. `start` is when it began, if it lasts
    until `ts`. `parts` names the lists in `data` whose rows begin with a time, each with the seconds that a row covers.
    """

    type: NodeType
    key: str
    ts: datetime
    data: dict[str, Any] = {}
    start: datetime | None = None
    parts: Mapping[str, int] = {}


class View(Struct, frozen=True):
    """What all agents see at the start of a call."""

    now: datetime
    settings: dict[str, Any]
    facts: dict[str, dict[str, Raw]]
    waiting: dict[str, list[str]]
    mutes: tuple[Mute, ...]
    has_subjects: bool = False


class _Note(Struct, frozen=True):
    """Private text, and when to drop it."""

    text: str
    until: datetime


class Topic(Struct, frozen=True):
    topic: str
    source: str | None


class Changes(Struct, omit_defaults=True):
    """What one agent wrote, as the engine commits it."""

    state: dict[str, Raw] = {}
    facts: dict[str, Raw] = {}
    nodes: dict[str, Raw] = {}  # by "type:key"; null forgets one
    edges: list[tuple[str, str, str]] = []
    withdrawn: list[str] = []
    ended: list[str] = []  # withdrawn even if shown
    resolved: list[Topic] = []
    private: dict[str, _Note | None] = {}
    mutes: list[Mute] = []
    person: list[tuple[PersonState, datetime]] = []
    wake_at: datetime | None = None
    idle_until: float | None = None  # in seconds since the epoch

    def copy(self) -> "Changes":
        *collections, wake_at, idle_until = msgspec.structs.astuple(self)
        fields: list[Any] = [each.copy() for each in collections] + [wake_at, idle_until]
        return Changes(*fields)

    def remembers(self) -> bool:
        return any(node != _NULL for node in self.nodes.values())

    def since(self, earlier: "Changes") -> "Changes":
        """Without the nodes and edges that were already in `earlier`, of which this began as a copy."""
        if not earlier.nodes and not earlier.edges:
            return self
        nodes = {address: node for address, node in self.nodes.items() if earlier.nodes.get(address) is not node}
        return msgspec.structs.replace(self, nodes=nodes, edges=self.edges[len(earlier.edges) :])


NO_CHANGES = Changes()  # never written to


class NodeQuery(Struct, omit_defaults=True):
    """Which of its nodes an agent recalls."""

    type: NodeType
    key: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class _Stored(Struct, frozen=True, omit_defaults=True, gc=False):
    """A node as the engine takes it."""

    key: str
    ts: datetime
    data: object
    start: datetime | None = None
    parts: Mapping[str, int] = {}


class _Written(Struct, frozen=True):
    """A node that this call has remembered."""

    key: str
    ts: datetime
    data: Raw


class Queries(Protocol):
    """What a context may ask of the store. Answers in bytes are JSON, which a worker's host passes on unread."""

    def agent_state(self, agent: str, key: str) -> bytes | None: ...
    def private_text(self, agent: str, owner: str, key: str, now: datetime) -> str | None: ...
    def fate(self, agent: str, candidate_id: str) -> bytes: ...
    def recall(self, agent: str, query: NodeQuery) -> bytes: ...
    def keyed_hash(self, text: str) -> str: ...
    def ask_model(self, agent: str, question: bytes, limit_s: float | None, now: datetime) -> bytes: ...


_LONGEST_IDLE_S = 24 * 3600
_NULL = Raw(b"null")
# Working out a type takes longer than decoding a small value.
_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = lru_cache(maxsize=256)(msgspec.json.Decoder)


class Context:
    """Passed to `observe`, `propose`, `execute` and tools. Only the engine makes one.

    Values may be anything that msgspec writes as JSON.
    """

    def __init__(
        self,
        _agent: str,
        _settings: Mapping[str, Any],
        _zone: tzinfo,
        _view: View,
        _queries: Queries,
        _changes: Changes,
        _stage: Stage | None,
        _model_s: float | None,
        _labels: Mapping[str, str],
        /,
    ) -> None:
        self.now: datetime = _view.now.astimezone(_zone)
        """The time of this call, in the person's zone. In `observe`, go by each signal's `ts` instead."""
        self.tz: tzinfo = _zone
        self.settings: Mapping[str, Any] = _settings
        """This agent's settings, by the names in its manifest."""
        self.mutes: tuple[Mute, ...] = _view.mutes
        """The mutes that hold, and those that ended in the last day."""
        self.waiting: frozenset[str] = frozenset(_view.waiting.get(_agent, ()))
        """The ids of this agent's candidates that are held or scheduled."""
        self.has_subjects: bool = _view.has_subjects
        """Whether the person has a rule `always about` or `never about` anything."""
        self._agent = _agent
        self._view = _view
        self._queries = _queries
        self._changes = _changes
        self._labels = _labels  # of its personal adapter
        self._stage = _stage  # None in a tool
        self._model_until = None if _model_s is None else time.monotonic() + _model_s

    def load(self, key: str, type: type[_T]) -> _T | None:
        """This agent's working state under `key`, or None."""
        stored = self._changes.state.get(key) or self._queries.agent_state(self._agent, key)
        return _decode(stored, type)

    def save(self, key: str, value: object) -> None:
        """Keeps a small piece of working state; None deletes it. History belongs in nodes."""
        self._changes.state[wire.text(key)] = Raw(wire.encode(value))

    def fact(self, agent: str, name: str, type: type[_T]) -> _T | None:
        """What `agent` last published under `name`, or None."""
        own = self._changes.facts.get(name) if agent == self._agent else None
        return _decode(own or self._view.facts.get(agent, {}).get(name), type)

    def publish(self, name: str, value: object) -> None:
        """Shows a small fact to all agents, from the next call on; None takes it back."""
        self._changes.facts[wire.text(name)] = Raw(wire.encode(value))

    def keep_private(self, key: str, text: str | None, until: datetime) -> None:
        """Keeps text for a later call's `private_title` or `private_body`, in this process's memory. None drops it."""
        if not isinstance(until, datetime):
            raise InputError(f"`until` must be a datetime with a time zone, not {type(until).__name__}")
        self._changes.private[wire.text(key)] = None if text is None else _Note(wire.text(text), until)

    def private(self, key: str, agent: str | None = None) -> str | None:
        """The text kept under `key`. None once it has lapsed, and after a restart or an erasure.

        Only the built-in agents can read one another's, by naming the `agent`.
        """
        owner, key = wire.text(agent or self._agent), wire.text(key)
        if owner == self._agent and key in self._changes.private:
            note = self._changes.private[key]
            return note.text if note and self.now <= note.until else None
        return self._queries.private_text(self._agent, owner, key, self.now)

    def fate(self, candidate_id: str) -> Fate | None:
        """What has become of one of this agent's candidates. None if there is none, or it has been erased."""
        return _decode(self._queries.fate(self._agent, wire.text(candidate_id)), Fate)

    def remember(self, node: Node) -> None:
        """Adds a node, or replaces the one with the same type and key."""
        address = _address(node)
        if not isinstance(node.ts, datetime):
            raise InputError(f"a node's `ts` must be a datetime with a time zone, not {type(node.ts).__name__}")
        self._changes.nodes[address] = Raw(wire.encode(_Stored(node.key, node.ts, node.data, node.start, node.parts)))

    def forget(self, node: Node) -> None:
        """Deletes a node and its edges."""
        self._changes.nodes[_address(node)] = _NULL

    def link(self, source: Node, kind: EdgeKind, target: Node) -> None:
        """Adds an edge. It is dropped unless this agent remembers both nodes by the end of the call."""
        self._changes.edges.append((_address(source), kind, _address(target)))

    def recall(
        self, type: NodeType, *, key: str | None = None, since: datetime | None = None, until: datetime | None = None
    ) -> list[Node]:
        """This agent's nodes of one type with `ts` in [since, until), oldest first. Reads are audited."""
        found = self.recall_as(type, _Data, key=key, since=since, until=until)
        return [Node(type, key, ts.astimezone(self.tz), data) for key, ts, data in found]

    def recall_as(
        self,
        type: NodeType,
        data_type: type[_T],
        *,
        key: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[tuple[str, datetime, _T]]:
        """As `recall`, and quicker for many: each node's key, its time in UTC, and its data read as `data_type`."""
        written = self._changes.nodes
        if key is not None and since is None and until is None and (at_hand := written.get(f"{type}:{key}")):
            own = _decode(at_hand, _Written)
            return [(own.key, own.ts.astimezone(UTC), _reader(data_type).decode(own.data))] if own else []
        addresses = [f"{type}:{key}"] if key is not None else [name for name in written if name.startswith(f"{type}:")]
        stored = self._queries.recall(self._agent, NodeQuery(type, key, since, until))
        if rewritten := [written[address] for address in addresses if address in written]:
            rows = [row for row in _decode_rows(stored, Raw) if f"{type}:{row[0]}" not in written]
            for node in (_decode(each, _Written) for each in rewritten):
                if node and (since is None or node.ts >= since) and (until is None or node.ts < until):
                    rows.append((node.key, node.ts.astimezone(UTC), node.data))
            stored = wire.encode_checked(sorted(rows, key=itemgetter(1, 0)))
        return _decode_rows(stored, data_type)

    def hash(self, text: str) -> str:
        """A stand-in for a sender, keyed to this store so that phone numbers cannot be tried one by one."""
        return self._queries.keyed_hash(wire.text(text))

    def score(self, instruction: str, text: str, labels: Sequence[str]) -> dict[str, float] | None:
        """The model's odds on each label for `text`, which add up to 1.

        None if there is no model, or this call is running out of time or Closure Budget.
        """
        question = {"instruction": wire.text(instruction), "text": wire.text(text), "labels": labels}
        return cast("dict[str, float] | None", self._ask(score=question))

    def fill(self, instruction: str, text: str, shape: Mapping[str, object]) -> dict[str, Any] | None:
        """The model's values for the fields of `shape`, or None as for `score`. They fit it, but may be wrong.

        A field is a list of choices, or "string", "number", "integer" or "boolean", with "?" after it to allow null.
        """
        question = {"instruction": wire.text(instruction), "text": wire.text(text), "shape": shape}
        return cast("dict[str, Any] | None", self._ask(fill=question))

    def classify(
        self, texts: Sequence[str], adapter: str | os.PathLike[str] | None = None
    ) -> list[dict[str, float]] | None:
        """For each text, a model's chance that each of an adapter's labels holds.

        `adapter` is a folder. Without one, this agent's personal adapter answers. None as for `score`, if the agent has
        no personal adapter, or if the model that the adapter was made for is not in use.
        """
        if isinstance(texts, str):
            raise InputError("`texts` must be a list of texts; put a single one in a list")
        question = {"texts": list(map(wire.text, texts)), "adapter": adapter and str(Path(adapter).absolute())}
        answers = cast("list[dict[str, float]] | None", self._ask(classify=question))
        # A personal adapter may have been trained by a version of the agent that had other labels.
        is_outdated = adapter is None and answers and answers[0].keys() != self._labels.keys()
        return None if is_outdated else answers

    def is_wanted(self, kind: str, title: str, body: str = "", *, by_meaning: bool = True) -> bool | None:
        """What the person's rules say now of a card in these words: True for always, False for never, or else None.

        Without `by_meaning` or an embedding model, or once time or budget has run out, only the words are matched.
        """
        card = {"kind": wire.text(kind), "title": wire.text(title), "body": wire.text(body)}
        return cast("bool | None", self._ask(wanted={"card": card, "by_meaning": bool(by_meaning)}))

    def wake_at(self, when: datetime) -> None:
        """In `propose`: asks for a tick at `when`. The earliest time still to come holds until the next `propose`."""
        if self._stage != "propose":
            raise InputError("wake_at() works only in propose(); save the time, and ask for it there")
        if when is None:
            raise InputError("wake_at() needs a datetime, not None; to ask for no tick, do not call it")
        asked, earlier = wire.aware(when, "when").timestamp(), self._changes.wake_at
        if asked > self.now.timestamp() and (earlier is None or asked < earlier.timestamp()):
            self._changes.wake_at = when

    def idle(self, *times: datetime | None) -> None:
        """In `propose`: says that the passing of time gives it nothing new to do, until the next of `times`.

        If the call proposes and writes nothing, the engine may leave out the calls that follow. It asks again at that
        time, at the `wake_at` time or at midnight, and as soon as anything changes that the call could have seen: state
        that it loaded, a fact, a setting, a mute or a waiting candidate. Unlike `wake_at`, this asks for no tick.
        """
        if self._stage != "propose":
            raise InputError("idle() works only in propose()")
        now, earlier = self.now.timestamp(), self._changes.idle_until
        coming = (at for each in times if each is not None and (at := wire.aware(each, "times").timestamp()) >= now)
        self._changes.idle_until = min([now + _LONGEST_IDLE_S if earlier is None else earlier, *coming])

    def withdraw(self, candidate_id: str, *, shown: bool = False) -> None:
        """Takes back a held or scheduled candidate whose reason no longer holds. With `shown`, its card ends too."""
        if shown:
            self._changes.ended.append(wire.text(candidate_id))
        elif candidate_id in self.waiting:
            self._changes.withdrawn.append(candidate_id)

    def resolve(self, topic: str, *, source: str | None = None) -> None:
        """Says that one of this agent's topics is over: what waits is withdrawn, and its cards end."""
        self._changes.resolved.append(Topic(wire.text(topic), wire.optional_text(source)))

    def mute(self, app: str, channel: str, until: datetime) -> None:
        """In `execute`: tells the host to suppress a channel from now until `until`."""
        if self._stage != "execute":
            raise InputError("a channel can be muted only in execute(), once the person has confirmed")
        if not isinstance(until, datetime):
            raise InputError(f"`until` must be a datetime with a time zone, not {type(until).__name__}")
        self._changes.mutes.append(Mute(app=wire.text(app), channel=wire.text(channel), start=self.now, end=until))

    def report_state(self, state: PersonState, since: datetime) -> None:
        """For the wellness agent alone: says that the person entered `state`."""
        if not may_report_state(self._agent):
            raise InputError("only the wellness agent may call report_state(); publish() a fact instead")
        self._changes.person.append((state, since))

    def _ask(self, **question: object) -> object:
        limit_s = None if self._model_until is None else self._model_until - time.monotonic()
        return msgspec.json.decode(self._queries.ask_model(self._agent, wire.encode(question), limit_s, self.now))


def is_from_store(error: BaseException) -> bool:
    """Whether a context's query raised it, and not the agent's own code."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return isinstance(error, StoreError) and any(frame.f_globals is globals() for frame in frames)


def _address(node: Node) -> str:
    if not isinstance(node, Node):
        raise InputError(f"expected an aura.Node, not {type(node).__name__}")
    key = node.key
    if not (isinstance(key, str) and key):  # a signal's `id` may be None, and all such nodes would replace one another
        raise InputError(f"a node's `key` must be text, not {'empty' if isinstance(key, str) else type(key).__name__}")
    return f"{node.type}:{key}"


def _decode(stored: Raw | bytes | None, type: type[_T]) -> _T | None:
    if stored is None or (len(stored) == len(_NULL) and bytes(stored) == b"null"):
        return None
    return _reader(type).decode(stored)


def _reader(type: type[_T]) -> msgspec.json.Decoder[_T]:
    try:
        return _decoder(type)
    except TypeError:  # a type need not be hashable
        return msgspec.json.Decoder(type)


def _decode_rows(stored: bytes, data_type: Any) -> list[tuple[str, datetime, Any]]:
    return _decode(stored, list[tuple[str, datetime, data_type]]) or []
