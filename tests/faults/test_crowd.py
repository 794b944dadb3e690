"""Four processes with many threads each, on one store."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from random import Random

from faults.checker import Checker
from faults.host import CEILING, Host, actions_file
from faults.processes import PATIENCE_S, Child
from support import T0

PROCESSES, THREADS, ROUNDS = 4, 6, 6


def crowd(home, start, seed, report):
    host = Host(home, report, Random(seed), T0)
    start.wait(PATIENCE_S)  # so that they race to create the store, too
    host.open()
    start.wait(PATIENCE_S)

    def work(thread):
        for turn in range(ROUNDS):
            host.offer(number=turn * THREADS + thread)  # each process offers the same ones
            (host.ingest if (turn + thread) % 3 == 0 else host.tick)()
            for card in host.engine.pending(now=T0):
                for tap in ("confirm", "useful") if card.confirm_required else ("useful",):
                    host.call("tap", (card.id, tap))

    with host.engine, ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(work, range(THREADS)))


def test_a_crowd_spends_each_token_returns_each_card_and_runs_each_action_once(home):
    start = get_context("fork").Barrier(PROCESSES)
    with ExitStack() as stack:
        children = [stack.enter_context(Child(partial(crowd, home, start, seed))) for seed in range(PROCESSES)]
        with ThreadPoolExecutor(PROCESSES) as readers:
            reports = [report for reports in readers.map(Child.finish, children) for report in reports]
    checker = Checker(home)
    checker.hear(reports)
    runs = checker.check()

    def results(name):
        return [report[4] for report in reports if report[:2] == ("end", name)]

    assert len(results("offer")) == PROCESSES * THREADS * ROUNDS
    returned = [decision.card for decision in results("offer") if decision.card]
    returned += [card for cards in results("tick") for card in cards]
    assert len({card.id for card in returned}) == len(returned) > CEILING
    assert set(Counter(tap.card_id for tap in results("tap") if tap.refunded).values()) == {1}
    assert {run["state"] for run in runs.values()} == {"done"}
    assert sorted(line.split()[1] for line in actions_file(home).read_text().splitlines()) == sorted(runs)
    assert [ingested.failures for ingested in results("ingest") if ingested.failures] == []
