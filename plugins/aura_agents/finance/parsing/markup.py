"""The text of a mail that a host may have given as HTML."""

import re

from aura.readers import html_to_text
from aura_agents.finance.money import plain_text
from aura_agents.finance.parsing.patterns import regex

_LONGEST_HTML = 500_000  # most of a shop's mail is styling
_LONGEST_TEXT = 20_000
_IS_HTML = regex(r"<(?:!doctype html|html|body|table|tr|td|div|p|br|span|h[1-6])[\s/>]", re.IGNORECASE)
# A hidden or struck price was not paid.
_UNSEEN_STYLES = ("line-through", "display:none", "display: none", "display :none", "display : none")
_NOT_PAID = ", ".join(["del", "s", "strike", *(f'[style*="{style}" i]' for style in _UNSEEN_STYLES)])
_QUOTED = regex(r"^(?:> )+", re.MULTILINE)  # a forwarded receipt reads as the receipt does


def visible_text(body: str) -> str:
    """What a person sees of the body, with each table row on one line. Plain text passes through."""
    body = body[:_LONGEST_HTML]
    if _IS_HTML.search(body, 0, _LONGEST_TEXT):
        body = _QUOTED.sub("", html_to_text(body, without=_NOT_PAID, before_cents="."))
    return plain_text(body[:_LONGEST_TEXT])
