"""Writes exports of any size, with the mix of records that phones and mail services give."""

import base64
import random
from datetime import timedelta
from email.utils import format_datetime
from itertools import count, takewhile

from workloads import START

_NAMES = ["Asha", "Ravi Menon", "Mira", "Kabir", "Leela Rao", "Tom", "Zoya", "Dev"]
_PHRASES = [
    "haha that was so good",
    "can you send the slides by 5 pm?",
    "on my way, ten minutes",
    "did anyone see the match last night",
    "please pay the rent today",
    "good morning all 🌞",
    "the lab has moved to room 204",
    "kal milte hain",
    "who is up for dinner on Friday?",
    "thanks a lot, that helped",
]


def _sentence(generator):
    return f"{generator.choice(_PHRASES)} {generator.choice(_PHRASES)} {generator.randrange(1000)}"


def write_mbox(path, size):
    """Newest first, as in a Takeout: plain notes, HTML newsletters, and now and then an attachment."""
    generator = random.Random(0)
    with path.open("wb") as mbox:
        for serial in takewhile(lambda _: mbox.tell() < size, count()):
            ts, name, draw = START - timedelta(minutes=17 * serial), generator.choice(_NAMES), generator.random()
            text = "\n".join(_sentence(generator) for _ in range(generator.randint(3, 30)))
            if draw < 0.5:
                content = f"Content-Type: text/plain; charset=utf-8\n\n{text}"
            elif draw < 0.97:
                rows = "\n".join(
                    f'<tr><td style="padding:8px;color:#333">{line}</td></tr>' for line in text.split("\n")
                )
                content = f"Content-Type: text/html; charset=utf-8\n\n<html><table>{rows * 4}</table></html>"
            else:
                content = (
                    f'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/plain; charset=utf-8\n\n'
                    f"{text}\n--b\nContent-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n"
                    f"{base64.encodebytes(generator.randbytes(150_000)).decode()}--b--"
                )
            mbox.write(
                f"From {serial}@xxx {ts:%a %b %d %H:%M:%S +0000 %Y}\nMessage-ID: <{serial}@example.org>\n"
                f"From: {name} <{name.split()[0].lower()}@example.org>\nTo: me@example.org\n"
                f"Date: {format_datetime(ts)}\nSubject: {generator.choice(_PHRASES)}\n{content}\n\n".encode()
            )
    return path


_RECORD = (
    ' <Record type="HK{}" sourceName="Watch" sourceVersion="10.4" device="&lt;&lt;HKDevice: 0x283a1c2d0&gt;, '
    'name:Apple Watch, manufacturer:Apple Inc., model:Watch, hardware:Watch6,1, software:10.4&gt;" unit="{}" '
    'creationDate="{end}" startDate="{start}" endDate="{end}" value="{value}"/>\n'
)
# Each type's unit, minutes between records, minutes that one lasts, and values.
_TYPES = {
    "QuantityTypeIdentifierHeartRate": ("count/min", 2, 0, range(55, 110)),
    "QuantityTypeIdentifierStepCount": ("count", 10, 9, range(1, 900)),
    "QuantityTypeIdentifierActiveEnergyBurned": ("kcal", 2, 1, range(1, 9)),
    "QuantityTypeIdentifierDistanceWalkingRunning": ("m", 10, 9, range(1, 700)),
    "QuantityTypeIdentifierHeartRateVariabilitySDNN": ("ms", 120, 1, range(25, 80)),
    "CategoryTypeIdentifierSleepAnalysis": ("", 24 * 60, 420, ["HKCategoryValueSleepAnalysisAsleepCore"]),
}


def write_apple_health(path, size):
    """One type after another, as Apple writes them, so the file is far from time order."""
    generator = random.Random(0)
    record_bytes = len(_RECORD) + 85
    minutes = int(size / record_bytes / sum(1 / every for _, every, _, _ in _TYPES.values()))
    with path.open("w", encoding="utf-8") as export:
        export.write('<?xml version="1.0" encoding="UTF-8"?>\n<HealthData locale="en_IN">\n')
        for name, (unit, every, lasts, values) in _TYPES.items():
            for before in range(minutes, 0, -every):
                start, end = (f"{START - timedelta(minutes=m):%Y-%m-%d %H:%M:%S %z}" for m in (before, before - lasts))
                export.write(_RECORD.format(name, unit, start=start, end=end, value=generator.choice(values)))
        export.write("</HealthData>\n")
    return path
