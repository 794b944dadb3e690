"""`snooze`: no interruptions for a while."""

import re
from datetime import UTC, datetime, time, timedelta

import click

from aura.cli import options as shared
from aura.cli.changing import change
from aura.cli.options import Options, now_option, pass_options, text
from aura.cli.output import print_json

_LENGTH = re.compile(r"(?:(\d{1,4})d)?(?:(\d{1,5})h)?(?:(\d{1,6})(?:m|min))?")


@click.command()
@click.argument("until", type=text)
@click.option("--kind", type=text, help="Only this kind.")
@now_option
@pass_options
def snooze(options: Options, until: str, kind: str | None, now: datetime | None) -> None:
    """Hold back every card that would interrupt, but for urgent ones. With --kind it holds those too.

    UNTIL is a length, a time of day, an ISO 8601 time, or `off`.

    \b
      aura snooze 1h30m
      aura snooze 18:00 --kind BUILD_FAILED
      aura snooze off
    """
    with options.open() as engine:
        now = options.moment(now, engine)
        start = (now or datetime.now(UTC)).astimezone(options.display_zone(engine))
        end = _end(until.strip().lower(), start.replace(microsecond=0))
        change(engine, "snooze" if kind is None else f"snooze.{kind}", end, now)
        if end is None and kind is None:
            for key in [key for key in engine.settings() if key.startswith("snooze.")]:
                engine.configure(key, None, now=now)
    if options.json:
        print_json({"kind": kind, "until": end})
    else:
        from aura._views.words import day_and_time
        from aura.cli.render.screen import Screen

        subject = f"{kind} is" if kind else "Cards are"
        Screen().prose(f"{subject} snoozed until {day_and_time(end)}." if end else f"{subject} no longer snoozed.")


def _end(until: str, now: datetime) -> datetime | None:
    if until == "off":
        return None
    if until and (length := _LENGTH.fullmatch(until.replace(" ", ""))):
        days, hours, minutes = (int(part or 0) for part in length.groups())
        return (now.astimezone(UTC) + timedelta(days=days, hours=hours, minutes=minutes)).astimezone(now.tzinfo)
    try:
        if re.fullmatch(r"\d?\d:\d\d", until):
            end = datetime.combine(now.date(), time.fromisoformat(until.zfill(5)), now.tzinfo)
            return end if end > now else end + timedelta(days=1)
        end = shared.time(until)
    except (ValueError, click.BadParameter):
        raise click.UsageError("UNTIL is such as 45m, 2h, 1d, 18:00, 2026-05-07T18:00 or off") from None
    end = end.astimezone(now.tzinfo) if end.tzinfo else end.replace(tzinfo=now.tzinfo)
    if end <= now:
        raise click.UsageError("that time has passed; `aura snooze off` ends a snooze")
    return end
