import csv
import json
import re
from html.parser import HTMLParser

import pytest
from scipy import stats

from aura._views.report.pilot import _critical_t


@pytest.fixture
def lived(in_home, events_file, proposal):
    useful = {"type": "react", "ts": "2026-05-07T08:00", "to": "BUILD_FAILED", "action": "useful"}
    later = {"type": "clock", "ts": "2026-05-10T12:00"}
    day = [proposal("09:00"), proposal("10:00", "NEWS"), proposal("11:00", "BILL"), proposal("15:00", value=0.1)]
    in_home("replay", events_file(useful, *day, later))
    return in_home


def person(tmp_path, name, tokens_left, agent="host", encoding="utf-8"):
    day = {"date": "2026-05-07", "tokens_left": tokens_left, "ceiling": 3, "silences": {"dnd": tokens_left}}
    day["agents"] = {agent: {"proposed": 5, "cards": 3 - tokens_left, "useful": 1}}
    path = tmp_path / name
    path.write_text(json.dumps({"format": "aura-report.v1", "days": [day]}), encoding)
    return path


def tags(page):
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(page)
    return found


def test_the_figures_count_idle_days_and_hold_no_content(lived):
    outcome = lived("--json", "report")
    report = outcome.value
    assert (report["mean_eod_budget"], report["cards_a_day"], report["useful_share"]) == (2.5, 0.75, 0.333)
    assert report["silences"] == {"below_threshold": 1}
    counts = {"proposed": 4, "cards": 3, "useful": 1, "dismissed": 0, "shadowed": 0, "urgent": 0}
    assert report["agents"] == {"host": counts}
    assert not re.search("main is red|BUILD_FAILED", outcome.out)
    assert lived("--json", "report", "--to", "2026-05-08").value["mean_eod_budget"] == 2
    assert "Tokens left at day's end 2.50 target 1.0: met" in lived("report").words


def test_what_came_is_set_against_what_interrupted_and_only_the_shared_forms_name_no_source(
    in_home, events_file, proposal
):
    alerts = [proposal(f"09:0{minute}", title="Disk", topic="disk", source="<b>attic</b>") for minute in range(4)]
    in_home("replay", events_file(*alerts, proposal("12:00", value=0.1)))
    words = in_home("report").words
    assert "5 things came, and Aura interrupted you once: 80% fewer." in words
    assert re.search(r"<b>attic</b> 4 1 ━+ Your apps 1 0 .* 7 May 5 1", words)
    assert "&lt;b&gt;attic" in in_home("report", "--html", "-").out
    shared, sheet = in_home("--json", "report"), in_home("report", "--csv").out
    assert (shared.value["arrivals"], shared.value["interruptions"]) == (5, 1)
    assert next(csv.DictReader(sheet.splitlines()))["arrivals"] == "5"
    assert "attic" not in shared.out + sheet


def test_csv_has_a_row_for_each_day(lived):
    rows = list(csv.DictReader(lived("report", "--csv").out.splitlines()))
    assert [(row["tokens_left"], row["agent.host.cards"]) for row in rows] == [("1", "3"), *[("3", "0")] * 3]


def test_the_page_has_charts_and_needs_nothing_else(lived, tmp_path):
    lived("report", "--html", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert len(re.findall('<svg [^>]*role="img"', page)) == 3
    assert "7 May: 3 shown, 1 useful, 0 dismissed" in page
    assert not re.search(r"<script|src=|href=|url\(", page)


def test_a_store_with_no_days_reports_nothing_in_every_form(in_home):
    in_home("config", "ceiling", "2")
    assert in_home("--json", "report").value["mean_eod_budget"] is None
    assert "No day is on record" in in_home("report").words
    assert "No day is on record" in in_home("report", "--html", "-").out
    assert len(in_home("report", "--csv").out.splitlines()) == 1


def test_merging_gives_means_with_student_intervals(run, tmp_path):
    files = [person(tmp_path, f"p{index}.json", index % 3, encoding="utf-16") for index in range(30)]
    pilot = run("--json", "report", "--merge", *files, files[0]).value
    # The standard error is 0.1516, and t for 29 degrees of freedom is 2.045.
    assert pilot["mean_eod_budget"] == {"mean": 1.0, "low": 0.69, "high": 1.31, "people": 30}
    assert "Tokens left at day's end 1.00 0.69 to 1.31; target 1.0: met" in run("report", "--merge", *files).words


def test_a_report_can_be_merged_as_it_is_printed(lived, run, tmp_path):
    (tmp_path / "me.json").write_text(lived("--json", "report").out)
    pilot = run("--json", "report", "--merge", tmp_path / "me.json").value
    assert pilot["mean_eod_budget"] == {"mean": 2.5, "low": None, "high": None, "people": 1}


def test_critical_values_match_scipys():
    freedoms = [*range(1, 200), 1000, 10**6]
    assert list(map(_critical_t, freedoms)) == pytest.approx(list(stats.t.ppf(0.975, freedoms)), abs=0.001)


def test_names_from_a_file_stay_text(run, tmp_path):
    files = [person(tmp_path, f"{index}.json", index, agent="=1;=2<script>\x1b") for index in range(2)]
    assert "script" not in tags(run("report", "--merge", *files, "--html", "-").out)
    assert not re.search("[=\x1b]", run("report", "--merge", *files, "--csv").out)
    assert "\x1b" not in run("report", "--merge", *files).out


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00", b"[]", b'{"days": []}', b'{"format": "aura-report.v1", "days": [1]}']
)
def test_a_file_that_is_no_report_is_named(run, tmp_path, content):
    (tmp_path / "bad.json").write_bytes(content)
    assert "bad.json is not one person's report" in run("report", "--merge", tmp_path / "bad.json", code=2).err
