"""What each column of a statement holds, going by its name."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Literal

Role = Literal[
    "date", "time", "direction", "debit", "credit", "amount", "balance", "currency", "account", "status", "fee",
    "payee", "payer", "balance side", "zone",
]  # fmt: skip
Columns = dict[Role, list[int]]

_LONGEST_NAME = 60
_MOST_COLUMNS = 100
_SUM = "(?:amounts?|amt|value|betrag|montant|importe)"
_OUT = (
    "(?:debits?|debited|dr|withdraw(?:als?|ls?|s|n)?|(?:paid|money|funds) out|out(?:flow|going)?|spent|expenses?|soll"
    "|belastung|ausgang|af|cargos?|debe|debito|addebiti|uscite|dare|uttag|lastschrift|ut(?: fra konto)?"
    "|расход|お?(?:引き?出し?|支払い?)(?:金?額)?|出金(?:金?額)?|支出(?:金[额額])?)"
)
_IN = (
    "(?:credits?|credited|cr|deposits?|(?:paid|money|funds) in|in(?:flow|coming|come)?|received|receipts?|haben"
    "|gutschrift|eingang|bij|abonos?|haber|credito|accrediti|entrate|avere|insattning|lodgements?"
    "|inn(?: pa konto)?|приход|お?預(?:け?入れ?|か?り)(?:金?額)?|入金(?:金?額)?|[收存]入(?:金[额額])?)"
)
_OUT_OR_IN = f"(?:{_OUT} ?(?:or )?{_IN}|{_IN} ?(?:or )?{_OUT}|d ?c|c ?d|s h|收 ?支)"
_TXN = "(?:(?:transactions?|trans|tran|txn|trn) ?)"
_BILLED_SUM = rf"bill(?:ing|ed) ?{_SUM}|(?:buchungs|abrechnungs)betrag|сумма платежа"
_BILLED_CURRENCY = r"bill(?:ing|ed) ?currency(?: code)?|(?:buchungs|abrechnungs)wa?e?hrung|валюта платежа"
# The first pattern that fits a name gives its role. Within a role, earlier patterns are the better columns.
_NAMES: tuple[tuple[Role, str], ...] = (
    ("date", rf"{_TXN}?(?:date|dt)(?: ?(?:and )?time| of transaction)?|timestamp|datum|fecha|data|dato|tanggal"),
    ("date", r"date ?op|kirjauspaiva|tarih|дата(?: операции)?|日付|お?取引日|年月日|(?:交易|记账)?日期|交易时间"),
    (
        "date",
        r"(?:post|posted|posting|booking|book|entry|completed|processed) ?(?:date|dt|on)|date (?:posted|completed)",
    ),
    (
        "date",
        r"buchung(?:stag|sdatum)?|boekdatum|bokforingsdag|(?:date|fecha|f|data) (?:d |de )?(?:l )?(?:oper|cont|comp).*",
    ),
    (
        "date",
        r"(?:.* )?(?:date|dt|fecha|data)(?: .*)?|\w+(?:date|datum|dato)|wertstellung|posted|created(?: on| at)?|day",
    ),
    ("time", rf"{_TXN}?time|uhrzeit|heure|hora"),
    ("zone", r"time ?zone|zeitzone|fuseau horaire|zona horaria|fuso (?:orario|horario)|tijdzone"),
    ("direction", rf"{_OUT_OR_IN}(?: indicator| flag| ind| type)?"),
    ("direction", rf"{_TXN}?(?:direction|type|sign|indicator)|(?:billing ?)?amount ?sign|typ|tipo|sens"),
    ("debit", rf"{_TXN}?(?:{_SUM} ?)?{_OUT}(?: {_OUT})?(?: ?{_SUM})?|payments?|charges?"),
    ("credit", rf"{_TXN}?(?:{_SUM} ?)?{_IN}(?: {_IN})?(?: ?{_SUM})?"),
    # What the account was charged comes before the price, which may be in another currency.
    ("amount", _BILLED_SUM),
    ("amount", rf"(?:{_TXN}|net |signed )?{_SUM}(?: {_OUT} {_IN}| {_IN} {_OUT})?|net"),
    ("amount", r"umsatz|bedrag|importo|valor|monto|belopp|belop|beløb|beløp|kwota|summa?|jumlah|tutar|gross"),
    ("amount", "netto"),
    ("amount", "brutto"),
    ("amount", r"maara(?: euroa)?|сумма(?: операции)?|(?:入出)?金額|入出金|(?:交易)?金额|cad|usd"),
    ("balance", r"(?:(?:closing|running|account|ledger|current|total) ?)?bal(?:ance)?(?: amount| amt| after.*)?"),
    ("balance", r"(?:available|avl|avail) bal(?:ance)?|(?:saldo|solde|kontostand)(?: .*)?|остаток"),
    ("balance", r"guthaben|(?:差引|取引後)?残高|[余餘][額额]"),
    ("currency", _BILLED_CURRENCY),
    ("currency", r"(?:account )?currency(?: code)?|ccy|curr?|wa?e?hrung|devise|moneda|moeda|divisa|munt|waluta"),
    ("currency", r"valuta|валюта(?: операции)?"),  # in German, the first holds dates
    (
        "account",
        r"(?:(?:bank )?account|acct|a c|card)(?: ?(?:number|no|num))?|(?:iban )?auftragskonto|rekening|iban bban",
    ),
    ("status", rf"{_TXN}?(?:status|state)|info|etat|statut|estado|stato|статус"),
    ("status", r"balance impact|auswirkung auf guthaben"),
    ("fee", r"fees?|gebuhr|frais"),
    ("payer", r"payer(?: name)?|zahlungspflichtige ?r?"),
    (
        "payee",
        r"(?:payee|merchant|counter ?party|partner|beneficiary)(?: name)?|name|naam(?: .*)?"
        r"|.*empfa?e?nger.*|begue?nstig.*|name zahlungsbeteiligter|交易对方",
    ),
    ("payee", rf"{_TXN}?(?:description|desc|narration|narrative|particulars)(?: ?1)?|libelle.*|concepto|omschrijving"),
    ("payee", rf"{_TXN}?(?:details?|remarks?|memo|text)|verwendungszweck|descri(?:pcion|zione|cao)|historico|opis.*"),
    (
        "payee",
        rf"{_TXN}ref ?1|rubrik|forklaring|tekst|avisierungstext|saaja.*|label|title|описание|摘要|お?(?:取引)?内容",
    ),
    (
        "payee",
        r"(?:.* )?(?:description|narration|details)(?: .*)?|beschreibung|buchungstext|notes?|transactions?|reference",
    ),
)
_FOREIGN = re.compile(r"foreign|original|\bfx\b|fremd", re.IGNORECASE)
_OTHER_PARTY = re.compile(r"(?:payee|counter ?party|partner|beneficiary)(?: name)?|empfa?e?nger")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_UNIT = re.compile(r"(?: in)? (?:rs|inr|usd|eur|euros?|gbp|aud|cad|chf|sgd|aed|nzd|zar|sek|nok|dkk|pln|brl|jpy)$")


def plain(text: str) -> str:
    """Lower-case words without accents or punctuation."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def header_columns(cells: Sequence[str]) -> Columns | None:
    """Each role's columns, the best first; or None unless the cells name a date and a sum of money."""
    if len(cells) > _MOST_COLUMNS:
        return None
    columns: Columns = {}
    for rank, at in sorted((rank, at) for at, cell in enumerate(cells) if (rank := _rank(cell)) is not None):
        columns.setdefault(_NAMES[rank][0], []).append(at)
    sides = [at for at in columns.get("direction", ()) if re.fullmatch(_OUT_OR_IN, _bare(cells[at]))]
    if not ("amount" in columns or ("debit" in columns and "credit" in columns)):
        if not (sides and "payee" in columns):
            return None
        columns["amount"] = sides  # a lone "Debit/Credit" column holds the sums themselves
    elif len(sides) > 1 and "balance" in columns and (after := columns["balance"][0] + 1) in sides:
        columns["direction"].remove(after)
        columns["balance side"] = [after]
    for role in ("amount", "currency"):
        columns.get(role, []).sort(key=lambda at: bool(_FOREIGN.search(cells[at])))
    if "balance" in columns:  # it is the account's, whichever card paid
        columns["account"] = [at for at in columns.get("account", ()) if "card" not in plain(cells[at])]
    elif "account" in columns:
        columns["account"] = [at for at in columns["account"] if not (at and _is_payees(cells[at - 1], cells[at]))]
    # A date and a "value" alone could be any measurement.
    is_about_money = any(role in columns for role in ("payee", "balance", "credit", "currency")) or any(
        plain(cells[at]) != "value" for at in columns.get("amount", ())
    )
    return columns if "date" in columns and is_about_money else None


def is_billed(heading: str) -> bool:
    """Whether it is about what the account was charged, as against the price."""
    return re.fullmatch(f"{_BILLED_SUM}|{_BILLED_CURRENCY}", _bare(heading)) is not None


def _is_payees(before: str, heading: str) -> bool:
    return bool(_OTHER_PARTY.fullmatch(plain(before))) and plain(heading) in ("account number", "account no")


def _rank(cell: str) -> int | None:
    if not 0 < len(cell) <= _LONGEST_NAME or cell[0].isdigit():
        return None
    match = _pattern().fullmatch(_bare(cell))
    return match and (match.lastindex or 0) - 1


def _bare(cell: str) -> str:
    """Without its unit, or a remark in brackets."""
    return _UNIT.sub("", plain(_BRACKETS.sub(" ", cell)) or plain(cell))


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile("|".join(f"({pattern})" for _, pattern in _NAMES))
