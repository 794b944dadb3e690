"""Searching and exporting a page at a time give what one read gives."""

import json

import pytest

import aura
from aura._client import client
from aura._engine import memory
from aura._engine.search import best_first
from support import at, flow, opened, ops, replay

NOW = at(days=1)


@pytest.fixture
def full(home, monkeypatch):
    """A store with something in most of an export's lists, read in the smallest pages."""
    monkeypatch.setattr(memory, "_PIECE_BYTES", 1)
    monkeypatch.setattr(client, "_NODES_PER_PAGE", 2)
    with opened(home, agents=None, simulated=True) as engine:
        replay(flow("morning-brief"), engine=engine)
        engine.correct(engine.traces()[0]["trace_id"], 'a "note" that ends in [', now=NOW)
        with engine.session(now=NOW):
            pass
        yield engine


def test_the_pieces_of_an_export_join_to_the_whole_and_are_one_audited_read(full, home):
    whole, reads = full.memory.export(now=NOW), ops(home).count("memory_read")
    pieces = list(full.memory.iter_export(now=NOW))
    assert json.loads(b"".join(pieces)) == whole
    assert all(whole[name] for name in ("nodes", "edges", "traces", "corrections", "day_counts", "agent_state"))
    assert len(pieces) > len(whole["nodes"]) + len(whole["edges"])
    assert ops(home).count("memory_read") == reads + 1


def test_an_erasure_does_not_wait_for_a_slow_export_which_then_leaves_it_out(full):
    pieces = full.memory.iter_export(now=NOW)
    first = next(pieces)
    full.memory.delete(type="HealthSnapshot", now=NOW)
    assert "HealthSnapshot" not in {node["type"] for node in json.loads(first + b"".join(pieces))["nodes"]}


@pytest.mark.parametrize("selection", [{}, {"type": "Conversation"}, {"since": at(hours=-9), "until": at(hours=-1)}])
def test_nodes_a_page_at_a_time_are_the_same_nodes(full, selection):
    nodes = full.memory.nodes(**selection, now=NOW)
    assert list(full.memory.iter_nodes(**selection, now=NOW)) == nodes
    assert len(nodes) > 2


def test_bad_input_is_refused_before_the_first_page(full):
    with pytest.raises(aura.InputError):
        full.memory.iter_search(" ")
    with pytest.raises(aura.InputError):
        full.memory.iter_nodes(type="Nothing")


def test_matches_come_before_what_is_only_near_and_nothing_comes_from_outside_the_selection():
    def read(ids):
        return (aura.StoredNode(id=id, agent="a", type="Event", key="", ts=NOW, data={"odd": id % 2}) for id in ids)

    found = best_first([6, 5, 4, 3, 2, 1], [2, 9, 1, 4], read, lambda data: data["odd"])
    assert [node.id for node in found] == [1, 5, 3, 2, 4]
