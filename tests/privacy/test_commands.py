"""What the commands print of a store that is full of markers."""

import json
import shutil

import pytest

from privacy.markers import fields_in, mark
from support import at

NOW = at(days=3).isoformat()


@pytest.fixture(autouse=True)
def lived(life, home):
    shutil.copytree(life.home, home)


SOURCES = {f"{owner}.source" for owner in ("candidate", "held", "invalid", "offer", "scheduled")}


@pytest.mark.parametrize(
    ("form", "named"), [(("--json",), set()), (("--csv",), set()), (("--html", "-"), SOURCES), ((), SOURCES)]
)
def test_a_report_has_no_text_and_no_kind_and_its_forms_for_sharing_no_source(command, form, named):
    shown = command("report", *form)
    assert (shown.exit_code, ("10 May" if named else "2026-05-10") in shown.stdout) == (0, True)
    assert fields_in(shown.output) == named
    assert "SURFACE_ANOMALY" not in shown.output


def test_health_and_the_energy_report_have_no_text(command):
    health = json.loads(command("status", "--json").stdout)["health"]
    energy = command("energy", "report", "--json")
    assert (bool(health["sources"]), energy.exit_code) == (True, 0)
    assert fields_in(health) == set()
    assert fields_in(energy.output) <= {"care.reason"}


@pytest.mark.parametrize(
    "args", [("why-not", "--now", NOW), ("what-if", "--set", "ceiling=1", "--now", NOW), ("memory", "export")], ids=str
)
def test_the_persons_own_views_keep_their_text_on_stdout(command, args):
    shown = command(*args, "--json")
    assert (shown.exit_code, bool(fields_in(shown.stdout))) == (0, True)
    assert fields_in(shown.stderr) == set()


def test_a_search_finds_what_is_kept_and_no_message(command):
    def found(*args):
        shown = command("memory", "search", "--json", *args)
        assert shown.exit_code == 0
        return [json.loads(line) for line in shown.stdout.splitlines()]

    merchant = mark("sms.merchant")
    nodes = found(merchant)
    assert {node["type"] for node in nodes} == {"Place", "Transaction"}
    assert found("tiff", merchant[:-2].upper()) == nodes
    assert found(merchant, "--limit", 1) == nodes[:1] == [max(nodes, key=lambda node: node["ts"])]
    assert found(merchant, "--limit", len(nodes) + 1) == nodes
    assert found(merchant, "--type", "place") == [node for node in nodes if node["type"] == "Place"]
    for words in ([merchant[1:]], [merchant, "zebra"], [".*"], ["merchant"], [mark("sms.text")]):
        assert found(*words) == []
    assert merchant.upper() in command("memory", "search", merchant).stdout
    assert command("memory", "search", " ").exit_code == 2
