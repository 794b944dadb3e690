"""From what any protocol says to candidates and resolves, committed before the sender is answered."""

import re
import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from starlette.requests import Request

import aura
from aura import Priority, limits
from aura.app.host import Host
from aura.app.senders.bursts import Bursts

# These are shorter than the core allows. A title should fit a notification, and a topic must match those on record.
_TITLE, _TOPIC = 200, 900
_WORD, _DIGIT = re.compile(r"\w+"), re.compile(r"\d")
_KIND_JOINT = ":"
_NOT_IN_KIND = re.compile(f"[^A-Za-z0-9{re.escape(limits.KIND_MARKS.replace(_KIND_JOINT, ''))}]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Senders fill these in when the person gave no title, and they say nothing of the message.
_STOCK_TITLES = {"home assistant", "apprise notification", "apprise notifications", "uptime-kuma", "notification"}


class Alert(Struct, kw_only=True):
    """One thing that a sender says. `rule` names its sort and `channel` where it was posted, if the protocol can."""

    title: str = ""
    body: str = ""
    priority: Priority = "normal"
    topic: str | None = None
    group: str | None = None
    url: str | None = None
    tags: Sequence[str] = ()
    rule: str | None = None
    channel: str = ""
    deliver_at: datetime | None = None
    is_resolved: bool = False


class Intake:
    """What is too long is cut short and not refused, since a sender seldom reads an error."""

    def __init__(self, host: Host) -> None:
        self.now = host.now
        self._host = host
        self._bursts = Bursts()

    async def take(self, request: Request, alerts: Iterable[Alert], source: str) -> None:
        """`source` is for a sender that has no name of its own."""
        source = request.scope["caller"].name or source
        await self._host.engine.submit([self._submission(alert, source) for alert in alerts], now=self.now())
        self._host.changed()

    def _submission(self, alert: Alert, source: str) -> aura.Candidate | aura.Resolve:
        title, body = _worded(alert, source)
        topic = _unique(_valid(alert.topic or ""), _TOPIC) or _topic(title, body, alert.channel)
        if alert.is_resolved and (topic or title):
            self._bursts.end(source)
            return aura.Resolve(ts=self.now(), topic=topic or title, source=source)
        if not title:
            raise aura.InputError("it has neither a title nor a message")
        url = _valid(alert.url or "").strip()
        group = alert.group and _unique(_valid(f"{source} {alert.group}"), _TOPIC)
        tags = [_cut(_valid(tag).strip(), limits.MAX_TAG_CHARS) for tag in alert.tags if tag.strip()]
        return aura.Candidate(
            kind=_kind(source, alert.rule),
            title=title,
            body=body or None,
            priority=alert.priority,
            source=source,
            topic=topic or None,
            group=group or (None if alert.deliver_at else self._bursts.group_of(source, alert.priority, self.now())),
            url=url if limits.is_link(url) else None,
            tags=tags[: limits.MAX_TAGS],
            deliver_at=alert.deliver_at,
        )


def _worded(alert: Alert, source: str) -> tuple[str, str]:
    """The title and the body. Without a title of its own, the message's first line is one."""
    most = limits.MAX_BODY_CHARS
    title, body = " ".join(_valid(alert.title[:most]).split()), _valid(alert.body[: 2 * most]).strip()
    if body and (not title or title.lower() in _STOCK_TITLES or title.lower() == source.lower()):
        first, _, rest = body.partition("\n")
        title = " ".join(first.split())
        body = rest.strip() if len(title) <= _TITLE else body
    return _cut(title, _TITLE), _cut(body, most)


def _topic(title: str, body: str, channel: str) -> str:
    """For an alert with no identity. Many senders have one title for all, and a repeat differs only in its numbers."""
    gist = " ".join(word for word in _WORD.findall(body.casefold()) if not _DIGIT.search(word))
    return f"{title.casefold()} #{_checksum(f'{channel} {gist}')}" if title and (gist or channel) else ""


def _kind(source: str, rule: str | None) -> str:
    """Each sender has its own, since cooldowns, snoozes and the person's rules go by kind."""
    return _unique(_KIND_JOINT.join(["ALERT", *map(_in_kind, filter(None, (source, rule)))]), limits.MAX_KIND_CHARS)


def _in_kind(name: str) -> str:
    plain = _NOT_IN_KIND.sub("_", name)
    return plain if name.isascii() else f"{plain}-{_checksum(name)}"


def _unique(name: str, most: int) -> str:
    """Shortens a name, and keeps it apart from others that begin alike."""
    return name.strip() if len(name) <= most else f"{name[: most - 9]}-{_checksum(name)}"


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _valid(text: str) -> str:
    """A sender that cuts a text short may leave half of an emoji."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
