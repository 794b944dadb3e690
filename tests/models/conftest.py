"""Real models, downloaded and converted once into AURA_TEST_MODELS, or else the user's cache folder."""

import hashlib
import os
from pathlib import Path

import platformdirs
import pytest

from aura._agents import turns
from aura._models import download
from model_support import downloaded

# Read now, since each test gets a HOME of its own.
CACHE = Path(os.environ.get("AURA_TEST_MODELS") or platformdirs.user_cache_path("aura-tests"))
CONVERTER = Path(__file__).parents[2] / "crates" / "aura-infer" / "src" / "convert"


@pytest.fixture
def patient(monkeypatch):
    """Gives a live engine's agents time enough for a busy machine."""
    monkeypatch.setattr(turns, "PROPOSE_LIMIT_S", 30.0)


@pytest.fixture(scope="session")
def smol_source():
    """SmolLM2-135M-Instruct as Hugging Face has it: a folder of safetensors."""
    return downloaded("smollm2-135m")


@pytest.fixture(scope="session")
def smol(smol_source):
    """SmolLM2-135M-Instruct as a Q8_0 GGUF. It is shared, so copy it before changing it."""
    sources = b"".join(path.read_bytes() for path in sorted(CONVERTER.glob("*.rs")))
    name = f"smol-{hashlib.sha256(sources).hexdigest()[:8]}"
    path = CACHE / f"{name}-Q8_0.gguf"
    return path if path.exists() else download.install(smol_source, name, "Q8_0", CACHE, lambda done, total: None)
