"""Random days through the real engine and store. The Rust crate runs many more through the rules alone."""

import json
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import aura
from support import KEY, idea

SCHEMA = json.loads((Path(__file__).parents[2] / "schemas" / "trace.v1.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA, format_checker=jsonschema.Draft202012Validator.FORMAT_CHECKER)
ZONES = ["America/Santiago", "Asia/Kolkata", "Pacific/Kiritimati", "Pacific/Pago_Pago"]


class Days(RuleBasedStateMachine):
    """Keeps books of its own, from the calendar and the cards that it sees."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.now = self.latest = datetime(2026, 9, 5, 20, tzinfo=UTC)  # Santiago's next day has no midnight
        self.day, self.spent, self.ceiling = None, 0, 3
        self.cards, self.refunded, self.decisions = [], set(), []
        self.open(ZONES[0])

    def open(self, zone):
        self.engine = aura.Engine.open(self.folder.name, key=KEY, tz=zone, agents=[])
        self.engine.on_event(self.note)
        self.turn_day()
        self.engine.tick(now=self.now)

    def turn_day(self):
        self.latest = max(self.latest, self.now)
        today = self.now.astimezone(self.engine.tz).date()
        if self.day is None or today > self.day:
            self.day, self.spent = today, 0

    def note(self, event):
        if event.name in ("card", "silence"):
            self.decisions.append(event.data["trace_id"])
        if event.name == "card":
            self.cards.append((event.data["card_id"], self.day))
            if event.data["surface"] != "SILENT":
                assert self.spent < self.ceiling
                self.spent += 1

    @rule(
        kind=st.sampled_from(["NEWS", "BILL", "MUTE_GROUP_30", "NAP_15"]),
        value=st.sampled_from([0.9, 1.0, 0.6, 0.1]),
        surface=st.sampled_from(["PHONE_CARD", "WATCH", "SILENT"]),
        acts=st.booleans(),
        after_min=st.sampled_from([31, 0, 5]),
    )
    def offer(self, kind, value, surface, acts, after_min):
        self.now += timedelta(minutes=after_min)
        self.turn_day()
        candidate = idea(kind, value, surface=surface, action=aura.Action("ACT") if acts else None)
        assert self.engine.offer(candidate, now=self.now).trace_id in self.decisions
        # An offer can bring out a held card too, whose token would return if the host never fetched it.
        self.engine.pending(now=self.now)

    @rule(minutes=st.integers(0, 900))
    def wait(self, minutes):
        self.now += timedelta(minutes=minutes)
        self.turn_day()
        self.engine.tick(now=self.now)

    @rule(hours=st.integers(1, 47))
    def set_the_clock_back(self, hours):
        self.now = min(self.now, self.latest - timedelta(hours=hours))

    @rule(zone=st.sampled_from(ZONES))
    def restart(self, zone):
        self.engine.close()
        self.open(zone)

    @rule(ceiling=st.integers(1, 5))
    def change_the_ceiling(self, ceiling):
        self.engine.configure("ceiling", ceiling, now=self.now)
        self.ceiling = ceiling

    @precondition(lambda self: self.cards)
    @rule(back=st.integers(0, 2), action=st.sampled_from(["useful", "confirm", "dismiss"]))
    def tap(self, back, action):
        card, day = self.cards[max(0, len(self.cards) - 1 - back)]
        self.engine.tap(card, action, now=self.now)
        if action == "useful" and day == self.day and card not in self.refunded:
            self.refunded.add(card)
            self.spent = max(0, self.spent - 1)

    @invariant()
    def the_books_agree(self):
        assert self.engine.budget(now=self.now).tokens == max(0, self.ceiling - self.spent)

    def teardown(self):
        with self.folder, self.engine:
            traces = self.engine.traces()
            assert [trace["trace_id"] for trace in traces] == self.decisions
            for trace in traces:
                VALIDATOR.validate(trace)
            assert self.engine.audit.verify().ok


TestDays = Days.TestCase
TestDays.settings = settings(max_examples=40, stateful_step_count=50)
