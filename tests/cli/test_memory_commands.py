"""export, memory and purge."""

import os

import pytest

import aura
from support import KEY, ZONE, at, idea

SHOPS = ("COPPER KETTLE", "[bold]BOOK\x1b[2J NOOK")


def payment(day, payee):
    fields = {"amount": "120.00", "currency": "INR", "direction": "debit", "payee": payee}
    return {"type": "transaction", "ts": at(days=day).isoformat(), **fields}


@pytest.fixture
def remembering(home):
    """A payment and a decision on each of two days."""
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["finance"]) as engine:
        for day, shop in enumerate(SHOPS):
            engine.ingest(payment(day, shop), now=at(days=day))
            engine.offer(idea(), now=at(days=day))
        yield engine


@pytest.fixture
def payments(in_home, remembering):
    return lambda *args: in_home("memory", "list", "--type", "transACTION", "--json", *args).values


def test_export_redacts_unless_it_is_raw_which_warns(in_home, remembering):
    shared, raw = in_home("export"), in_home("export", "--profile", "raw")
    assert [trace["trace_id"] for trace in shared.values] == [trace["trace_id"] for trace in remembering.traces()]
    assert ("main is red" in shared.out, shared.err) == (False, "")
    assert ("main is red" in raw.out, "not redacted" in raw.err) == (True, True)


def test_export_keeps_what_the_agents_declare_and_leaves_the_zone(run, in_home, home):
    in_home("demo", "--json")
    friend, clinician = (
        {fact for trace in run("export", "--home", home, *args).values for facts in trace["signals"] for fact in facts}
        for args in (["--tz", "Asia/Tokyo"], ["--profile", "share-with-clinician"])
    )
    assert "sleep_min" in clinician - friend
    assert run("status", "--home", home, "--json").value["tz"] == ZONE


def test_list_selects_by_type_time_and_number(in_home, payments):
    first, second = payments()
    assert first["data"]["merchant"] == SHOPS[0]
    assert payments("--from", "2026-05-08T09:00") == payments("--limit", 1) == [second]
    assert payments("--to", "2026-05-08T09:00") == [first]
    assert payments("--limit", 0) == []
    shown = in_home("memory", "list", "--limit", 10**30)
    assert f"09:00 {first['id']} Transaction · Paid " in shown.words
    assert ("\x1b" in shown.out, "[bold]BOOK" in shown.out, "--limit" in shown.out) == (False, True, False)
    assert "--limit" in in_home("memory", "list", "--limit", 1).out
    assert "No node" in in_home("memory", "list", "--type", "event").out


def test_show_follows_edges_both_ways(in_home, payments):
    paid = payments()[0]
    [edge] = [e for e in in_home("memory", "show", paid["id"], "--json").value["edges"] if e["kind"] == "paid_to"]
    shop = edge["node"]
    assert (edge["source"], edge["target"], shop["data"]["name"]) == (paid["id"], shop["id"], SHOPS[0])
    assert [edge["node"] for edge in in_home("memory", "show", shop["id"], "--json").value["edges"]] == [paid]
    assert f"paid_to → {shop['id']} · Place · name {SHOPS[0]}" in in_home("memory", "show", paid["id"]).words
    assert f"{paid['id']} paid_to → this · Transaction" in in_home("memory", "show", shop["id"]).words


def test_memory_export_is_one_object_with_the_corrections(in_home, remembering):
    remembering.correct(remembering.traces()[0]["trace_id"], "it was flaky")
    everything = in_home("memory", "export").value
    assert [correction["note"] for correction in everything["corrections"]] == ["it was flaky"]
    assert len(everything["nodes"]) == len(remembering.memory.nodes())


@pytest.mark.parametrize("answer", ["", "\n", "n\n", "yesterday\n", b"\xff\n"])
def test_delete_says_what_goes_and_needs_a_yes(in_home, payments, answer):
    shown = in_home("memory", "delete", "--type", "transaction", input=answer, code=2)
    assert ("2 nodes (2 Transaction)" in shown.err, "nothing was changed" in shown.err) == (True, True)
    assert "Every decision" not in shown.err
    assert len(payments()) == 2


@pytest.mark.parametrize(("flags", "answer"), [((), "y"), ((), "\ufeffYes\r\n"), (("--yes",), "")])
def test_delete_erases_a_node_and_its_merchant(in_home, payments, flags, answer):
    first, second = payments()
    erased = in_home("memory", "delete", first["id"], "--json", *flags, input=answer).value
    assert (erased, payments()) == ({"nodes": 2, "traces": 0}, [second])
    assert SHOPS[0] not in in_home("memory", "export").out
    in_home("audit", "verify")


@pytest.mark.skipif(os.name != "posix", reason="needs pseudo-terminals")
def test_a_terminal_can_answer(spawn, home, payments):
    ours, theirs = os.openpty()
    process = spawn("--home", home, "memory", "delete", "--type", "Transaction", stdin=theirs)
    os.write(ours, b"y\n")
    question = process.communicate()[1]
    os.close(ours)
    os.close(theirs)
    assert (process.returncode, question.endswith(b"[y/N] "), payments()) == (0, True, [])


def test_deleting_a_time_range_takes_its_decisions_and_says_so(in_home, remembering, payments):
    second = payments()[1]
    shown = in_home("memory", "delete", "--to", "2026-05-08", input="y\n")
    assert "Every decision before 2026-05-08T00:00:00+05:30" in shown.err
    assert "and 1 trace." in shown.out
    assert (payments(), len(remembering.traces())) == ([second], 1)


def test_a_pause_shows_in_status_and_stops_the_remembering(in_home, remembering, payments):
    assert "paused" not in in_home("status").words.partition("Store")[0]
    assert "is paused" in in_home("memory", "pause").out
    assert "Memory paused" in in_home("status").words
    remembering.ingest(payment(2, "A"), now=at(days=2))
    assert len(payments()) == 2
    assert in_home("memory", "resume", "--json").value == {"memory.paused": False}
    assert in_home("status", "--json").value["memory_paused"] is False
    remembering.ingest(payment(3, "B"), now=at(days=3))
    assert len(payments()) == 3


def test_purge_applies_retention_and_the_counters_outlive_it(in_home, payments):
    counters = in_home("memory", "counters", "--json").values
    assert [(row["date"], row["count"]) for row in counters] == [("2026-05-07", 1), ("2026-05-08", 1)]
    assert "Nothing is past" in in_home("purge", "--now", "2026-05-09").out
    assert "traces 1" in in_home("purge", "--now", "2026-06-07T00:00").words
    counts = in_home("purge", "--now", "2026-07-01", "--json").value
    assert (counts["traces"], counts["transactions"], len(payments())) == (1, 0, 2)
    assert in_home("memory", "counters", "--json").values == counters
    assert "2026-05-08 BUILD_FAILED 1 0% 0%" in in_home("memory", "counters").words
    assert "0% dismissed" in in_home("memory", "counters", columns=30).words


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("delete", "--yes"), "say what to delete"),
        (("delete", "999"), "no node 999"),
        (("delete", "999", "--yes"), "999"),
        (("delete", "--from", "2026-05-08", "--to", "2026-05-07", "--yes"), "--to is before --from"),
        (("show", "999"), "999"),
        (("show", str(2**63)), "NODE"),
        (("list", "--type", "payment"), "transaction"),
    ],
)
def test_bad_input_names_its_cause(in_home, engine, args, cause):
    shown = in_home("memory", *args, "--json", code=2)
    assert (shown.out, cause in shown.err) == ("", True)
