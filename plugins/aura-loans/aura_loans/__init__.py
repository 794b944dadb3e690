"""Library loans: offers to renew a book shortly before it is due, and takes that back if it is returned.

It hears two `custom` events: "borrowed", with `title` and `due` (a date), and "returned", with `title`.
"""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta

import aura

Loans = dict[str, date]  # when each is due, by its title

_TELL_AT = time(18)


class LoansAgent:
    manifest = aura.Manifest(
        name="loans",
        signals=("custom",),
        kinds=("LOAN_DUE",),
        tools=("due",),
        settings={
            "notice_days": aura.Setting(2, "Days of notice before a book is due", low=0, high=14),
            "renewal_days": aura.Setting(21, "Days that a renewal adds", low=15, high=90),
        },
        sensitive={"book": "text"},
    )
    idempotent = ("RENEW",)

    def observe(self, signals: Sequence[aura.Signal], ctx: aura.Context) -> None:
        loans = ctx.load("loans", Loans) or {}
        for signal in signals:
            if isinstance(signal, aura.Custom) and signal.name == "borrowed":
                loans[signal.data["title"]] = date.fromisoformat(signal.data["due"])
            elif isinstance(signal, aura.Custom) and signal.name == "returned":
                loans.pop(signal.data["title"], None)
        ctx.save("loans", loans or None)

    def propose(self, ctx: aura.Context) -> Iterator[aura.Candidate]:
        current = set()
        for title, due in (ctx.load("loans", Loans) or {}).items():
            tell_at = datetime.combine(due - timedelta(days=ctx.settings["notice_days"]), _TELL_AT, ctx.tz)
            too_late = datetime.combine(due + timedelta(days=1), time(), ctx.tz)
            ctx.wake_at(tell_at)
            if tell_at <= ctx.now < too_late:
                current.add(candidate_id := f"{title} {due}")
                yield aura.Candidate(
                    id=candidate_id,
                    kind="LOAN_DUE",
                    title=f"{title} is due on {due:%A}. Renew it?",
                    value=0.8,
                    expires=too_late,
                    facts={"book": title, "due": aura.Fact(str(due), phrase=f"it is due on {due.day} {due:%B}")},
                    action=aura.Action("RENEW", {"title": title, "due": due}, label="Renew the loan"),
                )
        for stale in ctx.waiting - current:
            ctx.withdraw(stale)

    def execute(self, action: aura.Action, ctx: aura.Context) -> None:
        """A real one would also tell the library. Counting from the card's date makes a retry harmless."""
        loans, title = ctx.load("loans", Loans) or {}, action.args["title"]
        if title in loans:
            loans[title] = date.fromisoformat(action.args["due"]) + timedelta(days=ctx.settings["renewal_days"])
            ctx.save("loans", loans)

    def due(self, ctx: aura.Context, by: date = date.max) -> Loans:
        """The books that are due on or before `by`."""
        return {title: due for title, due in (ctx.load("loans", Loans) or {}).items() if due <= by}


@aura.hookimpl
def aura_agents() -> list[aura.Agent]:
    return [LoansAgent()]
