"""Bank statements."""

import aura
from aura_readers.bank.reader import StatementReader


def readers() -> list[aura.Reader]:
    return [StatementReader()]
