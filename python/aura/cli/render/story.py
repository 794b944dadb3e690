"""A replay of one day on one screen: what came in, what rang, and what waited."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, tzinfo

from aura._api.signals import Signal
from aura._replay.run import Line
from aura._views.words import counted, long_day
from aura.cli.render.parts import dots
from aura.cli.render.screen import Phrase, Screen, Span

_NOUNS = {"notification": "message", "sms": "message", "candidate": "alert", "email": "mail"}
_BARS = " ▁▂▃▄▅▆▇█"
_DAY_MIN = 24 * 60
_MARGIN = " " * len("07:45  ")
_WIDE = 68  # columns; with fewer, an hour has one cell and not two


class Story:
    """Give `note` each line of a replay, and then call `show`."""

    def __init__(self, zone: tzinfo, ceiling: int) -> None:
        self._zone, self._ceiling = zone, ceiling
        self._screen = Screen()
        self._cells = 48 if self._screen.width >= _WIDE else 24
        self._cards: dict[str, Line] = {}
        self._tokens = ceiling

    def note(self, line: Line) -> None:
        if line["event"] == "summary":
            return
        now = datetime.fromisoformat(line["ts"]).astimezone(self._zone)
        if line["event"] == "card":
            self._cards[line["card_id"]] = {**line, "at": now, "tokens_before": self._tokens}
        elif line["event"] == "card_updated" and line["card_id"] in self._cards:
            self._cards[line["card_id"]]["count"] = line["count"]
        elif line["event"] == "card_over" and line["card_id"] in self._cards:
            self._cards[line["card_id"]]["over"] = now
        self._tokens = line.get("tokens", self._tokens)

    def show(self, events: Sequence[Signal]) -> None:
        arrivals: dict[str, list[datetime]] = defaultdict(list)
        for event in events:
            if event.type in _NOUNS:
                arrivals[_NOUNS[event.type]].append(event.ts.astimezone(self._zone))
        rang = [card for card in self._cards.values() if card["surface"] != "SILENT"]
        came = counted(sum(map(len, arrivals.values())), "thing")
        headline = f"{came} came in, and Aura rang {counted(len(rang), 'time')}."
        self._screen.prose([f"A sample day, {long_day(events[0].ts.astimezone(self._zone))}: ", (headline, "bold")])
        self._screen.blank()
        self._chart(arrivals, rang)
        for card in self._cards.values():
            self._screen.blank()
            self._card(card)
        self._screen.blank()
        budget = f" is the Silence Budget: {counted(self._ceiling, 'token')} a day, and a ring costs one."
        self._screen.prose([*dots(self._ceiling, self._ceiling), budget])

    def _chart(self, arrivals: dict[str, list[datetime]], rang: Sequence[Line]) -> None:
        counts = {noun: Counter(map(self._cell, times)) for noun, times in arrivals.items()}
        tallest = math.log1p(max((max(row.values()) for row in counts.values()), default=1))
        rows: list[list[Phrase]] = []
        for noun, row in sorted(counts.items(), key=lambda pair: -pair[1].total()):
            heights = (math.ceil(math.log1p(row[cell]) / tallest * (len(_BARS) - 1)) for cell in range(self._cells))
            rows.append([counted(row.total(), noun), ("".join(_BARS[height] for height in heights), "dim")])
        marks: list[Span] = [" "] * self._cells
        for card in rang:
            marks[self._cell(card["at"])] = ("!", "bold red") if card["urgent"] else ("┃", "bold cyan")
        hours = "".join(f"{hour:02}:00".ljust(self._cells // 4) for hour in range(0, 24, 6))
        self._screen.table([*rows, [(counted(len(rang), "ring"), "bold"), marks], ["", (hours, "dim")]], "  ", {0})

    def _cell(self, moment: datetime) -> int:
        return (moment.hour * 60 + moment.minute) * self._cells // _DAY_MIN

    def _card(self, card: Line) -> None:
        is_silent = card["surface"] == "SILENT"
        bar: Span = ("│ ", "dim") if is_silent else ("┃ ", "red" if card["urgent"] else "cyan")
        margin: list[Span] = [_MARGIN, bar]
        title: list[Span] = [(card["title"], "bold"), "  ", *dots(card["tokens"], self._ceiling)]
        self._screen.prose(title, margin, first=[f"{card['at']:%H:%M}  ", bar])
        self._screen.prose(_caption(card), margin)


def _caption(card: Line) -> str:
    """What kind of card it is, and so why it came."""
    if card["urgent"]:
        spent = "" if card["tokens_before"] else ", though no token was left"
        return f"An emergency from {card['source']}. It rang at once{spent}."
    if card["count"] > 1:
        over = f", which closed at {card['over']:%H:%M}" if "over" in card else ""
        return f"A storm: {counted(card['count'], 'alert')} from {card['source']} made one card{over}."
    if "SHOW_BRIEF" in card["kinds"]:
        return f"The morning brief: the day's plan, and {counted(card['data']['actionable'], 'mail')} to answer."
    if "NEEDS_YOU" in card["kinds"]:
        return "A message that asks something of you. Mere chatter does not ring."
    if "HELD_DIGEST" in card["kinds"]:
        return "The digest lists the alerts that were held back. It makes no sound."
    return str(card["body"])
