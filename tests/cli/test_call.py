import json

import pytest

import aura
from aura._api.limits import LINE_BYTES


class Counter:
    manifest = aura.Manifest(name="counter", tools=("divide", "add"))

    def observe(self, signals, ctx):
        pass

    def propose(self, ctx):
        return []

    def divide(self, by: int) -> int:
        return 12 // by

    def add(self, n: int, ctx: aura.Context) -> int:
        total = (ctx.load("total", int) or 0) + n
        ctx.save("total", total)
        return total


def test_a_tool_without_a_context_needs_no_store_or_key(in_home, home):
    texts = ["Rs.450.00 debited from A/c XX1234 on 07-05-26 to ZOMATO. Avl Bal Rs.9,000.00", "See you at six"]
    lines = "".join(json.dumps({"sender": "VK-HDFCBK", "text": text}) + "\n" for text in texts)
    payment, nothing = in_home("call", "finance.parse_sms", input=lines, env={"AURA_KEY": None}).values
    assert (float(payment["amount"]), payment["direction"], nothing) == (450, "debit", None)
    assert not home.exists()


def test_a_tool_with_an_optional_context_makes_no_store_but_uses_one_that_exists(in_home, home):
    message = {"text": "Bitte schick mir den Bericht"}
    before = in_home("call", "comms.classify", input=json.dumps(message), env={"AURA_KEY": None}).values
    assert before == [{"label": "SOCIAL", "urgency": 0.1}]
    assert not home.exists()
    in_home("call", "comms.correct", input=json.dumps(message | {"label": "ACTIONABLE"}))
    assert in_home("call", "comms.classify", input=json.dumps(message)).values[0]["label"] == "ACTIONABLE"


def test_a_tool_with_a_context_keeps_its_state_in_the_store(in_home, install):
    install(Counter())
    assert in_home("call", "counter.add", input='{"n": 2}\n{"n": 3}').values == [2, 5]
    assert in_home("call", "counter.add", input='{"n": 1}').values == [6]


@pytest.mark.parametrize(
    "bad",
    [
        b"{oops",
        b"[1]",
        b"{}",
        b'{"by": "two"}',
        b'{"by": NaN}',
        b'{"by": 0}',
        b'{"by": "\xff"}',
        b'{"by":' + b"[" * 9999,
    ],
    ids=lambda line: ascii(line[:14]),
)
def test_a_bad_line_is_named_and_the_lines_stay_aligned(run, install, bad):
    install(Counter())
    shown = run("call", "counter.divide", input=b'{"by": 2}\n' + bad + b'\n{"by": 3}\n', code=2)
    first, error, last = shown.values
    assert (first, list(error), last) == (6, ["error"], 4)
    assert "line 2" in shown.err


def test_a_byte_order_mark_windows_line_ends_and_blank_lines_do_no_harm(run, install):
    install(Counter())
    assert run("call", "counter.divide", input=b'\xef\xbb\xbf{"by": 2}\r\n\r\n{"by": 3}\r\n').values == [6, 4]


def test_an_unknown_tool_lists_the_known_ones(run):
    assert "finance.parse_sms" in run("call", "finance.parse", code=2).err


@pytest.mark.parametrize("size", [LINE_BYTES, 2 * LINE_BYTES + 1, 3 * LINE_BYTES])
def test_a_line_that_is_too_long_is_refused_and_the_next_is_answered(run, install, size):
    install(Counter())
    shown = run("call", "counter.divide", input=b'{"by": 2}'.ljust(size) + b'\n{"by": 3}\n', code=2)
    error, last = shown.values
    assert ("longer than 16 MiB" in error["error"], last) == (True, 4)
