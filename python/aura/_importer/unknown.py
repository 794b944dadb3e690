"""Says what a file is when no reader knows it."""

import re
from collections.abc import Collection

from aura._api.text_files import head_text

ENCRYPTED = "encrypted; decrypt it, or export it again without a password"
MEDIA = "a picture, a sound or a video"
UNKNOWN = "unknown format"

_SPREADSHEET = "an office document; save a bank statement as CSV"
_BY_START = (
    (rb"SSEF|Salted__|age-encryption\.org/|-----BEGIN (?:PGP MESSAGE|AGE ENCRYPTED)|\x8c\x0d\x04", ENCRYPTED),
    (
        rb"\x1f\x8b|BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar",
        "an archive but not a zip; unpack it and give the folder",
    ),
    (rb"%PDF-", "a PDF; download a bank statement as CSV"),
    (rb"\xd0\xcf\x11\xe0", _SPREADSHEET),
    (rb"!BDN", "an Outlook data file; export the mail as mbox or .eml, and the calendar as .ics"),
    (rb"SQLite format 3\0", "an app's database; use the app's own export"),
)
_MEDIA_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF.{4}(?:WAVE|WEBP|AVI )|OggS\0|ID3[\2-\4]|\x1aE\xdf\xa3|\0.{3}ftyp", re.DOTALL
)
# These look like noise from their first bytes, so only the name can tell.
_ENCRYPTED_NAME = re.compile(r"\.(?:crypt\d*|gpg|pgp|aes|enc)\Z|\Asignal-.*\.backup\Z", re.IGNORECASE)
_OFFICE_PARTS = ({"[Content_Types].xml", "_rels"}, {"mimetype", "content.xml"})


def is_media(head: bytes) -> bool:
    return _MEDIA_START.match(head) is not None


def diagnose(name: str, head: bytes) -> str:
    if is_media(head):
        return MEDIA
    for start, problem in _BY_START:
        if re.match(start, head, re.DOTALL):
            return problem
    if "".join(head_text(head).split()) in ("", "[]"):
        return "empty; check that the export finished"
    return ENCRYPTED if _ENCRYPTED_NAME.search(name) else UNKNOWN


def with_advice(problem: str, head: bytes, formats: Collection[str]) -> str:
    """For a file that the person named, and so expected to be read."""
    if problem not in (MEDIA, UNKNOWN):
        return problem
    if head_text(head).startswith(("{", "[{")):
        problem += ": line 1 is not an event, which is a JSON object with `type` and `ts`"
    return f"{problem}; give a file in one of these formats: {', '.join(formats)}"


def diagnose_zip(names: Collection[str]) -> str | None:
    """For a document that is a zip only on the inside, given the names at its top level."""
    return _SPREADSHEET if any(parts.issubset(names) for parts in _OFFICE_PARTS) else None
