"""Small exports with one quirk each. Their times are in Asia/Kolkata where they name no zone."""

import json
from datetime import datetime
from pathlib import Path

import pytest

import aura

INPUTS = Path(__file__).parent.parent / "data" / "inputs"
CASES = json.loads((INPUTS / "expected.json").read_text("utf-8"))


def cases(key):
    return [pytest.param(INPUTS / c["file"], c["expect"], id=c["file"]) for c in CASES if key in c["expect"]]


def test_every_case_is_run():
    assert len(cases("messages") + cases("ambiguous") + cases("starts")) == len(list(INPUTS.glob("*/*"))) == 13


@pytest.mark.parametrize(("path", "expect"), cases("messages"))
def test_chat(read, path, expect):
    result = read(path)
    times = [ts.replace(tzinfo=None).isoformat() for ts in result.field("ts")]
    assert {"messages": len(times), "first": times[0], "last": times[-1]} == expect
    assert result.unreadable == []


@pytest.mark.parametrize(("path", "expect"), cases("ambiguous"))
def test_ambiguous_chat_names_both_readings(read, path, expect):
    with pytest.raises(aura.InputError) as raised:
        read(path)
    assert str(raised.value).startswith(f"{path}: ")
    assert "--date-order dmy (3 April 2026 to 5 April 2026)" in str(raised.value)
    assert "--date-order mdy (4 March 2026 to 4 May 2026)" in str(raised.value)
    assert [ts.month for ts in read(path, date_order="dmy").field("ts")] == [4, 4, 4]
    assert [ts.month for ts in read(path, date_order="mdy").field("ts")] == [3, 4, 5]


@pytest.mark.parametrize(("path", "expect"), cases("starts"))
def test_calendar(read, path, expect):
    start, end = map(datetime.fromisoformat, expect["window"])
    result = read(path, start=start, end=end)
    assert sorted(result.field("start")) == [datetime.fromisoformat(text) for text in expect["starts"]]
    assert result.unreadable == []
