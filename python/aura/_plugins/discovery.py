"""Finds plugins by entry point. Each is loaded and called alone, so that a broken one spoils no other."""

import logging
import re
import traceback
from collections.abc import Iterable, Iterator
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import msgspec
import pluggy

from aura import _native, _wire
from aura._errors import InputError
from aura._plugins.contract import API_VERSION, Agent, Hooks, Manifest, Reader, Service, Setting
from aura._signals import SIGNAL_TYPES

_OWN_DISTRIBUTION = "aura-engine"
_AGENT_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_log = logging.getLogger("aura")


def describe(error: BaseException) -> str:
    """An error's type and place. Its message is left out, since it may quote a person's text."""
    frames = traceback.extract_tb(error.__traceback__)
    own = Path(__file__).parent.parent
    outside = [frame for frame in frames if not Path(frame.filename).is_relative_to(own)]
    place = f" at {Path(outside[-1].filename).name}:{outside[-1].lineno}" if outside else ""
    cause = f": {error}" if isinstance(error, InputError) and frames and frames[-1] not in outside else ""
    return f"{type(error).__name__}{place}{cause}"


def find_readers() -> list[Reader]:
    return [reader for reader, _ in _provided("aura_readers")]


def find_services(hook: str) -> dict[str, Service]:
    """Sources or surfaces, by name. Aura's own keep theirs."""
    services: dict[str, Service] = {}
    for service, _ in sorted(_provided(hook), key=lambda found: not found[1]):
        name = getattr(service, "name", None)
        if isinstance(name, str) and name not in services and callable(getattr(service, "run", None)):
            services[name] = service
        else:
            _log.warning("%s was left out: it needs run(), and a `name` that is not taken", type(service).__name__)
    return services


def find_agents(wanted: Iterable[str | Agent] | None) -> list[Agent]:
    """All installed agents, or else those in `wanted`: installed ones by name, and the host's own objects."""
    if isinstance(wanted, str):
        raise InputError(f"`agents` must be a list, such as [{wanted!r}]")
    choices = None if wanted is None else list(wanted)
    names = {choice for choice in choices or () if isinstance(choice, str)}
    agents = _installed() if choices is None or names else {}
    if choices is not None:
        if missing := sorted(names - agents.keys()):
            raise InputError(f"no agent named {missing[0]!r} is installed; there are: {', '.join(sorted(agents))}")
        agents = {name: agents[name] for name in names}
        for own in choices:
            if not isinstance(own, str):
                _admit(own, agents, built_in=False)
    return [agents[name] for name in sorted(agents)]


def _installed() -> dict[str, Agent]:
    agents: dict[str, Agent] = {}
    for agent, built_in in _provided("aura_agents"):
        try:
            _admit(agent, agents, built_in=built_in)
        except Exception as error:
            _log.warning("An agent was left out: %s", error)
    return agents


def _admit(agent: Agent, agents: dict[str, Agent], *, built_in: bool) -> None:
    manifest = getattr(agent, "manifest", None)
    if not isinstance(manifest, Manifest):
        raise InputError(f"{type(agent).__name__} has no `manifest` of type aura.Manifest")
    try:
        msgspec.json.decode(_wire.encode(manifest), type=Manifest)
    except msgspec.ValidationError as error:
        raise InputError(f"{type(agent).__name__} has a bad manifest: {_wire.explain(error)}") from None
    if not all(isinstance(setting, Setting) for setting in manifest.settings.values()):
        raise InputError(f"{type(agent).__name__} has a bad manifest: each setting must be an aura.Setting")
    name = manifest.name
    if not _AGENT_NAME.fullmatch(name):
        raise InputError(f"{name!r} is not an agent's name; use up to 32 lower-case letters, digits and _")
    if name in agents or (_native.is_reserved_name(name) and not built_in):
        raise InputError(f"the agent name {name!r} is taken; choose another")
    if manifest.api_version != API_VERSION:
        raise InputError(f"{name} needs plugin API {manifest.api_version}, and this is {API_VERSION}")
    if unknown := [signal for signal in manifest.signals if signal not in SIGNAL_TYPES]:
        raise InputError(f"{name} asks for the unknown signal type {unknown[0]!r}")
    for method in ("observe", "propose", *manifest.tools):
        if not callable(getattr(agent, method, None)):
            raise InputError(f"{name} has no method {method}()")
    agents[name] = agent


def _provided(hook: str) -> Iterator[tuple[Any, bool]]:
    """What each plugin returns from `hook`, and whether the plugin is Aura's own."""
    manager = pluggy.PluginManager("aura")
    manager.add_hookspecs(Hooks)
    for entry in sorted(entry_points(group="aura"), key=lambda entry: entry.value):
        try:
            plugin = entry.load()
            manager.register(plugin)
            try:
                provided = [item for items in getattr(manager.hook, hook)() for item in items]
            finally:
                manager.unregister(plugin)
        except (Exception, SystemExit) as error:
            _log.warning("The plugin %s could not be loaded: %s: %s", entry.value, type(error).__name__, error)
            continue
        built_in = entry.dist is not None and entry.dist.name == _OWN_DISTRIBUTION
        yield from ((item, built_in) for item in provided)
