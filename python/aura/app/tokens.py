"""Who may do what. The owner's token opens everything, and the sender's only posts events."""

import hmac
import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TextIO

import aura

Role = Literal["owner", "sender"]

_SENDER_FILE = "sender-token"
_FORM = re.compile(r"[A-Za-z0-9_-]{22,256}")


def _new() -> str:
    return secrets.token_hex(24)


@dataclass(repr=False)
class Tokens:
    """`once` opens the page a single time. It is for the browser's command line, which other users can read."""

    owner: str
    sender: str
    once: str | None = field(default_factory=_new)

    def role_of(self, token: str) -> Role | None:
        is_owner, is_sender = _same(token, self.owner), _same(token, self.sender)
        return "owner" if is_owner else "sender" if is_sender else None

    @property
    def page_root(self) -> str:
        """The secret path under which a browser has the pages, and to which alone it sends the cookie."""
        return f"/{self._derived('path')[:32]}/"

    @property
    def cookie(self) -> str:
        return self._derived("cookie")

    def is_page(self, path: str) -> bool:
        return _same(path[: len(self.page_root)], self.page_root)

    def is_cookie(self, value: str) -> bool:
        return _same(value, self.cookie)

    def _derived(self, purpose: str) -> str:
        return hmac.new(self.owner.encode(), purpose.encode(), "sha256").hexdigest()

    def opens_page(self, token: str) -> bool:
        if self.once and _same(token, self.once):
            self.once = None
            return True
        return self.role_of(token) == "owner"


def tokens_for(home: Path) -> Tokens:
    """The owner's is AURA_TOKEN, or else new. The sender's is kept in `home`, so that a phone is set up once."""
    owner = os.environ.get("AURA_TOKEN") or _new()
    if not _FORM.fullmatch(owner):
        raise aura.InputError("AURA_TOKEN must be 22 to 256 letters, digits, - and _")
    path = home / _SENDER_FILE
    with open_private(path) as file:
        if not (sender := file.read().strip()):
            print(sender := _new(), file=file)
    if not _FORM.fullmatch(sender) or sender == owner:
        raise aura.InputError(f"{path} holds no secret of its own; delete it to get a new one")
    return Tokens(owner, sender)


def open_private(path: Path) -> TextIO:
    """To read from its start and to append. A new one is for this user alone."""
    return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+", errors="replace")


def _same(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())
