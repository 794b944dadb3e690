"""Which messages raise NEEDS_YOU, when, and in what words. The labels here are model-written."""

import msgspec
import pytest

import aura
from aura import testing
from aura._views.drawer import drawer_of
from comms_support import ASK, DAY, EMERGENCY, MIRA, NAMES, chat, mail, replayed, reply, told
from support import ZONE, at, flow, idea

NIGHT = 16 * 60  # 01:00
CROWD = tuple(f"colleague{n}@work.example" for n in range(12))


def chatter(start, count=20, channel="Studio"):
    return [chat(start + n / 6, "lol", f"Member{n % 9}", channel=channel) for n in range(count)]


def test_a_card_names_who_wants_what_and_its_trace_gives_the_evidence():
    run = replayed([mail(text=f"Hi Mira,\n\n{ASK}\n\nThanks,\nAsha")])
    (card,), (trace,) = run.cards, run.traces
    assert (card.kinds, card.ts, card.urgent) == (("NEEDS_YOU",), at(), False)
    assert (card.title, card.body) == ("Asha Iyer: The lease", f"{ASK}\nIt came at 09:00.")
    assert card.data == {"signal_ids": ["mail 0"]}
    for phrase in ("it is to you alone", "it asks a question", "it names you", "it makes a request"):
        assert phrase in str(drawer_of(trace, card.id)).lower()


@pytest.mark.parametrize(
    "message",
    [
        pytest.param(mail(), id="a request to the person alone"),
        pytest.param(chat(), id="a direct request"),
        pytest.param(chat(text=f"@Mira {ASK}", channel="Studio"), id="a mention"),
        pytest.param(chat(text="are you coming tonight Mira?", channel="Studio"), id="a call by name"),
        pytest.param(aura.Sms(ts=at(), id="s", sender="+919812345678", text="where are the car keys?"), id="an SMS"),
    ],
)
def test_a_card_is_raised_unless_cards_are_off(message):
    assert told([message]) == [message.id]
    assert told([message], **{"comms.cards": "off"}) == []


@pytest.mark.parametrize(
    "message",
    [
        pytest.param(mail(to=CROWD, cc=(MIRA,)), id="copied"),
        pytest.param(mail(to=(*CROWD, MIRA)), id="one of a crowd"),
        pytest.param(mail(bulk=True), id="a list"),
        pytest.param(mail(sender=MIRA), id="a note to self"),
        pytest.param(mail(text="Thanks Mira!"), id="thanks"),
        pytest.param(mail(text="Thanks Mira, that is just what I thought, and I am glad to hear it."), id="closing"),
        pytest.param(chat(text="haha that was great"), id="small talk"),
        pytest.param(chat(text=f"@Dev {ASK}", channel="Studio"), id="someone else's"),
        pytest.param(chat(text="Mira was there too", channel="Studio"), id="spoken of"),
    ],
)
def test_no_card_is_raised(message):
    assert told([message]) == []


def test_a_conversation_has_one_open_card_until_it_is_answered():
    first, again, later = (mail(minutes, thread="lease") for minutes in (0, 40, 100))
    assert told([first, again, later]) == [first.id]
    run = replayed([first, again, reply(again, 50), later])
    assert [card.data["signal_ids"] for card in run.cards] == [[first.id], [later.id]]
    (over,) = [line for line in run.lines if line["event"] == "card_over"]
    assert (over["card_id"], over["ts"][11:16]) == (run.cards[0].id, "09:50")


def test_a_card_that_waits_gathers_its_conversation_and_is_withdrawn_by_an_answer():
    opening = mail(sender="dev@work.example")  # the next card must wait 30 minutes
    lesser, greater = mail(5, thread="lease"), mail(10, f"Mira, {ASK} I need it today.", thread="lease")
    _, card = replayed([opening, lesser, greater]).cards
    assert (card.ts, card.data["signal_ids"]) == (at(30), [greater.id, lesser.id])
    assert told([opening, lesser, greater, reply(greater, 20)]) == [opening.id]


def test_no_card_comes_while_the_person_is_writing_there():
    def own(minutes):
        return chat(minutes, "one moment", outgoing=True)

    assert told([own(0), chat(1)]) == []
    assert told([own(0), chat(5), own(7)]) == []
    assert [card.ts for card in replayed([own(0), chat(5)]).cards] == [at(10)]
    assert told([own(0), chat(1, sender="Dev")]) == ["chat 1"]


def test_a_muted_channel_raises_only_an_emergency():
    evening = flow("quiet-group-chat")  # its group is muted from 22:34 to 23:04
    group = {"type": "notification", "app": "com.whatsapp", "channel": "Thesis Studio 4B", "sender": "Dev"}

    def needs(text, events=evening):
        late = {**group, "ts": "2026-05-07T22:45", "text": text}
        run = replayed([*events, late], ("comms", "wellness"), window_min=0)
        return [card.urgent for card in run.cards if "NEEDS_YOU" in card.kinds]

    assert needs(f"@Mira {ASK}", [event for event in evening if event["type"] != "react"]) == [False]
    assert needs(f"@Mira {ASK}") == []
    assert needs("Ishaan collapsed and is not breathing, call an ambulance") == [True]


@pytest.mark.parametrize("message", [mail(NIGHT), chat(NIGHT)], ids=["mail", "chat"])
def test_what_comes_at_night_waits_for_the_brief_which_names_it(message):
    (brief,) = replayed([message], ("comms", "calendar")).cards
    assert (brief.kinds, brief.ts, brief.data["actionable"]) == (("SHOW_BRIEF",), at(hours=23), 1)
    assert ("Asha Iyer: The lease" if isinstance(message, aura.Email) else f"Asha: {ASK}") in brief.body


def test_a_mail_that_has_had_its_card_calls_for_no_brief():
    early = mail(22.25 * 60, f"Mira, {ASK} I need it today.")  # 07:15
    assert [card.kinds for card in replayed([early], ("comms", "calendar")).cards] == [("NEEDS_YOU",)]
    assert [card.kinds for card in replayed([early], ("comms", "calendar"), **{"comms.cards": "off"}).cards] == [
        ("SHOW_BRIEF",)
    ]


def test_the_brief_leaves_out_the_days_mail_that_asked_nothing():
    news = mail(text="Mira, the lease is signed.", subject="News")
    card, brief = replayed([news, mail(NIGHT, sender="dev@work.example")], ("comms", "calendar")).cards
    assert (card.data["signal_ids"], brief.body) == ([news.id], "- dev@work.example: The lease")


@pytest.mark.parametrize(
    "attribution", ["Mira Rao\n05/06/2026 04:40 PM", "\tFrom:  Mira Rao          05/06/2026 16:40\n\t"]
)
def test_the_head_of_a_quoted_mail_is_not_the_senders_words(attribution):
    quoted = f"\n\n\n{attribution}\nTo: Asha Iyer\ncc:\nSubject: The lease\n\nAny news?"
    run = replayed([mail(text=ASK + quoted)])
    assert run.cards[0].body == f"{ASK}\nIt came at 09:00."
    assert "names you" not in run.traces[0]["rationale"]
    assert "04:40 PM" in replayed([mail(text=f"{ASK}\nIt is due\n05/06/2026 04:40 PM")]).cards[0].body


def test_the_brief_leaves_out_what_was_answered():
    asked = mail(NIGHT)
    assert replayed([asked, reply(asked, NIGHT + 5 * 60)], ("comms", "calendar")).cards == []


def test_it_is_not_night_for_someone_who_has_just_written():
    assert told([chat(NIGHT - 10, "still up", "Dev", outgoing=True), chat(NIGHT)]) == [f"chat {NIGHT}"]


def test_an_emergency_is_urgent_at_night_in_quiet_hours_and_with_no_tokens():
    with testing.engine(["comms"], testing.Clock(at(), tz=ZONE), settings={"ceiling": 1}) as engine:
        engine.configure("quiet_hours", "22:00-07:00")
        assert engine.offer(idea()).state == "shown"
        now = at(hours=14.5)
        engine.ingest(chat(14.5 * 60, EMERGENCY, "Mum"), now=now)
        (card,) = engine.tick(now=now)
        assert (card.urgent, card.title, engine.budget(now=now).tokens) == (True, f"Mum: {EMERGENCY}", 0)
        assert "medical emergency" in engine.trace(card.id, now=now)["rationale"]


def test_an_emergency_takes_the_place_of_an_ordinary_card():
    run = replayed([chat(), chat(5, EMERGENCY)])
    assert [card.urgent for card in run.cards] == [False, True]
    assert [line["card_id"] for line in run.lines if line["event"] == "card_over"] == [run.cards[0].id]


def test_an_emergency_is_told_again_only_later_or_once_the_person_has_dealt_with_its_card():
    first, worse = chat(0, EMERGENCY), chat(12, "He has stopped breathing, the ambulance is not here yet")
    dismissal = {"type": "react", "ts": at(), "to": "NEEDS_YOU", "action": "dismiss", "after_s": 60}
    assert told([first, worse]) == [first.id]
    assert [card.urgent for card in replayed([first, chat(20, "The house is on fire, get help")]).cards] == [True, True]
    for response in (chat(5, "on my way", outgoing=True), dismissal):
        assert [card.urgent for card in replayed([first, response, worse]).cards] == [True, True]


@pytest.mark.parametrize("fields", [{"bulk": True}, {"sender": "news@paper.example"}, {"to": CROWD * 2}])
def test_a_mass_mailing_is_no_emergency(fields):
    assert [card.urgent for card in replayed([mail(text=EMERGENCY)]).cards] == [True]
    assert not any(card.urgent for card in replayed([mail(text=EMERGENCY, **fields)]).cards)


def test_a_scam_that_begs_for_a_call_is_no_emergency_but_a_danger_beside_bait_is():
    scam = "Your electricity will be disconnected tonight. Please call our officer immediately"
    assert told([chat(text=scam)]) == []
    (card,) = replayed([chat(text=f"My card is blocked. {EMERGENCY}")]).cards
    assert card.urgent


def test_old_messages_raise_nothing():
    with testing.engine(["comms"], testing.Clock(at(), tz=ZONE)) as engine:
        engine.ingest([mail(-DAY), chat(-5 * 60, EMERGENCY)])
        assert engine.tick() == []


def test_a_digest_interrupts_only_if_its_burst_holds_something_for_the_person():
    def digest(text):
        events = [mail(), *chatter(5), chat(6.1, text, channel="Studio"), chat(7.1, f"Dev, {ASK}", channel="Studio")]
        _, card = replayed(events).cards  # the mail's card makes any other wait until the burst is over
        assert card.kinds == ("BATCH_DIGEST",)
        return card

    mine, anyones = digest("@Mira which room is it in?"), digest("Please bring the poster tomorrow")
    assert (mine.surface, anyones.surface) == ("PHONE_CARD", "SILENT")
    assert mine.data["signal_ids"][0] == "chat 6.1"
    assert "One is for you.\n- Asha: @Mira which room is it in?" in mine.body
    assert "- Asha: Please bring the poster tomorrow" in anyones.body


def test_a_burst_does_not_interrupt_twice_for_one_message():
    cards = replayed([*chatter(0), chat(1.1, f"@Mira {ASK}", channel="Studio")]).cards
    assert [(card.kinds, card.surface) for card in cards] == [
        (("NEEDS_YOU",), "PHONE_CARD"),
        (("BATCH_DIGEST",), "SILENT"),
    ]


def test_the_persons_address_and_name_are_worked_out_from_their_mail():
    sent = mail(-DAY, "See you there.", MIRA, to=("dev@work.example",), outgoing=True)
    to_a_list = mail(to=("all-staff@work.example",))
    assert told([to_a_list], names="") == [to_a_list.id]
    assert told([sent, to_a_list], names="") == []
    mention = chat(text=f"Mira, {ASK}", channel="Studio")
    assert told([mention], names="") == []
    assert told([sent, mention], names="") == [mention.id]


def test_the_persons_handle_is_worked_out_from_the_replies_to_them():
    def exchange(minutes):
        own = chat(minutes, "try the other port", "Studio", channel="Studio", outgoing=True)
        return [own, chat(minutes + 1, "@mrao that did it", channel="Studio")]

    past = [message for day in (3, 4, 5) for message in exchange(-day * DAY)]
    mention = chat(text=f"@mrao {ASK}", channel="Studio")
    assert told([*past, mention], names="") == [mention.id]
    assert told([*past, msgspec.structs.replace(mention, text=f"@dev {ASK}")], names="") == []
    assert told([*past[:2], mention], names="") == []


def test_a_card_holds_no_control_characters_and_is_short():
    with testing.engine(["comms"], testing.Clock(at(), tz=ZONE), settings={"comms.names": NAMES}) as engine:
        engine.ingest(chat(text=f"{ASK} \x1b[2J{ASK * 500}", sender="A\nsha" * 500))
        (card,) = engine.tick()
    assert card.title.isprintable()
    assert "\x1b" not in card.body
    assert len(card.title + card.body) < 450
