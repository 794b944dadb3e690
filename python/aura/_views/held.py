"""What was held back: best first, each topic once, and grouped by who sent it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct, structs

from aura._api.review import HeldRecord
from aura._views.links import link_of
from aura._views.names import sender_in_words
from aura._views.reasons import reason_in_words

_FAIR_SHARE = 8  # of the list, before any source gets more
_SHOWN_OF_GROUP = 2
# These reasons alone would not explain why something urgent waits.
_PASSED_BY_URGENT = {"silence_budget_exhausted", "daily_cap", "window_cap", "cooldown", "dnd", "recovering", "night"}


class Held(Struct, frozen=True, kw_only=True):
    """A candidate that has not reached the person. `trace_id` is None if no decision has weighed it.

    `link` is its `url` if that is safe to click. `count` is how often its topic came, and `over` says that it was
    resolved or withdrawn. `missed` says that the person wanted it.
    """

    candidate_id: str
    trace_id: str | None
    ts: datetime
    agent: str
    kind: str
    title: str
    status: str
    sender: str = ""
    body: str = ""
    url: str | None = None
    link: str | None = None
    urgent: bool = False
    count: int = 1
    over: bool = False
    missed: bool = False


class HeldGroup(Struct, frozen=True):
    """One sender's items. Its best, and all that are urgent, come `first`; the `rest` can be folded away."""

    sender: str
    first: tuple[Held, ...]
    rest: tuple[Held, ...]


def held_of(records: Iterable[HeldRecord]) -> list[Held]:
    """`records` are best first. The best of each topic stands for the others."""
    topics: dict[object, Held] = {}
    # A later candidate of an episode has counted the earlier ones, so each episode adds only its highest count.
    episodes: dict[object, dict[datetime, int]] = {}
    for record in records:
        topic = (record.agent, record.source, record.topic or record.title)
        if topic not in topics:
            topics[topic], episodes[topic] = _held(record), {}
        episodes[topic][record.since] = max(episodes[topic].get(record.since, 0), record.count)
    return [structs.replace(item, count=sum(episodes[topic].values())) for topic, item in topics.items()]


def fair_choice(items: Sequence[Held], most: int) -> list[Held]:
    """The best `most`, in their order, such that one noisy sender does not crowd out the others."""
    taken, places = Counter[str](), []
    for place, item in enumerate(items):
        taken[item.sender] += 1
        places.append((taken[item.sender] > _FAIR_SHARE and not item.urgent, place))
    return [items[place] for place in sorted(place for _, place in sorted(places)[:most])]


def groups_of(items: Sequence[Held]) -> tuple[HeldGroup, ...]:
    """In the order of their best items."""
    senders: dict[str, list[Held]] = {}
    for item in items:
        senders.setdefault(item.sender, []).append(item)
    return tuple(_group(sender, own) for sender, own in senders.items())


def _group(sender: str, items: list[Held]) -> HeldGroup:
    shown = max(_SHOWN_OF_GROUP, sum(item.urgent for item in items))
    shown += len(items) == shown + 1  # a fold takes as much room as one item
    return HeldGroup(sender, tuple(items[:shown]), tuple(items[shown:]))


def _held(record: HeldRecord) -> Held:
    return Held(
        candidate_id=record.candidate_id,
        trace_id=record.trace_id,
        ts=record.ts,
        agent=record.agent,
        kind=record.kind,
        title=record.title,
        status=_status(record),
        sender=sender_in_words(record.agent, record.source),
        body=record.body,
        url=record.url,
        link=link_of(record.url),
        urgent=record.urgent and not record.over,
        count=record.count,
        over=record.over,
        missed=record.missed,
    )


def _status(record: HeldRecord) -> str:
    if record.over:
        return "It no longer needs you"
    if record.state == "shadowed":
        return "Shadow mode kept it from you"
    why = reason_in_words(record.reason_code, record.rule)
    if record.urgent and record.reason_code in _PASSED_BY_URGENT:
        why = f"no urgent card was left for it, and {why}"
    return f"{'Held' if record.state == 'held' else 'Not shown'}: {why}"
