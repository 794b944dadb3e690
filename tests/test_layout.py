"""Dependencies point one way."""

import ast
import ctypes
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import aura
import aura.readers

ROOT = Path(__file__).parent.parent
MAY_USE = {
    "aura-audit": set(),
    "aura-core": set(),
    "aura-infer": set(),
    "aura-store": {"aura-audit", "aura-core"},
    "aura-train": {"aura-infer"},
    "aura-engine": {"aura-audit", "aura-core", "aura-infer", "aura-store", "aura-train"},
    "aura-py": {"aura-engine"},
}


def dependencies(crate):
    return set(tomllib.loads((ROOT / "crates" / crate / "Cargo.toml").read_text())["dependencies"])


def test_crates_depend_only_on_those_below_them():
    crates = [path.name for path in (ROOT / "crates").iterdir()]
    assert {crate: {name for name in dependencies(crate) if name.startswith("aura-")} for crate in crates} == MAY_USE
    assert [crate for crate in crates if "rusqlite" in dependencies(crate)] == ["aura-store"]


@pytest.mark.parametrize("crate", ["aura-audit", "aura-core"])
def test_the_pure_crates_read_no_clock_file_or_random_source(crate):
    impure = re.compile(r"::now\(|std::(fs|env|net|process|thread)|getrandom|TimeZone::(get|system)|HashMap")
    sources = list((ROOT / "crates" / crate / "src").rglob("*.rs"))
    assert sources
    assert [path.name for path in sources if impure.search(path.read_text().split("#[cfg(test)]")[0])] == []


def test_no_crate_can_reach_the_network():
    locked = {package["name"] for package in tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]}
    assert locked.isdisjoint({"reqwest", "hyper", "ureq", "curl", "isahc", "attohttpc", "tokio", "socket2"})


def names_taken_from_aura(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("aura."))
        elif isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "aura":
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "aura":
            yield f"aura.{node.attr}"


@pytest.mark.parametrize("folder", ["plugins/aura_agents", "plugins/aura_connectors", "plugins/aura_readers"])
def test_built_in_plugins_use_only_public_names(folder):
    used = {name for path in (ROOT / folder).rglob("*.py") for name in names_taken_from_aura(path)}
    public = {f"{module.__name__}.{name}" for module in (aura, aura.readers) for name in module.__all__}
    assert "aura.hookimpl" in used
    assert used <= public


def test_the_server_uses_only_public_names():
    used = {name for path in (ROOT / "python/aura/app").rglob("*.py") for name in names_taken_from_aura(path)}
    faces = ("aio", "closure", "connections", "limits", "readers", "views")
    modules = [aura, *(import_module(f"aura.{face}") for face in faces)]
    public = {f"{module.__name__}.{name}" for module in modules for name in module.__all__}
    assert "aura.aio.AsyncEngine" in used
    assert {name for name in used if not name.startswith("aura.app")} <= public | {m.__name__ for m in modules}

    private = re.compile(r"\b(engine|sync|views|readers)\._")
    assert [path.name for path in (ROOT / "python/aura/app").rglob("*.py") if private.search(path.read_text())] == []


def test_opening_an_engine_loads_no_heavy_library_and_no_plugin():
    heavy = {"click", "rich", "keyring", "icalendar", "platformdirs", "asyncio", "starlette", "dbus_fast", "pluggy"}
    heavy |= {"aura.app", "aura.readers", "aura_agents", "aura_readers"}
    script = f"import sys, aura; aura.Engine.temporary().close(); print({heavy} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_the_extension_keeps_its_sqlite_and_openssl_to_itself():
    """A host may well load its own."""
    library = ctypes.CDLL(aura._native.__file__)
    names = ["PyInit__native", "sqlite3_open_v2", "sqlite3_key", "sqlcipher_version", "EVP_MAC_fetch", "RAND_bytes"]
    assert [name for name in names if hasattr(library, name)] == ["PyInit__native"]
