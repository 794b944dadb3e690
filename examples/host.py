"""A small host: it offers two cards, asks before it acts, and carries on after a restart."""

import sys
from datetime import UTC, datetime, timedelta

import aura


def show(engine: aura.Engine, card: aura.Card, now: datetime) -> None:
    print(f"{now:%H:%M} {card.title} ({engine.budget(now=now).tokens} tokens left)")
    engine.ack(card.id)
    if card.confirm_required:  # a real host would wait for the person's tap
        engine.tap(card.id, "confirm", now=now + timedelta(seconds=5))


home, now = sys.argv[1], datetime(2026, 5, 7, 9, 0, tzinfo=UTC)
rerun = aura.Action("RERUN_BUILD", {"build": 412}, label="Run the build again")

with aura.Engine.open(home, tz="UTC", agents=[]) as engine:
    engine.offer(aura.Candidate(kind="PARCEL", title="Your parcel is here", value=0.9), now=now)
    red = engine.offer(aura.Candidate(kind="BUILD_FAILED", title="Rerun main?", value=0.8, action=rerun), now=now)
    print(f"{now:%H:%M} held: {red.reason_code}")
# The host stops here, with one card undelivered and one candidate held.

with aura.Engine.open(home, agents=[]) as engine:
    engine.on_action("RERUN_BUILD", lambda action: print("rerunning build", action.args["build"]), idempotent=True)
    for card in engine.pending():
        show(engine, card, now)
    while deadline := engine.next_deadline():  # on the wall clock, engine.run(on_card=...) is this loop
        for card in engine.tick(now=deadline):
            show(engine, card, deadline)
    print("outcome:", engine.trace(engine.decision(red.candidate_id).trace_id or "")["outcome"])
