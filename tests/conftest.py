import os
import sqlite3
from types import SimpleNamespace

import pytest
from hypothesis import settings

import aura
from model_support import downloaded
from support import KEY, ZONE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test may reach a tracing service, whatever the shell has set.
os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING_V2="false", LANGCHAIN_TRACING_V2="false")

_FULL_TIER_FIXTURES = {"browser", "serve", "shared", "smol_source", "minilm"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _FULL_TIER_FIXTURES.intersection(item.fixturenames):
            item.add_marker("full")


@pytest.fixture(autouse=True)
def private_machine(monkeypatch, tmp_path_factory):
    """No test may touch the keyring, desktop, keys or store of whoever runs it."""
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    monkeypatch.setenv("AURA_KEY", KEY.hex())


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def engine(home):
    """An engine with no agents, in `home`."""
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=[]) as opened:
        yield opened


@pytest.fixture(scope="session")
def minilm():
    """all-MiniLM-L6-v2's folder."""
    return downloaded("minilm")


@pytest.fixture
def spills(tmp_path, monkeypatch):
    """The folder of the importer's temporary databases, which here have names and get every row at once."""
    folder = tmp_path / "spills"
    folder.mkdir()

    def connect(_, **options):
        database = sqlite3.connect(folder / str(len([*folder.iterdir()])), isolation_level=None, **options)
        database.execute("PRAGMA synchronous = OFF")
        return database

    monkeypatch.setattr("aura._importer.spool.sqlite3", SimpleNamespace(**vars(sqlite3) | {"connect": connect}))
    return folder
