"""Which way each payment went. Where the file leaves that in doubt, the person is asked."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal

from msgspec import Struct

import aura
from aura_readers.bank import wording
from aura_readers.bank.headings import plain
from aura_readers.bank.payments import Payment, moves, steps
from aura_readers.bank.rows import Row

_OF_A_CARD = re.compile(
    r"credit ?card (?:statement|n)|credit limit|card ?member|purchased by|minimum (?:amount|pay)|amountsign|kaartlid"
    r"|appears on your statement as|nome no cart|利用店名|ご利用先"
    r"|card ?(?:#|no\b|number).{0,40}post(?:ing|ed)? date",
    re.I,
)
_OF_AN_ACCOUNT = re.compile(
    r"\b(?:iban|bic|blz|sort code|che(?:que|ck)|chq|counter ?party|payer|value date|wertstellung|verwendungszweck"
    r"|auftraggeber|tegen\w+|date (?:de )?valeur|(?:fecha|data) val\w+|gross|brutto)\b"
)
_CLEAR_LEAD = 3  # more rows with a minus than without
_ASK = "pass --sign debits-positive if the sums with no minus are money spent, or --sign debits-negative if received"
_log = logging.getLogger("aura")


class Told(Struct):
    """The sign that the person gave to debits: -1, 1, or 0 for none. Unless `is_firm`, it yields to a clear file.

    `was_used` is set if it settled anything, and `overruled` if it stood against a clear file.
    """

    sign: int = 0
    is_firm: bool = False
    was_used: bool = False
    overruled: bool = False


class Hints(Struct, frozen=True):
    """What a file says outside its payments. `balances` are the opening and closing ones."""

    is_card: bool
    is_account: bool
    balances: Collection[Decimal]


def hints_of(titles: Sequence[str], header: Sequence[str], balances: Collection[Decimal]) -> Hints:
    is_card = any(map(_OF_A_CARD.search, titles))
    return Hints(is_card, not is_card and _OF_AN_ACCOUNT.search(plain(" ".join(header))) is not None, balances)


def as_written(rows: Sequence[Row]) -> list[int]:
    """Some banks write every debit with a minus. Among debits that have none, a minus marks a reversal."""
    if _goes_by_signs(rows):
        return [row.amount.side or row.amount.sign or 1 for row in rows]
    lean = Counter[int]()
    for row in rows:
        lean[row.side] += -1 if row.amount.sign < 0 else 1
    return [(row.side or 1) * (-1 if (row.amount.sign < 0) != (lean[row.side] < 0) else 1) for row in rows]


def direct(book: Sequence[Payment], hints: Hints, told: Told) -> None:
    """Turns round the payments that went the other way than `as_written` has them."""
    rows = [payment.row for payment in book]
    if _goes_by_signs(rows):
        _direct_signed(book, hints, told)
        return
    if not all(row.side or row.amount.sign for row in rows):
        _direct_unmarked(book, hints, told)
    elif not any(row.side for row in rows) and told.sign > 0:  # every sum has a plus
        told.was_used = True
        _turn(book)
    elif steps(book, -1) > steps(book, 1) and not hints.is_card and _lean(book) > 0:
        _log.warning("A statement's balance falls with each credit, so its debits and credits are read as swapped")
        _turn(book)
    elif _letters_contradict_signs(book) and not (hints.is_card or steps(book, 1)):
        if not told.sign:
            raise aura.InputError(f"its type letters contradict its signs, as if C were a charge, D a deposit; {_ASK}")
        told.was_used = True
        _turn(book if told.sign < 0 else [])


def _letters_contradict_signs(book: Sequence[Payment]) -> bool:
    """Whether most rows are credits by a lone letter, while each sum's sign says the opposite of its letter."""
    rows = [payment.row for payment in book]
    return _lean(book) > 0 and all(
        len(row.mark.strip()) == 1 and (row.amount.sign < 0) == (row.side > 0) for row in rows
    )


def _goes_by_signs(rows: Sequence[Row]) -> bool:
    """Types that put a minus on debits and credits alike name a sort of card, and no direction."""
    are_card_types = {wording.side(row.mark) for row in rows} == {-1, 1} and all(row.amount.sign < 0 for row in rows)
    return are_card_types or (any(row.amount.sign < 0 for row in rows) and not all(row.side for row in rows))


def _turn(book: Sequence[Payment]) -> None:
    for payment in book:
        payment.change = -payment.change


def _lean(book: Sequence[Payment]) -> int:
    return sum(1 if payment.change > 0 else -1 for payment in book)


def _words(row: Row) -> str:
    return plain(f"{row.payee} {row.kind}")


def _direct_signed(book: Sequence[Payment], hints: Hints, told: Told) -> None:
    sign, is_clear = _sign_of_debits(book, hints)
    if told.sign and (told.is_firm or not is_clear):
        told.overruled |= is_clear and sign != told.sign
        sign, told.was_used = told.sign, True
    elif not sign:
        raise aura.InputError(
            f"its signs are in doubt: cards often write spending with no minus, and banks with; {_ASK}"
        )
    elif sign > 0:
        _log.warning("A statement is read as a credit card's: its positive amounts are debits; --sign overrules that")
    if sign > 0:
        _turn([payment for payment in book if not payment.row.amount.side])


def _sign_of_debits(book: Sequence[Payment], hints: Hints) -> tuple[int, bool]:
    """-1, 1, or 0 if it is in doubt; and whether the file is clear about it. People pay more often than they earn."""
    signed = [payment for payment in book if not payment.row.amount.side]
    lean, rising, falling = _lean(signed), steps(book, 1), steps(book, -1)
    if falling > rising:  # what is owed under negative charges, or what is left under positive ones
        return (1 if lean > 0 else -1), bool(lean)
    votes = [(payment.change > 0, _vote(payment)) for payment in signed]
    usual, turned = (sum(vote == sign for _, vote in votes) for sign in (-1, 1))
    if lean > 0 and {payment.row.amount.side for payment in book} == {0, 1}:  # only credits are marked
        return 1, True
    is_repaid = any(payment.change < 0 and wording.is_repayment(_words(payment.row)) for payment in signed)
    is_card_like = turned > 2 * usual and (hints.is_card or is_repaid or turned > 1)
    if rising:
        return (1 if lean > 0 and (is_card_like or (hints.is_card and not usual)) else -1), True
    if lean < 0:
        is_all_back = all(vote > 0 for is_positive, vote in votes if not is_positive)
        return (1, True) if is_card_like and is_all_back else (-1, lean <= -_CLEAR_LEAD or usual > turned)
    if is_card_like or (lean > 0 and turned > 2 * usual and not hints.is_account):
        return 1, True
    if hints.is_card and not usual:
        return (1 if lean or sum(payment.change for payment in signed) <= 0 else 0), bool(lean)
    paid_out = sum(payment.change < 0 and wording.likely_side(plain(payment.row.kind)) < 0 for payment in signed)
    if turned > usual + (0 if lean else paid_out):
        return 0, False
    is_bankish = hints.is_account or any(payment.row.amount.sign > 0 for payment in signed)
    explained = sum(vote < 0 for is_positive, vote in votes if is_positive)
    positive = sum(is_positive for is_positive, _ in votes)
    is_one_word = lean > 0 and explained == 1 < positive  # which may be in a shop's name, as in "Pension Edelweiss"
    if is_bankish or (usual > turned and 3 * explained >= positive and not is_one_word):
        return -1, True
    may_be_repaid = all(wording.may_be_repayment(_words(payment.row)) for payment in signed if payment.change < 0)
    return (0 if lean or may_be_repaid else -1), False


def _vote(payment: Payment) -> int:
    """The sign that debits have if this row's words are right, or 0.

    A refund often bears only the shop's name and category, so a purchase with a minus shows nothing.
    """
    sign, words = 1 if payment.change > 0 else -1, _words(payment.row)
    if payment.row.side:
        return -payment.row.side * sign
    if wording.is_money_back(words):
        return -sign
    if sign < 0:
        return 0
    return (
        -1
        if wording.is_income(words) or wording.is_income(plain(payment.row.payee))
        else int(wording.is_purchase(words))
    )


def _direct_unmarked(book: Sequence[Payment], hints: Hints, told: Told) -> None:
    """In a file without minus signs: by the balance, the kind of payment, or against the direction that is marked."""
    marked = {payment.row.side or payment.row.amount.sign for payment in book} - {0}
    unmarked = [payment for payment in book if not (payment.row.side or payment.row.amount.sign)]
    shown = _shown_by_balance(book, hints.balances)
    # Sums that only ever add to the balance are savings, or else what is owed on a card.
    only_rises = not marked and set(shown.values()) == {1}
    is_owed = hints.is_card or (only_rises and told.sign > 0)
    if only_rises and not (is_owed or told.sign or hints.is_account or _is_mostly_income(book)):
        raise aura.InputError(f"each sum adds to its balance, which may be savings or what is owed on a card; {_ASK}")
    told.was_used |= only_rises and bool(told.sign)
    left, by_kind = [], 0
    spending_types = _spending_types({plain(payment.row.mark) for payment in book})
    for payment in unmarked:
        side = shown.get(payment.row.line, 0) * (-1 if is_owed else 1)
        if not side and (marked or shown or not told.sign):
            side = -1 if plain(payment.row.mark) in spending_types else wording.likely_side(plain(payment.row.kind))
            by_kind += bool(side)
        payment.change *= side or 1
        left += [] if side else [payment]
    if by_kind:
        _log.warning("A statement's sums have no signs, so %d of its payments go by their type or category", by_kind)
    if not left:
        return
    if not (marked or shown or told.sign or hints.is_card) and all(wording.is_income(_words(p.row)) for p in book):
        _log.warning("A statement's sums have no signs, and are read as credits, going by their words")
        return
    if told.sign and not shown:
        told.was_used = True
        _turn(left if told.sign > 0 else [])
        return
    if not (marked or shown or hints.is_card):
        raise aura.InputError(
            f"nothing tells its debits from its credits; {_ASK}, or name a `direction` with --columns"
        )
    if not (shown or hints.is_card) and (len(marked) > 1 or any(payment.row.mark for payment in left)):
        raise aura.InputError(
            f"it does not say which way {len(left)} of its payments went, as at line {left[0].row.line}; pass "
            "--columns with `direction=` its column and `out=` its words for money spent, as in out=Card|Cash"
        )
    are_debits = 1 in marked or (-1 not in marked and (is_owed or not only_rises))
    if 1 not in marked:
        is_back = wording.is_money_back if hints.is_card else wording.is_income
        _turn([payment for payment in left if are_debits and not is_back(_words(payment.row))])
    else:
        _turn(left)
    notice = "A statement does not say which way %d of its payments went; they are read as %s"
    _log.warning(notice, len(left), "debits" if any(payment.change < 0 for payment in left) else "credits")


def _spending_types(types: set[str]) -> set[str]:
    """A payment leaves an account and repays a card, and a sale is a card's purchase or a shop's takings."""
    if types & {"deposit", "withdrawal"}:
        return {"payment"}
    return {"sale"} if "credit" in types else set()


def _shown_by_balance(book: Sequence[Payment], stated: Collection[Decimal]) -> dict[int, int]:
    """By line, whether the balance rose or fell by the payment's sum."""
    shown = {
        payment.row.line: 1 if move > 0 else -1 for payment, move in moves(book) if abs(move) == abs(payment.change)
    }
    if (first := book[0]).balance is not None:
        sides = [side for side in (-1, 1) if first.balance - side * abs(first.change) in stated]
        shown |= {first.row.line: sides[0]} if len(sides) == 1 else {}
    return shown


def _is_mostly_income(book: Sequence[Payment]) -> bool:
    return 2 * sum(wording.likely_side(_words(payment.row)) > 0 for payment in book) >= len(book)
