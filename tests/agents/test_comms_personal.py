"""The examples that comms gives for a personal adapter, and how an adapter's opinion counts."""

from collections import Counter

import pytest
from msgspec.structs import replace

import aura
from aura import testing
from aura_agents.comms.agent import Comms
from aura_agents.comms.needs.evidence import BIAS, WORDING
from aura_agents.comms.needs.history import Personal
from aura_agents.comms.needs.model import Model
from comms_support import DAY, MIRA, NAMES, chat, mail, replayed, reply, told
from support import ZONE, at

HOUSE, FOOTBALL = "The surveyor has been round the house.", "The football starts again soon."


class Teacher(Comms):
    """Hands `history` to `examples`, as training does."""

    manifest = aura.Manifest(
        name="teacher",
        signals=Comms.manifest.signals,
        kinds=Comms.manifest.kinds,
        tools=("draw",),
        settings=Comms.manifest.settings,
    )

    def draw(self, ctx: aura.Context) -> None:
        self.drawn = self.examples(self.history, ctx)


def drawn(history, prepare=lambda engine: None):
    teacher = Teacher()
    teacher.history = sorted(history, key=lambda signal: signal.ts)
    with testing.engine([teacher], testing.Clock(at(), tz=ZONE), settings={"teacher.names": NAMES}) as engine:
        prepare(engine)
        engine.call("teacher.draw", {}, now=teacher.history[-1].ts)
    return teacher.drawn


def own(examples):
    return {example.signal_id: example.labels["important"] for example in examples if example.signal_id}


def mailbox(days=12):
    """Each day brings a mail that Mira answers, one like it that she leaves, and a newsletter."""
    history = [mail(-DAY, "Hello.", MIRA, outgoing=True, to=("x@firm.example",))]
    for day in range(days):
        start = day * DAY
        answered = mail(start, HOUSE, f"a{day}@firm.example", id=f"house {day}")
        left = mail(start + 60, FOOTBALL, f"b{day}@firm.example", id=f"football {day}")
        news = mail(start + 90, "This week's news.", "noreply@paper.example", id=f"news {day}", bulk=True, to=())
        history += [answered, reply(answered, start + 30), left, news]
    return [*history, mail((days + 2) * DAY, FOOTBALL, id="last")]


def test_each_answered_mail_is_paired_with_an_unanswered_one_of_like_odds():
    expected = {f"{topic} {day}": topic == "house" for topic in ("house", "football") for day in range(12)}
    examples = drawn(mailbox())
    assert own(examples) == expected
    assert {example.text for example in examples if example.signal_id} == {
        f"The lease\n{HOUSE}",
        f"The lease\n{FOOTBALL}",
    }


def test_an_example_names_its_senders_node():
    history, people = mailbox(), set()

    def prepare(engine):
        engine.ingest(history, now=history[-1].ts)
        people.update(node.key for node in engine.memory.nodes(type="Person", now=history[-1].ts))

    senders = {example.sender for example in drawn(history, prepare) if example.signal_id}
    assert (len(senders), senders <= people) == (24, True)


def test_having_imported_the_history_changes_nothing():
    history = mailbox()
    imported = drawn(history, lambda engine: engine.ingest(history, now=history[-1].ts))
    # Each store hashes senders in its own way.
    assert [replace(one, sender=None) for one in imported] == [replace(one, sender=None) for one in drawn(history)]


def test_a_message_that_may_still_be_answered_is_no_example():
    assert own(drawn(mailbox(1)[:-1])) == {}


def test_a_history_without_the_persons_own_messages_teaches_nothing():
    assert drawn([signal for signal in mailbox() if not signal.outgoing]) == []


def test_in_a_group_the_rest_of_an_answered_run_of_messages_is_not_taken_as_unanswered():
    history = [
        chat(0, "Morning", "Mira", channel="Club", outgoing=True),
        chat(60, "The hall is booked", "Asha", channel="Club"),
        chat(61, "for Friday", "Asha", channel="Club"),
        chat(70, "Good", "Mira", channel="Club", outgoing=True),
        chat(3 * DAY, "@Ravi nice photo", "Dev", channel="Club"),
        chat(6 * DAY, "Bye", "Ravi", channel="Club"),
    ]
    assert own(drawn(history)) == {"chat 61": True, f"chat {3 * DAY}": False}


def test_a_message_whose_card_was_tapped_is_always_an_example():
    asked = mail(5, sender="c@firm.example", id="tapped")

    def tap(engine):
        engine.ingest([asked], now=asked.ts)
        [card] = engine.tick(now=asked.ts)
        engine.tap(card.id, "useful", now=asked.ts)

    assert "tapped" not in own(drawn([*mailbox(), asked]))
    assert "tapped" in own(drawn([*mailbox(), asked], tap))


def test_a_missed_message_is_an_example_though_it_may_still_be_answered():
    asked = mail(5, sender="c@firm.example", id="missed")

    def miss(engine):
        engine.configure("rule.quiet", "agent=teacher", now=asked.ts)
        engine.ingest([asked], now=asked.ts)
        assert engine.tick(now=asked.ts) == []
        [held] = engine.review.why_not(now=asked.ts)
        engine.learning.missed(held.candidate_id, now=asked.ts)

    history = [mailbox()[0], asked]
    assert (own(drawn(history)), own(drawn(history, miss)).keys()) == ({}, {"missed"})


def test_the_rehearsed_messages_are_few_the_oldest_and_not_of_the_general_set():
    examples, general = drawn(mailbox()), Comms().general_examples()
    rehearsed = [example for example in examples if not example.signal_id]
    assert Counter(example.labels["important"] for example in rehearsed) == {True: 3, False: 3}
    assert max(example.ts for example in rehearsed) < min(example.ts for example in examples if example.signal_id)
    assert Counter(example.labels["important"] for example in general) == {True: 24, False: 24}
    assert {example.text for example in rehearsed}.isdisjoint(example.text for example in general)


@pytest.fixture
def asked(monkeypatch):
    """Stands in for a personal adapter that likes the house, and lists the texts that it is asked about."""
    questions = []

    def classify(ctx, texts, adapter=None):
        if adapter is None:
            questions.extend(texts)
            return [{"important": 0.99 if "house" in text else 0.01} for text in texts]
        return None

    monkeypatch.setattr(aura.Context, "classify", classify)
    return questions


def test_an_adapter_can_raise_a_card_and_hold_one_back(request):
    mails = [mail(0, HOUSE, id="house"), mail(DAY, "Did you see the football?", "b@firm.example", id="football")]
    assert told(mails) == ["football"]
    request.getfixturevalue("asked")
    assert told(mails) == ["house"]
    assert "reads like the messages that you answer" in replayed(mails).traces[-1]["rationale"]


def test_an_adapter_never_counts_against_a_request(request):
    (before,) = replayed([mail()]).traces
    questions = request.getfixturevalue("asked")
    (after,) = replayed([mail()]).traces
    assert questions
    assert after["candidates"] == before["candidates"]


@pytest.mark.parametrize("medium", ["mail", "group"])
def test_an_adapter_earns_its_weight_and_a_wrong_one_is_ignored(medium):
    def term_after(answered_wording):
        model = Model(medium, Personal())
        for wording in (2, -2) * 30:
            model.learn_silence(evidence := {BIAS: 1, WORDING: wording}, sum(model.terms(evidence).values()))
            if wording == answered_wording:
                model.learn_answer(evidence)
        return model.terms({WORDING: 2})[WORDING]

    assert term_after(2) > 1.5
    assert term_after(-2) == 0


def test_it_reads_no_old_or_hopeless_message_and_only_part_of_a_burst(asked):
    with testing.engine(["comms"], testing.Clock(at(), tz=ZONE), settings={"comms.names": NAMES}) as engine:
        engine.ingest(
            [mail(-3 * DAY, HOUSE), mail(0, HOUSE, "noreply@paper.example", bulk=True, to=("all@x.example",))]
        )
        assert asked == []
        engine.ingest([mail(0, f"{HOUSE} " * 6, f"a{number}@firm.example", id=str(number)) for number in range(100)])
    assert 10_000 <= sum(map(len, asked)) <= 10_300
