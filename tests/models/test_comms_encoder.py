"""Comms with the shipped adapters on the real encoder."""

from datetime import timedelta
from email.utils import format_datetime

import pytest

import aura
from aura_agents.comms import encoder
from docs_support import Reader, blocks, steps
from model_support import replaying
from support import ZONE, at

ON = {"comms.encoder": "true"}
# The small classifier misses both.
REQUESTS = ["Any chance of a lift to the station", "Mind having a look at my slides"]


@pytest.fixture
def asked(monkeypatch):
    """The texts of each question to the encoder about requests."""
    questions, classify = [], aura.Context.classify

    def noting(ctx, texts, adapter):
        if adapter == encoder.REQUESTS:
            questions.append(texts)
        return classify(ctx, texts, adapter)

    monkeypatch.setattr(aura.Context, "classify", noting)
    return questions


def messages(count, ts):
    return [aura.Sms(id=f"m{number}", ts=ts, sender="+15550100199", text=REQUESTS[0]) for number in range(count)]


def test_classify_finds_doubtful_requests_only_with_the_encoder(minilm):
    for settings, label in [({"model.embeddings": minilm}, "ACTIONABLE"), ({}, "SOCIAL")]:
        with replaying(settings, ["comms"]) as engine:
            assert {engine.call("comms.classify", {"text": text}, now=at())["label"] for text in REQUESTS} == {label}


@pytest.mark.parametrize(("settings", "found"), [({}, 0), (ON, 1)])
def test_arriving_messages_are_read_with_it_once_that_is_turned_on(minilm, settings, found):
    with replaying({"model.embeddings": minilm, **settings}, ["comms"]) as engine:
        engine.ingest(messages(1, at()), now=at())
        assert engine.call("comms.triage_inbox", {}, now=at())["counts"]["ACTIONABLE"] == found


def test_a_burst_is_read_only_in_part_and_old_messages_not_at_all(minilm, asked):
    with replaying({"model.embeddings": minilm, **ON}, ["comms"]) as engine:
        engine.ingest(messages(5, at() - timedelta(days=3)), now=at())
        assert asked == []
        engine.ingest(messages(405, at())[5:], now=at())
    assert 10_000 <= sum(len(text) for texts in asked for text in texts) < 10_100


def test_without_the_model_a_batch_asks_once(asked):
    with replaying(ON, ["comms"]) as engine:
        engine.ingest(messages(20, at()), now=at())
    assert len(asked) == 1


@pytest.mark.parametrize(
    ("text", "is_emergency"),
    [
        ("can't get my breath, inhaler's doing nothing", True),
        ("he broke my heart and now he wants his hoodie back", False),
    ],
)
def test_the_encoder_puts_a_doubtful_emergency_right_by_default(minilm, text, is_emergency):
    for settings, is_urgent in [({"model.embeddings": minilm}, is_emergency), ({}, not is_emergency)]:
        with replaying(settings, ["comms"]) as engine:
            engine.ingest([aura.Sms(ts=at(), sender="+15550100199", text=text)], now=at())
            assert any(card.urgent for card in engine.tick(now=at())) == is_urgent


ANSWERED = ["The surveyor has seen the house", "The mortgage offer has come", "The sellers left the keys to the flat"]
LEFT = ["The match ended in a draw", "Our striker is fit for the cup final", "The league table has changed"]


def letter(ts, sender, to, subject, text):
    headers = f"From: {sender}\nTo: {to}\nDate: {format_datetime(ts)}\nSubject: {subject}"
    return f"From - Thu May  7 09:00:00 2026\n{headers}\n\n{text}\n\n"


def test_an_adapter_trained_as_the_page_shows_raises_cards_for_what_the_person_answers(minilm, tmp_path):
    me, inbox, sent = "mira@work.example", "", ""
    for day in range(30):
        ts, topic = at() + timedelta(days=day - 40), day % len(ANSWERED)
        inbox += letter(ts, f"a{day}@firm.example", me, f"Note {day}", ANSWERED[topic])
        inbox += letter(ts + timedelta(minutes=1), f"b{day}@firm.example", me, f"Memo {day}", LEFT[topic])
        sent += letter(ts + timedelta(hours=1), me, f"a{day}@firm.example", f"Re: Note {day}", "Good.")
    (tmp_path / "inbox.mbox").write_text(inbox)
    (tmp_path / "sent.mbox").write_text(sent)
    [block] = [block for block in blocks("docs/agents/comms.md") if "tested" in block.marks]
    with Reader(tmp_path, {"aura model": "aura --home home model"}) as reader:
        reader.type(f"aura model use {minilm}")
        reader.type(*steps(block.text)[0])

    texts = {"house": "The solicitor has the deeds of the cottage", "football": "The goalkeeper saved a penalty"}
    mails = [
        aura.Email(id=id, ts=at(), sender=f"{id}@x.example", to=(me,), subject="", text=text)
        for id, text in texts.items()
    ]
    with aura.Engine.open(tmp_path / "home", tz=ZONE, agents=["comms"], simulated=True) as engine:
        engine.ingest(mails, now=at())
        [card] = engine.tick(now=at())
        assert card.data["signal_ids"] == ["house"]
        assert "reads like the messages that you answer" in engine.trace(card.trace_id, now=at())["rationale"]
