"""What context and corrections change. The labels here are model-written."""

import json

import msgspec
import pytest

import aura
from aura_agents.comms import corrections, replies
from aura_agents.comms.audience import Names
from aura_agents.comms.classifier import Circumstances, classify
from support import KEY, ZONE, at, cards, query, reopened, replay

NAMES = "Mira Rao, @mrao, mira@work.example, +91 98123 45678"
ASK = "Could you send the poster file?"


@pytest.fixture
def comms(home):
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["comms"]) as engine:
        engine.configure("comms.names", NAMES)
        yield engine


def chat(text, minutes=0, sender="Asha", channel="Studio", **fields):
    return aura.Notification(ts=at(minutes), app="chat", sender=sender, channel=channel, text=text, **fields)


def mail(text, minutes=0, sender="Tom <tom@work.example>", subject="Hello", **fields):
    return aura.Email(ts=at(minutes), sender=sender, subject=subject, text=text, **fields)


def triage(engine, *signals):
    engine.ingest(signals, now=at(60))
    return engine.call("comms.triage_inbox", {}, now=at(60))


def labels(engine, *signals):
    return {label: count for label, count in triage(engine, *signals)["counts"].items() if count}


def label_of(engine, text, **arguments):
    return engine.call("comms.classify", {"text": text, **arguments})["label"]


@pytest.mark.parametrize(
    ("names", "text", "audience"),
    [
        (NAMES, "mira, the poster", "named"),
        (NAMES, "@\u2068Mira Rao\u2069 the poster", "named"),
        (NAMES, "@MRao and @dev", "named"),
        (NAMES, "@919812345678 the poster", "named"),
        ("मीरा", "मीरा फोटो भेजो", "named"),
        (NAMES, "@dev the poster", "others"),
        (NAMES, "@Miranda the poster", "others"),
        (NAMES, "@919000000001 the poster", "others"),
        (NAMES, "@dev @everyone the poster", "group"),
        (NAMES, "Mira's poster is at dev@work.example", "group"),
        ("Mira", "@919812345678 the poster", "group"),
        ("", "@dev the poster", "group"),
        (" , @, ([", "the poster", "group"),
    ],
)
def test_whom_a_group_message_is_for(names, text, audience):
    assert Names(names).in_group(text) == audience


def test_a_request_to_someone_else_is_not_the_persons(comms):
    assert labels(comms, chat(f"@Dev {ASK}")) == {"SOCIAL": 1}
    found = triage(comms, chat(ASK, 1), chat(f"@Mira {ASK}", 2), chat(f"@Dev {ASK}", 3, channel=None))
    assert [item["urgency"] for item in found["actionable"]] == [0.55, 0.5, 0.5]


def test_a_doubtful_request_counts_sooner_when_it_is_meant_for_the_person():
    doubtful = ["thoughts", "is it working?", "we should talk", "how about the other one?", "you there?", "notes?"]
    doubtful += ["that needs a look", "try again", "any ideas?", "what about tomorrow", "the file?", "ready?"]
    found = [
        {text for text in doubtful if classify(text, around=Circumstances(audience=audience)).label == "ACTIONABLE"}
        for audience in ("copied", "group", "named")
    ]
    assert found[0] < found[1] < found[2]


@pytest.mark.parametrize(
    ("text", "to", "cc", "audience"),
    [
        ("Hi", ["mira@work.example"], [], "direct"),
        ("Hi", ["dev@work.example"], ["Mira <MIRA@work.example>"], "copied"),
        ("Mira, see below", ["dev@work.example"], ["mira@work.example"], "named"),
        ("Hi\n> Mira said so", ["dev@work.example"], ["mira@work.example"], "copied"),
        ("Hi", [f"{name}@work.example" for name in ("mira", "a", "b", "c")], [], "group"),
        ("Hi", [], [], "unknown"),
    ],
)
def test_whom_a_mail_is_for(text, to, cc, audience):
    assert Names(NAMES).in_mail(text, to, cc) == audience


def test_bulk_mail_asks_nothing_unless_it_is_from_someone_whom_the_person_answers(comms):
    assert labels(comms, mail(ASK, bulk=True)) == {"BROADCAST": 1}
    answer = mail("Thanks", 1, sender="mira@work.example", to=("tom@work.example",), outgoing=True)
    assert labels(comms, answer, mail(ASK, 2, bulk=True)) == {"BROADCAST": 1, "ACTIONABLE": 1}


def test_a_friend_is_not_taken_for_an_advertiser(comms):
    tip = "Book now before tickets sell out, 20% off https://tickets.example/x"
    assert label_of(comms, tip, sender="+91 90000 00001") == "SPAM"
    comms.ingest(aura.Notification(ts=at(), app="sms", sender="+919000000001", text="hi", outgoing=True), now=at())
    arguments = {"text": tip, "sender": "+91 90000 00001"}
    assert comms.call("comms.classify", arguments, now=at(1))["label"] == "ACTIONABLE"
    assert comms.call("comms.classify", arguments, now=at(days=91))["label"] == "SPAM"


def test_an_answered_request_leaves_triage_and_the_brief(comms, home):
    asks = [mail(ASK, thread="t1"), mail(ASK, thread="t2"), chat(ASK, channel="Asha"), chat(ASK)]
    assert len(triage(comms, *asks)["actionable"]) == 4
    found = triage(
        comms,
        mail("Please find it attached", 5, to=("tom@work.example",), thread="t1", outgoing=True),
        chat("here", 5, channel="Asha", outgoing=True),
        chat("lol", 5, sender="Studio", outgoing=True),
    )
    assert sorted((item["app"], item["channel"]) for item in found["actionable"]) == [
        ("chat", "Studio"),
        ("email", None),
    ]
    assert sum(found["counts"].values()) == 4
    ((waiting,),) = query(home, "SELECT value_json FROM agent_state WHERE key = 'actionable_mail'")
    assert len(json.loads(waiting)) == 1


def test_a_burst_that_the_person_has_read_gets_no_digest():
    burst = [chat(ASK if n == 0 else "lol", n / 10) for n in range(20)]
    assert len(cards(replay([*burst, chat("ok", 1, sender="Studio", outgoing=True)]))) == 1
    assert cards(replay([*burst, chat("ok", 3, sender="Studio", outgoing=True)])) == []


def test_a_chat_named_after_its_sender_is_direct():
    (card,) = cards(replay([chat(ASK, n / 10, channel="Asha") for n in range(20)]), "BATCH_DIGEST")
    assert card["title"] == "A direct chat: 20 actionable, 0 social"


def test_those_answered_are_bounded(comms, home):
    comms.ingest([chat("hi", n, sender=f"p{n}", channel=None, outgoing=True) for n in range(400)], now=at(400))
    ((kept,),) = query(home, "SELECT value_json FROM agent_state WHERE key = 'replies'")
    assert [len(part) for part in json.loads(kept).values()] == [replies.MOST_KEPT] * 2


@pytest.mark.parametrize(
    ("when", "urgency"),
    [
        ("in 20 mins", 0.9),
        ("within an hour", 0.9),
        ("by 10:30", 0.9),
        ("10 baje tak", 0.9),
        ("by 5 pm", 0.8),
        ("at 10pm", 0.8),
        ("by Thursday", 0.8),
        ("by 7th May", 0.8),
        ("by 10 am tomorrow", 0.7),
        ("by next Thursday", 0.7),
        ("by May 9", 0.7),
        ("for 7 May's meeting", 0.8),
        ("by 31 Feb", 0.7),
        ("by 20 June", 0.5),
        ("by 99", 0.5),
        ("by 99 pm", 0.8),
    ],
)
def test_a_deadline_counts_from_when_it_was_sent(when, urgency):
    thursday_at_nine = Circumstances(sent=at())
    assert classify(f"Please send the form {when}", around=thursday_at_nine).urgency == urgency


def test_a_correction_turns_messages_like_it_and_lasts(comms, home):
    taught, similar = "Bitte schick mir heute den Bericht", "Bitte schick mir morgen den Bericht"
    assert label_of(comms, taught) == label_of(comms, similar) == "SOCIAL"
    answer = comms.call("comms.correct", {"text": taught, "label": "ACTIONABLE"}, now=at())
    assert answer == {"label": "ACTIONABLE", "was": "SOCIAL", "corrections": 1}
    with reopened(comms, home, agents=["comms"]) as engine:
        assert labels(engine, chat(taught), chat(similar, 1), chat("Der Film war toll", 2)) == {
            "ACTIONABLE": 2,
            "SOCIAL": 1,
        }
        engine.memory.purge(now=at(days=200))
        assert label_of(engine, similar) == "ACTIONABLE"
        assert engine.call("comms.forget_corrections", {}) == {"forgotten": 1}
        assert label_of(engine, taught) == "SOCIAL"


def test_the_latest_correction_holds_whatever_came_before(comms):
    code = "482913 is your login OTP"
    for label in ("SPAM", "ACTIONABLE", "SOCIAL", "BROADCAST", "SPAM", "TRANSACTIONAL"):
        comms.call("comms.correct", {"text": code, "label": label})
        assert (label_of(comms, code), label_of(comms, ASK)) == (label, "ACTIONABLE")


def test_a_correction_outweighs_the_context_that_misled(comms):
    comms.call("comms.correct", {"text": ASK, "label": "ACTIONABLE"})
    assert labels(comms, mail(ASK, bulk=True)) == {"ACTIONABLE": 1}


def test_a_few_corrections_turn_a_sender(comms):
    def correct(text):
        comms.call("comms.correct", {"text": text, "label": "SPAM", "sender": "Gym <gym@fit.example>"})

    correct("Morning champion")
    assert label_of(comms, "Legs today", sender="gym@fit.example") == "SOCIAL"
    for text in ("Feel that burn", "No excuses", "Sweat is magic"):
        correct(text)
    assert label_of(comms, "Legs today", sender="gym@fit.example") == "SPAM"
    assert label_of(comms, "Legs today", sender="asha@fit.example") == "SOCIAL"


def test_a_correction_stores_no_text(comms):
    comms.call("comms.correct", {"text": "marmalade", "subject": "walrus", "sender": "Quillon", "label": "SPAM"})
    kept = json.dumps(comms.memory.export(), default=str).lower()
    assert "weights" in kept
    assert not [word for word in ("marmalade", "walrus", "quillon") if word in kept]


def test_corrections_are_bounded_and_the_oldest_go_first():
    learnt = corrections.Corrections()
    texts = [
        classify(" ".join(f"{a}{b}{c}x" for c in "abcdefghij")).body for a in "klmnopqrstuv" for b in "klmnopqrstuv"
    ]
    for said in texts:
        learnt.learn("SPAM", said, "")
    assert len(learnt.weights) == corrections.MOST_WEIGHTS
    assert len(msgspec.json.encode(learnt)) < 60_000
    assert [learnt.apply("SOCIAL", said, "") for said in (texts[0], texts[-1])] == ["SOCIAL", "SPAM"]


@pytest.mark.parametrize(
    ("arguments", "cause"), [({"text": "hi", "label": "URGENT"}, "label"), ({"text": " ", "label": "SPAM"}, "nothing")]
)
def test_a_bad_correction_is_refused(comms, arguments, cause):
    with pytest.raises(aura.InputError, match=cause):
        comms.call("comms.correct", arguments)
