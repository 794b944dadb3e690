"""One call of an agent, and the checks on what comes of it. It is the same in the host and in a worker."""

import re
from collections.abc import Sequence
from datetime import tzinfo
from typing import Literal

import msgspec
from msgspec import Raw, Struct

from aura import _native, _wire
from aura._errors import InputError
from aura._plugins import results, settings
from aura._plugins.blame import describe
from aura._plugins.context import NO_CHANGES, Changes, Context, Memory, Stage, View
from aura._plugins.contract import Agent, Manifest
from aura._signals import Signal
from aura._types import Action, Candidate, Scalar, Trigger

Subject = Sequence[Signal] | Action | None  # what is observed or executed

PROPOSE_LIMIT_S = _native.LISTENING_LIMIT_MS / 1000
WORK_LIMIT_S = 30.0
MODEL_SHARE = 0.7  # of a call's time; the agent needs the rest to go on without an answer
_MOST_CANDIDATES = 1000  # of a plugin's, so that weighing them cannot hold up the decision
_KIND = r"[A-Za-z][A-Za-z0-9_.:-]{0,63}"  # anything else may be a person's text, and is not quoted


class Turn(Struct, omit_defaults=True):
    """The result of calling one agent. A worker's candidates stay as JSON."""

    agent: str
    changes: Changes
    candidates: Sequence[Candidate | Raw] = []
    status: Literal["ok", "failed", "timed_out"] = "ok"
    error: str | None = None


class _Fact(Struct, frozen=True):
    value: Scalar


class _Traced(Struct, frozen=True):
    """A plugin's candidate must keep to its annotations here. Junk would cost a whole trace, and name no culprit."""

    kind: str
    facts: dict[str, Scalar | _Fact] = {}
    trigger: Trigger | None = None


class _Proposed(Struct, frozen=True):
    candidates: list[_Traced]


class Scene(Struct, frozen=True):
    """What agents' contexts are made from."""

    view: View
    zone: tzinfo
    memory: Memory

    def context(self, manifest: Manifest, changes: Changes, stage: Stage | None, model_s: float | None) -> Context:
        own = settings.of_agent(manifest, self.view.settings)
        return Context(manifest.name, own, self.zone, self.view, self.memory, changes, stage, model_s)


def take(agent: Agent, stage: Stage, subject: Subject, scene: Scene, earlier: Changes, model_s: float | None) -> Turn:
    """The turn holds `earlier`, which is left as it is, and what this call adds."""
    manifest, changes, candidates = agent.manifest, earlier.copy(), []
    is_plugin = not _native.is_reserved_name(manifest.name)
    ctx = scene.context(manifest, changes, stage, model_s)
    if stage == "propose":
        proposed = agent.propose(ctx) or ()
        if isinstance(proposed, Candidate):
            raise InputError("propose() must yield its candidate, or return it in a list")
        for candidate in proposed:
            if not isinstance(candidate, Candidate):
                raise InputError(f"propose() must return aura.Candidate objects, not {type(candidate).__name__}")
            candidates.append(candidate)
            if is_plugin:
                _check_count(len(candidates))  # as they come, since a generator may never end
    elif (result := getattr(agent, stage)(subject, ctx)) is not None:
        results.check(stage, result)
    # The commit checks it all again, but could not spare the other agents. A built-in's turn is all but always sound.
    if is_plugin and (candidates or changes != NO_CHANGES):
        check(Turn(manifest.name, changes.since(earlier), candidates), manifest)
    elif candidates:
        _check_kinds(candidates, manifest)
    return Turn(manifest.name, changes, candidates)


def check(turn: Turn, manifest: Manifest) -> None:
    """For a third-party agent."""
    _native.check_turn(encoded := _wire.encode(turn))
    if not turn.candidates:
        return
    _check_count(len(turn.candidates))
    try:
        proposed = msgspec.json.decode(encoded, type=_Proposed).candidates
    except msgspec.ValidationError as error:
        raise InputError(f"a candidate is not valid: {_wire.explain(error)}") from None
    _check_kinds(proposed, manifest)


def sound_or_failed(turn: Turn) -> Turn:
    """The turn, or else a failed one that says why the commit would refuse it."""
    try:
        _native.check_turn(_wire.encode(turn))
    except InputError as error:
        return Turn(turn.agent, Changes(), status="failed", error=describe(error))
    return turn


def _check_kinds(proposed: Sequence[Candidate | _Traced], manifest: Manifest) -> None:
    for candidate in proposed:
        if candidate.kind not in manifest.kinds:
            is_a_name = isinstance(candidate.kind, str) and re.fullmatch(_KIND, candidate.kind)
            which = f"the kind {candidate.kind}, which" if is_a_name else "a kind that"
            raise InputError(f"it proposed {which} is not in its manifest's `kinds`; declare it there")


def _check_count(count: int) -> None:
    if count > _MOST_CANDIDATES:
        raise InputError(f"it proposed more than {_MOST_CANDIDATES:,} candidates at once")
