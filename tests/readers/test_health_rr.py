"""RR recordings that are short, sparse, or laid out by a chest strap's app."""

import pytest

# Each has steps of 30, -40, 40 and -30 ms between neighbours: an RMSSD of 35.36.
RECORDINGS = {
    "a long gap": "1778112000,IBI\n10.8,0.8\n11.63,0.83\n12.42,0.79\n630.7,0.7\n631.44,0.74\n632.15,0.71",
    "mostly dropped": "1778112000,IBI\n1,0.8\n1.83,0.83\n3.3,0.7\n4.04,0.74\n5.7,0.8\n7.4,0.9\n9.1,0.8",
    "a start in ISO 8601": "2026-05-07 00:00:00,IBI\n1,0.8\n1.83,0.83\n2.62,0.79\n3.45,0.83\n4.25,0.8",
    "a date beside the time": "date,time,RR (msec)\n"
    + "".join(f"2026-05-07,05:30:0{second},{rr}\n" for second, rr in enumerate([800, 830, 790, 830, 800])),
    "a row a second": "timestamp,hr,rr\n"
    + "".join(f"177811200{second},74,{rr}\n" for second, rr in enumerate(["800", "830 790", "830", "800", ""])),
}


@pytest.mark.parametrize("text", RECORDINGS.values(), ids=RECORDINGS)
def test_rmssd(read, text):
    result = read(text)
    readings = [(f"{each.ts:%m-%d %H}", each.value) for each in result.signals if each.metric == "rmssd_ms"]
    assert (readings, result.unreadable) == ([("05-07 05", 35.36)], [])
