"""Helpers for the tests that run a model."""

import json
from contextlib import contextmanager

from click.testing import CliRunner

import aura
from aura._models import download
from aura.cli import main
from support import KEY, ZONE, idea, lacking

PHRASES = ["7 tests fail", "the last green build was 3 h ago", "2 people are waiting on it"]


def downloaded(name):
    try:
        return download.download(download.find(name).repo, show_progress=False)
    except download.HubUnavailable as error:
        lacking(f"the model {name}: {error}")


def worded(phrases=PHRASES, value=0.99, **fields):
    facts = {f"fact_{place}": aura.Fact(place, phrase=phrase) for place, phrase in enumerate(phrases)}
    return idea(value=value, facts=facts, **fields)


@contextmanager
def replaying(settings, agents=(), home=None):
    """An engine that applies no wall-clock deadline, so that a busy machine changes nothing."""
    options = {"tz": ZONE, "agents": agents, "simulated": True}
    with aura.Engine.open(home, key=KEY, **options) if home else aura.Engine.temporary(**options) as engine:
        for key, value in settings.items():
            engine.configure(key, str(value))
        yield engine


def events_of(engine, name):
    """A list that gets the data of each such event from now on."""
    seen = []
    engine.on_event(lambda event: seen.append(event.data) if event.name == name else None)
    return seen


def command(*args, code=0):
    result = CliRunner(env={"COLUMNS": "400"}, catch_exceptions=False).invoke(main, list(map(str, args)))
    assert result.exit_code == code, result.stderr
    return result


def values(*args, code=0):
    return [json.loads(line) for line in command(*args, "--json", code=code).stdout.splitlines()]


class Asker:
    """An agent that passes questions on to the model: through its tools, and `question` in each `propose`."""

    def __init__(self, name="asker", question=None):
        self.manifest = aura.Manifest(name=name, signals=(), kinds=(), tools=("score", "fill"))
        self.question, self.answers = question, []

    def observe(self, signals, ctx):
        pass

    def propose(self, ctx):
        if self.question:
            self.answers.append(self.question(ctx))

    def score(self, ctx: aura.Context, instruction: str, text: str, labels: list[str]):
        return ctx.score(instruction, text, labels)

    def fill(self, ctx: aura.Context, instruction: str, text: str, shape: dict):
        return ctx.fill(instruction, text, shape)
