"""Holds a store against everything that its hosts were told. It shares no rule with the engine."""

import json
from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta

import sqlcipher3

import aura
from faults.host import CEILING, ONCE, actions_file
from support import KEY, T0, ZONE

MOST_ATTEMPTS = 3
QUOTED = timedelta(days=3)  # how far back the things lie that a digest or an agent's card tells of


class Checker:
    def __init__(self, home):
        self.home = home
        self.now = T0
        self.tally = Counter()
        self._checkpoint = None
        self._begun = []
        self._answered = []
        self._fresh_signals = []
        self._cards_ever = {}
        self._times = defaultdict(set)  # of each trace, and of each offer
        self._traces_naming = defaultdict(set)

    def hear(self, reports):
        for stage, name, now, arguments, *result in reports:
            self.now = max(self.now, now)
            if stage == "begin":
                self._begun.append((name, arguments))
                if name == "offer":
                    self._times[arguments[0].id].add(now)
            else:
                self._answered.append((name, now, arguments, *result))
                self._fresh_signals += arguments[0] if name == "ingest" else []

    def check(self):
        with aura.Engine.open(self.home, key=KEY, tz=ZONE) as engine:
            assert engine.audit.verify(self._checkpoint).problem is None
            traces = {trace["trace_id"]: trace for trace in engine.traces(now=self.now)}
            pending = {card.id for card in engine.pending()}
            self._check_signals(engine)
            budget = engine.budget(now=self.now)
            self._checkpoint = engine.audit.checkpoint()
        # No engine is open in this process now, so a second SQLite drops no locks.
        with closing(sqlcipher3.connect(self.home / "memory.sqlite")) as db:
            db.execute(f"PRAGMA key = \"x'{KEY.hex()}'\"")
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            cards = {card["id"]: card for card in _payloads(db, "cards")}
            runs = {run["card"]: run for run in _payloads(db, "actions")}
            candidates = {name for (name,) in db.execute("SELECT id FROM candidates")}
            ops = [op for (op,) in db.execute("SELECT op FROM audit_log ORDER BY seq")]
            stored = db.execute("SELECT value FROM settings WHERE key = 'silence_budget_today'").fetchone()
        ledger = json.loads(stored[0]) if stored else {"tokens": budget.ceiling, "as_of": None}
        assert budget.tokens == (ledger["tokens"] if ledger["as_of"] == str(budget.as_of) else budget.ceiling)
        self._remember(traces, cards, runs)
        self._check_answers(traces, cards, candidates)
        self._check_outbox(traces, cards, pending)
        self._check_tokens(ops, spent_today=budget.ceiling - ledger["tokens"])
        self._check_actions(runs, cards)
        return runs

    def _remember(self, traces, cards, runs):
        """A later host may delete them."""
        self._cards_ever |= cards
        for trace_id, trace in traces.items():
            self._times[trace_id].add(datetime.fromisoformat(trace["ts"]))
            for candidate in trace["candidates"]:
                self._traces_naming[candidate.get("id")].add(trace_id)
        for run in runs.values():  # deleting the time of a confirm takes its decision too
            self._times[run["trace"]].add(datetime.fromtimestamp(run["confirmed_at"] / 1000, UTC))

    def _check_signals(self, engine):
        signals, self._fresh_signals = self._fresh_signals, []
        assert engine.ingest(signals, now=self.now).duplicates == len(signals), "an ingested signal is lost"
        paid = {node.data["merchant"].lower() for node in engine.memory.nodes(type="Transaction", now=self.now)}
        assert {signal.payee.lower() for signal in signals if isinstance(signal, aura.Transaction)} <= paid

    def _check_answers(self, traces, cards, candidates):
        for name, now, arguments, result in self._answered:
            # The trace of an offer that lost is about whatever led, which may be older.
            is_about_older = name == "offer" and not result.card and self._deleted_lately(now)
            if name == "offer" and not is_about_older and not self._may_be_deleted(now, result.trace_id):
                assert result.trace_id in traces, f"an acknowledged decision is lost: {result.trace_id}"
                self.tally["decisions"] += 1
            if name == "offer" and not self._may_be_deleted(now, result.trace_id, result.candidate_id):
                # A candidate that was held goes with the later decision that settled it.
                later = self._traces_naming[result.candidate_id]
                is_excused = any(self._may_be_deleted(now, trace_id) for trace_id in later)
                assert result.candidate_id in candidates or is_excused, "an acknowledged candidate is lost"
            for card in filter(None, {"offer": [getattr(result, "card", None)], "tick": result}.get(name, ())):
                quotes_older = card.agent != "host" or card.kinds == ("HELD_DIGEST",)
                if quotes_older and self._deleted_lately(card.ts):
                    continue
                if not self._may_be_deleted(card.ts, card.trace_id, *card.candidate_ids):
                    assert card.id in cards, "a returned card is lost"
                    assert card.agent == "comms" or cards[card.id]["title"] == card.title  # its titles are private
                    self.tally["host cards" if card.agent == "host" else "agent cards"] += 1
            if name in ("tap", "ack") and (card := cards.get(arguments[0])):
                assert card["delivery"] == "acknowledged"
                assert name == "ack" or arguments[1] in card["taps"], "an acknowledged tap is lost"
            if name == "delete":
                since, until = arguments
                assert not any(since <= datetime.fromisoformat(trace["ts"]) < until for trace in traces.values())

    def _may_be_deleted(self, ts, *ids):
        times = [ts, *(time for name in ids for time in self._times[name])]
        return any(since <= time < until for since, until in self._deleted() for time in times)

    def _deleted_lately(self, ts):
        return any(since <= ts and ts - QUOTED < until for since, until in self._deleted())

    def _deleted(self):
        return [arguments for name, arguments in self._begun if name == "delete"]

    def _check_outbox(self, traces, cards, pending):
        """Covers the cards that were committed and never returned, too."""
        touched = {arguments[0] for name, arguments in self._begun if name in ("tap", "ack")}
        now_ms = self.now.timestamp() * 1000
        for card in cards.values():
            trace = traces[card["trace"]]
            assert card["id"] in [listed["card_id"] for listed in trace["cards"]]
            if card["delivery"] == "acknowledged":
                assert card["id"] in touched - pending
            elif card["id"] not in pending and card["delivery"] != "scheduled":
                is_called_off = card["outcome"] == "failed" and card["shown_on"] is None
                has_lapsed = card["expires_at"] < now_ms or card["outcome"] == "timed_out"
                assert is_called_off or has_lapsed, f"{card['id']} left the outbox for no reason"

    def _check_tokens(self, ops, spent_today):
        cards = self._cards_ever.values()
        # One row pays for all the cards of one decision, and traces' ids sort in the order of deciding.
        costs = Counter(card["trace"] for card in cards if card["surface"] != "SILENT" and not card["safety"])
        assert ops.count("silence_budget_spend") == len(costs), "cards and payments differ"
        spent, unpaid = 0, sorted(costs, reverse=True)
        for op in ops:
            if op == "silence_budget_reset":
                spent = 0
            elif op == "silence_budget_spend":
                spent += costs[unpaid.pop()]
            elif op == "silence_budget_refund":
                spent = max(spent - 1, 0)
            assert spent <= CEILING, "a token was spent twice"
        assert spent == spent_today, f"today's cards cost {spent} tokens, and the ledger says {spent_today}"
        useful = {arguments[0] for name, arguments in self._begun if name == "tap" and arguments[1] == "useful"}
        never_seen = [card for card in cards if card["outcome"] == "failed" or card["delivery"] == "scheduled"]
        assert ops.count("silence_budget_refund") <= len(useful) + len(never_seen)
        offered = Counter(name for card in cards if card["agent"] == "host" for name in card["candidate_ids"])
        assert max(offered.values(), default=1) == 1, "one offer made two cards"
        self.tally["midnights"] = ops.count("silence_budget_reset")

    def _check_actions(self, runs, cards):
        path = actions_file(self.home)
        deeds = Counter(tuple(line.split()) for line in (path.read_text().splitlines() if path.exists() else ()))
        confirmed = {arguments[0] for name, arguments in self._begun if name == "tap" and arguments[1] == "confirm"}
        for (name, key), count in deeds.items():
            assert count <= (1 if name == ONCE else MOST_ATTEMPTS), f"{name} ran {count} times"
            assert key in confirmed, "an action ran without consent"
            assert key not in cards or count <= runs[key]["attempts"], "an action ran without a record"
        for key, run in runs.items():
            assert run["state"] != "done" or run["agent"] != "host" or (run["action"]["name"], key) in deeds
        for name, _, arguments, result in self._answered:
            if name == "tap" and result.outcome == "confirmed" and arguments[0] in cards:
                assert arguments[0] in runs, "an acknowledged confirm is lost"
        self.tally["actions"] = len(deeds)


def _payloads(db, table):
    return [json.loads(payload) for (payload,) in db.execute(f"SELECT payload_json FROM {table}")]
