"""Mail."""

import aura


def readers() -> list[aura.Reader]:
    return []
