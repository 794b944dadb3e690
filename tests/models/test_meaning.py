"""Reworded repeats, and rules in the person's words, with the real encoder."""

import pytest

import aura
from comms_support import MIRA, mail, told
from evaluation import meaning
from model_support import events_of, replaying
from support import at, idea, query

FIRST, SECOND = "Passport renewal overdue", "Don't forget to renew your passport"


@pytest.fixture
def engine(minilm, home):
    with replaying({"model.embeddings": minilm}, home=home) as engine:
        yield engine


def titled(title, **fields):
    return idea(**{"title": title, "topic": None, **fields})


def test_no_different_pair_that_was_tuned_on_joins_and_most_rewordings_do(minilm):
    pairs = meaning.cases("repeats-tuning")
    assert meaning.joined(pairs["different"], minilm) == []
    assert len(meaning.joined(pairs["same"], minilm)) > len(pairs["same"]) / 2


@pytest.mark.parametrize("title", [FIRST, SECOND])
def test_a_rewording_updates_the_card_and_either_title_resolves_it(engine, title):
    updates, over = events_of(engine, "card_updated"), events_of(engine, "card_over")
    first = engine.offer(titled(FIRST), now=at())
    assert engine.offer(titled(SECOND), now=at(40)).repeat_of == first.candidate_id
    assert engine.offer(titled(FIRST), now=at(41)).repeat_of == first.candidate_id
    assert [(card["title"], card["count"]) for card in updates] == [(SECOND, 2), (FIRST, 3)]
    assert engine.resolve(title, now=at(42))
    assert len(over) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"topic": "passport"}, {}),
        ({}, {"topic": "passport"}),
        ({"priority": "urgent"}, {}),
        ({"priority": "urgent"}, {"priority": "urgent"}),
        ({"source": "a"}, {"source": "b"}),
        ({"body": "For anna"}, {"body": "For ben"}),
        ({"data": {"who": 1}}, {"data": {"who": 2}}),
        ({"private_body": "Anna"}, {"private_body": "Ben"}),
        ({"action": aura.Action("book")}, {"action": aura.Action("book")}),
        ({"value": 0.6}, {"value": 0.95}),
    ],
)
def test_what_stays_apart(engine, first, second):
    assert engine.offer(titled(FIRST, **first), now=at()).card
    assert engine.offer(titled(SECOND, **second), now=at(40)).card


def test_it_can_be_switched_off_and_ends_with_its_episode(engine):
    engine.offer(titled(FIRST), now=at())
    assert engine.offer(titled(SECOND), now=at(hours=7)).card
    engine.configure("reworded_repeats", "off", now=at(hours=7))
    assert engine.offer(titled("Renew your passport"), now=at(hours=8)).repeat_of is None


def test_events_of_one_batch_join(engine):
    events = [
        {"type": "candidate", "ts": at().isoformat(), "kind": "A", "value": 0.9, "title": own}
        for own in (FIRST, SECOND)
    ]
    engine.ingest(events, now=at())
    assert [(card.title, card.count) for card in engine.tick(now=at())] == [(SECOND, 2)]


def test_a_rule_goes_by_meaning_and_keeps_only_its_nearness(engine, home):
    engine.rules.add("never about football", now=at())
    held = engine.offer(idea(title="A message", private_title="Zebedee: Premier League fixtures tonight"), now=at())
    row = next(own for own in engine.trace(held.trace_id)["candidates"] if "rule" in own)
    assert (row["rule"], row["matched_by"]) == ("football", "meaning")
    assert 0.3 <= row["nearness"] < 1
    ((standing,),) = query(home, "SELECT standing_json FROM candidates")
    assert len(standing) < 600
    assert "zebedee" not in standing.lower()
    assert query(home, "SELECT * FROM embeddings") == []
    assert engine.offer(idea(title="Water leak in the basement"), now=at()).card


def test_a_number_in_a_subject_must_be_there(engine):
    engine.rules.add("never about db1", now=at())
    assert engine.offer(idea(title="db2 is down"), now=at()).card


def test_what_waits_and_what_is_rehearsed_are_read_too(engine):
    engine.offer(idea(title="Your mortgage offer for the house", value=0.1), now=at())
    rule = "always about the house purchase"
    assert engine.review.what_if({"rule.house": rule}, now=at(1)).cards_after == 1
    engine.rules.add(rule, now=at(1))
    assert len(engine.tick(now=at(1))) == 1


def test_in_a_burst_the_likeliest_winners_are_read_first(engine):
    engine.rules.add("never about football", now=at())
    burst = [*((f"Sensor {number} was polled", 0.1) for number in range(200)), ("Premier League fixtures", 0.9)]
    event = {"type": "candidate", "ts": at().isoformat(), "kind": "A"}
    engine.ingest([event | {"title": title, "value": value} for title, value in burst], now=at())
    assert engine.tick(now=at()) == []
    assert engine.review.why_not(now=at())[-1].rule == "football"


def test_a_broken_encoder_leaves_the_words_and_is_not_asked_for_an_alarm(engine, tmp_path):
    failures = events_of(engine, "model_failed")
    engine.configure("model.embeddings", str(tmp_path / "gone"), now=at())
    engine.rules.add("never about football", now=at())
    assert engine.offer(idea("SMOKE", priority="urgent"), now=at()).card
    assert not failures
    assert engine.offer(idea(title="Football"), now=at()).rule == "football"
    engine.tick(now=at(1))
    assert len(failures) == 1


def test_comms_proposes_a_persons_mail_that_an_always_rule_matches_by_meaning(minilm):
    def copied(minutes, subject, text):
        return mail(minutes, text, subject=subject, to=("dev@work.example",), cc=(MIRA,))

    mails = [
        copied(0, "Mortgage", "The bank has approved the mortgage, and the seller has accepted our offer on the flat."),
        copied(120, "Lunch", "The canteen has a new menu."),
    ]
    rule = {"rule.house": "always about the house purchase"}
    assert told(mails, **rule) == []
    assert told(mails, **rule, **{"model.embeddings": str(minilm)}) == ["mail 0"]
