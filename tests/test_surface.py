"""Public names, signatures, commands, flags and routes are kept for good, so data/surface.txt lists them.

After adding one, rewrite the list with `python tests/test_surface.py`. A released line may only gain parts.
"""

import inspect
import re
import typing
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import click
import msgspec

import aura
from aura.app import api, metrics, senders
from aura.cli import main

PINNED = Path(__file__).parent / "data" / "surface.txt"
MODULES = (
    "aura",
    "aura.adapters.langchain",
    "aura.adapters.openai_agents",
    "aura.adapters.pydantic_ai",
    "aura.aio",
    "aura.closure",
    "aura.limits",
    "aura.readers",
    "aura.testing",
    "aura.views",
)
PARTS_OF_AN_ENGINE = ("audit", "connections", "senders", "energy", "learning", "memory", "review", "rules", "training")
MADE_BY_USERS = ("Clock", "ClosureBudget")
PROTOCOLS = ("__enter__", "__aenter__", "__iter__", "__aiter__", "__call__")


def parameters(function):
    """Without annotations, whose spelling changes with Python's version."""
    signature = inspect.signature(function)
    public = [own for name, own in signature.parameters.items() if name not in ("self", "cls") and name[0] != "_"]
    bare = [own.replace(annotation=own.empty) for own in public]
    spelt = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return re.sub(r"<function .*? at 0x\w+>", "<function>", spelt)


def attributes(shape):
    """Those that `__init__` sets."""
    start = vars(shape).get("__init__")
    is_written = inspect.isfunction(start) and start.__code__.co_filename == inspect.getfile(shape)
    return re.findall(r"self\.([a-z]\w*)[: ]", inspect.getsource(start)) if is_written else []


def members(name, shape):
    is_record = issubclass(shape, msgspec.Struct)
    bases = [base for base in shape.__mro__ if base.__module__.startswith("aura")]
    if is_record or shape.__name__ in MADE_BY_USERS:
        yield name + parameters(shape)
    else:
        yield " < ".join([name, *(base.__name__ for base in bases[1:])])
    others = {member for base in shape.__mro__ if base not in bases for member in vars(base)}  # such as a hook's
    for member in sorted({member for base in bases for member in (*vars(base), *attributes(base))} - others):
        is_public = member[0] != "_" or member in PROTOCOLS
        if is_public and not (is_record and member in shape.__struct_fields__):
            yield from described(f"{name}.{member}", getattr(shape, member, None))


def records_in(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("aura") and annotation.__annotations__:
        yield annotation
        parts = typing.get_type_hints(annotation).values()
    else:
        parts = typing.get_args(annotation)
    for part in parts:
        yield from records_in(part)


def inner_records(exported):
    """These have no public name, but their fields can be reached."""
    outer = [value for value in exported if inspect.isclass(value) and issubclass(value, msgspec.Struct)]
    inner = {record for value in outer for record in records_in(value)} - set(outer)
    for record in sorted(inner, key=lambda record: record.__name__):
        yield f"{record.__name__}, within those, has {', '.join(typing.get_type_hints(record))}"


def described(name, value):
    if inspect.isclass(value):
        yield from members(name, value)
    elif inspect.isroutine(value):
        yield name + parameters(value) + " async" * inspect.iscoroutinefunction(value)
    else:
        yield name


def python_names():
    modules = list(map(import_module, MODULES))
    exported = {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}
    for name, value in exported.items():
        yield from described(name, value)
    yield from inner_records(exported.values())
    with aura.Engine.temporary(agents=[]) as engine:
        assert {name for name in vars(engine) if name[0] != "_"} == set(PARTS_OF_AN_ENGINE)
        for part in PARTS_OF_AN_ENGINE:
            yield from list(described(f"aura.Engine.{part}", type(getattr(engine, part))))[1:]


def commands(name="aura", command=main):
    options = (
        "|".join(own.opts + own.secondary_opts) if isinstance(own, click.Option) else own.name.upper()
        for own in command.params
    )
    yield " ".join(["$", name, *options])
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from commands(f"{name} {child}", command.get_command(context, child))


def routes():
    for route in (route for part in (api, senders, metrics) for route in part.routes(Mock())):
        yield from (f"{method} {route.path}" for method in sorted(route.methods - {"HEAD"}))


def surface():
    return [*python_names(), *commands(), *routes()]


def test_the_public_surface_is_as_pinned():
    assert surface() == PINNED.read_text("utf-8").splitlines()


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in surface()), "utf-8")
