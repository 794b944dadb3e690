import json

import pytest

import aura
from aura._views.drawer import TITLES
from support import ZONE, cards


@pytest.fixture
def busy_day(events_file, proposal):
    noon = {"type": "clock", "ts": "2026-05-07T12:00:00+05:30"}
    return events_file(*(proposal(f"{9 + n:02}:00", f"KIND_{n}") for n in range(4)), noon)


def test_the_timeline_has_days_cards_taps_silences_and_a_summary(run, events_file, proposal):
    react = {
        "type": "react",
        "ts": "2026-05-07T08:00:00+05:30",
        "to": "BUILD_FAILED",
        "action": "useful",
        "after_s": 60,
    }
    path = events_file(react, proposal(body="since 08:50"), proposal("12:00", "TIP", 0.1))
    card, _, silence, _, _ = run("replay", path, "--json").values
    shown = run("replay", path).words
    assert shown.startswith("Thursday 7 May 2026 09:00 ┃ main is red ┃ since 08:50")
    assert f"{card['trace_id']} · ●●○ 09:01 BUILD_FAILED marked useful · {card['trace_id']} · ●●●" in shown
    assert f"12:00 Silent on TIP: it is not worth interrupting · {silence['trace_id']}" in shown
    assert "18:00 │ 1 thing did not interrupt you │ - main is red" in shown
    assert "2 signals · 2 cards · 1 silence" in shown
    assert "--why" in shown
    assert "--home" in shown
    assert TITLES[0] not in shown


def test_why_prints_each_drawer_with_commands_only_for_a_kept_store(run, in_home, busy_day):
    throwaway, kept = run("replay", busy_day, "--why").out, in_home("replay", busy_day, "--why").out
    assert throwaway.count(TITLES[-1]) == kept.count(TITLES[-1]) == 3
    assert (throwaway.count(" dismiss\n"), kept.count(" dismiss\n")) == (0, 3)


def test_a_throwaway_replay_leaves_nothing_and_needs_no_key(run, busy_day, tmp_path):
    user = tmp_path / "user"
    run(
        "replay",
        busy_day,
        env={"AURA_KEY": None, **dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(user))},
    )
    assert not user.exists()


def test_files_are_merged_by_time_and_may_come_from_standard_input(run, events_file, proposal):
    late = events_file(proposal("15:00", "LATE"))
    shown = run("replay", late, "-", "--json", input=json.dumps(proposal("09:00", "EARLY")))
    assert [card["kinds"] for card in cards(shown.values)] == [["EARLY"], ["LATE"]]
    assert "standard input" in shown.err


def test_a_range_replays_only_that_stretch(run, busy_day):
    shown = run("replay", busy_day, "--json", "--from", "2026-05-07T10:00", "--to", "2026-05-07T12:00")
    assert [card["kinds"] for card in cards(shown.values)] == [["KIND_1"], ["KIND_2"]]


def test_set_changes_the_run(run, busy_day):
    assert len(cards(run("replay", busy_day, "--json").values)) == 3
    assert len(cards(run("replay", busy_day, "--json", "--set", "ceiling=1").values)) == 1


@pytest.mark.parametrize("stored", [{}, {"ceiling": 2}, {"daily_cap": 10}, {"rule.r": "kind=OTHER"}])
def test_set_is_undone_in_a_kept_store(in_home, busy_day, stored):
    for key, value in stored.items():
        in_home("config", key, value)
    before = in_home("config", "--json").value
    changes = ["--set", "ceiling=5", "--set", "daily_cap=4", "--set", "rule.r=days=sun"]
    in_home("replay", busy_day, *changes)
    assert in_home("config", "--json").value == before
    assert "window_min" in in_home("replay", busy_day, *changes, "--set", "window_min=soon", code=2).err
    assert in_home("config", "--json").value == before


def test_undoing_a_set_leaves_the_day_and_the_defaults_as_they_were(in_home, busy_day):
    in_home("replay", busy_day, "--set", "daily_cap=2")
    status = in_home("status", "--json", "--now", "2026-05-07T23:59:59.999").value
    assert (status["as_of"], status["tokens"]) == ("2026-05-07", 1)
    in_home("config", "ceiling", 5)
    assert in_home("config", "daily_cap").out == "10\n"


def test_the_zone_is_the_option_then_the_stores_then_the_files(run, home, busy_day):
    def offset(*options):
        shown = run("replay", busy_day, "--json", *options)
        return cards(shown.values)[0]["ts"][-6:], "time zone" in shown.err

    assert offset() == ("+05:30", True)
    assert offset("--tz", "Asia/Tokyo") == ("+09:00", False)
    run("--home", home, "--tz", "Europe/Paris", "status", "--now", "2026-05-06T12:00")
    assert offset("--home", home) == ("+02:00", False)


def test_unreadable_records_are_named_and_counted_and_the_rest_run(run, events_file, proposal):
    path = events_file(proposal(), *["{broken secret"] * 7, proposal("12:00", "OTHER"))
    shown = run("replay", path, "--json", code=2)
    assert len(cards(shown.values)) == 2
    assert "7 records could not be read" in shown.err
    assert f"{path}, line 2:" in shown.err
    assert "and 2 more" in shown.err
    assert "secret" not in shown.err


def test_a_file_with_no_readable_record_fails_even_if_none_is_an_error(run, events_file, proposal, monkeypatch):
    class Notes:
        name = "notes"

        def recognises(self, path, head):
            return True

        def read(self, path, options):
            yield aura.Unreadable("line 1", "it has no time")
            if path.name == "a.txt":
                yield aura.Device(ts="2026-05-07T09:00:00Z", event="lock")

    monkeypatch.setattr("aura._importer.walk.find_readers", lambda home: [Notes()])
    events = events_file(proposal())
    assert "line 1: it has no time" in run("replay", events, events_file("good", name="a.txt")).err
    assert "main is red" in run("replay", events, events_file("bad", name="b.txt"), code=2).out


def test_a_file_that_cannot_be_read_stops_everything(in_home, home, busy_day, tmp_path):
    shown = in_home("replay", busy_day, tmp_path / "missing.xml", code=2)
    assert "missing.xml" in shown.err
    assert shown.out == ""
    assert not home.exists()


def test_a_failing_agent_is_named_and_counted(run, install, events_file, proposal):
    class Broken:
        manifest = aura.Manifest(name="broken", signals=("device",))

        def observe(self, signals, ctx):
            raise KeyError("secret")

        def propose(self, ctx):
            return []

    install(Broken())
    locks = [{"type": "device", "ts": f"2026-05-07T0{n}:00:00+05:30", "event": "lock"} for n in range(3)]
    shown = run("replay", events_file(*locks, proposal()), code=1)
    [warning] = [line for line in shown.err.splitlines() if "broken agent" in line]
    assert "KeyError" in warning
    assert warning.endswith("(3 times)")
    assert "main is red" in shown.out


def test_read_prints_in_time_order_what_replay_reads_back(run, events_file, proposal):
    path = events_file(proposal("15:00", "LATE", title="₹ देर"), proposal("09:00", "EARLY"))
    shown = run("read", path, env={"AURA_KEY": "not a key"})
    assert [event["kind"] for event in shown.values] == ["EARLY", "LATE"]
    assert "₹ देर" in shown.out
    assert run("replay", "-", "--json", input=shown.out).out == run("replay", path, "--json").out


def test_read_selects_a_half_open_range_in_the_zone(run, busy_day):
    shown = run("read", busy_day, "--tz", ZONE, "--from", "2026-05-07T10:00", "--to", "2026-05-07T12:00")
    assert [event["kind"] for event in shown.values] == ["KIND_1", "KIND_2"]
    assert "before" in run("read", busy_day, "--from", "2026-05-08", "--to", "2026-05-07", code=2).err


def test_read_prints_the_good_records_of_a_faulty_file(run, events_file, proposal):
    shown = run("read", events_file(proposal(), {"type": "telegram", "ts": "2026-05-07T09:00:00Z"}), code=2)
    assert shown.value["kind"] == "BUILD_FAILED"
    assert "line 2" in shown.err


@pytest.mark.parametrize(("order", "day"), [("dmy", "2026-05-07"), ("mdy", "2026-07-05")])
def test_date_order_settles_a_chat(run, events_file, order, day):
    chat = events_file("07/05/2026, 09:00 - Asha: hello", "07/05/2026, 09:01 - Ravi: hi", name="chat.txt")
    assert "--date-order" in run("read", chat, code=2).err
    assert run("read", chat, "--date-order", order).values[0]["ts"].startswith(day)
    assert run("replay", chat, "--date-order", order, "--json").values[-1]["signals"] == 2


def test_an_unknown_field_is_named_once_and_still_ignored(run, events_file, proposal, monkeypatch):
    monkeypatch.setattr("aura._api.signals._warned_of", set())
    slips = [proposal(time, priorty="urgent", **{"Mira's note": 1}) for time in ("09:00", "12:00")]
    shown = run("replay", events_file(*slips), "--json")
    assert shown.err.count("unknown field") == 1
    assert "`priorty`, which is ignored. Did you mean `priority`?" in shown.err
    assert [line["urgent"] for line in shown.values if line["event"] == "card"] == [False, False]
