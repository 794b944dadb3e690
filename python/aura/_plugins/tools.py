"""Agents' tools: methods whose annotations type their arguments."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

import msgspec

from aura import _wire
from aura._errors import AgentError, AuraError, InputError, NotFoundError
from aura._plugins.context import Context
from aura._plugins.contract import Agent
from aura._plugins.discovery import describe


class Tool:
    def __init__(self, agents: Mapping[str, Agent], name: str) -> None:
        """Finds the tool called `name`, as in "finance.parse_sms"."""
        known = [f"{agent}.{tool}" for agent in agents for tool in agents[agent].manifest.tools]
        if name not in known:
            raise NotFoundError(f"there is no tool {name!r}; there are: {', '.join(known) or 'none'}")
        self.name = name
        self.agent, _, method = name.partition(".")
        self._function: Callable[..., object] = getattr(agents[self.agent], method)
        parameters = inspect.signature(self._function).parameters
        hints = get_type_hints(self._function, include_extras=True)
        self.needs_context = "ctx" in parameters
        self.can_do_without = self.needs_context and parameters["ctx"].default is None
        fields = [
            (key, hints.get(key, Any), msgspec.NODEFAULT if parameter.default is parameter.empty else parameter.default)
            for key, parameter in parameters.items()
            if key != "ctx"
        ]
        self._arguments = msgspec.defstruct("Arguments", fields, kw_only=True)

    def __call__(self, arguments: object, ctx: Context | None = None) -> Any:
        """Returns the result as plain JSON values."""
        try:
            typed = msgspec.structs.asdict(msgspec.json.decode(_wire.encode(arguments), type=self._arguments))
        except msgspec.ValidationError as error:
            raise InputError(f"bad arguments for {self.name}: {_wire.explain(error)}") from None
        if self.needs_context:
            typed["ctx"] = ctx
        try:
            return msgspec.json.decode(_wire.encode(self._function(**typed)))
        except AuraError:
            raise
        except Exception as error:
            raise AgentError(f"{self.name} failed: {describe(error)}") from error
