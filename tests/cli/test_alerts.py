"""Days of alerts, each of which must give just the cards that data/alerts/expected.json lists."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from support import ZONE

ALERTS = Path(__file__).parent.parent / "data" / "alerts"
CASES = json.loads((ALERTS / "expected.json").read_text())


def fits(card, wanted):
    start, shown, end = map(datetime.fromisoformat, (wanted["from"], card["ts"], wanted["to"]))
    return wanted["says"] in f"{card['title']} {card['body']}" and start <= shown <= end


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_a_day_of_alerts_gives_the_right_cards(run, case):
    settings = [word for setting in case["set"] for word in ("--set", setting)]
    lines = run("--tz", ZONE, "--json", "replay", ALERTS / case["file"], *settings).values
    left = [line for line in lines if line["event"] == "card" and line["surface"] != "SILENT"]
    for wanted in case["cards"]:
        [card] = [card for card in left if fits(card, wanted)]
        left.remove(card)
    assert len(left) <= case.get("others_at_most", 0)


def test_an_urgent_offer_is_labelled_and_a_second_joins_it(in_home):
    def offer(title, time, *more):
        return in_home("offer", "DOWN", title, "--priority", "urgent", "--source", "Uptime Kuma", "--now", time, *more)

    assert "urgent · DOWN · Uptime Kuma" in offer("nas is down", "2026-05-07T03:00:00").words
    assert "Added to the urgent card" in offer("blog is down", "2026-05-07T03:00:20").words
    third = offer("mail is down", "2026-05-07T03:00:40", "--json").value
    assert (third["state"], third["card"], third["tokens"]) == ("shown", None, 2)
    assert third["updated_cards"][0]["body"] == "blog is down\nmail is down"
    assert "was added to the card" in in_home("why", third["trace_id"]).words
    assert "1 urgent in all" in in_home("report").words


def test_status_gives_the_command_that_takes_a_sources_right_away(in_home):
    for hour in (9, 10, 11):
        now = ("--now", f"2026-05-07T{hour:02}:00:00")
        offered = in_home("offer", "DOWN", "nas", "--priority", "urgent", "--source", "Uptime Kuma", "--json", *now)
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
