"""A fact as a label and an amount. The end of its name gives its unit, as in `disk_used_pct` or `waitSeconds`."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import Any

from aura._views.names import MESSAGES_AGENT, phrase_of, words_of
from aura._views.words import counted, day_and_time, length_of_time, short_day

Format = Callable[[float], str]

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CURRENCY_CODE = re.compile(r"[A-Z]{3}")
_MONEY_WORDS = {"amount", "balance", "cost", "fee", "owed", "paid", "price", "refund", "spend", "spent"}
_SHARE_WORDS = {"chance", "confidence", "fraction", "likelihood", "probability"}
_HEAT_WORDS = {"temp", "temperature"}
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hours"), 3600),
}
_SYMBOLS = {
    **dict.fromkeys(("pct", "percent"), "%"),
    **{symbol.lower(): f" {symbol}" for symbol in ("ms", "kB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "Mbps", "km")},
    **{symbol.lower(): f" {symbol}" for symbol in ("cm", "mm", "kg", "kW", "kWh", "hPa", "ppm", "lux", "rpm", "dBm")},
    **{code.lower(): f" {code}" for code in ("EUR", "GBP", "INR", "USD")},
    "bpm": " a minute",
    "celsius": " °C",
    "fahrenheit": " °F",
    "metres": " m",
    "meters": " m",
    "volts": " V",
    "watts": " W",
}
_PERIODS = {"s": "a second", "sec": "a second", "second": "a second", "min": "a minute", "minute": "a minute"}
_PERIODS |= {"h": "an hour", "hour": "an hour", "day": "a day", "week": "a week", "month": "a month"}


def written(value: object) -> str:
    """With no unit, and no separator in a number, which may be a port or a year."""
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".") if 1 <= abs(value) < 1e15 else f"{value:.3g}"
    return str(value)


def _amount(suffix: str, value: float) -> str:
    return (f"{value:,.2f}".rstrip("0").rstrip(".") if 1 <= abs(value) < 1e15 else written(value)) + suffix


def _share(value: float) -> str:
    return f"{value:.0%}" if 0 <= value <= 1 else written(value)


def _size(count: float) -> str:
    power = next((power for power in (4, 3, 2, 1) if abs(count) >= 1000**power), 0)
    return _amount(f" {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}", round(count / 1000**power, 1))


def _count_of(noun: str, value: float) -> str:
    return counted(value, noun) if isinstance(value, int) else _amount(f" {noun}s", value)


def _time(unit_s: int, value: float) -> str:
    is_usual = 1 <= value * unit_s < 1e10
    return length_of_time(value * unit_s) if is_usual else _amount({1: " s", 60: " min", 3600: " h"}[unit_s], value)


_OF_CHATS = {
    "actionable": ("Asking for something", None),
    "channel": ("Group", None),
    "count": ("Messages", None),
    "window_min": ("Within", None),
}
# The terms of Aura's own signals, in anyone's facts, and of each built-in agent. None leaves the unit to the name.
_TERMS: Mapping[str, Mapping[str, tuple[str, Format | None]]] = {
    "": {
        "rmssd_ms": ("Heart-rate variability", None),
        "sdnn_ms": ("Overall heart-rate variability", None),
        "heart_rate_bpm": ("Heart rate", partial(_amount, " beats a minute")),
        "typing_entropy": ("Unevenness of typing", None),
        "dismiss_rate": ("Notifications swiped away", _share),
    },
    "calendar": {
        "actionable": ("Messages to answer", None),
        "buffer_min": ("Time to spare", None),
        "conflicts": ("Clashes", None),
        "events": ("Events today", None),
    },
    "comms": {
        **_OF_CHATS,
        "chance": ("Chance that it needs you", None),
        "social": ("Just chat", None),
    },
    "finance": {
        "account_last4": ("Account ending in", None),
        "debits": ("Payments", None),
        "history_days": ("Compared with the last", None),
        "hits_zero": ("Runs out on", None),
        "times_usual": ("Against your usual", partial(_amount, " times as much")),
        "usual_spent": ("Usually spent", None),
        "window_days": ("Within", None),
    },
    "wellness": {
        **_OF_CHATS,
        "baseline_days": ("Compared with the last", None),
        "load": ("Strain", partial(_amount, " of 100")),
    },
}


def fact_in_words(name: str, facts: Mapping[str, Any], agent: str = "") -> tuple[str, Callable[[object], str]]:
    """The label of one of `agent`'s `facts`, and the function that writes its value or an end of its range."""
    words, is_number = words_of(name), _is_number(facts[name])
    kept, format_ = _unit(words, facts) if is_number else (words, None)
    # The evidence on a message is given as clauses, such as "it asks a question".
    plain = "Sign" if agent == MESSAGES_AGENT and isinstance(facts[name], str) else phrase_of(kept) or name
    label, own_format = _TERMS.get(agent, {}).get(name) or _TERMS[""].get(name) or (plain, None)
    return label, partial(_value, own_format or format_)


def range_in_words(low: str, high: str) -> str:
    """A unit that both ends have is said once, as in "7 to 9 h"."""
    number, _, unit = low.partition(" ")
    is_shared = unit == high.partition(" ")[2] and not any(letter.isdigit() for letter in unit)
    return high if low == high else f"{number if is_shared else low} to {high}"


def _unit(words: list[str], facts: Mapping[str, Any]) -> tuple[list[str], Format | None]:
    """The words that are not the unit's, and the unit."""
    *stem, last = words or [""]
    if last in _SHARE_WORDS:
        return words, _share
    if len(stem) > 1 and stem[-1] == "per" and last in _PERIODS:
        return stem[:-1], partial(_amount, f" {_PERIODS[last]}")
    is_least = last == "min" and (_HEAT_WORDS & {*stem} or any(words_of(other) == [*stem, "max"] for other in facts))
    if stem and stem[-1] != "per" and not is_least and (unit := _named_unit(last, stem)):
        return stem, unit
    currency = facts.get("currency")
    is_money = _MONEY_WORDS & {*words} and last not in ("count", "id", "number")
    if is_money and isinstance(currency, str) and _CURRENCY_CODE.fullmatch(currency):
        return words, lambda value: f"{value:,.2f}".removesuffix(".00") + f" {currency}"
    return words, None


def _named_unit(word: str, stem: list[str]) -> Format | None:
    if word in _SECONDS:
        return partial(_time, _SECONDS[word])
    if word in ("days", "weeks", "months"):
        return partial(_count_of, word.removesuffix("s"))
    if word in ("c", "f") and _HEAT_WORDS & {*stem}:
        return partial(_amount, f" °{word.upper()}")
    return _size if word == "bytes" else partial(_amount, _SYMBOLS[word]) if word in _SYMBOLS else None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _value(format_: Format | None, value: Any) -> str:
    if format_ and _is_number(value):
        return format_(value)
    if isinstance(value, str) and _ISO_DATE.match(value):
        with suppress(ValueError):
            if _ISO_DATE.fullmatch(value):
                return short_day(date.fromisoformat(value))
            return day_and_time(datetime.fromisoformat(value)) + (" UTC" if value.endswith("Z") else "")
    return written(value)
