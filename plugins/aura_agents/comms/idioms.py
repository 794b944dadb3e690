"""Phrases that have the form of a request and ask for nothing. Sentences are as `words.spelt` gives them."""

import re

from aura_agents.comms.phrases import Phrases

_IDIOM = re.compile(
    r"\b(?=\w)(?:(?:can|could|would|will) you (?:even |just )?(?:believe|imagine|blame)"
    r"|(?:will|would) you look at th\w+|join the club"
    r"|tell me (?:about it|why i|you are)|give me a break|call me crazy|send (?:help|memes|love)"
    r"|(?:oh|bro|bruh|omg|haha|yes) please(?= [,.?!]|$)|please (?:no|god|enjoy|ignore|disregard|excuse|forgive)"
    r"|take (?:care|it easy|your time|(?:the|a) day off)|(?:chill|maze|enjoy|mazak) karo"
    r"|(?:rehne|jaane|jane|chhod) d[oe]"
    r"|you (?:have to|need to|must) (?:see|watch|hear|admit|love|be (?:kidding|joking)) th\w+"
    r"|(?:no need|dont (?:need|have)) to \w+"
    # A heading, or a noun that looks like a command: "Return date: 9 May", "print quality is awful".
    r"|^\w+ (?:total|amount|id|no|number|date|time|value|summary|details|status|type|method|code) (?::|<)"
    r"|^please(?= [.?!]$|$)|^(?:phone|ring|feed) (?:battery|screen|signal|size))(?!\w)"
)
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
    "look(?:ing)? forward to",
)


def without_idioms(sentence: str) -> str:
    return _IDIOM.sub("", sentence)


def is_courtesy(sentence: str) -> bool:
    """Whether it is one of the formulas that pad a longer message, such as "Call me if you have any questions"."""
    return _COURTESY.occur_in(sentence)
