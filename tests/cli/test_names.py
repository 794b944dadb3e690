"""A rule is named wherever it holds something, and a setting's unknown name is pointed out."""

import json

import pytest

NOON = ("--now", "2026-05-07T12:00")


@pytest.fixture
def aura(in_home):
    in_home("senders", "add", "sonarr")
    in_home("offer", "BUILD_FAILED", "main is red", "--source", "monitor", "--priority", "high", *NOON)
    return in_home


@pytest.mark.parametrize(
    ("line", "unknown", "nearest"),
    [
        ("config urgent.monitr off", 'source or agent called "monitr"', "monitor"),
        ("config urgent.Sonarr --unset", 'source or agent called "Sonarr"', "sonarr"),
        ("config urgent.zzz off", 'source or agent called "zzz"', None),
        ("config surface.build_failed WATCH", 'kind called "build_failed"', "BUILD_FAILED"),
        ("config urgent_kinds BUILD_*,NEED_YOU", 'kind called "NEED_YOU"', "NEEDS_YOU"),
        ("config rule.a kind=BIULD_FAIL*", 'kind called "BIULD_FAIL*"', "BUILD_FAILED"),
        ("rules add agent=coms", 'agent called "coms"', "comms"),
        ("snooze 1h --kind BUILD_FAILD", 'kind called "BUILD_FAILD"', "BUILD_FAILED"),
        ("what-if --set urgent.monitr=off", 'source or agent called "monitr"', "monitor"),
    ],
)
def test_an_unknown_name_is_pointed_out_with_the_nearest(aura, line, unknown, nearest):
    said = f"Aura knows no {unknown}, so that has no effect until one comes."
    assert aura(*line.split()).err == said + (f' Did you mean "{nearest}"?\n' if nearest else "\n")


@pytest.mark.parametrize(("key", "meant"), [("celing", "ceiling"), ("coms.cards", "comms.cards")])
def test_a_misspelt_setting_is_refused_with_the_one_that_was_meant(in_home, key, meant):
    assert in_home("config", key, "1", code=2).err == f"Error: unknown setting '{key}'; did you mean {meant}?\n"


def test_a_known_name_gets_no_notice(aura):
    keys = [f"urgent.{name}=off" for name in ("monitor", "sonarr", "comms", "host")]
    keys += ["urgent_kinds=off", "surface.ALERT:sonarr=WATCH", "rule.a=kind=BUILD_*,NEEDS_YOU,HELD_DIGEST agent=host"]
    assert [aura("config", key).err for key in keys] == [""] * len(keys)


def test_the_names_of_an_outage_and_of_an_mcp_client_are_known_before_their_first_card(aura):
    aura("senders", "add", "mcp:my-laptop")
    keys = ["urgent.Aura=off", "urgent_kinds=CONNECTION_DOWN,MCP_MY_LAPTOP,MCP_MY_LAPTOP_ASKS"]
    assert [aura("config", key).err for key in keys] == ["", ""]
    assert "knows no kind" in aura("config", "urgent_kinds=ALERT:mcp:my-laptop").err


def test_a_setting_can_be_made_ahead_of_time_and_taken_back(aura):
    assert aura("--json", "config", "urgent.later", "off").value == {"urgent.later": False}
    offer = aura("--json", "offer", "LEAK", "Water", "--source", "later", "--priority", "urgent", *NOON)
    assert offer.value["state"] == "held"
    aura("config", "urgent.slip", "off")
    assert aura("config", "urgent.slip", "--unset").err == ""


def test_each_list_names_the_rule(aura, run, tmp_path):
    named = 'your rule "ci" says not to'
    assert named in aura("what-if", "--set", "rule.ci=kind=BUILD_*", *NOON).words
    aura("config", "rule.ci", "kind=BUILD_*")
    aura("offer", "BUILD_SLOW", "main is slow", *NOON)
    assert named in aura("why-not", *NOON).words
    assert named in aura("traces").words

    event = {"type": "candidate", "ts": "2026-05-07T12:00Z", "kind": "BUILD_SLOW", "title": "main is slow"}
    (day := tmp_path / "day.jsonl").write_text(json.dumps(event))
    replay = ("replay", day, "--tz", "UTC", "--set", "rule.ci=kind=BUILD_*")
    assert named in run(*replay).words
    run(*replay, "--html", page := tmp_path / "month.html")
    assert "Your rule &#34;ci&#34; says not to" in page.read_text()
