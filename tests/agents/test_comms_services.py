"""Services' notices raise a card, and promotions and scams do not. The messages are model-written."""

import pytest

import aura
from comms_support import mail, replayed, told
from support import at

NIGHT = 16 * 60  # 01:00
CANCELLED = "Your flight 6E 204 from Pune to Delhi on 8 May has been cancelled. Rebook at no cost."


def sms(sender, text, minutes=0):
    return aura.Sms(ts=at(minutes), id="sms", sender=sender, text=text)


def notice(sender, subject, text):
    return mail(text=text, sender=sender, subject=subject, bulk=True)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (sms("VM-INDIGO", CANCELLED), "a cancelled or changed booking"),
        (sms("AD-IRCTCI", "PNR 4412345678: Train 12951 is rescheduled to 21:40."), "a cancelled or changed booking"),
        (notice("noreply@air.example", "Flight cancelled", "We're sorry, we had to cancel your flight."), "cancelled"),
        (notice("billing@tv.example", "Action needed", "We couldn't process your payment."), "a failed payment"),
        (sms("VM-HDFCBK", "Your EMI of Rs. 4,200 has bounced due to insufficient funds."), "a failed payment"),
        (sms("JD-BESCOM", "Your electricity bill of Rs 1,240 is due today."), "due today"),
        (sms("VM-ICICIB", "Payment of Rs 9,100 on your card XX1234 is due on 07-May-26."), "due today"),
        (notice("no-reply@lms.example", "Reminder", "Your assignment 3 is due at 11:59 pm tonight."), "due today"),
    ],
)
def test_a_notice_that_the_person_must_act_on(message, reason):
    run = replayed([message])
    assert [(card.data["signal_ids"], card.urgent) for card in run.cards] == [([message.id], False)]
    assert reason in run.traces[0]["rationale"]


@pytest.mark.parametrize(
    "message",
    [
        sms("VM-ICICIB", "Payment of Rs 9,100 on your card XX1234 is due on 21-May-26."),
        sms("VM-INDIGO", "As you requested, your booking has been cancelled."),
        sms("VM-AIRTEL", "Your bill of Rs 599 is due today and will be auto-debited."),
        sms("VM-HDFCBK", "Rs 450 debited from a/c XX1234 at TAMARIND on 07-05-26."),
        sms("AD-TRIPSY-P", "If your flight is cancelled, we pay you! Insure your trip for Rs 99."),
        sms("AD-MYSHOP", "URGENT!! Last chance, 70% off ends today. Shop now"),
        sms("+919000000001", "Dear customer your payment failed. Update KYC now at bit.ly/x1 or lose access"),
        sms("+919000000002", "URGENT: your account will be suspended today. Please share your OTP immediately"),
        sms("+919000000003", "Your electricity will be disconnected tonight. Please call our officer immediately"),
        notice("deals@shop.example", "ACTION REQUIRED", "Mira, can you believe it? Use code SAVE50 today!"),
        mail(text="Mira, can you buy five gift cards for me right now? It is urgent.", sender="ceo@freemail.example"),
        mail(text="Your payment failed. Please verify your account today.", sender="help@pay-pal.example"),
    ],
    ids=lambda message: message.text[:40],
)
def test_what_is_settled_far_off_selling_or_a_scam(message):
    assert told([message]) == []


def test_at_night_changed_travel_is_told_and_a_failed_payment_waits_for_the_brief():
    failed = sms("VM-HDFCBK", "Your autopay of Rs 649 has failed.", NIGHT)
    (card,) = replayed([sms("VM-INDIGO", CANCELLED, NIGHT)], ("comms", "calendar")).cards
    assert (card.kinds, card.ts) == (("NEEDS_YOU",), at(NIGHT))
    (brief,) = replayed([failed], ("comms", "calendar")).cards
    assert (brief.kinds, brief.ts) == (("SHOW_BRIEF",), at(hours=23))
    assert failed.text in brief.body
