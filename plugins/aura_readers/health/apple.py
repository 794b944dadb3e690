"""Reads the main XML file of an Apple Health export, whatever its name."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

import aura
from aura.readers import head_of, head_text, open_text
from aura_readers import xml_scanner
from aura_readers.health import beats
from aura_readers.health.overlaps import Sleeps, Steps
from aura_readers.health.readings import Found, Metric, Reading, number, signals
from aura_readers.health.times import epoch

_METRICS: dict[str, Metric] = {
    "HKQuantityTypeIdentifierHeartRate": "heart_rate_bpm",
    "HKQuantityTypeIdentifierHeartRateVariabilitySDNN": "sdnn_ms",
    "HKQuantityTypeIdentifierHeartRateVariabilityRMSSD": "rmssd_ms",
    "HKQuantityTypeIdentifierStepCount": "steps",
    "HKCategoryTypeIdentifierSleepAnalysis": "sleep_min",
}
_UNITS: dict[Metric, dict[str, float]] = {
    "heart_rate_bpm": {"count/min": 1, "bpm": 1, "count/s": 60, "Hz": 60},
    "sdnn_ms": {"ms": 1, "s": 1000},
    "rmssd_ms": {"ms": 1, "s": 1000},
    "steps": {"count": 1},
}
_WANTED = "|".join(_METRICS)
_TIME = r"(20[0-9-]{8}\ [0-9:]{8})\ ([+-][0-9]{4})"
# Records as iOS writes them are taken apart here, and other types passed over, with no step in Python. Any other
# record matches with empty groups.
_RECORD = re.compile(
    rf"""<Record(?!\ type="(?!(?:{_WANTED})"))(?:
        \ type="([^"]++)"\ sourceName="([^"]*+)"(?:\ sourceVersion="[^"]*+")?+(?:\ device="[^"]*+")?+
        (?:\ unit="([^"]*+)")?+(?:\ creationDate="[^"]*+")?+
        \ startDate="{_TIME}"\ endDate="{_TIME}"\ value="([^"&]*+)"
    |(?=\s))""",
    re.VERBOSE,
)
_TWO_STARTS = re.compile(r'<[^<]*?startDate="([^"]*+)"\s+startDate="([^"]*+)"')  # iOS 16 misnames some ends
_RECORD_END = re.compile(r"</?Record\b")
_BEAT = re.compile(r"<InstantaneousBeatsPerMinute\s([^<>]*+)")
_BEAT_RATE = re.compile(r"""bpm\s*=\s*["'](\d+)""")
# Only minutes and seconds are used: the hour, its marker and the zone follow the phone's locale.
_BEAT_TIME = re.compile(r"""time\s*=\s*["'][^\d"']*+\d{1,2}\D{1,3}(\d\d?)\D{1,5}(\d\d?)(?:[.,\u066b](\d{1,6}))?""")
_ROOT_END = re.compile(r"</HealthData\s*>|<HealthData[^<>]*/>")
_BEAT_TOLERANCE = 0.3


class AppleHealthReader:
    name = "Apple Health"
    checks_signals = True

    def recognises(self, path: aura.File, head: bytes) -> bool:
        return xml_scanner.root_name(head_text(head)) == "HealthData"

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        xml_scanner.refuse_entities(head_text(head_of(path)))
        return signals(_Scan().of(path), options)


class _Scan:
    """One pass over a file. Sleep comes last, since its sources are far apart."""

    def __init__(self) -> None:
        self._sleeps, self._steps = Sleeps(), Steps()
        self._was_in_bed = False

    def of(self, path: aura.File) -> Iterator[Found]:
        line, block = 1, ""
        with open_text(path) as stream:
            for line, block in xml_scanner.blocks(stream, "<Record"):
                yield from self._block(line, block)
        sleeps = list(self._sleeps.readings())
        yield from sleeps
        if self._was_in_bed and not sleeps:
            yield aura.Unreadable("sleep", "the export has only time in bed or awake, which is not sleep")
        if not _ROOT_END.search(block):
            last = line + block.rstrip().count("\n")
            yield aura.Unreadable(f"line {last}", "the export is cut short; copy it from the phone again", True)

    def _block(self, line: int, block: str) -> Iterator[Found]:
        counted, parse = 0, datetime.fromisoformat
        for record in _RECORD.finditer(block):
            kind, source, unit, start, start_offset, end, end_offset, value = record.groups()
            try:
                if kind == "HKQuantityTypeIdentifierHeartRate" and unit == "count/min" and value.isdecimal():
                    yield "heart_rate_bpm", parse(end + end_offset).timestamp(), number(value, "value")
                elif kind:
                    span = parse(start + start_offset).timestamp(), parse(end + end_offset).timestamp()
                    yield from self._record(record, _METRICS[kind], source, unit, span, value)
                else:
                    yield from self._unusual(record)
            except ValueError:
                try:  # again the slow way, whose errors quote nothing
                    yield from self._unusual(record)
                except ValueError as error:
                    line, counted = line + block.count("\n", counted, record.start()), record.start()
                    yield aura.Unreadable(f"line {line}", str(error))

    def _unusual(self, record: re.Match[str]) -> Iterator[Reading]:
        fields = {
            name: xml_scanner.value(text)
            for name, text in xml_scanner.attributes(record.string, record.start()).items()
        }
        if metric := _METRICS.get(fields.get("type", "")):
            if "endDate" not in fields and (twice := _TWO_STARTS.match(record.string, record.start())):
                fields["startDate"], fields["endDate"] = twice.groups()
            start = epoch(fields.get("startDate", ""), "startDate", None)
            end = epoch(fields["endDate"], "endDate", None) if "endDate" in fields else start
            source, unit, value = fields.get("sourceName", ""), fields.get("unit"), fields.get("value", "")
            yield from self._record(record, metric, source, unit, (start, end), value)

    def _record(
        self, record: re.Match[str], metric: Metric, source: str, unit: str | None, span: tuple[float, float], text: str
    ) -> Iterator[Reading]:
        start, end = span
        if metric == "sleep_min":
            if text.startswith("HKCategoryValueSleepAnalysisAsleep"):
                self._sleeps.add(start, end)
            elif text.endswith(("InBed", "Awake")):
                self._was_in_bed = True
            else:
                raise ValueError("its `value` is not a stage of sleep")
            return
        factor = _UNITS[metric].get(unit) if unit else 1
        if factor is None:
            raise ValueError(f"its `unit` is not {' or '.join(_UNITS[metric])}")
        value = number(text, "value") * factor
        yield metric, end, self._steps.share(source, start, end, value) if metric == "steps" else value
        if metric == "sdnn_ms" and (rmssd := beats.rmssd_ms(list(_beats(record)))):
            yield "rmssd_ms", end, rmssd


def _beats(record: re.Match[str]) -> Iterator[beats.Beat]:
    """The times are finer than the rates, and a rate tells whether the time since the last beat is one interval."""
    end = _RECORD_END.search(record.string, record.end())
    listed = []
    for fields in _BEAT.findall(record.string, record.end(), end.start() if end else len(record.string)):
        rate, time = (
            _BEAT_RATE.search(fields),
            _BEAT_TIME.search(xml_scanner.value(fields) if "&" in fields else fields),
        )
        if rate and time and (bpm := float(rate[1])):
            listed.append((int(time[1]) * 60 + float(f"{time[2]}.{time[3] or 0}"), 60 / bpm, time[3] is not None))
    at = 0.0
    for (before, _, _), (stamp, expected, is_fine) in pairwise(listed):
        elapsed = (stamp - before) % 3600
        if is_fine and abs(elapsed - expected) <= _BEAT_TOLERANCE * expected:
            at += elapsed
            yield at, elapsed
        elif not is_fine and abs(elapsed - expected) < 1:
            at += expected
            yield at, expected
        else:
            at += 60  # beats were dropped
