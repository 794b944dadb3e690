"""The reference days, end to end, on a machine in another zone."""

import os
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

import pytest

from aura._views.drawer import TITLES
from support import cards

EXPORTS = sorted((Path(__file__).parent.parent / "data" / "exports").glob("[!.]*"))


def path_of(name):
    return files("aura") / "demo" / f"{name}.jsonl"


@pytest.fixture(autouse=True)
def machine_in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def story(lines):
    """Each card, tap and action as (time, what, tokens)."""
    return [
        (line["ts"][5:16], "+".join(line.get("kinds", ())) or line.get("action") or line["outcome"], line.get("tokens"))
        for line in lines
        if line["event"] in ("card", "tap", "action")
    ]


def test_the_morning_brief(run):
    lines = run("replay", path_of("morning-brief"), "--json").values
    assert story(lines) == [
        ("05-07T07:00", "SLEEP_GLANCE", 3),
        ("05-07T07:45", "SHOW_BRIEF", 1),
        ("05-07T07:45", "useful", 2),
        ("05-07T08:00", "LEAVE_BY_ALERT", 2),
    ]
    glance, brief, alert = cards(lines)
    assert glance["surface"] == "SILENT"
    assert (brief["data"]["sleep_min"], brief["data"]["actionable"]) == (312, 1)
    assert brief["data"]["leave_by"].startswith("2026-05-07T08:15:00")
    assert "DSA Quiz" in brief["title"] + brief["body"]
    assert alert["trace_id"] == brief["trace_id"]
    assert (lines[-1]["event"], lines[-1]["cards"], lines[-1]["tokens"]) == ("summary", 3, 2)


def test_the_quiet_group_chat(run, home):
    lines = run("--home", home, "replay", path_of("quiet-group-chat"), "--json").values
    assert [step[1:] for step in story(lines)] == [
        ("PARCEL_ARRIVED", 2),
        ("MUTE_GROUP_30", 2),
        ("confirm", 2),
        ("confirmed", None),
        ("BATCH_DIGEST", 2),
        ("useful", 3),
    ]
    _, mute, digest = cards(lines)
    messages = [e for e in run("read", path_of("quiet-group-chat")).values if e["type"] == "notification"]
    assert mute["ts"][:19] == messages[19]["ts"][:19]
    assert mute["confirm_required"]
    assert (digest["surface"], digest["data"]["actionable"], digest["data"]["social"]) == ("SILENT", 3, 44)
    trace = run("--home", home, "why", mute["card_id"], "--json").value
    assert (trace["outcome"], trace["tap_lat_ms"]) == ("confirmed", 8420)


def test_the_spend_mirror(run):
    lines = run("replay", path_of("spend-mirror"), "--json").values
    assert story(lines) == [("05-09T20:00", "SURFACE_ANOMALY+PROJECT_BALANCE", 2), ("05-09T20:00", "useful", 3)]
    [card] = cards(lines)
    assert Decimal(card["data"]["spent"]) == 37000
    assert "2026-05-09" < card["data"]["hits_zero"] <= "2026-05-31"


def test_two_processes_print_the_same_bytes(spawn):
    flows = [path_of(name) for name in ("morning-brief", "quiet-group-chat", "spend-mirror")]
    runs = [spawn("replay", *flows, "--json", env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"]
    first, second = (process.communicate()[0] for process in runs)
    assert first == second
    assert b"MUTE_GROUP_30" in first


def test_exports_as_phones_save_them(run, home):
    lines = run("--home", home, "--tz", "Asia/Kolkata", "replay", *EXPORTS, "--json").values
    briefs = {card["ts"][:10]: card for card in cards(lines, "SHOW_BRIEF")}
    assert len(briefs) > 1
    assert [day for day, brief in briefs.items() if brief["data"]["conflicts"]] == ["2026-05-07"]
    [digest] = cards(lines, "BATCH_DIGEST")
    assert digest["data"]["actionable"] == 3
    [spending] = cards(lines, "SURFACE_ANOMALY")
    assert spending["ts"].startswith("2026-05-09T20:00")
    traces = {trace["trace_id"] for trace in run("--home", home, "traces", "--json").values}
    assert {card["trace_id"] for card in cards(lines)} <= traces


def test_exports_need_no_options(run):
    shown = run("replay", *EXPORTS, "--why")
    assert all(kind in shown.out for kind in ("SHOW_BRIEF", "BATCH_DIGEST", "SURFACE_ANOMALY"))
    assert all(path.name in shown.err for path in EXPORTS)
    assert "Asia/Kolkata" in shown.err


@pytest.mark.parametrize("columns", [80, 50])
def test_the_demo_shows_cards_dots_and_drawers_within_the_width(run, columns):
    shown = run("demo", "--why", columns=columns)
    assert all(kind in shown.out for kind in ("SHOW_BRIEF", "MUTE_GROUP_30", "SURFACE_ANOMALY+PROJECT_BALANCE"))
    assert "●○○" in shown.out
    assert [line.strip() for line in shown.out.splitlines() if line.strip() in TITLES] == [*TITLES] * (5 + 6)
    assert max(map(len, shown.out.splitlines())) <= columns
    assert "aura tap" not in shown.out  # its stores are gone
    assert shown.err == ""


def test_the_demo_is_one_screen_that_agrees_with_a_replay(run):
    shown = run("demo")
    assert len(shown.out.splitlines()) <= 30
    assert max(map(len, shown.out.splitlines())) <= 80
    lines = run("demo", "noisy-day", "--json").values
    assert story(lines) == [
        ("05-11T07:45", "SHOW_BRIEF", 2),
        ("05-11T11:20", "HOST_DOWN", 1),
        ("05-11T16:40", "NEEDS_YOU", 0),
        ("05-11T18:00", "HELD_DIGEST", 0),
        ("05-11T23:40", "LEAK", 0),
    ]
    assert all(card["title"] in shown.out for card in cards(lines))
    told = ("176 things came in, and Aura rang 4 times", "A storm: 40 alerts", "though no token was left", "demo --why")
    assert [words for words in told if words not in shown.words] == []
    assert shown.err == ""


def test_the_demos_screen_fits_a_narrow_ascii_terminal_in_any_zone(run):
    shown = run("demo", "--tz", "America/New_York", columns=40, charset="ascii").out
    assert max(map(len, shown.splitlines())) <= 40
    assert shown.count("?") == 1  # the message's own
    assert "07:45  | Design review" in shown


def test_the_demo_keeps_every_sample_day_behind_its_screen(run, home):
    assert "Aura rang 4 times" in run("demo", "--home", home).words
    chosen = {trace["chosen"] for trace in run("traces", "--home", home, "--json").values}
    assert {"SHOW_BRIEF", "MUTE_GROUP_30", "LEAK"} <= chosen


def test_a_sample_day_by_name(run):
    assert run("demo", "spend-mirror", "--json").out == run("replay", path_of("spend-mirror"), "--json").out
    assert "noisy-day" in run("demo", "nope", code=2).err


def test_the_demo_as_json_is_the_three_replays(run):
    names = ("morning-brief", "quiet-group-chat", "spend-mirror")
    assert run("demo", "--json").out == "".join(run("--json", "replay", path_of(name)).out for name in names)


def test_the_demo_can_be_kept(run, home):
    lines = run("demo", "--home", home, "--json").values
    assert [line["event"] for line in lines].count("summary") == 1
    for card in cards(lines):
        assert run("why", card["card_id"], "--home", home, "--json").value["trace_id"] == card["trace_id"]
    assert run("audit", "verify", "--home", home, "--json").value["traces"] >= 6
