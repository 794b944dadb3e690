"""Whether a sentence asks something of its reader, and how soon. Sentences are in `text.regular` form."""

import re


def _any(words: str) -> str:
    """A pattern for one of these words; an underscore stands for a space."""
    return f"(?:{'|'.join(words.split())})".replace("_", " ")


_TASK = _any("""
    send share submit bring call ring phone reply respond confirm review check approve sign fill pay transfer book
    upload forward email mail text ping message collect pick_up pick_me drop_off buy order print finish complete update
    fix register attend join come meet remind return schedule reschedule cancel prepare arrange verify provide advise
    contact add remove edit merge deploy rsvp vote renew discuss help give tell get_back get_me follow_up look_into
    look_at take_a_look have_a_look go_through set_up make_sure ensure feed lock grab carry read write
""")
# After a word that may be a noun, these show that it was one: "print quality is awful", "phone died".
_STATES = _any("is was are were has had went got did came looks works feels makes sounds seems")
_OBJECT = _any("the a an my your our his her their me us him them it this that these those some all back")
_LEAD_IN = _any("""
    @\\w+ hey hi ok okay so also and but then just now first guys everyone all folks team bro dude yaar bhai sir maam
    mom dad urgent urgently reminder do
""")
_DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_TIME = _any(f"today tonight tomorrow {_DAY} noon midnight eod weekend next_week this_week \\d{{1,2}}_?[ap]m baje")
_MATTER = _any("""
    meeting class lecture exam quiz assignment homework report file files slides deck form document draft notes record
    project submission deadline invoice bill rent fee fees payment ticket tickets keys address venue room link status
    appointment interview proposal contract agreement approval schedule eta
""")

# Phrases that have the form of a request and ask for nothing.
_IDIOM = re.compile(
    r"\b(?:(?:can|could|would|will) you (?:even |just )?(?:believe|imagine|blame|not|stop being)"
    r"|(?:will|would) you look at th\w+|meet my|join the club|check mate|help i|give th(?:at|is) \w+ an?"
    rf"|^(?:phone|ring|feed|carry|read) (?!(?:{_OBJECT}|{_MATTER}|chapter|section|pages?|mom|dad)\b)\w+"
    r"|(?:please )?(?:tell me about it|tell me why|give me a break|come on|call me crazy|check this out|check out"
    r"|look at (?:this|that|him|her|you|his|my|these)|send (?:help|memes|love)|help me god|tell me youre)"
    r"|please (?:no|stop|god|enjoy|ignore|disregard|find|see attached|note|be advised|do not reply|dont reply"
    r"|consider the environment|accept my|excuse|forgive)|(?:oh|bro|bruh|omg|lol|yes) please(?= ?[,?]|$)"
    r"|(?:please )?(?:feel free|do not hesitate|dont hesitate) to \w+|mat (?:karo|kar|pucho)|kya kar rah\w+"
    r"|(?:chill|maze|enjoy|mazak) karo|(?:rehne|jaane|jane|chhod) do|ho (?:gaya|gayi)"
    r"|(?:you|we) (?:have to|need to|must|should) (?:see|watch|try|hear|admit|love|be (?:kidding|joking)|have)"
    r"|i need (?:a |some |more )?(?:sleep|nap|break|coffee|chai|vacation|holiday|life))\b"
)
_REQUEST = re.compile(
    "|".join(
        (
            r"\bplease (?:, )?(?!lol|haha|bro\b|yaar\b)\w\w",
            rf"\b(?:{_TASK}|{_MATTER})\b.{{0,80}}\bplease\b",
            r"\b(?:can|could|would|will) (?:you|someone|anyone|one of you|we)\b",
            r"\b(?:can|could|may|shall) i (?:get|have|borrow|call|come|take|use|see)\b|\bshall we\b",
            r"\blet (?:me|us) know\b|\b(?:keep me|keep us) (?:posted|informed|updated)\b",
            rf"(?:^|[,:;] )(?:{_LEAD_IN} ){{0,3}}{_TASK} (?!(?:{_STATES}|of|done|sent|received|hai|tha|thi|ka|ki|ke"
            rf"|\w+ed|(?!(?:{_OBJECT}|if|wh\w+|how|everyone|everything)\b)\w+ (?:\w+s )?{_STATES})\b)\w",
            rf"(?:^|[,:;] )(?:{_LEAD_IN} ){{0,3}}(?:(?:put|remember) your|take (?:the|your) (?!time|day|l\b|hint|win)"
            r"\w|be (?:on time|(?:there|ready|here) (?:by|at|before)))",
            rf"^@?\w+ {_TASK} (?:me|us|your)\b",
            r"\b(?:dont|do not) forget\b|(?:^|, )remember to\b|\b(?:be|make) sure (?:to|you)\b",
            rf"\b(?:you|we|everyone|all|students) (?:\w+ )?(?:must|needs? to|have to|has to|should|required to"
            rf"|requested to) (?:\w+ )?{_TASK}\b",
            r"\b(?:need|needs|want|like|ask|request) (?:you to|your)\b",
            r"\b(?:waiting (?:for|on)|awaiting) (?:you|your)\b",
            rf"(?:^|\b(?:i|we) )need (?:\w+ ){{0,3}}(?:{_MATTER}|help|answer|it by|this by)\b",
            r"\b(?:would|id) (?:\w+ )?(?:appreciate|be grateful)\b|\b(?:great|helpful|good) if you\b",
            rf"\b(?:would|id) (?:like|love) to (?:{_TASK}|talk|invite|get|know|see|have)\b",
            rf"\blets (?:\w+ )?(?:{_TASK}|talk|plan|get together|catch up|sync)\b",
            r"\b(?:action (?:required|needed)|rsvp|requested your|assigned to you|youre invited|you are invited)\b",
            rf"\b(?:deadline|last date|due date) (?:is|for|has|:|{_TIME})|\bdue (?:on|by|in|at|{_TIME})\b",
            rf"\b{_MATTER} (?:\w+ ){{0,3}}(?:moved|shifted|postponed|preponed|rescheduled) to\b",
            r"\b(?:its|is|an|medical) (?:urgent|emergency)\b|^(?:urgent|emergency|sos)\b|^help$",
            # Hinglish: a verb stem with a helper, a plain imperative, a duty, a polite question, a need.
            r"\b(?:kar|bhej|bata|de|le|la|bhar|daal|dal|dekh|likh|bol|aa|utha|rakh|nikal)"
            r" ?(?:do|de|dena|dijiye|dijie|dio|diyo|lo|lena|lijiye|aana|aao|jao|jana|jaana|dega|doge|degi)\b",
            r"\b(?:bhejo|bhejna|bhejiye|batao|batana|bataiye|karo|kariye|kijiye|bharo|lao|laana|aao|uthao|bhulna)\b",
            rf"\b{_TASK} (?:kar|karna)\b(?! (?:diya|di|liya|li|raha|rahi|rahe|dunga|dungi|chuka)\b)|\bbhej$",
            rf"\b(?:bharna|bharni|dena|deni|lana|jama karna) hai\b|\bsak(?:te|ta|ti) (?:ho|hai) (?:kya|\?)"
            rf"|\b{_MATTER} chahiye\b",
            r"भेजो|भेजें|भेज द(?:ो|ेना|ीजिए)|कर द(?:ो|ेना|ीजिए)|करें|करो|बताओ|बताइए|बताना|ले आना|please [\u0900-\u097f]",
        )
    )
)
_QUESTION = re.compile(
    r"\?$|^(?:@\w+ )?(?:(?:are|did|do|have) you|(?:what time|when|where) (?:is|are|do|does|should|will))\b"
    r"|\b(?:kab|kitne baje|kahan|kaha|kidhar)\b|\b(?:ho|hai|kiya|aaoge) kya$"
)
_PRACTICAL = re.compile(
    rf"\b(?:{_TASK}|{_MATTER}|what time|where are you|free|available|coming|joining|bringing|ready|works? for"
    r"|who(?:s| is) (?:book|print|pay|present|driv|pick|send|submitt|order)ing|who has (?:the|my)"
    r"|finished|submitted|sent|paid|booked|thoughts|you think|you want|you have|interested|okay with|ok with"
    r"|kitne baje|kab tak|aa rah[aei]|aaoge|aaogi|aayega|(?:kahan|kaha|kidhar) ho)\b"
)
# "Order total: 420" and "Return date: 9 May" open with a noun that looks like a command.
_FIELD = re.compile(
    r"^\w+ (?:total|amount|id|no|number|date|time|value|summary|details|status|type|method|code) (?::|\d)"
)
# "Any questions? Call us" closes a message; it does not ask for an answer.
_COURTESY = re.compile(r"\b(?:if|should) (?:you have|there are|you need) (?:any|further|more|questions)\b")
_JOKING = re.compile(r"\b(?:lol|lmao|lmfao|rofl|a?(?:ha){2,9}h?|hehe|jk)\b")
_EARNEST = re.compile(rf"\b(?:{_MATTER}|{_TIME}|please|(?:can|could) you)\b")
_URGENCY = (
    (
        0.45,
        re.compile(r"\b(?<!not )(?:urgent|urgently|asap|emergency|sos|immediately|right now|jaldi|turant)\b|तुरंत|जल्दी"),
    ),
    (0.3, re.compile(r"\b(?:today|tonight|eod|noon|midnight|now|in \d{1,3} ?(?:min|mins|minutes|hours?))\b")),
    (0.2, re.compile(rf"\b(?:{_TIME}|kal|deadline|due|before|last date|by \d{{1,2}})\b")),
)
_NO_HURRY = re.compile(r"\b(?:no (?:rush|hurry)|not urgent|whenever|when you (?:can|get a chance|have time))\b")


def asks(sentence: str) -> bool:
    if _COURTESY.search(sentence) or (_JOKING.search(sentence) and not _EARNEST.search(sentence)):
        return False
    meant = _IDIOM.sub("~", _FIELD.sub("~", sentence))
    return bool(_REQUEST.search(meant) or (_QUESTION.search(meant) and _PRACTICAL.search(meant)))


def haste(text: str) -> float:
    """What the message's words about time add to its urgency, from -0.1 to 0.45."""
    if _NO_HURRY.search(text):
        return -0.1
    return next((weight for weight, pattern in _URGENCY if pattern.search(text)), 0.0)
