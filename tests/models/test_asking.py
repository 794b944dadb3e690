"""What agents can ask of the model."""

import json
import random
import struct
from decimal import Decimal

import pytest

import aura
from aura._agents import turns
from aura_agents.finance.parsing import sms
from model_support import Asker, command, events_of, replaying
from support import ZONE, at

CAPITAL = {"instruction": "Answer the question.", "text": "What is the capital of France?", "labels": ["Rome", "Paris"]}
UNSETTLED = "Rs 450.00 towards TEA POINT on A/c XX3390 stands squared. Avl bal Rs 9,120.50"


def write_adapter(folder, seed):
    """A LoRA of rank 1 on SmolLM2-135M's first value projection."""
    chance, name = random.Random(seed), "base_model.model.model.layers.0.self_attn.v_proj"
    header, data = {}, b""
    for part, shape in (("lora_A", [1, 576]), ("lora_B", [192, 1])):
        values = struct.pack(f"<{max(shape)}f", *(chance.gauss(0, 0.3) for _ in range(max(shape))))
        offsets = [len(data), len(data := data + values)]
        header[f"{name}.{part}.weight"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
    folder.mkdir(exist_ok=True)
    head = json.dumps(header).encode()
    (folder / "adapter_model.safetensors").write_bytes(struct.pack("<Q", len(head)) + head + data)
    config = {"peft_type": "LORA", "r": 1, "lora_alpha": 1, "target_modules": ["v_proj"]}
    (folder / "adapter_config.json").write_text(json.dumps(config))
    return folder


def test_labels_are_scored_and_the_day_pays(smol):
    with replaying({"model.path": smol}, [Asker()]) as engine:
        odds = engine.call("asker.score", CAPITAL, now=at())
        assert (max(odds, key=odds.get), sum(odds.values())) == ("Paris", pytest.approx(1))
        assert 0.02 < engine.energy.meter(now=at())[-1]["E_session"] < 0.2


def test_a_shape_is_filled(smol):
    shape = {"city": "string", "nights": "integer", "paid": "boolean", "meal": ["lunch", "dinner", None]}
    question = {"instruction": "Read the booking.", "text": "I booked 3 nights in Lisbon.", "shape": shape}
    with replaying({"model.path": smol}, [Asker()]) as engine:
        filled = engine.call("asker.fill", question)
    assert list(filled) == list(shape)
    assert (filled["nights"], type(filled["city"]), type(filled["paid"])) == (3, str, bool)
    assert filled["meal"] in shape["meal"]


def test_there_is_no_answer_without_a_model_or_for_a_text_too_long(smol):
    with replaying({}, [Asker()]) as engine:
        assert engine.call("asker.score", CAPITAL) is None
        engine.configure("model.path", str(smol))
        assert engine.call("asker.score", CAPITAL | {"text": "very " * 5000}) is None


@pytest.mark.parametrize(
    ("tool", "form", "cause"),
    [
        ("score", {"labels": ["yes"]}, "labels"),
        ("score", {"labels": ["yes", "yes "]}, "labels"),
        ("fill", {"shape": {"when": "date"}}, "when"),
        ("fill", {"shape": {}}, "shape"),
    ],
)
def test_a_wrong_question_is_an_error_even_without_a_model(tool, form, cause):
    with replaying({}, [Asker()]) as engine, pytest.raises(aura.InputError, match=cause):
        engine.call(f"asker.{tool}", {"instruction": "Say.", "text": "Hello", **form})


def test_the_calls_of_one_turn_share_its_tokens(smol):
    agent = Asker(question=lambda ctx: [ctx.score(**CAPITAL) is not None for _ in range(6)])
    with replaying({"model.path": smol, "closure.turn_tokens": 150}, [agent]) as engine:
        breaches = events_of(engine, "BUDGET_BREACH")
        engine.tick(now=at())
        engine.tick(now=at(1))
    first, second = agent.answers
    assert (first[0], first[-1], second) == (True, False, first)
    assert [breach["reason"] for breach in breaches] == ["turn_tokens"] * 2


def test_a_greedy_plugin_uses_up_only_its_own_turn_and_its_own_share_of_the_day(smol):
    greedy = Asker("greedy", lambda ctx: [ctx.score(**CAPITAL) is not None for _ in range(6)])
    modest = Asker("modest", lambda ctx: ctx.score(**CAPITAL) is not None)
    with replaying({"model.path": smol, "closure.turn_tokens": 150}, [greedy, modest]) as engine:
        engine.tick(now=at())
        assert (greedy.answers[0][-1], modest.answers) == (False, [True])
        engine.configure("closure.turn_tokens", None, now=at())
        engine.configure("closure.e_max", 1.2, now=at())
        breaches = events_of(engine, "BUDGET_BREACH")
        for minutes in (1, 2, 24 * 60):
            engine.tick(now=at(minutes))
            if minutes == 2:
                assert [(breach["reason"], breach["cb_limit"]) for breach in breaches] == [("e_max", 0.3)]
    assert (any(greedy.answers[2]), greedy.answers[3][0], modest.answers) == (False, True, [True] * 4)


def ask_until_refused(ctx):
    while ctx.score(**CAPITAL):
        pass
    return "went on"


@pytest.mark.usefixtures("patient")
def test_the_calls_of_one_turn_share_its_seconds(smol):
    with aura.Engine.temporary(tz=ZONE, agents=[Asker(question=ask_until_refused)]) as engine:
        engine.configure("model.path", str(smol))
        engine.configure("closure.turn_seconds", 0.5)
        breaches = events_of(engine, "BUDGET_BREACH")
        engine.tick()
    assert {breach["reason"] for breach in breaches} == {"turn_seconds"}


@pytest.mark.usefixtures("patient")
def test_an_agent_gets_none_in_time_to_finish_its_turn(smol, monkeypatch):
    monkeypatch.setattr(turns, "MODEL_SHARE", 0.01)
    agent = Asker(question=ask_until_refused)
    with aura.Engine.temporary(tz=ZONE, agents=[agent]) as engine:
        engine.configure("model.path", str(smol))
        engine.tick()
        assert (agent.answers, engine.review.checkup().failing_agents) == (["went on"], ())


def test_each_agent_has_its_own_adapter_and_it_can_be_swapped(smol, tmp_path):
    with replaying({"model.path": smol}, [Asker("one"), Asker("two")]) as engine:

        def odds():
            return [engine.call(f"{name}.score", CAPITAL)["Rome"] for name in ("one", "two")]

        base, _ = odds()
        engine.configure("model.adapter.one", str(write_adapter(tmp_path / "a", 1)))
        first = odds()
        engine.configure("model.adapter.one", str(write_adapter(tmp_path / "b", 2)))
        second = odds()
        engine.configure("model.adapter.one", None)
        assert odds() == pytest.approx([base, base], rel=1e-3)
    assert (first[1], second[1]) == pytest.approx((base, base), rel=1e-3)
    assert len({round(value / base, 2) for value in (base, first[0], second[0])}) == 3


def test_an_adapter_is_checked_set_and_dropped_by_command(smol, home, tmp_path):
    adapter, model = write_adapter(tmp_path / "a", 1), ("--home", home, "model")
    assert "needs a language model" in command(*model, "use", adapter, "--adapter-for", "comms", code=2).stderr
    command(*model, "use", smol)
    assert "--adapter-for" in command(*model, "use", adapter, code=2).stderr
    assert "no agent" in command(*model, "use", adapter, "--adapter-for", "nobody", code=2).stderr
    assert "no such file" in command(*model, "use", tmp_path, "--adapter-for", "comms", code=2).stderr
    command(*model, "use", adapter, "--adapter-for", "comms")
    assert str(adapter) in command(*model, "list").stdout
    command(*model, "off", "--adapter-for", "comms")
    listing = command(*model, "list").stdout
    assert (str(adapter) in listing, str(smol) in listing) == (False, True)


@pytest.mark.parametrize(
    ("kind", "amount", "taken"),
    [
        ("payment completed", 450, Decimal(450)),
        ("payment completed", 45, None),
        ("payment completed", 9120.5, None),
        ("payment completed", 3390, None),
        ("payment failed", 450, None),
    ],
    ids=["the amount", "an invented one", "the balance", "the account", "no payment"],
)
def test_finance_takes_only_an_amount_that_stands_in_the_text(kind, amount, taken):
    report = sms.parse("AD-HDFCBK-S", UNSETTLED, fill=lambda *_: {"kind": kind, "direction": "debit", "amount": amount})
    assert (report.amount if report and report.direction else None) == taken


def test_finance_asks_only_if_told_to_and_only_about_what_it_cannot_settle(smol):
    settled = ["Rs 450.00 debited from A/c XX3390 on 07-05-26.", "OTP is 481223 for Rs 450 on Card XX3390."]
    with replaying({"model.path": smol}, ["finance"]) as engine:

        def has_asked(minute, *texts):
            engine.ingest([aura.Sms(ts=at(minute), sender="AD-HDFCBK-S", text=text) for text in texts], now=at(minute))
            return engine.energy.meter(now=at(minute))[-1]["E_session"] > 0

        assert not has_asked(0, UNSETTLED)
        engine.configure("finance.ask_model", True)
        assert not has_asked(1, *settled)
        assert has_asked(2, UNSETTLED)
