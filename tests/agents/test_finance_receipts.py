"""Reading receipts. Every mail here is invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import aura
from aura_agents.finance.parsing import receipts
from support import ZONE


@pytest.fixture(scope="module")
def call():
    with aura.Engine.temporary(tz=ZONE, agents=["finance"]) as engine:
        yield lambda tool, **arguments: engine.call(f"finance.{tool}", arguments)


@pytest.mark.parametrize(
    ("subject", "text", "total"),
    [
        ("Your order", "Item total ₹372.00\nDelivery ₹48.00\nTotal paid ₹420.00 by UPI", "420.00 INR"),
        ("Receipt", "Subtotal $10.00\nTax $0.80\nTotal\n$10.80\nTotal savings $4.00", "10.80 USD"),
        ("Invoice", "Total Rs. 1,200\nDiscount Rs. 200\nGrand Total (incl. GST): Rs. 1,000", "1000.00 INR"),
        ("Your trip", "Thanks for riding.\nTotal: 1.234,50 €", "1234.50 EUR"),
        ("Thank you", "We received your payment of £45.00.", "45.00 GBP"),
        ("Your receipt", "Total USD $20.00", "20.00 USD"),
        ("Receipt", "Latte ₹180.00\nGST 9.00\nTOTAL 189.00", "189.00 INR"),
        ("Receipt", "Latte 180.00\nTOTAL 189.00", None),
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


TABLE = """<!DOCTYPE html><html><head><title>Total $1</title><style>td {{ color: red }} /* Total $2 */</style></head>
<body><div style="display: none"><div>Sale</div>Total paid $3</div><!--[if mso]><p>Total paid $4</p><![endif]-->
<![if !mso]><p>Thanks for your order</p><![endif]>
<table><tr><td>Subtotal</td><td>&#8377;1,400.00</td></tr><tr>{}</tr>
<tr><td>You saved</td><td>&#8377;150.00</td></tr></table><script>total = "$5"</script></body></html>"""


@pytest.mark.parametrize(
    "cells",
    [
        "<td><b>Total</b></td><td>&#8377;&nbsp;1,250.50</td>",
        "<td>Grand\n  Total:<td align=right><span>Rs.</span><span>1,250</span>.50",
        "<td><table><tr><td>Order total</td></tr></table></td><td><p>INR 1,250.50</p></td>",
        "<td>Total</td><td><s>&#x20B9;1,400.00</s> &#x20B9;1,250.50</td>",
        "<td>Total</td><td><span style='text-decoration:line-through'>₹1,400</span> ₹1,250<sup>50</sup></td>",
        "<th>Total incl. of all taxes</th><td>₹</td><td>1,250.50</td>",
    ],
)
def test_html(call, cells):
    found = call("parse_receipt", sender="a@kite.example", subject="Order confirmed", text=TABLE.format(cells))
    assert (found["amount"], found["currency"]) == ("1250.50", "INR")


@pytest.mark.parametrize("tail", ["<", "<a ", "<!--", "<div>", "<![", "&#", "<a b='", "</", "<?"])
def test_broken_html_is_read_as_far_as_it_goes(tail):
    assert str(receipts.parse("a@kite.example", "Receipt", "<p>Total ₹5</p>" + tail * 100_000).amount) == "5.00"


@given(st.lists(st.sampled_from([*TABLE.split(), "<![", "<!", "<s>", "₹", "Total"]) | st.text(), max_size=20))
def test_no_mail_raises(parts):
    found = receipts.parse("a@kite.example", "Receipt", "".join(["<p>", *parts]))
    assert found is None or found.amount > 0


@pytest.mark.parametrize(
    ("text", "is_paid"),
    [
        ("Amount paid ₹649\nYour card will be charged again on 7 June. Next payment due on 7 June.", True),
        ("Total paid ₹649\n" + "Thank you for shopping with us. " * 3 + "Cash on delivery is now open too.", True),
        ("Total ₹649\nYour card will be charged on 7 June.", False),
        ("Total ₹649\nPayment method: Cash on delivery", False),
        ("Total ₹649\nYou pay at the hotel.", False),
    ],
)
def test_small_print_does_not_undo_a_payment(call, text, is_paid):
    assert bool(call("parse_receipt", sender="a@kite.example", subject="Your booking", text=text)) == is_paid


@pytest.mark.parametrize(
    ("sender", "subject", "text"),
    [
        ("no-reply@razorpay.com", "Payment successful for Greenleaf Yoga", "Amount paid ₹900"),
        ("receipts@stripe.com", "Your receipt from Greenleaf Yoga #1042", "Amount paid $9.00"),
        ("service@paypal.com", "Receipt", "You paid $9.00 USD to Greenleaf Yoga"),
        ("Greenleaf Yoga <store+1@t.shopifyemail.com>", "Order #1042 confirmed", "Total $9.00"),
    ],
)
def test_a_gateway_is_not_the_merchant(call, sender, subject, text):
    assert call("parse_receipt", sender=sender, subject=subject, text=text)["merchant"] == "Greenleaf Yoga"
