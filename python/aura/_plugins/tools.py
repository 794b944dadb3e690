"""Agents' tools: methods whose annotations type their arguments."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_type_hints

import msgspec

from aura import _wire
from aura._errors import AgentError, AuraError, InputError, NotFoundError
from aura._plugins.blame import describe
from aura._plugins.context import Changes
from aura._plugins.contract import Agent
from aura._plugins.remote import AnyAgent, ContextUse, Remote
from aura._plugins.turns import Scene


class Tool:
    """`run(arguments, scene)` returns the result as plain JSON values, and what the tool wrote."""

    def __init__(self, agents: Mapping[str, AnyAgent], name: str) -> None:
        """Finds the tool called `name`, as in "finance.parse_sms"."""
        known = [f"{agent}.{tool}" for agent in agents for tool in agents[agent].manifest.tools]
        if name not in known:
            raise NotFoundError(f"there is no tool {name!r}; there are: {', '.join(known) or 'none'}")
        self.agent, _, method = name.partition(".")
        self.run: Callable[[object, Scene | None], tuple[Any, Changes]]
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
        parameters = inspect.signature(self._function).parameters
        self._takes_context = "ctx" in parameters
        try:
            hints = get_type_hints(self._function, include_extras=True)
            fields = [
                (key, hints.get(key, Any), msgspec.NODEFAULT if each.default is each.empty else each.default)
                for key, each in parameters.items()
                if key != "ctx"
            ]
            self._arguments = msgspec.json.Decoder(msgspec.defstruct("Arguments", fields, kw_only=True))
        except (NameError, TypeError) as error:
            raise AgentError(f"the annotations of {self._name} cannot type its arguments: {error}") from None

    def __call__(self, arguments: object, scene: Scene | None) -> tuple[Any, Changes]:
        try:
            typed = msgspec.structs.asdict(self._arguments.decode(_wire.encode(arguments)))
        except msgspec.ValidationError as error:
            raise InputError(f"bad arguments for {self._name}: {_wire.explain(error)}") from None
        changes = Changes()
        if self._takes_context:
            typed["ctx"] = scene and scene.context(self._manifest, changes)
        try:
            return msgspec.json.decode(_wire.encode(self._function(**typed))), changes
        except AuraError:
            raise
        except (Exception, SystemExit) as error:
            raise AgentError(f"{self._name} failed: {describe(error)}") from error
