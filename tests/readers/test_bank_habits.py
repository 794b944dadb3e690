"""What particular banks do in their statements. Each case is one payment out, and then one in."""

import pytest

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


def test_mostly_credits_with_nothing_to_check_them_get_a_notice(read, caplog):
    text = "Date,Payee,Amount\n" + "2026-04-13,A,45\n" * 6 + "2026-04-15,B,-45"
    assert (read(text).field("direction")[0], "Credit card statement" in caplog.text) == ("credit", True)
    assert read(f"Credit card statement\n{text}").field("direction")[0] == "debit"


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
