"""Kept examples and training's state, through the API and the pages."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

import training_support
from server_support import eventually


@pytest.fixture
def server(serve, plugin):
    return serve(env=plugin(Path(training_support.__file__).read_text()))


def test_edit_keeps_a_message_only_if_asked_and_it_is_listed_and_erased(server):
    text, client = "Pie <b>now</b>?", server.client
    message = {"type": "notification", "app": "chat", "id": "1", "sender": "Asha", "text": text}
    server.post("/api/events", message | {"ts": datetime.now(UTC).isoformat()})
    [card] = eventually(lambda: [card for card in server.get("/api/cards") if card["agent"] == "taste"])
    assert 'maxlength="1000">Pie &lt;b&gt;now&lt;/b&gt;?</textarea>' in client.get(f"/?open={card['id']}").text
    form = {"do": "edit", "id": card["id"], "note": "Not now", "example": text, "label": "not liked"}
    assert (client.post("/", data=form).status_code, server.get("/api/examples")) == (200, [])
    assert client.post("/", data=form | {"keep": "on", "label": ""}).status_code == 400
    assert client.post("/", data=form | {"keep": "on", "note": ""}).status_code == 200
    second = server.post("/api/examples", {"text": "Soup", "labels": {"liked": True}, "agent": "taste"})
    first, _ = server.get("/api/examples")
    assert (first["text"], first["labels"]) == (text, {"liked": False})
    assert [own["kept"] for own in server.get("/api/training") if own["agent"] == "taste"] == [2]

    assert "Pie" not in client.get("/energy").text
    assert "Pie &lt;b&gt;" in client.get("/energy?examples").text
    assert "Pie" not in client.post("/energy?examples", data={"do": "erase-example", "example": first["id"]}).text
    assert [client.delete(f"/api/examples/{second['id']}").status_code for _ in range(2)] == [200, 404]
    assert server.post("/api/training/stop") == {"stopped": False}
    assert server.post("/api/training/rollback", {"agent": "taste"}) == {"erased": 0}
