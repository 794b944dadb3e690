"""The finance agent: unusual spending and a balance that is running out."""

import aura
from aura_agents.finance.agent import FinanceAgent


@aura.hookimpl
def aura_agents() -> list[aura.Agent]:
    return [FinanceAgent()]
