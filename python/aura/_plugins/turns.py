"""One call of an agent, and the checks on what comes of it. It is the same in the host and in a worker."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct

from aura import _native, _wire
from aura._errors import InputError
from aura._plugins import settings
from aura._plugins.context import NO_CHANGES, Changes, Context, Memory, View
from aura._plugins.contract import Agent, Manifest
from aura._signals import Signal
from aura._types import Action, Candidate, Scalar, Trigger

Stage = Literal["observe", "propose", "execute"]
Subject = Sequence[Signal] | Action | None  # what is observed or executed

PROPOSE_LIMIT_S = _native.LISTENING_LIMIT_MS / 1000
WORK_LIMIT_S = 30.0
MODEL_SHARE = 0.7  # of a call's time; the agent needs the rest to go on without an answer
_MOST_CANDIDATES = 1000  # of a plugin's, so that weighing them cannot hold up the decision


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

    def context(
        self, manifest: Manifest, changes: Changes, *, consented: bool = False, model_s: float | None = None
    ) -> Context:
        own = settings.of_agent(manifest, self.view.settings)
        return Context(
            manifest.name, own, self.zone, self.view, self.memory, changes, consented=consented, model_s=model_s
        )


def take(agent: Agent, stage: Stage, subject: Subject, scene: Scene, earlier: Changes, model_s: float | None) -> Turn:
    """The turn holds `earlier`, which is left as it is, and what this call adds."""
    manifest, changes, candidates = agent.manifest, earlier.copy(), []
    ctx = scene.context(manifest, changes, consented=stage == "execute", model_s=model_s)
    if stage == "propose":
        proposed = agent.propose(ctx) or ()
        if isinstance(proposed, Candidate):
            raise InputError("propose() must yield its candidate, or return it in a list")
        for candidate in proposed:
            if not isinstance(candidate, Candidate):
                raise InputError(f"propose() must return aura.Candidate objects, not {type(candidate).__name__}")
            candidates.append(candidate)
            _check_count(manifest, len(candidates))  # as they come, since a generator may never end
    else:
        getattr(agent, stage)(subject, ctx)
    # The commit checks it all again, but could not spare the other agents. A built-in's writes have fixed shapes.
    if candidates or (changes != NO_CHANGES and not _native.is_reserved_name(manifest.name)):
        check(Turn(manifest.name, changes.since(earlier), candidates), manifest)
    return Turn(manifest.name, changes, candidates)


def check(turn: Turn, manifest: Manifest) -> None:
    _native.check_turn(encoded := _wire.encode(turn))
    if not turn.candidates:
        return
    proposed: Sequence[Any] = turn.candidates
    if not _native.is_reserved_name(manifest.name):
        _check_count(manifest, len(proposed))
        try:
            proposed = msgspec.json.decode(encoded, type=_Proposed).candidates
        except msgspec.ValidationError as error:
            raise InputError(f"a candidate is not valid: {_wire.explain(error)}") from None
    if any(candidate.kind not in manifest.kinds for candidate in proposed):
        raise InputError("it proposed a kind that is not in its manifest's `kinds`")


def _check_count(manifest: Manifest, count: int) -> None:
    if count > _MOST_CANDIDATES and not _native.is_reserved_name(manifest.name):
        raise InputError(f"it proposed more than {_MOST_CANDIDATES:,} candidates at once")
