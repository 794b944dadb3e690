"""Reading alerts. Every message here is invented, and model-labelled."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aura_agents.finance import sms
from aura_agents.finance.agent import FinanceAgent

SAMPLES = [
    json.loads(line) for line in (Path(__file__).parents[1] / "data" / "bank-sms.jsonl").read_text("utf-8").splitlines()
]
FIELDS = ("amount", "direction", "account_last4", "merchant", "balance")
parse = FinanceAgent().parse_sms

# The text, then amount|direction|account|merchant|balance|currency, where the last may be left out for INR.
OTHER_LAYOUTS = [
    ("INR 420.00 spent on Card X5521 @UPI_MY CHEMIST 07-05-2026. Avl Lmt INR 9,000", "420.00|debit|5521|MY CHEMIST|"),
    ("Your a/c no. XX4410 is debited for Rs.1,250.00 on 03-06-2026 and credited to VPA asha.k@okhdfcbank "
     "(UPI Ref no 615412340987) -Karnataka Bank", "1250.00|debit|4410|asha.k@okhdfcbank|"),
    ("Thank you for using your RBL Bank Credit Card ending 7781 for INR 2,310.00 at HILLTOP BOOKS on 04-06-2026. "
     "Avl limit INR 88,400.00", "2310.00|debit|7781|HILLTOP BOOKS|"),
    ("HSBC: Your credit card xxxxx2290 has been used at LUMEN OPTICS for INR 5,600.00 on 05/06/26. Limit Rs 94,400",
     "5600.00|debit|2290|LUMEN OPTICS|"),
    ("INR 700.00 is debited from A/c XXXX8823 on 06-JUN-26 towards UPI/615598761234/MANGO TREE CAFE. "
     "Clear Bal is INR 12,004.10. Bandhan Bank", "700.00|debit|8823|MANGO TREE CAFE|12004.10"),
    ("A/c XX1902 Debited with Rs.3,000.00 on 07-06-2026 by UCO-ATM. Avl Bal Rs.9,120.55.",
     "3000.00|debit|1902||9120.55"),
    ("Your KVB A/c XXXX3345 is credited Rs. 15,000.00 from RAVI MENON on 08-Jun-2026. Avl Bal INR 41,230.00",
     "15000.00|credit|3345|RAVI MENON|41230.00"),
    ("Your DBS account ending 6620 has been debited with INR 349.00 on 09/06/2026. Current balance is INR7,810.20",
     "349.00|debit|6620||7810.20"),
    ("Dear Customer, Rs.120/- paid to Sunrise Dairy from your Equitas A/c 100XXXX4567 via UPI. Ref 615600001111",
     "120.00|debit|4567|Sunrise Dairy|"),
    ("Salary of INR 64,200.00 has been credited to your Standard Chartered a/c 4xxxx7702. Available Balance: "
     "INR 70,115.40", "64200.00|credit|7702||70115.40"),
    ("Rs 2,000 transferred to your A/c XX5501 from A/c XX9090 by IMPS. Bal Rs 6,450", "2000.00|credit|5501||6450.00"),
    ("Rs 2,000 transferred to A/c XX9090 from your A/c XX5501 by IMPS. Bal Rs 4,450", "2000.00|debit|5501||4450.00"),
    ("Nikhil Rao has sent you Rs.640 on UPI. It is in your bank account XX3019.", "640.00|credit|3019|Nikhil Rao|"),
    ("Toll of Rs.95 paid at Kherki Plaza from your FASTag wallet on 10-06-26. Avl Bal Rs.405",
     "95.00|debit||Kherki Plaza|405.00"),
    ("Rs.500 added to your Mobikwik wallet. Updated balance: Rs.612.50", "500.00|credit|||612.50"),
    ("EMI of Rs 4,150.00 has been deducted from your account XX7204 on 05-06-26. Avl bal Rs 2,300.00",
     "4150.00|debit|7204||2300.00"),
    ("SMS alert charges of Rs.17.70 levied on A/c XX7204. Bal Rs.2,282.30", "17.70|debit|7204||2282.30"),
    ("Avl Bal Rs.8,900.00 in A/c XX2211 after a debit of Rs.1,100.00 on 11-06-26", "1100.00|debit|2211||8900.00"),
    ("Your A/C XX2211 is debited by 450.50 on 12Jun26. Bal 1,200.00 Dr", "450.50|debit|2211||-1200.00"),
    ("Refund of Rs 899.00 from WILLOW WEAR has been credited to your ICICI Bank Credit Card XX1188",
     "899.00|credit|1188|WILLOW WEAR|"),
    ("Rs 455.00 has been reversed to your A/c XX4975 for the failed UPI txn of 11-06-26", "455.00|credit|4975||"),
    ("Cash deposit of Rs.10,000.00 made in A/c XX8810 at CDM on 13-06-26. Total Bal Rs.25,300.00CR",
     "10000.00|credit|8810||25300.00"),
    ("Cheque no. 004512 for Rs.22,000.00 has been cleared and debited from A/c XX8810. Avl Bal Rs.3,300.00",
     "22000.00|debit|8810||3300.00"),
    ("Paid ₹60 to OTP XEROX CENTRE from Jupiter a/c x7741. UPI Ref 615611112222",
     "60.00|debit|7741|OTP XEROX CENTRE|"),
    ("Rs.820.00 spent on Card XX1010 at CREDIT UNION CANTEEN on 14-06-26", "820.00|debit|1010|CREDIT UNION CANTEEN|"),
    ("INR 300.00 debited from A/c XX1010 to WIN WIN TRADERS on 14-06-26", "300.00|debit|1010|WIN WIN TRADERS|"),
    ("Txn Rs.275.00\nOn HDFC Bank Card 4402\nAt teapoint@ybl\nby UPI 615622223333\nOn 15-06",
     "275.00|debit|4402|teapoint@ybl|"),
    ("EUR 42,50 spent on your Card XX9034 at CAFE LINDEN on 16.06.2026", "42.50|debit|9034|CAFE LINDEN||EUR"),
    ("You made a $18.75 transaction with CORNER DELI on your card ending in 5523.",
     "18.75|debit|5523|CORNER DELI||USD"),
    ("Purchase of AED 120.00 with Debit Card ending 3391 at PALM GROCERY, DUBAI. Avl Balance is AED 4,310.22",
     "120.00|debit|3391|PALM GROCERY|4310.22|AED"),
    ("£23.10 was paid to NORTH RAIL from your account ending 8841. Your balance is £410.02.",
     "23.10|debit|8841|NORTH RAIL|410.02|GBP"),
    ("Acct XX5566 debited 1,999.00 INR at GADGET BARN on 17/06/26. Balance 20,001.00 INR",
     "1999.00|debit|5566|GADGET BARN|20001.00"),
    ("RS.250.00 DEBITED FROM A/C XX3131 TO LAKE VIEW STORES ON 18-06-26. AVL BAL RS.750.00",
     "250.00|debit|3131|LAKE VIEW STORES|750.00"),
    ("Rs 1,500.00 spent on your Credit Card XX6001 at PINE MALL. Current balance Rs 18,200.00",
     "1500.00|debit|6001|PINE MALL|"),
    ("Your payment of Rs 749 to Brightnet Broadband was successful using A/c XX2020. UPI Ref 615633334444",
     "749.00|debit|2020|Brightnet Broadband|"),
    ("You have received a payment of Rs. 300.00 in a/c XX0912 on 19/06/2026 from SANA MIR thru IPPB.",
     "300.00|credit|0912|SANA MIR|"),
    ("INR 980.00 spent on Card XX7007 at ORCHID SPA. Avl Limit INR 51,000. Total due INR 9,000",
     "980.00|debit|7007|ORCHID SPA|"),
    ("Rs 500 debited from A/c XX1234 to FERN. OTP/PIN is secret. Avl Bal Rs 100", "500.00|debit|1234|FERN|100.00"),
    ("Rs.5000 spent on Card XX1234 at VOLTBAY on 01-05-26. Convert your purchase to EMI. T&C apply",
     "5000.00|debit|1234|VOLTBAY|"),
    ("Sent Rs.995.00\nFrom A/C *1234\nTo Mr. Amit K. Shah\nOn 01/04/26", "995.00|debit|1234|Mr. Amit K. Shah|"),
    ("Rs 1,000 debited from A/c XX1234 as requested. Avl Bal Rs 5,000", "1000.00|debit|1234||5000.00"),
    ("Payment of Rs 850 credited to your A/c XX1234 from LANTERN. Ref number 123456789012",
     "850.00|credit|1234|LANTERN|"),
    ("Rs 450 debited. Avl Bal Rs 1200", "450.00|debit|||1200.00"),
]  # fmt: skip

LOOK_ALIKES = [
    "Use 448120 as the verification code to pay Rs 999 at GADGET BARN with card XX9034",
    "Your credit card bill of Rs 8,410 is due on 20-06-26. Pay from A/c XX2020 to avoid a late fee",
    "Rs 649 will be auto-debited from A/c XX2020 on 21-06-26 for STREAMBOX",
    "Transaction of INR 3,200.00 on card XX7007 at PINE MALL could not be processed",
    "Payment of Rs 500 from A/c XX2020 to asha@ybl was unsuccessful",
    "ASHA K is requesting Rs 300 on UPI. Open your bank app to approve",
    "Your A/c XX2020 has a balance of Rs 5,400.00 as on 22-06-26",
    "Spend Rs 5,000 on your card XX7007 this month and earn a Rs 250 voucher",
    "Enjoy a loan of up to Rs 5,00,000 credited instantly to your account",
    "NEFT of Rs 9,000.00 has been credited to beneficiary A/c XX7788 on 23-06-26. Ref N174260012345",
    "Thank you for your payment of Rs 8,410.00 towards Card XX7007",
    "Payment of INR 8,410.00 has been received on your Credit Card XX7007",
    "Your daily ATM limit on Debit Card XX3391 is now Rs 25,000",
    "Cheque 004513 for Rs 40,000 on A/c XX8810 has bounced",
    "Your account is credited with 500 reward points",
    "I sent Rs 500 to your account, please check",
    "Recharge of Rs 239 is successful. Enjoy 1.5GB a day",
    "Your fixed deposit of Rs 50,000 in A/c XX8810 matures on 30-06-26",
    "Rs.300 credited as shopping points in your account. Hurry, valid till Sunday",
    "Rs.21,000 is added to your wallet account. Join now to withdraw it",
    "Rs 500 spent on Card XX1234 at FERN. To confirm, enter OTP 482913",
    "",
]


def fields(result):
    return [None if result[name] is None else str(result[name]) for name in FIELDS]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["note"][:40])
def test_the_sample_messages(sample):
    result = parse(sample["body"], sample["sender"])
    if sample["is_transaction"]:
        assert fields(result) == [sample[name] for name in FIELDS]
        assert result["currency"] == ("USD" if sample["body"].startswith("USD") else "INR")
    else:
        assert result is None


def test_the_text_decides_when_there_is_no_sender():
    wrong = [sample["note"] for sample in SAMPLES if bool(parse(sample["body"])) != sample["is_transaction"]]
    assert wrong == []


@pytest.mark.parametrize(("text", "answer"), OTHER_LAYOUTS, ids=lambda value: value[:30])
def test_other_layouts(text, answer):
    result = parse(text)
    assert [*fields(result), result["currency"]] == [part or None for part in f"{answer}|INR".split("|")[:6]]


@pytest.mark.parametrize("text", LOOK_ALIKES, ids=lambda text: text[:30])
def test_other_look_alikes(text):
    assert parse(text) is None


def test_an_alert_from_a_personal_number_is_not_believed():
    text = "Rs.900.00 credited to your A/c XX6418 on 05-05-26"
    assert parse(text, "AD-HDFCBK")["direction"] == "credit"
    assert parse(text, "+91 90000 00001") is None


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
