"""Fitting and measuring NEEDS_YOU, on made-up inboxes."""

import gzip
import json

import msgspec
import pytest
from click.testing import CliRunner

from aura_agents.comms.needs.evidence import BIAS, PHRASES
from aura_agents.comms.needs.model import shipped_weights
from comms_support import DAY, NAMES, mail, replayed, reply
from evaluation.lives import __main__ as evaluation
from evaluation.lives import later, scoring, train
from evaluation.lives.people import Life
from evaluation.lives.scoring import Tally
from support import ZONE, at

QUESTION, NEWS = "Could you send the figures?", "The figures are on the drive."


def life(name, answered_text, days=20):
    """A question and a piece of news come each day, from strangers, and the person answers one of them."""
    events, answers = [], {}
    for day in range(days):
        for minutes, text in ((day * DAY, QUESTION), (day * DAY + 120, NEWS)):
            events.append(received := mail(minutes, text, f"client{minutes}@firm.example"))
            if text == answered_text:
                events.append(reply(received, minutes + 30))
                answers[received.id] = at(minutes + 30)
    return Life(ZONE, NAMES, msgspec.json.decode(msgspec.json.encode(events)), answers, name)


def test_a_fit_follows_what_people_answer():
    asked, told = (train.fit(train.examples_of(life("a", text))) for text in (QUESTION, NEWS))
    assert asked["mail"]["question"] > train.PRIORS["mail"]["question"] > told["mail"]["question"]
    assert asked["group"] == train.PRIORS["group"]


def test_the_shipped_weights_are_those_that_training_fits_and_each_has_its_words():
    assert {medium: set(own) for medium, own in shipped_weights().items()} == {
        medium: set(own) for medium, own in train.PRIORS.items()
    }
    assert {name for own in shipped_weights().values() for name in own} == {BIAS, *PHRASES}


def test_a_card_is_right_only_if_its_message_is_answered_after_it():
    cards = replayed([mail(minutes, sender=f"client{minutes}@firm.example") for minutes in (0, DAY, 2 * DAY)]).cards
    answers = {"mail 0": at(5), f"mail {DAY}": at(DAY), "other": at(), "another": at(), "a third": at()}
    tally = scoring.score(Life(ZONE, NAMES, [{}, {"outgoing": True}], answers), cards)
    assert tally == Tally(cards=3, right=1, answered=5, urgent=0, received=1)
    assert (tally.f1, tally.precision, tally.recall) == pytest.approx((0.25, 1 / 3, 0.2))


def test_each_person_is_scored_with_weights_fitted_to_the_others(monkeypatch):
    lives, used = [life("a", QUESTION, 5), life("b", NEWS, 5)], {}
    monkeypatch.setattr(scoring, "replayed", lambda life, weights, encoder: used.update({life.name: weights}) or [])
    list(evaluation.measured("mail", lives))
    assert used == {"a": train.fit(train.examples_of(lives[1])), "b": train.fit(train.examples_of(lives[0]))}


def test_a_replay_uses_the_weights_that_it_is_given():
    person = life("a", QUESTION, 2)
    assert scoring.score(person, scoring.replayed(person, train.PRIORS)).right == 2
    assert scoring.replayed(person, {**train.PRIORS, "mail": {BIAS: -9}}) == []


@pytest.mark.parametrize(("text", "code", "verdict"), [(QUESTION, 0, "met"), (None, 1, "missed")])
def test_the_command_prints_the_figures_beside_the_baselines(tmp_path, text, code, verdict):
    (tmp_path / "mail").mkdir()
    for name in "ab":
        fields = json.loads(msgspec.json.encode(life(name, text, 4)))
        (tmp_path / "mail" / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(fields).encode()))
    done = CliRunner(env={"COLUMNS": "140"}).invoke(evaluation.main, [str(tmp_path), "mail"])
    assert done.exit_code == code
    assert all(words in done.stdout for words in ("fitted without the person", "Logistic regression", verdict))
    assert "has no .json.gz files" in CliRunner().invoke(evaluation.main, [str(tmp_path), "chat"]).stderr


def test_only_the_later_weeks_are_scored():
    days, is_promoted = later.scored(life("a", QUESTION, 5), train.PRIORS, "plain")
    assert (days, is_promoted) == ([Tally(cards=1, right=1, answered=1, urgent=0, received=2)] * 2, False)


def test_a_gain_on_one_day_may_be_chance_and_one_on_half_the_days_is_not():
    wrong, right = Tally(1, 0, 1, 0, 1), Tally(1, 1, 1, 0, 1)
    assert scoring.gain_interval([wrong, right] * 20, [wrong, right] * 20) == (0, 0)
    least, most = scoring.gain_interval([wrong] * 40, [right] + [wrong] * 39)
    assert least == 0 < most
    assert scoring.gain_interval([wrong] * 40, [right, wrong] * 20) == pytest.approx((0.35, 0.65), abs=0.03)
