"""Decodes mail's text, whose charset label is often wrong, unusual or missing."""

import re
from contextlib import suppress

from aura.readers import encoding_of
from aura_readers.records import well_formed

# What mailers write whatever the bytes are, and Python's codecs that are no charsets.
_SAYS_NOTHING = re.compile(r"|utf-?8|(?:us-)?ascii|iso-8859-1|latin-?1|windows-1252|.*(?:escape|idna|punycode).*")
_WIDE = re.compile(r"utf-?16\w*|unicode\w*|ucs-2")  # Outlook also puts these on ASCII
_REFUSED_BY_BROWSERS = re.compile(r"2022-kr|^hz")
_ESCAPE = 0x1B
_CHANCE_BYTES = 8  # a short Chinese or Korean name can be valid UTF-8 by chance


def decode(raw: bytes, label: str = "") -> str:
    """The text by its label, unless that says nothing or the bytes are plainly Unicode."""
    if raw.isascii() and 0 not in raw and _ESCAPE not in raw and _SAYS_NOTHING.fullmatch(label):
        return raw.decode()
    raw = raw.replace(b"\x1b(B\x1b", b"\x1b")  # where two Japanese words were joined, which browsers take for a fault
    detected = encoding_of(raw, likely_western=True)
    text = raw.decode(detected, "replace")
    is_unicode = detected.startswith("utf") and not raw.isascii() and len(raw) > _CHANCE_BYTES and "\ufffd" not in text
    if not (is_unicode or _SAYS_NOTHING.fullmatch(label) or (_WIDE.fullmatch(label) and 0 not in raw)):
        import turbohtml.detect  # noqa: F401  # registers the browsers' decoders, which have vendors' characters

        for codec in [label] if _REFUSED_BY_BROWSERS.search(label) else [f"whatwg-{label}", label]:
            with suppress(LookupError, ValueError):
                return well_formed(raw.decode(codec))
    return text
