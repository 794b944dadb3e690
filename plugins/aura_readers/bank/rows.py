"""Tells a statement's payments from its titles, totals and footers."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

import aura
from aura_readers.bank import currencies, dates, sums, table
from aura_readers.bank.columns import Columns, Role, header_columns, is_billed, plain
from aura_readers.bank.sums import Sum

_MOST_LINES = 100_000
_MOST_CELLS = 1024
_LONGEST_TITLE = 500

_MONEY: tuple[Role, ...] = ("debit", "credit", "amount", "balance")
_SUMMARY = re.compile(
    r"(?:(?:opening|closing|beginning|ending|starting|previous|final|initial|statement) bal(?:ance)?|(?:balance )?"
    r"(?:(?:brought|carried) (?:forward|fwd)|[bc] ?f)|(?:daily|end of day) balance|s a l d o"
    r"|(?:(?:alter|neuer|ancien|nouveau|nuevo) |anfangs|end|tages|schluss|begin|eind)?(?:saldo|solde|kontostand)"
    r"(?: (?:(?:ini|fin|ant|precedent|contab|disponi|crediteur|debiteur|atual|actual)\w*|total|do dia|del dia))*)"
    r"(?: (?:as|on|at)\b.*|(?: (?:au|al|am|em|per|vom))? [\d ]+)?"
)
_SPLIT_SUM = re.compile(r"[^\d.]*\d{1,3},\d{2,3}(?:\.\d+)?")
_TOTAL = re.compile(r"\b(?:(?:sub ?)?totals?|summary|sum|summe|gesamt|totale|balance|saldo|solde|kontostand)\b")
_NOT_BOOKED = re.compile(
    r"pending|declined|failed|failure|reverted|cancell?ed|rejected|denied|unsuccessful|memo"
    r"|(?:umsatz )?vorgemerkt|ausstehend|abgelehnt|fehlgeschlagen|en attente|(?:refus|annul|rejet|renvoy|echou)ee?"
    r"|pendi?ente|(?:rechazad|cancelad|revertid|recusad|rifiutat|annullat)[oa]|in (?:sospeso|attesa|behandeling)"
    r"|geweigerd|mislukt|reserver(?:at|t|et)|отклонена?|отменена?"
)
_DEBIT = re.compile(
    r"d|dr|db|dbit|debit(?:ed|o)?|withdrawal|(?:money |paid )?out|outgoing|expense|s|soll|af|cargo|支出"
)
_CREDIT = re.compile(r"c|cr|crdt|credit(?:ed|o)?|deposit|(?:money |paid )?in|incoming|income|h|haben|bij|abono|收入")
_ACCOUNT = re.compile(
    r"\b(?:account|acct|a/c|card|iban|\w*konto(?:nummer)?|compte|cuenta)\b(?: ?(?:number|no|num|ending(?: in)?))?"
    r"(?:[\W_]*(?:[a-z]{2}\d\d ?[a-z]{0,4} ?)?|.{0,40}?(?=[x*]{2}))"
    r"(?!\d\d-\d\d-\d{4}\b|\d{4}-\d\d-\d\d\b)(?P<number>[\dx*]{2}(?:[ -]?[\dx*]){2,32})(?![/.]?\d)",
    re.IGNORECASE,
)


class Row(Struct, kw_only=True):
    """`side` is -1 or 1 where a column or a mark says debit or credit, and else 0."""

    line: int
    stamp: dates.Stamp
    amount: Sum
    side: int
    balance: Sum | None
    fee: Sum | None
    payee: str
    currency: str
    account: str | None


class Statement:
    """`titles`, which include headers and footers, and `other_dates` may settle what the rows leave open."""

    def __init__(self, records: Iterable[tuple[int, list[str]]]) -> None:
        self.rows: list[Row] = []
        self.unreadable: list[aura.Unreadable] = []
        self.titles: list[str] = []
        self.other_dates: set[str] = set()
        self._columns: Columns = {}
        self._first_title = 0  # of those since the last payment
        self._header: Sequence[str] = ()
        self._width = 0
        self._padding = 0  # empty cells that rows have beyond the header's
        self._currency = ""
        self._codes: dict[int, str] = {}  # the currencies that headings name, by column
        self._billed: set[int] = set()
        self._account: str | None = None
        self._above: Row | None = None
        self._undated: set[int] = set()
        for line, cells in records:
            if line > _MOST_LINES:
                raise aura.InputError(f"it has over {_MOST_LINES:,} lines; export a shorter period")
            if len(cells) > _MOST_CELLS:
                raise aura.InputError(f"line {line} has over {_MOST_CELLS:,} columns; delete those that are empty")
            above, self._above = self._above, None
            try:
                self._take(line, cells, above)
            except ValueError as error:
                self.unreadable.append(aura.Unreadable(f"line {line}", str(error)))
        self._drop_footers()
        if len(named := {row.currency for row in self.rows} - {""}) == 1:  # only some sums may bear its mark
            for row in self.rows:
                row.currency = min(named)

    def _drop_footers(self) -> None:
        """Undated rows with no balance, at the end of a table that dates all the rest."""
        last = self.rows[len(self.rows) - len(self._undated) :]
        if all(row.line in self._undated and row.balance is None for row in last):
            del self.rows[len(self.rows) - len(last) :]
            self.unreadable += [aura.Unreadable(f"line {row.line}", "it has no date") for row in last]

    def _take(self, line: int, cells: list[str], above: Row | None) -> None:
        written = self._first(cells, "date")
        stamp = dates.parse(written)
        if stamp is None and (columns := header_columns(cells)):
            return self._begin(columns, cells)
        if not self._columns:
            return self._note(cells)
        if stamp is None and (joined := self._second_header_row(cells)):
            return self._take(line, joined, None)
        cells = self._aligned(cells) if stamp else cells
        payee, has_sum = self._first(cells, "payee"), self._has_sum(cells)
        if _SUMMARY.fullmatch(plain(payee)) or (stamp is None and _TOTAL.search(plain(" ".join(cells)))):
            return self._note(cells)
        if stamp:
            self.other_dates.update(_cells(cells, self._columns["date"][1:]))
            return self._add(line, self._timed(written, cells) or stamp, cells)
        if above and not written and payee and has_sum:  # the date is given once for each day
            self._undated.add(line)
            return self._add(line, above.stamp, cells)
        if above and not written and payee and sum(map(bool, cells)) == 1 and not cells[0]:  # a wrapped description
            above.payee, self._above = f"{above.payee} {payee}"[: table.LONGEST_LINE], above
        elif has_sum and payee and not sums.is_sum(payee):
            raise ValueError("its date cannot be read" if written else "it has no date")
        else:
            self._note(cells)
        return None

    def _timed(self, day: str, cells: Sequence[str]) -> dates.Stamp | None:
        clock, zone = self._first(cells, "time"), self._first(cells, "zone")
        return (zone and dates.parse(f"{day} {clock} {zone}")) or (dates.parse(f"{day} {clock}") if clock else None)

    def _second_header_row(self, cells: Sequence[str]) -> list[str] | None:
        """The whole header, if these cells split its "Amount" into debit and credit."""
        if "debit" in self._columns or self._has_sum(cells):
            return None
        joined = [lower or upper for upper, lower in zip_longest(self._header, cells, fillvalue="")]
        return joined if {"debit", "credit"} <= (header_columns(joined) or {}).keys() else None

    def _begin(self, columns: Columns, cells: Sequence[str]) -> None:
        self._columns, self._header, self._width = columns, cells, len(cells)
        headings = [cells[at] for role in _MONEY for at in columns.get(role, ())]
        self._codes = {at: code for at, cell in enumerate(cells) if len(code := currencies.named_in(cell)) == 3}
        self._billed = {at for role in ("amount", "currency") for at in columns.get(role, ()) if is_billed(cells[at])}
        titles = self.titles[self._first_title :]
        accounts = (_last4(match["number"]) for title in titles if (match := _ACCOUNT.search(title)))
        named = (currencies.named_in(" ".join(headings)), *map(currencies.in_title, titles))
        self._account = next(filter(None, accounts), self._account)
        self._currency = next(filter(None, named), self._currency)
        self._note(cells)
        self._first_title = len(self.titles)

    def _note(self, cells: Sequence[str]) -> None:
        if any(cells):
            self.titles.append(" ".join(filter(None, cells))[:_LONGEST_TITLE])

    def _aligned(self, cells: list[str]) -> list[str]:
        """Some banks do not quote a description that holds the separator."""
        extra = len(cells) - self._width
        if extra <= 0:
            return cells
        if (
            not any(cells[self._width :])
            and self._fits(cells)
            and (extra == self._padding or not self._is_split(cells))
        ):
            self._padding = extra
            return cells
        for at in self._columns.get("payee", ()):
            joined = [*cells[:at], ",".join(cells[at : at + extra + 1]), *cells[at + extra + 1 :]]
            if not sums.is_sum(cells[at + extra]) and self._fits(joined):
                return joined
        raise ValueError("it has more cells than the header; a sum or a description may need quotes")

    def _is_split(self, cells: Sequence[str]) -> bool:
        """Whether a sum seems to have been cut in two at its own comma."""
        places = (at for role in _MONEY for at in self._columns.get(role, ()))
        return any(_SPLIT_SUM.fullmatch(f"{cells[at]},{cells[at + 1]}") for at in places)

    def _fits(self, cells: Sequence[str]) -> bool:
        return all(sums.is_sum(cell) for role in _MONEY if (cell := self._first(cells, role)))

    def _has_sum(self, cells: Sequence[str]) -> bool:
        return any((cell := self._first(cells, role)) and sums.is_sum(cell) for role in _MONEY[:3])

    def _add(self, line: int, stamp: dates.Stamp, cells: Sequence[str]) -> None:
        if any(_NOT_BOOKED.fullmatch(plain(cell)) for cell in _cells(cells, self._columns.get("status", ()))):
            raise ValueError("it is pending, or did not go through")
        amount, side = self._amount(cells)
        balance = self._sum(cells, "balance") if sums.is_sum(self._first(cells, "balance")) else None
        fee = self._sum(cells, "fee") if sums.is_sum(self._first(cells, "fee")) else None
        if amount is None and fee:
            amount, fee = replace(fee, sign=-1), None
        if amount is None:
            raise ValueError("its amount is missing or zero")
        side = side or next(filter(None, map(_side, _cells(cells, self._columns.get("direction", ())))), 0)
        if balance and (stated := _side(self._first(cells, "balance side"))):
            balance = replace(balance, side=stated)
        currency = self._headed(cells, amount) or currencies.of_cell(self._currency_cell(cells)) or amount.currency
        self._above = Row(
            line=line,
            stamp=stamp,
            amount=amount,
            side=side,
            balance=balance,
            fee=fee,
            payee=(self._first(cells, "payer") if (side or amount.sign) >= 0 else "") or self._first(cells, "payee"),
            currency=currency if len(currency) == 3 else self._currency or currency,
            account=_last4(self._first(cells, "account")) or self._account,
        )
        self.rows.append(self._above)
        self._first_title = len(self.titles)

    def _headed(self, cells: Sequence[str], amount: Sum) -> str:
        """The code in the heading of the row's sum. A column of currencies beside it is about the price abroad."""
        places = (self._place(cells, role) for role in _MONEY[:3])
        codes = (self._codes.get(at, "") for at in places if at < len(cells) and cells[at])
        return "" if len(amount.currency) == 3 else next(codes, "")

    def _currency_cell(self, cells: Sequence[str]) -> str:
        """A billed sum and a price each have a column of their own, if the file has both."""
        places, as_billed = self._columns.get("currency", []), self._place(cells, "amount") in self._billed
        own = [at for at in places if (at in self._billed) == as_billed]
        has_both = as_billed and len(self._columns["amount"]) > 1
        return next(iter(_cells(cells, own if own or has_both else places)), "")

    def _place(self, cells: Sequence[str], role: Role) -> int:
        """The role's best column, or past the end. An empty amount gives way to the price, or to another currency's."""
        best, *others = self._columns.get(role) or [len(cells)]
        others = others if best in self._billed else [at for at in others if at in self._codes]
        filled = (at for at in (best, *others) if at < len(cells) and cells[at])
        return next(filled, best) if role == "amount" else best

    def _amount(self, cells: Sequence[str]) -> tuple[Sum | None, int]:
        if "debit" in self._columns and "credit" in self._columns:
            debit, credit = self._sum(cells, "debit"), self._sum(cells, "credit")
            if debit and credit:
                raise ValueError("it has both a debit and a credit")
            if debit or credit:
                return debit or credit, -1 if debit else 1
        amount = self._sum(cells, "amount")
        return amount, amount.side if amount else 0

    def _sum(self, cells: Sequence[str], role: Role) -> Sum | None:
        """Zero counts as blank, but for a balance."""
        try:
            found = sums.parse(next(iter(_cells(cells, [self._place(cells, role)])), ""))
        except ValueError:
            raise ValueError(f"its {role} is not a number") from None
        return found if found and (role == "balance" or found.digits.strip("0.,")) else None

    def _first(self, cells: Sequence[str], role: Role) -> str:
        return next(iter(_cells(cells, self._columns.get(role, ()))), "")


def _cells(cells: Sequence[str], places: Iterable[int]) -> list[str]:
    return [cells[at] for at in places if at < len(cells) and cells[at]]


def _side(cell: str) -> int:
    word = plain(cell)
    return -1 if cell == "-" or _DEBIT.fullmatch(word) else 1 if cell == "+" or _CREDIT.fullmatch(word) else 0


def _last4(number: str) -> str | None:
    digits = re.search(r"[0-9]{3,4}$", re.sub(r"[ -]", "", number))
    return digits and digits[0]
