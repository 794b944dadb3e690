"""An agent in a worker does all that it could in the host, and gets no more than its manifest says."""

import os
import pickle
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest

import aura
from aura._agents import admission
from aura._agents.discovery import find_agents
from aura._api.signals import SIGNAL_TYPES
from plugin_support import agent_source
from support import KEY, ZONE, at, cards, flow, replay

both_ways = pytest.mark.parametrize("in_process", [False, True], ids=["worker", "in process"])


def opened(*names, in_process=False):
    return aura.Engine.temporary(tz=ZONE, agents=names, in_process=in_process)


def error_of(engine):
    engine.tick(now=at())
    (failing,) = engine.review.checkup(now=at()).failing_agents
    return failing.error


@both_ways
def test_the_host_imports_a_plugin_only_if_it_chooses_to(install, in_process):
    install("guest", agent_source("guest"))
    with opened("guest", in_process=in_process) as engine:
        is_here = engine.call("guest.pid", {}) == os.getpid()
    assert is_here == ("guest_plugin" in sys.modules) == in_process


@both_ways
def test_an_idle_agent_is_asked_again_once_what_it_loaded_changes(install, in_process):
    methods = """
        asked = 0
        def observe(self, signals, ctx):
            ctx.save(signals[0].name, True)
        def propose(self, ctx):
            self.asked += 1
            ctx.idle()
            return [idea(id="one")] if ctx.load("news", bool) else []
        def count(self):
            return self.asked
    """
    install("guest", agent_source("guest", methods, tools=("count",)))
    with opened("guest", in_process=in_process) as engine:
        for minute, name in enumerate(["noise", "noise", "noise", "news"]):
            engine.ingest(aura.Custom(ts=at(minute), name=name, data=None), now=at(minute))
            assert len(engine.tick(now=at(minute))) == (name == "news")
        assert engine.call("guest.count", {}) == 2


@both_ways
def test_private_text_and_a_cards_fate_reach_an_agent(install, in_process):
    methods = """
        def keep(self, text: str, ctx):
            ctx.keep_private("line", text, ctx.now.replace(year=2030))
        def propose(self, ctx):
            yield aura.Candidate(kind="A", id="one", title="A message", private_title=ctx.private("line"), value=0.9)
        def taps(self, ctx):
            return ctx.fate("one").taps
    """
    install("guest", agent_source("guest", methods, tools=("keep", "taps")))
    with aura.Engine.temporary(tz=ZONE, agents=["guest"], in_process=in_process, simulated=True) as engine:
        engine.call("guest.keep", {"text": "Asha: call me"}, now=at())
        (card,) = engine.tick(now=at())
        engine.tap(card.id, "useful", now=at())
        assert (card.title, engine.call("guest.taps", {}, now=at())) == ("Asha: call me", ["useful"])
        assert "Asha" not in str(engine.memory.export(now=at()))


@both_ways
def test_asking_for_one_agent_starts_no_other_plugin_unless_it_must_be_looked_for(install, tmp_path, in_process):
    mark = tmp_path / "imported"
    install("guest", agent_source("guest"))
    install("a_stranger", f"open({str(mark)!r}, 'w').close()\n" + agent_source("hidden"))
    opened("guest", "comms", in_process=in_process).close()
    assert not mark.exists()
    with opened("guest", "hidden", in_process=in_process) as engine:
        assert list(engine.agents) == ["guest", "hidden"]


@both_ways
@pytest.mark.parametrize("agents", [None, ["guest"]])
def test_a_name_goes_to_the_plugin_whose_entry_point_has_it(install, in_process, agents):
    for plugin in ("a_copy", "guest"):
        install(plugin, agent_source("guest", "def whose(self):\n    return __name__", ["whose"]))
    with aura.Engine.temporary(agents=agents, in_process=in_process) as engine:
        assert engine.call("guest.whose", {}) == "guest_plugin"


def test_built_in_agents_alone_load_no_worker_machinery():
    script = "import sys, aura; aura.Engine.temporary().tick(); print([m for m in sys.modules if '.workers' in m])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_the_built_in_agents_pass_the_checks_that_others_must():
    assert [admission.check_agent(agent).name for agent in find_agents(None).values()] == [
        "calendar",
        "comms",
        "finance",
        "wellness",
    ]


@pytest.mark.parametrize("name", ["calendar", "finance"])
def test_a_built_in_agent_gives_the_same_cards_from_a_worker(install, name):
    install(
        "copy",
        f"""
import aura, msgspec
import aura_agents.{name} as original

@aura.hookimpl
def aura_agents():
    (agent,) = original.aura_agents()
    type(agent).manifest = msgspec.structs.replace(agent.manifest, name="copy")
    return [agent]
""",
    )

    def run(agent):
        with aura.Engine.temporary(tz=ZONE, agents=[agent], simulated=True) as engine:
            lines = replay(flow("morning-brief" if name == "calendar" else "spend-mirror"), engine=engine)
            nodes = sorted((node.type, node.ts) for node in engine.memory.nodes(now=at()))
        return [(card["ts"], card["title"], card["body"], card["data"]) for card in cards(lines)], nodes

    (expected_cards, expected_nodes), found = run(name), run("copy")
    assert expected_cards
    assert expected_nodes
    assert found == (expected_cards, expected_nodes)


def test_signals_reach_a_worker_as_they_reach_the_host_and_only_those_declared(install):
    methods = """
        def observe(self, signals, ctx):
            ctx.save("heard", [repr(signal) for signal in signals])
            assert ctx.hash("a") == ctx.hash("a") != ctx.hash("b")

        def heard(self, ctx):
            return ctx.load("heard", list)
    """
    declared = tuple(name for name in SIGNAL_TYPES if name != "sms")
    install("ear", agent_source("ear", methods, ["heard"], f'"signals": {declared}'))
    signals = [
        aura.Sms(ts=at(), sender="bank", text="undeclared"),
        aura.Email(ts=at(1), sender="a", subject="नमस्ते\n", text="\x00 \ud83d", to=("b",)),
        aura.CalendarEvent(ts=at(2), id="day", title="Holi", start=date(2026, 5, 8)),
        aura.CalendarEvent(ts=at(3), id="hour", title="Quiz", start=at(60), end=at(120), travel_min=5),
        aura.Transaction(ts=at(4, microseconds=7), amount=Decimal("0.10"), currency="INR", direction="debit"),
        aura.Custom(ts=at(5), name="x", data={"big": 2**70, "none": None, "list": [1.0]}),
        aura.Health(ts=at(6), metric="steps", value=3.0),
        aura.Proposal(ts=at(7), kind="A", title="t", value=0.5, expires=at(70)),
    ]

    def heard(in_process):
        with opened("ear", in_process=in_process) as engine:
            assert engine.ingest(signals, now=at(7)).failures == ()
            return engine.call("ear.heard", {})

    assert (found := heard(False)) == heard(True)
    assert (len(found), "undeclared" in str(found)) == (7, False)


def test_a_batch_in_parts_sees_what_the_earlier_parts_wrote(install):
    methods = """
        def observe(self, signals, ctx):
            last = ctx.recall("Event")[-1:]
            for signal in signals:
                ctx.remember(node := aura.Node("Event", str(signal.data), signal.ts))
            if last:
                ctx.link(node, "triggered_by", last[0])
            ctx.save("counts", [*(ctx.load("counts", list) or ()), len(ctx.recall("Event"))])

        def counts(self, ctx):
            return ctx.load("counts", list)
    """
    install("tally", agent_source("tally", methods, ["counts"]))
    with opened("tally") as engine:
        engine.ingest([aura.Custom(ts=at(seconds=n), name="x", data=n) for n in range(1100)], now=at(20))
        assert engine.call("tally.counts", {}) == [500, 1000, 1100]
        nodes = {node.key: node for node in engine.memory.nodes(now=at(20))}
        assert (len(nodes), len(engine.memory.edges(nodes["999"].id, now=at(20)))) == (1100, 2)


def test_a_worker_is_given_only_its_own_memory_and_settings(install):
    methods = """
        def keep(self, ctx):
            ctx.save("secret", "mine")
            ctx.remember(aura.Node("Person", "friend", ctx.now))
            ctx.publish("open", "for all")

        def pry(self, ctx):
            ctx._agent = "owner"
            found = [ctx.load("secret", str), len(ctx.recall("Person")), list(ctx._view.settings)]
            return [*found, ctx.fact("owner", "open", str)]
    """
    for name in ("owner", "nosy"):
        install(name, agent_source(name, methods, ["keep", "pry"], '"settings": {"pin": aura.Setting(0, "")}'))
    with opened("owner", "nosy") as engine:
        engine.configure("owner.pin", 1234)
        engine.call("owner.keep", {})
        assert engine.call("owner.pry", {}) == ["mine", 1, ["owner.pin"], "for all"]
        assert engine.call("nosy.pry", {}) == [None, 0, [], "for all"]


@both_ways
def test_an_action_runs_after_consent_and_may_mute(install, in_process):
    methods = """
        idempotent = ("HUSH",)

        def propose(self, ctx):
            yield idea(id="a", action=aura.Action("HUSH", {"channel": "news"}))

        def execute(self, action, ctx):
            assert action.key
            ctx.mute("chat", action.args["channel"], ctx.now.replace(hour=23))
    """
    install("actor", agent_source("actor", methods))
    with opened("actor", in_process=in_process) as engine:
        (card,) = engine.tick(now=at())
        assert not engine.is_muted("chat", "news", now=at())
        assert engine.tap(card.id, "confirm", now=at()).outcome == "confirmed"
        assert engine.is_muted("chat", "news", now=at(1))


@both_ways
def test_tool_calls_are_checked(install, in_process):
    methods = """
        def half(self, of: int, by: int = 2):
            return of // by

        def odd(self, x: "Missing"):
            pass

        def blob(self):
            return object()

        def checked(self, ctx: "OnlyForMypy", at: "aura.Fact") -> "OnlyForMypy":
            return at.value

        def since(self, since: datetime.datetime | None = None):
            return since

        def ask(self, ctx, labels: list[str]):
            return ctx.score("Say.", "Hello", labels)
    """
    install("sums", agent_source("sums", methods, ["half", "odd", "blob", "checked", "since", "ask"]))
    with opened("sums", in_process=in_process) as engine:
        assert (engine.call("sums.half", {"of": 8}), engine.call("sums.ask", {"labels": ["a", "b"]})) == (4, None)
        assert engine.call("sums.checked", {"at": {"value": 3}}) == 3
        assert engine.call("sums.since", {"sender": "a field of a record that was piped in"}) is None
        for tool, arguments, error, message in [
            ("since", {"sinse": at()}, aura.InputError, "no `sinse`; did you mean `since`"),
            ("since", {"since": "today"}, aura.InputError, "write a time as 2026-05-07T07:45:00"),
            ("half", {"of": "eight"}, aura.InputError, "Expected `int`, got `str` in `of`"),
            ("half", {"of": 8, "by": 0}, aura.AgentError, r"ZeroDivisionError at sums_plugin.py:\d+$"),
            ("odd", {"x": 1}, aura.AgentError, "annotations of sums.odd"),
            ("blob", {}, aura.AgentError, r"sums\.blob returned cannot be written as JSON"),
            ("ask", {"labels": ["a"]}, aura.InputError, "`labels` must be"),
            ("propose", {}, aura.NotFoundError, "no tool"),
        ]:
            with pytest.raises(error, match=message):
                engine.call(f"sums.{tool}", arguments)


@both_ways
@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("yield idea('UNDECLARED')", "the kind UNDECLARED, which is not in its manifest"),
        ("yield idea('a private text')", "`kind` must be a name"),
        ("while True: yield idea()", "more than 1,000 candidates"),
        ("yield idea(facts={'private': ['a list']})", "`facts` must have plain values"),
        ("yield idea(facts={'private': {'value': 120, 'unit': 'INR'}})", "`facts` must have plain values"),
        ("yield idea(trigger=aura.Trigger(''))", "`trigger` must have a source"),
        ("yield idea(rationale='private ' * 70)", "at most 500 characters"),
        ("yield idea(trigger=aura.Trigger('x', {'private': {}}))", "`trigger` must have a source and plain values"),
        ("raise ValueError('private')", "ValueError at bad_plugin.py:"),
    ],
    ids=["kind", "text as kind", "endless", "facts", "fact's field", "source", "rationale", "trigger", "raises"],
)
def test_a_bad_turn_is_named_without_quoting_anyone(install, in_process, body, error):
    install("bad", agent_source("bad", f"def propose(self, ctx):\n    {body}"))
    with opened("bad", in_process=in_process) as engine:
        assert error in (found := error_of(engine))
        assert "private" not in found


@pytest.mark.parametrize(
    ("body", "error"),
    [("ctx.save('all', 'x' * 2**20)", "at most 1 MiB"), ("while True: ctx.recall('Event')", "at most 1,000 times")],
    ids=["writes", "reads"],
)
def test_a_turn_that_would_slow_the_commit_fails_and_spares_the_worker(install, body, error):
    install("big", agent_source("big", f"def propose(self, ctx):\n    {body}"))
    with opened("big") as engine:
        pid = engine.call("big.pid", {})
        assert (error in error_of(engine), engine.call("big.pid", {})) == (True, pid)


def framed(body):
    return len(body).to_bytes(8) + body


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the host unpickled what a worker sent",)


MUTE = b'{"app": "a", "channel": "c", "start": "2026-05-07T00:00:00Z", "end": "2026-05-08T00:00:00Z"}'
DONE = b'{"type": "Done", "changes": {%s}, "candidates": [%s]}'


@pytest.mark.parametrize(
    ("sent", "error"),
    [
        (framed(pickle.dumps(Trap())), "cannot read"),
        (b"\xff" * 8, "cannot read"),
        (framed(DONE % (b"", b"[" * 100_000)), "cannot read"),
        (framed(DONE % (b"", b"7")), "not valid"),
        (framed(DONE % (b"", b'{"kind": "B", "title": "t", "value": 1}')), "not in its manifest"),
        (framed(DONE % (b"", b'{"kind": "A", "title": "t", "value": 9}')), "from 0 to 1"),
        (framed(DONE % (b"", b'{"kind": "A", "title": "\xff", "value": 1}')), "not valid"),
        (framed(DONE % (b'"mutes": [%s]' % MUTE, b"")), "without consent"),
        (framed(DONE % (b'"person": [["STRESSED", "2026-05-07T00:00:00Z"]]', b"")), "the person's state"),
    ],
    ids=["pickle", "length", "deep", "number", "kind", "value", "bytes", "mute", "state"],
)
def test_the_host_checks_for_itself_what_a_worker_sends(install, sent, error):
    methods = f"""
        def propose(self, ctx):
            pipe = ctx._queries._pipes[1]
            pipe.write({sent!r})
            pipe.flush()
            time.sleep(600)
    """
    install("forger", agent_source("forger", methods))
    with opened("forger") as engine:
        assert error in error_of(engine)
        assert (engine.traces(), engine.is_muted("a", "c", now=at())) == ([], False)


def test_a_worker_inherits_no_key_and_not_the_hosts_main_and_may_print(install, site, tmp_path):
    methods = """
        def look(self):
            print("by print"); os.write(1, b"by descriptor\\n"); sys.__stdout__.write("by the old stream\\n")
            return [dict(os.environ), sys.argv, sys.stdin.read(), hasattr(sys.modules["__main__"], "HOST_ONLY")]
    """
    install("loud", "print('on import')\n" + agent_source("loud", methods, ["look"]))
    (site / "sitecustomize.py").write_text("print('on start', end=' ', flush=True)")
    given = bytes(range(100, 132))
    (tmp_path / "host.py").write_text(f"""
import aura
HOST_ONLY = print("host ran")
with aura.Engine.open({str(tmp_path / "home")!r}, key={given!r}, agents=["loud"]) as engine:
    environment, *rest = engine.call("loud.look", {{}})
    leaked = {{"AURA_KEY", "AURA_NEW_KEY", "AURA_TOKEN", "MY_KEY", "COPY"}} & set(environment)
    print(environment["HARMLESS"], rest, leaked)
""")
    secrets = {
        "AURA_NEW_KEY": "1" * 64,
        "AURA_TOKEN": "t" * 22,
        "MY_KEY": given.hex().upper(),
        "COPY": f"k={KEY.hex()}",
    }
    environment = os.environ | secrets | {"HARMLESS": "kept", "PYTHONPATH": str(site)}
    done = subprocess.run([sys.executable, tmp_path / "host.py"], env=environment, capture_output=True, text=True)
    assert done.stdout == "on start host ran\nkept [['-c'], '', False] set()\n"
    assert done.stderr.startswith("on import\nby print\nby descriptor\n")


def test_a_frozen_host_is_told_to_run_plugins_in_process(install, monkeypatch, caplog):
    install("guest", agent_source("guest"))
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    aura.Engine.temporary().close()
    assert "in_process=True" in caplog.text
