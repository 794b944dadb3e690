"""The spending cards, through replays."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

import aura
from support import KEY, ZONE, cards, flow, replay

BOTH = ["SURFACE_ANOMALY", "PROJECT_BALANCE"]
FIRST = date(2026, 4, 1)
LAYOUTS = [
    "INR {amount:,.2f} debited\nA/c no. XX7781\n{day:%d-%m-%y}, 10:14:08\nUPI/P2M/{ref}/{shop}\nNot you? Call us",
    "Dear UPI user A/C X7781 debited by {amount:.1f} on date {day:%d%b%y} trf to {shop} Refno {ref}. -SBI",
    "Acct XX781 debited for Rs {amount:.2f} on {day:%d-%b-%y}; {shop} credited. UPI:{ref}.",
    "Rs.{amount:,.2f} spent via Debit Card XX5517 at {shop} on {day:%d/%m/%Y}.",
]
SHOPS = ["FERN GROCERS", "BLUE DOOR CAFE", "ZIPLANE CABS", "KITE APPAREL"]


def stamp(day, clock="12:00"):
    return f"{FIRST + timedelta(days=day)}T{clock}"


def paid(day, amount, payee="Fern Grocers", clock="12:00", **fields):
    row = {"amount": str(amount), "currency": "INR", "direction": "debit", "payee": payee, "account_last4": "7781"}
    return {"type": "transaction", "ts": stamp(day, clock), **row, **fields}


def usual(first, last, **fields):
    """About 1,000 a day."""
    return [paid(day, random.Random(day).randint(800, 1200), **fields) for day in range(first, last)]


def spree(first, days=3, amount=3600, **fields):
    return [paid(day, amount, "Kite Apparel", **fields) for day in range(first, first + days)]


def balance(day, amount, account="7781"):
    text = f"Available Bal in A/c XX{account} is INR {amount}"
    return {"type": "sms", "ts": stamp(day, "18:00"), "sender": "AD-MYBANK", "text": text}


def quiet(start, end):
    return [{"type": "device", "ts": ts, "event": name} for ts, name in ((start, "dnd_on"), (end, "dnd_off"))]


def run(events, tz=ZONE):
    with aura.Engine.temporary(tz=tz, agents=["finance"], simulated=True) as engine:
        return replay(events, engine=engine)


def told(events):
    return [((date.fromisoformat(card["ts"][:10]) - FIRST).days, card["kinds"]) for card in cards(run(events))]


def test_the_reference_spree():
    card, tap, summary = replay(flow("spend-mirror"))
    assert (card["ts"][:19], card["kinds"], card["tokens"]) == ("2026-05-09T20:00:00", BOTH, 2)
    wanted = {"spent": "37000.00", "debits": 14, "balance": "48000.00", "hits_zero": "2026-05-13"}
    assert card["data"].items() >= wanted.items()
    assert card["data"]["categories"] == {"food": 8, "shopping": 3, "groceries": 2, "transport": 1}
    assert card["title"].startswith("₹37,000 spent in 3 days")
    assert "₹48,000" in card["body"]
    assert "13 May" in card["body"]
    assert (tap["action"], tap["tokens"], summary["cards"]) == ("useful", 3, 1)


def test_the_reference_spree_without_its_mails():
    (card,) = cards(run([row for row in flow("spend-mirror") if row["type"] != "email"]))
    assert (card["ts"][:16], card["kinds"], card["data"]["spent"]) == ("2026-05-09T20:00", BOTH, "36580.00")


@pytest.mark.parametrize(
    ("tz", "last_day", "scale", "layout"),
    [
        ("America/New_York", date(2026, 3, 8), "0.1", 0),  # an hour is skipped
        ("Europe/London", date(2026, 10, 25), "7", 1),  # an hour is repeated
        ("America/Santiago", date(2026, 9, 6), "2.5", 2),  # there is no midnight
        ("Asia/Kathmandu", date(2027, 1, 1), "1", 3),
        ("Pacific/Auckland", date(2028, 2, 29), "40", 0),
    ],
)
def test_another_spree(tz, last_day, scale, layout):
    events, scale = flow("spend-mirror"), Decimal(scale)
    for n, row in enumerate(events):
        ts = datetime.fromisoformat(row["ts"][:19]) + (last_day - date(2026, 5, 9))
        row["ts"], text = ts.isoformat(), row.get("text", "")
        if text.startswith("Sent"):
            amount = Decimal(text.split()[1][3:]) * scale
            shop = "KITE APPAREL" if "AMAZON" in text else SHOPS[n % 3]
            row["text"] = LAYOUTS[layout].format(amount=amount, day=ts, shop=shop, ref=612000000000 + n)
        elif text.startswith("Credited"):
            row["text"] = f"A/c XX7781 credited with Rs {85000 * scale:.2f} by NEFT. Avl Bal Rs {85000 * scale:.2f}"
        elif row["type"] == "email":
            shop, amount = ("kite", 1932) if "amazon" in row["sender"] else ("tiffinbox", 420)
            row |= {"sender": f"orders@{shop}.example", "subject": "Receipt", "text": f"Total: ₹{amount * scale:.2f}"}
    card, tap, _ = run(events, tz)
    assert (card["ts"][:16], card["kinds"], card["tokens"], tap["tokens"]) == (f"{last_day}T20:00", BOTH, 2, 3)
    assert (Decimal(card["data"]["spent"]), card["data"]["debits"]) == (37000 * scale, 14)
    assert card["data"]["hits_zero"] == str(last_day + timedelta(days=4))


def test_reopening_between_events_changes_nothing(home):
    signals = [row for row in flow("spend-mirror") if row["type"] in ("sms", "email") and row["ts"] > "2026-04-20"]
    steps = {datetime.fromisoformat(row["ts"]): row for row in signals}
    seen, now, end = [], min(steps), max(steps) + timedelta(days=3)
    while now < end:
        with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["finance"]) as engine:
            engine.ingest(steps.pop(now, []), now=now)
            seen += [(card.ts, card.title, card.body, card.data) for card in engine.tick(now=now)]
            now = min(*steps, engine.next_deadline() or end, end)
    (card,) = cards(run(signals))
    assert seen == [(datetime.fromisoformat(card["ts"]), card["title"], card["body"], card["data"])]


def test_history_in_any_order_and_one_late_tick_give_the_same_card():
    signals = [row for row in flow("spend-mirror") if row["type"] in ("sms", "email")]
    random.Random(1).shuffle(signals)
    now = datetime.fromisoformat("2026-05-09T22:40+05:30")
    with aura.Engine.temporary(tz=ZONE, agents=["finance"]) as engine:
        for start in range(0, len(signals), 9):
            engine.ingest(signals[start : start + 9], now=now)
        assert engine.tick(now=now.replace(hour=19)) == []
        (card,) = engine.tick(now=now)
        assert (card.data["spent"], card.data["balance"]) == ("37000.00", "48000.00")
        rows = engine.audit.verify().rows
        assert engine.tick(now=now + timedelta(minutes=1)) == []
        assert engine.audit.verify().rows == rows


@pytest.mark.parametrize(
    "events",
    [
        usual(0, 60),
        usual(0, 30) + spree(30, amount=2700),
        usual(0, 13) + spree(13),
        usual(0, 5) + usual(60, 65) + spree(65),
        usual(0, 60) + [paid(day, 15000, f"Shop {day}") for day in range(2, 60, 7)],
        usual(0, 70) + [paid(day, 20000, "Leela Pinto") for day in (3, 33, 64)],
        [*usual(0, 30), paid(29, 40000, "CRED Club")],
        usual(0, 30) + spree(27, currency="JPY"),
        usual(0, 30) + spree(27, direction="credit"),
    ],
    ids=["usual", "under 3 times", "13 days", "a gap", "not rare", "rent", "card bill", "other currency", "income"],
)
def test_no_anomaly(events):
    assert told(events) == []


def test_with_no_balance_the_anomaly_comes_alone():
    (card,) = cards(run(usual(0, 14) + spree(14)))
    assert (card["kinds"], card["data"]["spent"], card["data"]["hits_zero"]) == (BOTH[:1], "10800.00", None)


def test_two_replays_are_the_same_to_the_last_id():
    events = [*usual(0, 14), balance(13, 15000), *spree(14)]
    lines = run(events)
    assert cards(lines)[0]["kinds"] == BOTH
    assert run(events) == lines


def test_one_card_for_each_episode():
    events = usual(0, 30) + spree(30, days=6) + usual(36, 65) + spree(65, amount=9000) + usual(68, 72)
    assert told(events) == [(32, BOTH[:1]), (66, BOTH[:1])]  # day 65 alone is no more than the first spree


@pytest.mark.parametrize(("amount", "kinds"), [(40000, BOTH), (400000, BOTH[:1])])
def test_the_projection_joins_only_if_zero_is_this_month(amount, kinds):
    assert told([*usual(0, 30), balance(29, amount), *spree(30, days=4)]) == [(32, kinds)]


def test_one_large_purchase_is_not_a_pace():
    assert told([*usual(0, 33), balance(29, 90000), paid(32, 50000, "Voltbay")]) == [(32, BOTH[:1])]


def test_a_lone_projection_comes_once_until_the_balance_recovers():
    steady = [paid(day, 1000) for day in range(45)]
    lines = run([*steady, balance(9, 12500), balance(24, 20500)])
    assert [(card["ts"][:10], card["kinds"], card["data"]["hits_zero"]) for card in cards(lines)] == [
        ("2026-04-18", BOTH[1:], "2026-04-23"),
        ("2026-05-11", BOTH[1:], "2026-05-16"),
    ]
    assert cards(lines)[0]["data"]["spent"] == "3000.00"


def test_a_salary_that_is_about_to_come_is_no_shortfall():
    salary = [paid(day, 31000, "Quillforge", direction="credit") for day in (0, 30)]
    events = [*usual(0, 59), balance(58, 4000)]
    assert told(events) == [(58, BOTH[1:])]
    assert told(events + salary) == []


def test_each_account_has_its_own_balance():
    events = [*usual(0, 12), *usual(0, 12, account_last4="2020", clock="15:00"), balance(10, 900000)]
    (card,) = cards(run([*events, balance(10, 3000, account="2020")]))
    assert card["data"]["balance"] == "3000.00"
    assert "2020" in card["body"]


@pytest.mark.parametrize("tail", ["Credit Card XX4681 at KITE. Avl Limit: INR 900", "wallet at KITE. Balance: Rs 900"])
def test_a_limit_or_a_wallet_is_no_balance(tail):
    alerts = [
        {"type": "sms", "ts": stamp(day), "sender": "", "text": f"Rs 700 spent using {tail}"} for day in range(20)
    ]
    assert told(alerts) == []
    assert told([*alerts, *spree(20)])[0][1] == BOTH[:1]


def test_a_card_that_was_held_all_evening_comes_the_next():
    events = usual(0, 30) + spree(30, days=5) + quiet(stamp(32, "19:00"), stamp(33, "07:00"))
    assert [card["ts"][:16] for card in cards(run(events))] == [stamp(33, "20:00")]


def test_a_held_projection_is_withdrawn_when_money_comes_in():
    events = [*usual(0, 10), balance(9, 2000), *quiet(stamp(9, "19:00"), stamp(9, "22:00"))]
    assert told(events) == [(9, BOTH[1:])]
    assert told([*events, paid(9, 50000, "Quillforge", "21:00", direction="credit")]) == []


def test_a_spree_made_after_the_review_is_told_the_next_evening():
    events = usual(0, 30, clock="22:00") + spree(30, clock="22:00") + usual(33, 38, clock="22:00")
    (card,) = cards(run(events))
    assert (card["ts"][:16], card["data"]["spent"]) == (stamp(33, "20:00"), "10800.00")
    assert card["title"].startswith("₹10,800 spent in the 3 days to yesterday")
    assert told([*events, paid(33, 3600, "Kite Apparel", direction="credit")]) == []


def test_a_spree_that_was_told_is_not_told_again_for_a_late_payment():
    assert told([*usual(0, 30), *spree(30), paid(32, 900, clock="22:00"), *usual(33, 38)]) == [(32, BOTH[:1])]


@pytest.mark.parametrize(("amount", "days"), [(15, []), (400, [100])])
def test_where_there_are_only_bills_a_purchase_of_their_size_is_not_rare(amount, days):
    bills = [
        paid(day + shift, fee, name, currency="USD")
        for day in (0, 30, 61, 91)
        for shift, fee, name in ((2, 20, "Tern Cloud"), (17, 12, "Osprey News"))
    ]
    events = [*usual(0, 110), *bills, paid(100, amount, "Voltbay", currency="USD")]
    assert [day for day, _ in told(events) if day > 90] == days


def test_an_account_that_is_kept_empty_does_not_hide_the_one_that_a_spree_drains():
    spare = [paid(day, 10, "Ziplane", account_last4="2020", balance="0") for day in (1, 9, 20)]
    for amount, kinds, left in ((40000, BOTH, "29200.00"), (400000, BOTH[:1], None)):
        card = cards(run([*usual(0, 30), *spare, balance(29, amount), *spree(30)]))[-1]
        assert (card["kinds"], card["data"]["balance"]) == (kinds, left)


def test_the_weekly_shop_is_no_bill_that_jumped():
    shops = [paid(day, random.Random(day).randint(2500, 4500)) for day in range(0, 120, 7)]
    events = [*shops, *(paid(day, 300, "Blue Door Cafe") for day in range(1, 120, 11))]
    assert told(events) == []
    assert told([*events, paid(121, 9000, "Voltbay")]) == [(121, BOTH[:1])]
