import pytest


@pytest.fixture
def offer(in_home):
    def offer(kind, value, time, title="main is red"):
        options = ("--topic", kind, "--value", value, "--now", f"2026-05-07T{time}")
        return in_home("--json", "offer", kind, title, *options).value

    return offer


def test_why_not_leads_to_missed_and_learned(in_home, offer):
    held = offer("DOOR_OPEN", 0.3, "09:00", title="[red]door\x1b[2J")
    listed = in_home("why-not").words
    assert (
        r"09:00 DOOR_OPEN · [red]door\x1b[2J expired: it is not worth interrupting · scored 0.29, needed 0.4" in listed
    )
    assert in_home("--json", "why-not", "--now", "2026-05-07T09:30").value["state"] == "held"

    assert in_home("--json", "missed", held["candidate_id"]).value["correction"] > 0
    assert "DOOR_OPEN · host · 1 missed" in in_home("learned").words
    assert in_home("--json", "learned", "--reset").value == {"reset": 1}
    assert "Nothing is learned" in in_home("learned").words


def test_what_if_says_what_would_differ(in_home, offer):
    for hour in range(3):
        offer(f"KIND_{hour}", 0.9, f"1{hour}:00")
    told = in_home("what-if", "--set", "ceiling=2").words
    assert "KIND_2 · main is red would not be shown: today's budget is spent 2 cards in place of 3" in told
    assert in_home("--json", "config", "ceiling").value == {"ceiling": 3}
    assert "--set ceiling=2" in in_home("what-if", code=2).err


@pytest.mark.parametrize(
    ("until", "end"),
    [
        ("1h30m", "07T10:30"),
        ("2d", "09T09:00"),
        ("18:00", "07T18:00"),
        ("8:00", "08T08:00"),
        ("2026-05-09", "09T00:00"),
    ],
)
def test_snooze_shows_in_status_until_it_is_ended(in_home, until, end):
    now = ("--now", "2026-05-07T09:00")
    in_home("snooze", until, *now)
    assert in_home("--json", "status", *now).value["snoozes"] == {"*": f"2026-05-{end}:00+05:30"}
    assert "Snoozed all until" in in_home("status", *now).words
    in_home("snooze", "1d", "--kind", "NEWS", *now)
    in_home("snooze", "off")
    assert "Snoozed" not in in_home("status", *now).words


@pytest.mark.parametrize("until", ["soon", "", "25:00", "2020-01-01", "30"])
def test_a_snooze_needs_an_end_that_lies_ahead(in_home, until):
    in_home("snooze", until, code=2)


def test_status_names_a_quiet_source(in_home, events_file):
    in_home(
        "replay",
        events_file(*({"type": "sms", "ts": f"2026-05-0{day}T09:00", "sender": "A", "text": "hi"} for day in (6, 7))),
    )
    assert in_home("--json", "status", "--now", "2026-05-08T09:00").value["healthy"] is True
    assert "! No sms signal has come since Thu 7 May 2026, 09:00." in in_home("status", "--now", "2026-05-12").words


def test_a_shadow_replay_prints_no_card(in_home, events_file, proposal):
    lines = in_home("--json", "replay", events_file(proposal()), "--set", "shadow=true").values
    assert [line["event"] for line in lines] == ["shadow", "summary"]
    assert "To tell you: shadow mode kept it from you" in in_home("why", "last").words
    assert (
        "Would have shown NEWS" in in_home("replay", events_file(proposal("10:00", "NEWS")), "--set", "shadow=on").words
    )
