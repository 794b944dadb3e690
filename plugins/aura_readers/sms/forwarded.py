"""Reads what Android's SMS forwarders post."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import aura
from aura_readers.sms.records import forwarded_id, tidy, time_of

_STAMPS = ("receivedStamp", "sentStamp")


def read_forwarded(post: Mapping[str, Any], options: aura.ReadOptions, now: datetime) -> aura.Sms | aura.Unreadable:
    """A retry has no id, and may have a new `receivedStamp`. Without stamps, a text counts once a day."""
    sender, text = post["from"], post["text"]
    if type(sender) not in (str, int) or not isinstance(text, str):
        return aura.Unreadable("the message", "its `from` and `text` must be text", is_error=True)
    given = [str(post[name]).strip().partition(".")[0] for name in _STAMPS if post.get(name) not in (None, "", 0, "0")]
    times = [time for stamp in given if (time := time_of(stamp))]
    if given and not times:
        return aura.Unreadable("the message", "its stamps are not times in milliseconds since 1970", is_error=True)
    sender, text, ts = tidy(str(sender)).strip(), tidy(text), (times[0] if times else now).astimezone(options.tz)
    sent = times[-1] if times else ts.date()
    return aura.Sms(ts=ts, id=forwarded_id(sent, sender, text), sender=sender, text=text, unstamped=not times or None)
