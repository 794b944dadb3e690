import json
import os
import re
import sys
from pathlib import Path

import pytest

import aura
from aura._importer import history
from support import KEY, ZONE, at, cards, flow, query, replay

EXPORTS = Path(__file__).parent.parent / "data" / "exports"
NOW = ("--now", "2026-05-20T12:00")


def message(serial, **fields):
    event = {"type": "notification", "ts": at(serial).isoformat(), "id": f"m{serial}", "app": "chat", "sender": "Asha"}
    return event | {"text": f"message {serial}"} | fields


def contents(home):
    tables = [name for (name,) in query(home, "SELECT name FROM sqlite_schema WHERE type = 'table'")]
    counts = " UNION ALL ".join(f"SELECT '{name}', count(*) FROM {name}" for name in tables)
    return query(home, f"{counts} UNION ALL SELECT key, value_json FROM agent_state")


class Recorder:
    manifest = aura.Manifest(name="recorder", signals=("notification", "calendar"))

    def __init__(self, fault=lambda signal: None):
        self.fault = fault

    def observe(self, signals, ctx):
        for signal in signals:
            self.fault(signal)
        ctx.save("ids", (ctx.load("ids", list) or []) + [signal.id for signal in signals])

    def propose(self, ctx):
        return []


def recorded(home):
    return json.loads(query(home, "SELECT value_json FROM agent_state WHERE key = 'ids'")[0][0])


def test_importing_again_changes_nothing(in_home, home):
    first = in_home("import", EXPORTS, *NOW, "--json").value
    before = contents(home)
    again = in_home("import", *EXPORTS.glob("[!.]*"), *NOW, "--json").value
    assert first["added"] == len(in_home("read", EXPORTS).values)
    assert (again["added"], again["duplicates"]) == (0, first["added"])
    assert contents(home) == before
    assert dict(before)["nodes"] > 100


def test_a_replay_says_what_the_store_already_had(in_home, events_file):
    in_home("replay", events_file(message(0), message(1)))
    assert "already had 2 signals" in in_home("replay", events_file(*map(message, range(3)))).err


def test_overlapping_files_reach_the_agents_once_and_in_time_order(in_home, home, install, events_file):
    install(Recorder())
    older = events_file(*map(message, (3, 1, 0, 2)), name="older")
    newer = events_file(*map(message, (4, 2, 3)), name="newer")
    summary = in_home("import", newer, older, *NOW).out
    assert summary == "2026-05-07 to 2026-05-07: 5 events added, 2 repeated or already known.\n"
    assert in_home("import", events_file(message(5), message(4)), *NOW, "--json").value["added"] == 1
    assert recorded(home) == [f"m{serial}" for serial in range(6)]


def test_an_interrupted_import_can_be_run_again(in_home, home, install, events_file, monkeypatch):
    def interrupt(signal):
        if signal.id == "m25":
            raise KeyboardInterrupt

    monkeypatch.setattr(history, "SMALLEST_BATCH", 10)
    path = events_file(*map(message, range(40)))
    install(Recorder(interrupt))
    in_home("import", path, code=130)
    install(Recorder())
    result = in_home("import", path, "--json").value
    assert (result["added"], result["duplicates"]) == (20, 20)
    assert recorded(home) == [f"m{serial}" for serial in range(40)]
    in_home("audit", "verify")


def test_what_an_agent_failed_on_is_counted_and_offered_again(in_home, home, install, events_file):
    path = events_file(*map(message, range(3)))
    install(Recorder(lambda signal: {"m0": 0, "m2": 0}[signal.id]))
    shown = in_home("import", path)
    assert shown.out.endswith("2 events added, 1 that an agent failed on.\n")
    assert "the recorder agent could not take a signal: KeyError" in shown.err
    install(Recorder())
    in_home("import", path)
    assert recorded(home) == ["m0", "m2", "m1"]


@pytest.mark.parametrize("name", ["morning-brief", "quiet-group-chat", "spend-mirror"])
def test_the_past_raises_no_card_then_or_at_the_next_tick(in_home, home, events_file, name):
    in_home("import", events_file(*flow(name)), *NOW)
    with aura.Engine.open(home, key=KEY) as engine:
        assert engine.tick(now=at(days=13, hours=3, minutes=1)) == []
        assert (engine.traces(), engine.pending()) == ([], [])


def test_old_candidates_and_do_not_disturb_do_not_steer_the_engine(in_home, events_file, proposal):
    dnd = {"type": "device", "ts": "2026-05-07T08:00", "event": "dnd_on"}
    result = in_home("import", events_file(proposal(expires="2027-01-01T00:00"), dnd, message(0)), *NOW, "--json").value
    assert (result["added"], result["left_out"]) == (1, 2)
    decision = in_home("offer", "TIP", "hello", "--value", 0.9, *NOW, "--json").value
    assert (decision["reason_code"], decision["other_cards"]) == (None, [])


@pytest.mark.parametrize("clock", [("--now", "2026-05-07T00:00"), ("--now", "2026-12-01T00:00")])
def test_imported_history_is_the_baseline_for_what_follows(in_home, home, events_file, clock):
    events = flow("spend-mirror")
    later = [event for event in events if event["ts"] >= "2026-05-07" or event["type"] == "react"]
    in_home("import", events_file(*events), "--to", "2026-05-07", *clock)
    with aura.Engine.open(home, simulated=True) as engine:
        [card] = cards(replay(later, engine=engine))
    assert card["kinds"] == ["SURFACE_ANOMALY", "PROJECT_BALANCE"]


def test_an_endless_series_is_imported_to_a_year_from_today(in_home, events_file):
    series = ["BEGIN:VEVENT", "UID:u", "DTSTART:20200301T090000", "RRULE:FREQ=YEARLY", "END:VEVENT"]
    calendar = events_file("BEGIN:VCALENDAR", *series, "END:VCALENDAR", name="diary")
    result = in_home("import", calendar, events_file(message(0)), *NOW, "--json").value
    assert (result["added"], result["first"][:10], result["last"][:10]) == (9, "2020-03-01", "2027-03-01")


def test_times_without_a_zone_are_in_the_stores(run, home, events_file):
    path = events_file(message(0, ts="2026-05-07T09:00"))
    assert "this machine's time zone" in run("--home", home, "import", path).err
    run("--home", home, "config", "tz", ZONE)
    shown = run("--home", home, "import", path, "--json")
    assert (shown.value["first"], "time zone" in shown.err) == ("2026-05-07T09:00:00+05:30", False)


def test_history_that_retention_will_erase_gets_a_notice(in_home, events_file):
    assert "days old" not in in_home("import", events_file(message(0)), *NOW).err
    assert "over 30 days old" in in_home("import", events_file(message(1)), "--now", "2026-07-01").err


def test_paused_memory_is_named(in_home, events_file):
    in_home("memory", "pause")
    assert "memory resume" in in_home("import", events_file(message(0)), code=2).err
    in_home("memory", "resume")
    assert in_home("import", events_file(message(0)), "--json").value["added"] == 1


def test_a_file_that_cannot_be_read_stops_everything_and_a_bad_line_only_itself(in_home, home, events_file):
    good = events_file(message(0), "{broken", message(1))
    assert "unknown format" in in_home("import", good, events_file("dear diary", name="diary"), code=2).err
    assert not home.exists()
    shown = in_home("import", good, "--json", code=2)
    assert (shown.value["added"], "line 2" in shown.err) == (2, True)


def test_a_pipe_and_a_sort_that_outgrow_memory_leave_no_text_on_the_disk(in_home, spills):
    lines = "\n".join(json.dumps(message(serial, text="a secret")) for serial in range(100))
    assert in_home("import", "-", "--json", input=lines).value["added"] == 100
    spilt = [path.read_bytes() for path in spills.iterdir()]
    assert len(spilt) == 2
    assert all(len(spill) > 10_000 and b"secret" not in spill and b"Asha" not in spill for spill in spilt)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_for_each_stage(spawn, home, events_file):
    ours, theirs = os.openpty()
    process = spawn("--home", home, "import", events_file(message(0)), stderr=theirs)
    assert process.wait() == 0
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert list(dict.fromkeys(re.findall(r"(\w+) +\d+%", shown))) == ["Reading", "Sorting", "Storing"]


def test_it_says_what_was_erased_before_and_can_bring_it_back(in_home, events_file):
    path = events_file({"type": "health", "ts": "2026-05-07T09:00:00+05:30", "metric": "heart_rate_bpm", "value": 70})
    in_home("import", path)
    in_home("memory", "delete", "--type", "HealthSnapshot", "--yes")
    assert "0 events added, 1 erased before" in in_home("import", path).words
    assert "1 event added." in in_home("import", path, "--restore-erased").words
