"""The docs' examples that need a server."""

import shlex
from urllib.parse import urlsplit

from docs_support import examples
from server_support import eventually


def test_the_request_makes_a_card(server):
    (curl,) = (example for example in examples("docs/http.md", "sh") if "/api/offer" in example)
    words = shlex.split(curl.replace("\\\n", "").replace("$AURA_TOKEN", server.token))
    _, _, header, url, _, body = words
    answer = server.connect().post(urlsplit(url).path, content=body, headers=[header.split(": ")])
    assert answer.json()["card"]["title"] == "main is red"


def test_the_surface_rings_and_acknowledges(serve, plugin):
    server = serve("--surface", "bell", env=plugin(examples("docs/extending.md", "python")[-1]))
    assert server.offer()
    eventually(lambda: server.get("/api/cards") == [])
    assert server.process.stdout.readline() == b"\a\n"
