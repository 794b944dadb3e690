"""Brings a message of any size and spelling to a bounded, regular form."""

import re
import unicodedata

_HEAD_CHARS = 3000
_TAIL_CHARS = 600

_MARKS = str.maketrans({"\u2019": "'", "\u0964": ".", "\u061f": "?"} | dict.fromkeys("\u200b\u200e\u200f\u00ad\ufeff"))
_QUOTED_MAIL = re.compile(r"^(?:on .{1,200}wrote:|-{2,20} ?original message ?-{2,20}) *$", re.I | re.M)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n\s*")
_TOKEN = re.compile(r"[@\w\u0900-\u097f]+|[,:;?]")
_STRETCH = re.compile(r"([a-z])\1{2,}")

_SPELLINGS = {
    "please": "pls plz plis pleez pleas plse kindly kripya kripaya कृपया प्लीज",
    "you": "u yu",
    "your": "ur",
    "are": "r",
    "can": "cn",
    "could": "cud",
    "would": "wud",
    "should": "shud",
    "what": "wat wht",
    "when": "wen",
    "send": "snd",
    "check": "chk",
    "reply": "rply",
    "need": "nd",
    "need to": "gotta",
    "want to": "wanna",
    "give me": "gimme",
    "let me": "lemme",
    "let me know": "lmk",
    "someone": "sm1 some1 somebody",
    "anyone": "any1 ne1 anybody",
    "before": "b4",
    "today": "2day tdy aaj आज",
    "tonight": "2nite tonite 2night",
    "tomorrow": "tmrw tmr tmw 2moro 2mrw tomo tomm tommorow tomorow tommorrow",
    "right now": "rn abhi अभी",
    "karo": "kro",
    "kar": "kr",
    "karna": "krna",
    "bhej": "bhj",
    "hai": "h hain",
}
_STANDARD = {variant: word for word, variants in _SPELLINGS.items() for variant in variants.split()}


def own_words(text: str) -> str:
    """The start of a message, without the mail that it quotes."""
    head = _plain(text[:_HEAD_CHARS])
    if quote := _QUOTED_MAIL.search(head):
        head = head[: quote.start()]
    lines = head.split("\n")
    return "\n".join([line for line in lines if not line.startswith(">")] or lines)


def footer(text: str) -> str:
    """The end of a long message, where bulk mail says what it is."""
    return _plain(text[-_TAIL_CHARS:]) if len(text) > _HEAD_CHARS else ""


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text.strip())


def regular(sentence: str) -> str:
    """Lower-case words in standard spelling and a few marks, with one space between them."""
    tokens = _TOKEN.findall(_STRETCH.sub(r"\1", sentence.lower().replace("'", "")))
    return " ".join([_STANDARD.get(token, token) for token in tokens])


def _plain(text: str) -> str:
    # NFKC turns styled letters into plain ones, and can make a text many times longer.
    return unicodedata.normalize("NFKC", text)[:_HEAD_CHARS].translate(_MARKS).replace("\r\n", "\n")
