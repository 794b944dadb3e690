"""The finance agent's manifest, signals and tools."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

import msgspec

import aura
from aura_agents.finance import anomaly, evening, forecast, ledger, money
from aura_agents.finance.categories import category_of
from aura_agents.finance.history import Flow
from aura_agents.finance.report import Report

_LONGEST_PAYEE = 120
_YEARS = range(1900, 9000)
_SENDER_ROUTING = re.compile(r"^[A-Z]{2}-|-[A-Z]$")  # in AD-HDFCBK-S, only the middle names the bank


class FinanceAgent:
    manifest = aura.Manifest(
        name="finance",
        signals=("sms", "email", "transaction"),
        kinds=("SURFACE_ANOMALY", "PROJECT_BALANCE"),
        tools=("parse_sms", "parse_receipt", "categorize", "anomaly_flag", "predict_eom_balance"),
        sensitive={
            "account_last4": "account",
            "balance": "balance",
            "balance_reported_on": "money",
            "categories": "money",
            "currency": "money",
            "days_left": "money",
            "debits": "money",
            "history_days": "money",
            "hits_zero": "money",
            "spent": "money",
            "times_usual": "money",
            "usual_spent": "money",
        },
    )

    def observe(self, signals: Sequence[aura.Signal], ctx: aura.Context) -> None:
        entries = sorted(filter(None, (_entry(signal, ctx) for signal in signals)), key=lambda entry: entry.ts)
        if entries:
            evening.payments_arriving(entries[0].ts, entries[-1].ts, ctx)
            ledger.record(entries, ctx)

    def propose(self, ctx: aura.Context) -> list[aura.Candidate]:
        return evening.propose(ctx)

    def parse_sms(self, text: str, sender: str = "") -> dict[str, Any] | None:
        """The payment that an alert reports, or None if it reports none."""
        report = _read_sms(sender, text)
        if report is None or report.direction is None:
            return None
        return {**_payment(report), "account_last4": report.account_last4, "balance": report.balance}

    def parse_receipt(self, text: str, sender: str = "", subject: str = "") -> dict[str, Any] | None:
        """The purchase that a plain-text mail confirms, or None."""
        report = _read_receipt(sender, subject, text)
        return None if report is None else {**_payment(report), "category": category_of(report.merchant)}

    def categorize(self, merchant: str) -> dict[str, str]:
        return {"category": category_of(merchant)}

    def anomaly_flag(self, ctx: aura.Context, today: date | None = None) -> list[dict[str, Any]]:
        """For each currency, the stored spending of the three days up to now, or up to the end of `today`."""
        until = datetime.combine(_checked_day(today), time.max, ctx.tz) if today else ctx.now
        entries = evening.recent_entries(until, ctx)
        currencies = sorted({entry.currency for entry in entries if entry.direction})
        return [
            {
                "currency": spending.currency,
                "is_anomaly": spending.is_anomaly,
                "spent": spending.spent,
                "usual": spending.usual.spent if spending.usual else None,
                "debits": spending.debits,
                "categories": spending.categories,
            }
            for spending in (anomaly.assess(entries, currency, until.date(), ctx.tz) for currency in currencies)
        ]

    def predict_eom_balance(self, today: date, balance: Decimal, history: list[Flow]) -> forecast.Forecast:
        """The balance at the end of this month, given the one at the end of `today`."""
        _check_sum("balance", balance)
        for flow in history:
            _check_sum("amount", flow.amount)
            if flow.amount < 0:
                raise aura.InputError("each `amount` must be 0 or more; `direction` gives the sign")
        return forecast.project(today, forecast.month_end(_checked_day(today)), balance, history)


def _entry(signal: aura.Signal, ctx: aura.Context) -> ledger.Entry | None:
    source: ledger.Source
    if isinstance(signal, aura.Sms):
        source, report = "sms", _read_sms(signal.sender, signal.text)
    elif isinstance(signal, aura.Email):
        source, report = "receipt", _read_receipt(signal.sender, signal.subject, signal.text)
    elif isinstance(signal, aura.Transaction):
        source, report = "statement", _statement_row(signal)
    else:
        return None
    if report is None:
        return None
    ts = datetime.combine(signal.ts.date(), time(), ctx.tz) if report.is_of_yesterday else signal.ts
    bank = _SENDER_ROUTING.sub("", signal.sender.strip().upper()) if isinstance(signal, aura.Sms) else None
    reference = _short_hash(report.reference, ctx)
    return ledger.Entry(
        key=ctx.hash(msgspec.json.encode(signal).decode()),
        ts=ts.astimezone(UTC).replace(microsecond=ts.microsecond // 1000 * 1000),  # as the store keeps it
        sources=(source,),
        amount=report.amount,
        currency=report.currency,
        direction=report.direction,
        merchant=report.merchant,
        category=category_of(report.merchant),
        account_last4=report.account_last4,
        instrument=report.instrument,
        bank=_short_hash(bank, ctx),
        balance=report.balance,
        balance_currency=report.balance_currency,
        reference=reference if source == "sms" else None,
        order_reference=reference if source == "receipt" else None,
    )


def _read_sms(sender: str, text: str) -> Report | None:
    from aura_agents.finance import sms  # compiling its patterns would slow every start

    return sms.parse(sender, text)


def _read_receipt(sender: str, subject: str, text: str) -> Report | None:
    from aura_agents.finance import receipts

    return receipts.parse(sender, subject, text)


def _statement_row(row: aura.Transaction) -> Report:
    _check_sum("amount", row.amount)
    _check_sum("balance", row.balance or money.ZERO)
    last4 = (row.account_last4 or "").strip()[-4:] or None
    return Report(
        amount=money.exact(row.amount),
        currency=money.currency_code(row.currency),
        direction=row.direction,
        merchant=" ".join((row.payee or "").split())[:_LONGEST_PAYEE] or None,
        account_last4=last4,
        instrument="account" if last4 else None,
        balance=None if row.balance is None else money.exact(row.balance),
    )


def _payment(report: Report) -> dict[str, Any]:
    return {name: getattr(report, name) for name in ("amount", "currency", "direction", "merchant")}


def _short_hash(text: str | None, ctx: aura.Context) -> str | None:
    return ctx.hash(text)[:16] if text else None


def _check_sum(name: str, value: Decimal) -> None:
    if not value.is_finite() or value.copy_abs() >= money.TOO_LARGE:
        raise aura.InputError(f"`{name}` must be a finite number of at most 15 digits before the point")


def _checked_day(today: date) -> date:
    if today.year not in _YEARS:
        raise aura.InputError(f"`today` must be in the years {_YEARS[0]} to {_YEARS[-1]}")
    return today
