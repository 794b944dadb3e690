"""The calendar agent: the morning brief and leave-by alerts."""

import aura
from aura_agents.calendar.agent import CalendarAgent


@aura.hookimpl
def aura_agents() -> list[aura.Agent]:
    return [CalendarAgent()]
