"""Whether a text is a statement, and how it is laid out."""

import io
import re
from collections.abc import Sequence

from msgspec import Struct

from aura_readers.bank import dates, sums, table
from aura_readers.bank.columns import Columns, header_columns, plain

_MOST_TITLE_ROWS = 100
_CENTS = re.compile(r"\d[.,]\d\d\D{0,4}$")
_WORD = re.compile(r"[^\W\d_]{3}")


class Layout(Struct, frozen=True):
    """`header` stands in for one that the file lacks."""

    separator: str
    header: list[str] | None = None


def layout_of(head: str) -> Layout | None:
    """With the separator under which a header comes soonest."""
    if head.count("\0", 0, 4096) > 4:  # not text
        return None
    start = "\n".join(line[: table.LONGEST_LINE - 1] for line in head.split("\n")[:_MOST_TITLE_ROWS])
    tables = {mark: list(table.records(io.StringIO(start), mark)) for mark in table.SEPARATORS if mark in start}
    headers = [
        (line, -len(columns), separator)
        for separator, records in tables.items()
        for line, cells in records
        if len(cells) > 1 and (columns := header_columns(cells)) and not _is_a_list(cells, columns, records)
    ]
    if headers:
        return Layout(min(headers)[2])
    for separator, records in tables.items():
        if header := _header_for([cells for _, cells in records if any(cells)]):
            return Layout(separator, header)
    return None


def _is_a_list(header: Sequence[str], columns: Columns, records: Sequence[tuple[int, list[str]]]) -> bool:
    """Names, dates and unsigned amounts alone are someone's spreadsheet, of which a Takeout has many."""
    if columns.keys() - {"date", "amount", "payee"} or [plain(header[at]) for at in columns.get("payee", ())] != [
        "name"
    ]:
        return False
    at = columns["amount"][0]
    amounts = (sums.parse(cells[at]) for _, cells in records if at < len(cells) and sums.is_sum(cells[at]))
    return not any(amount and (amount.sign or amount.side) for amount in amounts)


def _header_for(rows: Sequence[Sequence[str]]) -> list[str] | None:
    """Some banks write none. Their rows begin with a date, and have words and sums with two decimals."""
    if len(rows) < 2 or any(len(row) != len(rows[0]) or not dates.parse(row[0]) for row in rows):
        return None
    columns = {at: [row[at] for row in rows if row[at]] for at in range(1, len(rows[0]))}
    money = [at for at, cells in columns.items() if cells and all(_CENTS.search(c) and sums.is_sum(c) for c in cells)]
    words = {
        at: sum(bool(_WORD.search(cell)) for cell in set(cells)) for at, cells in columns.items() if at not in money
    }
    if not money or not any(words.values()):
        return None
    if any(row[money[0]].startswith("-") for row in rows) and len(money) <= 2:
        names = ["amount", "balance"]
    elif len(money) in (2, 3) and all(bool(row[money[0]]) != bool(row[money[1]]) for row in rows):
        names = ["debit", "credit", "balance"]
    else:
        return None
    named = {0: "date", max(words, key=words.__getitem__): "payee", **dict(zip(money, names, strict=False))}
    return [named.get(at, "") for at in range(len(rows[0]))]
