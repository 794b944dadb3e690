"""A personal adapter: its training, its promotion, and its life as personal data."""

import json
import os
import shutil
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

import aura
import training_support
from aura import _native, views
from aura._agents import discovery
from aura._engine import training_cycle
from aura._importer import SortedEvents
from model_support import Asker, command, events_of, replaying, values
from plugin_support import lay_out
from server_support import eventually
from support import ZONE, Wellness, at, idea, ops, query
from training_support import FORMS, START, UNSEEN, Taste, chat, texts

NOW = at()


def rated(engine, texts=UNSEEN):
    answers = engine.call("taste.rate", {"texts": texts}, now=NOW)
    return answers and [answer["liked"] for answer in answers]


def adapters(engine):
    return len(engine.training.status(now=NOW)[0].adapters)


def keep_some(engine, count=24, now=NOW):
    return [engine.training.keep(text, {"liked": food}, now=now).id for text, food in texts()[:count]]


@pytest.fixture(scope="module")
def backup(minilm, tmp_path_factory):
    """A store whose adapter learned from an imported chat and one kept example."""
    folder = tmp_path_factory.mktemp("trained")
    with replaying({"model.embeddings": minilm}, [Taste()], folder / "home") as engine:
        engine.training.keep("Lasagne is ready", {"liked": True}, now=START)
        engine.ingest(chat(), now=NOW)
        assert engine.training.run(signals=chat(), now=NOW)[0].promoted
        engine.backup(folder / "backup", now=NOW)
    return folder / "backup"


@pytest.fixture
def taste():
    return Taste()


@pytest.fixture
def trained(backup, home, taste):
    with replaying({}, [taste], home) as engine:
        engine.restore(backup, now=NOW)
        yield engine


@pytest.fixture
def fresh(minilm, home, taste):
    with replaying({"model.embeddings": minilm}, [taste], home) as engine:
        yield engine


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (site := tmp_path / "site").mkdir()
    lay_out(site, "taste", Path(training_support.__file__).read_text())
    monkeypatch.syspath_prepend(site)


def test_an_adapter_learns_from_a_file_and_is_used_at_once_and_no_text_is_stored(fresh, home, tmp_path):
    (path := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, chat())))
    assert rated(fresh) is None
    steps, ended = [], events_of(fresh, "training_ended")
    [result] = fresh.training.run([path], progress=lambda *step: steps.append(step), now=NOW)
    assert (result.reason, result.examples, result.held_out, result.score_before) == ("better", 48, 10, None)
    assert steps[-1][0] == steps[-1][1] > 20
    assert [event["promoted"] for event in ended] == [True]
    food, sport = rated(fresh)
    assert food > 0.5 > sport
    assert "pizza" not in json.dumps(fresh.memory.export(now=NOW))
    assert "adapter_promote" in ops(home)
    assert not any(
        b"lora_A" in file.read_bytes()
        for file in home.parent.rglob("*")
        if file.is_file() and "sqlite" not in file.name
    )
    assert fresh.audit.verify().ok
    fresh.memory.delete(type="Conversation", now=NOW)
    assert rated(fresh) is None


def test_an_adapter_that_is_no_better_or_is_worse_in_general_is_dropped(trained):
    before = rated(trained)
    [same] = trained.training.run(signals=chat(), now=NOW)
    [turned] = trained.training.run(signals=chat(False, FORMS), now=NOW)
    assert (same.reason, turned.reason) == ("not_better", "worse_in_general")
    assert turned.score > turned.score_before
    assert (rated(trained), adapters(trained)) == (before, 1)


def test_another_engine_follows_a_promotion_and_a_rollback(trained, taste, home):
    before, taste.general_is_food = rated(trained), False
    with replaying({}, [Taste()], home) as other:
        assert rated(other) == before
        assert trained.training.run(signals=chat(False, FORMS), now=NOW)[0].promoted
        food, sport = rated(other)
        assert food < sport
        assert (trained.training.roll_back(now=NOW), rated(other)) == (1, before)
        assert (trained.training.roll_back(now=NOW), rated(other)) == (1, None)
    assert (trained.training.roll_back(now=NOW), ops(home).count("adapter_roll_back")) == (0, 2)


def test_a_shipped_adapter_is_the_one_to_beat_and_an_export_scores_the_same(trained, minilm, tmp_path):
    trained.training.export(tmp_path / "out", now=NOW)
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0
    odds = _native.Encoder(minilm, tmp_path / "out").score(UNSEEN)
    assert [1 / (1 + 2.718281828**-logit) for [logit] in odds] == pytest.approx(rated(trained), abs=1e-4)
    with pytest.raises(aura.InputError, match="new or empty folder"):
        trained.training.export(tmp_path / "out", now=NOW)
    with replaying({"model.embeddings": minilm}, [Taste(start=str(tmp_path / "out"))]) as engine:
        [result] = engine.training.run(signals=chat(), now=NOW)
        assert (result.reason, result.score_before > 0.9, rated(engine)) == ("not_better", True, None)


def test_an_adapter_with_an_earlier_versions_labels_gives_no_answer(trained, home):
    with replaying({}, [Taste(labels={"loved": "I love it"}, tapped=None)], home) as engine:
        assert (rated(engine), engine.training.status(now=NOW)[0].is_adapted) == (None, False)


def test_an_adapter_without_its_model_is_not_said_to_be_in_use(trained):
    trained.configure("model.embeddings", None, now=NOW)
    assert views.training_of(trained.training.status(now=NOW)[0]).state.startswith("A personal adapter waits for its")


def test_an_adapter_for_other_weights_is_said_not_to_fit_and_training_is_due_again(fresh, minilm, home, tmp_path):
    other = shutil.copytree(minilm, tmp_path / "other")
    weights = bytearray((other / "model.safetensors").read_bytes())
    start = 8 + int.from_bytes(weights[:8], "little")
    start += json.loads(weights[8:start])["encoder.layer.0.output.dense.bias"]["data_offsets"][0]
    weights[start : start + 4] = struct.pack("<f", 0.5)
    (other / "model.safetensors").write_bytes(weights)
    keep_some(fresh, 48)
    assert fresh.training.run(now=NOW)[0].promoted
    for model, fits in [(minilm, True), (other, False), (minilm, True)]:
        fresh.configure("model.embeddings", str(model), now=NOW)
        [status] = fresh.training.status(now=NOW)
        assert (status.is_adapted, rated(fresh) is not None, status.due) == (fits, fits, not fits)
        assert ("is in use" in views.training_of(status).state) == fits


def test_an_export_goes_into_the_working_folder_or_through_a_link(trained, tmp_path, monkeypatch):
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
    (tmp_path / "link").symlink_to("there")
    monkeypatch.chdir(tmp_path / "here")
    for folder in (Path(), tmp_path / "link"):
        trained.training.export(folder, now=NOW)
        assert [file.stat().st_mode & 0o077 for file in folder.iterdir()] == [0, 0, 0]


def test_the_checkup_names_a_source_that_is_not_there(engine, tmp_path):
    engine.configure("model.train_from", str(tmp_path / "Maildir"))
    assert not engine.review.checkup().ok
    assert [notice for notice in views.today_of(engine).notices if "train_from" in notice] == [
        f"{tmp_path / 'Maildir'}: there is no such file, so model.train_from teaches nothing."
    ]
    (tmp_path / "Maildir").mkdir()
    assert engine.review.checkup().ok


def nodes(engine, type):
    return [node.id for node in engine.memory.nodes(type=type, now=NOW)]


ERASURES = {
    "a sender": lambda engine: engine.memory.delete(nodes(engine, "Person"), now=NOW),
    "a message": lambda engine: engine.memory.delete(nodes(engine, "Conversation")[:1], now=NOW),
    "a type": lambda engine: engine.memory.delete(type="Conversation", now=NOW),
    "a range": lambda engine: engine.memory.delete(since=START + timedelta(hours=5), until=at(days=-5), now=NOW),
    "all": lambda engine: engine.memory.delete(until=at(days=1), now=NOW),
    "an example": lambda engine: engine.training.delete_examples([1], now=NOW),
    "the lessons": lambda engine: engine.learning.reset(now=NOW),
    "retention": lambda engine: engine.memory.purge(now=at(days=366)),
}


@pytest.mark.parametrize("erase", ERASURES.values(), ids=ERASURES)
def test_an_adapter_is_erased_with_what_it_learned_from(trained, home, erase):
    assert rated(trained)
    erase(trained)
    assert (rated(trained), query(home, "SELECT count(*) FROM adapters")) == (None, [(0,)])
    trained.close()
    assert sum(file.stat().st_size for file in home.glob("memory.sqlite*")) < 1_000_000


def test_erasing_what_it_did_not_learn_from_leaves_it(trained):
    trained.memory.delete(since=at(days=-1), until=at(days=1), now=NOW)
    trained.memory.delete(type="Transaction", now=NOW)
    trained.training.delete_examples([trained.training.keep("Later", {"liked": True}, now=NOW).id], now=NOW)
    trained.memory.purge(now=at(days=100))
    assert (adapters(trained), len(trained.training.examples())) == (1, 1)


def test_what_was_erased_is_not_learned_again_from_its_file(trained, taste):
    trained.memory.delete(nodes(trained, "Conversation")[:1], now=NOW)
    trained.memory.delete(since=START + timedelta(hours=3), until=NOW, now=NOW)
    assert trained.training.run(signals=chat(), now=NOW)[0].reason == "too_few"
    assert [signal.text for signal in taste.seen if not signal.outgoing] == ["Any tennis today?", "Any soup today?"]


def test_an_erased_senders_earlier_messages_are_not_learned_again_from_a_file(trained):
    def examples(events):
        return trained.training.run(signals=events, progress=lambda *_: trained.training.stop(), now=NOW)[0].examples

    never_imported = chat(forms=FORMS[2:], start=START - timedelta(days=9))
    trained.memory.delete(nodes(trained, "Person"), now=NOW)
    assert examples(chat() + never_imported) == 0
    assert examples([event | {"sender": "Dev"} for event in never_imported]) == 48
    assert examples(chat(start=NOW + timedelta(hours=1))) == 48


@pytest.mark.parametrize(
    ("meanwhile", "reason"),
    [
        (lambda engine: engine.training.stop(), "stopped"),
        (lambda engine: engine.memory.delete(until=START, now=NOW), "overtaken"),
        (lambda engine: engine.training.delete_examples([1], now=NOW), "overtaken"),
    ],
)
def test_a_training_that_is_stopped_or_overtaken_changes_nothing(fresh, meanwhile, reason):
    keep_some(fresh)
    [result] = fresh.training.run(progress=lambda done, total: done == 2 and meanwhile(fresh), now=NOW)
    assert (result.reason, rated(fresh)) == (reason, None)
    fresh.memory.delete(until=at(days=1), now=NOW)
    assert fresh.training.status()[0].last is None


def test_an_interrupt_ends_it_and_the_engine_decides_meanwhile(fresh):
    def interrupt(done, total):
        if done == 2:
            assert fresh.offer(idea(), now=NOW).card
            assert 0 < fresh.training.status()[0].progress < 1
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fresh.training.run(signals=chat(), progress=interrupt, now=NOW)
    assert (adapters(fresh), fresh.training.status()[0].progress) == (0, None)


def test_a_tap_corrects_its_messages_label(fresh):
    events = chat()[:30]  # 10 of each, and the last is not answered
    fresh.ingest(events[-1] | {"ts": NOW.isoformat()}, now=NOW)
    [card] = fresh.tick(now=NOW)

    def reason():
        return fresh.training.run(signals=events, progress=lambda *_: fresh.training.stop(), now=NOW)[0].reason

    assert reason() == "stopped"
    fresh.tap(card.id, "useful", now=NOW)
    assert reason() == "too_few"


def test_a_missed_candidate_corrects_its_messages_label(fresh):
    events = chat()[:30]
    fresh.configure("rule.quiet", "kind=NEWS", now=NOW)
    fresh.ingest(events[-1] | {"ts": NOW.isoformat()}, now=NOW)
    assert fresh.tick(now=NOW) == []
    fresh.learning.missed(events[-1]["id"], now=NOW)
    assert fresh.training.run(signals=events, now=NOW)[0].reason == "too_few"


def test_an_agent_in_a_worker_is_trained_from_the_command_line(minilm, plugin, tmp_path):
    (path := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, chat())))
    # The commands of docs/training.md that need an adapter.
    own = ("--agent", "taste")
    assert "Kept as example 1" in command("model", "examples", "keep", "Fish pie", "--is", "liked", *own).stdout
    assert "aura model pull minilm" in command("model", "train", path, *own, code=2).stderr
    command("model", "use", minilm)
    assert "1 example to learn from, which is too few" in command("model", "train", *own, code=2).stderr
    assert "49 examples. The new adapter is better" in command("model", "train", path, *own).stdout
    assert "taste: A personal adapter is in use" in command("model", "personal").stdout
    assert [example["text"] for example in values("model", "examples")] == ["Fish pie"]
    command("model", "export", tmp_path / "out", *own)
    assert (tmp_path / "out" / "adapter_model.safetensors").exists()
    assert "No personal adapter yet" in command("model", "rollback", *own).stdout
    assert "has no personal adapter" in command("model", "rollback", *own, code=2).stderr
    assert values("model", "examples", "delete", "--all") == [{"erased": 1}]


def test_a_plugin_hears_its_signals_while_it_gives_its_examples(minilm, tmp_path, monkeypatch):
    began, heard = tmp_path / "began", tmp_path / "heard"
    waiting = f"open({str(began)!r}, 'w').write(str(os.getpid()))\n        while not os.path.exists({str(heard)!r}):"
    source = Path(training_support.__file__).read_text()
    source = source.replace("self.seen = list(signals)", f"import os, time; {waiting} time.sleep(0.01)")
    (site := tmp_path / "site").mkdir()
    lay_out(site, "taste", source)
    monkeypatch.syspath_prepend(site)
    with replaying({"model.embeddings": minilm}, ["taste"]) as engine, ThreadPoolExecutor(1) as pool:
        training = pool.submit(engine.training.run, signals=chat()[:3], now=NOW)
        eventually(began.exists, 200)
        ingested = engine.ingest(chat()[0], now=NOW)
        heard.touch()
        assert (ingested.failures, training.result()[0].examples) == ((), 2)
        with pytest.raises(ProcessLookupError):
            os.kill(int(began.read_text()), 0)


@pytest.mark.parametrize(("count", "remedy"), [(1, "no message is known to be yours"), (2, "a longer history")])
def test_too_few_examples_are_explained_by_what_the_files_lack(minilm, tmp_path, count, remedy):
    (path := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, chat()[:count])))
    command("model", "use", minilm)
    assert remedy in command("model", "train", path, code=2).stderr


@contextmanager
def live(minilm, monkeypatch, agents=None, **settings):
    monkeypatch.setattr(training_cycle, "IDLE_S", 0.2)
    monkeypatch.setattr(training_cycle, "LOOK_EVERY_S", 0)
    with aura.Engine.temporary(tz=ZONE, agents=agents or [Taste()]) as engine:
        for key, value in {"model.embeddings": str(minilm), **settings}.items():
            engine.configure(key, value)
        threading.Thread(target=engine.run, kwargs={"on_card": print}, daemon=True).start()
        yield engine


def test_the_cycle_waits_for_enough_and_for_eco_and_then_runs_by_itself(minilm, monkeypatch):
    with live(minilm, monkeypatch, **{"closure.eco": True}) as engine:
        ended = events_of(engine, "training_ended")
        keep_some(engine, 9, None)
        assert not engine.training.status()[0].due
        keep_some(engine, 48, None)
        assert not threading.Event().wait(2.5)
        assert (engine.training.status()[0].put_off, ended) == ("eco_deferred", [])
        engine.configure("closure.eco", False)
        eventually(lambda: ended, 200)
        assert ([event["reason"] for event in ended], engine.training.status()[0].due) == (["better"], False)
        assert engine.energy.meter()[-1]["E_session"] > 0.5


def test_the_cycle_is_put_off_while_the_person_is_stressed(minilm, monkeypatch, home):
    monkeypatch.setattr(discovery, "_installed_agents", lambda *_: {"wellness": Wellness()})
    with replaying({"model.embeddings": minilm}, ["wellness", Taste()], home) as engine:
        keep_some(engine)
        assert engine.training.status(now=NOW)[0].put_off is None
        engine.ingest(aura.Custom(ts=NOW, name="STRESSED", data={}), now=NOW)
        [status] = engine.training.status(now=NOW)
        assert views.training_of(status).note == "Training is put off until the cool-off is over."
        # One that had just begun gives way too, and stays due.
        assert engine.training._train("taste", (), None, NOW, is_cycle=True).reason == "put_off"
        assert (adapters(engine), engine.training.status(now=NOW)[0].due) == (0, True)


def test_the_cycle_is_put_off_until_tomorrow_once_half_the_days_energy_is_spent(trained):
    keep_some(trained)
    rated(trained)
    trained.tick(now=NOW)
    spent = trained.energy.meter(now=NOW)[-1]["E_session"]
    assert trained.training.status(now=NOW)[0].put_off is None
    trained.configure("closure.e_max", 1.5 * spent, now=NOW)
    assert "put off until tomorrow" in views.training_of(trained.training.status(now=NOW)[0]).note
    [status] = trained.training.status(now=at(days=1))
    assert (status.due, status.put_off) == (True, None)


def test_the_cycle_reads_its_source_and_takes_the_examples_that_fit_its_budget(minilm, monkeypatch, tmp_path):
    (path := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, chat(forms=FORMS))))
    with live(minilm, monkeypatch, **{"model.train": False, "closure.turn_tokens": 1000}) as engine:
        ended, breaches = events_of(engine, "training_ended"), events_of(engine, "BUDGET_BREACH")
        engine.configure("model.train_from", str(path))
        engine.configure("model.train", True)
        eventually(lambda: ended, 200)
        assert (20 < ended[0]["examples"] < len(texts(FORMS)), ended[0]["score"] is None, breaches) == (True, False, [])


@pytest.mark.parametrize(
    ("limit", "value", "forms"),
    [("turn_tokens", 200, FORMS), ("turn_seconds", 0.001, FORMS), ("turn_tokens", 2000, ["{} " + "a." * 30])],
    ids=["too few fit", "no time", "more LLM tokens than they look"],
)
def test_the_cycle_is_cut_at_its_budget(minilm, monkeypatch, tmp_path, limit, value, forms):
    (path := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, chat(forms=forms))))
    with live(minilm, monkeypatch, **{"model.train": False, f"closure.{limit}": value}) as engine:
        ended, breaches = events_of(engine, "training_ended"), events_of(engine, "BUDGET_BREACH")
        engine.configure("model.train_from", str(path))
        engine.configure("model.train", True)
        eventually(lambda: ended, 200)
        assert (ended[0]["reason"], ended[0]["examples"] > 20) == ("over_budget", True)
        assert [breach["reason"] for breach in breaches] == [limit]
        assert not engine.training.status()[0].due


def test_one_agents_fault_does_not_cost_the_others_their_cycle(minilm, monkeypatch, caplog):
    broken = Taste()
    broken.manifest, broken.general_examples = replace(broken.manifest, name="broken"), lambda: 1 / 0
    with live(minilm, monkeypatch, [broken, Taste()], **{"model.train": False}) as engine:
        ended = events_of(engine, "training_ended")
        for agent in ("broken", "taste"):
            for text, _ in texts()[:10]:
                engine.training.keep(text, {"liked": True}, agent=agent)
        engine.configure("model.train", True)
        eventually(lambda: ended, 200)
        assert [event["agent"] for event in ended] == ["taste"]
        assert "broken could not give its examples" in caplog.text


@pytest.mark.parametrize(
    ("meanwhile", "is_due"),
    [
        (lambda engine: engine.training.stop(), False),
        (lambda engine: engine.configure("model.train", False), False),
        (lambda engine: engine.configure("closure.eco", True), True),
    ],
    ids=["stop", "off", "eco"],
)
def test_the_cycle_can_be_ended_while_it_reads(minilm, monkeypatch, tmp_path, meanwhile, is_due):
    (path := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, chat())))
    read = []
    monkeypatch.setattr(training_cycle, "ASK_EVERY_S", 0)
    with live(minilm, monkeypatch) as engine:
        monkeypatch.setattr(SortedEvents, "add", lambda _, event, **__: read.append(event) or meanwhile(engine))
        engine.configure("model.train_from", str(path))
        eventually(lambda: read and engine.training.status()[0].progress is None, 200)
        [status] = engine.training.status()
        assert (len(read), status.due) == (1, is_due)
        assert status.last is None or status.last.reason == "stopped"


def test_the_cycle_gives_way_while_an_agent_makes_its_examples(fresh, taste):
    seen_at_each_pause, seen = [], []

    def examples(signals, ctx):
        seen.extend(signals)
        return []

    taste.examples = examples
    history = fresh.training._parsed(chat())
    fresh.training._train("taste", history, lambda *_: seen_at_each_pause.append(len(seen)), NOW, is_cycle=True)
    assert set(seen_at_each_pause) == set(range(len(chat()) + 1))


def test_an_agent_can_train_the_language_model(smol, minilm, home, tmp_path):
    asked = ["Any soup today?", "Any golf today?"]
    with replaying({"model.embeddings": minilm}, [Taste(model="language")], home) as engine:
        with pytest.raises(aura.InputError, match="`aura model pull`"):
            engine.training.run(signals=chat(), now=NOW)
        engine.configure("model.path", str(smol), now=NOW)
        steps = []
        [result] = engine.training.run(signals=chat(), progress=lambda *step: steps.append(step), now=NOW)
        assert (result.reason, steps[-1][0]) == ("better", steps[-1][1])
        food, sport = answers = rated(engine, asked)
        assert food > 0.5 > sport
        engine.training.export(tmp_path / "out", now=NOW)
        engine.configure("model.path", None, now=NOW)
        assert (rated(engine), engine.training.status(now=NOW)[0].has_model) == (None, False)
    # The agent's next version trains the encoder, and starts afresh.
    with replaying({}, [Taste()], home) as engine:
        [result] = engine.training.run(signals=chat(), now=NOW)
        assert (result.reason, result.score_before) == ("better", None)
    asker = Asker(question=lambda ctx: ctx.classify(asked, tmp_path / "out"))
    with replaying({"model.path": smol}, [asker]) as engine:
        engine.tick(now=NOW)
    assert asker.answers[0] == [{"liked": pytest.approx(chance)} for chance in answers]
