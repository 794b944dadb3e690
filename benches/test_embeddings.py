"""The stored embeddings against all-MiniLM-L6-v2's ONNX copy. It runs only with the `reference` extra."""

import re
from datetime import timedelta
from pathlib import Path

import pytest

pytest.importorskip("onnxruntime", reason="needs the `reference` extra")

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

import aura
from aura._models import download
from support import KEY, query
from workloads import START

SENTENCES = re.split(r"(?<=[.?!])\s+", Path(__file__).with_name("fixed_text.txt").read_text().strip())
TITLES = [*SENTENCES, "Dentist", "Café à 8 h 🎂", "किराया ₹12,000", "PR #4412: FIX the build"]
COPY = "Xenova/all-MiniLM-L6-v2"


def embedded_by_aura(home):
    """Pairs of a stored title and its vector."""
    folder = download.download(download.find("minilm").repo, show_progress=False)
    when = {"ts": START, "start": START + timedelta(days=1), "end": START + timedelta(days=2)}
    with aura.Engine.open(home, key=KEY, tz="UTC", agents=["calendar"]) as engine:
        engine.configure("model.embeddings", str(folder), now=START)
        engine.ingest([aura.CalendarEvent(id=title, title=title, **when) for title in TITLES], now=START)
        engine.memory.search("anything", now=START)
        titles = {node.id: node.data.get("title") for node in engine.memory.nodes(now=START)}
    rows = query(home, "SELECT node, hex(vector) FROM embeddings")
    return [(titles[node], np.frombuffer(bytes.fromhex(vector), "<f4")) for node, vector in rows]


def test_embeddings(tmp_path, show):
    session = InferenceSession(hf_hub_download(COPY, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(COPY, "tokenizer.json")).compile()

    def cosine(text, own):
        padded = tokenizer.encode(text)
        ids = np.array([padded.ids[: sum(padded.attention_mask)]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        theirs = session.run(["last_hidden_state"], inputs)[0][0].mean(axis=0)
        return own @ theirs / np.linalg.norm(theirs)

    cosines = [cosine(*pair) for pair in embedded_by_aura(tmp_path / "home")]
    show(f"least cosine of {len(cosines)} texts = {min(cosines):.6f} (at least 0.99)")
    assert (len(cosines), min(cosines) >= 0.99) == (len(TITLES), True)
