"""Third-party plugins for tests and benchmarks, laid out as pip would install them."""

import textwrap
import tomllib

_AGENT = """
import ctypes, datetime, os, re, sys, time
import aura

def idea(kind="A", **fields):
    return aura.Candidate(kind=kind, **{{"title": "from a plugin", "value": 0.9}} | fields)

class Agent:
    manifest = aura.Manifest(**{{"name": {name!r}, "signals": ("custom",), "kinds": ("A",), "tools": {tools!r}{more}}})

    def observe(self, signals, ctx):
        pass

    def propose(self, ctx):
        pass

    def pid(self):
        return os.getpid()

{methods}

@aura.hookimpl
def aura_agents():
    return [Agent()]
"""

# The body of a method, for each way in which a plugin can go wrong.
FAULTS = {
    "loop": "while True: pass",
    "regex": "re.match('(a+)+$', 'a' * 99 + 'b')",
    "crash": "ctypes.string_at(0)",
    "junk": "return [object(), 7]",
}


def agent_source(name, methods="", tools=(), manifest=""):
    """`methods` replace the idle ones, and `manifest` is more entries of a dict of its fields."""
    methods = textwrap.indent(textwrap.dedent(methods), "    ")
    return _AGENT.format(name=name, tools=("pid", *tools), methods=methods, more=f", {manifest}" if manifest else "")


def faulty_source(name, fault):
    return agent_source(name, f"def propose(self, ctx):\n    {FAULTS[fault]}")


def lay_out(site, name, source):
    """Returns the module's name."""
    (site / f"{name}_plugin.py").write_text(source, "utf-8")
    _register(site, f"aura-{name}", {name: f"{name}_plugin"})
    return f"{name}_plugin"


def lay_out_project(site, folder):
    """As an editable install, once `folder` is on the path too."""
    project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    _register(site, project["name"], project["entry-points"]["aura"])


def _register(site, distribution, entries):
    info = site / f"{distribution.replace('-', '_')}-1.0.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[aura]\n" + "".join(f"{key} = {value}\n" for key, value in entries.items()))
