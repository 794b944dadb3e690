"""Which way each payment went and in what order, checked against the running balance."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

from msgspec import Struct

import aura
from aura_readers.bank.rows import Row

_OF_A_CARD = re.compile(
    r"credit ?card (?:statement|n)|credit limit|card ?member|purchased by|minimum (?:amount|pay)|amountsign|kaartlid",
    re.I,
)
_MONEY_BACK = re.compile(
    r"payment.{0,20}thank|payment received|\brefund\b|^directpay (?:full|min)|\bzahlung(?:/\w+)? erhalten\b"
    r"|(?:paiement|pr[eé]l[eè]vement).{0,30}merci|paiement re[cç]u|pago recibido|gracias por su pago"
    r"|pagamento (?:recebido|ricevuto)|bedankt voor uw betaling",
    re.I,
)
_TOTAL = re.compile(r"(?:grand |net )?totals?:?", re.I)
_FEWEST_TO_DOUBT = 5
_log = logging.getLogger("aura")


class Payment(Struct, kw_only=True):
    """`change` is negative for money out."""

    row: Row
    ts: datetime
    change: Decimal
    balance: Decimal | None


def payments(rows: Sequence[Row], times: Sequence[datetime], point: str, titles: Sequence[str]) -> list[Payment]:
    """For the rows of one account in one currency. Oldest first."""
    book = [
        Payment(row=row, ts=ts, change=sign * row.amount.size(point), balance=_balance(row, point))
        for row, ts, sign in zip(rows, times, _signs(rows, point), strict=True)
    ]
    if len(book) > 2 and _TOTAL.fullmatch(rows[-1].payee) and book[-1].change == sum(p.change for p in book[:-1]):
        book.pop()  # the name alone could be a petrol station's
    if len(book) > 1 and len({payment.balance for payment in book}) == 1:  # the export's balance, on every row
        for payment in book:
            payment.balance = None
    # Within one day, only the balance shows which way the rows run.
    book = max(book, book[::-1], key=lambda book: (book[0].ts <= book[-1].ts, _steps(book, 1, -1), _steps(book, 1)))
    _take_fees(book, point)
    is_card = any(map(_OF_A_CARD.search, titles))
    if not any(row.amount.sign < 0 for row in rows):
        _direct_unmarked(book, is_card)
    if _is_turned_round(book, is_card):
        for payment in book:
            payment.change = -payment.change
    holds_money = any(move == payment.change and (payment.balance or 0) > 0 for payment, move in _moves(book))
    if _steps(book, -1) > _steps(book, 1) or (is_card and not holds_money):  # what is owed cannot run out
        for payment in book:
            payment.balance = None
    _check(book)
    return sorted(book, key=lambda payment: payment.ts)


def _signs(rows: Sequence[Row], point: str) -> list[int]:
    """Some banks write every debit with a minus. Among debits that have none, a minus marks a reversal."""
    lean: dict[int, int] = defaultdict(int)
    for row in rows:
        lean[row.side] += -1 if row.amount.sign < 0 else 1
    if 0 in lean and any(row.amount.sign < 0 for row in rows):  # signs, and perhaps types that name some directions
        against = [lean[side] * side < 0 for side in (-1, 1) if lean.get(side)]
        # One type alone may be a reversal.
        is_inverted = against == [True, True] or (against == [True] and lean[0] > 0 and _is_card_like(rows, point))
        return [row.amount.side or (row.amount.sign or 1) * (-1 if is_inverted else 1) for row in rows]
    return [(row.side or 1) * (-1 if (row.amount.sign < 0) != (lean[row.side] < 0) else 1) for row in rows]


def _is_card_like(rows: Sequence[Row], point: str) -> bool:
    """A card's largest sum is its repayment, with a minus. Marks or a balance would tell the directions better."""
    largest = max(rows, key=lambda row: row.amount.size(point))
    return largest.amount.sign < 0 and not largest.side and not any(row.amount.side or row.balance for row in rows)


def _balance(row: Row, point: str) -> Decimal | None:
    return row.balance.size(point) * (row.balance.side or row.balance.sign or 1) if row.balance else None


def _moves(book: Sequence[Payment]) -> list[tuple[Payment, Decimal]]:
    """Each payment with how far the balance moved, where it and the one before show a balance."""
    pairs = pairwise(book)
    return [
        (new, new.balance - old.balance) for old, new in pairs if new.balance is not None and old.balance is not None
    ]


def _steps(book: Sequence[Payment], *signs: int) -> int:
    """How many payments move the balance by their own amount, times one of `signs`."""
    return sum(move == sign * payment.change for payment, move in _moves(book) for sign in signs)


def _take_fees(book: Sequence[Payment], point: str) -> None:
    for payment, move in _moves(book):
        if payment.row.fee and move == payment.change - payment.row.fee.size(point):
            payment.change = move


def _direct_unmarked(book: Sequence[Payment], is_card: bool) -> None:
    """In a file without minus signs: by the balance, or else against the direction that it does mark."""
    marked = {payment.row.side or payment.row.amount.sign for payment in book}
    unmarked = [payment for payment in book if not (payment.row.side or payment.row.amount.sign)]
    moves = {payment.row.line: move for payment, move in _moves(book) if abs(move) == abs(payment.change)}
    if marked == {0} and not (moves or is_card):
        raise aura.InputError("nothing tells its debits from its credits; add minus signs or a Dr/Cr column")
    are_debits = 1 in marked or (-1 not in marked and (is_card or min(moves.values()) < 0))
    for payment in unmarked:
        if payment.row.line in moves:
            payment.change = moves[payment.row.line] * (-1 if is_card else 1)
        elif are_debits:
            payment.change = -payment.change
    if guessed := sum(payment.row.line not in moves for payment in unmarked):
        notice = "A statement does not say which way %d of its payments went; they are read as %s"
        _log.warning(notice, guessed, "debits" if are_debits else "credits")


def _is_turned_round(book: Sequence[Payment], is_card: bool) -> bool:
    """Cards count charges as positive, and some banks swap their Dr and Cr columns. People pay more often than earn."""
    lean = sum(1 if payment.change > 0 else -1 for payment in book)
    if _steps(book, -1) > _steps(book, 1) and not is_card:
        if lean > 0:
            _log.warning("A statement's balance falls with each credit, so its debits and credits are read as swapped")
        return lean > 0
    if lean < 0 or any(payment.row.side for payment in book) or all(payment.row.amount.sign >= 0 for payment in book):
        return False
    comes_back = {payment.change > 0 for payment in book if _MONEY_BACK.search(payment.row.payee)}
    if (is_card and (lean > 0 or True not in comes_back)) or (comes_back == {False} and not _moves(book)):
        _log.warning("A statement is read as a credit card's: its positive amounts are debits")
        return True
    if lean >= _FEWEST_TO_DOUBT and not _moves(book):
        _log.warning('A statement is mostly credits; if they are charges, add the title "Credit card statement"')
    return False


def _check(book: Sequence[Payment]) -> None:
    breaks: list[int] = []
    expected: Decimal | None = None
    for payment in book:
        if expected is not None:
            expected += payment.change
        if payment.balance is not None:
            if expected not in (None, payment.balance):
                breaks.append(payment.row.line)
            expected = payment.balance
    if breaks:
        notice = "A statement's balance does not follow from its amounts at line %d (%d in all); rows may be missing"
        _log.warning(notice, min(breaks), len(breaks))
