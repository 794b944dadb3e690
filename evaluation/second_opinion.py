"""Whether a language model helps with the bank messages that the parser cannot settle."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import click

import aura
from aura_agents.finance.parsing import sms
from evaluation.sms import SET_ASIDE

_FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)


class _Examiner:
    """An agent, since only those can ask the model."""

    manifest = aura.Manifest(name="examiner", signals=(), kinds=(), tools=("read",))

    def observe(self, signals: Sequence[aura.Signal], ctx: aura.Context) -> None:
        pass

    def propose(self, ctx: aura.Context) -> Iterable[aura.Candidate]:
        return ()

    def read(self, ctx: aura.Context, sender: str, text: str) -> dict[str, Any]:
        answers: list[dict[str, Any] | None] = []

        def fill(instruction: str, text: str, shape: Mapping[str, object]) -> dict[str, Any] | None:
            answers.append(ctx.fill(instruction, text, shape))
            return answers[-1]

        report = sms.parse(sender, text, fill=fill)
        is_taken = bool(report and report.direction)
        return {"answers": answers, "payment": [report.amount, report.direction] if report and is_taken else None}


def _outcome(sample: Mapping[str, Any], payment: list[str] | None) -> str:
    if not sample["is_transaction"]:
        return "look-alikes let in" if payment else "look-alikes kept out"
    if payment is None:
        return "payments still missed"
    is_right = (Decimal(payment[0]), payment[1]) == (Decimal(sample["amount"]), sample["direction"])
    return "payments gained" if is_right else "payments read wrongly"


@click.command(help=__doc__)
@click.argument("gguf", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(gguf: Path) -> None:
    samples = [json.loads(line) for line in SET_ASIDE.read_text("utf-8").splitlines()]
    outcomes: Counter[str] = Counter()
    with aura.Engine.temporary(agents=[_Examiner()]) as engine:
        engine.configure("model.path", str(gguf))
        for day, sample in enumerate(samples):  # a day each, so that no Closure Budget runs out
            arguments = {"sender": sample["sender"], "text": sample["body"]}
            read = engine.call("examiner.read", arguments, now=_FIRST_DAY + timedelta(days=day))
            if None in read["answers"]:
                raise click.ClickException("the model gave no answer")
            if read["answers"]:
                outcomes[_outcome(sample, read["payment"])] += 1
    click.echo(f"Of {len(samples)} set-aside messages, the model was asked about {outcomes.total()}:")
    for outcome, count in sorted(outcomes.items()):
        click.echo(f"  {count:3} {outcome}")


if __name__ == "__main__":
    main()
