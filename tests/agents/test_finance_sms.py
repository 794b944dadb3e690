"""Reading alerts. Every message here is invented, and model-labelled."""

import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aura_agents.finance.agent import FinanceAgent
from aura_agents.finance.parsing import sms

DATA = Path(__file__).parents[1] / "data"
SAMPLES, TUNING = (
    [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]
    for name in ("bank-sms.jsonl", "bank-sms-tuning.jsonl")
)
LAYOUTS = [
    line.replace("\\n", "\n").split(" <- ")
    for line in (DATA / "bank-sms-layouts.txt").read_text("utf-8").splitlines()
    if not line.startswith("#")
]
HARD = [
    line.replace("\\n", "\n").split("|", 2)
    for line in (DATA / "bank-sms-hard.txt").read_text("utf-8").splitlines()
    if not line.startswith("#")
]
FIELDS = ("amount", "direction", "account_last4", "merchant", "balance")
parse = FinanceAgent().parse_sms


def fields(result):
    return [None if result[name] is None else str(result[name]) for name in FIELDS]


@pytest.mark.parametrize("sample", SAMPLES + TUNING, ids=lambda sample: sample["body"][:30])
def test_the_sample_messages(sample):
    result = parse(sample["body"], sample["sender"])
    if sample["is_transaction"]:
        assert fields(result) == [sample[name] for name in FIELDS]
        assert result["currency"] == sample.get("currency", "USD" if sample["body"].startswith("USD") else "INR")
    else:
        assert result is None


def test_the_text_decides_when_there_is_no_sender():
    wrong = [sample["note"] for sample in SAMPLES if bool(parse(sample["body"])) != sample["is_transaction"]]
    assert wrong == []


@pytest.mark.parametrize(("answer", "text"), LAYOUTS, ids=lambda value: value[:30])
def test_other_layouts(answer, text):
    result = parse(text)
    if answer == "none":
        assert result is None
    else:
        assert [*fields(result), result["currency"]] == [part or None for part in f"{answer}|INR".split("|")[:6]]


@pytest.mark.parametrize(("answer", "sender", "text"), HARD, ids=lambda value: value[:30])
def test_only_a_stated_payment_counts(answer, sender, text):
    result = parse(text, sender)
    assert (f"{result['direction']} {result['amount']}" if result else "none") == answer


RETYPED = {
    "capitals": str.upper,
    "small letters": str.lower,
    "one line": lambda text: text.replace("\n", " "),
    "odd spaces": lambda text: text.replace(" ", "\u00a0 ").replace("\n", "\r\n"),
    "rupee sign": lambda text: re.sub(r"\b(?:Rs|INR)[.:]? ?(?=\d)", "₹", text),
    "a greeting": lambda text: f"Dear Customer, {text}",
    "an advertisement": lambda text: f"{text}. Get a pre-approved loan of up to Rs 5,00,000. T&C apply",
    "a warning": lambda text: f"{text}. Never share your OTP or PIN with anyone.",
}


@pytest.mark.parametrize("retype", RETYPED.values(), ids=RETYPED)
def test_the_same_news_in_another_form(retype):
    def gist(text, sender):
        result = parse(text, sender)
        return result and (result["amount"], result["direction"])

    messages = [(sample["body"], sample["sender"]) for sample in SAMPLES + TUNING]
    assert [text for text, sender in messages if gist(retype(text), sender) != gist(text, sender)] == []


def test_an_alert_from_a_personal_number_is_not_believed():
    text = "Rs.900.00 credited to your A/c XX6418 on 05-05-26"
    assert parse(text, "AD-HDFCBK")["direction"] == "credit"
    assert parse(text, "+91 90000 00001") is None


@pytest.mark.parametrize(
    "text",
    [
        "Your payment of Rs 599 via UPI is successful. Txn ID 618700000021",
        "Refund of Rs 415 has been credited to your bank account. RRN 618700000022",
        "Rs 240 was charged to your card on 08 Jul.",
    ],
)
def test_a_shop_only_repeats_what_the_bank_reports(text):
    assert parse(text, "AD-MYBANK-S") is not None
    assert parse(text, "AD-FRNCRT-S") is None


def test_balance_notices_give_their_balance_and_nothing_else_does():
    for sample in SAMPLES:
        if not sample["is_transaction"]:
            report = sms.parse(sample["sender"], sample["body"])
            assert (report and report.balance) == (sample["balance"] and Decimal(sample["balance"])), sample["note"]


@pytest.mark.parametrize("filler", ["1", "1,", "Rs ", "x", "a/c ", " ", "to ", "UPI/", "a.", "\ufdfa"])
def test_a_huge_text_is_read_by_its_start(filler):
    assert parse("Rs 50 debited from A/c XX1234.\n" + filler * 1_000_000)["amount"] == Decimal(50)


@given(
    st.lists(st.sampled_from([word for sample in SAMPLES for word in sample["body"].split()]) | st.text(), max_size=25)
)
def test_no_text_raises(words):
    result = parse(" ".join(words))
    assert result is None or result["amount"] > 0


def test_an_advertised_wallet_is_not_the_one_that_paid():
    assert sms.parse("", "Rs 42 debited via UPI to VPA cafe@ybl. Small txns? Use UPI Lite!").instrument is None
    assert sms.parse("", "Rs 42 debited via UPI Lite to VPA cafe@ybl.").instrument == "wallet"
