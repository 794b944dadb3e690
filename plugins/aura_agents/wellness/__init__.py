"""The wellness agent: compares readings with what is usual for the person, and offers relief."""

import aura
from aura_agents.wellness.agent import Wellness


@aura.hookimpl
def aura_agents() -> list[aura.Agent]:
    return [Wellness()]
