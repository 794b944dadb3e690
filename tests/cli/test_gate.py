"""offer, tap, status and config."""

from pathlib import Path

import platformdirs
import pytest

from aura import Action
from support import ZONE, at, idea

NINE = ("--now", "2026-05-07T09:00")
OFFER = ("offer", "BUILD_FAILED", "main is red", "--value", 0.8)


def test_an_offer_prints_its_card_and_acknowledges_it(in_home):
    shown = in_home(*OFFER, "--body", "two tests fail", *NINE)
    assert "┃ main is red\n┃ two tests fail\n" in shown.out
    assert "Today ●●○" in shown.out
    status = in_home("status", "--json", *NINE).value
    assert (status["tokens"], status["ceiling"], status["as_of"], status["pending"]) == (2, 3, "2026-05-07", [])


def test_an_offer_as_json_is_the_decision_and_the_tokens(in_home):
    options = ("--id", "b1", "--surface", "watch", "--group", "ci", "--expires", "2026-05-07T09:10")
    decision = in_home(*OFFER, *options, *NINE, "--json").value
    assert (decision["candidate_id"], decision["state"], decision["tokens"]) == ("b1", "shown", 2)
    assert decision["card"]["surface"] == "WATCH"
    assert decision["card"]["expires"].startswith("2026-05-07T09:10:00")
    assert "is a repeat of b1" in in_home(*OFFER, *options, *NINE).words


def test_a_held_or_scheduled_offer_says_why(in_home):
    in_home(*OFFER, *NINE)
    held = in_home("offer", "OTHER", "x", "--value", 0.9, "--now", "2026-05-07T09:05")
    assert "OTHER is held: a card was shown recently." in held.words
    later = in_home(
        "offer", "LATER", "x", "--value", 0.9, "--deliver-at", "2026-05-07T17:00", "--now", "2026-05-07T12:00"
    )
    assert "LATER is scheduled for Thu 7 May 2026, 17:00." in later.words


@pytest.mark.parametrize("as_json", [False, True])
def test_an_offer_prints_and_acknowledges_a_held_card_that_wins(in_home, engine, as_json):
    earlier = engine.offer(idea(expires=at(hours=5)), now=at()).card
    assert engine.offer(idea("HELD", title="it waited", id="h", expires=at(hours=5)), now=at(1)).state == "held"
    noon = ("--now", "2026-05-07T12:00")
    shown = in_home("offer", "WEAK", "x", "--value", 0.1, *noon, *["--json"] * as_json)
    if as_json:
        [other] = shown.value["other_cards"]
        assert (shown.value["card"], other["candidate_ids"], other["title"]) == (None, ["h"], "it waited")
    else:
        assert "WEAK is held" in shown.words
        assert "┃ it waited\n" in shown.out
    assert [card.id for card in engine.pending()] == [earlier.id]  # which this call did not put there


def test_an_offer_prints_a_scheduled_card_that_is_due_beside_its_own(in_home, engine):
    engine.offer(idea("LATER", deliver_at=at(20)), now=at())
    decision = in_home(*OFFER, "--surface", "silent", "--now", "2026-05-07T09:21", "--json").value
    assert decision["card"]["kinds"] == ["BUILD_FAILED"]
    assert [card["kinds"] for card in decision["other_cards"]] == [["LATER"]]
    assert engine.pending() == []


def test_status_says_that_a_past_deadline_is_due_now(in_home, engine):
    engine.offer(idea("LATER", deliver_at=at(20)), now=at())
    assert "Next deadline Thu 7 May 2026, 09:20" in in_home("status", *NINE).words
    assert "Next deadline due now" in in_home("status", "--now", "2026-05-07T09:30").words


def test_useful_refunds_once(in_home):
    card = in_home(*OFFER, *NINE, "--json").value["card"]["id"]
    assert "A token is back. Today ●●●" in in_home("tap", card, "useful", *NINE).words
    again = in_home("tap", card, "useful", *NINE, "--json").value
    assert (again["card_id"], again["refunded"], again["tokens"]) == (card, False, 3)


@pytest.mark.parametrize(("now", "said"), [("09:00:30", "Confirmed."), ("09:05", "Too late")])
def test_confirm_says_whether_it_was_in_time(in_home, engine, now, said):
    card = engine.offer(idea(action=Action("RERUN")), now=at()).card
    assert said in in_home("tap", card.id, "confirm", "--now", f"2026-05-07T{now}").out


def test_edit_hands_the_note_to_the_engine(in_home, engine):
    card = engine.offer(idea(), now=at()).card
    rows = engine.audit.verify().rows
    assert "is kept" in in_home("tap", card.trace_id, "edit", "--note", "it was a flaky test", *NINE).out
    assert engine.audit.verify().rows > rows
    assert "--note" in in_home("tap", card.id, "edit", code=2).err
    assert "only with edit" in in_home("tap", card.id, "useful", "--note", "x", code=2).err


def test_status_shows_what_is_waiting(in_home, engine, home):
    engine.offer(idea(), now=at())
    engine.offer(idea("LATER", deliver_at=at(20)), now=at())
    shown = in_home("status", *NINE, columns=100).words
    assert shown.startswith("Today ●○○ 1 of 3 left · Thursday 7 May 2026 ┃ main is red")
    assert "Pending 1 card Next deadline Thu 7 May 2026" in shown
    assert f"Agents calendar, comms, finance, wellness Time zone {ZONE} Store" in shown
    assert in_home("status", *NINE, "--json").value["store"] == str(home / "memory.sqlite")


def test_the_default_home_is_the_platforms_data_folder(run):
    store = Path(run("status", "--json").value["store"])
    assert store == platformdirs.user_data_path("aura", appauthor=False) / "memory.sqlite"
    assert store.exists()


def test_config_lists_gets_sets_and_unsets(in_home):
    assert "ceiling 3 " in in_home("config").words
    assert in_home("config", "ceiling", 2, "--json").value == {"ceiling": 2}
    assert in_home("config", "daily_cap").out == "4\n"
    in_home("config", "rule.weekend=kind=BUILD_FAILED days=sat,sun")
    assert in_home("config", "--json").value["rule.weekend"] == "kind=BUILD_FAILED days=sat,sun"
    assert in_home("config", "ceiling", "--unset", "--json").value == {"ceiling": 3}
    in_home("config", "rule.weekend", "--unset")
    assert "rule.weekend" not in in_home("config").out


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("offer", "K", "t", "--value", "1.5"), "value"),
        (("offer", "K", "t", "--value", "nan"), "value"),
        (("offer", "two words", "t", "--value", "1"), "kind"),
        (("offer", "K", "caf\udce9", "--value", "1"), "Unicode"),
        (("offer", "K", "t", "--value", "1", "--now", "tomorrow"), "ISO 8601"),
        (("status", "--now", "0001-01-01"), "ISO 8601"),
        (("status", "--tz", "Mars/Olympus"), "Mars/Olympus"),
        (("status", "--home", ""), "empty"),
        (("tap", "cd_000000000000", "useful"), "cd_000000000000"),
        (("config", "ceiling", "9"), "1 to 5"),
        (("config", "cieling"), "ceiling"),
        (("config", "cieling", "2"), "ceiling"),
        (("config", "--unset"), "KEY"),
        (("config", "ceiling", "2", "--unset"), "no VALUE"),
        (("replay", "x", "--set", "ceiling"), "KEY=VALUE"),
    ],
)
def test_bad_input_names_its_cause(in_home, engine, args, cause):
    shown = in_home(*args, "--json", code=2)
    assert cause in shown.err
    assert shown.out == ""


def test_a_card_for_the_watch_or_the_ear_shows_its_short_form(in_home):
    in_home("config", "window_min", "0")
    spoken = in_home("offer", "TEA", "Tea is ready", "--value", "1", "--surface", "EARBUD_TTS")
    assert "Read aloud: Tea is ready." in spoken.words
    in_home("offer", "PARCEL", "Your parcel is at the gate", "--value", "1", "--surface", "WATCH")
    assert 'On a watch: Parcel, "parcel at gate"' in in_home("why", "last").words


def test_a_setting_is_explained_without_a_store(in_home, home):
    assert "Takes: 0 to 1440 · Default: 30" in in_home("config", "window_min", "--explain").out
    assert in_home("config", "rule.weekend", "--explain", "--json").value["key"] == "rule.NAME"
    assert in_home("config", "calendar.buffer_min", "--explain", "--json").value["values"] == "0 to 240"
    assert "did you mean ceiling" in in_home("config", "celing", "--explain", code=2).err
    in_home("config", "ceiling", "2", "--explain", code=2)
    assert not home.exists()


def test_the_last_card_is_answered_without_its_id_but_never_confirmed(in_home):
    in_home("status")
    assert "no card has been shown" in in_home("tap", "last", "useful", code=2).err
    cards = [
        in_home("offer", kind, kind, "--value", 1, "--now", f"2026-05-07T{time}", "--json").value["card"]
        for kind, time in (("A", "09:00"), ("B", "12:00"))
    ]
    now = ("--now", "2026-05-07T12:01")
    assert in_home("tap", "last", "dismiss", *now, "--json").value["card_id"] == cards[1]["id"]
    in_home("tap", "last", "confirm", *now, code=2)
