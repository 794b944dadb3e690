import random
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

import aura
from aura_readers import xml_scanner
from aura_readers.health.apple import AppleHealthReader

MIDNIGHT = datetime.fromisoformat("2026-05-07T00:00+05:30")
PULSE = [800, 830, 790, 830, 800]  # steps of 30, -40, 40 and -30 ms: an RMSSD of 35.36


def stamp(minutes):
    return f"{MIDNIGHT + timedelta(minutes=minutes):%Y-%m-%d %H:%M:%S %z}"


def record(kind, value, start=0, end=None, unit=None, source="Watch", inner=""):
    family = "Category" if kind == "SleepAnalysis" else "Quantity"
    return (
        f' <Record type="HK{family}TypeIdentifier{kind}" sourceName="{source}" sourceVersion="11.2"'
        f' device="&lt;&lt;HKDevice: 0x3&gt;, name:Watch&gt;"{f" unit={unit!r}" if unit else ""}'.replace("'", '"')
        + f' creationDate="{stamp(900)}" startDate="{stamp(start)}" endDate="{stamp(start if end is None else end)}"'
        + (f' value="{value}">\n{inner}\n </Record>\n' if inner else f' value="{value}"/>\n')
    )


def pulse(value, minute=0):
    return record("HeartRate", value, minute, unit="count/min")


def sleep(stage, start, end, source="Watch"):
    return record("SleepAnalysis", f"HKCategoryValueSleepAnalysis{stage}", start, end, source=source)


def steps(count, start, end, source):
    return record("StepCount", count, start, end, "count", source)


def export(*records, doctype=""):
    return f'<?xml version="1.0"?>\n{doctype}<HealthData locale="en_IN">\n{"".join(records)}</HealthData>\n'


def found(result):
    return [(s.metric, (s.ts - MIDNIGHT) / timedelta(minutes=1), s.value) for s in result.signals]


def test_only_the_metrics_that_aura_uses_are_read(read):
    others = [record(kind, 55, unit="count/min") for kind in ("RestingHeartRate", "HeartRateRecoveryOneMinute")]
    hrv = record("HeartRateVariabilitySDNN", 41.5, 3, 4, "ms")
    result = read(export(pulse(61), *others, pulse(72.5, 1), hrv, steps(90, 5, 7, "Phone")))
    assert found(result) == [
        ("heart_rate_bpm", 0, 61),
        ("heart_rate_bpm", 1, 72.5),
        ("sdnn_ms", 4, 41.5),
        ("steps", 7, 90),
    ]
    assert result.unreadable == []


@pytest.mark.parametrize(
    "respell",
    [
        pytest.param(lambda text: text.replace('"', "'"), id="single quotes"),
        pytest.param(lambda text: text.replace('" ', '"\r\n\t').replace("<Record ", "<Record\n"), id="wrapped"),
        pytest.param(lambda text: text.replace("\n", ""), id="one line"),
        pytest.param(lambda text: text.replace(' value="61"', "").replace("<Record", '<Record value="61"'), id="order"),
        pytest.param(lambda text: text.replace("13:00:00 +0530", "1:00:00\u202fPM +0530"), id="12-hour clock"),
        pytest.param(lambda text: text.replace(" 13:00:00 +0530", "T07:30:00Z"), id="ISO time"),
        pytest.param(lambda text: text.replace('"61"', '"61,0"'), id="decimal comma"),
        pytest.param(lambda text: text.replace("Watch", "A > B \x0b\x00 & C’s"), id="control characters"),  # noqa: RUF001
        pytest.param(lambda text: text.replace("</Health", f"<!-- {pulse(99)} --></Health"), id="a comment"),
        pytest.param(lambda text: text.encode("utf-16"), id="UTF-16"),
        pytest.param(lambda text: text.encode().replace(b"Watch", b"\xff\xfe"), id="stray bytes"),
    ],
)
def test_spellings_of_one_record(read, respell):
    result = read(respell(export(pulse(61, 780))))
    assert (found(result), result.unreadable) == ([("heart_rate_bpm", 780, 61)], [])


@pytest.mark.parametrize(
    "dtd",
    [
        "<!ATTLIST Record\n type CDATA #REQUIRED\n<!ELEMENT Eye EMPTY>\n]>",
        "<!ELEMENT Eye EMPTY>\n>\n<!-- Apple's [note]> about <Record> and <!ENTITY> -->\n]>",
        "<!ATTLIST Eye\n side CDATA #IMPLIED\n>\n device CDATA #IMPLIED\n<!ELEMENT Me EMPTY>\n]>",
        "<!ELEMENT Eye EMPTY>",
    ],
)
def test_a_broken_dtd_is_passed_over(read, dtd):
    assert read(export(pulse(61), doctype=f"<!DOCTYPE HealthData [\n{dtd}\n")).field("value") == [61]


def test_entities_are_refused(read):
    with pytest.raises(aura.InputError, match="declares XML entities"):
        read(export(pulse("&b;"), doctype='<!DOCTYPE HealthData [<!ENTITY a "<x>6"><!ENTITY b "&a;&a;">]>'))


def test_an_endless_tag_is_refused(read, monkeypatch):
    monkeypatch.setattr(xml_scanner, "LONGEST_PIECE", 2**20)
    with pytest.raises(aura.InputError, match="line 3: a tag is longer than 1 MiB"):
        read(export(pulse("9" * 2**22)))


def test_a_night_and_a_nap_are_two_sleeps(read):
    night = [sleep("AsleepREM", 200, 400), sleep("Awake", 120, 200), sleep("AsleepCore", -60, 120)]
    others = [sleep("InBed", -90, 430, "Phone"), sleep("Asleep", 0, 130, "Ring"), sleep("AsleepDeep", 840, 870)]
    assert found(read(export(*others, *night))) == [("sleep_min", 400, 390), ("sleep_min", 870, 30)]


def test_sleep_is_the_union_of_any_intervals(read):
    rng = random.Random(7)
    for _ in range(30):
        spans = [(start := rng.randrange(4000), start + rng.randrange(300)) for _ in range(rng.randrange(1, 15))]
        result = read(export(*(sleep("AsleepCore", *span) for span in spans)))
        assert sum(result.field("value")) == len({minute for span in spans for minute in range(*span)})


def test_time_in_bed_alone_is_named_and_not_counted(read):
    result = read(export(sleep("InBed", 0, 400)))
    assert result.signals == []
    assert "only time in bed" in result.unreadable[0].reason


def test_a_walk_with_a_phone_and_a_watch_counts_once(read):
    watch = [steps(500, 0, 5, "Watch"), steps(40, 5, 5.5, "Watch"), steps(60, 5.5, 6, "Watch")]
    others = [steps(480, 1, 5, "Phone"), steps(400, 4, 8, "Phone"), steps(9000, -300, 1100, "App")]
    assert read(export(*watch, *others)).field("value") == [500, 40, 60, 200]


def beat_list(spell, *runs):
    """Each run of intervals comes after a gap. The first runs over the end of an hour."""
    at, lines = datetime(2026, 5, 7, 12, 59, 55, tzinfo=UTC), []
    for run in runs:
        at += timedelta(seconds=2)
        for interval in [run[0], *run]:
            at += timedelta(milliseconds=interval)
            time = spell(at, f"{at.microsecond // 10_000:02}")
            lines.append(f'<InstantaneousBeatsPerMinute bpm="{round(60_000 / interval)}" time="{time}"/>')
    inner = "\n".join(["<HeartRateVariabilityMetadataList>", *lines, "</HeartRateVariabilityMetadataList>"])
    return record("HeartRateVariabilitySDNN", 50, unit="ms", inner=inner)


@pytest.mark.parametrize(
    "spell",
    [
        lambda at, part: f"{at:%I:%M:%S}.{part}\u202f{at:%p}".lstrip("0"),
        lambda at, part: f"{at:%H:%M:%S},{part}",
        lambda at, part: f"{at:%H.%M.%S},{part}",
        lambda at, part: f"午後{at:%I:%M:%S}.{part}",
        lambda at, part: f"{at:%H} h {at:%M} min {at:%S},{part} s",
        lambda at, part: f"{at:%I:%M:%S}\u066b{part} م".translate({48 + n: 0x660 + n for n in range(10)}),
    ],
)
def test_rmssd_comes_from_the_beats_and_never_crosses_a_gap(read, spell):
    bare = record("HeartRateVariabilitySDNN", 44, -5, unit="ms")
    result = read(export(bare, beat_list(spell, PULSE, [interval - 150 for interval in PULSE])))
    assert found(result) == [("sdnn_ms", -5, 44), ("sdnn_ms", 0, 50), ("rmssd_ms", 0, 35.36)]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (pulse("private"), "`value`"),
        (pulse("nan"), "`value`"),
        (pulse(-3), "`value`"),
        (pulse(70).replace("2026-05-07", "2026-13-45"), "`startDate`"),
        (pulse(70).replace("2026-", "2569-"), "between 1970 and 2200"),
        (pulse(70).replace(" +0530", ""), "no offset"),
        (pulse(70).replace("count/min", "private"), "`unit`"),
        (pulse(70).replace("Watch", 'private " quote'), "XML"),
        (sleep("Asleep", 60, 0), "ends before it starts"),
        (sleep("private", 0, 60), "stage"),
    ],
)
def test_a_bad_record_is_named_and_spoils_no_other(read, broken, cause):
    result = read(export(pulse(61), broken, pulse(62)))
    (problem,) = result.unreadable
    assert (result.field("value"), problem.where) == ([61, 62], "line 4")
    assert cause in problem.reason
    assert "private" not in problem.reason


def test_an_export_that_is_cut_short_gives_what_it_has(read):
    result = read(export(sleep("Asleep", 0, 60), pulse(61), pulse(62))[:-40])
    assert result.field("value") == [61, 60]
    assert result.unreadable[-1].is_error
    assert "cut short" in result.unreadable[-1].reason


def test_overlapping_exports_agree_on_ids_and_a_range_selects(read):
    older, newer = read(export(pulse(61), pulse(62, 1))), read(export(pulse(62, 1), pulse(62, 2)))
    assert len({*older.field("id"), *newer.field("id")}) == 3
    chosen = read(export(*(pulse(60 + n, n) for n in range(4))), start=older.signals[1].ts, end=newer.signals[1].ts)
    assert chosen.field("value") == [61]


def test_where_the_chunks_fall_changes_nothing(read, monkeypatch):
    hrv = beat_list(lambda at, part: f"{at:%H:%M:%S}.{part}", PULSE)
    filler = "<ActivitySummary/>\n" * 300
    text = export(*[pulse(61), hrv, f"<!--\n{pulse(9) * 3}-->", pulse("x"), sleep("Asleep", 0, 9), filler] * 5)
    whole = read(text)
    assert (len(whole.signals), len(whole.unreadable)) == (16, 5)
    for size in range(1000, 1400, 13):
        monkeypatch.setattr(xml_scanner, "_CHUNK", size)
        assert read(text) == whole


def test_memory_does_not_grow_with_the_file(save, monkeypatch):
    monkeypatch.setattr(xml_scanner, "_CHUNK", 2**14)
    path = save(export(*(pulse(60, n) + steps(9, n, n + 1, "Watch") for n in range(5000))))
    tracemalloc.start()
    count = sum(1 for _ in AppleHealthReader().read(path, aura.ReadOptions(tz=UTC)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 10_000
    assert peak < path.stat().st_size / 5


def test_an_end_that_is_named_as_a_second_start(read):
    assert read(export(sleep("Asleep", 0, 400).replace("endDate", "startDate"))).field("value") == [400]


@pytest.mark.parametrize(
    ("written", "is_read"),
    [
        ("2026-05-07 1:00:00\u202fp.\u00a0m. +0530", True),
        ("2026-05-07 午後1:00:00 +0530", True),
        ("2026-05-07 1:00:00 nachm. +0530", True),
        ("٢٠٢٦-٠٥-٠٧ ١٣:٠٠:٠٠ +0530", True),  # noqa: RUF001
        ("2026-05-07 13:00:00 PDT +0530", False),
    ],
)
def test_times_as_a_phones_settings_change_them(read, written, is_read):
    result = read(f"<HealthData>{pulse(61).replace(stamp(0), written)}</HealthData>")
    assert (result.field("ts"), len(result.unreadable)) == ([MIDNIGHT + timedelta(hours=13)] * is_read, 1 - is_read)
