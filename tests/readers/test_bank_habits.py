"""What particular banks do in their statements. Each case is one payment out, and then one in."""

import pytest

import aura

HABITS = {
    "a long separator": "DATE~|~Details~|~AMT~|~Dr/Cr\n{0}~|~Fern~|~45.00~|~\n{1}~|~Quill~|~500.00~|~Cr",
    "a sign for credits": "Date,Details,Amount,BillingAmountSign\n{0},Fern,45.00,\n{1},Quill,500.00,CR",
    "withdraws": "TRANS DATE,DESCRIPTION,WITHDRAWS,DEPOSIT\n{0},Fern,45.00,0.00\n{1},Quill,0.00,500.00",
    "a header of two rows": "Date,Description,Amount,,Balance\n,,Debit,Credit,\n{0},Fern,45,,955\n{1},Quill,,500,1455",
    "a dated total": "Date,Description,Amount\n{0},Fern,-45\n{1},Quill,500\n{1},Total,455",
    "a fee alone": "Date,Description,Amount,Fee\n{0},Fern,0.00,45.00\n{1},Quill,500,0.00",
    "payer and payee": "Datum;Zahlungspflichtige*r;Zahlungsempfänger*in;Betrag\n{0};Asha;Fern;-45\n{1};Quill;Asha;500",
    "a card's one charge": "Date,Merchant,Amount,Purchased By\n{0},Fern,45.00,Asha\n{1},Quill,-500.00,Asha",
    "a column for each currency": "Transaction Date,Description 1,CAD$,USD$\n{0},Fern,-45.00,\n{1},Quill,500.00,",
    "Norwegian": "Dato;Forklaring;Ut fra konto;Inn på konto\n{0};Fern;45,00;\n{1};Quill;;500,00",
    "Finnish": "Kirjauspäivä;Määrä EUROA;Saaja/Maksaja\n{0};-45,00;Fern\n{1};500,00;Quill",
    "Swiss": "Datum;Avisierungstext;Gutschrift in CHF;Lastschrift in CHF\n{0};Fern;;-45.00\n{1};Quill;500.00;",
}


def payments(result):
    return [(row.payee, row.direction, int(row.amount)) for row in result.signals]


@pytest.mark.parametrize("text", HABITS.values(), ids=HABITS)
def test_habits(read, text):
    result = read(text.format("13/04/2026", "14/04/2026"))
    assert (payments(result), result.unreadable) == ([("Fern", "debit", 45), ("Quill", "credit", 500)], [])


def test_swapped_columns_are_told_by_the_balance(read, caplog):
    result = read("Date,Payee,DR,CR,BAL\n13-04-2026,A,,45,955\n14-04-2026,B,500,,1455\n15-04-2026,C,,5,1450")
    assert payments(result) == [("A", "debit", 45), ("B", "credit", 500), ("C", "debit", 5)]
    assert (result.field("balance"), "swapped" in caplog.text) == ([955, 1455, 1450], True)


def test_a_negative_refund_shows_a_card(read):
    result = read("Date,Payee,Amount\n2026-04-13,A,45\n2026-04-14,B,5\n2026-04-15,A refund,-45")
    assert result.field("direction") == ["debit", "debit", "credit"]


def test_a_petrol_station_is_no_total(read):
    assert len(read("Date,Payee,Amount\n2026-04-13,A,-45\n2026-04-14,B,-5\n2026-04-15,TOTAL,-30").signals) == 3


@pytest.mark.parametrize(
    ("header", "payee", "charset"),
    [
        ("Data operacji;Opis operacji;Kwota", "Żabka Łódź zakup przy użyciu karty", "cp1250"),
        ("Дата операции;Описание;Сумма операции", "Магазин продуктов", "cp1251"),
        ("日付;摘要;金額", "コンビニで買い物", "cp932"),
    ],
)
def test_legacy_charsets(read, header, payee, charset):
    assert read(f"{header}\n2026-04-13;{payee};-45".encode(charset)).field("payee") == [payee]


@pytest.mark.parametrize(
    "text",
    [
        "日付,摘要,お支払金額,お預り金額\n2026/4/13,Fern,45,\n2026/4/14,Quill,,500",
        "取引日,内容,入出金(円)\n20260413,Fern,-45\n20260414,Quill,500",
        "交易时间,交易对方,收/支,金额(元)\n2026-04-13 10:00:00,Fern,支出,45\n2026-04-14 10:00:00,Quill,收入,500",
        "F. Operación;F. Valor;Concepto;Importe\n13/04/2026;15/04/2026;Fern;-45\n14/04/2026;15/04/2026;Quill;500",
        "Datum;Name;Brutto;Gebühr;Netto\n13.04.2026;Fern;-45;0;-45\n14.04.2026;Quill;510;-10;500",
        "Datum;Name Zahlungsbeteiligter;Verwendungszweck;Betrag\n13.04.2026;Fern;a;-45\n14.04.2026;Quill;b;500",
    ],
)
def test_names_of_columns(read, text):
    assert payments(read(text)) == [("Fern", "debit", 45), ("Quill", "credit", 500)]


@pytest.mark.parametrize(
    ("header", "cells", "paid"),
    [
        ("Original Amount,Currency,Amount (GBP)", "-50,USD,-45", "45.00 GBP"),
        ("Amount (foreign currency),Currency,Amount (EUR)", "-50,USD,-45", "45.00 EUR"),
        ("Transaction Amount,Currency,Billing Amount,Billing Currency", "-50,USD,-45,SGD", "45.00 SGD"),
        ("Сумма операции,Валюта операции,Сумма платежа,Валюта платежа", "-5,USD,-450,RUB", "450.00 RUB"),
        ("Amount,Currency,Billing Amount", "-50,USD,-45", "45.00 INR"),
        ("Amount,Currency,Billing Currency", "-50,USD,GBP", "50.00 USD"),
        ("Amount,Currency,Billing Amount,Billing Currency", "-50,GBP,,", "50.00 GBP"),
        ("Billing Amount,Currency", "-45,SGD", "45.00 SGD"),
        ("Netto,MwSt,Betrag,Währung", "-100,-19,-119,EUR", "119.00 EUR"),
        ("CAD$,USD$", ",-45", "45.00 USD"),
        ("Belopp,Valuta", "-45,SEK", "45.00 SEK"),
        ("Valuta,Betrag,Währung", "14.04.2026,-45,CHF", "45.00 CHF"),
        ("Amount (PEN)", "-45", "45.00 PEN"),
        ("金額(円)", "-45", "45.00 JPY"),
        ("金额(元)", "-¥45", "45.00 CNY"),
        ("Amount", "-45 TL", "45.00 TRY"),
        ("Amount", "-45 lei", "45.00 RON"),
    ],
)
def test_a_sum_keeps_its_own_currency(read, header, cells, paid):
    [row] = read(f"Date,Description,{header}\n2026-04-13,Fern,{cells}").signals
    assert f"{row.amount} {row.currency}" == paid


@pytest.mark.parametrize(("kind", "amount", "direction"), [("Credit", -5, "credit"), ("Debit", 5, "debit")])
def test_a_card_whose_types_name_one_direction(read, kind, amount, direction):
    rows = ["A,Purchase,45", "B,Purchase,9", "C,Payment,-500", f"D,{kind},{amount}"]
    result = read("Date,Merchant,Type,Amount" + "".join(f"\n2026-04-13,{row}" for row in rows))
    assert result.field("direction") == ["debit", "debit", "credit", direction]


def test_a_lone_reversal_does_not_turn_an_account_round(read):
    text = "Date,Payee,Type,Amount\n2026-04-13,A,POS,-45\n2026-04-14,B,POS,-9\n2026-04-15,A,Debit,45"
    assert read(text).field("direction") == ["debit", "debit", "credit"]


@pytest.mark.parametrize("words", ["Pagamento recebido", "ZAHLUNG ERHALTEN", "PAIEMENT - MERCI", "Pago recibido"])
def test_a_repayment_shows_a_card_in_other_languages(read, words):
    result = read(f"date,title,amount\n2026-04-13,A,45\n2026-04-14,{words},-500\n2026-04-15,B,5")
    assert payments(result) == [("A", "debit", 45), (words, "credit", 500), ("B", "debit", 5)]


@pytest.mark.parametrize(
    "words", ["Saldo do dia", "S A L D O", "Alter Kontostand", "Solde au 13/04/2026", "Opening Balance 13/04/2026"]
)
def test_a_stated_balance_is_no_payment(read, words):
    result = read(f"Date,Payee,Amount\n2026-04-13,{words},900\n2026-04-13,New Balance,-45\n2026-04-14,Saldo Bar,-5")
    assert payments(result) == [("New Balance", "debit", 45), ("Saldo Bar", "debit", 5)]


@pytest.mark.parametrize(
    ("header", "booked", "other"),
    [
        ("État", "TERMINÉ", "En attente"),
        ("Статус", "OK", "FAILED"),
        ("Status", "Abgeschlossen", "Ausstehend"),
        ("Status,Balance Impact", "Completed,Debit", "Completed,Memo"),
    ],
)
def test_what_was_not_booked_is_named(read, header, booked, other):
    result = read(f"Date,Payee,Amount,{header}\n2026-04-13,A,-45,{other}\n2026-04-13,B,-45,{booked}")
    assert (result.field("payee"), [fault.where for fault in result.unreadable]) == (["B"], ["line 2"])


def test_the_payees_account_is_not_the_persons(read):
    result = read("Date,Payee,Account number,Amount\n2026-04-13,A,DE001111,-45\n2026-04-14,B,DE002222,500")
    assert (result.field("account_last4"), result.field("direction")) == ([None, None], ["debit", "credit"])


def test_one_balance_on_every_row_is_no_running_balance(read, caplog):
    result = read("Date,Payee,Amount,Balance\n2026-04-13,A,-45,900\n2026-04-14,B,500,900")
    assert (result.field("balance"), "does not follow" in caplog.text) == ([None, None], False)


@pytest.mark.parametrize(
    ("cells", "moment"),
    [
        ("2026-04-13,23:10:00,PDT", "04-14 14:10"),
        ("2026-04-13,23:10:00,GMT+02:00", "04-14 05:10"),
        ("2026-04-13,23:10:00,CST", "04-13 23:10"),
        ("2026-04-13,23:10:00,somewhere", "04-13 23:10"),
        ("2026-04-13 23:10 EDT,,", "04-14 11:10"),
        ("2026-04-13 23:10 GMT+2,,", "04-14 05:10"),
        ("2026-04-13,14:30:00 MESZ,", "04-13 20:30"),
        ("13.04.2026,14.30,", "04-13 14:30"),
        ("13.04.2026 14:30 Uhr,,", "04-13 14:30"),
        ("13/04/2026 14h30,,", "04-13 14:30"),
        ("20260413,143005,", "04-13 14:30"),
        ("20260413143005,,", "04-13 14:30"),
        ("2026/04/13 下午 02:30,,", "04-13 14:30"),
        ("13/04/2569,,", "04-13 00:00"),
        ("13/04/69,,", "04-13 00:00"),
        ("115/04/13,,", "04-13 00:00"),
    ],
)
def test_times_zones_and_eras(read, cells, moment):
    [row] = read(f"Date,Time,TimeZone,Payee,Amount\n{cells},Fern,-45", tz="Asia/Shanghai").signals
    assert f"{row.ts:%Y-%m-%d %H:%M}" == f"2026-{moment}"


@pytest.mark.parametrize(
    "rows",
    [
        ["Pay,ACH,2000,3000", "Rent,ACH,-900,2100", "Friend,ACH,20,2120", "Cash,Withdrawal,100,2220"],
        ["Pay,ACH,2000,", "Shop,POS,-10,", "Friend,ACH,20,", "Pot,Deposit,-500,"],
        ["Gehalt,,2000,", "Kindergeld,,250,", "Zahlung für erhaltene Ware,,-310,", "Markt,,-30,"],
        ["Gehalt,,2000,", "Saldo per 30.04. Kreditkarte,,-310,"],
    ],
)
def test_an_accounts_signs_stand_beside_a_row_that_looks_like_a_cards(read, rows):
    result = read("Date,Payee,Type,Amount,Balance" + "".join(f"\n2026-04-13,{row}" for row in rows))
    assert result.field("direction") == ["debit" if ",-" in row else "credit" for row in rows]


@pytest.mark.parametrize("heading", ["Account", "Auftragskonto"])
def test_the_persons_account_may_follow_the_payee(read, heading):
    assert read(f"Date,Payee,{heading},Amount\n2026-04-13,A,12345678,-45").field("account_last4") == ["5678"]


@pytest.mark.parametrize(
    ("title", "currency"),
    [("Branch: PEN. Opening Balance 100", "INR"), ("Currency: PEN", "PEN"), ("Balance 100 MAD", "MAD")],
)
def test_a_code_that_is_also_a_name_counts_only_beside_a_sum_or_its_label(read, title, currency):
    assert read(f"{title},,\nDate,Payee,Amount\n2026-04-13,A,-45").field("currency") == [currency]


# The headings after the date and the description, and those cells of 45 spent, 500 received and 6 spent.
MISLEADING = {
    "scheduled as a way to pay": ("Amount,Method", "-45,Online", "500,Online", "-6,Scheduled"),
    "authorised for booked": ("Amount,Status", "-45,Authorised", "500,Authorised", "-6,Authorised"),
    "from and to are accounts": ("From,To,Amount", "Current,Food,-45", "Income,Current,500", "Current,Car,-6"),
    "a budget's target": ("Target,Amount", "Food,-45", "Savings,500", "Car,-6"),
    "a payer on a card": ("Payer,Amount,Card Member", "Asha,45,A", "Quill,-500,A", "Ravi,6,R"),
    "a sender and no signs": ("Sender,Amount,Balance", "Asha,45,955", "Quill,500,1455", "Asha,6,1449"),
    "letters for types": ("Type,Amount", "K,-45", "U,500", "K,-6"),
    "the currency of a price": ("Amount,Price,Unit", "-45,0.50,EUR", "500,5.50,EUR", "-6,0.07,EUR"),
    "C for cleared": ("Amount,Balance,Tick", "45,955,C", "500,1455,C", "6,1449,C"),
    "sales beside a credit": ("Type,Amount", "Sale,45", "Credit,500", "Sale,6"),
    "payments beside a deposit": ("Type,Amount", "Payment,45", "Deposit,500", "Withdrawal,6"),
}
THREE = [("Fern", "debit", 45), ("Quill", "credit", 500), ("Kite", "debit", 6)]


def three_rows(header, *cells):
    rows = (f"2026-04-1{day},{name},{rest}" for day, (name, _, _), rest in zip("345", THREE, cells, strict=True))
    return "\n".join([f"Date,Description,{header}", *rows])


@pytest.mark.parametrize("table", MISLEADING.values(), ids=MISLEADING)
def test_a_column_that_only_looks_like_another(read, table):
    result = read(three_rows(*table))
    assert (payments(result), result.unreadable, set(result.field("currency"))) == (THREE, [], {"INR"})


@pytest.mark.parametrize(
    "table", [("Amount,Tick", "45,C", "500,C", "6,C"), ("Amount,Card type", "45,Credit", "500,Debit", "6,Credit")]
)
def test_marks_of_something_else_make_no_income(read, table):
    with pytest.raises(aura.InputError, match="nothing tells its debits"):
        read(three_rows(*table))


@pytest.mark.parametrize(
    "text",
    [
        "Date,Description 1,Description 2,Amount\n2026-04-13,IDP PURCHASE - 1234,Fern,-45",
        "Date,Details,Particulars,Code,Amount\n2026-04-13,4835-****-****-1234 Df,,Fern,-45",
    ],
)
def test_the_shop_comes_before_the_card_or_the_terminal(read, text):
    assert read(text).field("payee") == ["Fern"]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Payee,Amount,Type\n2026-04-13,A,-45,C\n2026-04-14,B,-5,C\n2026-04-15,Quill,500,D",
        "Date,Payee,Amount\n2026-04-13,A,45\n2026-04-14,Pension Edelweiss,5\n2026-04-15,Quill,-500",
    ],
    ids=["letters against signs", "an income word in a name"],
)
def test_signs_that_rest_on_little_are_asked_for(read, text):
    with pytest.raises(aura.InputError, match="--sign"):
        read(text)
    sign = "debits-negative" if ",-45" in text else "debits-positive"
    assert read(text, sign=sign).field("direction") == ["debit", "debit", "credit"]
