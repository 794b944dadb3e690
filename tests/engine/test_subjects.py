"""Rules in the person's words, with no encoder. tests/models/test_meaning.py has them with one."""

import json

import pytest

import aura
from model_support import command, events_of, values
from support import at, idea, opened, query


def row(engine, decision):
    return next(own for own in engine.trace(decision.trace_id)["candidates"] if own.get("id") == decision.candidate_id)


def test_never_holds_what_has_the_words_and_everything_names_the_rule(engine):
    silences = events_of(engine, "silence")
    assert engine.rules.add("Never tell me about  football.", now=at()) == "football"
    held = engine.offer(idea(title="Tonight's FOOTBALL"), now=at())
    assert (held.state, held.reason_code, held.rule) == ("held", "user_rule", "football")
    named = {key: row(engine, held)[key] for key in ("rule", "about", "matched_by", "nearness")}
    assert named == {"rule": "football", "about": "football", "matched_by": "words", "nearness": 1}
    assert [silences[0]["rule"], engine.review.why_not(now=at())[0].rule] == ["football"] * 2
    assert "football" not in json.dumps(list(engine.export("share-with-friend")))
    assert engine.offer(idea(title="Arsenal win"), now=at()).card


@pytest.mark.parametrize(
    ("subject", "fields", "is_held"),
    [
        ("the house purchase", {"title": "Purchase of your house"}, True),
        ("the house purchase", {"title": "Clean the house"}, False),
        ("deliveries", {"body": "Your delivery is near"}, True),
        ("taxes", {"tags": ["tax"]}, True),
        ("golf, cricket or darts", {"source": "Cricket"}, True),
        ("Priya", {"private_title": "Priya's party"}, True),
        ("news", {"title": "A new build"}, False),
        ("art", {"title": "Start the party"}, False),
        ("IT", {"title": "It is late"}, False),
        ("it", {"title": "IT is down"}, True),
        ("US politics", {"title": "Tell us about office politics"}, False),
        ("Doctor Who", {"title": "Doctor who?"}, True),
        ("db1", {"title": "db12 is down"}, False),
        ("足球", {"title": "今晚的足球比赛"}, True),
        ("golf days=sat,sun", {"title": "golf"}, False),
        ("golf kind=BUILD_*", {"title": "golf"}, True),
    ],
)
def test_which_words_match(engine, subject, fields, is_held):
    engine.rules.add(f"never about {subject}", now=at())
    assert (engine.offer(idea(**fields), now=at()).card is None) == is_held


def test_never_spares_what_is_urgent_and_the_digest(engine):
    engine.rules.add("never about the kitchen", now=at())
    assert engine.offer(idea("SMOKE", title="Smoke in the kitchen", priority="urgent"), now=at()).card.urgent
    assert engine.offer(idea(title="Kitchen sale"), now=at(40)).rule == "kitchen"
    (digest,) = engine.tick(now=at(hours=12))
    assert "Kitchen sale" in digest.body


def test_never_spares_an_alarm_under_a_strict_budget_too(engine):
    engine.configure("urgent_per_day", 0, now=at())
    engine.rules.add("never about the kitchen", now=at())
    assert engine.offer(idea("SMOKE", title="Smoke in the kitchen", priority="urgent"), now=at()).card


def test_always_passes_the_score_and_no_other_gate(engine):
    engine.configure("ceiling", 2, now=at())
    engine.rules.add("always about the house", now=at())
    offer = lambda minutes, **fields: engine.offer(idea(value=0, **fields), now=at(minutes))  # noqa: E731
    assert offer(0).reason_code == "below_threshold"
    shown = offer(0, title="House survey")
    assert shown.card
    assert row(engine, shown)["rule"] == "house"
    assert row(engine, shown)["components"]["always"] > 0
    assert offer(1, kind="OTHER", title="House keys").reason_code == "window_cap"
    assert [card.title for card in engine.tick(now=at(31))] == ["House keys"]
    assert offer(90, title="House deeds").reason_code == "silence_budget_exhausted"


def test_always_waits_for_the_morning(engine):
    engine.rules.add("always about the house", now=at())
    night = at(days=1).replace(hour=3, minute=0)
    assert engine.offer(idea(value=0.2, title="House survey"), now=night).card is None
    while not (cards := engine.tick(now=(now := engine.next_deadline()))):
        pass
    assert cards[0].title == "House survey"
    assert now.astimezone(night.tzinfo).hour == 7


def test_always_makes_an_exception_to_a_subject_but_not_to_a_kind(engine):
    for rule in ("never about football", "always about Arsenal", "kind=ADVERT"):
        engine.rules.add(rule, now=at())
    assert engine.offer(idea("ADVERT", title="Arsenal football shirts"), now=at()).rule == "advert"
    assert engine.offer(idea(title="Football: Arsenal win"), now=at()).card


def test_a_change_of_rules_or_of_text_reaches_what_waits(engine):
    engine.offer(idea(value=0.1, title="House survey"), now=at())
    engine.offer(idea("GOLF", title="Golf at five", deliver_at=at(45)), now=at())
    engine.rules.add("always about the house", now=at(1))
    engine.rules.add("never about golf", now=at(1))
    assert engine.next_deadline() <= at(1)
    assert [card.title for card in engine.tick(now=at(1))] == ["House survey"]
    assert engine.tick(now=at(45)) == []
    engine.rules.remove("golf", now=at(46))
    assert [card.title for card in engine.tick(now=at(46))] == ["Golf at five"]

    engine.rules.add("never about golf", now=at(90))
    assert engine.offer(idea("NEWS", id="a", title="Golf"), now=at(90)).rule == "golf"
    assert engine.offer(idea("NEWS", id="a", title="Rail strike"), now=at(90)).card


def test_private_text_is_matched_where_it_is_held_and_not_stored(engine, home):
    engine.offer(idea(), now=at())
    waits = engine.offer(idea("MAIL", private_title="Zebedee: golf on Sunday?"), now=at(1))
    with opened(home) as other:
        other.rules.add("never about golf", now=at(2))
        other.tick(now=at(2))
        engine.tick(now=at(3))
        other.rules.add("never about darts", now=at(4))
        assert other.tick(now=at(40)) == []
    assert engine.decision(waits.candidate_id).rule == "golf"
    assert "zebedee" not in repr([query(home, f"SELECT * FROM {table}") for table in ("candidates", "traces")]).lower()


def test_what_if_tries_a_rule(engine):
    engine.offer(idea(title="Golf at five"), now=at())
    (difference,) = engine.review.what_if({"rule.golf": "never about golf"}, now=at(5)).differences
    assert (difference.shown_after, difference.reason_code) == (None, "user_rule")


@pytest.mark.parametrize(
    "rule",
    ["", "football", "never about", "always kind=A", "never about golf except Sundays", "never about " + "x" * 101],
)
def test_nonsense_is_refused(engine, rule):
    with pytest.raises(aura.InputError):
        engine.rules.add(rule)
    assert engine.rules.all() == {}


def test_the_commands_and_a_backup(home, tmp_path):
    rules = ("--home", home, "rules")
    assert "only its own words" in command(*rules, "add", "never", "about", "golf", "days=sat").stderr
    values(*rules, "add", "never about golf days=sat")
    values(*rules, "add", "never about golf")
    listed = [{"name": "golf", "rule": "never about golf days=sat"}, {"name": "golf-2", "rule": "never about golf"}]
    assert values(*rules, "list") == listed
    command("--home", home, "backup", tmp_path / "copy")
    assert values(*rules, "remove", "golf") == [{"name": "golf", "removed": True}]
    assert values(*rules, "list") == listed[1:]
    command("--home", home, "restore", tmp_path / "copy", "--yes")
    assert values(*rules, "list") == listed
