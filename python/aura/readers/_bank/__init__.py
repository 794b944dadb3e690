"""Bank statements."""

import aura


def readers() -> list[aura.Reader]:
    return []
