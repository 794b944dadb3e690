"""The classifier and the summaries. The labels here are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aura_agents.comms.classifier import Circumstances, classify
from aura_agents.comms.phrases import Phrases, words_in
from aura_agents.comms.summary import summarise
from aura_agents.comms.text import own_words
from aura_agents.comms.vocabulary import DEEDS, THINGS, TIMES
from support import at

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
        "फोटो भेजो",
        "hey...can u call me...its urgent",
        "can you send me the otp? it ends 4821",
        "join now https://meet.example/abc-defg-hij",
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
        "please",
        "Rs 500",
        "9812345678",
        "I got 20% off at the sale 😍",
        "你好",
        "\ud83d lol",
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


FOOTER = "Best,\nTom\n+44 20 7946 0000\nIf you have received this in error please notify the sender and delete it."


@pytest.mark.parametrize(
    ("subject", "text", "label"),
    [
        ("The talk", f"We all enjoyed it.\n\nPlease let me know if you have any questions.\n{FOOTER}", "SOCIAL"),
        ("Audit", f"It went well. Two items are open.\nCould you send the receipts by May?\n{FOOTER}", "ACTIONABLE"),
        ("Re: Please send it", "Done.\n\nOn Tue, 5 May 2026, Mira <m@x.example>\nwrote:\nPlease send it", "SOCIAL"),
        ("RE: Draft", "Looks good.\r\n\r\nFrom: Mira\r\nSent: Monday\r\n\r\nPlease review the draft", "SOCIAL"),
        ("Re: Draft", "On Monday, Mira wrote:\n> Here it is\n\nCould you send it again?", "ACTIONABLE"),
        ("Fwd: Trip", "--- Forwarded message ---\nFrom: Dev\nDate: Monday\n\nPlease pay the deposit", "ACTIONABLE"),
        ("Fwd: News", "Can you read this?\n--- Forwarded message ---\nThe news. Unsubscribe here", "ACTIONABLE"),
        ("Briefing", "Markets rose. Tell us what you think.\n-- \nUnsubscribe here", "BROADCAST"),
        ("Call me when you're in", "", "ACTIONABLE"),
        ("Invoice 4471", "It is for $1,200. Can you approve it today? Call me on 9812345678", "ACTIONABLE"),
    ],
)
def test_whole_mails(subject, text, label):
    assert classify(text, "tom@firm.example", subject).label == label


def test_a_wrapped_line_goes_on_and_a_short_one_ends():
    long = "I went through all of it over the weekend and on Monday I will"
    assert own_words(f"{long}\nsend the notes\nbring a pen") == f"{long} send the notes\nbring a pen"


@given(st.text(), st.text(), st.text())
def test_any_text_gets_a_label_and_an_urgency(text, sender, subject):
    assert 0 <= classify(f"please send {text}", sender, subject, Circumstances(sent=at())).urgency <= 1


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


@pytest.mark.parametrize(
    ("ending", "urgency"),
    [
        ("in a minute", 0.9),
        ("in half an hour", 0.9),
        ("in 1.5 hours", 0.9),
        ("in 5h", 0.8),
        ("within 3 days", 0.7),
        ("in 3 weeks", 0.5),
        ("in 3d", 0.5),
        ("by 10 pm", 0.8),
        ("by 10.30 p.m.", 0.8),
        ("by 10 am", 0.9),
        ("to Jane 5 times", 0.5),
        ("at 42 Park Street", 0.5),
        ("and cut the 2 fees by 10%", 0.5),
        ("right away", 0.95),
        ("if it is alright now", 0.8),
        ("it isn't urgent", 0.4),
        ("it's not an emergency", 0.4),
    ],
)
def test_urgency_of_spans_denials_and_figures_that_are_no_time(ending, urgency):
    assert classify(f"Please send the form {ending}", around=Circumstances(sent=at())).urgency == urgency


@pytest.mark.parametrize(
    ("text", "occurs"),
    [("debit", True), ("it was debited.", True), ("undebited, debited", True), ("undebited", False), ("debits", False)],
)
def test_phrases_are_whole_words(text, occurs):
    assert Phrases("cheque", "debit", "debited").occur_in(text, words_in(text)) is occurs


def test_a_phrase_may_end_in_an_optional_letter():
    assert Phrases("a cheques?").occur_in("a cheque", {"a", "cheque"})


@pytest.mark.parametrize("pattern", ["(?:a|the) cheque", "cheques?", "debit(?:ed)?", "log ?in"])
def test_a_phrase_must_begin_with_a_whole_word(pattern):
    with pytest.raises(ValueError, match="plain text"):
        Phrases(pattern)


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
        ("Can you check the wifi? The passwords are dog milk table", "", "check, passwords"),
        ("Can you check the wifi? pw dog milk table", "", "check"),
        ("Can you check the wifi? The codes are dog milk table", "", "check, codes"),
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
