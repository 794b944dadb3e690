"""The forecast, as a tool."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

import aura
from support import ZONE


@pytest.fixture(scope="module")
def call():
    with aura.Engine.temporary(tz=ZONE, agents=["finance"]) as engine:
        yield lambda tool, **arguments: engine.call(f"finance.{tool}", arguments)


def daily(last, days, amount=lambda n: 100):
    return [
        {"date": str(last - timedelta(days=n)), "payee": "shop", "direction": "debit", "amount": str(amount(n))}
        for n in range(days)
    ]


def test_steady_spending_runs_down_the_balance(call):
    found = call("predict_eom_balance", today="2026-05-15", balance="950", history=daily(date(2026, 5, 15), 40))
    assert found == {"balance": "-650.00", "low": "-650.00", "high": "-650.00", "hits_zero": "2026-05-25"}


def test_monthly_payments_come_again_and_a_windfall_does_not(call):
    others = [(f"2026-0{month}-25", "employer", "credit", 5000) for month in (2, 3, 4)]
    others += [(f"2026-0{month}-20", "landlord", "debit", 2000) for month in (2, 3, 4)]
    others += [("2026-05-02", "lottery", "credit", 90000), ("2026-05-20", "future", "debit", 777)]
    history = [dict(zip(("date", "payee", "direction", "amount"), other, strict=True)) for other in others]
    found = call(
        "predict_eom_balance", today="2026-05-15", balance=2200, history=history + daily(date(2026, 5, 15), 99)
    )
    assert (found["balance"], found["hits_zero"]) == ("3600.00", "2026-05-20")


def test_uneven_spending_widens_the_band(call):
    history = daily(date(2026, 5, 15), 90, lambda n: n * n % 97)
    found = call("predict_eom_balance", today="2026-05-15", balance="9000", history=history)
    assert Decimal(found["low"]) < Decimal(found["balance"]) < Decimal(found["high"]) < 9000
    assert found["hits_zero"] is None


@pytest.mark.parametrize(("today", "days"), [("2026-05-15", 0), ("2026-05-31", 30)])
def test_with_no_history_or_no_days_left_the_balance_stays(call, today, days):
    found = call("predict_eom_balance", today=today, balance="12.5", history=daily(date(2026, 5, 31), days))
    assert found == {"balance": "12.50", "low": "12.50", "high": "12.50", "hits_zero": None}


@pytest.mark.parametrize(
    ("balance", "amount", "named"), [("NaN", 1, "balance"), ("1", -1, "amount"), ("1", "1e99", "amount")]
)
def test_a_bad_sum_is_named(call, balance, amount, named):
    with pytest.raises(aura.InputError, match=named):
        call(
            "predict_eom_balance",
            today="2026-05-15",
            balance=balance,
            history=daily(date(2026, 5, 1), 1, lambda n: amount),
        )
