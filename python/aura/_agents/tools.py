"""Agents' tools: methods whose annotations type their arguments."""

import inspect
import re
from collections.abc import Callable, Mapping, Set
from difflib import get_close_matches
from functools import partial
from types import SimpleNamespace
from typing import Any, get_type_hints

import msgspec

from aura._agents import naive_times
from aura._agents.remote import AnyAgent, ContextUse, Remote
from aura._agents.turns import AgentSnapshot
from aura._api import wire
from aura._api.blame import describe
from aura._api.context import Changes, is_from_store
from aura._api.contract import Agent
from aura._api.errors import AgentError, InputError, NotFoundError

_MISSPELT_LIKENESS = 0.8
_ARGUMENT_NAME = re.compile(r"[a-z_][a-z0-9_]{0,31}")  # any other key may be a person's text, and is not quoted


class Tool:
    """`run(arguments, snapshot)` returns the result as plain JSON values, and what the tool wrote."""

    def __init__(self, agents: Mapping[str, AnyAgent], name: str) -> None:
        """Finds the tool called `name`, as in "finance.parse_sms"."""
        known = [f"{agent}.{tool}" for agent in agents for tool in agents[agent].manifest.tools]
        if name not in known:
            raise NotFoundError(f"there is no tool {name!r}; there are: {', '.join(known) or 'none'}")
        self.agent, _, method = name.partition(".")
        self.run: Callable[[object, AgentSnapshot | None], tuple[Any, Changes]]
        agent = agents[self.agent]
        self.is_in_worker = isinstance(agent, Remote)
        if isinstance(agent, Remote):
            self.context_use, self.run = agent.tools[method], partial(agent.call_tool, method)
        else:
            self.context_use, self.run = context_use(agent, method), _Method(agent, method)


def context_use(agent: Agent, method: str) -> ContextUse:
    ctx = inspect.signature(getattr(agent, method)).parameters.get("ctx")
    return "none" if ctx is None else "optional" if ctx.default is None else "needed"


class _Method:
    def __init__(self, agent: Agent, method: str) -> None:
        self._manifest = agent.manifest
        self._name = f"{agent.manifest.name}.{method}"
        self._function: Callable[..., object] = getattr(agent, method)
        parameters = dict(inspect.signature(self._function).parameters)
        parameters.pop("ctx", None)
        self._context_use = context_use(agent, method)
        self._optional = {key for key, each in parameters.items() if each.default is not each.empty}
        try:
            self._shape = _shape_of(self._function, parameters)
            self._decoder = msgspec.json.Decoder(self._shape)
        except (NameError, TypeError) as error:
            raise AgentError(f"the annotations of {self._name} cannot type its arguments: {error}") from None

    def __call__(self, arguments: object, snapshot: AgentSnapshot | None) -> tuple[Any, Changes]:
        typed, changes = self._typed(arguments), Changes()
        if self._context_use != "none":
            typed = naive_times.in_zone(typed, snapshot.zone) if snapshot else typed
            typed["ctx"] = snapshot and snapshot.context(self._manifest, changes, None, None)
        try:
            return self._plain(self._function(**typed)), changes
        except (InputError, NotFoundError, AgentError):
            raise
        except (Exception, SystemExit) as error:
            if is_from_store(error):
                raise
            raise AgentError(f"{self._name} failed: {describe(error)}") from error

    def _typed(self, arguments: object) -> dict[str, Any]:
        encoded = wire.encode(arguments)
        try:
            typed = msgspec.structs.asdict(self._decoder.decode(encoded))
        except msgspec.ValidationError as error:
            remedy = "; write a time as 2026-05-07T07:45:00+05:30" if "encoded datetime" in str(error) else ""
            raise InputError(f"bad arguments for {self._name}: {wire.explain(error)}{remedy}") from None
        self._refuse_unknown((arguments if isinstance(arguments, Mapping) else msgspec.json.decode(encoded)).keys())
        return typed

    def _refuse_unknown(self, given: Set[object]) -> None:
        """A tool that can do without a context may be piped whole records. Even then, a slip must not pass."""
        known, left_out = self._shape.__struct_fields__, self._optional - given
        unknown = sorted(str(key) for key in given if key not in known)
        for key in unknown if left_out else ():
            if meant := get_close_matches(key, left_out, 1, _MISSPELT_LIKENESS):
                raise InputError(f"bad arguments for {self._name}: it has no `{key}`; did you mean `{meant[0]}`?")
        if unknown and self._context_use == "needed":
            cause = f"it has no `{unknown[0]}`" if _ARGUMENT_NAME.fullmatch(unknown[0]) else "one is unknown"
            raise InputError(f"bad arguments for {self._name}: {cause}; it takes {', '.join(known) or 'none'}")

    def _plain(self, result: object) -> Any:
        try:
            return msgspec.json.decode(wire.encode(result))
        except InputError:  # whose message may quote a key of the result
            raise AgentError(
                f"the {type(result).__name__} that {self._name} returned cannot be written as JSON; "
                "return only what msgspec can write, with finite numbers"
            ) from None


def _shape_of(function: Callable[..., object], parameters: Mapping[str, inspect.Parameter]) -> type[msgspec.Struct]:
    """Only these annotations are evaluated. Those of `ctx` and the result may name what just a type checker imports."""
    annotations = {key: each.annotation for key, each in parameters.items() if each.annotation is not each.empty}
    names = getattr(inspect.unwrap(function), "__globals__", {})
    hints = get_type_hints(SimpleNamespace(__annotations__=annotations), names, include_extras=True)
    fields = [
        (key, hints.get(key, Any), msgspec.NODEFAULT if each.default is each.empty else each.default)
        for key, each in parameters.items()
    ]
    return msgspec.defstruct("Arguments", fields, kw_only=True)
