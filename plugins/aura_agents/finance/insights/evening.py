"""When cards are proposed: at the review at 20:00, or at once for a very large debit.

Payments are read once an evening, and again only if a new one could change the result.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from msgspec import Struct

import aura
from aura_agents.finance.insights import anomaly, cards, large, outlook
from aura_agents.finance.insights.findings import DORMANT_AFTER, SOON, Findings
from aura_agents.finance.ledger import accounts, payments
from aura_agents.finance.ledger.corrections import Corrections

_OPENS = time(20)
_CLOSES = time(23, 59)  # what is still held is withdrawn, not left to expire, so the agent knows that it went untold
_DAY = timedelta(days=1)
_ANOMALY_EPISODE_GAP = timedelta(days=anomaly.WINDOW_DAYS)
_SHORTFALL_EPISODE_GAP = timedelta(days=5)
_LARGE = "debit"  # begins the id of a large debit's card
_LARGE_LASTS = 2 * large.FRESH


class _Episode(Struct):
    """A reason for a card. It lasts `until` a few days after it last held. `card` was proposed and not withdrawn."""

    until: date
    card: str | None = None


class _Watch(Struct, omit_defaults=True):
    newest: datetime = datetime.min.replace(tzinfo=UTC)
    unreviewed_since: datetime | None = None
    reviewed: date | None = None
    episodes: dict[str, _Episode] = {}
    tonight: list[str] = []  # the episodes proposed on the evening of `reviewed`
    bars: dict[str, Decimal] = {}  # by currency, what is far too little to be a very large debit
    may_have_large: bool = False
    large: dict[str, str] = {}  # the cards of the latest very large debits, by their keys


def payments_arriving(entries: Sequence[payments.Entry], ctx: aura.Context) -> None:
    """Call it before they are recorded. They are in order."""
    watch, earliest, latest = _watch(ctx), entries[0].ts, entries[-1].ts
    if ctx.now - earliest > large.FRESH:  # history, which may change what is usual
        watch.bars = {}
    is_held = not ctx.waiting.isdisjoint(watch.large.values())  # and may now be undone
    watch.may_have_large |= is_held or any(large.may_be(entry, watch.bars, ctx.now) for entry in entries)
    watch.newest = max(watch.newest, latest)
    watch.unreviewed_since = min(watch.unreviewed_since or earliest, earliest)
    ctx.save("watch", watch)


def recent_entries(until: datetime, ctx: aura.Context) -> list[payments.Entry]:
    until = until.astimezone(UTC)
    Corrections(ctx)  # puts back the payments of a correction that was erased
    return payments.entries(until - timedelta(days=outlook.HISTORY_DAYS), until + timedelta(milliseconds=1), ctx)


def propose(ctx: aura.Context) -> list[aura.Candidate]:
    watch, at_once = _watch(ctx), []
    if watch.may_have_large:
        watch.may_have_large = False
        at_once = _large_debits(watch, recent_entries(ctx.now, ctx), ctx.now - large.FRESH, ctx)
        ctx.save("watch", watch)
    return at_once + _evening(watch, ctx)


def _large_debits(
    watch: _Watch, entries: list[payments.Entry], since: datetime, ctx: aura.Context
) -> list[aura.Candidate]:
    """Those since then that are untold. Each opens an episode, so that the evening does not tell of it again."""
    search, candidates = large.Search(entries), []
    for currency in {entry.currency for entry in entries if entry.ts >= since}:
        _set_bar(watch, currency, search.outgoings.usual(currency, ctx.now.date())[0])
    found = {each.debit.key: each for each in search.since(min(since, ctx.now - _LARGE_LASTS))}
    for key in watch.large.keys() - found.keys():
        if (card := watch.large.pop(key)) in ctx.waiting:
            ctx.withdraw(card)
            watch.episodes = {name: episode for name, episode in watch.episodes.items() if episode.card != card}
    for key, each in found.items():
        if key not in watch.large and (debit := each.debit).ts >= since:
            watch.large[key] = card = f"{_LARGE}:{debit.ts:%Y-%m-%dT%H%M%S}:{debit.order + 1}"
            watch.episodes[_spree_name(debit.currency)] = _Episode(debit.date + _ANOMALY_EPISODE_GAP, card)
            candidates.append(cards.large_debit(card, each, debit.ts + _LARGE_LASTS))
    return candidates


def _set_bar(watch: _Watch, currency: str, usual: anomaly.Usual | None) -> None:
    if usual:
        watch.bars[currency] = large.TIMES_USUAL * usual.spent / 2


def _waiting(ctx: aura.Context) -> set[str]:
    """The evening's cards that are held."""
    return {card for card in ctx.waiting if not card.startswith(_LARGE)}


def _evening(watch: _Watch, ctx: aura.Context) -> list[aura.Candidate]:
    is_active, waiting = ctx.now - watch.newest < DORMANT_AFTER, _waiting(ctx)
    if not (is_active or waiting):
        ctx.idle()
        return []
    today, is_evening = ctx.now.date(), _OPENS <= ctx.now.time() < _CLOSES
    opens, closes = datetime.combine(today, _OPENS, ctx.tz), datetime.combine(today, _CLOSES, ctx.tz)
    ctx.idle(opens, closes, watch.newest + DORMANT_AFTER)
    # A payment made after 20:00 waits for tomorrow, unless it bears on a card that is still held.
    has_news = watch.unreviewed_since is not None and (watch.unreviewed_since <= opens or bool(waiting))
    candidates = []
    if is_evening and is_active and (watch.reviewed != today or has_news):
        candidates = _review(watch, recent_entries(ctx.now, ctx), today, ctx)
        watch.reviewed, watch.unreviewed_since = today, None
        _withdraw_all_but(candidates, watch, ctx)
        ctx.save("watch", watch)
    elif waiting and not (is_evening and is_active):
        _withdraw_all_but([], watch, ctx)
        ctx.save("watch", watch)
    if is_evening and (candidates or waiting):
        ctx.wake_at(closes)
    if is_active:
        ctx.wake_at(opens if ctx.now < opens else opens + _DAY)
    return candidates


def _watch(ctx: aura.Context) -> _Watch:
    """If it was erased and payments remain, what the last few evenings would have told counts as told."""
    watch = ctx.load("watch", _Watch)
    if watch is None:
        entries = recent_entries(ctx.now, ctx)
        watch = _Watch(entries[-1].ts) if entries else _Watch()
        for days_ago in range(_SHORTFALL_EPISODE_GAP.days if entries else 0, 0, -1):
            day = ctx.now.date() - timedelta(days=days_ago)
            opened = datetime.combine(day, _OPENS, ctx.tz)
            _review(watch, [entry for entry in entries if entry.ts <= opened], day, ctx)
        _large_debits(watch, entries, ctx.now - _ANOMALY_EPISODE_GAP, ctx)
        ctx.save("watch", watch)
    return watch


def _review(watch: _Watch, entries: list[payments.Entry], today: date, ctx: aura.Context) -> list[aura.Candidate]:
    """Tells of one currency and one account at most: the most unusual, and the first to run out."""
    expires = datetime.combine(today + _DAY, time(), ctx.tz)
    findings = Findings(entries, today, last_review=datetime.combine(today - _DAY, _OPENS, ctx.tz))
    watch.tonight = watch.tonight if watch.reviewed == today else []
    watch.episodes = {name: episode for name, episode in watch.episodes.items() if episode.until >= today}

    for currency, spending in findings.spending.items():
        _set_bar(watch, currency, spending.usual)

    def untold(name: str, until: date) -> bool:
        episode = watch.episodes.setdefault(name, _Episode(today))
        episode.until = until
        return episode.card is None or episode.card in _waiting(ctx)

    anomalies = [spending for spending in findings.spending.values() if spending.is_anomaly]
    sprees = [each for each in anomalies if untold(_spree_name(each.currency), each.last_day + _ANOMALY_EPISODE_GAP)]
    spree = max(sprees, key=lambda spree: spree.ratio, default=None)
    shortfalls = []
    for account in accounts.with_balances(entries):
        with_spree = spree if spree and spree.currency == account.currency else None
        if shortfall := findings.shortfall(account, with_spree):
            is_soon = shortfall.hits_zero <= today + SOON
            is_news = is_soon and untold(_account_name(account, ctx), today + _SHORTFALL_EPISODE_GAP)
            # An account that is known to stand empty says nothing of a spree that came out of another.
            bears_on_spree = with_spree and (is_news or shortfall.hits_zero > today or _paid(account, with_spree))
            if bears_on_spree or (is_news and not spree):
                shortfalls.append(shortfall)
    first = min(shortfalls, key=lambda shortfall: shortfall.hits_zero, default=None)

    candidates = []
    if spree:
        name = _spree_name(spree.currency)
        watch.episodes[name].card = card = _card_id("spending", name, watch, today)
        candidates.append(cards.anomaly(card, spree, first, today, expires))
    if first:
        name = _account_name(first.account, ctx)
        card = _card_id("balance", name, watch, today)
        if first.hits_zero <= today + SOON:  # a distant date does not use up the warning that zero is near
            watch.episodes[name].card = card
        own = findings.spending[first.account.currency]
        candidates.append(cards.projection(card, own, first, today, expires, beside_anomaly=bool(spree)))
    return candidates


def _paid(account: accounts.Account, spree: anomaly.Spending) -> bool:
    debits = (entry for entry in account.payments if entry.direction == "debit")
    return any(0 <= (spree.last_day - debit.date).days < anomaly.WINDOW_DAYS for debit in debits)


def _withdraw_all_but(candidates: Sequence[aura.Candidate], watch: _Watch, ctx: aura.Context) -> None:
    lapsed = _waiting(ctx) - {candidate.id for candidate in candidates}
    for candidate_id in sorted(lapsed):
        ctx.withdraw(candidate_id)
    for episode in watch.episodes.values():
        if episode.card in lapsed:
            episode.card = None


def _card_id(prefix: str, episode: str, watch: _Watch, today: date) -> str:
    """By number, since ids are audited and must name no account, and must be the same in every replay."""
    if episode not in watch.tonight:
        watch.tonight.append(episode)
    return f"{prefix}:{today}:{[name for name in watch.tonight if name.startswith(prefix)].index(episode) + 1}"


def _spree_name(currency: str) -> str:
    return f"spending:{currency}"


def _account_name(account: accounts.Account, ctx: aura.Context) -> str:
    return f"balance:{ctx.hash(f'{account.currency} {account.last4}')[:12]}"
