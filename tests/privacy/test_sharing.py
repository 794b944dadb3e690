"""The three export profiles."""

import json
import re
import unicodedata
from pathlib import Path
from typing import get_args

import jsonschema
import pytest

import aura
from aura._api.contract import Sensitivity
from privacy.markers import SHARING, candidate, fields_in, live, mark
from support import KEY, T0, ZONE, at, idea

FRIEND, CLINICIAN = SHARING
SCHEMA = json.loads((Path(__file__).parents[2] / "schemas" / "trace.v1.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA, format_checker=jsonschema.Draft202012Validator.FORMAT_CHECKER)
READINGS = {"sleep_min": 312, "rmssd_ms": 28.4, "typing_entropy": 4.91, "app_switches_per_min": 14}
HEALTH = (*READINGS, "load")
MONEY = {"spent", "usual_spent", "times_usual", "debits", "balance", "hits_zero", "days_left", "currency"}
PHONES = [
    *("+91 98765 43210", "+91-98765-43210", "098765 43210", "9876543210", "tel:+919876543210", "98765_43210"),
    *("(415) 555-0123", "415.555.0123", "555-0123", "+1 415 555 0123 x7", "0044.20.7946.0958", "+44 (0)20 7946 0958"),
    *("06 39 98 12 34", "030/23125 678", "919876543210@s.whatsapp.net", "n9876543210", "9 8 7 6 5 4 3 2 1 0"),
    *("९८७६५ ४३२१०", "٩٨٧٦٥٤٣٢١٠", "\uff19\uff18\uff17\uff16\uff15\uff14\uff13", "\u202a+91\xa098765\u201143210\u202c"),
    *(9876543210, 919876543210.0, 5550123),
]


def leaves(value):
    """Every key and plain value."""
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in (key, *leaves(item))]
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]


def facts_of(traces):
    return [facts for trace in traces for facts in (*trace["signals"], trace["trigger"]["value"])]


def loads(traces):
    found = {facts["load"] for facts in facts_of(traces) if "load" in facts}
    assert found
    return found


def figures_in_prose(traces):
    prose = [
        text for trace in traces for text in (trace["rationale"], *(c.get("title", "") for c in trace["candidates"]))
    ]
    return {float(figure) for figure in re.findall(r"\d+(?:\.\d+)?", " ".join(prose).replace(",", ""))}


def test_a_raw_export_has_what_a_trace_keeps_and_no_message(life):
    found = fields_in(life.exports["raw"])
    assert found >= {"notification.channel", "calendar.title", "calendar.location", "offer.title", "offer.fact name"}
    assert {field for field in found if field.startswith(("email.", "sms.", "notification.", "custom."))} <= {
        *("notification.app", "notification.channel", "sms.merchant")
    }


@pytest.mark.parametrize("profile", SHARING)
def test_of_all_the_text_given_only_kinds_are_shared(life, profile):
    assert fields_in(life.exports[profile]) == {"offer.kind", "held.kind", "scheduled.kind", "candidate.kind"}
    assert "1234" not in leaves(life.exports[profile])
    assert "1234" in leaves(life.exports["raw"])  # the account


@pytest.mark.parametrize("profile", [*SHARING, "raw"])
def test_every_trace_is_exported_and_valid(life, profile):
    assert [error.message for trace in life.exports[profile] for error in VALIDATOR.iter_errors(trace)] == []
    assert [trace["trace_id"] for trace in life.exports[profile]] == [t["trace_id"] for t in life.exports["raw"]]


def test_a_friend_gets_no_reading_and_a_rounded_balance(life):
    raw, shared = life.exports["raw"], life.exports[FRIEND]
    assert [name for facts in facts_of(shared) for name in facts if name.startswith(HEALTH)] == []
    assert [facts["balance"] for facts in facts_of(raw) if "balance" in facts] == [47128]
    assert [facts["balance"] for facts in facts_of(shared) if "balance" in facts] == [47000]
    secrets = {312, 28.4, 4.91, max(loads(raw)), 47128}
    assert secrets <= set(leaves(raw))
    assert secrets.isdisjoint({*leaves(shared), *figures_in_prose(shared)})


def test_a_clinician_gets_the_readings_and_no_money(life):
    raw, shared = life.exports["raw"], life.exports[CLINICIAN]
    assert READINGS.items() <= {pair for facts in facts_of(shared) for pair in facts.items()}
    assert loads(shared) == loads(raw)
    assert {name for facts in facts_of(raw) for name in facts} >= MONEY
    assert [name for facts in facts_of(shared) for name in facts if name.startswith(tuple(MONEY))] == []
    assert figures_in_prose(raw) >= {37000, 47128}
    assert {37000, 47128, 47000, "INR"}.isdisjoint({*leaves(shared), *figures_in_prose(shared)})
    assert "₹" not in json.dumps(shared, ensure_ascii=False)


@pytest.mark.parametrize(("profile", "own"), [(FRIEND, "signals.rmssd_ms"), (CLINICIAN, "signals.spent")])
def test_redactions_name_fields_and_never_values(life, profile, own):
    names = {name for trace in life.exports[profile] for name in trace["redactions"]}
    assert names >= {own, "rationale", "candidates.title", "signals.channel", "signals.location", "signals.balance"}
    keys = re.findall(r'"([a-z0-9_]+)": ', json.dumps(life.exports["raw"]))
    assert {part for name in names for part in name.split(".")} <= {"*", *keys}
    assert fields_in(names) == set()


class Plugin:
    """Proposes what it is given. It declares one fact of each sensitivity, named after it."""

    def __init__(self, *candidates, name="plugin"):
        sensitive = {name: name for name in get_args(Sensitivity)}
        self.manifest = aura.Manifest(name=name, kinds=tuple(c.kind for c in candidates), sensitive=sensitive)
        self.propose = lambda ctx: candidates

    def observe(self, signals, ctx):
        pass


def exports_of(plugin, *offers):
    with aura.Engine.temporary(tz=ZONE, agents=[plugin], simulated=True) as engine:
        assert engine.tick(now=T0)
        assert all(engine.offer(offer, now=T0).card for offer in offers)
        exports = {profile: list(engine.export(profile, now=T0)) for profile in (*SHARING, "raw")}
    assert all(VALIDATOR.is_valid(trace) for traces in exports.values() for trace in traces)
    return exports


def test_a_plugins_text_is_not_shared_whatever_it_declares():
    facts = {name: mark(f"plugin.{name}") for name in (*get_args(Sensitivity), "undeclared")}
    exports = exports_of(Plugin(candidate("plugin", lambda field: f"The {mark(field)}", facts=facts)))
    assert fields_in(exports["raw"]) >= fields_in(facts) | {"plugin.trigger source", "plugin.trigger name"}
    assert fields_in([exports[profile] for profile in SHARING]) == {"plugin.kind"}


@pytest.mark.parametrize(
    ("balance", "rounded"), [(249, 0), (251, 500), (47749.99, 47500), ("47750.01", 48000), (-1300, -1500), (500, 500)]
)
def test_a_balance_and_its_usual_range_are_rounded_to_the_nearest_500(balance, rounded):
    exports = exports_of(Plugin(idea(facts={"balance": aura.Fact(balance, (1234, 5678))})))
    assert [float(figure) for figure in exports[FRIEND][0]["signals"][0].values()] == [rounded, 1000, 5500]
    assert exports[CLINICIAN][0]["signals"] == [{}]


def digits(value):
    text = str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
    return "".join(str(unicodedata.digit(letter)) for letter in text if letter.isdigit())


def holding(phone, traces):
    return [leaf for leaf in leaves(traces) if digits(phone)[-7:] in digits(leaf)]


@pytest.mark.parametrize("phone", PHONES, ids=ascii)
def test_a_phone_number_in_a_candidate_is_never_shared(phone):
    # Bare digits that an agent declares to be an amount are an amount.
    is_amount = re.fullmatch(r"[0-9.]+", str(phone)) and str(phone).count(".") < 2
    names = {*get_args(Sensitivity), "undeclared"} - ({"money", "balance"} if is_amount else set())
    facts = {**dict.fromkeys(names, phone), str(phone): 1, f"calls_{digits(phone)}": 1}
    facts["usual"] = aura.Fact(1, (0, float(digits(phone))))
    kind = "CALL_" + "_".join(map(digits, re.findall(r"\d+", str(phone))))
    fields = {"kind": kind, "facts": facts, "trigger": aura.Trigger(str(phone), {"from": phone}), "surface": "SILENT"}
    offer = candidate("phone", lambda field: str(phone), **fields)
    exports = exports_of(Plugin(offer, name=f"n{digits(phone)}"), offer)
    assert len(holding(phone, exports["raw"])) > 20
    assert holding(phone, [exports[profile] for profile in SHARING]) == []


def test_a_phone_number_in_a_signal_is_never_shared(home):
    planted = {}

    def spell(field):
        return planted.setdefault(field, str(PHONES[len(planted) % len(PHONES)]))

    with aura.Engine.open(home, key=KEY, tz=ZONE, simulated=True) as engine:
        live(engine, spell)
        exports = {profile: list(engine.export(profile, now=at(days=3))) for profile in (*SHARING, "raw")}
    assert all(holding(planted[field], exports["raw"]) for field in ("notification.channel", "calendar.title"))
    assert [leaf for phone in PHONES for profile in SHARING for leaf in holding(phone, exports[profile])] == []
