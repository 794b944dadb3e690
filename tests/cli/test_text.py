"""People's text stays text, in any encoding and at any width."""

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from aura import Fact, Trigger
from aura.cli.text import clean, escape_json
from support import ZONE, at, idea

AWKWARD = "[bold]x[/] :smile: \x1b[31m \x9b2J \x07\x08\x7f \u202egpj \u2066a\r\nb\u2028c ₹5 é 日本 😀"
BIDI = set("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
ENCODINGS = ["utf-8", "ascii", "cp1252"]


def unsafe(text):
    return {c for c in text if c in BIDI or unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp")}


@pytest.fixture
def screens(run, in_home, home, engine, events_file, proposal):
    """What each command that shows people's text prints."""
    trigger = Trigger(AWKWARD, {AWKWARD: AWKWARD})
    texts = dict.fromkeys(("id", "title", "body", "rationale"), AWKWARD)
    engine.offer(idea(**texts, facts={AWKWARD: Fact(AWKWARD, usual=(1, 2))}, trigger=trigger), now=at())
    path = events_file(proposal("15:00", "K", title=AWKWARD, body=AWKWARD), name="\x1b[31m[bold]\u202e.jsonl")
    commands = [
        ("status", "--now", "2026-05-07T09:00"),
        ("traces",),
        ("why", AWKWARD),
        ("offer", "OTHER", AWKWARD, "--body", AWKWARD, "--value", 1, "--now", "2026-05-07T12:00"),
    ]
    replay = ("--home", home / "replays", "--tz", ZONE, "replay", path, "--why")
    return lambda *more, **options: [
        *(in_home(*command, *more, **options) for command in commands),
        run(*replay, *more, **options),
    ]


@pytest.mark.parametrize("charset", ENCODINGS)
def test_no_command_lets_text_steer_the_terminal(screens, charset):
    for shown in screens(charset=charset):
        assert unsafe(shown.out + shown.err) <= {"\n"}
        assert r"[bold]x[/] :smile: \x1b[31m" in shown.words


@pytest.mark.parametrize("charset", ENCODINGS)
def test_json_keeps_the_text_whole_and_escaped(screens, charset):
    for shown in screens("--json", charset=charset):
        assert unsafe(shown.out) == {"\n"}
        assert json.dumps(AWKWARD) in json.dumps(shown.values)
        assert shown.out.isascii() == (charset != "utf-8")


@pytest.mark.parametrize("columns", [50, 32])
def test_only_commands_and_paths_to_copy_pass_the_edge(screens, home, columns):
    for shown in screens(columns=columns):
        assert max(cell_len(line) for line in shown.out.splitlines() if str(home) not in line) <= columns


def test_a_tiny_terminal_loses_no_words(screens):
    assert all(":smile:" in shown.out for shown in screens(columns=1))


@pytest.mark.parametrize("args", [("read", AWKWARD), ("status", AWKWARD), (f"--{AWKWARD}",), ("config", AWKWARD)])
def test_errors_repeat_arguments_only_as_text(run, args):
    shown = run(*args, code=2)
    assert unsafe(shown.err) == {"\n"}
    assert "[bold]" in shown.err


def test_a_plain_stream_gets_readable_stand_ins():
    assert clean("●●○ · ₹420 — café… 日", "ascii") == "**o - Rs 420 - cafe... ?"
    assert clean("₹420 — café", "cp1252") == "Rs 420 — café"


def test_joiners_that_scripts_and_emoji_need_are_kept():
    assert clean("👩\u200d💻 क्\u200cष") == "👩\u200d💻 क्\u200cष"


@given(st.text(st.characters(exclude_categories=())), st.sampled_from(ENCODINGS))
def test_any_text_comes_out_safe_and_encodable(text, encoding):
    assert not unsafe(clean(text, encoding).encode(encoding).decode(encoding))


@given(st.text(), st.sampled_from(ENCODINGS))
def test_escaping_json_keeps_its_value(text, encoding):
    line = escape_json(json.dumps(text, ensure_ascii=False), encoding)
    assert json.loads(line.encode(encoding)) == text
    assert not unsafe(line)
