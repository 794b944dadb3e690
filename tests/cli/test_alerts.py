"""Days of alerts, each of which must give just the cards that data/alerts/expected.json lists."""

import json
import re
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from support import ZONE, cards

ALERTS = Path(__file__).parent.parent / "data" / "alerts"
CASES = json.loads((ALERTS / "expected.json").read_text())
OTHER_WORDS = {"nas": "büro-7", "Water": "Gas", "Passport": "Visa", "DOWN": "OUTAGE", "Headline": "ख़बर", "rack": "r2"}


def fits(card, wanted):
    start, shown, end = map(datetime.fromisoformat, (wanted["from"], card["ts"], wanted["to"]))
    return wanted["says"] in f"{card['title']} {card['body']}" and start <= shown <= end


def elsewhere(text):
    """The same day with other names, in New York, 171 days later."""
    for word, other in OTHER_WORDS.items():
        text = text.replace(word, other)
    later = re.sub(r"\d{4}-\d\d-\d\d(?=T)", lambda day: str(date.fromisoformat(day[0]) + timedelta(days=171)), text)
    return later.replace("+05:30", "-04:00")


@pytest.mark.parametrize(("zone", "change"), [(ZONE, str), ("America/New_York", elsewhere)], ids=["given", "changed"])
@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_a_day_of_alerts_gives_the_right_cards(run, tmp_path, case, zone, change):
    (day := tmp_path / "day.jsonl").write_text(change((ALERTS / case["file"]).read_text("utf-8")), "utf-8")
    case = json.loads(change(json.dumps(case)))
    settings = [word for setting in case["set"] for word in ("--set", setting)]
    lines = run("--tz", zone, "--json", "replay", day, *settings).values
    left = [card for card in cards(lines) if card["surface"] != "SILENT"]
    for wanted in case["cards"]:
        [card] = [card for card in left if fits(card, wanted)]
        left.remove(card)
    assert len(left) <= case.get("others_at_most", 0)
    if "digest_says" in case:
        [digest] = cards(lines, "HELD_DIGEST")
        assert case["digest_says"] in digest["body"]


def test_a_script_hears_of_its_repeats_and_resolves_them(in_home):
    def at(clock, *words):
        return in_home(*words, "--now", f"2026-05-07T{clock}")

    offer = (
        "offer",
        "DOWN",
        "nas is down",
        "--priority",
        "high",
        "--topic",
        "nas",
        "--source",
        "kuma",
        "--tag",
        "disk",
    )
    first = at("09:00", *offer, "--url", "https://example.org/nas", "--json").value
    assert (first["card"]["topic"], first["card"]["url"]) == ("nas", "https://example.org/nas")
    again = at("09:40", *offer, "--json").value
    assert (again["state"], again["repeat_of"], again["tokens"]) == ("repeat", first["candidate_id"], 2)
    said = at("09:50", *offer).words
    assert "is a repeat" in said
    assert "3 times since 09:00" in said
    assert "Nothing offered with no --source" in at("10:00", "resolve", "nas").words
    assert at("10:00", "resolve", "nas", "--source", "kuma", "--json").value["resolved"] is True
    assert at("11:30", *offer, "--json").value["card"] is not None


def test_cron_alone_delivers_what_was_scheduled_held_or_passed_over(in_home):
    def at(clock, *words):
        return in_home(*words, "--now", f"2026-05-07T{clock}")

    in_home("config", "quiet_hours", "22:00-07:00")
    at("03:00", "offer", "DOWN", "nas is down", "--priority", "high")
    at("03:05", "offer", "UPDATE", "blog has an update", "--priority", "low")
    assert at("06:55", "tick").out == ""
    assert "nas is down" in at("07:00", "tick").words
    for name in ("pill", "plants"):
        at("08:00", "offer", name.upper(), name, "--id", name, "--value", "0.9", "--deliver-at", "2026-05-07T12:00")
    assert at("09:00", "withdraw", "plants", "--json").value["withdrawn"] is True
    assert "Nothing waits" in at("09:00", "withdraw", "plants").words
    assert [card["title"] for card in at("12:03", "tick", "--json").values] == ["pill"]
    assert at("12:08", "tick").out == ""
    assert [card["body"] for card in at("18:02", "tick", "--json").values] == ["- blog has an update"]
    assert "no cards" in at("18:03", "status").words


def test_an_urgent_offer_is_labelled_and_a_second_joins_it(in_home):
    def offer(title, time, *more):
        return in_home("offer", "DOWN", title, "--priority", "urgent", "--source", "Uptime Kuma", "--now", time, *more)

    assert "urgent · DOWN · Uptime Kuma" in offer("nas is down", "2026-05-07T03:00:00").words
    assert "Added to a card" in offer("blog is down", "2026-05-07T03:00:20").words
    third = offer("mail is down", "2026-05-07T03:00:40", "--json").value
    assert (third["state"], third["card"], third["tokens"]) == ("shown", None, 2)
    assert third["updated_cards"][0]["body"] == "blog is down\nmail is down"
    assert "was added to the card" in in_home("why", third["trace_id"]).words
    assert "1 urgent in all" in in_home("report").words


def test_status_gives_the_command_that_takes_a_sources_right_away(in_home):
    for hour in (9, 10, 11):
        now = ("--now", f"2026-05-07T{hour:02}:00:00")
        offer = ("offer", "DOWN", f"nas-{hour}", "--priority", "urgent", "--source", "Uptime Kuma")
        offered = in_home(*offer, "--json", *now)
        in_home("tap", offered.value["card"]["id"], "dismiss", *now)
    said = in_home("status", *now, columns=200).words
    assert "dismissed the last 3 urgent cards from Uptime Kuma" in said
    assert "config 'urgent.Uptime Kuma' off" in said
    in_home("config", "urgent.Uptime Kuma", "off")
    assert "dismissed" not in in_home("status", *now).words


def test_private_text_is_printed_and_not_kept(in_home):
    offered = in_home("offer", "MAIL", "A mail needs you", "--priority", "high", "--private-title", "Asha: the lease")
    assert "Asha: the lease" in offered.words
    assert "Asha" not in in_home("traces", "--json").out + in_home("memory", "export").out
