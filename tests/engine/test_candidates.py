"""Held, combined and scheduled candidates."""

import math
from datetime import datetime

import pytest

import aura
from support import at, idea


def proposals(engine, now, *fields):
    engine.ingest([aura.Proposal(ts=now, title=f"about {own['kind']}", **own) for own in fields], now=now)
    return engine.tick(now=now)


def test_the_best_wins_and_the_loser_competes_again(engine):
    (card,) = proposals(engine, at(), {"id": "a", "kind": "A", "value": 0.7}, {"id": "b", "kind": "B", "value": 0.9})
    (trace,) = engine.traces()
    rows = [(row["kind"], row["status"], row.get("reason_code")) for row in trace["candidates"]]
    assert rows == [("B", "chosen", None), ("A", "outranked", "window_cap"), ("do_nothing", "outranked", None)]
    assert all(math.isclose(sum(row["components"].values()), row["score"]) for row in trace["candidates"])
    assert card.candidate_ids == ("b",)
    assert engine.next_deadline() == at(30)
    assert [card.candidate_ids for card in engine.tick(now=at(30))] == [("a",)]
    assert (engine.tick(now=at(hours=9)), engine.next_deadline()) == ([], None)  # the digest has nothing to list


def test_losing_again_or_expiring_adds_no_trace(engine):
    held = engine.offer(idea(value=0.1), now=at())
    for minutes in (1, 30, 60):
        assert engine.tick(now=at(minutes)) == []
        assert engine.decision(held.candidate_id).state == "held"
    engine.tick(now=engine.next_deadline())
    ended = engine.decision(held.candidate_id)
    assert (ended.state, ended.reason_code, ended.trace_id) == ("expired", "below_threshold", held.trace_id)
    assert len(engine.traces()) == 1


def test_a_new_reason_gets_a_new_trace(engine):
    engine.offer(idea("A"), now=at())
    engine.offer(idea("B", value=0.1), now=at(1))
    engine.tick(now=at(30))
    assert [trace.get("reason_code") for trace in engine.traces()] == [None, "window_cap", "below_threshold"]


def test_a_tick_with_no_candidate_leaves_no_trace(engine):
    assert (engine.tick(now=at()), engine.traces()) == ([], [])


def test_an_offer_returns_only_its_own_card(engine):
    engine.offer(idea("A"), now=at())
    engine.offer(idea("URGENT", value=1.0), now=at(1))
    decision = engine.offer(idea("MILD", value=0.6), now=at(40))
    assert (decision.card, decision.reason_code) == (None, "window_cap")
    assert engine.next_deadline() == at(40)
    assert [card.kinds for card in engine.tick(now=at(40))] == [("URGENT",)]
    assert engine.tick(now=at(40)) == []


@pytest.mark.parametrize(("looks", "tokens"), [(False, 2), (True, 1)])
def test_a_card_that_no_call_returned_gives_its_token_back(engine, looks, tokens):
    engine.offer(idea("A"), now=at())
    engine.offer(idea("URGENT", value=1.0), now=at(1))
    engine.offer(idea("MILD", value=0.1), now=at(40))
    if looks:
        engine.pending()
    engine.offer(idea("MILD", value=0.1), now=at(62))
    assert engine.budget(now=at(62)).tokens == tokens


def test_a_card_for_quiet_hours_takes_no_token_meanwhile(engine):
    engine.configure("quiet_hours", "22:00-23:30")
    assert engine.offer(idea(deliver_at=at(hours=14)), now=at()).reason_code == "dnd"
    assert engine.tick(now=at(hours=9)) == []  # nor is it in the digest before its time
    assert (engine.budget(now=at(hours=9)).tokens, engine.next_deadline()) == (3, at(hours=14))
    assert (engine.tick(now=at(hours=14)), len(engine.tick(now=engine.next_deadline()))) == ([], 1)


def test_a_look_up_with_a_time_knows_what_has_expired_since(engine):
    engine.offer(idea(id="x", value=0.1), now=at())
    assert [engine.decision("x", now=now).state for now in (at(60), at(61), None)] == ["held", "expired", "held"]


def test_an_id_counts_once_and_updates_while_held(engine):
    assert engine.offer(idea(id="x", value=0.1), now=at()).state == "held"
    first = engine.offer(idea(id="x", value=0.9), now=at(1))
    again = engine.offer(idea(id="x"), now=at(days=2))
    assert first.card
    assert (again.card, again.state, again.trace_id) == (None, "repeat", first.trace_id)


def test_a_withdrawn_candidate_is_not_shown_unless_offered_again(engine):
    engine.offer(idea("A"), now=at())
    engine.offer(idea("B", id="b"), now=at(1))
    assert [engine.withdraw("b"), engine.withdraw("b"), engine.withdraw("nothing")] == [True, False, False]
    assert (engine.tick(now=at(30)), engine.decision("b").state) == ([], "withdrawn")
    assert engine.offer(idea("B", id="b"), now=at(31)).card


def test_a_withdrawn_candidate_can_come_back_under_the_id_that_it_was_given(engine):
    engine.offer(idea("A"), now=at())
    given = engine.offer(idea("B"), now=at(1)).candidate_id
    assert engine.withdraw(given, now=at(2))
    assert engine.decision(given).state == "withdrawn"
    assert engine.offer(idea("B", id=given), now=at(31)).card
    assert engine.decision(given).state == "shown"
    assert engine.offer(idea("B", id=given), now=at(200)).card is None


def test_an_id_that_is_used_again_takes_nothing_from_an_older_card(engine):
    """The older one won beside another offer, and outlasts its candidate's retention."""
    engine.offer(idea("A"), now=at())
    engine.offer(idea("B", id="b", expires=at(days=90)), now=at(1))
    engine.offer(idea("C", 0.1), now=at(60))
    for day in range(1, 41):  # offers, since a tick would hand the card over
        engine.offer(idea("C", 0.1), now=at(days=day))
    again = engine.offer(idea("D", 0.1, id="b"), now=at(1, days=40))
    assert (again.state, again.card) == ("held", None)
    assert [card.kinds for card in engine.tick(now=at(2, days=40))] == [("B",), ("HELD_DIGEST",)]


def test_one_group_makes_one_card_for_one_token(engine):
    (card,) = proposals(
        engine, at(), {"kind": "A", "value": 0.7, "group": "g"}, {"kind": "B", "value": 0.9, "group": "g"}
    )
    assert (card.kinds, card.title, card.body) == (("B", "A"), "about B", "about A")
    assert engine.trace(card.trace_id)["chosen"] == "B+A"
    assert engine.budget(now=at()).tokens == 2


def test_a_candidate_that_needs_consent_is_never_combined(engine):
    engine.offer(idea("FIRST"), now=at())
    engine.offer(idea("ACTS", group="g", action=aura.Action("RUN")), now=at(1))
    engine.offer(idea("TELLS", 0.8, group="g"), now=at(1))
    assert [card.kinds for card in engine.tick(now=at(30))] == [("ACTS",)]


def test_a_scheduled_card_shares_its_agents_trace_and_pays_when_chosen(engine):
    (card,) = proposals(engine, at(), {"kind": "A", "value": 0.9}, {"kind": "B", "value": 0.8, "deliver_at": at(15)})
    assert (engine.budget(now=at()).tokens, engine.pending(), engine.next_deadline()) == (1, [card], at(15))
    (later,) = engine.tick(now=at(15))
    assert (later.kinds, later.trace_id, later.ts) == (("B",), card.trace_id, at(15))
    assert engine.budget(now=at(15)).tokens == 1
    assert engine.offer(idea(), now=at(44)).reason_code == "window_cap"
    engine.tap(later.id, "dismiss", now=at(45))
    trace = engine.trace(card.trace_id)
    assert (trace["outcome"], trace["cards"][1]["outcome"]) == ("executed_auto", "dismissed")


def test_a_scheduled_card_skips_cooldown_and_window(engine):
    engine.offer(idea(), now=at())
    decision = engine.offer(idea(deliver_at=at(10)), now=at(1))
    assert (decision.state, decision.card, decision.deliver_at) == ("scheduled", None, at(10))
    assert engine.trace(decision.trace_id)["outcome"] == "pending"
    assert len(engine.tick(now=at(10))) == 1
    assert engine.trace(decision.trace_id)["outcome"] == "executed_auto"


def test_withdrawing_a_scheduled_card_returns_its_token(engine):
    decision = engine.offer(idea(deliver_at=at(10)), now=at())
    engine.withdraw(decision.candidate_id, now=at(5))
    assert (engine.tick(now=at(10)), engine.budget(now=at(10)).tokens) == ([], 3)
    assert engine.trace(decision.trace_id)["failure"] == "withdrawn"


def test_offering_a_scheduled_id_with_another_time_moves_its_card(engine):
    engine.offer(idea(id="s", title="Call at 10", deliver_at=at(60)), now=at())
    moved = engine.offer(idea(id="s", title="Call at 11", deliver_at=at(120)), now=at(5))
    assert (moved.state, moved.deliver_at, engine.budget(now=at(5)).tokens) == ("scheduled", at(120), 2)
    assert engine.tick(now=at(60)) == []
    assert [card.title for card in engine.tick(now=at(120))] == ["Call at 11"]


def test_offering_a_scheduled_candidate_unchanged_changes_nothing(engine):
    first, again = (engine.offer(idea(id="s", deliver_at=at(60)), now=at(minutes)) for minutes in (0, 5))
    assert (again, len(engine.traces()), engine.budget(now=at(5)).tokens) == (first, 1, 2)


def test_dnd_stops_a_scheduled_card_and_returns_its_token(engine):
    engine.offer(idea(id="s", deliver_at=at(10)), now=at())
    engine.ingest(aura.Device(ts=at(5), event="dnd_on"))
    assert (engine.tick(now=at(10)), engine.budget(now=at(10)).tokens) == ([], 3)
    assert engine.decision("s").reason_code == "dnd"


def test_a_rule_for_the_hour_of_delivery_stops_a_scheduled_card(engine):
    engine.offer(idea(id="s", deliver_at=at(hours=3)), now=at())
    engine.configure("rule.lunch", "hours=12:00-12:30")
    assert (engine.tick(now=at(hours=3)), engine.budget(now=at(hours=3)).tokens) == ([], 3)
    assert (engine.decision("s").reason_code, len(engine.tick(now=at(30, hours=3)))) == ("user_rule", 1)


def test_a_scheduled_card_that_is_slept_through_expires_unpaid(engine):
    engine.offer(idea(id="s", deliver_at=at(10)), now=at())
    assert (engine.tick(now=at(71)), engine.budget(now=at(71)).tokens) == ([], 3)
    assert engine.decision("s").state == "expired"


def test_a_card_for_tomorrow_is_paid_from_tomorrows_budget(engine):
    assert engine.offer(idea(deliver_at=at(days=1)), now=at()).reason_code == "not_due"
    assert engine.tick(now=at(hours=9)) == []  # nor is it in today's digest
    assert (engine.budget(now=at(hours=9)).tokens, engine.next_deadline()) == (3, at(hours=15))
    assert engine.tick(now=at(hours=15)) == []
    assert (len(engine.tick(now=at(days=1))), engine.budget(now=at(days=1)).tokens) == (1, 2)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"value": math.nan}, "`value` is nan"),
        ({"value": 1.5}, "from 0 to 1"),
        ({"value": "secret"}, "bad `value`: expected a number"),
        ({"kind": "A+B"}, "`kind` must be"),
        ({"kind": "do_nothing"}, "`kind` must be"),
        ({"title": " "}, "`title` must have"),
        ({"title": "secret \ud83d"}, "not valid Unicode"),
        ({"surface": "secret"}, "bad `surface`: expected one of"),
        ({"expires": datetime(2026, 5, 7)}, "bad `expires`: expected a time with a time zone"),  # noqa: DTZ001
        ({"expires": at(1), "deliver_at": at(2)}, "later than `expires`"),
        ({"expires": 1778124600}, "not numbers"),
        ({"facts": {"load": math.inf}}, "a value in `facts` is inf"),
        ({"data": {"thing": object()}}, "cannot be written as JSON"),
        ({"title": b"secret"}, "not bytes"),
        ({"body": bytearray(b"secret")}, "not bytes"),
        ({"group": ""}, "`group` must have"),
        ({"action": {"name": "PAY", "key": "secret"}}, "not dicts"),
        ({"action": aura.Action("PAY", {"ids": [2**64 + 1]})}, "`args` holds a number beyond 64 bits"),
        ({"data": {"order": {"id": -(2**63) - 1}}}, "`data` holds a number beyond 64 bits"),
        ({"data": nested(40)}, "nested deeper"),
        ({"data": nested(200)}, "recursion limit"),
    ],
)
def test_a_bad_candidate_is_refused_and_changes_nothing(engine, fields, message):
    with pytest.raises(aura.InputError, match=message) as caught:
        engine.offer(idea(**fields), now=at())
    assert "secret" not in str(caught.value)
    assert (engine.traces(), engine.budget(now=at()).tokens) == ([], 3)


def test_numbers_of_64_bits_keep_their_digits(engine):
    data = {"least": -(2**63), "most": 2**64 - 1, "share": 0.1, "flops": 3.2e21}
    assert engine.offer(idea(data=data), now=at()).card.data == data


def test_now_must_have_a_zone(engine):
    with pytest.raises(aura.InputError, match="time zone"):
        engine.offer(idea(), now=at().replace(tzinfo=None))
