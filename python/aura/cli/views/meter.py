"""The views of `energy`."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from aura.cli.views.parts import Command, day_and_time, show_commands
from aura.cli.views.screen import Phrase, Screen, Span

Record = Mapping[str, Any]

_BAR_CELLS = 20
_LISTED_COOLOFFS = 10
_FIGURES = ("p50", "p90", "p99", "max", "total")


def show_meter(records: Sequence[Record], command: Command) -> None:
    """The last record is the engine's own."""
    screen = Screen()
    for record in records[:-1]:
        activity = "running" if record["open_turns"] else "open" if record["live"] else "closed"
        screen.items([(f"Session {record['session_id']}", "bold"), (activity, "dim")])
        screen.pairs([*_use(record), *_standing(record)], "  ")
        screen.blank()
    own = records[-1]
    screen.items([("Aura's own decisions", "bold"), (f"{own['turns']:,} today", "dim")])
    screen.pairs([*_use(own), *_standing(own)], "  ")
    if any(record["open_turns"] for record in records):
        screen.blank()
        requests = (("Move to options", "move-to-options"), ("Shorten", "shorten"), ("Stop", "stop"))
        show_commands(screen, [(label, (command("energy", name), "cyan")) for label, name in requests])


def show_modes(switches: Mapping[str, bool], spec: Record) -> None:
    rows: list[tuple[Phrase, Phrase]] = [
        (name.replace("_", "-"), ("on", "bold green") if is_on else ("off", "dim")) for name, is_on in switches.items()
    ]
    turn = (
        f"{spec['cb_turn_default']:,} cycles, {spec['cb_turn_tool_calls']:,} tool calls, "
        f"{spec['cb_turn_tokens']:,} tokens, {_figure(spec['cb_turn_seconds'])} s"
    )
    session = f"E_max {_figure(spec['cb_session_default'])}"
    Screen().pairs([*rows, ("A turn", turn), ("A loop", f"{spec['cb_loop_default']:,} cycles"), ("A session", session)])


def show_asked(session_ids: Sequence[str]) -> None:
    asked = f"Asked {', '.join(session_ids)}. A loop obeys at its next cycle."
    Screen().prose(asked if session_ids else "No turn is running, so there is nothing to ask.")


def show_report(report: Record, zone: tzinfo) -> None:
    screen = Screen()
    spreads = {"Sessions": report["E_session"], "Turns": report["E_turn"], "Decisions": report["E_decision"]}
    table: list[list[Phrase]] = [[("E of", "bold"), *((title, "dim") for title in ("count", *_FIGURES))]]
    table += [[name, f"{row['count']:,}", *(_figure(row[key]) for key in _FIGURES)] for name, row in spreads.items()]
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
        length = "not ended" if lasted is None else _duration(lasted)
        details = (cooloff["reason"], length, f"breaches {cooloff['breaches']}", (cooloff["session_id"], "dim"))
        screen.items([day_and_time(started.astimezone(zone)), *details], "    ", first="  ")


def _use(record: Record) -> list[tuple[Phrase, Phrase]]:
    used, total = record["E_allowance_used"], record["E_session"]
    in_all = f", {_figure(total)} in all" if total != used else ""
    rows: list[tuple[Phrase, Phrase]] = [("Energy", [*_gauge(used, record["E_max"]), in_all])]
    for label, level in (("Turn", "turn"), ("Loop", "loop")):
        if (limit := record[f"closure_budget_{level}_limit"]) is not None:
            rows.append((label, [*_gauge(record[f"closure_budget_{level}_used"], limit), " cycles"]))
    return rows


def _standing(record: Record) -> list[tuple[Phrase, Phrase]]:
    modes = record["closure_budget_spec"]["cb_profile"].replace("_", "-").replace("+", ", ")
    cooloff: Span = ("none", "dim")
    if record["cooloff_active"]:
        cooloff = (f"{record['cooloff_reason']}, for {_duration(record['cooloff_elapsed_ms'] / 1000)}", "yellow")
    rows: list[tuple[Phrase, Phrase]] = [("Mode", modes), ("Cool-off", cooloff)]
    if record["state"]:
        rows.insert(0, ("State", record["state"]))
    if count := record["budget_breach_count"]:
        escalated: Span = (", escalated" if record["escalated"] else "", "red")
        rows.append(("Breaches", [f"{count:,}, the last for {record['budget_breach_last_reason']}", escalated]))
    if record["wall_time_s"]:
        rows.append(("Electricity", _estimate(record["energy_kwh_est"], record["energy_kwh_band"], "Wh")))
        if not record["co2_hidden"]:
            rows.append(("CO2", _estimate(record["co2_kg_est"], record["co2_ci_band"], "g")))
    return rows


def _gauge(used: float, limit: float) -> list[Span]:
    filled = min(_BAR_CELLS, round(used / limit * _BAR_CELLS))
    bar: list[Span] = [("━" * filled, "red" if used >= limit else "green"), ("─" * (_BAR_CELLS - filled), "dim")]
    return [*bar, f"  {_figure(used)} of {_figure(limit)}"]


def _estimate(kilo: float, band: Sequence[float], unit: str) -> str:
    """Two digits, since the band is wide."""
    middle, low, high = (f"{float(f'{value * 1000:.2g}'):g}" for value in (kilo, *band))
    return f"under 0.001 {unit}" if band[1] < 1e-6 else f"about {middle} {unit} ({low} to {high})"


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return "<0.01" if 0 < value < 0.005 else f"{value:,.2f}".rstrip("0").rstrip(".")


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:,.0f} min"
