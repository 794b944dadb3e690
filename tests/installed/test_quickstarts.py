"""A stranger follows each quickstart word for word, with the wheel that AURA_WHEEL names in place of the clone."""

import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

from docs_support import reader_of
from programs import Phone, program
from server_support import eventually

WHEEL = os.environ.get("AURA_WHEEL")
pytestmark = pytest.mark.skipif(not WHEEL, reason="needs AURA_WHEEL, which .ci/run builds")


@pytest.fixture
def stranger(tmp_path, monkeypatch):
    """A reader who has Python, and neither Aura nor a key for it."""
    monkeypatch.delenv("AURA_KEY")
    others = [folder for folder in os.environ["PATH"].split(os.pathsep) if not Path(folder, "aura").exists()]
    path = os.pathsep.join([str(Path(sys.executable).resolve().parent), *others])
    swaps = {"pip install .": f"pip install {WHEEL}", "pip install '.[": f"pip install '{WHEEL}["}
    return lambda page: reader_of(page, tmp_path, swaps, {"PATH": path})


@pytest.mark.parametrize("page", ["docs/quickstart/embed.md", "docs/quickstart/agent.md"])
def test_a_developer_gets_what_the_page_shows(page, stranger):
    with stranger(page) as reader:
        reader.follow(page)


def test_the_phone_rings_for_the_storm_and_the_leak(stranger):
    program("curl")
    with stranger(page := "docs/quickstart/phone.md") as reader:
        reader.follow(page)
        with closing(Phone(reader.real("https://ntfy.sh/aura-3f9c0e51b7a24d68c1e0a9b2"))) as phone:
            phone.wait_for(title="Water under the sink")
            test, *cards = eventually(lambda: phone.rings)
            assert [card["title"] for card in cards] == ["Light A is offline", "Water under the sink"], test
