from evaluation.pacing.people import recorded
from evaluation.pacing.policies import by_aura, by_threshold
from evaluation.pacing.scoring import score


def test_aura_chooses_better_than_a_threshold_for_a_simulated_person():
    [quiet] = [person for person in recorded() if person.name == "quiet"]
    share, vital = score(quiet, by_aura(quiet, {"daily_cap": 3}).shown)
    assert share >= 0.83 > score(quiet, by_threshold(quiet, 0.75))[0]
    assert vital >= 0.8
