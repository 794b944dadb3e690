"""Health exports."""

import aura
from aura_readers.health.apple import AppleHealthReader
from aura_readers.health.fitbit import FitbitReader
from aura_readers.health.rr import RrReader
from aura_readers.health.samsung import SamsungHealthReader


def readers() -> list[aura.Reader]:
    return [AppleHealthReader(), FitbitReader(), SamsungHealthReader(), RrReader()]
