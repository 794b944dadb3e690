"""No replay and no `--tz` changes a store that is in use."""

import shutil
from datetime import timedelta
from pathlib import Path

import pytest

import aura
from support import ZONE, at, cards, idea, opened

PAYMENT = {"type": "transaction", "ts": at().isoformat(), "amount": 5, "currency": "INR", "direction": "debit"}
NEXT_YEAR = {"type": "device", "ts": at(days=400).isoformat(), "event": "lock"}


@pytest.fixture
def refused(run, home, events_file):
    """Checks that every kind of replay leaves the store's file as it is."""

    def refused():
        opened(home).close()  # which brings it to the latest format
        before, path = (home / "memory.sqlite").read_bytes(), events_file(NEXT_YEAR)
        for args in (["replay", path], ["replay", path, "--set", "retention.transactions=7", "--tz", "UTC"], ["demo"]):
            shown = run("--home", home, *args, code=2)
            assert ("aura import" in shown.err, shown.out) == (True, "")
        assert (home / "memory.sqlite").read_bytes() == before

    return refused


@pytest.mark.parametrize("after_a_replay", [False, True])
@pytest.mark.parametrize("how", ["offer", "import", "session"])
def test_a_live_store_is_refused(in_home, home, events_file, proposal, refused, how, after_a_replay):
    if after_a_replay:
        in_home("replay", events_file(proposal()))
    if how == "offer":
        in_home("offer", "REMINDER", "Pay rent", "--value", 1, "--deliver-at", "2099-01-01T09:00")
    elif how == "import":
        in_home("import", events_file(PAYMENT), "--now", at(1).isoformat())
    else:
        with opened(home) as engine, engine.session():
            pass
    refused()


def test_a_store_of_the_first_release_counts_as_live(home, refused):
    home.mkdir()
    shutil.copy(Path(__file__).parents[1] / "data" / "stores" / "format-7.sqlite", home / "memory.sqlite")
    refused()


def test_settings_and_looking_leave_a_store_open_to_replays(in_home, events_file, proposal):
    for time in ("09:00", "12:00", "15:00"):
        for key, value in [("ceiling", 4), ("quiet_hours", "01:00-02:00"), ("closure.e_max", time[:2])]:
            in_home("config", key, value)
        assert len(cards(in_home("replay", events_file(proposal(time)), "--json").values)) == 1
        for look in ("traces", "why last", "why-not", "report", "memory list", "audit verify", "audit roots", "export"):
            in_home(*look.split())


def test_a_replay_stops_once_a_host_has_written_to_its_store(home):
    with opened(home, simulated=True) as replaying, opened(home) as live:
        replaying._client.begin_replay(None)
        replaying.offer(idea(), now=at())
        reminder = live.offer(idea("REMINDER", deliver_at=at(60)), now=at(1))
        with pytest.raises(aura.InputError, match="more than settings and replays"):
            replaying.tick(now=at(days=400))
        assert live.decision(reminder.candidate_id).state == reminder.state


def test_a_killed_replay_leaves_no_setting_behind(in_home, home, spawn, events_file, proposal):
    in_home("config", "window_min", 30)
    before = in_home("config", "--json").value
    path = events_file(*(proposal() | {"ts": at(hours=hour).isoformat(), "topic": str(hour)} for hour in range(3000)))
    changes = ["ceiling=5", "window_min=0", "retention.transactions=7", "shadow=false"]
    replay = spawn("--home", home, "replay", path, "--json", *(f"--set={change}" for change in changes))
    assert replay.stdout.readline()
    replay.kill()
    assert replay.wait() != 0
    assert in_home("config", "--json").value == before
    in_home("audit", "verify")


@pytest.mark.parametrize("args", ["status", "import", "offer A b", "config ceiling 2", "tick", "snooze 1h", "replay"])
def test_tz_changes_no_existing_stores_zone(run, in_home, home, events_file, args):
    in_home("config", "quiet_hours", "22:00-07:00")
    more = {"import": [events_file(PAYMENT)], "replay": [events_file(PAYMENT)], "offer A b": ["--value", 1]}
    run("--home", home, "--tz", "America/New_York", *args.split(), *more.get(args, []))
    assert run("--home", home, "config", "tz").out == f"{ZONE}\n"


def test_tz_reads_the_times_given_and_quiet_hours_keep_the_stores_zone(run, in_home, home):
    in_home("config", "quiet_hours", "22:00-07:00")
    offer = ["offer", "A", "b", "--value", 1, "--now", "2026-05-06T17:30", "--json"]  # 03:00 in the store's zone
    shown = run("--home", home, "--tz", "America/New_York", *offer)
    assert (shown.value["card"], shown.value["reason_code"]) == (None, "dnd")
    assert f"keeps its time zone, {ZONE}" in shown.err
    assert "config tz America/New_York" in shown.err


@pytest.mark.parametrize(
    ("kept", "given", "differ"),
    [("Etc/UTC", "UTC", False), ("Asia/Kolkata", "+05:30", False), ("Europe/London", "UTC", True)],
)
def test_only_a_zone_with_other_clocks_is_said_to_differ(run, home, kept, given, differ):
    run("--home", home, "--tz", kept, "status")
    assert ("keeps its time zone" in run("--home", home, "--tz", given, "offer", "A", "b").err) == differ


def test_config_changes_the_zone_and_says_so(run, home, engine):
    assert "now go by Europe/Paris" in run("--home", home, "config", "tz", "Europe/Paris").err
    assert "unknown time zone" in run("--home", home, "config", "tz", "Mars/Olympus", code=2).err
    with opened(home) as again:
        assert at().astimezone(again.tz).utcoffset() == timedelta(hours=2)
