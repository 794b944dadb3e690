"""Small exports with one quirk each, through `aura read`. Their times are in Asia/Kolkata where they name no zone."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from support import ZONE

INPUTS = Path(__file__).parent.parent / "data" / "inputs"
CASES = json.loads((INPUTS / "expected.json").read_text("utf-8"))
METRICS = {"sleep_minutes": "sleep_min", "sdnn_ms": "sdnn_ms", "rmssd_ms": "rmssd_ms"}


def cases(*keys):
    chosen = [case for case in CASES if case["expect"].keys() & keys]
    return [pytest.param(case["file"], case["expect"], id=case["file"]) for case in chosen]


@pytest.fixture(params=["as it is", "in a zipped folder"])
def read(request, run, tmp_path):
    def read(name, *options, code=0):
        path = INPUTS / name
        if request.param == "in a zipped folder":
            path = shutil.make_archive(tmp_path / "exports", "zip", INPUTS, name)
        return run("read", path, "--tz", ZONE, *options, code=code)

    return read


def test_every_case_is_run():
    run = cases("first") + cases("ambiguous") + cases("starts") + cases("subjects") + cases(*METRICS)
    assert sorted(case.id for case in run) == sorted(path.relative_to(INPUTS).as_posix() for path in INPUTS.glob("*/*"))
    assert len(run) == len(CASES)


@pytest.mark.parametrize(("name", "expect"), cases("first"))
def test_chat(read, name, expect):
    times = [event["ts"].removesuffix("+05:30") for event in read(name).values]
    assert {"messages": len(times), "first": times[0], "last": times[-1]} == expect


@pytest.mark.parametrize(("name", "expect"), cases("ambiguous"))
def test_ambiguous_chat_names_both_readings(read, name, expect):
    shown = read(name, code=2)
    assert shown.out == ""
    assert f"{name}: " in shown.err
    assert "--date-order dmy (3 April 2026 to 5 April 2026)" in shown.err
    assert "--date-order mdy (4 March 2026 to 4 May 2026)" in shown.err
    assert [event["ts"][5:7] for event in read(name, "--date-order", "dmy").values] == ["04", "04", "04"]
    assert [event["ts"][5:7] for event in read(name, "--date-order", "mdy").values] == ["03", "04", "05"]


@pytest.mark.parametrize(("name", "expect"), cases("starts"))
def test_calendar(read, name, expect):
    start, end = expect["window"]
    starts = [event["start"] for event in read(name, "--from", start, "--to", end).values]
    assert list(map(datetime.fromisoformat, starts)) == list(map(datetime.fromisoformat, expect["starts"]))


@pytest.mark.parametrize(("name", "expect"), cases("subjects"))
def test_mail(read, name, expect):
    subjects = [event["subject"] for event in read(name).values]
    assert (len(subjects), sorted(subjects)) == (expect["messages"], sorted(expect["subjects"]))


@pytest.mark.parametrize(("name", "expect"), cases(*METRICS))
def test_health(read, name, expect):
    [(key, value)] = expect.items()
    readings = [event["value"] for event in read(name).values if event["metric"] == METRICS[key]]
    assert readings == [pytest.approx(value, abs=0.005)]
