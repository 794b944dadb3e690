"""Replays simulated people through Aura, prints how well it chose, and exits 1 if a figure misses its target."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from statistics import fmean

import click
from rich.console import Console
from rich.table import Table

from evaluation.figure import Figure
from evaluation.pacing.noisy_people import simulate_noisy
from evaluation.pacing.people import Person, recorded, simulate
from evaluation.pacing.policies import Run, Shown, by_aura, by_threshold
from evaluation.pacing.scoring import cards_of_kind, score

_RECORDED = 3
_SOURED = 8
_SOURS_ON_DAY = 35
_FORTNIGHT_BEFORE, _FORTNIGHT_FROM_A_WEEK_AFTER = range(21, 35), range(42, 56)


@click.command(help=__doc__)
@click.option("--people", "count", type=click.IntRange(min=1), default=80, help="How many to simulate.")
@click.option("--each", is_flag=True, help="Print each person's figures too.")
def main(count: int, each: bool) -> None:
    people = recorded() + [simulate(seed) for seed in range(count)]
    soured = [simulate(seed, sours_on_day=_SOURS_ON_DAY) for seed in range(_SOURED)]
    noisy = [simulate_noisy(seed) for seed in range(max(count // 2, 1))]
    with ProcessPoolExecutor() as pool:
        among_noise = list(pool.map(by_aura, noisy, repeat({"daily_cap": 3})))
        capped = list(pool.map(by_aura, people, repeat({"daily_cap": 3})))
        default = list(pool.map(by_aura, people, repeat({})))
        after_souring = list(pool.map(by_aura, soured, repeat({})))

    console = Console(markup=False, highlight=False)
    if each:
        for person, run, free in zip(people, capped, default, strict=True):
            share, vital = score(person, run.shown)
            console.print(f"{person.name:14} {share:.3f} {vital:.3f} {fmean(free.tokens_left):.2f}")
    console.print(_comparison(people, [run.shown for run in capped]))
    figures = [*_choice(people, capped), _budget(default), _demotion(soured, after_souring)]
    share = fmean(score(person, run.shown)[0] for person, run in zip(noisy, among_noise, strict=True))
    figures.append(Figure(name="Share of the best possible value, among noisy apps", value=share, at_least=0.8))
    for figure in figures:
        console.print(f"{figure.name}: {figure.value:.3f} ({figure.target}{'' if figure.is_met else ': missed'})")
    raise SystemExit(0 if all(figure.is_met for figure in figures) else 1)


def _comparison(people: Sequence[Person], by_engine: Sequence[Shown]) -> Table:
    policies = {
        "First come, first served": [by_threshold(person, 0) for person in people],
        "A fixed threshold of 0.75": [by_threshold(person, 0.75) for person in people],
        "Aura": by_engine,
    }
    table = Table("Share of best / vital shown", "Recorded", "Simulated", "All", box=None)
    for name, shown in policies.items():
        scores = list(map(score, people, shown))
        groups = (scores[:_RECORDED], scores[_RECORDED:], scores)
        table.add_row(name, *(" / ".join(f"{fmean(own):.3f}" for own in zip(*group, strict=True)) for group in groups))
    return table


def _choice(people: Sequence[Person], runs: Sequence[Run]) -> Iterator[Figure]:
    shares, vitals = zip(*(score(person, run.shown) for person, run in zip(people, runs, strict=True)), strict=True)
    yield Figure(name="Share of the best possible value", value=fmean(shares), at_least=0.83)
    yield Figure(name="Vital items shown", value=fmean(vitals), at_least=0.8)


def _budget(runs: Sequence[Run]) -> Figure:
    mean = fmean(fmean(run.tokens_left) for run in runs)
    return Figure(name="Tokens left at day's end, with the default cap", value=mean, at_least=1)


def _demotion(people: Sequence[Person], runs: Sequence[Run]) -> Figure:
    def cards(days: range) -> int:
        return sum(cards_of_kind(person, run.shown, "MAIN", days) for person, run in zip(people, runs, strict=True))

    kept = cards(_FORTNIGHT_FROM_A_WEEK_AFTER) / cards(_FORTNIGHT_BEFORE)
    return Figure(
        name="Share of its cards that a kind keeps, from a week after it turns useless", value=kept, at_most=0.33
    )


if __name__ == "__main__":
    main()
