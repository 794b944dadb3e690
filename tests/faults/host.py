"""A busy host. It reports each call before making it, and the result once the call has returned."""

import time
from datetime import timedelta

import aura
from support import KEY, ZONE, idea

CEILING = 5
SETTINGS = {
    "ceiling": CEILING,
    "daily_cap": 100,
    "window_min": 0,
    "confirm_timeout_s": 4 * 3600,
    "retention.traces": "never",
    "retention.conversations": 7,
    "retention.health": 7,
}
ONCE, REPEATABLE = "PAY", "RERUN"


class Host:
    def __init__(self, home, report, random, now):
        self.now = self._started_at = now
        self._home, self._report, self._random = home, report, random
        self.engine = None

    def open(self):
        self._report(("begin", "open", self.now, ()))
        self.engine = aura.Engine.open(self._home, key=KEY, tz=ZONE)
        self._report(("end", "open", self.now, (), None))
        settings = self.engine.settings()
        for key, value in SETTINGS.items():
            if settings[key] != value:
                self.engine.configure(key, value, now=self.now)
        self.engine.on_action(ONCE, self._act)
        self.engine.on_action(REPEATABLE, self._act, idempotent=True)

    def live(self, unanswered):
        """Runs until it is killed. Like a careful host, it first repeats the offer or tap that got no answer."""
        self.open()
        self.tick()
        if unanswered:
            self.call(*unanswered)
        steps = {self.offer: 8, self.ingest: 4, self.tick: 4, self.answer: 9, self.purge: 1, self.delete: 1}
        while True:
            is_absent = self._random.random() < 0.08
            self.now += timedelta(minutes=self._random.randint(*(600, 3000) if is_absent else (1, 20)))
            self._random.choices(list(steps), steps.values())[0]()

    def call(self, name, arguments, function=None):
        self._report(("begin", name, self.now, arguments))
        result = (function or getattr(self.engine, name))(*arguments, now=self.now)
        self._report(("end", name, self.now, arguments, result))

    def offer(self, number=None):
        number = self._random.getrandbits(40) if number is None else number
        action = (None, aura.Action(ONCE), aura.Action(REPEATABLE))[number % 3]
        self.call("offer", (idea(f"KIND_{number}", id=f"c{number}", action=action, body="details " * (number % 400)),))

    def ingest(self):
        number, now = self._random.getrandbits(40), self.now
        chat = {"app": "chat", "channel": "Studio", "sender": "Dev", "text": "Can you send the poster tonight?"}
        signals = [
            aura.Transaction(ts=now, amount=number % 10**6, currency="INR", direction="debit", payee=f"Shop {number}"),
            aura.Health(ts=now, metric="sleep_min", value=self._random.randint(200, 500)),
            aura.CalendarEvent(ts=now, id=f"e{number}", title="Quiz", start=now + timedelta(hours=2), travel_min=20),
            aura.Device(ts=now, event="unlock"),
            *(aura.Notification(ts=now, id=f"n{number}-{n}", **chat) for n in range(self._random.choice((1, 1, 22)))),
        ]
        self.call("ingest", (signals,))

    def tick(self):
        self.call("tick", ())

    def answer(self):
        if cards := self.engine.pending(now=self.now):
            card = self._random.choice([card for card in cards if card.confirm_required] or cards)
            taps = ["confirm"] * 6 if card.confirm_required else ["useful"] * 3
            if tap := self._random.choice([*taps, "dismiss", None]):
                self.call("tap", (card.id, tap))
            else:
                self.call("ack", (card.id,))
            if tap == "confirm":
                self.call("tap", (card.id, "useful"))

    def purge(self):
        self.call("purge", (), self.engine.memory.purge)

    def delete(self):
        """Only from before this host started, so that the checker has seen every card that goes."""
        until = self._started_at - timedelta(hours=self._random.randint(1, 72))

        def delete(since, until, now):
            return self.engine.memory.delete(since=since, until=until, now=now)

        self.call("delete", (until - timedelta(hours=2), until), delete)

    def _act(self, action):
        self._report(("begin", "act", self.now, ()))
        with actions_file(self._home).open("a") as file:
            file.write(f"{action.name} {action.key.partition('-')[0]}\n")
        time.sleep(0.003)  # leaves room for a kill between the deed and its record
        self._report(("end", "act", self.now, (), None))


def actions_file(home):
    return home.with_name(f"{home.name}-actions")
