import pytest

import aura
from aura import views
from support import ZONE, at, cards, flow, idea, replay


def test_the_cards_on_record_tell_what_became_of_each(engine):
    engine.configure("window_min", 0)
    engine.configure("ceiling", 5)
    liked = engine.offer(idea("A", 1, body="7 tests fail"), now=at()).card
    engine.tap(liked.id, "useful", now=at())
    lost = engine.offer(idea("B", 1), now=at(1)).card
    engine.delivery_failed(lost.id, now=at(1))
    engine.offer(idea("C", 1, deliver_at=at(60)), now=at(2))
    engine.offer(idea("D", 1, id="off", deliver_at=at(90)), now=at(2))
    engine.withdraw("off", now=at(2))
    engine.offer(idea("E", 1, action=aura.Action("RERUN")), now=at(3))
    records = engine.review.cards(now=at(3))
    assert records[0].card == liked
    assert [(r.card.kinds[0], r.outcome, r.taps, r.scheduled, r.undelivered, r.answer_by) for r in records] == [
        ("A", "executed_auto", ("useful",), False, False, None),
        ("B", "failed", (), False, True, None),
        ("C", "pending", (), True, False, None),
        ("E", "pending", (), False, False, at(4)),
    ]
    assert [record.card.kinds for record in engine.review.cards(since=at(2), now=at(3))] == [("C",), ("E",)]


def test_today_sorts_cards_from_the_tray(engine):
    engine.offer(idea("SHOWN", 1), now=at())
    engine.offer(idea("QUIET", surface="SILENT"), now=at(1))
    engine.offer(idea("LATER", 1, deliver_at=at(90)), now=at(2))
    engine.offer(idea("HELD"), now=at(3))
    today = views.today_of(engine, now=at(4))
    assert today.dots == views.Dots((True, False, False), "1 of 3 left")
    groups = (today.cards, today.silent, today.scheduled)
    assert [[(tile.card.kinds, tile.status, tile.takes_taps) for tile in group] for group in groups] == [
        [(("SHOWN",), "", True)],
        [(("QUIET",), "", True)],
        [(("LATER",), "Due at 10:30", False)],
    ]
    assert [(held.kind, held.status) for held in today.held] == [("HELD", "Held: a card was shown recently")]


def test_yesterdays_card_stays_only_while_it_is_good(engine):
    engine.offer(idea("OLD", 1), now=at())
    engine.offer(idea("GOOD", 1, expires=at(days=2)), now=at(40))
    assert [tile.card.kinds for tile in views.today_of(engine, now=at(300)).cards] == [("GOOD",), ("OLD",)]
    assert [tile.card.kinds for tile in views.today_of(engine, now=at(days=1)).cards] == [("GOOD",)]


def test_a_card_stops_asking_when_its_time_is_up_even_before_a_tick(engine):
    engine.offer(idea(action=aura.Action("RERUN")), now=at())
    asking, late = (views.today_of(engine, now=now).cards[0] for now in (at(seconds=59), at(1)))
    assert (asking.answer_by, late.answer_by, late.status) == (at(1), None, "No answer came in time")


def test_an_undelivered_card_is_listed_once_and_takes_no_tap(engine):
    engine.delivery_failed(engine.offer(idea(), now=at()).card.id, now=at())
    today = views.today_of(engine, now=at())
    assert ([tile.takes_taps for tile in today.cards], today.held) == ([False], ())
    assert "never reached you" in today.notices[0]


def test_today_is_bounded_and_says_why_it_may_be_quiet(engine):
    for number in range(51):
        engine.offer(idea(title=str(number), surface="SILENT"), now=at(seconds=number))
    engine.snooze(at(60), now=at(1))
    today = views.today_of(engine, now=at(1))
    assert (len(today.silent), today.silent[0].card.title, today.more) == (50, "50", True)
    assert today.notices == ("Everything is snoozed until Thu 7 May 2026, 10:00.",)


def test_the_drawer_of_a_loser_touches_no_card(engine):
    card = engine.offer(idea(), now=at()).card
    drawer = views.drawer_of(engine.trace(card.id), held="OTHER")
    assert (drawer.card_id, drawer.kind) == (None, "OTHER")
    assert [choice.name for choice in drawer.choices if choice.applies] == ["edit", "rule"]


def test_a_card_that_is_still_to_come_cannot_be_dismissed(engine):
    trace = engine.trace(engine.offer(idea(deliver_at=at(60)), now=at()).trace_id)
    assert [choice.name for choice in views.drawer_of(trace).choices if choice.applies] == ["edit", "rule"]


@pytest.mark.parametrize(
    ("title", "rationale", "words"),
    [
        ("Your day", "Quiz at 09:00 in LT-3, leave by 08:15. One card.", "leave by 08:15"),
        ("The group is quiet", "47 messages came in 8 min, and 3 need you.", "3 need you"),
        ("main is red", "7 tests fail.", "main is red"),
        ("Rent", "It is due on the first of the month.", "Rent"),
        ("₹37,000 spent in 3 days", "That is 9.3 times your usual.", "₹37,000 spent…"),
        ("Your parcel is at the gate", None, "parcel at gate"),
        ("Your rent will be late again", "At this pace, it is two days late.", "rent will be…"),
    ],
)
def test_a_glance_is_the_choice_and_three_words(engine, title, rationale, words):
    card = engine.offer(idea(title=title, rationale=rationale), now=at()).card
    assert views.glance_of(views.drawer_of(engine.trace(card.id))) == views.Glance("BUILD_FAILED", words)


def test_a_scheduled_card_that_shares_a_trace_has_a_glance_of_its_own():
    with aura.Engine.temporary(tz=ZONE) as engine:
        (alert,) = cards(replay(flow("morning-brief"), engine=engine), "LEAVE_BY_ALERT")
        drawer = views.drawer_of(engine.trace(alert["trace_id"]), alert["card_id"])
    assert views.glance_of(drawer) == views.Glance("LEAVE_BY_ALERT", "Leave by 08:15…")


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        ({}, "main is red."),
        ({"body": "7 tests fail. See the log.\nMore"}, "main is red. 7 tests fail."),
        ({"body": "word " * 60}, "main is red."),
        ({"title": "Run it\nagain?", "action": aura.Action("RERUN")}, "Run it again? Confirm or dismiss."),
        ({"title": "word " * 60}, "word " * 31 + "word…"),
    ],
)
def test_an_earbud_line_is_one_short_line(engine, fields, line):
    assert views.earbud_line_of(engine.offer(idea(**fields), now=at()).card) == line


def test_the_meter_has_a_banner_for_a_short_while_after_a_breach(engine):
    with engine.session(mode="decide_first", now=at()) as session, session.turn() as turn:
        for cycle in turn.loop():
            cycle.charge(tokens_in=1000)
        meter = views.meter_of(engine, now=at(seconds=5))
    (reading,) = meter.sessions
    assert [gauge.text for gauge in reading.gauges] == ["3 of 500", "3 of 6 cycles", "3 of 3 cycles"]
    assert (reading.running, reading.decide_first, meter.decide_first) == (True, True, False)
    assert meter.banner.text == "A loop reached its limit on cycles (3 of 3)."
    assert views.meter_of(engine, now=at(1)).banner is None
