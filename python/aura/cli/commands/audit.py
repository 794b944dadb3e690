"""`audit`: checks on the audit log, and proofs about it."""

import sys

import click

from aura._client.native import check_proof
from aura.cli.evidence import checkpoint_in, naming, proof_in
from aura.cli.exits import FAILED_CHECK
from aura.cli.options import Options, global_options, pass_options, text
from aura.cli.output import print_json


@click.group()
@global_options
def audit() -> None:
    """Check the audit log, and prove what is in it. A FILE or PROOF of - is standard input.

    \b
      aura audit checkpoint > checkpoint.txt
      aura audit verify --checkpoint checkpoint.txt
    """


@audit.command(short_help="Check that nothing in the store was altered.")
@click.option("--checkpoint", "file", metavar="FILE", help="A checkpoint that you kept, which the log must still hold.")
@pass_options
def verify(options: Options, file: str | None) -> None:
    """Check the log's hash chain, and every trace, daily root and the budget against it. Exits 1 on a fault."""
    with options.open_to_look() as engine, checkpoint_in(file) as kept:
        result = engine.audit.verify(kept)
    if options.json:
        print_json(result)
    else:
        from aura.cli.render import assurance

        assurance.show_verification(result, pinned=kept is not None)
    if not result.ok:
        raise click.exceptions.Exit(FAILED_CHECK)


@audit.command(short_help="Print a checkpoint to keep elsewhere.")
@pass_options
def checkpoint(options: Options) -> None:
    """Print three lines that pin the log as it stands. They hold no content; keep them off this device."""
    with options.open_to_look() as engine:
        lines = engine.audit.checkpoint()
    if options.json:
        print_json({"checkpoint": lines})
    else:
        sys.stdout.write(lines)
        sys.stdout.flush()


@audit.command(short_help="List the daily Merkle roots.")
@pass_options
def roots(options: Options) -> None:
    """List the daily Merkle roots, oldest first, after sealing any day that is due."""
    with options.open_to_look() as engine:
        found = engine.audit.roots()
    if options.json:
        for root in found:
            print_json(root)
    else:
        from aura.cli.render import assurance

        assurance.show_roots(found)


@audit.command(short_help="Prove that a trace is in the log, or that the log only grew.")
@click.argument("wanted", metavar="[ID]", type=text, required=False)
@click.option("--checkpoint", "file", metavar="FILE", help="Prove it against this checkpoint.")
@click.option("--with-trace", is_flag=True, help="Include the trace, unredacted.")
@click.option("--since", metavar="FILE", help="In place of ID: prove that the log only grew since this checkpoint.")
@pass_options
def prove(options: Options, wanted: str | None, file: str | None, with_trace: bool, since: str | None) -> None:
    """Print a proof as one line of JSON, which `audit check` checks. ID is a trace's or a card's."""
    if (wanted is None) == (since is None):
        raise click.UsageError("give either an ID or --since FILE")
    if since is not None and (with_trace or file is not None):
        raise click.UsageError("--checkpoint and --with-trace go only with an ID")
    with options.open_to_look() as engine, checkpoint_in(since if wanted is None else file) as kept:
        if wanted is None:
            proof = engine.audit.prove_consistency(str(kept))
        else:
            proof = engine.audit.prove(wanted, checkpoint=kept, with_trace=with_trace)
    print_json(proof)


@audit.command(short_help="Check a proof, with no store and no key.")
@click.argument("path", metavar="PROOF")
@click.option("--checkpoint", "file", metavar="FILE", help="A checkpoint that you trust, to hold the proof to.")
@pass_options
def check(options: Options, path: str, file: str | None) -> None:
    """Check a proof that `audit prove` printed. It needs no store and no key. Exits 1 if the proof fails."""
    if path == file == "-":
        raise click.UsageError("only one of PROOF and FILE can be standard input")
    with naming(path):
        proof = proof_in(path)
        is_sound = check_proof(proof)
    with checkpoint_in(file) as trusted:
        ok = check_proof(proof, trusted)
    problem = None if ok else "it is about another checkpoint" if is_sound else "its hashes do not add up"
    if options.json:
        print_json({"ok": ok, "proves": proof["proves"], "trusted": trusted is not None, "problem": problem})
    else:
        from aura.cli.render import assurance

        assurance.show_check(proof, problem, trusted=trusted is not None)
    if not ok:
        raise click.exceptions.Exit(FAILED_CHECK)


@audit.command(short_help="Delete old audit rows behind a checkpoint.")
@click.option("--checkpoint", "file", metavar="FILE", required=True, help="Rows after this checkpoint are kept.")
@pass_options
def prune(options: Options, file: str) -> None:
    """Delete the audit rows behind a checkpoint, up to the first that a kept trace needs.

    Earlier checkpoints may no longer verify afterwards, so keep this one.
    """
    with options.open_to_look() as engine, checkpoint_in(file) as kept:
        pruned = engine.audit.prune(str(kept))
    if options.json:
        print_json({"pruned": pruned})
    else:
        from aura.cli.render import assurance

        assurance.show_pruned(pruned)
