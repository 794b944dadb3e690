"""traces, why and audit verify."""

import shlex
from datetime import UTC, datetime, timedelta

import pytest
import sqlcipher3

from aura import Action, Fact, Trigger
from aura._views.drawer import TITLES
from support import KEY, ZONE, at, idea


@pytest.fixture
def asking(engine):
    """A card that waits for consent."""
    facts = {"failures": Fact(14, usual=(0, 2)), "branch": "main"}
    trigger = Trigger("ci", {"job": "lint"})
    candidate = idea(id="b1", facts=facts, trigger=trigger, rationale="It blocks others.", action=Action("RERUN"))
    return engine.offer(candidate, now=at()).card


def commands(text):
    return [shlex.split(line[line.index("aura ") :])[1:] for line in text.splitlines() if "aura --home" in line]


def test_the_drawer_has_five_sections_in_order(in_home, asking):
    shown = in_home("why", asking.trace_id)
    assert [line for line in shown.out.splitlines() if line in TITLES] == [
        "Why now",
        "What I saw",
        "What I considered",
        "What I chose and why",
        "What you can do",
    ]
    bar = "Staying silent · scored lower do_nothing · floor +0.30 · keep +0."
    for part in ('"CI". Job: lint.', "Failures 14 usually 0 to 2", "value +0.90", bar, "It blocks others."):
        assert part in shown.words
    assert "template" not in shown.out


def test_why_takes_any_kind_of_id(in_home, engine, asking):
    for wanted in (asking.trace_id, asking.id, "b1", "last"):
        assert in_home("why", wanted, "--json").value == engine.trace(asking.id)
    assert "no trace, card or candidate" in in_home("why", "b2", code=2).err


def test_the_drawers_commands_work_as_printed(run, in_home, engine, asking):
    confirm, dismiss, edit, rule = commands(in_home("why", "last").out)
    run(*edit, "--now", at().isoformat())
    run(*confirm, "--now", at().isoformat())
    assert engine.trace(asking.id)["outcome"] == "confirmed"
    assert commands(in_home("why", "last").out) == [dismiss, edit, rule]
    run(*dismiss, "--now", at().isoformat())
    run(*rule)
    assert in_home("offer", "BUILD_FAILED", "x", "--value", 1, "--json").value["reason_code"] == "user_rule"


def test_a_silence_lists_all_four_choices_and_dims_those_that_do_not_apply(in_home, engine):
    engine.offer(idea(value=0.1), now=at())
    shown = in_home("why", "last", env={"FORCE_COLOR": "1", "TERM": "xterm"}).out
    choices = shown.partition(TITLES[-1])[2]
    dimmed = [f"\x1b[2m{label}" in choices for label in ("Confirm", "Dismiss", "Edit", "Tell me when not to")]
    assert dimmed == [True, True, False, False]
    assert "Edit" in choices
    assert "Tell me when not to" in choices


def test_why_says_how_a_candidate_ended(in_home, engine):
    engine.offer(idea(id="weak", value=0.1))
    assert "weak (BUILD_FAILED) is held: it is not worth interrupting." in in_home("why", "weak").words
    engine.tick(now=datetime.now(UTC) + timedelta(hours=2))
    shown = in_home("why", "weak").words
    assert "expired while it was held because it is not worth interrupting." in shown
    assert TITLES[0] in shown


def test_why_goes_by_the_clock_though_nothing_has_ticked(in_home, engine):
    engine.offer(idea(id="weak", value=0.1), now=datetime.now(UTC) - timedelta(hours=2))
    assert "weak (BUILD_FAILED) expired while it was held" in in_home("why", "weak").words


def test_why_tells_a_scheduled_cards_own_outcome(in_home, engine):
    engine.configure("quiet_hours", "08:00-10:00", now=at())
    engine.offer(idea("NOW", 0.95, expires=at(hours=5)), now=at())
    engine.configure("rule.wait", "kind=LATER", now=at())
    engine.offer(idea("LATER", id="later", deliver_at=at(hours=4)), now=at())
    engine.configure("rule.wait", None, now=at())
    [first] = engine.tick(now=at(hours=2))
    _, second = engine.trace(first.id)["cards"]
    engine.configure("rule.wait", "kind=LATER", now=at(hours=2))
    engine.tick(now=at(hours=4))
    assert (
        "To tell you on Thu 7 May 2026, 13:00: one of your rules stopped it." in in_home("why", second["card_id"]).words
    )
    assert "What I chose and why To tell you. " in in_home("why", first.id).words


def test_traces_lists_the_last_ones_for_people_and_all_as_json(in_home, engine):
    assert "no decision yet" in in_home("traces").out
    assert "no decision yet" in in_home("why", "last", code=2).err
    ids = [engine.offer(idea(f"K{n}"), now=at(hours=2 * n)).trace_id for n in range(22)]
    assert [trace["trace_id"] for trace in in_home("traces", "--json").values] == ids
    assert [trace["trace_id"] for trace in in_home("traces", "--json", "--limit", 2).values] == ids[-2:]
    assert in_home("traces", "--json", "--limit", 0).out == ""
    shown = in_home("traces").words
    assert [word for word in shown.split() if word.startswith("tr_")] == ids[-20:]
    assert "today's budget is spent" in shown
    assert "--limit" in shown
    assert "--limit" not in in_home("traces", "--limit", 10**30).out


@pytest.mark.parametrize(
    "command",
    [
        *("traces", "why last", "tap cd_1 useful", "export", "purge", "backup copy", "key rotate", "wipe --yes"),
        *("audit verify", "audit checkpoint", "audit roots", "audit prove tr_1"),
        *("memory list", "memory show 1", "memory export", "memory counters", "memory delete 1 --yes"),
    ],
)
def test_looking_makes_no_store_and_no_key(in_home, home, command):
    assert "there is no store" in in_home(*command.split(), code=2, env={"AURA_KEY": None}).err
    assert not home.exists()


def test_looking_in_another_zone_does_not_move_the_store(run, home, asking):
    assert "12:30" in run("traces", "--home", home, "--tz", "Asia/Tokyo").out
    assert run("status", "--home", home, "--json").value["tz"] == ZONE


def test_verify_passes_and_then_names_an_altered_trace(in_home, engine, home, asking):
    assert "intact" in in_home("audit", "verify").out
    engine.close()
    store = sqlcipher3.connect(home / "memory.sqlite")
    store.execute(f"PRAGMA key = \"x'{KEY.hex()}'\"")
    store.execute("UPDATE traces SET outcome = 'dismissed'")
    store.commit()
    store.close()
    result = in_home("audit", "--json", "verify", code=1).value
    assert not result["ok"]
    assert result["problem"] in in_home("audit", "verify", code=1).words


def test_a_wrong_key_is_an_error_and_not_a_failed_check(in_home, asking):
    assert "key" in in_home("audit", "verify", code=2, env={"AURA_KEY": "ab" * 32}).err
