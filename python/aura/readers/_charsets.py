"""Decodes text whose charset label is wrong, unusual or missing, as mail's often is."""

import codecs
import re
from functools import lru_cache
from itertools import pairwise

from aura.readers._text import encoding_of, with_pairs_joined

_WESTERN = "cp1252"
# Mailers name a charset and then write its vendor's superset.
_SUPERSETS = {
    "iso8859-1": _WESTERN,
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "koi8-r": "koi8-u",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "iso2022_jp": "iso2022_jp_ext",
}
_SPELLINGS = (
    (re.compile(r"^3d|^x-|^unicode-1-1-|\*.*|(?<=8859-[68])-[ie]$"), ""),
    (re.compile(r"^(?:windows|win|cp|ms|ansi)[-_ ]?(\d+)$"), r"cp\1"),
    (re.compile(r"^(?:windows-|cp)?31j$"), "cp932"),
    (re.compile(r"^(?:unicode|ucs-?2)$"), "utf-16"),
)
_MULTIBYTE = frozenset(["gb18030", "cp950", "big5hkscs", "cp932", "euc_jp", "cp949"])
_CHARSET = re.compile(r"utf-(?:7|16|32)|cp\d|iso\d|koi8|mac-|euc_|shift_jis|big5|gb|hz|johab")
# The detector cannot overrule a charset that it does not know.
_DETECTABLE = re.compile(r"cp(?:125\d|866|874|932|949|950)|iso8859-(?:[245678]|13|15)|koi8-u|gb18030|euc_jp")
_ESCAPES = {b"\x1b$)C": "iso2022_kr", b"\x1b$B": "iso2022_jp_ext", b"\x1b$@": "iso2022_jp_ext"}
_SAMPLE_BYTES = 4096
# The detector errs on short texts, so it must read several different characters otherwise than was assumed.
_FEWEST_DISPUTED = 3
# A label that is not the usual default was chosen, and stands on fewer bytes than this unless it garbles them.
_BYTES_TO_OVERRULE = 100
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_WORD = re.compile(rb"[A-Za-z\x80-\xff]{2,}")
_FEW_LETTERS = re.compile("[\x80-\u07ff]{1,3}")
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


def decode(raw: bytes, label: str = "") -> str:
    """Believes the bytes before the label."""
    codec = codec_of(label)
    if wide := _wide_codec(raw, codec):
        return raw.decode(wide, "replace")
    if raw.isascii():
        return _decode_seven_bit(raw, codec)
    as_utf8, as_labelled = _strictly(raw, "utf-8"), _strictly(raw, codec) if not codec.startswith("utf") else None
    if as_utf8 is not None:
        # A short Chinese or Korean name can be valid UTF-8 by chance.
        return as_labelled if as_labelled and codec in _MULTIBYTE and _FEW_LETTERS.fullmatch(as_utf8) else as_utf8
    if as_labelled is None and (wider := _strictly(raw, "big5hkscs") if codec == "cp950" else with_pairs_joined(raw)):
        return wider
    if as_labelled is None or codec not in _MULTIBYTE:
        mixed = raw.decode("utf-8", "surrogateescape")
        if _is_mostly_utf8(mixed):
            return _STRAY_BYTES.sub(_as_western, mixed)
    if as_labelled is not None:
        return raw.decode(_detected(raw, codec), "replace") if _DETECTABLE.fullmatch(codec) else as_labelled
    if codec in _MULTIBYTE and (text := raw.decode(codec, "replace")).count("\ufffd") * 50 < len(text):
        return text
    return raw.decode(_detected(raw, ""), "replace")


def legacy_codec(head: bytes) -> str | None:
    """For a file that starts so and names no charset. None if it is Unicode."""
    is_unicode = encoding_of(head) != "utf-8-sig" or _is_mostly_utf8(head.decode("utf-8", "surrogateescape"))
    return None if head.isascii() or is_unicode else _detected(head, "")


@lru_cache(maxsize=256)
def codec_of(label: str) -> str:
    """Python's name for the label, or "" if it says nothing."""
    name = label.strip("\"' \t").lower()
    for pattern, spelling in _SPELLINGS:
        name = pattern.sub(spelling, name)
    try:
        name = codecs.lookup(name).name
    except (LookupError, ValueError):
        return ""
    name = _SUPERSETS.get(name, name)
    return name if _CHARSET.match(name) else ""


def _wide_codec(raw: bytes, codec: str) -> str | None:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-32" if raw.startswith(codecs.BOM_UTF32_LE) else "utf-16"
    if not codec.startswith(("utf-16", "utf-32")) or (0 not in raw and _strictly(raw, "utf-8") is not None):
        return None
    if codec != "utf-16":
        return codec
    return "utf-16-le" if raw[1::2].count(0) > raw[::2].count(0) else "utf-16-be"


def _decode_seven_bit(raw: bytes, codec: str) -> str:
    if b"\x1b" in raw and (implied := next((name for escape, name in _ESCAPES.items() if escape in raw), None)):
        text = _strictly(raw, codec if codec.startswith("iso2022") else implied)
        # Windows adds signs such as circled numbers, which the charset's later edition has in the same places.
        text = text or _strictly(raw.replace(b"\x1b$B", b"\x1b$(Q"), "iso2022_jp_2004")
        return text or raw.decode(implied, "replace")
    if codec in ("utf-7", "hz") and (text := _strictly(raw, codec)):
        return text.encode("utf-8", "replace").decode()  # UTF-7 can spell half a surrogate pair
    return raw.decode()


def _strictly(raw: bytes, codec: str) -> str | None:
    try:
        return raw.decode(codec) if codec else None
    except UnicodeError:
        return None


def _is_mostly_utf8(mixed: str) -> bool:
    """As when a template in one charset is filled in another. Other charsets make UTF-8 characters only by chance."""
    unreadable = len(mixed) - len(_STRAY_BYTES.sub("", mixed))
    readable = len(mixed) - len(mixed.encode("ascii", "ignore")) - unreadable
    return readable >= unreadable and (readable > 4 * unreadable or 3 * (readable + unreadable) < len(mixed))


def _as_western(stray: re.Match[str]) -> str:
    return stray[0].encode("utf-8", "surrogateescape").decode(_WESTERN, "replace")


def _detected(raw: bytes, labelled: str) -> str:
    """The labelled charset, or with none the Western one, unless the bytes are clearly in another."""
    import chardetng_py  # type: ignore[import-untyped]

    first = _NOT_ASCII.search(raw)
    sample = raw[max(0, first.start() - 64) if first else 0 :][:_SAMPLE_BYTES]
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rpartition(b" ")[0] or sample.rpartition(b"\n")[0] or sample  # not within a character
    assumed = labelled or _WESTERN
    detected = codec_of(chardetng_py.detect(sample)) or assumed
    words = b" ".join(_WORD.findall(sample))  # a sign that stands alone, such as a pound, is no evidence
    reading = words.decode(assumed, "replace")
    disputed = set(reading) - set(words.decode(detected, "replace"))
    if assumed == _WESTERN:
        is_sure = "\ufffd" in disputed or len(disputed) >= _FEWEST_DISPUTED + bool(labelled)
    else:
        is_doubtful = len(_NOT_ASCII.findall(sample)) >= _BYTES_TO_OVERRULE or _is_garbled(reading)
        is_sure = is_doubtful and len(disputed) >= _FEWEST_DISPUTED
    return detected if is_sure else assumed


def _is_garbled(text: str) -> bool:
    """Capitals within words, or the half-width kana that Japanese becomes in the wrong charset."""
    return any(
        (left.islower() and right.isupper() and not right.isascii()) or "\uff61" <= right <= "\uff9f"
        for left, right in pairwise(text)
    )
