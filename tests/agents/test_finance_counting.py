"""Counting money once."""

import json
from decimal import Decimal
from itertools import permutations
from pathlib import Path

import pytest
import sqlcipher3

import aura
from aura_agents.finance.money import written
from support import KEY, ZONE, at


def alert(minutes, shop="SWIGGY", ref=None, verb="sent from", sender="AD-MYBANK"):
    text = f"Rs.420.00 {verb} A/c XX1234 to {shop} on 07-05-26. Ref {ref or 612000000000 + minutes}"
    return aura.Sms(ts=at(minutes), sender=sender, text=text)


def receipt(minutes, text="Total paid ₹420.00"):
    return aura.Email(ts=at(minutes), sender="Swiggy <noreply@swiggy.in>", subject="Your order", text=text)


def row(minutes, amount="420", payee="UPI-SWIGGY LTD", direction="debit", **fields):
    return aura.Transaction(
        ts=at(minutes), amount=Decimal(amount), currency="inr", direction=direction, payee=payee, **fields
    )


def sms(minutes, text, sender="AD-MYBANK"):
    return aura.Sms(ts=at(minutes), sender=sender, text=text)


def note(minutes, text="₹420 paid to Swiggy", app="Google Pay", sender="Payment successful", **fields):
    return aura.Notification(ts=at(minutes), app=app, sender=sender, text=text, **fields)


def mailed(minutes, text, **fields):
    return aura.Email(ts=at(minutes), sender="alerts@mybank.example", subject="Account update", text=text, **fields)


def spending(batches, now):
    with aura.Engine.temporary(tz=ZONE, agents=["finance"], simulated=True) as engine:
        for batch in batches:
            assert engine.ingest(batch, now=now).failures == ()
        found = engine.call("finance.anomaly_flag", {}, now=now)
    return [(one["debits"], one["spent"]) for one in found] or [(0, "0.00")]


PAID = "Rs 420 debited from A/c XX1234"
ON_CARD = "Rs 420 spent on Credit Card XX7007 at KITE APPAREL"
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
    "a row that is posted late": ([alert(-1400), row(1400)], 1),
    "a row from days before the alert": ([row(-1400), alert(1400)], 2),
    "another account": ([alert(0), row(0, account_last4="9090")], 2),
    "a reversal": ([alert(0, ref=612345678901), alert(9, ref=612345678901, verb="reversed in")], 0),
    "an app and the bank": ([note(0), alert(1)], 1),
    "a bank's mail under a banner": ([mailed(0, f"Open this if you see no images\nDear Customer\n{PAID}")], 1),
    "an app alone": ([note(0, app="com.phonepe.app")], 1),
    "an app, the bank, its mail and a receipt": ([note(0), alert(1), mailed(2, f"<p>{PAID}</p>"), receipt(3)], 1),
    "an app that knows the name behind an address": ([note(0, "You paid Ravi Menon ₹420"), alert(1, "q5184@ybl")], 1),
    "two payments, each told twice": ([note(0), alert(0), note(2), alert(2)], 2),
    "an SMS and its notification": ([sms(0, PAID), note(0, PAID, "Messages", "AD-MYBANK-S")], 1),
    "two senders and no reference": ([sms(0, PAID), sms(1, "Paid Rs 420 to Swiggy by UPI", "VM-UPIAPP")], 1),
    "two senders and two references": ([alert(0), alert(1, sender="VM-UPIAPP")], 2),
    "an alert sent again": ([sms(n, f"{PAID}. Bal Rs 80") for n in (0, 1)], 1),
    "two balances": ([sms(0, f"{PAID}. Bal Rs 500"), sms(1, f"{PAID}. Bal Rs 80")], 2),
    "two banks": ([sms(0, PAID), sms(1, "Rs 420 debited from A/c XX9090", "AD-OTHERB")], 2),
    "a wallet and a bank": ([sms(0, PAID), sms(1, "Rs 420 paid from your wallet", "AD-WALLET")], 2),
    "a row with the alert's reference": ([alert(0, "q5184@ybl"), row(900, payee="UPI/DR/612000000000/RAVI/YESB")], 1),
    "a row with another reference": ([alert(0), row(0, payee="UPI/DR/612999999999/SWIGGY/YESB")], 2),
    "a debit card's row": ([sms(0, "Rs 420 spent on Debit Card XX5517 at SWIGGY"), row(-540, account_last4="1234")], 1),
    "a bank's mail that is no alert": ([mailed(0, "Thank you for your payment. Total ₹420")], 0),
    "a chat": ([note(0, f"{PAID} to SWIGGY", "WhatsApp", "Ravi"), note(1, "sent ₹420 for dinner", sender="Ravi")], 0),
    "what the person sent": ([note(0, outgoing=True), mailed(9, f"{PAID} to SWIGGY", outgoing=True)], 0),
    "a transfer": ([sms(0, PAID), sms(40, "Rs 420 credited to A/c XX9090 by NEFT", "AD-OTHERB")], 0),
    "a transfer, told once": ([sms(0, f"{PAID} to A/c XX9090"), sms(-99, "Bal in A/c XX9090 is Rs 5", "AD-OTHERB")], 0),
    "a transfer to a stranger": ([sms(0, f"{PAID} to A/c XX9090")], 1),
    "a transfer in two statements": (
        [row(0, payee="ASHA K", account_last4="1234"), row(0, payee="ASHA", direction="credit", account_last4="9090")],
        0,
    ),
    "a transfer that names only the accounts": (
        [
            row(0, payee="ONLINE SAVER", account_last4="1234"),
            row(0, payee="FROM CURRENT ACCOUNT", direction="credit", account_last4="9090"),
        ],
        0,
    ),
    "two people behind one narration": (
        [
            row(0, payee="TRANSFER TO ASHA", account_last4="1234"),
            row(0, payee="TRANSFER FROM RAVI", direction="credit", account_last4="9090"),
        ],
        1,
    ),
    **{
        f"a shop's code as {payee}, and a friend's share": (
            [row(0, payee=payee, account_last4="1234"), row(5, payee="RAVI", direction="credit", account_last4="9090")],
            1,
        )
        for payee in ("PURCHASE BHARATPE MEHTA", "paytmqr28100505@paytm")
    },
    "a transfer to savings that are not read": ([row(0, payee="Transfer to Savings")], 0),
    "a friend's share": ([alert(0), sms(5, "Rs 420 credited to A/c XX9090 from RAVI", "AD-OTHERB")], 1),
    "two people": ([alert(0, "ASHA"), sms(5, "Rs 420 credited to A/c XX9090 from RAVI", "AD-OTHERB")], 1),
    "a wallet's top-up": ([alert(0, "PAYZAPP"), sms(1, "Rs 420 added to your wallet", "AD-WALLET")], 0),
    "a card's bill": ([sms(0, ON_CARD), sms(600, f"{PAID} towards your Credit Card XX7007")], 1),
    "a card's bill, through a gateway": (
        [sms(0, ON_CARD), alert(60, "BILLDESK"), sms(900, "Payment of Rs 420 received on your Credit Card XX7007")],
        1,
    ),
    "a card's bill, acknowledged twice": (
        [
            alert(0, "CRED"),
            alert(9, "ASHA"),
            *(sms(n, "Payment of Rs 420 received on your Card XX7007") for n in (1, 8)),
        ],
        1,
    ),
    "a refund": ([sms(0, ON_CARD), sms(900, "Rs 420 refunded by KITE to your Credit Card XX7007")], 0),
    "a refund with no name": ([sms(0, ON_CARD), sms(900, "Rs 420 reversed on your Credit Card XX7007")], 0),
    "a refund in a statement": ([alert(0), row(900, direction="credit")], 0),
    "the same sum back from an unknown shop": ([row(0, payee="VOLTBAY"), row(900, "420", "VOLTBAY", "credit")], 0),
    "another sum from someone who was paid": ([row(0, payee="RAVI"), row(900, "100", "RAVI", "credit")], 1),
    "a refund in other words": (
        [row(0, payee="CARD PAYMENT TO VOLTBAY"), row(900, "420", "REFUND FROM VOLTBAY", "credit")],
        0,
    ),
    "another shop's refund in the same words": (
        [row(0, payee="CARD PAYMENT TO VOLTBAY"), row(900, "420", "CARD REFUND FROM OSPREY", "credit")],
        1,
    ),
    "a bounced debit": ([row(0, payee="DIRECT DEBIT TERN"), row(900, "420", "RETURNED DIRECT DEBIT", "credit")], 0),
    "one refund of two": ([alert(0), alert(5), sms(900, "Refund of Rs 420 credited to A/c XX1234")], 1),
    "another shop's refund": ([alert(0), sms(900, "Refund of Rs 420 from KITE credited to A/c XX1234")], 1),
}


@pytest.mark.parametrize(("signals", "count"), COUNTS.values(), ids=COUNTS)
def test_money_is_counted_once_in_any_order(signals, count):
    for batches in [[signals], *list(permutations(signals))[:: 1 if len(signals) < 4 else 5]]:
        assert spending(batches, at(days=1, hours=1)) == [(count, f"{420 * count}.00")]


def test_part_of_a_purchase_is_refunded():
    refunds = [sms(n, f"Refund of Rs {n} from KITE credited to your Card XX7007") for n in (100, 120, 300)]
    assert spending([[sms(0, ON_CARD), *refunds]], at(days=1)) == [(1, "200.00")]  # the third is more than is left


@pytest.mark.parametrize("step", [1, -1], ids=["alerts first", "rows first"])
def test_a_daily_fare_pairs_off_by_day(step):
    alerts = [sms(day * 1440 + 600, f"{PAID} to METRO") for day in (0, 1)]
    rows = [row(900, payee="METRO")]  # at midnight, and so nearer to the first alert
    with aura.Engine.temporary(tz=ZONE, agents=["finance"]) as engine:
        for batch in (alerts, rows)[::step]:
            engine.ingest(batch, now=at(days=2))
        sources = [
            node.data["sources"] for node in sorted(engine.memory.nodes(type="Transaction"), key=lambda node: node.ts)
        ]
    assert sources == [["sms"], ["sms", "statement"]]


def test_the_sample_pairs_count_once():
    lines = (Path(__file__).parents[1] / "data" / "bank-sms.jsonl").read_text("utf-8").splitlines()
    pairs = [sample for sample in map(json.loads, lines) if " pair " in sample["note"]]
    signals = [sms(n, sample["body"], sample["sender"]) for n, sample in enumerate(pairs)]
    assert spending([signals], at(60)) == [(1, "12500.00")]  # the rent, and no transfer or card bill


def test_sums_are_exact_and_a_monstrous_one_fails_alone():
    with aura.Engine.temporary(tz=ZONE, agents=["finance"]) as engine:
        result = engine.ingest([row(0, "0.1"), row(1, "1e16"), row(2, "0.2")], now=at(5))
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
