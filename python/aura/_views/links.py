"""Which of a sender's addresses a host may make clickable."""

import re

# Any other scheme may open a local file or start a program.
_SAFE = re.compile(r"https?://[^\s/\\]|mailto:|tel:", re.IGNORECASE | re.ASCII)


def link_of(url: str | None) -> str | None:
    return url if url and _SAFE.match(url) else None
