"""Health exports."""

import aura
from aura.readers._health.apple import AppleHealthReader
from aura.readers._health.fitbit import FitbitReader
from aura.readers._health.rr import RrReader
from aura.readers._health.samsung import SamsungHealthReader


def readers() -> list[aura.Reader]:
    return [AppleHealthReader(), FitbitReader(), SamsungHealthReader(), RrReader()]
