"""Reads a bank's alert by mail. One that is worded as an SMS is read as one; the rest by their headline and fields."""

import re

from msgspec.structs import replace

from aura_agents.finance import money
from aura_agents.finance.ledger import categories
from aura_agents.finance.money import Direction, Figure
from aura_agents.finance.parsing import billing, fields, holders, lookalikes, parties, phrasing, sms, sums
from aura_agents.finance.parsing.claims import STAMP
from aura_agents.finance.parsing.fields import Form
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import words
from aura_agents.finance.report import Report

_LONGEST_MASTHEAD = 1000
_LONGEST_ALERT = 2500
_LONGEST_HEADER = 300
_LONGEST_NAME = 60

_GREETING = regex(r"^(?:Dear|Hello|Hi|Hey) ", re.MULTILINE)
_AN_ACCOUNTS_LINE = regex(r"^(?:account|card) ending\b.{0,20}$", re.IGNORECASE | re.MULTILINE)
_UNFINISHED = regex(
    r"(?<=[\w,])\n(?=[a-z₹$€£\d])|(?<=\b[a-z]{2})\n|(?<=\b(?:for|Rs\.|INR|the))\n|(?<=\b(?:from|with|your))\n"
)
_ASIDE = regex(  # why the mail was sent, and what to do about it
    r"(?:\b(?:if|in case|should) (?:you|this|it|the|not)\b|\b(?:never|do not|don't) (?:share|reply|recogni)"
    r"|\b(?:you(?: are|'re) (?:receiving|getting)|you (?:received|got) this|we(?:'ll| will) never))[^.?!\n]{0,200}"
    r"|\bas (?:you )?requested|\b(?:that )?(?:exceed(?:s|ed)|(?:is |was )?(?:above|over|more than|greater than))"
    r" (?:the|your|alert) [^.\n]{0,50}?(?:set|chose|chosen|limit|threshold|amount)(?: you (?:set|chose))?"
    r"|\byou can [^.?!\n]{0,200}|\bpending (?=authori[sz]ation|charge|purchase)|\bcard[ -]not[ -]present",
    re.IGNORECASE,
)
_THRESHOLD = regex(
    rf"\b(?:(?:more|greater|larger) than|over|above|exceed(?:s|ed|ing))(?: (?:the|your))? (?:[A-Z]{{3}} ?|Rs\.? ?"
    rf"|[₹$€£]){money.NUMBER}"
)
_NO_PAYMENT = words(
    r"e?-?statements?|(?:daily|weekly|monthly|account|spending) summary|otp|one[ -]time (?:password|pin|code)"
    r"|verification code|reminder|(?:over)?due(?! to)"
    r"|upcoming|pre-?debit|offers?|pre-?(?:approved|qualified)|eligible|apply|win|vouchers?|\d{1,2}% (?:off|back)"
    r"|newsletter|(?:payment|money|collect) request|request(?:ed|ing|s)|(?:low|daily) balance"
    r"|this (?:week|month|year)|last (?:week|month|year)|so far|convert\w{0,2}|points|miles|scams?|beware|phishing"
    r"|since|in total|till date|milestone|total (?:of|spen[dt]s?)|recogni[sz]e|suspicious|stopped|prevented"
    r"|qualif\w{1,4}|unlocks?"
)
_NOT_YET = words(
    r"will|shall|would|can|could|may(?= (?:be|have|take))|\w{1,4}'ll|to be|not|\w{2,6}n't|(?<!your )scheduled|set ?up"
    r"|registered|registration|created|added as|mandate (?:of|for)|pending|awaiting|on hold|being|in progress"
    r"|(?:on|in) its way|attempt\w{0,2}|blocked|did you|was this|confirm(?! that)|verify|approve|when(?:ever)?|every"
    r"|each|up ?to"
    r"|or more|get|earn|enjoy|save|spend (?:rs|inr|[₹$€£])|limit (?:\w{1,9} ){0,6}(?:increased|changed|raised|reduced"
    r"|set)"
    r"|effective|w\.e\.f|matur\w{1,4}|renew\w{0,2}|booked|opened|sanctioned|(?:loan|application)[^.]{0,60}approved"
)
_BEGUN = words(r"initiated|submitted|request(?! dated)")
_BOOKED = words(r"(?:been|was) (?:debited|credited)")
_IS_AN_ALERT = words(r"(?:transaction|debit|credit) (?:alert|notification)")
_NOT_A_DIRECTION = words(
    r"(?:credit|debit)[ -]?(?:card|limit|union|score|line)s?|(?:available|your(?= credit account)) credit"
)
_BACK = words(
    r"refund(?:ed)?|revers(?:al|ed)|chargeback|credited back|merchant credit|credit (?:is )?pending on|returned to your"
)
_WAY = words(
    r"(?P<credit>credit(?:ed)?|cr|deposit(?:ed)?|received|incoming|inward|(?:sent|paid) you|money in|cashback|salary"
    r"|(?:arrived|landed) in|added to your|been paid(?! (?:to|from|by you))|(?:paid"
    r"|transferred) (?:in)?to your (?!\w{0,12} ?card))"
    r"|(?P<debit>debit(?:ed)?|dr|spent|purchase|withdraw(?:n|al)|charged?|swiped|used|using|paid|sent|outgoing|outward"
    r"|money out|deducted|left your|came out)"
)
_A_PAYMENT = words(r"transaction|txn|payment|transfer(?:red)?|authori[sz]ation")
_MOVED = (
    r"debited|credited|spent|charged|used|paid|sent|received|withdrawn|deposited|refunded|reversed|transferred|deducted"
    r"|swiped|made|placed|posted|processed|completed|approved|issued|added|executed|done|applied|authori[sz]ed"
)
_A_MOVEMENT = (
    r"transaction|txn|purchase|payment|transfer|charge|credit|debit|deposit|refund|withdrawal|spend|authori[sz]ation"
)
_HAPPENED = words(
    rf"(?:been|was|were|is|got|you|we|\w{{2,3}}'ve|has|have)(?: (?:just|\w{{3,12}}ly))? (?:auto-?)?(?:{_MOVED})"
    rf"|(?:{_A_MOVEMENT}|money|funds) (?:{_MOVED}|alert|notification|confirmation|advice|occurred|details)"
    rf"|(?:{_MOVED}) (?:from|to|on|in|into) your|(?:sent|paid) you|successful(?:ly)?|is complete|(?:went|gone) through"
    r"|(?:reached|arrived in|landed in|left|came out of) your|thank(?:s| you) for using"
    r"|(?m:^ ?)(?:charge|purchase|withdrawal) (?:of|for)"
    rf"|(?:there (?:is|was|has been)|you have|new|(?:details|summary) of (?:your"
    rf"|the))(?: \w{{1,12}}){{0,5}} (?:{_A_MOVEMENT})"
)
_WHAT_FAILED = regex(r"(?:could|was|did) ?n[o']t(?: be)? (?:complet|process|success|go)\w{0,3}|pending", re.IGNORECASE)
_PAYS_THE_CARD = words(
    r"(?:received|thank(?:s| you) for) (?:your |a |the )?(?:\w{1,12} ){0,2}payment(?![^.]{0,40} from (?!your))"
    r"|payment[^|]{0,80}?(?:received|credited|posted|applied)|payment[^|]{0,40}? (?:towards"
    r"|to) your (?:\w{1,12} ){0,4}card"
)
_A_CARD = regex(r"card(?![a-z])|\bvisa\b", re.IGNORECASE)
_AT_THE_OTHER_END = words(
    r"(?:credited|delivered|received) (?:to|by|in) (?:the |your )?(?:beneficiary|payee|recipient)"
)
_ENDING = regex(r"\(?(?:\.{2,4}|…|[•·]{1,4} ?)(?=\d{4}\b)")
_DIGITS = regex(r"(?<![\w@])(?:[\dXx*]{0,16}[Xx*][ -]?)?\d{3,18}(?![\w@])")
_WITH = regex(r"\b(?:transaction|purchase) with ")
_TO_THE_READER = words(r"your?")
_ORDER = words(r"order(?:ed)?|sub-?total|shipping|invoice|receipt|booking|itinerary|subscription|membership")
_BANKERS_WORDS = regex(
    r"[A-Z]\w{1,20} (?:Bank|Credit Union|Building Society)\b|Member FDIC|(?i:av\w{1,7}\.? (?:bal|credit|limit))"
)
_ALERTS = regex(r"alert|notif|no-?reply|donotreply|card", re.IGNORECASE)


def speaks_as_a_bank(sender: str, subject: str, text: str) -> bool:
    """For a sender that is not known as one. A shop names the person's card too, but beside an order."""
    text = f"{subject[:_LONGEST_HEADER]}\n{text[:_LONGEST_ALERT]}"
    if not _ALERTS.search(sender[:_LONGEST_HEADER]) or _ORDER.search(text):
        return False
    is_signed = _BANKERS_WORDS.search(text) or "alert" in sender[:_LONGEST_HEADER].lower()
    return bool(is_signed and holders.read(_ENDING.sub(" XX", text), None, has_balance=False).last4)


def parse(subject: str, text: str) -> Report | None:
    """`text` is what a person sees of the body."""
    subject = _ASIDE.sub("", _tidy(subject[:_LONGEST_HEADER]))
    greeting = _GREETING.search(text, 0, _LONGEST_MASTHEAD)  # menus and banners come before it
    start = greeting.start() if greeting else 0
    text = _tidy("\n".join([text[start:][:_LONGEST_ALERT], *_AN_ACCOUNTS_LINE.findall(text, 0, start)]))
    form = fields.read(text)
    lead = _ASIDE.sub("", _UNFINISHED.sub(" ", "\n".join(form.lead)))
    as_sms = sms.parse("", text.replace("\n", " "))
    is_in_prose = "amount" not in form.fields or _first_sum(lead)
    if (
        as_sms
        and as_sms.amount
        and is_in_prose
        and not _is_called_off(form)
        and (as_sms.account_last4 or not as_sms.direction)
    ):
        named = _party(form, as_sms.direction) if as_sms.direction and as_sms.category != categories.CASH else None
        return replace(as_sms, merchant=named or as_sms.merchant)
    report = _by_headline(subject, lead, form, text)
    return report or (as_sms if as_sms and as_sms.account_last4 and not as_sms.amount else None)


def _tidy(text: str) -> str:
    """With one way to mask an account, and without the sums that did not move it."""
    return billing.in_billed_currency(money.plain_text(_THRESHOLD.sub("", _ENDING.sub(" XX", text))))


def _by_headline(subject: str, lead: str, form: Form, text: str) -> Report | None:
    amount, news = _amount_and_news(subject, lead, form)
    if amount is None or amount.currency is None or not amount.value or _is_called_off(form):
        return None
    label = form.fields["amount"].label if "amount" in form.fields else ""
    written = f"{label} {form.value('amount')}"
    plain_news, plain_subject = (parties.without_names(_WITH.sub("transaction at ", each)) for each in (news, subject))
    said = f"{plain_subject}\n{plain_news}"
    is_refund = bool(_BACK.search(f"{said} {label} {form.value('kind', 'status')}"))
    if _did_not_happen(said, form, is_refund=is_refund) or not (
        is_refund or _HAPPENED.search(said) or _is_a_record(form)
    ):
        return None
    if (
        not is_refund
        and _PAYS_THE_CARD.search(said)
        and _A_CARD.search(text)
        and not holders.FROM_AN_ACCOUNT.search(said)
    ):
        return sms.card_bill(amount)
    direction = "credit" if is_refund else _direction(form.value("kind"), written, plain_news, plain_subject)
    is_to_someone = form.value("shop", "to") or _A_CARD.search(said) or parties.counterparty(news, "debit")
    direction = direction or (
        "debit" if _A_PAYMENT.search(f"{said} {label}") and (is_to_someone or "success" in said.lower()) else None
    )
    if direction is None:
        return None
    balance = _figure(form.value("balance")) or sums.read(text, phrasing.Sentences(text)).balance
    holder = _holder(form, f"{news}\n{subject}\n{text}", direction, has_balance=balance is not None)
    merchant = _party(form, direction) or _named(
        news, subject, ways=(direction, "debit") if is_refund else (direction,)
    )
    reference = parties.reference(text)
    if (
        sum(
            map(
                bool,
                (
                    holder.last4,
                    merchant,
                    reference or balance,
                    STAMP.search(text) or len(form.fields) > 1,
                    label or _IS_AN_ALERT.search(subject),
                ),
            )
        )
        < 2
    ):
        return None
    if not (holder.last4 or reference or label or _TO_THE_READER.search(news)):
        return None
    purpose = sms.purpose(said, holder) if direction == "debit" else None
    balance = None if holder.instrument == "card" else balance
    return Report(
        amount=money.exact(abs(amount.value)),
        currency=amount.currency,
        direction=direction,
        merchant=None if purpose == categories.CASH else merchant,
        category=purpose,
        is_refund=is_refund,
        account_last4=holder.last4,
        other_last4=holder.other_last4,
        instrument=holder.instrument,
        balance=money.exact(balance.value) if balance else None,
        balance_currency=balance.currency if balance and balance.currency != amount.currency else None,
        reference=reference,
    )


def _amount_and_news(subject: str, lead: str, form: Form) -> tuple[Figure | None, str]:
    """The labelled sum, or the first in the prose or the subject; and the prose up to the end of its sentence."""
    first = _first_sum(lead)
    news = lead[: phrasing.Sentences(lead).end(first.end)] if first else lead
    if labelled := _figure(form.value("billed", "amount")):
        others = (figure.currency for field in form.fields.values() for figure in money.figures(field.value))
        named = next(money.figures(f"{form.value('currency')} 1.00"), None)
        return replace(
            labelled, currency=labelled.currency or (named or first or labelled).currency or next(others, None)
        ), news
    return first or _first_sum(subject), news if first else "\n".join(news.splitlines()[:4])


def _first_sum(text: str) -> Figure | None:
    return next((each for each in sums.read(text, phrasing.Sentences(text)).amounts if each.currency), None)


def _figure(value: str) -> Figure | None:
    bare = re.match(rf"[+-]?({money.NUMBER})", value)
    return next(money.figures(value), None) or (Figure(0, 0, money.number(bare[1]), None) if bare else None)


def _is_a_record(form: Form) -> bool:
    """Only a payment that took place has a direction, a shop, a status, a reference or a balance beside its sum."""
    amount = form.fields.get("amount")
    return bool(amount and (_WAY.search(amount.label) or form.value("kind", "shop", "status", "reference", "balance")))


def _is_called_off(form: Form) -> bool:
    status = form.value("status")
    return bool(lookalikes.FAILURE.search(status) or _NOT_YET.search(status) or _BEGUN.search(status))


def _did_not_happen(said: str, form: Form, *, is_refund: bool) -> bool:
    """A refund is often for something that failed, and a bank's word that it has begun one is all that it will say."""
    said = _WHAT_FAILED.sub("", said) if is_refund else said
    if _NO_PAYMENT.search(said) or _NOT_YET.search(said) or _AT_THE_OTHER_END.search(said):
        return True
    return not is_refund and bool(
        lookalikes.FAILURE.search(said) or (_BEGUN.search(said) and not (form.value("shop") or _BOOKED.search(said)))
    )


def _direction(*texts: str) -> Direction | None:
    """By the first of the texts that tells."""
    for text in texts:
        if way := _WAY.search(_NOT_A_DIRECTION.sub("", text)):
            return "credit" if way["credit"] else "debit"
    return None


def _holder(form: Form, text: str, direction: Direction, *, has_balance: bool) -> holders.Holder:
    for meaning in ("account", "from" if direction == "debit" else "to"):
        if (field := form.fields.get(meaning)) and (digits := _DIGITS.findall(field.value)):
            naming = f"{field.label} {field.value} {text[:_LONGEST_HEADER]}"
            kind = (
                "debit card"
                if "debit card" in naming.lower()
                else "credit card"
                if _A_CARD.search(naming)
                else "account"
            )
            return holders.read(f"your {kind} XX{digits[-1][-4:]}", direction, has_balance=has_balance)
    return holders.read(text, direction, has_balance=has_balance)


def _party(form: Form, direction: Direction) -> str | None:
    written = form.value("shop", "to" if direction == "debit" else "from", "remark")
    name = parties.narrated(written)[0] or parties.name_at(written)
    return name[:_LONGEST_NAME] if name else None


def _named(*texts: str, ways: tuple[Direction, ...]) -> str | None:
    """A refund may name the shop as its payer, or as the payee of the purchase."""
    names = (parties.counterparty(_WITH.sub("transaction at ", text), way) for way in ways for text in texts)
    return next(filter(None, names), None)
