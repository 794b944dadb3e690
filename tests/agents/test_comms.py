import json
from datetime import datetime, timedelta

import msgspec
import pytest
import sqlcipher3
from hypothesis import given, settings
from hypothesis import strategies as st

import aura
from aura_agents.comms.agent import Comms
from aura_agents.comms.bursts import Activity
from aura_agents.comms.messages import Message, recall
from support import KEY, ZONE, at, cards, flow, replay

ASK = "Could you send the final poster file tonight?"


def show_kept(self, ctx: aura.Context):
    """An extra tool, which shows tests what the agent keeps."""
    return {
        "tracker": ctx.load("tracker", dict),
        "messages": recall(ctx.now - timedelta(days=9), ctx.now, ctx),
        **{name: ctx.fact("comms", name, list) for name in ("bursts", "actionable_mail")},
        **{type: ctx.recall(type) for type in ("Conversation", "Person", "App")},
    }


@pytest.fixture
def comms(home, monkeypatch):
    monkeypatch.setattr(Comms, "kept", show_kept, raising=False)
    manifest = msgspec.structs.replace(Comms.manifest, tools=(*Comms.manifest.tools, "kept"))
    monkeypatch.setattr(Comms, "manifest", manifest)
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["comms"]) as opened:
        yield opened


def chat(count, start=0, every_s=10, asks=(), channel="Studio", sender="Asha", ask=ASK):
    return [
        aura.Notification(
            ts=at(start, seconds=n * every_s),
            app="chat",
            channel=channel,
            sender=sender,
            text=ask if n in asks else "lol",
        )
        for n in range(count)
    ]


def tally(actionable, social, signal_ids=()):
    return {"actionable": actionable, "social": social, "signal_ids": list(signal_ids)}


def kept(engine, minutes):
    return engine.call("comms.kept", {}, now=at(minutes))


def test_a_digest_follows_five_quiet_minutes():
    (card,) = cards(replay(chat(25, asks=(3, 24))))
    assert (card["kinds"], card["surface"]) == (["BATCH_DIGEST"], "SILENT")
    assert card["ts"] == at(9).isoformat(timespec="milliseconds")
    assert card["data"] == tally(2, 23)
    assert card["title"] == "Studio: 2 actionable, 23 social"
    assert card["body"] == f"25 messages since 09:00; 2 ask for something.\n- Asha: {ASK}"


@pytest.mark.parametrize(
    "events",
    [
        pytest.param(chat(19, asks=(0,)), id="too few"),
        pytest.param(chat(40, every_s=32, asks=(0,)), id="too slow"),
        pytest.param(chat(40), id="nothing actionable"),
        pytest.param(chat(15, asks=(0,)) + chat(15, asks=(0,), channel="Flat"), id="two channels"),
        pytest.param(chat(15, asks=(0,), channel=None) + chat(15, channel=None, sender="Dev"), id="two senders"),
    ],
)
def test_no_digest(events):
    assert cards(replay(events), "BATCH_DIGEST") == []


def test_the_sender_stands_in_for_a_channel_without_being_named():
    (card,) = cards(replay(chat(20, asks=(0,), channel=None)), "BATCH_DIGEST")
    assert card["title"] == "A direct chat: 1 actionable, 19 social"


def test_an_export_with_times_to_the_minute_gives_one_digest():
    messages = [event for event in flow("quiet-group-chat") if event["type"] == "notification"]
    export = [{**event, "ts": event["ts"][:16], "id": n} for n, event in enumerate(messages)]
    (card,) = cards(replay(export))
    assert (card["surface"], card["data"]) == ("SILENT", tally(3, 44, ["32", "27", "44"]))


def test_a_wake_up_is_not_lost_to_microseconds(comms):
    comms.ingest(chat(20, every_s=1.0003, asks=(0,)), now=at(1))
    assert comms.tick(now=at(1)) == []
    assert len(comms.tick(now=comms.next_deadline())) == 1


def test_old_history_raises_nothing_and_leaves_a_live_burst_alone(comms):
    live = chat(30, asks=(1,))
    comms.ingest(live[:15], now=at(3))
    comms.ingest(chat(30, start=-180, asks=(1,)) + chat(30, start=-9000, asks=(1,)), now=at(3))
    comms.ingest(chat(1, start=2_000_000), now=at(3))
    assert comms.tick(now=at(3)) == []
    comms.ingest(live[15:], now=at(5))
    assert [card.data for card in comms.tick(now=at(10))] == [tally(1, 29)]


def test_a_held_digest_takes_in_late_messages(comms):
    comms.configure("comms.names", "Mira", now=at(0))
    comms.offer(aura.Candidate(kind="OTHER", title="Opens the window", value=0.9), now=at(0))
    comms.ingest(chat(20, asks=(0,), ask=f"@Mira {ASK}"), now=at(4))
    assert comms.tick(now=at(9)) == []
    comms.ingest(chat(1, start=7, asks=(0,)), now=at(10))
    assert comms.tick(now=at(10)) == []
    (burst,) = comms.call("comms.kept", {}, now=at(10))["bursts"]
    assert comms.decision(f"digest-{burst['id']}").state == "withdrawn"
    assert [card.data for card in comms.tick(now=at(31))] == [tally(2, 19)]


def bursts_by_definition(times):
    found, first = [], 0
    while first + 19 < len(times):
        if times[first + 19] - times[first] > 600:
            first += 1
            continue
        last = first + 19
        while last + 1 < len(times) and times[last + 1] - times[last] < 300:
            last += 1
        found.append((at(seconds=times[first]), at(seconds=times[last]), last - first + 1))
        first = last + 1
    return found


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_bursts_are_the_same_in_any_order_of_arrival(random):
    times = [0]
    for _ in range(random.randrange(120)):
        times.append(times[-1] + random.choices([0, 7, 40, 290, 601], [15, 60, 20, 3, 2])[0])
    for order in (times, times[::-1], random.sample(times, len(times))):
        activity = Activity()
        for number, second in enumerate(order):
            fields = {"conversation": "c", "app": "a", "channel": "c", "sender": "s", "urgency": 0.1}
            activity.add(Message(ts=at(seconds=second), intent="SOCIAL", **fields), number)
        assert [(r.burst.start, r.burst.last, r.burst.count) for r in activity.runs] == bursts_by_definition(times)


def test_memory_has_each_message_and_a_rolling_count(comms):
    comms.ingest(chat(5, start=-25 * 60, asks=(0, 1)), now=at(0))
    comms.ingest(chat(3, start=-23 * 60, asks=(0,), sender="Dev"), now=at(0))
    comms.ingest(chat(4, asks=(0,)), now=at(1))
    comms.ingest(chat(1, start=-72 * 60), now=at(1))
    memory = kept(comms, 1)
    (conversation,) = [node["data"] for node in memory["Conversation"] if "social" in node["data"]]
    assert (conversation["actionable"], conversation["social"]) == (2, 5)
    messages = memory["messages"]
    assert len(messages) == 13
    assert all(bool(message["summary"]) == (message["intent"] == "ACTIONABLE") for message in messages)
    assert {message["sender"] for message in messages} == {node["key"] for node in memory["Person"]}
    assert [node["ts"] for node in memory["App"]] == [at(seconds=30).isoformat()]


def test_a_sender_is_noted_once_a_day_in_each_conversation_and_again_after_being_erased(comms):
    def heard(minutes, channel="Studio"):
        comms.ingest(chat(1, start=minutes, channel=channel), now=at(minutes))
        return [node["ts"] for node in kept(comms, minutes)["Person"]]

    assert heard(0) == heard(5) == [at(0).isoformat()]
    assert heard(10, "Family") == [at(10).isoformat()]
    assert heard(24 * 60) == [at(24 * 60).isoformat()]
    comms.memory.delete(type="Person", now=at(24 * 60))
    assert heard(24 * 60 + 1) == [at(24 * 60 + 1).isoformat()]


def test_messages_that_share_a_node_are_recalled_as_those_that_came_one_by_one(comms):
    for message in chat(70, asks=(3, 40), channel="Singly"):
        comms.ingest(message, now=at(12))
    comms.ingest(chat(70, asks=(3, 40), channel="Together"), now=at(12))
    assert sum("messages" in node["data"] for node in kept(comms, 12)["Conversation"]) == 3
    for now, count in [(at(12), 42), (at(seconds=615), 45), (at(seconds=35), 4)]:
        singly, together = (
            comms.call("comms.batch_summarize", {"hours": 445 / 3600, "channel": name}, now=now)[0]
            for name in ("Singly", "Together")
        )
        assert (singly["actionable"], singly["social"]) == (together["actionable"], together["social"])
        assert together["actionable"] + together["social"] == count


def test_erasing_five_minutes_erases_just_their_messages(comms):
    comms.ingest(chat(90, asks=(3, 40)), now=at(15))
    comms.memory.delete(since=at(5), until=at(10), now=at(15))
    left = [datetime.fromisoformat(message["ts"]) for message in kept(comms, 15)["messages"]]
    assert left == [at(seconds=second) for second in [*range(0, 300, 10), *range(600, 900, 10)]]


def test_actionable_mail_of_the_last_day_is_published(comms):
    def mail(hours, text):
        return aura.Email(ts=at(hours=hours), sender="asha@work.example", subject="Hello there", text=text)

    comms.ingest(
        [mail(-30, "Please pay the rent"), mail(-2, ASK), mail(-1, "Nice to see you"), *chat(1, asks=(0,))], now=at()
    )
    assert [datetime.fromisoformat(mail["ts"]) for mail in kept(comms, 0)["actionable_mail"]] == [at(hours=-2)]


def test_working_state_is_bounded_and_a_crowd_does_not_hide_a_burst(comms):
    crowd = [chat(1, start=1, channel=f"group {n}")[0] for n in range(600)]
    burst = chat(20, asks=(0,))
    comms.ingest(burst[:10] + crowd, now=at(2))
    comms.ingest(burst[10:], now=at(4))
    assert len(kept(comms, 4)["tracker"]["conversations"]) == 200
    assert len(comms.tick(now=at(9))) == 1
    comms.ingest(chat(1000, start=200, every_s=1), now=at(220))
    assert len(json.dumps(kept(comms, 220)["tracker"])) < 1500


def test_no_body_subject_or_sender_is_stored(comms, home):
    text = "Please send the poster to zebrafinch@host.example, code 771204, and mind the marmalade"
    mail = aura.Email(
        ts=at(), sender="Quillon <quillon@x.example>", subject="Walrus budget", text=text, thread="Walrus"
    )
    texts = [aura.Sms(ts=at(seconds=n), sender="+919812345678", text=text) for n in range(20)]
    group = [msgspec.structs.replace(message, text=text) for message in chat(20, sender="Quillon")]
    comms.ingest([mail, *texts, *group], now=at(4))
    assert len(comms.tick(now=at(9)) + comms.tick(now=at(40))) == 2
    comms.close()

    store = sqlcipher3.connect(home / "memory.sqlite")
    store.execute(f"PRAGMA key = \"x'{KEY.hex()}'\"")
    tables = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    everything = repr([store.execute(f'SELECT * FROM "{name}"').fetchall() for name in tables]).lower()
    store.close()
    assert "poster" in everything
    for secret in ("zebrafinch", "771204", "marmalade", "walrus", "quillon", "9812345678", "send the"):
        assert secret not in everything


def test_classify_tool(comms):
    assert comms.call("comms.classify", {"text": ASK}) == {"label": "ACTIONABLE", "urgency": 0.8}
    assert comms.call("comms.classify", {"text": ASK, "sender": "noreply@x.example"})["label"] == "BROADCAST"


def test_triage_summarize_and_snooze(comms):
    rent = aura.Sms(ts=at(-60), sender="Dad", text="Please pay the rent asap, it is late")
    comms.ingest([rent, *chat(20, asks=(0,))], now=at(4))
    triage = comms.call("comms.triage_inbox", {}, now=at(4))
    assert triage["counts"] == {"ACTIONABLE": 2, "SOCIAL": 19, "BROADCAST": 0, "TRANSACTIONAL": 0, "SPAM": 0}
    assert [item["summary"] for item in triage["actionable"]] == ["pay, rent", "send, poster, file, tonight"]
    (studio,) = comms.call("comms.batch_summarize", {"channel": "Studio"}, now=at(4))
    assert (studio["actionable"], studio["social"]) == (1, 19)

    comms.call("comms.snooze", {"conversation": studio["conversation"], "minutes": 180}, now=at(4))
    assert [item["app"] for item in comms.call("comms.triage_inbox", {}, now=at(5))["actionable"]] == ["sms"]
    assert [card.title for card in comms.tick(now=at(10))] == [f"Dad: {rent.text}"]
    comms.ingest(chat(1, start=150, channel="Flat"), now=at(150))
    assert comms.tick(now=at(150)) == []
    assert comms.next_deadline() == at(4) + timedelta(minutes=180)
    assert [card.data for card in comms.tick(now=at(184))] == [tally(1, 19)]
    with pytest.raises(aura.NotFoundError, match="no such conversation"):
        comms.call("comms.snooze", {"conversation": "nobody"}, now=at(184))
