"""`energy`: the meter of the Closure Budgets, their modes, requests to running loops, and the report."""

from datetime import datetime

import click

from aura._engine.closure.energy import Request
from aura.cli.options import Options, global_options, now_option, pass_options, text, time, zoned
from aura.cli.output import print_json

_SWITCHES = ("eco", "decide_first", "regulatory")


@click.group(invoke_without_command=True)
@now_option
@global_options
@click.pass_context
def energy(ctx: click.Context, now: datetime | None) -> None:
    """Show what the LLM loops under a Closure Budget have spent, with their mode and any cool-off.

    Energy, E, is a weighted sum of LLM tokens, tool calls and seconds. E_max is a session's allowance of it.
    """
    if ctx.invoked_subcommand:
        return
    options: Options = ctx.obj
    with options.open() as engine:
        now = options.moment(now, engine)
        if options.json:
            first, *others = engine.energy.meter(now=now)
            print_json({**first, "other_sessions": others})
        else:
            from aura._views.meter import meter_of
            from aura.cli.render import meter

            meter.show_meter(meter_of(engine, now=now), options.command)


@energy.command(short_help="Show or switch the modes of all sessions.")
@click.argument("name", type=click.Choice(["standard", "eco", "decide-first", "regulatory"]), required=False)
@click.argument("position", type=click.Choice(["on", "off"]), default="on")
@pass_options
def mode(options: Options, name: str | None, position: str) -> None:
    """Show the modes, or switch one on or off for all sessions. `standard` switches them all off."""
    if (name, position) == ("standard", "off"):
        raise click.UsageError("standard cannot be switched off; switch another mode on")
    with options.open() as engine:
        for switch in _SWITCHES:
            if name == "standard" or name == switch.replace("_", "-"):
                engine.configure(f"closure.{switch}", True if name != "standard" and position == "on" else None)
        settings = engine.settings()
        own = engine.energy.meter()[-1]
    spec = own["closure_budget_spec"]
    # Regulatory mode keeps Eco on, whatever its own switch says.
    switches = {switch: settings[f"closure.{switch}"] for switch in _SWITCHES} | {"eco": own["eco_mode"]}
    if options.json:
        print_json({**switches, "closure_budget_spec": spec})
    else:
        from aura.cli.render import meter

        meter.show_modes(switches, spec)


def _add_request(request: Request, summary: str) -> None:
    @energy.command(request.replace("_", "-"), short_help=summary, help=f"{summary} Name a SESSION to ask only that.")
    @click.argument("session", type=text, required=False)
    @pass_options
    def ask(options: Options, session: str | None) -> None:
        with options.open_to_look() as engine:
            asked = engine.energy.request(request, session)
        if options.json:
            print_json({"request": request, "sessions": asked})
        else:
            from aura.cli.render import meter

            meter.show_asked(asked)


_add_request("move_to_options", "End running loops in a summary and options.")
_add_request("shorten", "Give running loops one more cycle.")
_add_request("stop", "End running loops at their next cycle.")


@energy.command()
@click.option("--from", "since", type=time, metavar="TIME", help="Leave out what is older than this ISO 8601 time.")
@pass_options
def report(options: Options, since: datetime | None) -> None:
    """Show how much energy sessions, turns and decisions took, the limits that were reached, and cool-offs."""
    with options.open_to_look() as engine:
        zone = options.display_zone(engine)
        found = engine.energy.report(since=zoned(since, zone))
    if options.json:
        print_json(found)
    else:
        from aura.cli.render import meter

        meter.show_report(found, zone)
