import importlib
import sys

import pytest

from aura._agents import turns
from aura._agents.workers import agent, process
from plugin_support import lay_out


@pytest.fixture(autouse=True)
def limit(monkeypatch):
    """No deadline can pass on a busy machine, until a test that waits for one sets it."""
    monkeypatch.setattr(process, "START_LIMIT_S", 600)
    monkeypatch.setattr(turns, "WORK_LIMIT_S", 600)

    def limit(seconds=600):
        monkeypatch.setattr(turns, "PROPOSE_LIMIT_S", seconds)
        monkeypatch.setattr(agent, "_FIRST_SIGNAL_S", seconds)
        monkeypatch.setattr(agent, "_REPLAY_PROPOSE_S", seconds)

    limit()
    return limit


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on the path. What a test imports from its own files is forgotten afterwards."""
    (site := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(site)
    yield site
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if hasattr(module, "__dict__") else "").startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def install(site):
    def install(name, source):
        lay_out(site, name, source)
        importlib.invalidate_caches()
        importlib.metadata.MetadataPathFinder().invalidate_caches()

    return install
