"""A wrong clock loses nothing, and a command that reads only reads."""

from datetime import UTC, datetime, timedelta

import pytest

import aura
from support import ZONE, at, idea, opened, query, tick_daily

PAYMENT = {"type": "transaction", "ts": at().isoformat(), "amount": 5, "currency": "INR", "direction": "debit"}
REMINDER = ("offer", "REMINDER", "Pay rent", "--value", 1, "--id", "rent", "--deliver-at", at(hours=5).isoformat())


def now(*minutes, **span):
    return "--now", at(*minutes, **span).isoformat()


def tables(home):
    """All but the audit log, which records reads too."""
    columns = """SELECT own.name, group_concat('quote("' || columns.name || '")', ' || ')
                 FROM sqlite_schema own, pragma_table_info(own.name) columns
                 WHERE own.type = 'table' AND own.name NOT IN ('audit_log', 'sqlite_sequence') GROUP BY own.name"""
    rows = " UNION ALL ".join(f"SELECT '{name}', {row} FROM {name}" for name, row in query(home, columns))
    return sorted(query(home, rows))


@pytest.mark.parametrize("has_decided", [False, True])
@pytest.mark.parametrize("wrong", ["2027-05-07", "2027-05-08", "2062-05-07", "2025-05-07"])
def test_an_offer_in_the_wrong_year_erases_nothing(in_home, events_file, wrong, has_decided):
    in_home("import", events_file(PAYMENT), *now())
    in_home("config", "retention.transactions", 90)
    if has_decided:
        in_home("offer", "NOTE", "Before", *now(1))
    nodes, traces = in_home("memory", "list", "--json").values, in_home("traces", "--json").values
    assert "Transaction" in [node["type"] for node in nodes]

    in_home("offer", "NOTE", "Mistyped", "--now", f"{wrong}T12:00")
    in_home("offer", "NOTE", "Mistyped again", "--now", f"{wrong}T13:00")
    for day in (0, 1):
        in_home("tick", *now(60, days=day))
    assert in_home("memory", "list", "--json").values == nodes
    kept = {trace["trace_id"] for trace in in_home("traces", "--json").values}
    assert kept >= {trace["trace_id"] for trace in traces}


@pytest.fixture
def noted(engine):
    """An engine with one trace, of day 0, that retention takes on day 8."""
    engine.configure("retention.traces", 7)
    tick_daily(engine, -8, -1)
    engine.offer(idea(), now=at())
    return engine


@pytest.mark.parametrize("leap_days", [8, 31, 365, 367])
def test_retention_waits_for_seven_midnights_after_a_leap_of_over_a_week(noted, leap_days):
    tick_daily(noted, leap_days, leap_days + 6)
    assert len(noted.traces()) == 1
    noted.tick(now=at(days=leap_days + 7))
    assert noted.traces() == []


def test_a_week_away_delays_no_retention(noted):
    for day in (1, 8):
        noted.tick(now=at(days=day))
    assert noted.traces() == []


def test_short_leaps_that_add_up_are_doubted_too(noted):
    for day in range(5, 400, 5):
        noted.tick(now=at(days=day))
    assert len(noted.traces()) == 1


def test_retention_goes_on_once_a_wrong_clock_is_put_right(noted):
    noted.tick(now=at(days=365))
    tick_daily(noted, 0, 7)
    assert len(noted.traces()) == 1
    noted.tick(now=at(days=8))
    assert noted.traces() == []


def test_purge_trusts_the_clock_at_once(noted, in_home):
    in_home("tick", *now(days=365))
    assert len(noted.traces()) == 1
    in_home("purge", *now(days=365))
    assert noted.traces() == []


def test_a_date_that_the_system_bears_out_counts_as_a_midnight(engine):
    """So that retention also runs for someone who never uses Aura on two days in a row."""
    today = datetime.now(UTC)
    engine.configure("retention.traces", 7)
    engine.offer(idea(surface="SILENT"), now=today - timedelta(days=40))
    for days_ago in range(9, 2, -1):
        engine.tick(now=today - timedelta(days=days_ago))
    assert len(engine.traces()) == 1
    engine.tick()
    assert engine.traces() == []


@pytest.fixture
def in_use(home):
    """A store with a payment, a card that no host has seen, one that is held and one that is scheduled."""
    with opened(home, tz=ZONE, agents=None) as engine:
        engine.ingest(PAYMENT, now=at())
        engine.offer(idea("REMINDER", value=1, id="rent", deliver_at=at(hours=5)), now=at())
        engine.ingest(aura.Proposal(ts=at(40), kind="UNSEEN", title="Parcel", value=1), now=at(40))
        assert engine.offer(idea("HELD", value=0.1, id="held"), now=at(40)).state == "held"
        assert [card.kinds for card in engine.review.outbox(now=at(41))] == [("UNSEEN",)]


@pytest.mark.parametrize("span", [{"minutes": 41}, {"days": 1}, {"days": 400}, {"days": -3}])
def test_no_command_that_reads_at_another_time_changes_anything(in_use, in_home, home, span):
    before, log = tables(home), query(home, "SELECT * FROM audit_log")
    for command in (["status"], ["why-not"], ["what-if", "--set", "ceiling=1"], ["report"], ["energy"]):
        in_home(*command, *now(**span))
        in_home(*command, *now(**span), "--json")
    assert tables(home) == before
    assert [row for row in query(home, "SELECT * FROM audit_log") if row not in log and "read" not in row[2]] == []


def test_no_command_that_reads_by_the_system_clock_changes_anything(in_use, in_home, home):
    before = tables(home)
    commands = "status", "traces", "why last", "why held", "why-not", "report", "config", "export", "energy"
    commands += "energy mode", "energy report", "memory list", "memory search inr", "memory show 1", "memory export"
    for command in (*commands, "memory counters", "audit verify", "audit checkpoint", "plugins list"):
        in_home(*command.split())
    assert tables(home) == before


def test_a_tool_that_only_reads_asks_for_no_tick(in_use, in_home, home):
    before = tables(home)
    in_home("learned")
    in_home("call", "finance.anomaly_flag", input="{}")
    assert tables(home) == before


def test_status_tells_of_another_day_without_moving_to_it(in_home):
    in_home("offer", "BUILD_FAILED", "main is red", "--value", 1, *now())
    told = [in_home("status", *now(days=day), "--json").value for day in (1, 0)]
    assert [(each["as_of"], each["tokens"]) for each in told] == [("2026-05-08", 3), ("2026-05-07", 2)]


@pytest.mark.parametrize(("is_for_a_host", "tokens"), [(False, 2), (True, 1)])
def test_a_card_that_was_only_looked_at_still_gives_its_token_back(in_use, in_home, home, is_for_a_host, tokens):
    assert len(in_home("status", *now(41), "--json").value["pending"]) == 1
    with opened(home) as engine:
        if is_for_a_host:
            assert engine.review.outbox(now=at(42)) == engine.pending(now=at(42))
        assert engine.review.outbox(now=at(hours=4)) == []
        engine.tick(now=at(hours=4))
        assert engine.budget(now=at(hours=4)).tokens == tokens


def test_looking_at_the_roots_seals_no_day_that_has_yet_to_end(engine):
    today = datetime.now(UTC)
    engine.offer(idea(surface="SILENT"), now=today + timedelta(days=2))
    assert engine.audit.roots(now=today + timedelta(days=9)) == engine.audit.roots()
    assert [root for root in engine.audit.roots() if root.date > today.date() + timedelta(days=1)] == []


@pytest.mark.parametrize("slow", [{"days": -3}, {"days": -3, "hours": 5}, {"days": -20_000}])
def test_a_tick_on_a_slow_clock_loses_no_reminder_and_no_token(in_home, slow):
    in_home(*REMINDER, *now())
    assert in_home("tick", *now(**slow), "--json").values == []
    assert in_home("status", *now(1), "--json").value["tokens"] == 2
    assert in_home("tick", *now(1), "--json").values == []
    assert [card["title"] for card in in_home("tick", *now(hours=5), "--json").values] == ["Pay rent"]
    assert in_home("status", *now(hours=5), "--json").value["tokens"] == 2


def test_a_tick_on_a_slow_clock_loses_no_held_or_pending_card(engine):
    shown = engine.offer(idea("SHOWN"), now=at()).card
    assert engine.offer(idea("HELD"), now=at(1)).state == "held"
    assert engine.tick(now=at(days=-3)) == []
    assert [card.id for card in engine.pending(now=at(2))] == [shown.id]
    assert [card.kinds for card in engine.tick(now=at(31))] == [("HELD",)]
    assert engine.budget(now=at(31)).tokens == 1


def test_what_a_fast_clock_scheduled_is_given_up_after_a_week_and_listed(engine, in_home):
    engine.offer(idea("REMINDER", id="rent", deliver_at=at(days=365, hours=5)), now=at(days=365))
    tick_daily(engine, 0, 6)
    assert engine.decision("rent").state == "scheduled"
    engine.tick(now=at(days=7))
    assert [row["candidate_id"] for row in in_home("why-not", *now(days=7), "--json").values] == ["rent"]
    assert engine.budget(now=at(days=7)).tokens == 3
