"""Topics and their episodes, resolving, and storms."""

import pytest

import aura
from support import at, reopened


def alert(title="nas is down", **fields):
    return aura.Candidate(**{"kind": "DOWN", "title": title, "priority": "high", **fields})


@pytest.fixture
def heard(engine):
    events = []
    engine.on_event(lambda event: event.name in ("card_updated", "card_over") and events.append(event))
    return events


def test_a_repeat_says_so_and_costs_neither_a_token_nor_a_trace(engine, home):
    first = engine.offer(alert(), now=at())
    with reopened(engine, home) as engine:
        again = engine.offer(alert("  NAS is down!", kind="OTHER"), now=at(hours=5))
        assert (again.state, again.reason_code, again.card) == ("repeat", "repeat", None)
        assert (again.repeat_of, again.trace_id) == (first.candidate_id, first.trace_id)
        assert (engine.budget(now=at(hours=5)).tokens, len(engine.traces())) == (2, 1)
        (record,) = engine.review.cards()
        assert (record.card.count, record.card.body) == (2, "2 times since 09:00")


@pytest.mark.parametrize(
    ("first", "second", "is_repeat"),
    [
        ("Freezer at -18", "Freezer at 18", False),
        ("balance=40", "balance=-40", False),
        ("Freezer at -18", "Freezer at \N{MINUS SIGN}18", True),
        ("db-1 is down", "db 1 is down", True),
        ("Disk - 90% full", "Disk: 90% full", True),
    ],
)
def test_a_minus_sign_tells_titles_apart_and_a_hyphen_does_not(engine, first, second, is_repeat):
    engine.offer(alert(first), now=at())
    assert (engine.offer(alert(second), now=at(60)).state == "repeat") == is_repeat


def test_an_id_that_was_shown_a_week_ago_is_a_repeat(engine):
    engine.offer(alert(id="a"), now=at())
    again = engine.offer(alert("Something else", id="a"), now=at(days=7))
    assert (again.state, again.repeat_of, again.card) == ("repeat", "a", None)


def test_an_id_that_ended_unseen_is_revived(engine):
    engine.offer(alert("Due in 4 days", id="bill", value=0.2), now=at())
    engine.tick(now=at(days=1))
    assert engine.decision("bill").state == "expired"
    assert engine.offer(alert("Due TODAY", id="bill", value=0.99), now=at(days=4)).card.title == "Due TODAY"


def test_offering_a_held_id_again_renews_its_expiry(engine):
    for minutes in (0, 50):
        engine.offer(alert(id="a", value=0.2), now=at(minutes))
    assert [engine.decision("a", now=at(minutes)).state for minutes in (100, 111)] == ["held", "expired"]


@pytest.mark.parametrize(
    ("first", "second", "minutes", "interrupts"),
    [
        ({}, {}, 359, False),
        ({}, {}, 360, True),
        ({}, {"source": "other"}, 40, True),
        ({"id": "a"}, {"id": "b"}, 60, False),
        ({"id": "a"}, {"id": "b"}, 61, True),
        ({"id": "a", "topic": "t"}, {"id": "b", "topic": "t", "title": "Still down"}, 300, False),
        ({}, {"priority": "urgent"}, 1, True),
        ({"value": 0.8}, {"value": 0.99}, 40, False),
        ({"value": 0.8}, {"value": 1.0}, 40, True),
        ({"private_title": "Asha wrote"}, {"private_title": "Ravi wrote"}, 40, True),
        ({"private_title": "Asha wrote"}, {"private_title": "Asha wrote"}, 40, False),
    ],
)
def test_what_belongs_to_an_episode(engine, first, second, minutes, interrupts):
    assert engine.offer(alert(**first), now=at()).card
    assert (engine.offer(alert(**second), now=at(minutes)).card is not None) == interrupts


@pytest.mark.parametrize(("tap", "days"), [("useful", [0, 2, 6, 14, 22]), ("dismiss", [0])])
def test_reminders_come_ever_more_seldom_unless_it_was_dismissed(engine, tap, days):
    shown = []
    for hours in range(0, 23 * 24, 4):
        if card := engine.offer(alert(value=0.96), now=at(hours=hours)).card:
            engine.tap(card.id, tap, now=at(hours=hours))
            shown.append(hours / 24)
    assert shown == days


def test_resolving_ends_the_card_and_a_flap_reopens_it_without_a_sound(engine, heard):
    card = engine.offer(alert(source="kuma"), now=at()).card
    assert engine.resolve("NAS is down", now=at(1)) is False
    assert [engine.resolve("NAS is down", source="kuma", now=at(2)) for _ in range(2)] == [True, False]
    assert (engine.pending(), engine.review.cards()[0].over) == ([], True)
    assert engine.offer(alert(source="kuma"), now=at(61)).state == "repeat"
    assert [(event.name, event.data["card_id"]) for event in heard] == [
        ("card_over", card.id),
        ("card_updated", card.id),
    ]
    engine.resolve("nas is down", source="kuma", now=at(62))
    assert engine.offer(alert(source="kuma"), now=at(122)).card


def test_resolving_withdraws_what_is_held_or_scheduled(engine):
    held = engine.offer(alert(topic="t", value=0.2), now=at())
    scheduled = engine.offer(alert(topic="t", deliver_at=at(hours=2)), now=at())
    assert (held.state, scheduled.state, engine.resolve("t", now=at(5))) == ("held", "scheduled", True)
    assert {engine.decision(each.candidate_id).state for each in (held, scheduled)} == {"withdrawn"}
    assert (engine.tick(now=at(hours=10)), engine.budget(now=at(hours=10)).tokens) == ([], 3)


def test_a_card_that_is_resolved_before_a_host_has_it_gives_its_token_back_once(engine):
    engine.offer(alert("First"), now=at())
    engine.offer(alert(kind="OTHER"), now=at(1))
    engine.offer(alert("Slight", value=0.1), now=at(30))  # which lets the held one win
    unseen = engine.review.cards()[1].card
    engine.resolve("nas is down", now=at(31))
    assert (engine.budget(now=at(31)).tokens, engine.tick(now=at(31))) == (2, [])
    assert engine.tap(unseen.id, "useful", now=at(32)).tokens == 2


def test_a_resolved_card_runs_nothing(engine):
    ran = []
    engine.on_action("REBOOT_NAS", ran.append)
    card = engine.offer(alert(action=aura.Action("REBOOT_NAS")), now=at()).card
    engine.resolve("nas is down", now=at(seconds=5))
    assert (engine.tap(card.id, "confirm", now=at(seconds=9)).outcome, ran) == ("failed", [])


def test_a_card_that_was_not_delivered_does_not_silence_its_topic(engine):
    engine.delivery_failed(engine.offer(alert(), now=at()).card.id, now=at(1))
    assert engine.offer(alert(), now=at(2)).card


def test_a_storm_is_one_card_until_it_pauses_or_grows_worse(engine, heard):
    def down(host, minutes, **fields):
        return engine.offer(alert(f"host-{host} is down", group="rack", **fields), now=at(minutes))

    card = down(0, 0).card
    assert {(down(host, 29 * host).state, len(engine.review.cards())) for host in range(1, 12)} == {("shown", 1)}
    storm = heard[-1].data
    assert (storm["card_id"], storm["count"], storm["tokens"]) == (card.id, 12, 2)
    assert storm["body"].splitlines() == [*(f"host-{host} is down" for host in range(1, 8)), "And 4 more."]
    engine.resolve("host-11 is down", now=at(320))
    assert heard[-1].data["body"].endswith("1 of 12 resolved.")
    assert down(12, 321, priority="urgent").card
    assert down(13, 352).card


def test_a_card_that_asks_says_what_confirm_will_do(engine):
    from aura import views

    for hours, label, words in ((0, None, "Reboot nas"), (1, "Restart it now", "Restart it now")):
        card = engine.offer(alert(topic=words, action=aura.Action("REBOOT_NAS", label=label)), now=at(hours=hours)).card
        drawer = views.drawer_of(engine.trace(card.id))
        assert (card.confirm_label, drawer.confirm_label, drawer.choices[0].note) == (words, words, words)


@pytest.mark.parametrize(
    "fields", [{"url": "javascript:alert(1)"}, {"url": "nas"}, {"topic": " "}, {"tags": ["a"] * 17}]
)
def test_bad_fields_are_refused_by_name(engine, fields):
    with pytest.raises(aura.InputError, match=next(iter(fields))):
        engine.offer(alert(**fields), now=at())
