"""Daily roots, checkpoints, proofs and pruning."""

import hashlib
from datetime import date

import pytest

import aura
from support import at, idea, query, reopened, tick_daily


def merkle_root(leaves):
    """RFC 6962's definition, word for word and apart from Aura's code."""
    if len(leaves) == 1:
        return hashlib.sha256(b"\x00" + leaves[0]).digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\x01" + merkle_root(leaves[:split]) + merkle_root(leaves[split:])).digest()


def days(engine, *numbers):
    return [engine.offer(idea(), now=at(days=day)).trace_id for day in numbers]


def test_a_day_is_sealed_at_five_past_midnight(engine, home):
    days(engine, 0)
    engine.tick(now=at(4, hours=15))
    assert query(home, "SELECT date FROM audit_roots") == []
    engine.tick(now=at(5, hours=15))
    ((size, root),) = query(home, "SELECT size, root FROM audit_roots WHERE date = '2026-05-07'")
    rows = query(home, f"SELECT hash_chain FROM audit_log WHERE ts < {at(hours=15).timestamp() * 1000}")
    assert (size, root) == (len(rows), merkle_root([bytes.fromhex(chain) for (chain,) in rows]).hex())


def test_days_are_caught_up_after_downtime_and_never_rewritten(engine):
    days(engine, 0)
    for day in (1, 2):
        engine.traces(now=at(days=day))
    roots = engine.audit.roots(now=at(days=9))
    assert [root.date for root in roots] == [date(2026, 5, day) for day in (7, 8, 9)]
    days(engine, 0, 1)
    later = engine.audit.roots(now=at(days=20))
    assert later[:3] == roots
    assert all(engine.audit.verify(root.checkpoint).ok for root in later)


@pytest.mark.parametrize(
    "edit", ["UPDATE audit_roots SET root = lower(hex(randomblob(32)))", "DELETE FROM audit_roots"]
)
def test_verifying_names_a_changed_root(engine, home, edit):
    days(engine, 0, 1)
    query(home, edit)
    assert "the root of 2026-05-07" in engine.audit.verify().problem


def test_verifying_says_how_many_rows_the_checkpoint_does_not_cover(engine):
    days(engine, 0)
    checkpoint = engine.audit.checkpoint()
    engine.traces()
    assert len(checkpoint.splitlines()) == 3
    assert [engine.audit.verify(given).uncovered for given in (checkpoint, None)] == [1, 4]


def test_only_a_checkpoint_shows_a_cut_tail(engine, home):
    days(engine, 0)
    engine.traces()
    checkpoint = engine.audit.checkpoint()
    query(home, "DELETE FROM audit_log WHERE seq = 4")
    assert engine.audit.verify().ok
    assert "audit row 4 is missing" in engine.audit.verify(checkpoint).problem
    engine.offer(idea(), now=at(1))
    assert "not those that the checkpoint pins" in engine.audit.verify(checkpoint).problem


def test_a_checkpoint_of_another_store_or_no_checkpoint_is_named(engine):
    with aura.Engine.temporary(agents=[]) as other:
        assert "another store" in engine.audit.verify(other.audit.checkpoint()).problem
    with pytest.raises(aura.InputError, match="three lines"):
        engine.audit.verify("hello")


def test_nothing_vouches_for_a_spoiled_log(engine, home):
    (trace,) = days(engine, 0)
    query(home, "UPDATE traces SET outcome = 'confirmed'")
    for call in (engine.audit.checkpoint, lambda: engine.audit.prove(trace)):
        with pytest.raises(aura.AuditError, match="differs from audit row 2"):
            call()


def test_a_deleted_trace_cannot_pass_for_an_erased_one(engine, home):
    (trace,) = days(engine, 0)
    query(home, "DELETE FROM traces")
    query(home, f"INSERT INTO erased_traces VALUES ('{trace}', 2)")
    assert "is missing" in engine.audit.verify().problem


def test_a_proof_checks_without_the_store_and_no_altered_one_does(engine):
    trace = days(engine, 0, 1, 2)[1]
    checkpoint = engine.audit.checkpoint()
    bare = engine.audit.prove(trace, checkpoint=checkpoint)
    proof = engine.audit.prove(trace, checkpoint=checkpoint, with_trace=True)
    later = engine.audit.checkpoint()
    engine.close()

    assert "main is red" not in str(bare)
    assert (aura.check_proof(bare, checkpoint), aura.check_proof(proof, checkpoint)) == (True, True)
    assert not aura.check_proof(proof, later)
    for part in ("row", "trace"):
        for field, value in proof[part].items():
            altered = value + 1 if isinstance(value, int) else ("1" if value[0] == "0" else "0") + value[1:]
            assert not aura.check_proof({**proof, part: {**proof[part], field: altered}}), field
    assert not aura.check_proof({**proof, "path": proof["path"][::-1]})
    with pytest.raises(aura.InputError):
        aura.check_proof({"proves": "everything"})


def test_a_trace_cannot_be_proved_by_a_checkpoint_older_than_it(engine):
    checkpoint = engine.audit.checkpoint()
    with pytest.raises(aura.InputError, match="after that checkpoint"):
        engine.audit.prove(days(engine, 0)[0], checkpoint=checkpoint)


def test_a_consistency_proof_links_two_checkpoints(engine):
    days(engine, 0, 1)
    earlier = engine.audit.checkpoint()
    days(engine, 2, 3)
    proof = engine.audit.prove_consistency(earlier)
    assert (proof["checkpoint"], aura.check_proof(proof, earlier)) == (engine.audit.checkpoint(), True)
    assert not aura.check_proof({**proof, "path": proof["path"][1:]})


def test_pruned_rows_leave_checkpoints_proofs_and_roots_whole(engine, home):
    days(engine, 0, 1)
    oldest = engine.audit.checkpoint()
    days(engine, 2)
    tick_daily(engine, 3, 39)
    kept = days(engine, 40, 41)[-1]
    checkpoint, roots = engine.audit.checkpoint(), engine.audit.roots(now=at(days=41))
    pruned = engine.audit.prune(checkpoint, now=at(days=41))
    assert query(home, "SELECT min(seq) FROM audit_log") == query(home, "SELECT min(audit_seq) FROM traces")
    assert query(home, "SELECT min(seq) - 1 FROM audit_log") == [(pruned,)] != [(0,)]
    with reopened(engine, home) as again:
        days(again, 42)
        assert again.audit.verify(checkpoint).ok
        assert again.audit.roots(now=at(days=42))[: len(roots)] == roots
        assert aura.check_proof(again.audit.prove(kept, checkpoint=checkpoint), checkpoint)
        assert aura.check_proof(again.audit.prove_consistency(checkpoint), checkpoint)
        assert "pruned, past the checkpoint" in again.audit.verify(oldest).problem
        tick_daily(again, 43, 79)
        days(again, 80)
        tick_daily(again, 81, 119)
        days(again, 120)
        checkpoint = again.audit.checkpoint()
        assert again.audit.prune(checkpoint) > 0
        assert again.audit.verify(checkpoint).ok
        query(home, "DELETE FROM audit_base")
        assert again.audit.verify().problem == "audit row 1 is missing"


def test_an_edited_frontier_does_not_spoil_later_roots(engine, home):
    for day in range(2):
        engine.offer(idea(), now=at(days=day))
    query(home, "UPDATE audit_roots SET frontier_json = 'null'")
    engine.offer(idea(), now=at(days=2))
    assert len(engine.audit.roots(now=at(days=2))) == 2
    assert engine.audit.verify().ok
