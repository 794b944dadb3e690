"""What an agent and its manifest must be, before the agent may run."""

import inspect
import re
from collections.abc import Container

import msgspec

from aura._agents import loading, settings
from aura._api import wire
from aura._api.contract import API_VERSION, Manifest, Trainable
from aura._api.errors import InputError
from aura._api.signals import SIGNAL_TYPES
from aura._api.types import Candidate
from aura._client import native

_AGENT_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_MOST_EPOCHS = 20
_MOST_LABEL_CHARS = 200  # they share a prompt with the text
_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_PARAMETERS = {"observe": ("signals", "ctx"), "propose": ("ctx",), "execute": ("action", "ctx")}
_OF_TRAINING = {"examples": ("signals", "ctx"), "general_examples": ()}
_MAY_YIELD = ("propose", *_OF_TRAINING)


def name_of(agent: object) -> str | None:
    """The name that an agent claims, however unsound it is."""
    name = getattr(getattr(agent, "manifest", None), "name", None)
    return wire.text(name) if isinstance(name, str) else None


def check_agent(agent: object) -> Manifest:
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class; give an instance, {agent.__name__}()")
    manifest = getattr(agent, "manifest", None)
    if not isinstance(manifest, Manifest):
        raise InputError(f"{type(agent).__name__} has no `manifest` of type aura.Manifest")
    if manifest.api_version != API_VERSION:
        raise InputError(f"{manifest.name} needs plugin API {manifest.api_version!r}, and this is {API_VERSION}")
    try:
        msgspec.json.decode(wire.encode(manifest), type=Manifest)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{type(agent).__name__} has a bad manifest: {wire.explain(error)}") from None
    _check_declarations(manifest)
    for method in ("observe", "propose", *manifest.tools):
        _check_method(agent, manifest, method, _PARAMETERS.get(method))
    if hasattr(agent, "execute"):
        _check_method(agent, manifest, "execute", _PARAMETERS["execute"])
    for method, parameters in _OF_TRAINING.items() if manifest.trainable else ():
        _check_method(agent, manifest, method, parameters)
    idempotent = getattr(agent, "idempotent", ())
    if not isinstance(idempotent, list | tuple | set | frozenset) or not all(type(one) is str for one in idempotent):
        raise InputError(f"{manifest.name}'s `idempotent` must be a tuple of actions' names")
    return manifest


def _check_method(agent: object, manifest: Manifest, name: str, parameters: tuple[str, ...] | None) -> None:
    """Checks a method that takes `parameters`, or else a tool.

    Calling a coroutine or a generator function runs none of its body, and would pass for success.
    """
    method, label = getattr(agent, name, None), f"{manifest.name}.{name}()"
    if not callable(method):
        raise InputError(f"{manifest.name} has no method {name}()")
    if inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method):
        raise InputError(f"{label} must not be async; it may call asyncio.run()")
    if (parameters is None or name not in _MAY_YIELD) and inspect.isgeneratorfunction(method):
        raise InputError(f"{label} must not yield; only propose() may")
    if parameters is None:
        if any(each.kind not in _NAMED for each in inspect.signature(method).parameters.values()):
            raise InputError(f"each parameter of {label} must have a name, so *args, **kwargs and / cannot be used")
    elif not loading.takes(method, len(parameters)):
        raise InputError(f"{label} has the wrong parameters; define it as {name}({', '.join(('self', *parameters))})")


def _check_declarations(manifest: Manifest) -> None:
    """A worker does this too, since on the way to the host a default such as a Decimal would become text."""
    for key, setting in manifest.settings.items():
        settings.check_declared(manifest.name, key, setting)
    if manifest.learns and not {"lessons", "reset_lessons"} <= set(manifest.tools):
        raise InputError(f"{manifest.name} declares `learns`, so it must have the tools lessons and reset_lessons")
    if manifest.trainable:
        _check_trainable(manifest.name, manifest.trainable)
    for place, tool in enumerate(manifest.tools):
        if tool in _PARAMETERS or tool.startswith("_") or not tool.isidentifier():
            raise InputError(
                f"{manifest.name} cannot have the tool {tool!r}; name a public method other than observe, propose "
                "and execute"
            )
        if tool in list(manifest.tools)[:place]:
            raise InputError(f"{manifest.name} lists the tool {tool!r} twice; list it once")


def _check_trainable(name: str, trainable: Trainable) -> None:
    if not trainable.labels or not all(map(_AGENT_NAME.fullmatch, trainable.labels)):
        raise InputError(f"{name} is trainable, so it needs `labels`, each named by a letter and then a-z, 0-9 and _")
    sizes = map(len, trainable.labels.values())
    if trainable.model == "language" and not all(0 < size <= _MOST_LABEL_CHARS for size in sizes):
        raise InputError(
            f"{name} asks a language model its labels' words, so each needs 1 to {_MOST_LABEL_CHARS} characters"
        )
    if trainable.tapped not in (None, *trainable.labels):
        raise InputError(f"{name}'s `tapped` must be one of its `labels`")
    if not (1 <= trainable.epochs <= _MOST_EPOCHS and 0 < trainable.learning_rate <= 1):
        raise InputError(f"{name} needs `epochs` from 1 to {_MOST_EPOCHS}, and a `learning_rate` above 0 and at most 1")


def check_name(name: str, taken: Container[str] = ()) -> None:
    """For a third-party agent."""
    if not _AGENT_NAME.fullmatch(name):
        raise InputError(f"{name!r} is not an agent's name; use a letter, then up to 31 of a-z, 0-9 and _")
    if name in taken or name in loading.OWN_NAMES or native.is_reserved_name(name):
        raise InputError(f"the agent name {name!r} is taken; choose another")


def check_manifest(manifest: Manifest, taken: Container[str] = ()) -> None:
    """For a third-party agent. The host does this itself, also for one in a worker."""
    name = manifest.name
    check_name(name, taken)
    if unknown := [signal for signal in manifest.signals if signal not in SIGNAL_TYPES]:
        raise InputError(f"{name} asks for the unknown signal type {unknown[0]!r}; use {', '.join(SIGNAL_TYPES)}")
    for kind in manifest.kinds:
        try:
            native.check_candidate(Candidate(kind=kind, title=name, value=0))
        except InputError as error:
            raise InputError(f"{name} declares the kind {kind!r}: {error}") from None
    _check_declarations(manifest)
