"""What makes three days' spending rare, through the engine."""

import random
from datetime import date, timedelta
from decimal import Decimal

from aura_agents.finance.ledger.history import Flow
from evaluation.anomaly import evenings_told

FIRST = date(2026, 1, 1)


def paid(days, amount, payee="Shop {day}"):
    return [
        Flow(date=FIRST + timedelta(days=day), payee=payee.format(day=day), direction="debit", amount=Decimal(amount))
        for day in days
    ]


def told(flows, since):
    everyday = [flow for day in range(100) for flow in paid([day], random.Random(day).randint(80, 120), "Fern")]
    days = [(day - FIRST).days for day in evenings_told(sorted(everyday + flows, key=lambda flow: flow.date))]
    return [day for day in days if day >= since]


def test_past_large_purchases_excuse_another_but_not_a_spree():
    purchases = paid([20], 3000) + paid([33], 5200) + paid([71], 2100)
    assert told(purchases + paid([90], 1200), since=80) == []
    assert told(purchases + paid([88, 89, 90], 400), since=80) == [90]


def test_a_habit_is_no_spree():
    starts = (3, 14, 22, 37, 46, 60, 69, 88)
    assert told([flow for day in starts for flow in paid(range(day, day + 3), 400 + day)], since=80) == []


def test_a_bill_is_no_anomaly_unless_it_jumps():
    rent = paid([4, 35, 63], 2500, "UPI/61{day}/L PINTO")
    assert told(rent + paid([94], 2500, "UPI/6194/L PINTO"), since=30) == []
    assert told(rent + paid([94], 7500, "UPI/6194/L PINTO"), since=30) == [94]
