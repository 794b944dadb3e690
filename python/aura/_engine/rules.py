"""The person's rules. Each is the setting `rule.NAME`, whose text the engine checks."""

import re
from datetime import datetime
from itertools import count

from aura._api import wire
from aura._api.errors import NotFoundError
from aura._client.client import Client

_PREFIX = "rule."
_LONGEST_NAME = 40


class Rules:
    """`engine.rules`. A rule is text, such as "never about football" or "kind=BUILD_* days=sat,sun"."""

    def __init__(self, _client: Client) -> None:
        self._client = _client

    def all(self) -> dict[str, str]:
        """Each rule by its name."""
        settings, _ = self._client.settings()
        return {key.removeprefix(_PREFIX): rule for key, rule in settings.items() if key.startswith(_PREFIX)}

    def add(self, rule: str, *, name: str | None = None, now: datetime | None = None) -> str:
        """Returns its name. A `name` that is given replaces that rule; without one, no rule is added twice."""
        rule = " ".join(wire.text(rule).split())
        if name is None:
            known, stem = self.all(), _stem(rule)
            free = (name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in known)
            name = next((name for name, own in known.items() if own == rule), None) or next(free)
        self._client.configure(_PREFIX + wire.text(name), rule, now)
        return name

    def remove(self, name: str, *, now: datetime | None = None) -> None:
        if wire.text(name) not in (known := self.all()):
            raise NotFoundError(f"no rule is called {name!r}; there are: {', '.join(known) or 'none'}")
        self._client.configure(_PREFIX + name, None, now)

    def go_by_words(self) -> bool:
        """Whether a rule has a subject that, for want of an encoder, is matched only by its own words."""
        return any(map(has_subject, self.all().values())) and not self._client.settings()[0]["model.embeddings"]


def has_subject(rule: str) -> bool:
    return any("=" not in word for word in rule.split())


def _stem(rule: str) -> str:
    """A name from its subject, or else its kind or agent."""
    parts = (r"\babout (?:(?:the|my|our) )?([^=]*)(?: |$)", r"kind=(\S+)", r"agent=(\S+)")
    found = next((found[1] for part in parts if (found := re.search(part, rule.lower()))), "")
    return re.sub(r"[^a-z0-9]+", "-", found)[:_LONGEST_NAME].strip("-") or ("rule" if found else "quiet")
