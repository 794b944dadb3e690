"""Reads bank, card and wallet alerts by their structure: the words before each figure say what it is."""

import re
from collections.abc import Iterator

from aura_agents.finance import money, parties
from aura_agents.finance.money import Direction, Figure
from aura_agents.finance.report import Report

_LONGEST_ALERT = 1000  # an alert says its piece early, and this bounds the work on any text
_LABEL_REACH = 90
_HOME_CURRENCY = "INR"  # of a message that marks none of its figures


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


_PERSON_OR_PROMOTER = re.compile(r"\+?[\d ()-]{10,20}|[A-Z]{2}-\w{3,9}-P")
_LINK = re.compile(r"(?:https?://|www\.)\S+|\b[a-z0-9.-]{1,40}\.[a-z]{2,3}/\S*")
_FOOTER = re.compile(
    r"\b(?:(?:if |trxn\.? |txn\.? )?not (?:you|u|yours|done|made|initiated|authori[sz]ed)|if (?:not|this|it|you|u)"
    r"|(?:never|do not|don't|dont) (?:share|disclose)|to (?:block|dispute|report)|for (?:any )?(?:dispute|quer\w{1,3})"
    r"|(?:bank|we) (?:will )?never|call \+?\d{4,14}|sms block\w{0,4}|cheques? (?:deposits|are))\b"
    r"(?:(?!\b(?:avl|avail|bal|otp is))[^.?!\n]){0,120}",
    re.IGNORECASE,
)

_NOT_A_NOUN_PHRASE = r"(?! ?(?:card|limit|lmt|score|line|facility))"
_OUT = (
    r"debited|spent|paid|sent|withdrawn|withdrew|deducted|charged|transferred|trf|trfd|used|swiped|levied|recovered"
    rf"|debit{_NOT_A_NOUN_PHRASE}|dr"
)
_IN = rf"credited|received|deposited|added|loaded|credit{_NOT_A_NOUN_PHRASE}|cr"
_DEAL = r"txn|trxn|transaction|purchase|payment|withdrawal|w/d|charges?|fee|transfer|using|emi|autopay"
_BALANCE = r"(?:av[a-z]{1,7}|clr|tot)?bal(?:ance)?|av[a-z]{1,7}\.? ?am(?:oun)?t|available funds"
_OTHER_SUM = r"(?:av[a-z]{1,4})?(?:limit|lmt)|outstanding|o/s|dues?|minimum|min|avl credit|available credit"
_LABEL = _words(rf"(?P<balance>{_BALANCE})|(?P<other>{_OTHER_SUM})|{_OUT}|{_IN}|{_DEAL}|amt|amount|refund|cashback")
_STATES_A_BALANCE = _words(_BALANCE)
_VERB = _words(rf"(?P<out>{_OUT})|{_IN}")
_DEAL_NOUN = _words(rf"{_DEAL}|(?P<inward>deposit|salary|interest|cashback|refund)")
_DONE = _words(r"successful(?:ly)?|made|done|processed|completed|approved|executed|cleared|posted|thanks?|at|with")
_GIVEN_BACK = _words(r"refunded|reversed|reversal|credited back")
_TOWARDS_HOLDER = _words(r"(?:sent|paid|transferred) you|(?:to|into) your(?! (?:\w{1,12} ){0,3}(?:card|loan))")
_FROM_HOLDER = _words(r"from your|you(?:'ve| have)? (?:sent|paid|transferred)")
_BARE_SUM = re.compile(
    rf"(?<![a-z])(?:(?:debited|credited|debit|credit|withdrawn|spent|paid|sent|received)(?: (?:by|for|with|of))?"
    rf"|amt|amount(?: of)?|(?:{_BALANCE})(?: is)?)[ :.]{{1,3}}(?P<sum>-?{money.NUMBER})(?![/:a-z-]|\.\d| ?points)"
    rf"|(?<![\w.,:/*-])(?P<lead>\d[\d,]{{0,14}}\.\d\d) (?:is |was |has been )?(?:debited|credited|spent|withdrawn)",
    re.IGNORECASE,
)
_OVERDRAWN = re.compile(r" ?(?:dr|od)\b", re.IGNORECASE)
_UNIT_FOLLOWS = re.compile(r" (?:\w{1,12} ){0,2}(?:points?|pts|coins|miles|units|shares|[gm]b)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[A-Za-z]{4})(?<!Avbl)(?<!Avail)(?<!Trxn)[.!] (?=[A-Z])|(?<=[\d_])\. ")
_REFERENCE = re.compile(
    r"\b(?:ref(?:erence)?|rrn|utr|upi|imps|(?:txn|transaction) id)[a-z .:#/-]{0,16}?(?P<id>[a-z]{0,6}\d{9,22})\b",
    re.IGNORECASE,
)

_NEVER_A_PAYMENT = _words(
    r"otp|one[ -]time (?:password|pin|code)|(?:verification|security|secret) code|passcode"  # codes
    r"|pre-?approved|apply|eligible|use code|coupon|voucher|up ?to|win|won|claim|t&c|convert your|get (?:rs|inr|flat)"
    r"|by mistake|wrongly|(?<!as )requested|requesting|(?:collect|payment|money) request"
    r"|reminder|overdue|statement|stmt"
    r"|(?:is|are|falls) due|due (?:on|by|for|date)|scheduled|upcoming"
    r"|(?:will|shall|would|can|may|to) (?:be|get) (?:auto[ -]?)?"
    r"(?:debited|deducted|credited|charged|reversed|refunded|processed|presented|paid|levied)"
    r"|(?:is|been|was|successfully) (?:created|registered|revoked|blocked|paused|initiated|set ?up|placed|pending)"
    r"|on hold|lien|under process|in process"
)
_GIVES_A_CODE = _words(r"(?:otp|code)(?: is|:)? \d{4,8}|\d{4,8} is (?:the|your)")
_SALES_TALK = _words(r"hurry|tnc|valid (?:till|until)|bonus|free|flat|points|congrat\w{1,9}|join|download|sign up|now")
_FAILED = _words(
    r"failed|failure|declined|unsuccessful|rejected|denied|bounced|dishonou?red|returned|insufficient|cancell?ed"
    r"|could ?n[o']t|unable|not (?:be |been )?(?:processed|completed|successful|debited|credited)"
)
# The other side's word that money arrived: the holder's own bank has reported it already.
_ACKNOWLEDGED = _words(
    r"we(?: have|'ve)? received|received your|thanks? (?:you )?for (?:your|the) payment"
    r"|credited (?:to|in|into) (?:the )?beneficiary|beneficiary(?:'s)? (?:\w{1,12} ){0,4}credited"
    r"|from your (?:\w{1,12} ){0,3}(?:a/c|acct?|account)|towards your"
    r"|(?:payment|bill)[^\n]{0,120}(?:card|loan|policy|bill|(?<!ref )(?<!reference )number|connection)"
    r"|card[^\n]{0,80}payment"
)
_MONEY_BACK = _words(r"refund(?:ed)?|revers(?:ed|al)|cashback")
_BANKING = _words(r"upi|imps|neft|rtgs|nach|ecs|atm|vpa|bank|a/c|acct?|account|card|wallet|fastag|bal(?:ance)?|debited")
_BANK_SENDER = re.compile(r"bank|bn?k\b", re.IGNORECASE)
_OWN_WORDS = re.compile(r"(?<![A-Za-z])(?:[Ii]|[Mm][ey])(?![A-Za-z])")  # MY in capitals begins a shop's name


def parse(sender: str, text: str) -> Report | None:
    """A payment that took place, a balance alone, or None."""
    if _PERSON_OR_PROMOTER.fullmatch(sender.strip()):
        return None
    text = _FOOTER.sub("|", _LINK.sub("|", money.plain_text(text[:_LONGEST_ALERT])[:_LONGEST_ALERT]))
    if not (_BANKING.search(text) or _BANK_SENDER.search(sender[:40])):
        return None
    amount, balance = _amount_and_balance(text)
    if amount is None and balance is None:
        return None
    # A shop may be called anything, so its name has no say in what the message means.
    unnamed = parties.without_names(text)
    if _is_look_alike(unnamed):
        return None
    direction = _direction(unnamed) if amount and amount.value > 0 else None
    if direction is None and balance is None:
        return None

    account, instrument = parties.holder(text, direction, has_balance=balance is not None)
    if instrument == "card":
        balance = None  # what a credit card calls its balance is a debt or a limit
    if direction is None and (balance is None or (account is None and instrument != "wallet")):
        return None
    paid = amount if direction else None
    marks = [figure.currency for figure in (paid, balance) if figure and figure.currency] or [_HOME_CURRENCY]
    reference = _REFERENCE.search(text)
    return Report(
        amount=money.exact(paid.value if paid else money.ZERO),
        currency=marks[0],
        direction=direction,
        merchant=parties.counterparty(text, direction) if direction else None,
        account_last4=account,
        instrument=instrument,
        balance=money.exact(balance.value) if balance else None,
        balance_currency=marks[-1] if marks[-1] != marks[0] else None,
        reference=reference["id"].upper() if reference else None,
        is_of_yesterday=direction is None and "yesterday" in text.lower(),
    )


def _is_look_alike(text: str) -> bool:
    """Once a sentence has told of money moving in a numbered account, what follows is the bank's advertising."""
    sentences = _SENTENCE_END.split(text)
    for count, sentence in enumerate(sentences, 1):
        if _VERB.search(sentence) and parties.names_an_account(sentence) and any(_figures(sentence)):
            told = " ".join(sentences[:count])
            return bool(_NEVER_A_PAYMENT.search(told) or _OWN_WORDS.search(told) or _GIVES_A_CODE.search(text))
    is_vouched_for = parties.names_an_account(text) or _REFERENCE.search(text) or _STATES_A_BALANCE.search(text)
    is_offer = _SALES_TALK.search(text) and not is_vouched_for
    return bool(is_offer or _NEVER_A_PAYMENT.search(text) or _OWN_WORDS.search(text.partition("|")[0]))


def _amount_and_balance(text: str) -> tuple[Figure | None, Figure | None]:
    found: dict[str, Figure] = {}
    previous_end = 0
    for figure in sorted(_figures(text), key=lambda figure: figure.start):
        lead = _SENTENCE_END.split(text[max(previous_end, figure.start - _LABEL_REACH) : figure.start])[-1]
        labels = [label.lastgroup or "amount" for label in _LABEL.finditer(lead)]
        role = labels[-1] if labels else "amount"
        if role == "balance" and "other" in labels[-2:]:  # a minimum balance, an outstanding balance
            role = "other"
        if role == "balance" and _OVERDRAWN.match(text, figure.end):
            figure = Figure(figure.start, figure.end, -abs(figure.value), figure.currency)
        found.setdefault(role, figure)
        previous_end = figure.end
    return found.get("amount"), found.get("balance")


def _figures(text: str) -> Iterator[Figure]:
    marked = list(money.figures(text))
    yield from marked
    for match in _BARE_SUM.finditer(text):
        name = "sum" if match["sum"] else "lead"
        start, end = match.span(name)
        is_known = any(figure.start < end and start < figure.end for figure in marked)
        is_date = name == "sum" and parties.DATE.match(text, start)
        if not (is_known or is_date or _UNIT_FOLLOWS.match(text, end)):
            yield Figure(start, end, money.number(match[name]), None)


def _direction(text: str) -> Direction | None:
    """The first verb is about the holder: in "A debited and B credited", B is the payee."""
    verb = next((verb for verb in _VERB.finditer(text) if not _marks_a_balance(verb, text)), None)
    is_inward = verb is not None and not verb["out"]
    if _GIVEN_BACK.search(text) or (is_inward and _MONEY_BACK.search(text)):
        return None if _FAILED.search(text) and not (is_inward or _GIVEN_BACK.search(text)) else "credit"
    if _FAILED.search(text):
        return None
    if verb and not is_inward:
        is_neutral = verb[0].lower() in ("sent", "paid", "transferred", "trf", "trfd")
        return "credit" if is_neutral and _TOWARDS_HOLDER.search(text) and not _FROM_HOLDER.search(text) else "debit"
    if is_inward:
        if parties.debits_holder(text):
            return "debit"
        return None if _ACKNOWLEDGED.search(text) else "credit"
    nouns = list(_DEAL_NOUN.finditer(text))
    if not nouns or not _DONE.search(text) or re.search(r"for (?:your|the) payment", text, re.IGNORECASE):
        return None
    return "credit" if any(noun["inward"] for noun in nouns) else "debit"


def _marks_a_balance(verb: re.Match[str], text: str) -> bool:
    """As in "Bal Rs 500 Cr"."""
    labels = list(_LABEL.finditer(text, max(verb.start() - 30, 0), verb.start()))
    return len(verb[0]) == 2 and bool(labels) and labels[-1].lastgroup == "balance"
