"""Kept examples, and what a trainable agent must be. None of it needs a model."""

import json

import pytest

import aura
from model_support import replaying
from support import at
from training_support import Taste, chat


@pytest.fixture
def engine():
    with replaying({}, [Taste()]) as engine:
        yield engine


def card_of(engine, text="Is the pie ready?", sender="Asha", minutes=0):
    message = {"type": "notification", "app": "chat", "id": text, "sender": sender, "text": text, "ts": at(minutes)}
    engine.ingest(message, now=at(minutes))
    [card] = engine.tick(now=at(minutes))
    return card


def kept(engine):
    return [example.text for example in engine.training.examples(now=at())]


def test_a_messages_text_is_stored_only_once_it_is_kept_and_until_it_is_erased(engine):
    card = card_of(engine)
    offer = engine.training.offer(card.id)
    assert offer == aura.ExampleOffer(agent="taste", labels={"liked": "I like it"}, text="Is the pie ready?")
    example = engine.training.keep(offer.text + " Yum", {"liked": True}, card_id=card.id, now=at())
    assert engine.training.examples(now=at()) == [example]
    assert engine.memory.export(now=at())["examples"][0]["text"] == "Is the pie ready? Yum"
    with pytest.raises(aura.NotFoundError):
        engine.training.delete_examples([example.id, 99], now=at())
    assert engine.training.delete_examples([example.id], now=at()) == 1
    assert "Yum" not in json.dumps(engine.memory.export(now=at()))


def test_an_example_goes_with_its_sender_its_message_or_its_time_and_no_other(engine):
    for hour, sender in enumerate(["Asha", "Ben", "Cy"]):
        card = card_of(engine, f"From {sender}", sender, 120 * hour)
        engine.training.keep(f"From {sender}", {"liked": True}, card_id=card.id, now=at(days=1))
    now = at(days=2)
    engine.memory.delete([engine.memory.nodes(type="Person", now=now)[0].id], now=now)
    assert kept(engine) == ["From Ben", "From Cy"]
    engine.memory.delete([engine.memory.nodes(type="Conversation", now=now)[1].id], now=now)
    assert kept(engine) == ["From Cy"]
    engine.memory.purge(now=at(days=40))
    assert kept(engine) == ["From Cy"]
    engine.memory.delete(since=at(230), until=at(250), now=at(days=40))
    assert kept(engine) == []


def test_retention_counts_from_when_it_was_kept(engine):
    engine.configure("retention.counters", 7)
    for day in (0, 5):
        engine.training.keep(f"Day {day}", {"liked": False}, now=at(days=day))
    engine.memory.purge(now=at(days=8))
    assert kept(engine) == ["Day 5"]


@pytest.mark.parametrize(
    ("text", "labels", "cause"),
    [(" ", {"liked": True}, "1 to 1000"), ("x" * 1001, {"liked": True}, "1 to 1000"), ("Hi", {"loved": True}, "liked")],
)
def test_a_bad_example_is_refused(engine, text, labels, cause):
    with pytest.raises(aura.InputError, match=cause):
        engine.training.keep(text, labels)


def test_nothing_is_kept_or_learned_while_memory_is_paused_or_without_a_model(engine):
    with pytest.raises(aura.InputError, match="aura model pull minilm"):
        engine.training.run(signals=chat())
    engine.configure("model.embeddings", "nowhere")
    engine.configure("memory.paused", True)
    for call in (lambda: engine.training.keep("Hi", {"liked": True}), engine.training.run):
        with pytest.raises(aura.InputError, match="memory is paused"):
            call()


@pytest.mark.parametrize(
    ("method", "given", "cause"),
    [
        ("examples", ["Hi"], "expected an aura.Example"),
        ("examples", [aura.Example("Hi", {"liked": True})], "`ts` must be"),
        ("examples", [aura.Example("Hi", {"loved": True}, at())], "not one of liked"),
        ("examples", [aura.Example("Hi", {"liked": 2}, at())], "not from 0 to 1"),
        ("general_examples", [], "at least 5"),
    ],
)
def test_an_agents_bad_examples_are_named(method, given, cause):
    setattr(agent := Taste(), method, lambda *_: given)
    with replaying({"model.embeddings": "nowhere"}, [agent]) as engine, pytest.raises(aura.AuraError, match=cause):
        engine.training.run(signals=chat())


@pytest.mark.parametrize("fault", [{"labels": {}}, {"tapped": "loved"}, {"epochs": 0}, {"learning_rate": 0.0}])
def test_a_bad_declaration_is_refused(fault):
    with pytest.raises(aura.InputError, match=f"`{next(iter(fault))}`"):
        aura.Engine.temporary(agents=[Taste(**fault)])


def test_only_a_known_model_is_trained_and_a_language_model_needs_words_to_be_asked():
    with pytest.raises(aura.InputError, match=r"'gpt' in `trainable\.model`"):
        aura.Engine.temporary(agents=[Taste(model="gpt")])
    with pytest.raises(aura.InputError, match="1 to 200 characters"):
        aura.Engine.temporary(agents=[Taste(model="language", labels={"liked": ""})])
