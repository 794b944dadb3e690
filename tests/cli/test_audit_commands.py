"""audit: verifying against a checkpoint, roots, proofs and pruning."""

import json
import shutil

import pytest

from support import at, idea, query

LAST_ROW = "(SELECT max(seq) FROM audit_log)"


@pytest.fixture
def traces(engine):
    """The ids of three days' decisions, in a store that nothing has open and whose log ends in two reads."""
    ids = [engine.offer(idea(f"K{day}"), now=at(days=day)).trace_id for day in range(3)]
    for trace_id in ids[:2]:
        engine.trace(trace_id, now=at(days=2))
    engine.close()
    return ids


@pytest.fixture
def save(in_home, tmp_path):
    def save(name, *args):
        (tmp_path / name).write_text(in_home("audit", *args).out)
        return tmp_path / name

    return save


@pytest.fixture
def kept(save, traces):
    return save("checkpoint.txt", "checkpoint")


def test_a_checkpoint_is_exactly_the_librarys_three_lines(in_home, engine):
    engine.offer(idea(), now=at())
    shown = in_home("audit", "checkpoint", columns=20).out
    assert (shown, shown.count("\n")) == (engine.audit.checkpoint(), 3)


def test_verify_says_how_many_rows_no_checkpoint_covers(in_home, kept):
    rows = int(kept.read_text().split()[1])
    assert f"No checkpoint covers {rows} rows" in in_home("audit", "verify").words
    assert "covers every row" in in_home("audit", "verify", "--checkpoint", kept).words
    in_home("traces")
    result = in_home("audit", "verify", "--checkpoint", kept, "--json").value
    assert (result["ok"], result["rows"], result["uncovered"]) == (True, rows + 1, 1)
    assert "No checkpoint covers the 1 row after it" in in_home("audit", "verify", "--checkpoint", kept).words


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("UPDATE traces SET payload_json = replace(payload_json, 'is red', 'is fine')", "trace {0} differs"),
        ("UPDATE traces SET outcome = 'dismissed' WHERE trace_id = '{1}'", "trace {1} differs"),
        ("DELETE FROM traces WHERE trace_id = '{1}'", "trace {1} of audit row"),
        ("UPDATE audit_log SET ts = ts + 1 WHERE seq IN (2, 4)", "audit row 2 was altered"),
        ("DELETE FROM audit_log WHERE seq = 3", "audit row 3 is missing"),
        (f"DELETE FROM audit_log WHERE seq = {LAST_ROW}", "cut short"),
    ],
    ids=["trace text", "trace outcome", "trace deleted", "row edited", "row deleted", "tail cut"],
)
def test_each_change_fails_verify_and_is_named(in_home, home, traces, kept, sql, fault):
    in_home("audit", "verify", "--checkpoint", kept)
    query(home, sql.format(*traces))
    assert fault.format(*traces) in in_home("audit", "verify", "--checkpoint", kept, code=1).words


def test_an_old_file_fails_only_against_a_checkpoint(in_home, home, traces, save, tmp_path):
    old = shutil.copy(home / "memory.sqlite", tmp_path / "old")
    in_home("offer", "LATER", "x", "--value", 1, "--now", at(days=3).isoformat())
    later = save("later.txt", "checkpoint")
    shutil.copy(old, home / "memory.sqlite")
    in_home("audit", "verify")
    assert "older copy" in in_home("audit", "verify", "--checkpoint", later, code=1).words
    for _ in range(int(later.read_text().split()[1])):  # it still fails once the log has grown back
        in_home("traces", "--json")
    assert "not those that the checkpoint pins" in in_home("audit", "verify", "--checkpoint", later, code=1).words


def test_nothing_is_built_on_a_log_that_fails(in_home, home, traces, kept):
    query(home, "DELETE FROM audit_log WHERE seq = 3")
    for args in (["checkpoint"], ["prove", traces[0]], ["prove", "--since", kept], ["prune", "--checkpoint", kept]):
        shown = in_home("audit", *args, code=1)
        assert (shown.out, "audit row 3 is missing" in shown.err) == ("", True)


def test_a_store_too_damaged_to_open_is_not_a_failed_check(in_home, home, kept):
    (home / "memory.sqlite").write_bytes(b"x" * 8192)
    assert "memory.sqlite" in in_home("audit", "verify", "--checkpoint", kept, code=2).err


@pytest.mark.parametrize("flags", [(), ("--json",)], ids=["text", "json"])
def test_a_checkpoint_is_read_however_it_was_saved(in_home, traces, tmp_path, flags):
    text, path = in_home("audit", "checkpoint", *flags).out, tmp_path / "saved"
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        for mark in ("", "\ufeff"):
            path.write_bytes((mark + text.replace("\n", "\r\n")).encode(encoding))
            assert in_home("audit", "verify", "--checkpoint", path, "--json").value["uncovered"] == 0
    assert in_home("audit", "verify", "--checkpoint", "-", "--json", input=text).value["uncovered"] == 0


@pytest.mark.parametrize("content", [b"", b"aura-audit/x\n3\n", b"\xff\xfe\x00\xd8\x80", b'{"checkpoint": null}'])
def test_a_file_that_is_no_checkpoint_is_bad_input(in_home, traces, tmp_path, content):
    (tmp_path / "notes").write_bytes(content)
    assert "notes: expected a checkpoint" in in_home("audit", "verify", "--checkpoint", tmp_path / "notes", code=2).err


def test_each_daily_root_is_a_checkpoint(in_home, traces):
    roots = in_home("audit", "roots", "--json").values
    assert [root["date"] for root in roots[:2]] == ["2026-05-07", "2026-05-08"]
    assert roots[0]["root"] in in_home("audit", "roots", columns=40).out
    result = in_home("audit", "verify", "--checkpoint", "-", "--json", input=json.dumps(roots[0])).value
    assert result["rows"] - result["uncovered"] == roots[0]["size"]


def test_a_proof_is_checked_with_no_store_and_no_key(run, home, traces, kept, save):
    proof = save("proof.json", "prove", traces[1], "--checkpoint", kept)
    assert (proof.read_text().count("\n"), "main is red" in proof.read_text()) == (1, False)
    shutil.rmtree(home)
    check = ("--home", home, "audit", "check", proof)
    trusted = run(*check, "--checkpoint", kept, env={"AURA_KEY": None}).words
    assert (traces[1] in trusted, "No trusted checkpoint" in trusted) == (True, False)
    assert "No trusted checkpoint" in run(*check).words
    assert run(*check, "--json").value == {"ok": True, "proves": "inclusion", "trusted": False, "problem": None}
    assert not home.exists()


def test_a_proof_fails_if_it_is_edited_or_of_another_checkpoint(run, traces, kept, save):
    proof = save("proof.json", "prove", traces[1], "--with-trace")
    assert "is the one recorded" in run("audit", "check", "-", input=proof.read_text().encode("utf-16")).words
    assert "another checkpoint" in run("audit", "check", proof, "--checkpoint", kept, code=1).words
    assert "it is a proof" in run("audit", "check", proof, "--checkpoint", proof, code=2).err
    edited = proof.read_text().replace("is red", "is fine")
    assert "do not add up" in run("audit", "check", "-", "--json", input=edited, code=1).value["problem"]


def test_a_consistency_proof_joins_two_checkpoints(run, in_home, kept, save):
    in_home("traces")
    proof, size = save("proof.json", "prove", "--since", kept), int(kept.read_text().split()[1])
    for end in (kept, save("later.txt", "checkpoint")):
        shown = run("audit", "check", proof, "--checkpoint", end).words
        assert f"The log of {size + 1} rows begins with the log of {size} rows" in shown


def test_pruning_leaves_a_log_that_verifies(in_home, home, traces, save):
    in_home("purge", "--now", at(days=100).isoformat())
    kept, [(rows,)] = save("kept.txt", "checkpoint"), query(home, "SELECT count(*) FROM audit_log")
    pruned = in_home("audit", "prune", "--checkpoint", kept, "--json").value["pruned"]
    assert 0 < pruned <= rows
    assert query(home, "SELECT min(seq) FROM audit_log") == [(pruned + 1,)]
    in_home("audit", "verify", "--checkpoint", kept)
    assert "No row was pruned" in in_home("audit", "prune", "--checkpoint", kept).out


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("prove",), "either an ID or --since"),
        (("prove", "tr_1", "--since", "x"), "either an ID or --since"),
        (("prove", "--since", "x", "--with-trace"), "only with an ID"),
        (("prove", "tr_000000000000"), "no trace"),
        (("prune",), "--checkpoint"),
        (("verify", "--checkpoint", ""), "empty"),
        (("verify", "--checkpoint", "no-such-file"), "no-such-file"),
        (("check", "-", "--checkpoint", "-"), "only one"),
        (("check", __file__), "expected a proof"),
        (("check", "-"), "standard input: "),
    ],
)
def test_bad_input_names_its_cause(in_home, engine, args, cause):
    shown = in_home("audit", *args, code=2, input='{"proves": "inclusion"}')
    assert (shown.out, cause in shown.err) == ("", True)
