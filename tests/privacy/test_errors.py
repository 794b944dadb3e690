"""Errors, and the log lines and events that tell of them, quote nobody."""

import logging
import math
import traceback

import pytest

import aura
from privacy import pages
from privacy.markers import SHARING, candidate, fields_in, mark, signals
from support import T0, ZONE, at

# An error may repeat a word that should have been one of Aura's own.
CHOICES = {"type", "metric", "event", "direction", "surface"}


def spoilt_values():
    text = mark("bad.value")
    return [text, f"{text} " * 1500, f"{text}\ud83d", text.encode(), [text], {"key": text}, {"key": [text, math.nan]}]


def refusal(call, *arguments, **options):
    """The error as a host would print it, with its causes, or None if the call is accepted."""
    try:
        call(*arguments, **options)
    except aura.AuraError as error:
        return "".join(traceback.format_exception(error))
    return None


@pytest.fixture(autouse=True)
def nothing_is_logged_or_printed(caplog, capfd):
    caplog.set_level(logging.DEBUG)
    yield
    logged = [caplog.handler.format(record) for record in caplog.get_records("call")]
    assert fields_in([logged, capfd.readouterr()]) == set()


@pytest.mark.parametrize("event", signals(), ids=lambda event: event["type"])
def test_a_bad_signal_is_not_quoted(engine, event):
    for name in event:
        bad = [event | {name: value} for value in spoilt_values()] + [
            {key: event[key] for key in event.keys() - {name}}
        ]
        errors = [refusal(engine.ingest, batch, now=T0) for signal in bad for batch in (signal, [signal])]
        assert any(errors) or name == "data"
        assert fields_in(errors) <= ({"bad.value"} if name in CHOICES else set()), name


@pytest.mark.parametrize("name", aura.Candidate.__struct_fields__)
def test_a_bad_candidate_is_not_quoted(engine, name):
    def offer(value):
        engine.offer(candidate("offer", **{name: value}), now=T0)

    errors = [refusal(offer, value) for value in spoilt_values()]
    assert any(errors)
    assert fields_in(errors) <= ({"bad.value"} if name in CHOICES else set())


@pytest.mark.parametrize("value", [math.nan, object(), ["a list"]], ids=["nan", "object", "list"])
@pytest.mark.parametrize("name", ["facts", "data", "trigger", "action"])
def test_the_key_of_a_bad_value_is_not_quoted(engine, home, name, value):
    """A key can be a merchant or a channel, as in {"Corner Shop": 12.5}."""
    mapping = {mark("bad.key"): value}
    field = {"trigger": aura.Trigger("source", mapping), "action": aura.Action("PAY", mapping)}.get(name, mapping)
    error = refusal(engine.offer, candidate("offer", **{name: field}), now=T0)
    assert error or isinstance(value, list)
    assert fields_in([error, pages.files(home)]) == set()


def test_a_bad_call_does_not_quote_its_other_arguments(home):
    text = mark("bad.value")
    with aura.Engine.open(home, tz=ZONE) as engine:
        card = engine.offer(candidate("offer"), now=T0).card
        errors = [
            refusal(engine.correct, card.id, text * 10**5, now=T0),
            refusal(engine.correct, "tr_000000000000", text, now=T0),
            refusal(engine.is_muted, text, [text], now=T0),
            refusal(engine.offer, {"title": text}, now=T0),
            refusal(engine.ingest, text, now=T0),
            refusal(engine.call, "comms.classify", {"text": [text], "sender": text}),
            refusal(engine.call, "finance.parse_sms", text),
            refusal(engine.call, "comms.correct", {"text": text, "sender": text, "subject": text, "label": 5}),
            refusal(engine.call, "finance.correct_category", {"merchant": text, "category": text}),
            refusal(engine.call, "wellness.calibrate", {"rating": text}),
            refusal(engine.call, "wellness.calibrate", {"rating": 3, "at": text}),
        ]
    assert all(errors)
    assert fields_in(errors) == set()


def test_a_session_quotes_no_note_or_reason_and_no_failing_writer(engine, home):
    text = mark("bad.value")

    def write(outcome, grant):
        raise RuntimeError(outcome)

    with engine.session(now=T0) as session, session.turn() as turn:
        errors = [refusal(turn.note, [text]), refusal(session.care_override, f"{text} left me")]
        loop = turn.loop(summarise=write)
        for cycle in loop:
            cycle.note(text, option=text * 10**4)
    assert all(errors)
    assert fields_in(loop.result.summary) == {"bad.value"}
    assert fields_in([errors, session.record(), pages.decrypted(home)]) == set()


class Careless:
    """Puts whatever it is given into its exceptions."""

    manifest = aura.Manifest(name="careless", signals=tuple(event["type"] for event in signals()), tools=("read",))

    def __init__(self, kind):
        self.kind = kind

    def observe(self, signals, ctx):
        raise self.kind(signals)

    def propose(self, ctx):
        raise self.kind(mark("bad.value"))

    def read(self, text: str) -> None:
        raise ValueError(text)


@pytest.mark.parametrize("kind", [KeyError, SystemExit, aura.InputError])
def test_a_failing_agent_is_not_quoted(home, kind):
    events = []
    with aura.Engine.open(home, tz=ZONE, agents=[Careless(kind)]) as engine:
        engine.on_event(events.append)
        failures = engine.ingest(signals(), now=at(days=3)).failures
        engine.tick(now=at(days=3))
        with pytest.raises(aura.AgentError) as raised:
            engine.call("careless.read", {"text": mark("bad.value")})
        told = [event for event in events if event.name in ("agent_failed", "signal_failed")]
        assert len(told) - 1 == len(failures) == len(signals())
        assert fields_in([failures, told, str(raised.value)]) == set()
        assert {field.split(".")[0] for field in fields_in(pages.decrypted(home))} == {"candidate"}
        assert fields_in([list(engine.export(profile, now=T0)) for profile in SHARING]) == {"candidate.kind"}


def test_a_failing_callback_is_not_quoted(engine, home, caplog):
    def fail(given):
        raise RuntimeError(given, mark("bad.value"))

    def stop_and_fail(card):
        engine.stop()
        fail(card)

    offer = candidate("offer")
    engine.on_event(fail)
    engine.on_action(offer.action.name, fail)
    assert engine.tap(engine.offer(offer).card.id, "confirm").outcome == "failed"
    assert engine.offer(candidate("held", surface="SILENT")).card
    engine.run(on_card=stop_and_fail)
    assert "on_event callback failed" in caplog.text
    assert "on_card failed" in caplog.text
    assert "bad.value" not in fields_in(pages.decrypted(home))
