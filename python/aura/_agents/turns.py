"""One call of an agent, and the checks on what comes of it. It is the same in the host and in a worker."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from msgspec import Struct
from msgspec.structs import replace

from aura._agents import results, settings
from aura._agents.lookups import Lookups
from aura._api.blame import describe
from aura._api.context import NO_CHANGES, Changes, Context, Queries, Stage, View
from aura._api.contract import Agent, Manifest
from aura._api.errors import InputError
from aura._api.signals import Signal
from aura._api.types import Action, Candidate
from aura._client import native
from aura._client.messages import Turn

Subject = Sequence[Signal] | Action | None  # what is observed or executed

PROPOSE_LIMIT_S = native.LISTENING_LIMIT_MS / 1000
WORK_LIMIT_S = 30.0
MODEL_SHARE = 0.7  # of a call's time; the agent needs the rest to go on without an answer
_MOST_CANDIDATES = 1000  # of a plugin's, so that weighing them cannot hold up the decision


class AgentSnapshot(Struct, frozen=True):
    """What agents' contexts are made from."""

    view: View
    zone: tzinfo
    queries: Queries

    def context(self, manifest: Manifest, changes: Changes, stage: Stage | None, model_s: float | None) -> Context:
        own = settings.of_agent(manifest, self.view.settings)
        labels = manifest.trainable.labels if manifest.trainable else {}
        return Context(manifest.name, own, self.zone, self.view, self.queries, changes, stage, model_s, labels)

    def at(self, now: datetime) -> "AgentSnapshot":
        return AgentSnapshot(replace(self.view, now=now), self.zone, self.queries)

    def with_lookups(self) -> "tuple[AgentSnapshot, Lookups]":
        """One whose queries go through new `Lookups`."""
        lookups = Lookups(self.queries)
        return AgentSnapshot(self.view, self.zone, lookups), lookups


def take(
    agent: Agent, stage: Stage, subject: Subject, snapshot: AgentSnapshot, earlier: Changes, model_s: float | None
) -> Turn:
    """The turn holds `earlier`, which is left as it is, and what this call adds."""
    manifest, changes, candidates = agent.manifest, earlier.copy(), []
    is_plugin = not native.is_reserved_name(manifest.name)
    ctx = snapshot.context(manifest, changes, stage, model_s)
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
        _check_kinds([candidate.kind for candidate in candidates], manifest)
    return Turn(manifest.name, changes, candidates)


def check(turn: Turn, manifest: Manifest) -> None:
    """For a third-party agent."""
    _check_count(len(turn.candidates))
    _check_kinds(native.check_turn(turn), manifest)


def sound_or_failed(turn: Turn) -> Turn:
    """The turn, or else a failed one that says why the commit would refuse it."""
    try:
        native.check_turn(turn)
    except InputError as error:
        return Turn(turn.agent, Changes(), status="failed", error=describe(error))
    return turn


def _check_kinds(kinds: Sequence[str], manifest: Manifest) -> None:
    """A kind is a name, never a person's text, so it may be quoted."""
    for kind in kinds:
        if kind not in manifest.kinds:
            raise InputError(f"it proposed the kind {kind}, which is not in its manifest's `kinds`; declare it there")


def _check_count(count: int) -> None:
    if count > _MOST_CANDIDATES:
        raise InputError(f"it proposed more than {_MOST_CANDIDATES:,} candidates at once")
