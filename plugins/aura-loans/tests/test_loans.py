"""These need the plugin to be installed, since they name its agent."""

from importlib.resources import files

import pytest

import aura
from aura import testing


@pytest.mark.parametrize("in_process", [True, False], ids=["in process", "in a worker"])
def test_a_renewed_book_comes_up_again_and_a_returned_one_never(in_process):
    replayed = testing.replay(files("aura_loans") / "scenarios" / "two-books.jsonl", ["loans"], in_process=in_process)
    assert [(f"{card.ts:%d %b %H:%M}", card.title) for card in replayed.cards] == [
        ("21 May 18:00", "Middlemarch is due on Saturday. Renew it?"),
        ("11 Jun 18:00", "Middlemarch is due on Saturday. Renew it?"),
    ]


def test_a_held_card_is_withdrawn_when_the_book_is_returned():
    clock = testing.Clock("2026-05-07T22:30")
    with testing.engine(["loans"], clock, settings={"quiet_hours": "22:00-07:00"}) as engine:
        engine.ingest(aura.Custom(ts=clock.now, name="borrowed", data={"title": "Emma", "due": "2026-05-08"}))
        assert (engine.tick(), engine.call("loans.due", {"by": "2026-05-08"})) == ([], {"Emma": "2026-05-08"})
        engine.ingest(aura.Custom(ts=clock.advance(hours=9), name="returned", data={"title": "Emma"}))
        assert (engine.tick(), engine.decision("Emma 2026-05-08").state) == ([], "withdrawn")
