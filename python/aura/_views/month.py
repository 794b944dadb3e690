"""A replay as one page: all that came, what rang, and what waited. It is gathered as the replay runs."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby, takewhile
from typing import Any, Literal

from msgspec import structs

from aura._api.signals import Email, Notification, Proposal, Signal, Sms
from aura._views.names import DIGEST_KIND, HOST, MESSAGES_AGENT, capitalized, kind_in_words, sender_in_words
from aura._views.reasons import DO_NOTHING, Trace, reason_in_words
from aura._views.report.charts import Chart
from aura._views.report.traffic import Traffic, busiest, saving_in_words, total_of, traffic_chart
from aura._views.summary import templates
from aura._views.words import counted, day_labels, long_day, scorecard_in_words

_MOST_DAYS = 100  # that are drawn by the hour
_MOST_WAITING = 30  # that a day names
_LONGEST_TEXT = 500
_SHADES = 4
_LONGEST_WAIT = timedelta(days=7)  # after which a candidate that is decided on again counts anew
_NOUNS = {Notification: "chat message", Email: "mail", Sms: "text message", Proposal: "alert"}

_Json = Mapping[str, Any]


@dataclass
class Entry:
    """A card, or a candidate that was held back for `reason`."""

    at: datetime
    fate: Literal["rang", "urgent", "waited"]
    title: str
    about: str
    body: str = ""
    reason: str = ""


@dataclass
class DayRow:
    by_hour: list[int] = field(default_factory=lambda: [0] * 24)
    rang: int = 0
    waited: int = 0
    entries: dict[object, Entry] = field(default_factory=dict)

    @property
    def came(self) -> int:
        return sum(self.by_hour)


class Month:
    """Give it the events, and each line of their replay. It keeps counts for every day, and text for the last ones."""

    def __init__(self, zone: tzinfo, trace_of: Callable[[str, datetime], Trace]) -> None:
        self._zone, self._trace_of = zone, trace_of
        self._days: defaultdict[date, DayRow] = defaultdict(DayRow)
        self._days_with_text: dict[date, DayRow] = {}
        # By agent and id, oldest first: when each candidate was first decided on, and why it waits if it does.
        self._decided: dict[tuple[str, str], tuple[datetime, str]] = {}
        self._came, self._rang, self._nouns, self._reasons = (Counter[str]() for _ in range(4))
        self._urgent, self._scorecard = 0, ""

    def note_events(self, events: Iterable[Signal]) -> None:
        for event in events:
            if isinstance(event, Proposal):
                self._note_arrival(event.ts, sender_in_words(HOST, event.source), _NOUNS[Proposal])
            elif type(event) in _NOUNS and not getattr(event, "outgoing", False):
                self._note_arrival(event.ts, sender_in_words(MESSAGES_AGENT), _NOUNS[type(event)])

    def note_line(self, line: _Json) -> None:
        if line["event"] == "summary" and "messages" in line:
            self._scorecard = scorecard_in_words(**line["messages"])
        elif line["event"] in ("card", "silence", "card_updated", "shadow"):
            now = datetime.fromisoformat(line["ts"]).astimezone(self._zone)
            self._forget_old(now)
            (self._note_update if line["event"] == "card_updated" else self._note_decision)(line, now)

    def html(self) -> str:
        calendar = self._calendar()
        labelled = zip(day_labels(list(calendar)), calendar.values(), strict=True)
        days = [Traffic(label, row.came, row.rang) for label, row in labelled]
        drawn = dict(list(calendar.items())[-_MOST_DAYS:])
        busiest_hour = math.log1p(max((max(row.by_hour) for row in drawn.values()), default=0))
        page = templates().get_template("month.html")
        return page.render(
            title="What Aura would have said",
            summary={"period": " to ".join(map(long_day, sorted({min(self._days), max(self._days)}))) if days else ""},
            saving=saving_in_words(days),
            whole=total_of("", days),
            nouns=", ".join(counted(count, noun) for noun, count in self._nouns.most_common()),
            urgent=self._urgent,
            scorecard=self._scorecard,
            has_gaps=bool(days) and (max(self._days) - min(self._days)).days >= len(days),
            waited=sum(row.waited for row in self._days.values()),
            chart=_chart(calendar, days) if len(days) > 1 else None,
            sources=busiest(self._came, self._rang),
            reasons=(+self._reasons).most_common(),
            months=[(name, list(rows)) for name, rows in groupby(drawn.items(), lambda row: f"{row[0]:%B %Y}")],
            drawn_days=len(drawn) if len(drawn) < len(days) else None,
            has_text=any(row.entries for row in drawn.values()),
            shade=lambda count: math.ceil(math.log1p(count) / busiest_hour * _SHADES),
        )

    def _calendar(self) -> dict[date, DayRow]:
        """In order, with the empty days between, unless those are more than a month in a row."""
        calendar: dict[date, DayRow] = {}
        for day, row in sorted(self._days.items()):
            gap = (day - next(reversed(calendar), day)).days
            calendar |= {day - timedelta(days=back): DayRow() for back in range(gap - 1 if gap <= 32 else 0, 0, -1)}
            calendar[day] = row
        return calendar

    def _note_arrival(self, at: datetime, source: str, noun: str) -> None:
        local = at.astimezone(self._zone)
        self._days[local.date()].by_hour[local.hour] += 1
        self._came[source] += 1
        self._nouns[noun] += 1

    def _note_decision(self, line: _Json, now: datetime) -> None:
        weighed = self._trace_of(line["trace_id"], now)["candidates"]
        candidates = [own for own in weighed if own["kind"] not in (DO_NOTHING, DIGEST_KIND)]  # which repeats the rest
        shown = [] if line["event"] == "silence" else [own for own in candidates if own["id"] in line["candidate_ids"]]
        for candidate in candidates:
            key = (candidate["agent"], candidate["id"])
            if key not in self._decided:
                self._note_new(candidate, now)
            if candidate in shown:
                self._stop_waiting(key)
        if shown:
            self._note_card(line, shown[0], now)

    def _note_new(self, candidate: _Json, now: datetime) -> None:
        agent, key = candidate["agent"], (candidate["agent"], candidate["id"])
        if agent not in (HOST, MESSAGES_AGENT):  # whose arrivals are among the events
            self._note_arrival(now, sender_in_words(agent), "suggestion")
        is_held = candidate.get("status") not in ("chosen", "scheduled")
        reason = capitalized(reason_in_words(candidate.get("reason_code"), candidate.get("rule"))) if is_held else ""
        self._decided[key] = (now, reason)
        if is_held:
            self._add(key, Entry(now, "waited", candidate.get("title", ""), _about(candidate), reason=reason))

    def _note_card(self, line: _Json, winner: _Json, now: datetime) -> None:
        entry = Entry(now, "rang", line["title"], _about(winner), _cut(line.get("body", "")))
        if line.get("surface") == "SILENT":
            entry.fate, entry.reason = "waited", "It is a silent card, to read when you like"
        else:
            self._rang[_source(winner)] += 1
        if line.get("urgent"):
            entry.fate = "urgent"
            self._urgent += 1
        self._add(line.get("card_id", line["trace_id"]), entry)

    def _note_update(self, line: _Json, now: datetime) -> None:
        for day in (now.date(), now.date() - timedelta(days=1)):
            if day in self._days and (entry := self._days[day].entries.get(line["card_id"])):
                entry.body = _cut(line["body"])
        for candidate_id in line["candidate_ids"]:
            self._stop_waiting((HOST, candidate_id))

    def _add(self, key: object, entry: Entry) -> None:
        row = self._days_with_text.setdefault(entry.at.date(), self._days[entry.at.date()])
        if entry.fate == "waited":
            row.waited += 1
            self._reasons[entry.reason] += 1
        else:
            row.rang += 1
        if entry.fate != "waited" or row.waited <= _MOST_WAITING:
            row.entries[key] = entry

    def _stop_waiting(self, key: tuple[str, str]) -> None:
        """What is shown in the end counts as its card alone."""
        since, reason = self._decided.get(key, (None, ""))
        if since and reason:
            self._decided[key] = (since, "")
            self._reasons[reason] -= 1
            self._days[since.date()].waited -= 1
            self._days[since.date()].entries.pop(key, None)

    def _forget_old(self, now: datetime) -> None:
        for key in list(takewhile(lambda key: self._decided[key][0] < now - _LONGEST_WAIT, self._decided)):
            del self._decided[key]
        while len(self._days_with_text) > _MOST_DAYS:
            self._days_with_text.pop(next(iter(self._days_with_text))).entries.clear()


def _chart(dates: Iterable[date], days: list[Traffic]) -> Chart:
    """By month, once the days would be too thin to see."""
    if len(days) <= 2 * _MOST_DAYS:
        return traffic_chart(days)
    by_month = groupby(zip(dates, days, strict=True), lambda pair: f"{pair[0]:%b %Y}")
    months = [total_of(month, [day for _, day in own]) for month, own in by_month]
    return structs.replace(traffic_chart(months), title="What came each month")


def _source(candidate: _Json) -> str:
    return sender_in_words(candidate["agent"], candidate.get("source") if candidate["agent"] == HOST else None)


def _about(candidate: _Json) -> str:
    return f"{_source(candidate)} · {kind_in_words(candidate['kind'])}"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
