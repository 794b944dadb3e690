import itertools
import re
from datetime import date, timedelta

import pytest

import aura
import busy_month
from aura import views
from aura._views.lessons import learned_of
from aura._views.memories import remembered_of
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


def test_the_best_that_is_held_is_listed_however_much_came_after_it(engine):
    engine.configure("urgent_per_day", 0)
    engine.offer(idea("FIRST", 1), now=at())
    leak = aura.Candidate(kind="LEAK", title="Leak", priority="urgent", source="house", expires=at(5))
    engine.offer(leak, now=at(1))
    engine.offer(idea("POST", 0.1, title="Post", source="door"), now=at(1))
    engine.offer(idea("GONE", 0.9, title="Gone", topic="gone", source="door"), now=at(1))
    engine.resolve("gone", source="door", now=at(1))
    for host in range(60):
        engine.offer(idea("DISK", 0.2, title=f"Host {host}", source="nas"), now=at(10))
    today = views.today_of(engine, now=at(11))
    assert (len(today.held), today.more) == (50, True)
    groups = [(group.sender, [(own.title, own.urgent) for own in group.first]) for group in today.held_groups]
    assert groups == [
        ("house", [("Leak", True)]),
        ("nas", [("Host 59", False), ("Host 58", False)]),
        ("door", [("Post", False), ("Gone", False)]),
    ]
    assert today.held[0].status == "Not shown: no urgent card was left for it, and a card was shown recently"
    assert today.held[-1].status == "It no longer needs you"


def test_a_held_topic_is_listed_once_with_how_often_it_came(engine):
    for minutes in (0, 1, 90, 91, 600):  # it expires twice, and the last begins another episode
        engine.offer(idea(value=0.1, topic="disk"), now=at(minutes))
    assert [held.count for held in views.today_of(engine, now=at(601)).held] == [5]


def test_what_expired_unseen_leaves_the_tray_once_its_topic_has_a_card(engine):
    engine.offer(idea(value=0.1, topic="disk"), now=at())
    assert len(views.today_of(engine, now=at(89)).held) == 1
    assert engine.offer(idea(value=1, topic="disk"), now=at(90)).card
    assert views.today_of(engine, now=at(90)).held == ()


def test_a_senders_kind_and_its_name_are_one_lesson(engine):
    engine.tap(engine.offer(idea("ALERT:nas", source="nas"), now=at()).card.id, "dismiss", now=at())
    (row,) = learned_of(engine.learning.lessons(now=at()))
    assert (row.name, row.kinds, row.evidence) == ("Anything from nas", ("ALERT:nas", "source nas"), "1 dismissed")
    assert row.effect.endswith("less")


def test_a_kind_that_is_marked_down_though_mostly_praised_says_why(engine):
    cards = []
    for day, hour in itertools.product(range(6), range(8)):
        now = at(days=day, hours=hour)
        if card := engine.offer(idea(value=0.95), now=now).card:
            engine.ack(card.id, now=now)
            cards.append(card)
            if len(cards) % 6:
                engine.tap(card.id, "useful", now=now)
    (row,) = learned_of(engine.learning.lessons(now=now))
    assert row.effect.endswith("less")
    assert re.fullmatch(r"\d left alone and it comes about 8 times a day, despite \d\d marked useful", row.evidence)


@pytest.mark.parametrize(
    ("correction", "answers", "evidence"),
    [
        (0.1, {"dismissed": 9, "useful": 3, "unanswered": 1}, "3 marked useful, 1 left alone, despite 9 dismissed"),
        (-0.1, {"useful": 28, "dismissed": 2}, "2 dismissed, despite 28 marked useful"),
        (-0.02, {"replied": 28}, "there is little to go by. Also 28 replied"),
        (0.0, {"replied": 28, "useful": 1}, "28 replied, 1 marked useful"),
    ],
)
def test_a_lessons_evidence_begins_with_what_agrees_with_its_figure(correction, answers, evidence):
    lesson = aura.Lesson(agent="host", kind="A", correction=correction, per_day=0, answers=answers)
    assert [row.evidence for row in learned_of([lesson])] == [evidence]


def test_what_is_held_names_the_rule_that_holds_it_now(engine):
    def said():
        [held], [withheld] = views.today_of(engine, now=at(1)).held, engine.review.why_not(now=at(1))
        return held.status, withheld.rule

    engine.rules.add("kind=BUILD_*", name="builds", now=at())
    engine.offer(idea(), now=at())
    assert said() == ('Held: your rule "builds" says not to', "builds")
    engine.rules.add("agent=host", name="hush", now=at(1))
    engine.rules.remove("builds", now=at(1))
    engine.tick(now=at(1))
    assert said() == ('Held: your rule "hush" says not to', "hush")


@pytest.mark.parametrize(
    ("first", "labels"), [(date(2026, 5, 7), ["7 May", "8 May"]), (date(2026, 12, 31), ["31 Dec 2026", "1 Jan 2027"])]
)
def test_charts_give_days_in_words(first, labels):
    figures = {"tokens_left": 1, "ceiling": 3, "silences": {}, "agents": {}, "messages": 1}
    summary = views.summary_of([aura.Day(date=first + timedelta(days), **figures) for days in (0, 1)])
    charts = [*summary.charts, summary.traffic]
    assert [[column.label for column in chart.columns] for chart in charts] == [labels] * 3


def test_a_source_without_the_right_is_not_marked_urgent_among_the_held(engine):
    engine.offer(idea("FIRST", 1), now=at())
    engine.offer(idea(priority="urgent", source="mcp:laptop"), now=at(1))
    assert [held.urgent for held in views.today_of(engine, now=at(1)).held] == [False]


def test_a_losers_drawer_tells_of_it_and_not_of_the_winner(engine):
    engine.configure("quiet_hours", "08:00-10:00")
    engine.offer(idea("WIN", 1, facts={"tests": 7}, trigger=aura.Trigger("ci_run")), now=at())
    loser = engine.offer(idea("LOSE", 0.9, source="nas"), now=at())
    (card,) = engine.tick(now=at(60))
    drawer = views.drawer_of(engine.trace(card.id), held="LOSE", candidate_id=loser.candidate_id)
    assert (drawer.why_now, drawer.saw, drawer.decision) == ("It came from nas.", (), "To stay silent.")
    assert views.drawer_of(engine.trace(card.id)).why_now == 'It was prompted by "CI run". It had waited 1 h.'


def test_arrivals_count_messages_and_repeats_and_outlive_a_sources_name():
    def sources(now):
        summary = views.summary_of(engine.review.days(now=now))
        return [(row.label, row.arrivals, row.interruptions) for row in summary.sources]

    with aura.Engine.temporary(tz=ZONE, agents=["comms"]) as engine:
        message = {"type": "notification", "ts": at(), "app": "chat", "sender": "A", "channel": "Team", "text": "ha"}
        others = [{"text": "lol"}, {}, {"outgoing": True}, {"ts": at(days=-9)}, {"ts": at(-700), "text": "late"}]
        engine.ingest([message, *(message | other for other in others)], now=at())
        for minutes in (0, 1, 2):
            engine.offer(idea(topic="disk", source="attic"), now=at(minutes))
        for minutes in (3, 4, 90):  # held, updated, and revived after it expired
            engine.offer(idea("DULL", 0.1, id="dull", source="cellar"), now=at(minutes))
        assert sources(at(91)) == [("attic", 3, 1), ("cellar", 3, 0), ("Messages", 2, 0)]
        assert len(engine.review.days(now=at(91))) == 1
        engine.memory.delete(type="Trace", now=at(200))
        assert sources(at(200)) == [("Your apps", 6, 1), ("Messages", 2, 0)]
        assert "attic" not in str(engine.memory.export(now=at(200)))


def test_the_latest_of_memory_are_the_end_of_all_of_it():
    with aura.Engine.temporary(tz=ZONE, simulated=True) as engine:
        busy_month.live(engine, 1, at(600))
        engine.on_action("RERUN", lambda action: None)
        asking = idea(priority="urgent", action=aura.Action("RERUN"))
        engine.tap(engine.offer(asking, now=at(601)).card.id, "confirm", now=at(601))
        assert {"host", "comms", "finance"} <= {node.agent for node in engine.memory.nodes()}
        for type, limit in itertools.product((None, "Conversation", "Action"), (1, 7, 10_000)):
            assert engine.memory.nodes(type=type, limit=limit) == engine.memory.nodes(type=type)[-limit:]


def test_every_row_of_memory_says_what_it_is():
    with aura.Engine.temporary(tz=ZONE, simulated=True) as engine:
        busy_month.live(engine, 1, at(600))
        rows = [remembered_of(node, engine.tz) for node in engine.memory.nodes(now=at(600))]
    names = {row.name for row in rows}
    assert {"A mail", "Mail", "WhatsApp", "A message in Family", "Heart-rate variability", "Design review"} <= names
    assert any(re.fullmatch(r"Paid [\d.]+ INR to [A-Z ]+", name) for name in names)
    assert not [name for name in names if "_" in name or name[0].islower()]
    meeting = next(row for row in rows if row.name == "Design review")
    assert dict(meeting.fields)["Times"].startswith("Fri 8 May 2026, 10:00")
    assert not [value for row in rows for _, value in row.fields if not value or value[0] in "[{"]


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


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("never about football", "Never tell me about football"),
        ("Always tell me About a talk about tea", "Always tell me about a talk about tea"),
        ("kind=ALERT:nas days=sat,Sun", "Never tell me about “Alert from nas”, on Saturday and Sunday"),
        (
            "hours=22:00-07:00 days=mon-thu",
            "Never tell me about anything, between 22:00 and 07:00, on Monday to Thursday",
        ),
        ("never about work kind=BUILD_*", "Never tell me about work, if it is any kind that begins with BUILD_"),
        ("agent=finance", "Never tell me about anything, from Money"),
    ],
)
def test_a_rule_is_said_as_a_sentence(engine, rule, said):
    engine.rules.add(rule)
    assert views.rule_in_words(rule) == said


def test_today_says_why_a_card_waits_while_a_token_is_left(engine):
    engine.configure("daily_cap", 1)
    engine.ack(engine.offer(idea("FIRST"), now=at()).card.id, now=at())
    assert views.today_of(engine, now=at(1)).notices == ()
    assert engine.offer(idea("SECOND"), now=at(40)).reason_code == "daily_cap"
    [notice] = views.today_of(engine, now=at(41)).notices
    assert notice.startswith("Today has reached its cap of 1 card,")


def test_today_names_an_undelivered_card_by_its_title(engine):
    card = engine.offer(aura.Candidate(kind="FIX", title="Roll back?", priority="high"), now=at()).card
    engine.delivery_failed(card.id, now=at(1))
    [notice] = views.today_of(engine, now=at(2)).notices
    assert re.fullmatch(r'The card "Roll back\?" of .* never reached you\.', notice)
