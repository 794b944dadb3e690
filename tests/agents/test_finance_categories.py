"""Categories, and the person's corrections."""

import pytest

import aura
from aura_agents.finance.agent import FinanceAgent
from support import KEY, ZONE, at, query


@pytest.fixture
def engine():
    with aura.Engine.temporary(tz=ZONE, agents=["finance"]) as engine:
        yield engine


def pay(engine, minutes, shop):
    text = f"Rs {100 + minutes} debited from A/c XX1234 to {shop} on 07-05-26"
    engine.ingest(aura.Sms(ts=at(minutes), sender="AD-MYBANK", text=text), now=at(minutes))


def call(engine, tool, **arguments):
    return engine.call(f"finance.{tool}", arguments, now=at(60))


def test_names(engine):
    wanted = {
        "UBER EATS": "food",
        "UBER INDIA": "transport",
        "swiggyupi@axb": "food",
        "PAPERKITEBOOKS": "shopping",
        "Amazon Prime": "entertainment",
        "Apollo Tyres": "transport",
        "APPLE.COM/BILL": "entertainment",
        "Tata 1mg": "health",
        "LOTUS HOSPITALITY": "other",
        "Solar Martian": "other",
        "CHAITANYA R": "other",
        "asha@airtel": "other",
        "": "other",
    }
    assert {name: call(engine, "categorize", merchant=name)["category"] for name in wanted} == wanted


def test_a_name_is_categorised_without_a_store():
    assert FinanceAgent().categorize("UBER EATS") == {"category": "food"}


def test_an_alerts_own_words_give_a_category(engine):
    texts = ["Rs 500 withdrawn at ATM from A/c XX1234", "SMS charges of Rs 18 debited from A/c XX1234"]
    texts.append("Fees of Rs 900 paid from A/c XX1234 to HILLVIEW SCHOOL")
    engine.ingest([aura.Sms(ts=at(), sender="", text=text) for text in texts], now=at())
    assert call(engine, "anomaly_flag")[0]["categories"] == {"cash": 1, "fees": 1, "education": 1}


def test_a_correction_changes_past_and_future_payments(engine):
    pay(engine, 0, "MEHTO AND SONS")
    pay(engine, 1, "MEHTO MOTORS")
    changed = call(engine, "correct_category", merchant="Mehto & Sons", category="Groceries")
    assert changed == {"category": "groceries", "changed": 1}
    pay(engine, 2, "MEHTO SONS PVT LTD PUNE")
    assert call(engine, "anomaly_flag")[0]["categories"] == {"groceries": 2, "other": 1}


def test_the_longest_name_and_the_latest_word_win(engine):
    for merchant, category in (("Amazon Fresh", "groceries"), ("Amazon", "bills"), ("amazon", "education")):
        call(engine, "correct_category", merchant=merchant, category=category)
    found = [call(engine, "categorize", merchant=name)["category"] for name in ("AMAZON FRESH 04", "amazon@apl")]
    assert found == ["groceries", "education"]


def test_one_qr_code_is_not_another(engine):
    call(engine, "correct_category", merchant="paytmqr28100@paytm", category="food")
    found = [call(engine, "categorize", merchant=f"paytmqr{n}@paytm")["category"] for n in (28100, 28101)]
    assert found == ["food", "other"]


def test_what_the_person_calls_a_transfer_is_not_spending(engine):
    pay(engine, 0, "ASHA K")
    call(engine, "correct_category", merchant="Asha K", category="own transfers")
    assert call(engine, "anomaly_flag")[0]["spent"] == "0.00"


def test_corrections_outlive_working_state(home):
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["finance"]) as engine:
        pay(engine, 0, "MEHTO SONS PUNE")
        call(engine, "correct_category", merchant="Mehto", category="health")
    query(home, "DELETE FROM agent_state")
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["finance"]) as engine:
        assert call(engine, "categorize", merchant="MEHTO 2") == {"category": "health"}


@pytest.mark.parametrize(
    ("merchant", "category", "named"), [("Fern", "grocery", "groceries"), (" ", "food", "merchant")]
)
def test_a_bad_correction_is_explained(engine, merchant, category, named):
    with pytest.raises(aura.InputError, match=named):
        call(engine, "correct_category", merchant=merchant, category=category)
