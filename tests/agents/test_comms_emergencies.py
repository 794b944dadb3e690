import cProfile
import gzip
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from aura_agents.comms.emergencies import recognise
from aura_agents.comms.emergencies.forms import english_stem, hindi_sound
from aura_agents.comms.emergencies.slips import mended
from comms_support import mail, replayed
from evaluation import emergencies as evaluation
from evaluation.emergencies.__main__ import main
from evaluation.emergencies.messages import Message, labelled, received, written

SMALL_TALK = "I hope that the move went well and that you have found a place for all those boxes. " * 7
ALARM = "Dad collapsed, we are taking him to hospital. Call me now"


def calls_to_recognise(text):
    """A count of the work that is the same on any machine. The first reading fills the caches."""
    recognise(text, text)
    with cProfile.Profile() as profile:
        recognise(text, text)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (ALARM, "it tells of a medical emergency"),
        ("Zubin's uncle is unconscious and his lips are blue", "it tells of a medical emergency"),
        ("nanaji behosh ho gaye, saans nahi aa rahi", "it tells of a medical emergency"),
        ("नानी बेहोश हो गईं, जल्दी आओ", "it tells of a medical emergency"),
        ("my sister just got run over, she's bleeding", "it tells of an accident"),
        ("our garage is on fire and it's spreading", "it tells of a fire"),
        ("dukan me aag lag gayi hai", "it tells of a fire"),
        ("I smell gas all over the house and the kids are dizzy", "it tells of danger to a home"),
        ("a man is breaking in, I'm hiding upstairs", "it tells of violence or an intruder"),
        ("I want to end my life tonight. goodbye", "it tells of a life at risk"),
        ("our daughter has gone missing, we've searched everywhere", "it tells of a missing person"),
        ("we are trapped in the basement and can't get out", "it tells of someone trapped"),
        ("please call me right now, it's an emergency", "it begs for a call"),
        ("somebody help me please, hurry", "it begs for help"),
    ],
)
def test_an_emergency_is_named_in_words_that_quote_nothing(text, phrase):
    assert recognise(text).phrase == phrase


@pytest.mark.parametrize(
    "text",
    [
        "",
        "See you at six",
        "that video gave me a heart attack lol",
        "bhook se mar raha hu yaar 😂",
        "Officials say 30 injured as fire sweeps through market",
        "My uncle collapsed two years ago, and has been careful since",
        "If the house is on fire, leave by the back stairs",
        "There will be a fire drill on Wednesday",
        "in the film her husband gets stabbed",
        "False alarm, nobody is hurt",
        "prod is on fire and the database died",
        "help needed with my code",
        "URGENT! Your card is blocked, call now to verify",
        "call me when you have time",
    ],
)
def test_a_look_alike_is_no_emergency(text):
    assert recognise(text) is None


@pytest.mark.parametrize(
    "text",
    [
        ALARM.upper(),
        ALARM.lower().replace(",", "").replace(".", ""),
        ALARM.replace(". ", "\r\n"),
        ALARM.replace(" ", "\u00a0"),
        f"\ufeff*{ALARM}*!!!",
        f"Hi Asha,\n\n{ALARM}\n\nRavi\n\nSent from my iPhone",
        f"{ALARM}\n\nOn Monday, Asha wrote:\n> haha that film was hilarious",
    ],
)
def test_the_way_it_is_typed_does_not_matter(text):
    assert recognise(text) == recognise(ALARM) is not None


@pytest.mark.parametrize(
    "text",
    [
        f"Thinking of you.\n\nOn Monday, Ravi wrote:\n> {ALARM}",
        f"Thinking of you.\n-----Original Message-----\n{ALARM}",
        f"> {ALARM}",
        f"```\n{ALARM}\n```",
        f"try `{ALARM}`",
    ],
)
def test_quoted_mail_and_code_do_not_count(text):
    assert recognise(text) is None


@pytest.mark.parametrize("who", ["Dad", "my wife", "your son", "Zubin"])
@pytest.mark.parametrize(
    "what", ["is not breathing", "has collapsed", "won't wake up", "was hit by a car", "has overdosed", "is missing"]
)
def test_a_plain_statement_needs_no_plea(who, what):
    assert recognise(f"{who} {what}")


@pytest.mark.parametrize("text", ["mum isnt breahting", "hes unconscous", "papa behos hogye", "dukan m aag laggyi h"])
def test_slips_and_shorthand_are_read(text):
    assert recognise(text)


@pytest.mark.parametrize("word", ["heat", "hear", "sacred", "tapped", "stoke"])
def test_a_word_is_not_taken_for_a_slip(word):
    assert mended(word) == (word,)


def test_a_long_mail_may_come_to_the_point_late():
    assert recognise(f"{SMALL_TALK}\n\n{ALARM}") == recognise(ALARM)
    assert recognise(f"{SMALL_TALK}\n\nDad collapsed two years ago, and has been careful since.") is None


@pytest.mark.parametrize(
    "text",
    [
        "My father has collapsed.",
        "My father has collapsed, call me.",
        "My wife is not breathing.",
        "My daughter swallowed bleach.",
        "Someone is breaking into the house.",
    ],
)
def test_one_sentence_is_enough_alone_and_after_200_words(text):
    office = "The supplier sent the new catalogue last week, and I have put it on the shared drive for the team. "
    assert recognise(text)
    assert recognise(office * 10 + text)


def test_a_subject_counts_unless_it_is_answered():
    assert recognise("", subject=ALARM)
    assert recognise("Thinking of you.", subject=f"Re: {ALARM}") is None


@pytest.mark.parametrize(
    ("form", "words"),
    [
        (english_stem, "collapse collapses collapsed collapsing"),
        (english_stem, "choke choked choking"),
        (english_stem, "stab stabs stabbed"),
        (hindi_sound, "khoon khun खून"),
        (hindi_sound, "bachao bachaao बचाओ"),
        (hindi_sound, "gayi gai gyi गई"),
        (hindi_sound, "zahar jahar ज़हर"),
    ],
)
def test_the_forms_of_a_word_are_one(form, words):
    assert len(set(map(form, words.split()))) == 1


@pytest.mark.parametrize(
    "piece", ["help ", "a", "`", "\n", "> x\n", "आग ", "not breathing ", "my dad fell lol. ", ":a", "a."]
)
def test_a_huge_message_costs_no_more_than_a_long_one(piece):
    assert calls_to_recognise(piece * 2_000_000) <= 1.1 * calls_to_recognise(piece * 30_000)


@given(st.text(), st.text())
def test_any_text_gives_a_fixed_phrase_or_nothing(text, subject):
    found = recognise(f"help {text}", subject)
    assert found is None or found.phrase.startswith(("it tells of ", "it begs for "))


def test_importing_reads_no_table_and_recognising_needs_no_numpy():
    program = f"""
import sys
from aura_agents.comms.emergencies import concepts, model, recognise
assert concepts._phrases.cache_info().currsize == model.shipped_weights.cache_info().currsize == 0
assert recognise({ALARM!r}) and "numpy" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_no_measured_message_is_trained_on():
    trained = {message.text.lower() for message in (*written(), *labelled("tuning"))}
    measured = {
        message.text.lower() for name in ("set-aside", "unfamiliar", "confirming") for message in labelled(name)
    }
    shared = len(trained & measured)  # a count, so that a failure shows no set-aside message
    assert shared == 0


@pytest.fixture
def lives(tmp_path):
    events = [{"text": ALARM}, {"text": "See you at six"}, {"text": "On my way", "outgoing": True}]
    for folder in ("mail", "chat"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "one.json.gz").write_bytes(gzip.compress(json.dumps({"events": events}).encode()))
    return tmp_path


def test_only_distinct_received_messages_are_measured(lives):
    assert received(lives) == [Message(ALARM), Message("See you at six")]


def test_the_command_measures_real_messages_only_if_given_them(lives, monkeypatch):
    monkeypatch.setattr(evaluation, "labelled", lambda _: [Message(ALARM, is_emergency=True), Message("Hello")])
    without, given_lives = (CliRunner().invoke(main, arguments) for arguments in ([], [str(lives)]))
    assert (without.exit_code, "Real messages" in without.output) == (0, False)
    assert given_lives.exit_code == 1
    assert "1000.00" in given_lives.output


def test_the_command_refuses_a_folder_without_lives(tmp_path):
    assert CliRunner().invoke(main, [str(tmp_path)]).exit_code == 2


def test_an_opinion_decides_only_what_is_doubtful_and_in_english():
    def found(text, odds):
        return recognise(text, opinion=lambda texts: odds and [odds]) is not None

    missed, mistaken = (
        "can't get my breath, inhaler's doing nothing",
        "he broke my heart and now he wants his hoodie back",
    )
    assert [found(missed, odds) for odds in (9, -9, None)] == [True, False, False]
    assert [found(mistaken, odds) for odds in (9, -9, None)] == [True, False, True]
    assert found(ALARM, -9)
    assert not found("See you at six", 9)
    assert found("mummy ko chakkar aa raha hai", -9)


def test_an_opinion_reads_the_passage_in_doubt_however_late_it_comes():
    asked = []
    recognise("The figures for the quarter are on the drive now. " * 20 + "The house is on fire.", opinion=asked.extend)
    assert asked == ["the house is on fire ."]


OFFICE = "The supplier sent the new catalogue last week, and I have put it on the shared drive for the team. "


def paragraphs(count):
    return "\n\n".join(f"Item {number}. {OFFICE * 3}" for number in range(count))


@pytest.mark.parametrize(("before", "after"), [(0, 50), (4, 0), (25, 25), (60, 0)])
@pytest.mark.parametrize(
    "text",
    [
        "By the way, Dad is in the ICU, please call.",
        "PS Mum had a stroke this morning.",
        "The house is on fire.",
        "please call me right now, it's an emergency",
        "nanaji behosh ho gaye, saans nahi aa rahi",
        "नानी बेहोश हो गईं, जल्दी आओ",
    ],
)
def test_a_paragraph_counts_the_same_wherever_it_stands(text, before, after):
    assert recognise(f"{paragraphs(before)}\n\n{text}\n\n{paragraphs(after)}") == recognise(text) is not None


@pytest.mark.parametrize("text", ["By the way, Dad is in the ICU, please call.", "Nanaji behosh ho gaye, jaldi aao."])
def test_a_sentence_counts_in_the_middle_of_a_long_paragraph(text):
    assert recognise(f"{OFFICE * 40}{text} {OFFICE * 40}") == recognise(text) is not None


def test_a_laugh_earlier_in_the_mail_does_not_hide_it_but_one_beside_it_does():
    assert recognise(f"Haha, what a film! Here is the link: https://films.example\n\n{paragraphs(4)}\n\n{ALARM}")
    assert recognise(f"{OFFICE * 10}My father has collapsed. Lol. {OFFICE}") is None


def test_nothing_is_read_beyond_20_000_characters_or_in_the_mail_that_a_long_one_quotes():
    assert recognise(f"{paragraphs(70)}\n\n{ALARM}") is None
    assert recognise(f"{paragraphs(20)}\n-----Original Message-----\n\n{ALARM}") is None


def test_in_a_newsletter_only_plain_word_of_a_relative_counts():
    news = "\n\n".join(f"Officials met on day {day}. Read more at https://paper.example/{day}" for day in range(20))
    assert recognise(f"{news}\n\nThe house is on fire.") is None
    assert recognise(f"{news}\n\n{ALARM}")


def test_beside_code_only_a_plain_emergency_counts_late():
    talk = f"{OFFICE * 3}\n\n```\nKeyError: 'x'\n```\n\n"
    assert recognise(f"{talk}I've just hit our old friend") is None
    assert recognise(f"{talk}{ALARM}")


def test_a_long_notice_of_absence_tells_of_no_missing_person():
    assert recognise(f"{OFFICE * 3}\n\nI will be out of the office from Monday and will not return until June.") is None


@pytest.mark.parametrize("opening", ["", "Could you send the figures?\n\n"])
def test_the_card_of_a_late_emergency_shows_it(opening):
    [card] = replayed([mail(0, f"{opening}{paragraphs(12)}\n\n{ALARM}\n\nBest,\nSam")]).cards
    assert card.urgent
    assert card.body.startswith(ALARM)


@pytest.mark.parametrize("before", ["", f"{OFFICE * 3}\n\n", f"{paragraphs(12)}\n\n"], ids=["first", "soon", "late"])
@pytest.mark.parametrize("after", ["", f". {OFFICE * 3}Could you look at the tiles?"], ids=["alone", "and_asks"])
def test_the_card_shows_the_emergency_and_not_the_talk_around_it(before, after):
    [card] = replayed([mail(0, f"{before}{ALARM}{after}")]).cards
    assert card.urgent
    assert card.body.startswith(ALARM)


def test_the_card_skips_small_talk_also_where_the_opening_as_a_whole_is_an_emergency():
    alarm = "Zoe got hit in the head with a bat and now she's vomiting and can't stay awake"
    [card] = replayed([mail(0, f"{SMALL_TALK[: len(SMALL_TALK) // 7 * 3]}\n\n{alarm}")]).cards
    assert card.body.startswith(alarm)


def test_many_alarming_sentences_cost_no_more_than_in_proportion():
    few, many = (" ".join(f"My dad fell {number} times in the film." for number in range(count)) for count in (50, 500))
    assert calls_to_recognise(many) <= 11 * calls_to_recognise(few)
