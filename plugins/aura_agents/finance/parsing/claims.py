"""What an alert says happened: the first verb that tells of something done, the figure it governs, and which way."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from aura_agents.finance.money import Direction, Figure
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import DATE, Sentences, words
from aura_agents.finance.parsing.sums import Sums

_VERB = words(
    r"(?P<back>refunded|reversed|voided|credited back|returned (?:back )?to your)"
    r"|(?P<out>debited|spent|withdrawn|withdrew|deducted|charged|levied|recovered|swiped|billed|used"
    r"|(?:collected|taken)(?= from)|shopped(?= for)|fuell?ed up|(?:gone|went) out(?= of your))"
    r"|(?P<either>paid|sent(?! by you)|transferr?ed|trfd?|remitted|moved|swept)"
    r"|(?P<into>credited|received|deposited|added|(?:re)?loaded|recharged|topped[ -]up|disbursed"
    r"|got(?= (?:rs|inr|₹))|earned(?= (?:an )?interest)|(?:arrived|is now)(?= in your)|reached(?= your))"
)
_NOT_DONE = regex(
    r"(?:\b(?:will|shall|would|can|could|may|should|must|to|cannot)(?: \w{1,13}){0,2} (?:be|get)|\b(?:being|gets)"
    r"|\bget(?: [\w.,]{1,13}){0,3}|(?:\bnot|n't)(?: yet)?(?: be| been)?"
    r"|\b(?:if|once|unless|when|in case)\b[^,.]{0,40}?)"
    r" (?:auto[ -]?|\w{3,12}ly )?$",
    re.IGNORECASE,
)
STAMP = regex(rf"(?<!\w)(?:{DATE})|\d\d:\d\d|\d{{12}}", re.IGNORECASE)  # a date, time or reference
_NOT_A_CARD = r"(?![ -]?(?:card|limit|lmt|score|line|facility|bal|/))"
_NOUN = words(
    r"(?P<back>refund|reversal)"
    rf"|(?P<out>(?:debit|dr){_NOT_A_CARD}|withdrawal|w/d|wdl|pur(?:chase)?|pos|spend|outward)"
    rf"|(?P<into>(?:credit|cr){_NOT_A_CARD}|(?<!fixed )(?<!term )(?<!recurring )deposit(?! bal)|salary|cashback|inward"
    r"|interest(?! charge)|top-?up|proceeds|sweep-?in)"
    r"|(?P<either>tr?xn|transaction|payment|transfer|charges?|fee|using|emi|auto-?pay|mandate|imps|neft|rtgs|cheque|chq"
    r"|toll|nach|ecs|subscription)"
)
_AUXILIARY = words(r"is|was|has|have|your|a/c")
_ENTRY = words("debit|credit|dr|cr")  # a bookkeeper's words, which need no verb
_A_MOVEMENT = words("debit|credit|dr|cr|tr?xn|transaction|purchase|payment|transfer|withdrawal|w/d|wdl|pos|imps|neft")
COMPLETED = words(
    r"success(?:ful(?:ly)?)?|made|done|processed|completed?|approved|executed|cleared|passed|honou?red|posted|applied"
    r"|confirmed|authori[sz]ed|incurred|landed|given|(?:gone|went) through|that was|you did|hua"
    r"|thank(?:s| you)? for (?:using|(?:\w{1,12} ){0,2}(?:tr?xn|transaction|payment|purchase))"
    r"|(?:has(?: a)?|by|after(?: a)?) (?:debit|credit)(?! ?card)"
)
_PREDICATE = words(r"is|are|was|were|has|have|did|does|can|needs?|gives?|please|pls|kindly|next|before")
_STATES_A_SUM = regex(r"(?:bal(?:ance)?|limit|lmt|due|outstanding)\b[^.]{0,40}? is\b", re.IGNORECASE)
_AN_ACCOUNT = words(r"a/c|acc?t?|account|[a-z]{0,8}card|wallet|fastag|[x*]{1,16}\d{3,6}")
_AT_A_SHOP = regex(r"(?:\bat |@ ?)(?!\d)|\b(?:pos|ecom)\b", re.IGNORECASE)
_FROM_AN_ACCOUNT = words(r"from (?:\w{1,12} ){0,4}(?:a/c|acc?t?|account|card|wallet)")
_CARD = regex(r"card(?![a-z])|\b[cd]c ?[x*\d]", re.IGNORECASE)
_SIGN = regex(r" [+-]$")
_BALANCE_SIGN = regex(r"\b(?:av\w{1,7})?bal\D{0,30}[\d,.]{1,20} ?\(?$", re.IGNORECASE)
_JOINS_ITS_FIGURE = regex(r"(?: you)?(?: (?:by|for|with|of))?(?: (?:an )?amount(?: of)?)?[ :.-]{0,3}", re.I)
# In "cashback of Rs 50 on your spend of Rs 900", the second figure only describes the first.
_DESCRIBES = regex(
    r"(?:\b(?:on|for|against|towards|after|of|incl\w{0,5}\.?|less|plus|with)(?: \w{1,12}){1,4} (?:of|for)|worth"
    r"|\([^)]{0,30}|\b(?:gst|tds|tax))[ :]{0,2}$",
    re.IGNORECASE,
)
_YOUR_ACCOUNT = words(r"your (?:(?!loan|card|[fr]d |ppf)\w{1,12} ){0,3}(?:a/c|acc?t?|account)")
_TO_HOLDER = words(
    rf"(?:sent|paid|transferred) (?:to )?you|(?:to|into|transferred in) {_YOUR_ACCOUNT.pattern}|paid into|inward"
    r"|incoming|(?<=_ )has (?:sent|paid|transferred)"
)
# These too, unless the money is said to come from an account.
_LIKELY_TO_HOLDER = words(
    r"(?:to|into) your (?:\w{1,12} ){0,3}(?:wallet|bank|upi|vpa)"
    r"|(?:interest|salary|pension|dividend|proceeds)[^|]{0,60}(?:paid|transferred)"
)
_BY_HOLDER = words(r"from your|debited|you(?:'ve| have)? (?:\w{1,12}ly )?(?:sent|paid|transferred)")
_FROM_HOLDER = words(rf"from {_YOUR_ACCOUNT.pattern}")
_AND = regex(r" and | & |;", re.IGNORECASE)
_YOUR = words("your?")
_MONEY_BACK = words(r"refund(?:ed)?|revers(?:ed|al)|rev|rvsl|chargeback|credited back")
_SENDS_BACK = regex(r" (?:an?|the|your) refund .{0,40} to your ", re.IGNORECASE)
_UNDONE = words(r"(?:been|is|was|stands) (?:\w{1,12}ly |now )?(?:reversed|refunded|credited back)")


class Claim(Struct, frozen=True, kw_only=True):
    """`word` tells of the payment, and the telling runs from the start of the text to `end`. The rest is comment."""

    word: re.Match[str]
    form: Literal["verb", "noun"]
    amount: Figure
    direction: Direction
    is_refund: bool
    start: int  # of the word's sentence
    end: int


def find(text: str, sums: Sums, sentences: Sentences) -> Claim | None:
    """In `text`, the names of the other side are blanked with "_"."""
    return next(_claims(text, sums, sentences), None) if sums.amounts else None


def _claims(text: str, sums: Sums, sentences: Sentences) -> Iterator[Claim]:
    """A verb in the first amount's sentence or before it, then a noun there, then any later verb."""
    amounts = sums.amounts
    opening_end = sentences.end(amounts[0].end, across_lines=True)
    verbs, promised = [], False
    for verb in _VERB.finditer(text):
        if not _NOT_DONE.search(text, max(sentences.start(verb.start()), verb.start() - 60), verb.start()):
            verbs.append(verb)
        elif verb.start() < opening_end:
            promised = True
    verbs = [verb for verb in verbs if verb.start() < opening_end or _is_full_statement(verb, amounts, sentences)]
    is_given_back = any(verb["back"] or (verb["into"] and _MONEY_BACK.search(text)) for verb in verbs)
    if not (promised or is_given_back or (verbs and verbs[0].start() < opening_end)):
        yield from _by_nouns(text[:opening_end], amounts[0], has_balance=bool(sums.balance and not verbs))
    elif verbs and verbs[0]["into"] and (entry := _entry_word(text[: verbs[0].start()])) and entry["out"]:
        yield _claim(entry, "noun", amounts[0], "debit", text[:opening_end])  # "Debit Rs 50; SHOP credited"
    yield from (_by_verb(verb, text, amounts, sentences) for verb in verbs)


def _is_full_statement(verb: re.Match[str], amounts: Sequence[Figure], sentences: Sentences) -> bool:
    """Unlike the slogan "Amount credited in seconds"."""
    opens, closes = sentences.start(verb.start()), sentences.end(verb.start())
    has_figure = any(opens <= figure.start < closes for figure in amounts)
    return has_figure or bool(verb["back"] or _AUXILIARY.search(verb.string, opens, closes))


def _by_verb(verb: re.Match[str], text: str, amounts: Sequence[Figure], sentences: Sentences) -> Claim:
    amount = _governed(verb, text, amounts, sentences.start(verb.start()))
    told = text[: sentences.end(max(verb.end(), amount.end) - 1)]
    if verb["back"] or _UNDONE.search(told):
        is_inward = True
    elif verb["either"]:
        is_inward = bool(
            _MONEY_BACK.search(told, 0, verb.start()) or _SENDS_BACK.match(told, verb.end())
        ) or _is_to_holder(told)
    elif verb[0].lower() in ("deposited", "added") and _FROM_HOLDER.search(told) and "wallet" not in told.lower():
        is_inward = False  # into savings
    else:
        is_inward = bool(verb["into"]) != _is_about_the_other_side(verb, told)
    return _claim(verb, "verb", amount, "credit" if is_inward else "debit", told)


def _is_to_holder(told: str) -> bool:
    is_likely = _LIKELY_TO_HOLDER.search(told) and not _FROM_AN_ACCOUNT.search(told)
    return bool(is_likely or _TO_HOLDER.search(told)) and not _BY_HOLDER.search(told)


def _is_about_the_other_side(verb: re.Match[str], told: str) -> bool:
    """In "A debited and B credited", A is the holder's, unless only B is called so."""
    joint = _AND.search(told, verb.end())
    if joint is None or _YOUR.search(told, 0, joint.start()) or not _YOUR_ACCOUNT.search(told, joint.end()):
        return False
    return any(later["out" if verb["into"] else "into"] for later in _VERB.finditer(told, joint.end()))


def _by_nouns(told: str, amount: Figure, *, has_balance: bool) -> Iterator[Claim]:
    nouns = [noun for noun in _NOUN.finditer(told) if not _marks_a_balance(noun)]
    entry = _entry_word(told)
    telling = next((noun for noun in nouns if noun["back"]), entry)
    telling = telling or next((noun for noun in nouns if not noun["either"]), nouns[0] if nouns else None)
    if not (COMPLETED.search(told) or _is_a_ledger_line(told, telling, has_balance=has_balance)):
        return
    if telling:
        is_inward = _is_to_holder(told) if telling["either"] else not telling["out"]
        is_top_up = telling[0].lower().startswith("top") and _FROM_AN_ACCOUNT.search(told)
        if telling["into"] and telling is not entry and (is_top_up or _BY_HOLDER.search(told)):
            is_inward = False  # a deposit made from the person's account
        yield _claim(telling, "noun", amount, "credit" if is_inward else "debit", told)
    elif sign := _SIGN.search(told, max(amount.start - 2, 0), amount.start):
        yield _claim(sign, "noun", amount, "credit" if "+" in sign[0] else "debit", told)
    elif place := _FROM_AN_ACCOUNT.search(told) or (_CARD.search(told) and _AT_A_SHOP.search(told)):
        yield _claim(place, "noun", amount, "debit", told)


def _is_a_ledger_line(told: str, telling: re.Match[str] | None, *, has_balance: bool) -> bool:
    """Such as "Txn Rs 275 on Card 4402 at TEA POINT". If it has a predicate, that says something else of the money."""
    if _PREDICATE.search(_STATES_A_SUM.sub("", told)) or (telling and telling[0].lower() == "mandate"):
        return False
    if has_balance or (STAMP.search(told) and _AN_ACCOUNT.search(told)):
        return True
    if telling is None or not _A_MOVEMENT.fullmatch(telling[0]):
        return False
    if _ENTRY.fullmatch(telling[0]):
        return bool(_AN_ACCOUNT.search(told))
    return bool(_FROM_AN_ACCOUNT.search(told) or (_CARD.search(told) and _AT_A_SHOP.search(told)))


def _claim(word: re.Match[str], form: Literal["verb", "noun"], amount: Figure, way: Direction, told: str) -> Claim:
    is_refund = way == "credit" and _MONEY_BACK.search(told) is not None
    start = Sentences(told).start(word.start())
    return Claim(word=word, form=form, amount=amount, direction=way, is_refund=is_refund, start=start, end=len(told))


def _entry_word(text: str) -> re.Match[str] | None:
    return next(
        (noun for noun in _NOUN.finditer(text) if _ENTRY.fullmatch(noun[0]) and not _marks_a_balance(noun)), None
    )


def _marks_a_balance(noun: re.Match[str]) -> bool:
    """As in "Bal Rs 500 Cr"."""
    return len(noun[0]) == 2 and bool(_BALANCE_SIGN.search(noun.string, max(noun.start() - 60, 0), noun.start()))


def _governed(verb: re.Match[str], text: str, amounts: Sequence[Figure], opens: int) -> Figure:
    """The verb's object, or else the subject of its sentence, or else the nearest figure after it, or the first."""
    after = next((figure for figure in amounts if figure.start >= verb.end()), None)
    if after and _JOINS_ITS_FIGURE.fullmatch(text, verb.end(), after.start):
        return after
    before = [figure for figure in amounts if opens <= figure.start < verb.start()]
    subjects = [one for one in before if not _DESCRIBES.search(text, max(opens, one.start - 60), one.start)]
    if subjects or before:
        return subjects[-1] if subjects else before[0]
    return after if after and after is amounts[0] else amounts[0]
