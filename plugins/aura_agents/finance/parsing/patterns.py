"""Regexes that are compiled on first use. The parsers have hundreds, and most messages meet only a few."""

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        """Keeps what it finds, so that later calls go straight to the compiled pattern."""
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Call its methods, since the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Deferred(pattern, flags))
