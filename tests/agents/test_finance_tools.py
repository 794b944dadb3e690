"""Counting money once, receipts, categories and the forecast."""

from datetime import date, timedelta
from decimal import Decimal
from itertools import permutations

import pytest
import sqlcipher3

import aura
from aura_agents.finance.money import written
from support import KEY, ZONE, at


@pytest.fixture(scope="module")
def call():
    with aura.Engine.temporary(tz=ZONE, agents=["finance"]) as engine:
        yield lambda tool, **arguments: engine.call(f"finance.{tool}", arguments)


def alert(minutes, shop="SWIGGY", ref=None, verb="sent from", sender="AD-MYBANK"):
    text = f"Rs.420.00 {verb} A/c XX1234 to {shop} on 07-05-26. Ref {ref or 612000000000 + minutes}"
    return aura.Sms(ts=at(minutes), sender=sender, text=text)


def receipt(minutes, text="Total paid ₹420.00"):
    return aura.Email(ts=at(minutes), sender="Swiggy <noreply@swiggy.in>", subject="Your order", text=text)


def row(minutes, amount="420", payee="UPI-SWIGGY LTD", **fields):
    return aura.Transaction(
        ts=at(minutes), amount=Decimal(amount), currency="inr", direction="debit", payee=payee, **fields
    )


COUNTS = {
    "a receipt and its alert": ([alert(0), receipt(3)], 1),
    "a slow receipt": ([alert(0), receipt(300)], 1),
    "the shop's legal name": ([alert(0, "BUNDL TECHNOLOGIES"), receipt(2)], 1),
    "a statement too": ([alert(0), receipt(3), row(-540)], 1),
    "two senders": ([alert(0, ref=612345678901), alert(1, ref=612345678901, sender="VM-UPIAPP")], 1),
    "two mails of one order": ([receipt(n, "Order #88123456\nTotal ₹420") for n in (0, 50)], 1),
    "two payments": ([alert(0), alert(1)], 2),
    "two payments and one receipt": ([alert(0), alert(5), receipt(3)], 2),
    "two receipts and one alert": ([alert(0), receipt(1), receipt(9)], 2),
    "two rows": ([row(0, id="1"), row(0, id="2")], 2),
    "another shop": ([alert(0, "UBER INDIA"), receipt(2)], 2),
    "another day": ([alert(0), receipt(1440)], 2),
    "another account": ([alert(0), row(0, account_last4="9090")], 2),
    "a reversal": ([alert(0, ref=612345678901), alert(9, ref=612345678901, verb="reversed in")], 0),
}


@pytest.mark.parametrize(("signals", "count"), COUNTS.values(), ids=COUNTS)
def test_money_is_counted_once_in_any_order(signals, count):
    now = at(days=1, hours=1)
    for batches in [[signals], *permutations(signals)]:
        with aura.Engine._open(None, None, ZONE, ["finance"], replay=True) as engine:
            for batch in batches:
                assert engine.ingest(batch, now=now).failures == ()
            (found,) = engine.call("finance.anomaly_flag", {}, now=now)
        assert (found["debits"], found["spent"], found["currency"]) == (count, f"{420 * count}.00", "INR")


def test_sums_are_exact_and_a_monstrous_one_fails_alone():
    with aura.Engine.temporary(tz=ZONE, agents=["finance"]) as engine:
        result = engine.ingest([row(0, "0.1"), row(1, "1e400"), row(2, "0.2")], now=at(5))
        assert [failure.index for failure in result.failures] == [1]
        assert engine.call("finance.anomaly_flag", {"today": "2026-05-07"})[0]["spent"] == "0.30"


def test_no_body_subject_or_reference_is_stored(home):
    mail = aura.Email(ts=at(), sender="a@kite.example", subject="Receipt zebrafish", text="marmoset\nTotal ₹77")
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["finance"]) as engine:
        engine.ingest([mail, alert(0, "FERN GROCERS", ref=612345678901)], now=at())
    store = sqlcipher3.connect(home / "memory.sqlite")
    store.execute(f"PRAGMA key = \"x'{KEY.hex()}'\"")
    tables = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    stored = repr([store.execute(f'SELECT * FROM "{name}"').fetchall() for name in tables])
    store.close()
    assert all(kept in stored for kept in ("FERN GROCERS", "Kite", "paid_to"))
    assert not any(word in stored for word in ("zebrafish", "marmoset", "612345678901", "sent from"))


@pytest.mark.parametrize(
    ("subject", "text", "total"),
    [
        ("Your order", "Item total ₹372.00\nDelivery ₹48.00\nTotal paid ₹420.00 by UPI", "420.00 INR"),
        ("Receipt", "Subtotal $10.00\nTax $0.80\nTotal\n$10.80\nTotal savings $4.00", "10.80 USD"),
        ("Invoice", "Total Rs. 1,200\nDiscount Rs. 200\nGrand Total (incl. GST): Rs. 1,000", "1000.00 INR"),
        ("Your trip", "Thanks for riding.\nTotal: 1.234,50 €", "1234.50 EUR"),
        ("Thank you", "We received your payment of £45.00.", "45.00 GBP"),
        ("Flat 20% off", "Order now. Total ₹499", None),
        ("Your invoice", "Total: ₹900\nAmount due: ₹900", None),
        ("Your order has shipped", "Order Total: ₹900", None),
        ("Refund for your order", "Total: ₹900", None),
        ("Your order", "Your payment failed. Total: ₹900", None),
        ("Trip budget", "The hotel costs ₹9,000 a night", None),
        ("Your order", "Total: ₹5 " + "total 1," * 500_000, "5.00 INR"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_receipts(call, subject, text, total):
    found = call("parse_receipt", sender="Kite <no-reply@mail.kite.co.uk>", subject=subject, text=text)
    assert (found and f"{found['amount']} {found['currency']}") == total
    assert found is None or found["merchant"] == "Kite"


@pytest.mark.parametrize(
    "text",
    [
        "Amount: Rs. 420.00",
        "Bill amount: INR 420",
        "Total payable ₹420 (paid online)",
        "₹420 paid via UPI",
        "Amount Paid (INR): 420.00",
        "Thanks for your order of ₹420.",
        "Discount amount ₹30\nOrder value ₹420",
        "Total ₹420\nBalance due ₹0.00",
    ],
)
def test_other_ways_to_name_a_total(call, text):
    found = call("parse_receipt", sender="a@kite.example", subject="Your order", text=text)
    assert (found["amount"], found["currency"]) == ("420.00", "INR")


@pytest.mark.parametrize("text", ["Total $400. Could you approve it?", "Total $400\nBalance due $0.50"])
def test_an_open_invoice_is_no_receipt(call, text):
    assert call("parse_receipt", sender="ana@firm.example", subject="Invoice", text=text) is None


def test_a_friends_mail_is_no_receipt(call):
    assert call("parse_receipt", sender="asha@gmail.com", subject="Dinner", text="I paid. Total ₹860") is None


@pytest.mark.parametrize(
    ("merchant", "category"),
    [("UBER EATS", "food"), ("UBER INDIA", "transport"), ("Solar Martian", "other"), ("asha@airtel", "other")],
)
def test_categories(call, merchant, category):
    assert call("categorize", merchant=merchant) == {"category": category}


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [
        ("10540000.4", "INR", "₹1,05,40,000"),
        ("999.5", "INR", "₹1,000"),
        ("1234567", "USD", "$1,234,567"),
        ("-14.16", "GBP", "-£14.16"),
        ("7.00", "AED", "AED 7"),
    ],
)
def test_money_is_written_as_people_write_it(amount, currency, text):
    assert written(Decimal(amount), currency) == text


def daily(last, days, amount=lambda n: 100):
    return [
        {"date": str(last - timedelta(days=n)), "payee": "shop", "direction": "debit", "amount": str(amount(n))}
        for n in range(days)
    ]


def test_steady_spending_runs_down_the_balance(call):
    found = call("predict_eom_balance", today="2026-05-15", balance="950", history=daily(date(2026, 5, 15), 40))
    assert found == {"balance": "-650.00", "low": "-650.00", "high": "-650.00", "hits_zero": "2026-05-25"}


def test_monthly_payments_come_again_and_a_windfall_does_not(call):
    others = [(f"2026-0{month}-25", "employer", "credit", 5000) for month in (2, 3, 4)]
    others += [(f"2026-0{month}-20", "landlord", "debit", 2000) for month in (2, 3, 4)]
    others += [("2026-05-02", "lottery", "credit", 90000), ("2026-05-20", "future", "debit", 777)]
    history = [dict(zip(("date", "payee", "direction", "amount"), other, strict=True)) for other in others]
    found = call(
        "predict_eom_balance", today="2026-05-15", balance=2200, history=history + daily(date(2026, 5, 15), 99)
    )
    assert (found["balance"], found["hits_zero"]) == ("3600.00", "2026-05-20")


def test_uneven_spending_widens_the_band(call):
    history = daily(date(2026, 5, 15), 90, lambda n: n * n % 97)
    found = call("predict_eom_balance", today="2026-05-15", balance="9000", history=history)
    assert Decimal(found["low"]) < Decimal(found["balance"]) < Decimal(found["high"]) < 9000
    assert found["hits_zero"] is None


@pytest.mark.parametrize(("today", "days"), [("2026-05-15", 0), ("2026-05-31", 30)])
def test_with_no_history_or_no_days_left_the_balance_stays(call, today, days):
    found = call("predict_eom_balance", today=today, balance="12.5", history=daily(date(2026, 5, 31), days))
    assert found == {"balance": "12.50", "low": "12.50", "high": "12.50", "hits_zero": None}


@pytest.mark.parametrize(
    ("balance", "amount", "named"), [("NaN", 1, "balance"), ("1", -1, "amount"), ("1", "1e99", "amount")]
)
def test_a_bad_sum_is_named(call, balance, amount, named):
    with pytest.raises(aura.InputError, match=named):
        call(
            "predict_eom_balance",
            today="2026-05-15",
            balance=balance,
            history=daily(date(2026, 5, 1), 1, lambda n: amount),
        )
