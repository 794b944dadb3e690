"""Training and measuring, on the project's own examples."""

import random
import zlib

import pytest

from aura_agents.comms import model
from evaluation import comms, comms_data
from evaluation.comms_data import Example
from evaluation.train_comms import WEIGHTS, train


@pytest.fixture(scope="module")
def examples():
    return comms_data.own_examples()


def test_what_is_trained_labels_messages_that_it_never_met(examples):
    known, unseen = next(comms.folds(examples))
    assert {example.text for example in known}.isdisjoint(example.text for example in unseen)
    assert comms.f1(comms.labelled(known, unseen), "written") > 0.8


def test_a_word_of_a_single_message_leaves_no_weight(examples):
    few = random.Random(0).sample(examples, 300)
    trained = model.Model(train([*few, Example("written", "zebrafinch", False, "SPAM")]))
    seen, unseen = (trained.judge(trained.sentences(word)) for word in ("zebrafinch", "quokkaberry"))
    assert (seen.spam, seen.record, seen.notice) == (unseen.spam, unseen.record, unseen.notice)


def test_the_shipped_weights_are_small_and_only_tables():
    packed = WEIGHTS.read_bytes()
    assert len(packed) < 100_000
    assert len(zlib.decompress(packed)) == len(model.TABLES) * (model.BUCKETS + 1)
