"""Health exports."""

import aura


def readers() -> list[aura.Reader]:
    return []
