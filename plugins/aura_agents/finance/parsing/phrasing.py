"""Brings an alert into one plain form, and finds its sentences. Every repeat is bounded, so matching is linear."""

import re

from aura_agents.finance import money
from aura_agents.finance.parsing.patterns import regex

_LONGEST_ALERT = 1000  # an alert says its piece early, and this bounds the work on any text
_LONGEST_ABBREVIATION = 2


def words(pattern: str) -> re.Pattern[str]:
    """Whole words, though banks join them to digits."""
    return regex(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
MONTH = rf"(?:{_MONTHS})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?(?![a-z])"
DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d\d?(?:st|nd|rd|th)?[- /]?{MONTH}|{MONTH}[ -]?\d"

PREPOSITIONS = (
    r"of|for|from|to|in|into|on|at|by|with|via|vide|using|thru|through|towards|against|under|worth|amounting|dated"
    r"|favou?ring|linked|ending|as"
)
PREPOSITION = words(PREPOSITIONS)
AUXILIARY = words(r"is|are|was|were|has|have|had|been|stands|got")
JOINT = regex(  # between two clauses
    r"[,;:*] |:(?!\d)| [-&] | (?:and|so|but|hence|therefore) |\b(?:inform|note|confirm|advise)\w{0,2}(?: you)? that ",
    re.IGNORECASE,
)

# Hindi and Marathi alerts keep the English ones' parts, so their key words are enough.
_GLOSSARY = {
    r"(?:जमा|भुगतान) (?:करें|करे|कर दें|कराएं|करवाएं|करा)|देय": "is due",
    r"(?:डेबिट|क्रेडिट|जमा|नामे|काट[ाे]?) (?:\S{1,6} ){0,2}(?:जा[एय]\S{2,3}|हो[ं]?ग\S|होईल|होणार)": "will be debited",
    r"(?:डेबिट|क्रेडिट|जमा|नामे|नावे|प्राप्त) (?:\S{1,6} )?(?:नहीं|नाही)": "not debited",
    "डेबिट कार्ड": "debit card",
    "क्रेडिट कार्ड": "credit card",
    "नामे|नावे|डेबिट|निकाल[ेाी]|निकासी|आहरित|काट[ेाी]|कटौती|भुगतान (?:किया|हुआ)|भेजे": "debited",
    "जमा|क्रेडिट|प्राप्त": "credited",
    "उपलब्ध राशि|शेष|बैलेंस|शिल्लक": "balance",
    r"(?:ऋण|लोन|कर्ज) खा[त]\S{1,5}": "loan a/c",
    r"खात\S{1,8}(?: (?:संख्या|सं\.|क्रमांक|क्र\.))?": "a/c",
    r"(?<![\u0900-\u097f])(?:रुपये|रुपए|रु|रू)(?![\u0900-\u097f])\.?": "Rs",
    "भुगतान": "payment",
    "असफल|विफल|अस्वीकृत|अयशस्वी": "failed",
    "ओटीपी": "OTP",
    "इनाम|जीतें|ऑफर|पाएं": "win",
}
_GLOSSES = [(regex(pattern), f" {english} ") for pattern, english in _GLOSSARY.items()]
_DEVANAGARI = regex(r"[\u0900-\u097f]")
_DEVANAGARI_SIGNS = str.maketrans("०१२३४५६७८९।", "0123456789.")

_SPELLINGS = {
    "your": r"ur",
    "from": r"frm|fm(?= a/c)",
    "a/c": r"a\\c|a/c\.(?= ?[x*\d])|khate|khata",
    "thanks": r"thx",
    "received": r"rcvd|recd",
    "debited": r"dbtd|debtd|autodebited|nikale|kaate",
    "credited": r"crdtd|crtd|recredited|jama (?:kiy|hu|ho ga)[a-z]{1,3}(?: ga[a-z]{1,3})?(?: hain?)?",
    "balance": r"shesh",
}
_SPELLING = regex(
    r"(?<![a-z@.])(?:" + "|".join(f"({pattern})" for pattern in _SPELLINGS.values()) + r")(?![a-wyz@])", re.IGNORECASE
)
_PLAIN_SPELLINGS = list(_SPELLINGS)
_ONE_RUPEE = regex(r"\bRe\.? ?(?=[01]\b)", re.IGNORECASE)
_RUN_TOGETHER = regex(
    r"(?<![a-z])(?:(?:av[a-z]{1,7})?bal(?:ance)?|of|for|by|with|is|amt|[a-z]{3,6}ited)(?=(?:rs|inr)[ .:]{0,2}\d)"
    r"|(?<![a-z])info(?=(?-i:[A-Z]{3})[*/-])",
    re.IGNORECASE,
)
_LINK = regex(r"(?:https?://|www\.)\S+|\b[a-z0-9.-]{1,40}\.[a-z]{2,3}/\S*")
_FOOTER = regex(
    r"\b(?:(?:if |trxn\.? |txn\.? )?not (?:you|u|yours|"
    r"(?:done|made|initiated|authori[sz]ed|withdrawn)(?: by (?:you|u|yourself)|(?=\?)))"
    r"|if (?:not|this|it|you|u|the (?:txn|transaction))|(?:never|do not|don't|dont) (?:share|disclose)"
    r"|to (?:block|dispute|report|raise)|for (?:any )?(?:dispute|quer\w{1,3})|(?:bank|we) (?:will )?never"
    r"|(?:fraud|dispute|was(?:n't| it| this| not) you|(?:un|not )recogni[sz]ed)(?=\?)"
    r"|call \+?\d{4,14}|sms bl(?:oc)?k\w{0,4}|cheques? (?:deposits|are))\b"
    r"(?:(?!\b(?:avl|avail|bal|otp is))[^.?!\n]){0,120}",
    re.IGNORECASE,
)

_ABBREVIATIONS = words(
    r"[a-z]|rs|inr|no|dr|cr|mrs?|ms|av[a-z]{0,3}l|avb|bal|amt|tr?xn|ref|dt|acc?t?|int|incl|govt|pvt|ltd|min|tot|clr"
    r"|chq|approx"
)
_STOP = regex(r"[!?|\n]|(?P<word>[A-Za-z]{0,12})\.(?: |(?=[A-Z][A-Za-z])|$)")
_AFTER_A_SUM = regex(r"(?<=\d) ?[CD][Rr]\. (?![a-z])")


def tidy(text: str) -> str:
    """Links and warnings give way to "|", which ends a sentence."""
    text = money.plain_text(text[:_LONGEST_ALERT])[:_LONGEST_ALERT]
    if _DEVANAGARI.search(text):
        for pattern, english in _GLOSSES:
            text = pattern.sub(english, text)
        text = money.plain_text(text.translate(_DEVANAGARI_SIGNS))
    text = _SPELLING.sub(lambda word: _PLAIN_SPELLINGS[(word.lastindex or 1) - 1], _LINK.sub("|", text))
    return _FOOTER.sub("|", _RUN_TOGETHER.sub(r"\g<0> ", _ONE_RUPEE.sub("Rs ", text)))


def has_link(text: str) -> bool:
    return bool(_LINK.search(text, 0, _LONGEST_ALERT))


def _ends_a_sentence(stop: re.Match[str]) -> bool:
    word, text = stop["word"], stop.string
    if not word or _AFTER_A_SUM.search(text, max(stop.start() - 1, 0), stop.end() + 1):
        return True
    is_short = len(word) <= _LONGEST_ABBREVIATION and text[stop.end() : stop.end() + 1].islower()
    return not (is_short or _ABBREVIATIONS.fullmatch(word))


class Sentences:
    """Where the sentences of one text begin and end. A line is a sentence too."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._ends = [stop.end() for stop in _STOP.finditer(text) if _ends_a_sentence(stop)]

    def start(self, position: int) -> int:
        return max((end for end in self._ends if end <= position), default=0)

    def end(self, position: int, *, across_lines: bool = False) -> int:
        ends = (end for end in self._ends if end > position and not (across_lines and self._text[end - 1] == "\n"))
        return next(ends, len(self._text))
