"""Reads a bank's or a card's statement saved as CSV."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import aura
from aura.readers import head_of, head_text, is_selected, open_text
from aura_readers.bank import book, currencies, dates, sums, table
from aura_readers.bank.layout import Layout, layout_of
from aura_readers.bank.rows import Row, Statement
from aura_readers.records import Ids

_log = logging.getLogger("aura")


class StatementReader:
    name = "bank statement"

    def recognises(self, path: aura.File, head: bytes) -> bool:
        return layout_of(head_text(head)) is not None

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        statement = _statement(path)
        stamps = [row.stamp for row in statement.rows]
        order = dates.settle_order(stamps, [*statement.titles, *statement.other_dates], options.date_order)
        yield from statement.unreadable
        accounts: dict[tuple[str | None, str], list[Row]] = defaultdict(list)
        for row in statement.rows:
            if order in row.stamp.days:
                accounts[row.account, row.currency].append(row)
            else:
                yield aura.Unreadable(f"line {row.line}", f"its date does not exist under --date-order {order}")
        ids = Ids("bank")
        for (_, named), rows in accounts.items():
            currency = currencies.settle(named, [*statement.titles, *(row.payee for row in rows)], options)
            times = [row.stamp.moment(order, options.tz) for row in rows]
            for payment in book.payments(rows, times, _decimal_mark(rows, currency), statement.titles):
                transaction = _transaction(payment, currency, ids, options)
                if is_selected(transaction, options):
                    yield transaction


def _statement(path: aura.File) -> Statement:
    layout = layout_of(head_text(head_of(path))) or Layout(",")
    if layout.header:
        _log.warning("A statement has no header; its columns are read as %s", ", ".join(filter(None, layout.header)))
    with open_text(path) as stream:
        return Statement(chain([(0, layout.header or [])], table.records(stream, layout.separator)))


def _decimal_mark(rows: Sequence[Row], currency: str) -> str:
    figures = [figure for row in rows for figure in (row.amount, row.balance) if figure]
    point = sums.decimal_mark(figures)
    if point or currency in currencies.THREE_DECIMALS:
        return point or "."
    if doubtful := next((row for row in rows if "." in row.amount.digits), None):
        notice = "A statement's points, as at line %d, are read as marking thousands, since %s has no third decimal"
        _log.warning(notice, doubtful.line, currency)
    return ""


def _transaction(payment: book.Payment, currency: str, ids: Ids, options: aura.ReadOptions) -> aura.Transaction:
    row, change, ts = payment.row, sums.exact(payment.change), payment.ts.astimezone(options.tz)
    # Not the balance, the time or the line: banks reorder a day's rows, and a spreadsheet drops their seconds.
    payee = "".join(row.payee.casefold().split())
    return aura.Transaction(
        ts=ts,
        id=ids.next(str(ts.date()), str(change), currency, payee, row.account or ""),
        amount=abs(change),
        currency=currency,
        direction="debit" if change < 0 else "credit",
        payee=row.payee or None,
        account_last4=row.account,
        balance=None if payment.balance is None else sums.exact(payment.balance),
    )
