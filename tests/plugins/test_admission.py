"""What is wrong with a plugin as it is written is reported when it loads."""

import pytest

import aura
from aura._agents.discovery import find_services
from model_support import values
from plugin_support import agent_source

both_ways = pytest.mark.parametrize("in_process", [False, True], ids=["worker", "in process"])


def with_setting(arguments, name="n"):
    return agent_source("odd", manifest=f'"settings": {{{name!r}: aura.Setting({arguments})}}')


def with_hook(name, body, options=""):
    return agent_source("odd") + f"\n@aura.hookimpl{options}\ndef {name}():\n    {body}\n"


FLAWS = {
    "time": (with_setting("datetime.time(9), ''"), "must be a bool, int, float or str, not time"),
    "default low": (with_setting("0, '', low=1, high=5"), "default of odd.n must be from 1 to 5"),
    "default form": (with_setting("'x', '', pattern='[0-9]+'"), "default of odd.n is not in the right form"),
    "crossed": (with_setting("3, '', low=5, high=1"), "above its `high`"),
    "number pattern": (with_setting("3, '', pattern='3'"), "can have no `pattern`"),
    "text bounds": (with_setting("'a', '', high=3"), "can have no `low` or `high`"),
    "bool bounds": (with_setting("True, '', low=0"), "can have no `low` or `high`"),
    "no name": (with_setting("1, ''", ""), "a setting named ''"),
    "odd name": (with_setting("1, ''", "A.b=c"), "a setting named 'A.b=c'"),
    "misspelt hook": (with_hook("aura_reader", "return []"), "aura_reader is no hook"),
    "no return": (agent_source("odd").replace("return [Agent()]", "Agent()"), "returned None; return a list"),
    "propose": (agent_source("odd", "def propose(self): pass"), r"define it as propose\(self, ctx\)"),
    "observe": (agent_source("odd", "def observe(self, ctx): pass"), r"observe\(self, signals, ctx\)"),
    "execute": (agent_source("odd", "def execute(self, a, b, c): pass"), r"execute\(self, action, ctx\)"),
    "stage tool": (agent_source("odd", tools=["propose"]), "cannot have the tool 'propose'"),
    "private tool": (agent_source("odd", "def _x(self): pass", ["_x"]), "cannot have the tool '_x'"),
    "twice": (agent_source("odd", tools=["pid"]), "'pid' twice"),
    "kwargs": (agent_source("odd", "def x(self, **named): pass", ["x"]), "must have a name"),
    "args": (agent_source("odd", "def x(self, *each): pass", ["x"]), "must have a name"),
    "positional": (agent_source("odd", "def x(self, ctx, /): pass", ["x"]), "must have a name"),
    "import": ("import missing_thing", "No module named 'missing_thing'"),
}


@both_ways
@pytest.mark.parametrize("flaw", FLAWS)
def test_asking_for_a_flawed_agent_gives_the_cause(install, in_process, flaw):
    source, cause = FLAWS[flaw]
    install("odd", source)
    with pytest.raises(aura.InputError, match=f"no agent named 'odd' could be loaded: .*{cause}"):
        aura.Engine.temporary(agents=["odd"], in_process=in_process)


def test_a_plugin_that_does_not_load_is_suspected_of_having_a_missing_agent(install):
    install("bundle", "import missing_thing")
    with pytest.raises(aura.InputError, match=r"bundle_plugin could not be loaded: .*missing_thing"):
        aura.Engine.temporary(agents=["inside"], in_process=True)


def test_a_hook_of_a_later_release_may_be_marked_optional(install):
    install("odd", with_hook("aura_later", "return []", "(optionalhook=True)"))
    aura.Engine.temporary(agents=["odd"], in_process=True).close()


@pytest.mark.parametrize("hook", ["aura_sources", "aura_surfaces"])
@pytest.mark.parametrize(
    ("name", "run", "cause"),
    [
        ("bell", "def run(self, host, argument)", "needs `async def run"),
        ("bell", "async def run(self, host)", "needs `async def run"),
        ("a=b", "async def run(self, host, argument)", "holds no ="),
    ],
    ids=["not async", "parameters", "name"],
)
def test_a_flawed_service_is_listed_as_broken_and_left_out(install, caplog, hook, name, run, cause):
    install("odd", with_hook(hook, "return [Bell()]") + f"class Bell:\n    name = {name!r}\n    {run}: print()")
    (broken,) = [row for row in values("plugins", "list") if row["health"] == "broken"]
    assert (cause in broken["problem"], name in find_services(hook), cause in caplog.text) == (True, False, True)


def test_a_service_may_be_decorated(install):
    source = """
import functools

def logged(run):
    return functools.wraps(run)(lambda *arguments: run(*arguments))

class Bell:
    name = "bell"

    @logged
    async def run(self, host, argument): print()
"""
    install("odd", with_hook("aura_sources", "return [Bell()]") + source)
    assert "bell" in find_services("aura_sources")


def test_a_hook_for_readers_that_returns_nothing_is_listed_as_broken(install):
    install("odd", with_hook("aura_readers", "print('not for the listing')"))
    problems = [row["problem"] for row in values("plugins", "list") if row["health"] == "broken"]
    assert problems == ["its aura_readers() returned None; return a list"]


@pytest.mark.parametrize(("entry", "agent"), [("readers", "other"), ("other", "readers")])
def test_the_names_of_auras_own_plugins_are_kept_for_them(install, entry, agent):
    install(entry, agent_source(agent))
    (row,) = [row for row in values("plugins", "list") if not row["built_in"]]
    assert (row["health"], "name 'readers' is taken" in row["problem"]) == ("broken", True)
    with aura.Engine.temporary(in_process=True) as engine:
        assert agent not in engine._runner.agents
    assert values("plugins", "disable", "readers")[0]["module"] == "aura_readers"
