"""The views of `energy`."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo

from aura._views.meter import Gauge, Meter, Reading, Record
from aura._views.words import day_and_time, duration, figure
from aura.cli.render.parts import Command, show_commands
from aura.cli.render.screen import Phrase, Screen, Span

_BAR_CELLS = 20
_LISTED_COOLOFFS = 10
_FIGURES = ("p50", "p90", "p99", "max", "total")


def show_meter(meter: Meter, command: Command) -> None:
    screen = Screen()
    if meter.banner:
        screen.prose((meter.banner.text, "yellow"))
        screen.blank()
    for reading in meter.sessions:
        _show_reading(screen, f"Session {reading.session_id}", reading)
        screen.blank()
    _show_reading(screen, "Aura's own decisions", meter.own)
    if any(reading.running for reading in meter.sessions):
        screen.blank()
        requests = (("Move to options", "move-to-options"), ("Shorten", "shorten"), ("Stop", "stop"))
        show_commands(screen, [(label, (command("energy", name), "cyan")) for label, name in requests])


def show_modes(switches: Mapping[str, bool], spec: Record) -> None:
    rows: list[tuple[Phrase, Phrase]] = [
        (name.replace("_", "-"), ("on", "bold green") if is_on else ("off", "dim")) for name, is_on in switches.items()
    ]
    turn = (
        f"{spec['cb_turn_default']:,} cycles, {spec['cb_turn_tool_calls']:,} tool calls, "
        f"{spec['cb_turn_tokens']:,} LLM tokens, {figure(spec['cb_turn_seconds'])} s"
    )
    session = f"E_max {figure(spec['cb_session_default'])}"
    Screen().pairs([*rows, ("A turn", turn), ("A loop", f"{spec['cb_loop_default']:,} cycles"), ("A session", session)])


def show_asked(session_ids: Sequence[str]) -> None:
    asked = f"Asked {', '.join(session_ids)}. A loop obeys at its next cycle."
    Screen().prose(asked if session_ids else "No turn is running, so there is nothing to ask.")


def show_report(report: Record, zone: tzinfo) -> None:
    screen = Screen()
    spreads = {"Sessions": report["E_session"], "Turns": report["E_turn"], "Decisions": report["E_decision"]}
    table: list[list[Phrase]] = [[("E of", "bold"), *((title, "dim") for title in ("count", *_FIGURES))]]
    table += [[name, f"{row['count']:,}", *(figure(row[key]) for key in _FIGURES)] for name, row in spreads.items()]
    screen.table(table, right=range(1, 7))

    screen.blank()
    others = f"escalations {report['escalations']:,}", f"requests {report['requests']:,}"
    screen.items([(f"Breaches {report['breaches']:,}", "bold"), *((other, "dim") for other in others)])
    if by_reason := sorted(report["breaches_by_reason"].items(), key=lambda item: -item[1]):
        screen.table([[reason, f"{count:,}"] for reason, count in by_reason], "  ", right=[1])

    screen.blank()
    cooloffs = report["cooloffs"]
    part = f"the last {_LISTED_COOLOFFS}; --json has all" if len(cooloffs) > _LISTED_COOLOFFS else ""
    screen.items([(f"Cool-offs {len(cooloffs):,}", "bold"), (part, "dim")])
    for cooloff in cooloffs[-_LISTED_COOLOFFS:]:
        started = datetime.fromisoformat(cooloff["started"])
        lasted = cooloff["ended"] and (datetime.fromisoformat(cooloff["ended"]) - started).total_seconds()
        length = "not ended" if lasted is None else duration(lasted)
        details = (cooloff["reason"], length, f"breaches {cooloff['breaches']}", (cooloff["session_id"], "dim"))
        screen.items([day_and_time(started.astimezone(zone)), *details], "    ", first="  ")


def _show_reading(screen: Screen, title: str, reading: Reading) -> None:
    screen.items([(title, "bold"), (reading.activity, "dim")])
    rows: list[tuple[Phrase, Phrase]] = [(gauge.label, _bar(gauge)) for gauge in reading.gauges]
    for label, words in reading.details.items():
        style = "dim" if words == "none" else "yellow" if label in ("Cool-off", "Breaches") else ""
        rows.append((label, (words, style)))
    screen.pairs(rows, "  ")


def _bar(gauge: Gauge) -> list[Span]:
    filled = min(_BAR_CELLS, round(gauge.used / gauge.limit * _BAR_CELLS))
    colour = "red" if gauge.used >= gauge.limit else "green"
    return [("━" * filled, colour), ("─" * (_BAR_CELLS - filled), "dim"), f"  {gauge.text}"]
