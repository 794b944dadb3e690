"""Says on stderr what went wrong in the engine during a replay or an import."""

from collections import Counter

from aura._api.types import Event
from aura._views.words import counted
from aura.cli.output import notice

_NAMED = 5


def in_words(problem: Event) -> str:
    data = problem.data
    if problem.name == "trace_quarantined":
        return f"a trace was quarantined, since {data['path']} fails the schema's `{data['keyword']}`"
    what = "could not take a signal" if problem.name == "signal_failed" else "was left out of a tick"
    return f"the {data['agent']} agent {what}: {data['error']}"


def report_problems(problems: Counter[str]) -> None:
    for problem, count in problems.most_common(_NAMED):
        notice(f"Warning: {problem} ({counted(count, 'time')})")
    if others := sum(count for _, count in problems.most_common()[_NAMED:]):
        notice(f"Warning: and {others:,} more")
