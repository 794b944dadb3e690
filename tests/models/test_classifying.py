"""Training an adapter for the real models, and `ctx.classify`."""

import shutil

import pytest

import aura
from model_support import Asker, events_of, replaying
from support import at

FOOD = ["Pizza tonight?", "The soup is ready", "I baked a cake", "Lunch is at one", "We need bread", "Dinner was great"]
SPORT = ["What a goal!", "The match is on", "We won the cup", "Tennis at six?", "He runs marathons", "Our team lost"]
UNSEEN = ["Have some curry and rice", "The cricket final starts today"]


LABELS = {"food": "It is about food", "sport": "It is about sport"}
EXAMPLES = [aura.Example(text, {"food": text in FOOD, "sport": text in SPORT}) for text in FOOD + SPORT]


def train_encoder(minilm, out, progress=None):
    aura.train_adapter(minilm, EXAMPLES, out, labels=list(LABELS), epochs=10, learning_rate=0.005, progress=progress)
    return out


@pytest.fixture(scope="module")
def adapter(minilm, tmp_path_factory):
    return train_encoder(minilm, tmp_path_factory.mktemp("adapter"))


def classified(settings, adapter, texts=UNSEEN):
    """The answer, and the model's failures."""
    asker = Asker(question=lambda ctx: ctx.classify(texts, adapter))
    with replaying(settings, [asker]) as engine:
        failures = events_of(engine, "model_failed")
        engine.tick(now=at())
    return asker.answers[0], failures


def test_an_agent_classifies_with_its_own_adapter(minilm, adapter):
    [curry, cricket], failures = classified({"model.embeddings": minilm}, adapter)
    assert min(curry["food"], cricket["sport"]) > 0.5 > max(curry["sport"], cricket["food"])
    assert failures == []


def test_there_is_no_answer_without_the_model_or_past_the_budget(minilm, adapter):
    assert classified({}, adapter) == (None, [])
    assert classified({"model.embeddings": minilm, "closure.turn_tokens": 5}, adapter) == (None, [])


def test_an_adapter_for_other_weights_gives_no_answer_and_a_damaged_one_is_named(minilm, adapter, tmp_path):
    head = shutil.copytree(adapter, tmp_path / "copy") / "head.safetensors"
    before, mark, after = head.read_bytes().partition(b'"base":"')
    head.write_bytes(before + mark + b"x" + after[1:])
    assert classified({"model.embeddings": minilm}, head.parent) == (None, [])
    head.write_bytes(before)
    answer, [failure] = classified({"model.embeddings": minilm}, head.parent)
    assert (answer, "head.safetensors: the file is damaged" in failure["error"]) == (None, True)


def test_an_interrupt_stops_training_and_saves_nothing(minilm, tmp_path):
    heard = []

    def interrupt(done, total):
        heard.append((done, total))
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_encoder(minilm, tmp_path / "out", interrupt)
    assert (heard, (tmp_path / "out").exists()) == ([(1, 10), (2, 10)], False)


def test_a_folder_in_use_is_refused_before_the_training(minilm, adapter):
    with pytest.raises(aura.InputError, match="new or empty folder"):
        train_encoder(minilm, adapter, lambda done, total: pytest.fail("it trained"))


def test_a_language_models_adapter_changes_what_it_scores(smol, tmp_path):
    instruction, texts = "Name the topic.", [FOOD[0], SPORT[0]]
    # The labels are the wrong way round, so that the model cannot know them already.
    examples, adapter = (
        [aura.Example(texts[0], {"sport": True}), aura.Example(texts[1], {"food": True})],
        tmp_path / "out",
    )
    aura.train_adapter(
        smol, examples, adapter, labels=list(LABELS), instruction=instruction, epochs=12, learning_rate=0.001
    )
    with replaying({"model.path": smol, "model.adapter.asker": adapter}, [Asker()]) as engine:
        questions = [{"instruction": instruction, "text": text, "labels": ["food", "sport"]} for text in texts]
        pizza, goal = (engine.call("asker.score", question, now=at()) for question in questions)
    assert min(pizza["sport"], goal["food"]) > 0.7


def test_a_language_model_classifies_with_an_adapter_made_for_its_weights(smol, minilm, tmp_path):
    aura.train_adapter(smol, EXAMPLES[:: len(FOOD)], adapter := tmp_path / "out", labels=LABELS, epochs=16)
    [pizza, goal, long], failures = classified({"model.path": smol}, adapter, [FOOD[0], SPORT[0], "किराया " * 900])
    assert min(pizza["food"], goal["sport"]) > 0.5 > max(pizza["sport"], goal["food"])
    assert (long.keys(), failures) == (LABELS.keys(), [])
    assert classified({"model.embeddings": minilm}, adapter) == (None, [])
    assert classified({"model.path": smol, "closure.turn_tokens": 60}, adapter) == (None, [])
    before, mark, after = (head := adapter / "head.safetensors").read_bytes().partition(b'"base":"')
    head.write_bytes(before + mark + b"x" + after[1:])
    assert classified({"model.path": smol}, adapter) == (None, [])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"labels": "food"}, "`labels` must be"),
        ({"labels": ["food"]}, "not one of food"),
        ({"labels": list(LABELS)}, "a statement for each label"),
        ({"examples": []}, "no examples"),
        ({"examples": ["Pizza"]}, "expected an aura.Example"),
        ({"examples": [aura.Example("Pizza", {"food": 2})]}, "from 0 to 1"),
        ({"examples": [aura.Example("Hi", {"food": False})], "instruction": "Which?"}, "one label must hold"),
        ({"examples": [aura.Example("Hi", {"food": 0.1})], "instruction": "Which?"}, "and 0 do"),
        ({"examples": [aura.Example("Hi", {"food": 0.9, "sport": 0.5})], "instruction": "Which?"}, "and 2 do"),
        ({"examples": [aura.Example("Hi", {"food": -7})], "instruction": "Which?"}, "from 0 to 1"),
        ({"examples": [aura.Example("Pizza", "food")]}, "must be a mapping"),
        ({"examples": [aura.Example("Pizza", {"food": "yes"})]}, "not True or False"),
        ({"examples": [aura.Example("Pizza", {"food": None})]}, "leave out what is not known"),
        ({"examples": [aura.Example("Pizza", {})]}, "no example has a label"),
        ({"labels": []}, "`labels` must be"),
        ({"epochs": 0}, "`epochs`"),
        ({"learning_rate": 0}, "`learning_rate`"),
        ({"model": "nowhere"}, "no such file"),
    ],
)
def test_a_bad_training_is_refused_with_its_cause(smol, tmp_path, fault, cause):
    with pytest.raises(aura.InputError, match=cause):
        aura.train_adapter(**{"model": smol, "examples": EXAMPLES, "out": tmp_path / "out", "labels": LABELS} | fault)
    assert not (tmp_path / "out").exists()
