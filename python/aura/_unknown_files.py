"""Says what is wrong with a file that no reader knows."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from aura.readers._text import head_text

_ENCRYPTED = (b"SSEF", b"Salted__", b"age-encryption.org/", b"-----BEGIN PGP MESSAGE", b"-----BEGIN AGE ENCRYPTED")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!", b"\x28\xb5\x2f\xfd")
_ENCRYPTED_MEMBER = 0x1
_IS_ENCRYPTED = "the file is encrypted; decrypt it, or export it again without a password"


def diagnose(path: Path, head: bytes, formats: Sequence[str]) -> str:
    text = head_text(head)
    if "".join(text.split()) in ("", "[]"):
        return "the file is empty; check that the export finished"
    if head.startswith(_ENCRYPTED):
        return _IS_ENCRYPTED
    if head.startswith(_COMPRESSED):
        return "the file is compressed; unpack it and give the files inside"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _diagnose_zip(path)
    known = f"give a file in one of these formats: {', '.join(formats)}"
    if text.startswith(("{", "[{")):
        return f"unknown format: line 1 is not an event, which is a JSON object with `type` and `ts`; {known}"
    return f"unknown format; {known}"


def _diagnose_zip(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.flag_bits & _ENCRYPTED_MEMBER for member in archive.infolist()):
                return _IS_ENCRYPTED
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return "the zip is damaged or cut short; copy or export it again"
    return "unknown format: the zip is damaged or holds no chat; unpack it and give the files inside"
