"""What a storm costs, and many candidates that wait."""

import math
import time
from datetime import timedelta
from itertools import count

import pytest

import aura
from workloads import START

FEW, MANY = 1000, 10_000
N_LOG_N = round(MANY * math.log(MANY) / (FEW * math.log(FEW)), 1)
STEP = timedelta(seconds=1)


def new_engine():
    return aura.Engine.temporary(tz="UTC", agents=[], simulated=True)


def storm_s(alerts):
    with new_engine() as engine:
        started = time.perf_counter()
        for host in range(alerts):
            alert = aura.Candidate(kind="DOWN", title=f"host-{host} is down", priority="high", group="rack")
            engine.offer(alert, now=START + host * STEP)
        taken_s = time.perf_counter() - started
        (record,) = engine.review.cards()
        assert (record.card.count, engine.budget(now=START).tokens) == (alerts, 2)
    return taken_s


def test_a_storm_is_one_card(report):
    report(storm_s(MANY) * 1e3, storm_s(FEW) * 1e3, "ms", at_most=N_LOG_N)


def slight(number):
    expires = START + timedelta(days=2)
    return aura.Candidate(kind="UPDATE", title=f"package {number}", value=0.1 + number % 15 / 100, expires=expires)


@pytest.fixture(scope="module")
def holding():
    """Two engines, with many held and with few, and a time just after the last came."""
    with new_engine() as many, new_engine() as few:
        for engine, held in ((many, MANY), (few, FEW)):
            for number in range(held):
                assert engine.offer(slight(number), now=START + number * STEP).state == "held"
        yield (many, few), START + MANY * STEP


def test_why_not(against, holding):
    engines, now = holding
    calls = [lambda engine=engine: engine.review.why_not(now=now) for engine in engines]
    against(*calls, at_most=N_LOG_N, rounds=20, baselines=20)


def test_what_if(against, holding):
    engines, now = holding
    calls = [lambda engine=engine: engine.review.what_if({"ceiling": 2}, now=now) for engine in engines]
    against(*calls, at_most=N_LOG_N, rounds=5, baselines=5)


def test_one_more_offer(against, holding):
    engines, now = holding
    numbers = count(MANY)
    calls = [lambda engine=engine: engine.offer(slight(next(numbers)), now=now) for engine in engines]
    against(*calls, at_most=N_LOG_N, rounds=50, baselines=50)
