"""Bank statements."""

import aura
from aura.readers._bank.reader import StatementReader


def readers() -> list[aura.Reader]:
    return [StatementReader()]
