"""Phrases that have the form of a request and ask for nothing. They are in standard spelling."""

import re
from collections.abc import Set

from aura_agents.comms.phrases import Phrases
from aura_agents.comms.words import Sentence, spelt, texts_of

# By words of which the idiom must have one. Few sentences have any, and the rest are spared a slow search.
_IDIOMS = {
    "believe imagine blame": r"(?:can|could|would|will) you (?:even |just )?(?:believe|imagine|blame)",
    "look": r"(?:will|would) you look at th\w+",
    "club": "join the club",
    "tell": "tell me (?:about it|why i|you are)",
    "break crazy": "give me a break|call me crazy",
    "help memes love": "send (?:help|memes|love)",
    "oh bro bruh omg haha yes": r"(?:oh|bro|bruh|omg|haha|yes) please(?= [,.?!]|$)",
    "no god enjoy ignore disregard excuse forgive": "please (?:no|god|enjoy|ignore|disregard|excuse|forgive)",
    "take": "take (?:care|it easy|your time|(?:the|a) day off)",
    "chill maze enjoy mazak": "(?:chill|maze|enjoy|mazak) karo",
    "rehne jaane jane chhod": "(?:rehne|jaane|jane|chhod) d[oe]",
    "have need must": r"you (?:have to|need to|must) (?:see|watch|hear|admit|love|be (?:kidding|joking)) th\w+",
    "no dont": r"(?:no need|dont (?:need|have)) to \w+",
    # A heading, or a noun that looks like a command: "Return date: 9 May", "print quality is awful".
    "total amount id no number date time value summary details status type method code": (
        r"^\w+ (?:total|amount|id|no|number|date|time|value|summary|details|status|type|method|code) (?::|<)"
    ),
    "battery screen signal size": "^(?:phone|ring|feed) (?:battery|screen|signal|size)",
}
_BARE_PLEASE = r"^please(?= [.?!]$|$)"
_IDIOM = re.compile(rf"\b(?=\w)(?:{'|'.join(_IDIOMS.values())}|{_BARE_PLEASE})(?!\w)")
_TELLING_WORDS = frozenset(" ".join(_IDIOMS).split())
_ANY_QUESTIONS = r"(?:you (?:have|need|require)|there (?:is|are)) (?:any|further|more|questions)\w*"
_COURTESY = Phrases(
    f"if {_ANY_QUESTIONS}",
    f"should {_ANY_QUESTIONS}",
    "feel free to",
    "do not hesitate to",
    "dont hesitate to",
    r"if you (?:are not the intended|(?:have )?received this)\w*",
    "please (?:find|see (?:the )?(?:attached|below)|note|be advised|accept|(?:do not|dont) reply)",
    "please (?:consider the environment|notify the sender)",
    "look forward to",
    "looking forward to",
)


def apart_from_idioms(sentence: Sentence, words: Set[str]) -> str | None:
    """The rest of a sentence that has an idiom. `words` are at least the sentence's."""
    # The sentence's own words are gathered only if the message has a telling one.
    if len(sentence) > 2 and (_TELLING_WORDS.isdisjoint(words) or _TELLING_WORDS.isdisjoint(texts_of([sentence]))):
        return None
    rest, idioms = _IDIOM.subn("", spelt(sentence))
    return rest if idioms else None


def is_courtesy(sentence: Sentence, words: Set[str]) -> bool:
    """Whether it is one of the formulas that pad a longer message, such as "Call me if you have any questions"."""
    return not _COURTESY.first_words.isdisjoint(words) and _COURTESY.occur_in(spelt(sentence), words)
