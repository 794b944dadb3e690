"""An SMS counts once, though it is forwarded live and is in a backup."""

import json
from itertools import permutations

import pytest

import aura
from aura.readers import read_posted
from support import ZONE, at, opened

# With no reference and no balance, nothing in the text tells a copy from a second payment.
TEXT = "Rs.420.00 sent from A/c XX1234 to SWIGGY on 07-05-26"
LATER = at(hours=9)


def millis(seconds):
    return int(at(seconds=seconds).timestamp()) * 1000


@pytest.fixture
def forward(home):
    """Posts one as a forwarder does. Its stamps are in seconds from T0."""

    def forward(sent=0, received=2, sender="AD-MYBANK-S", text=TEXT, late=5):
        stamps = {"sentStamp": sent, "receivedStamp": received}
        post = {"from": sender, "text": text} | {name: millis(s) for name, s in stamps.items() if s is not None}
        now = at(seconds=(received or 0) + late)
        with opened(home, tz=ZONE, agents=["finance", "comms"]) as engine:
            return engine.ingest(read_posted(post, aura.ReadOptions(tz=engine.tz), now), now=now).accepted

    return forward


@pytest.fixture
def back_up(in_home, tmp_path):
    """Imports a backup with a message for each pair of stamps."""

    def back_up(*stamps, app="xml", sender="AD-MYBANK-S"):
        rows = [
            {"address": sender, "date": str(millis(received)), "type": "1", "body": TEXT}
            | {"date_sent": str(0 if sent is None else millis(sent))}
            for sent, received in stamps or [(0, 3)]
        ]
        elements = "".join("<sms " + " ".join(f'{key}="{value}"' for key, value in row.items()) + "/>" for row in rows)
        lines = "".join(json.dumps({"_id": "1", "thread_id": "1", **row}) + "\n" for row in rows)
        (path := tmp_path / f"messages.{app}").write_text(f"<smses>{elements}</smses>" if app == "xml" else lines)
        return in_home("import", path, "--now", LATER.isoformat(), "--json").value["added"]

    return back_up


@pytest.fixture
def payments(home):
    def payments():
        with opened(home, agents=["finance"]) as engine:
            return [(each["debits"], each["spent"]) for each in engine.call("finance.anomaly_flag", {}, now=LATER)]

    return payments


LIVE = {
    "the same stamps": {"received": 3},
    "received a moment apart": {},
    "delivered hours after it was sent": {"received": 4 * 3600},
    "only a time of receipt": {"sent": None},
    "no stamps": {"sent": None, "received": None},
    "no stamps, and hours late": {"sent": None, "received": None, "late": 5 * 3600},
    "another operator's prefix": {"sender": "VM-MYBANK"},
    "other spacing": {"text": TEXT.replace(" to ", "\r\nto ") + " "},
}


@pytest.mark.parametrize("is_live_first", [True, False])
@pytest.mark.parametrize("live", LIVE.values(), ids=LIVE)
def test_it_counts_once_in_either_order(forward, back_up, payments, live, is_live_first):
    routes = [lambda: forward(**live), back_up][:: 1 if is_live_first else -1]
    assert [route() for route in routes * 2] == [1, 0, 0, 0]
    assert payments() == [(1, "420.00")]


def test_both_apps_backups_are_one_copy(forward, back_up, payments):
    assert [forward(), back_up((None, 3), app="ndjson"), back_up((None, 3))] == [1, 0, 0]
    assert payments() == [(1, "420.00")]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_two_real_messages_that_read_alike_count_twice(forward, back_up, payments, order):
    arrivals = [forward, lambda: forward(60, 62), lambda: back_up((0, 3), (60, 63))]
    assert sum(arrivals[index]() for index in order * 2) == 2
    assert payments() == [(2, "840.00")]


@pytest.mark.parametrize("sent", [0, None])
def test_the_backup_adds_the_one_that_the_forwarder_missed(forward, back_up, payments, sent):
    assert [forward(sent), back_up((sent, 3), (None if sent is None else 60, 63))] == [1, 1]
    assert payments() == [(2, "840.00")]


@pytest.mark.parametrize("other", [{"sent": 3600, "received": 3602}, {"sender": "AD-OTHERB-S"}])
def test_one_from_another_time_or_sender_is_no_copy(forward, back_up, other):
    assert [back_up(), forward(**other)] == [1, 1]


def test_a_backup_does_not_bring_back_the_payment_that_was_erased(forward, back_up, in_home, payments):
    forward()
    assert payments() == [(1, "420.00")]
    in_home("memory", "delete", "--type", "Transaction", "--yes")
    back_up()
    assert payments() == []


def test_a_host_marks_its_own_backups_records_with_live_id(home):
    live = aura.Sms(ts=at(), id="push-1", sender="+91 98765 43210", text="Call me")
    copy = aura.Sms(ts=at(hours=2), id="row-7", sender="098765-43210", text="Call me", live_id="push-1")
    unmarked = aura.Sms(ts=at(), id="row-8", sender=live.sender, text=live.text)
    with opened(home, agents=["comms"]) as engine:
        results = [engine.ingest(batch, now=LATER) for batch in ([live, copy], copy, unmarked)]
    assert [(result.accepted, result.duplicates) for result in results] == [(1, 1), (0, 1), (1, 0)]


def test_it_counts_once_though_the_backup_went_through_read(run, forward, in_home, tmp_path, payments):
    (path := tmp_path / "sms.xml").write_text(
        f'<smses><sms address="AD-MYBANK-S" date="{millis(3)}" type="1" body="{TEXT}"/></smses>'
    )
    (events := tmp_path / "events.jsonl").write_text(run("read", path, "--tz", ZONE).out)
    forward()
    assert in_home("import", events, "--now", LATER.isoformat(), "--json").value["added"] == 0
    assert payments() == [(1, "420.00")]
