"""The classifier and the summaries. The labels here are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aura_agents.comms.classifier import classify
from aura_agents.comms.summary import summarise
from aura_agents.comms.text import own_words
from aura_agents.comms.vocabulary import DEEDS, THINGS, TIMES

LABELLED = {
    "ACTIONABLE": [
        "Could you look over the contract by Friday?",
        "pls snd the slides b4 class",
        "plzzzz call me",
        "can u bring ur charger tmrw",
        "Don't forget to lock the lab",
        "@Ravi send me the address",
        "everyone needs to register by noon",
        "Are you coming tomorrow?",
        "what time is the meeting",
        "The deadline is Monday",
        "lmk if 6 works",
        "Read chapter 4 before class",
        "Remember your calculator",
        "Put your name on the list by 9",
        "Meeting at 6, be on time",
        "Who has the lab key?",
        "phone me after lunch",
        "check the door is locked",
        "I paid Rs 860 for dinner, send me 430 when you can",
        "bhai notes bhej de",
        "kal tak fees bharna hai",
        "ghar aake call karna",
        "kitne baje aa rahe ho",
        "कृपया फ़ाइल भेजो",
        "Please send the file 😂 lol",
        "\U0001d5e3lease reply today",
    ],
    "SOCIAL": [
        "",
        "😂😂",
        "how are you?",
        "did you see that goal?",
        "can you believe it rained again",
        "oh please",
        "tell me about it",
        "send help lol",
        "I sent the report yesterday",
        "call was fun",
        "pay day feels good",
        "phone battery at 2 percent",
        "finish line pics are great",
        "will you look at that sunset",
        "take the day off mate",
        "that sale was such a good deal",
        "you have to watch this",
        "kya kar rahe ho",
        "maine call kar diya",
        "kal ka match was insane",
        "Thanks, all done.\n\nOn Monday, Asha wrote:\nPlease send the file",
        "Sounds good.\n> Can you send the file?",
    ],
    "TRANSACTIONAL": [
        "482913 is your login OTP. Please do not share it.",
        "Rs.450 debited from A/c XX1234. Not you? Call 1800123456",
        "INR 90.00 spent on Card XX1234. If this was not you, please call us",
        "Your order has been shipped",
        "Thanks for your order. Total paid: ₹286.00",
        "Thanks for your order.\nOrder Total: ₹1,932.00",
        "Your booking is confirmed.\nReturn date: 9 May\nOrder no 4411",
    ],
    "BROADCAST": [
        "This week in design: five new typefaces. Unsubscribe at any time.",
        "Notice: the library will remain closed on Sunday",
        "Forward this to 10 people for good luck",
        "A long read. " * 1000 + "You are receiving this because you signed up.",
    ],
    "SPAM": [
        "Flat 40% off, this weekend only. Please shop now!",
        "Congratulations, you have won a prize. Click example.com/x to claim",
        "Your KYC has expired, please click http://example.com/k",
    ],
}


@pytest.mark.parametrize(
    ("text", "label"), [pytest.param(text, label, id=text[:30]) for label in LABELLED for text in LABELLED[label]]
)
def test_labels(text, label):
    assert classify(text).label == label


def test_a_machine_is_heeded_only_when_something_is_at_stake():
    assert classify("Please rate your visit", "Asha").label == "ACTIONABLE"
    assert classify("Please rate your visit", "no-reply@clinic.example").label == "BROADCAST"
    assert classify("Please rate your visit", "VM-CLINIC-S").label == "BROADCAST"
    assert classify("Action required: renew your permit", "no-reply@city.example").label == "ACTIONABLE"


def test_a_person_is_heeded_from_a_shared_mailbox_or_about_a_receipt():
    assert classify("Could you send the log?", "support@tools.example", "Re: Ticket 44").label == "ACTIONABLE"
    assert classify("Total $400. Could you approve it?", "ana@firm.example", "Invoice").label == "ACTIONABLE"


def test_an_amount_and_a_link_do_not_make_a_bank_alert_spam():
    alert = "Rs.75 spent on your card ending 1234. Not done by you? Report it at https://bank.example/dispute"
    assert classify(alert, "VM-MYBANK-S").label == classify(alert).label == "TRANSACTIONAL"


def test_urgency_follows_the_time_asked_for():
    endings = ["asap", "tonight", "by Friday", "", "tomorrow, no rush"]
    urgencies = [classify(f"Please send the form {ending}").urgency for ending in endings] + [classify("lol").urgency]
    assert urgencies == sorted(set(urgencies), reverse=True)


@pytest.mark.parametrize("unit", ["a", " ", "\n", "please ", "\ufdfa", ", hey ", "\x00"])
def test_only_a_bounded_part_of_a_huge_text_is_read(unit):
    huge = unit * 1_000_000
    assert len(own_words(huge)) <= 3000
    assert classify(f"Please send the form.\n{huge}", huge, huge).label == "ACTIONABLE"


@pytest.mark.parametrize(
    ("text", "subject", "summary"),
    [
        ("Please fill in the jury slot form before 10 tomorrow", "", "fill, jury, slot, form"),
        ("can u snd the slides tmrw", "", "send, slides, tomorrow"),
        ("Please send the invoice 4471 to pay@bank.example or bank.example/rent", "", "send, invoice"),
        ("Please bring the cake to 12 School Road for Bill", "", "bring, cake"),
        ("Can you check the wifi? The password is dog milk table", "", "check, password"),
        ("Please send xqzjvk and Zoltan the hunter2 file", "", "send, file"),
        ("call", "", ""),
        ("send report", "", "report"),
        ("Could you please pay the invoice for us", "Re: Invoice", "pay"),
        ("Could you please come in a little early for it", "Quiz tomorrow", "come, quiz"),
    ],
)
def test_summaries(text, subject, summary):
    assert summarise(classify(text, subject=subject)) == summary


WORDS = st.lists(st.sampled_from(["please", "send", "pay", "rent", "form", "file", "today", "4471", "zqx"]), max_size=9)


@given(WORDS, WORDS)
def test_a_summary_is_a_few_ordinary_words_and_never_a_whole_text(body, subject):
    words = summarise(classify(" ".join(body), subject=" ".join(subject))).replace(",", "").split()
    assert len(words) <= 4
    assert set(words) <= (THINGS | DEEDS | TIMES) & {*body, *subject}
    assert not any(part and set(part) <= set(words) for part in (body, subject))
