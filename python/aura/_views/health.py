"""Signs that silence is hiding a breakage, as sentences."""

from collections.abc import Iterator, Mapping
from datetime import datetime, tzinfo

from aura._api.review import Checkup, UnwelcomeSource
from aura._views.names import kind_in_words
from aura._views.words import counted, day_and_time

_MOST_UNDELIVERED = 3


def problems(checkup: Checkup, zone: tzinfo, titles: Mapping[str, str] | None = None) -> Iterator[str]:
    """With `titles`, which are by card id, it is for a screen that has no use for ids."""

    def when(moment: datetime) -> str:
        return day_and_time(moment.astimezone(zone))

    for down in checkup.down_connections:
        yield f"The connection {down.name} has been down since {when(down.since)}: {down.error}."
    for source in checkup.sources:
        if source.quiet:
            yield f"No {source.name} signal has come since {when(source.last)}."
    for agent in checkup.failing_agents:
        trouble = "been too slow" if agent.status == "timed_out" else "failed"
        cause = f" ({agent.error})" if agent.error else ""
        yield f"The {agent.agent} agent has {trouble} to {agent.stage} since {when(agent.since)}{cause}."
    for error in checkup.model_errors:
        yield f"A model cannot be used, so Aura goes on without it: {error}."
    if checkup.missing_train_from:
        yield f"{checkup.missing_train_from}: there is no such file, so model.train_from teaches nothing."
    for card in checkup.undelivered[-_MOST_UNDELIVERED:]:
        name = (titles or {}).get(card.card_id) or kind_in_words(card.kinds[0])
        yield f'The card "{name}" of {when(card.ts)} never reached you{f" ({card.card_id})" if titles is None else ""}.'
    if earlier := len(checkup.undelivered[:-_MOST_UNDELIVERED]):
        yield f"Nor did {counted(earlier, 'earlier card')} this week."


def advice_on(source: UnwelcomeSource) -> str:
    return f"You dismissed the last {source.dismissed} urgent cards from {source.name}."
