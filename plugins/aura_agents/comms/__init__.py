"""The comms agent: sorts messages, notices bursts, and sums them up."""

import aura
from aura_agents.comms.agent import Comms


@aura.hookimpl
def aura_agents() -> list[aura.Agent]:
    return [Comms()]
