//! No candidate that was taken in is lost, shown twice, or shown after it was withdrawn.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::cards::Cards;
use super::erasure::Erased;
use super::traces::Traces;
use crate::moves::{Move, Step, list, text};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Known {
    Proposed,
    /// Unless it had ended already.
    Withdrawn,
    Shown,
    /// Its card was not delivered.
    Lost,
    /// A reply said that it had expired or failed.
    Ended,
}

/// By agent and id, joined with a slash.
#[derive(Default)]
pub struct Candidates {
    known: BTreeMap<String, Known>,
    /// The card that each was shown on.
    cards: BTreeMap<String, String>,
    /// The agents' that were shown and then erased. They still count once.
    buried: BTreeSet<String>,
}

impl Candidates {
    pub fn follow(&mut self, step: &Step, cards: &Cards, decisions: &[Value], tally: &mut Tally) {
        for turn in step.what.turns() {
            let agent = text(&turn["agent"]);
            list(&turn["changes"]["withdrawn"]).iter().for_each(|id| self.withdraw(agent, text(id)));
            list(&turn["candidates"]).iter().for_each(|candidate| self.propose(agent, &candidate["id"]));
        }
        match &step.what {
            Move::Offer(offer) if offer["id"].is_null() && step.value()["repeat_of"].is_string() => {}
            Move::Offer(_) => {
                let id = &step.value()["candidate_id"];
                tally.note_if(self.known.get(&format!("host/{}", text(id))) == Some(&Known::Ended), Effect::IdRevived);
                self.propose("host", id);
            }
            Move::Ingest(batch) => {
                for proposal in list(&batch["proposals"]) {
                    self.propose("host", &proposal[1]["id"]);
                    tally.note(Effect::ProposalIngested);
                }
            }
            Move::Withdraw(id) => {
                tally.note_if(step.value() == true, Effect::Withdrawn);
                self.withdraw("host", id);
            }
            _ => {}
        }
        for event in step.events("card") {
            let agent = text(&cards.0[text(&event["card_id"])].row["agent"]);
            list(&event["candidate_ids"]).iter().for_each(|id| self.show(agent, text(id), &event["card_id"]));
        }
        for trace in decisions.iter().filter(|trace| !trace["joined"].is_null()) {
            let rows = list(&trace["candidates"]).iter().filter(|row| row["status"] == "chosen");
            rows.for_each(|row| self.show(text(&row["agent"]), text(&row["id"]), &trace["joined"]));
        }
        for (name, _) in self.cards.extract_if(.., |_, card| cards.0[card].row["delivery"] == "failed") {
            self.known.insert(name, Known::Lost);
        }
        if let Move::Offer(_) = step.what {
            self.check_decision(step.value(), tally);
        }
    }

    pub fn forget(&mut self, erased: &Erased, step: &Step) {
        for (name, known) in self.known.extract_if(.., |name, _| erased.names.contains(name)) {
            if known == Known::Shown && matches!(step.what, Move::Erase(_)) && !name.starts_with("host/") {
                self.buried.insert(name);
            }
        }
        self.cards.retain(|name, _| !erased.names.contains(name));
    }

    pub fn review(&self, tables: &Tables, traces: &Traces) {
        let rows = tables.values("SELECT agent || '/' || id, standing_json FROM candidates", []);
        for (name, known) in &self.known {
            let standing = rows.get(name).unwrap_or_else(|| panic!("{name} was lost"));
            let allowed: &[&str] = match known {
                Known::Lost if standing["reason"] == "delivery_failed" => &["failed"],
                Known::Lost => &[],
                _ if standing["reason"] == "delivery_failed" => &[],
                Known::Proposed if !standing["resolved_at"].is_null() => &["withdrawn", "expired", "failed"],
                // It was resolved as it waited, and its topic has since come back on the card that told of it.
                Known::Proposed if standing["state"] == "withdrawn" && standing["episode"]["told"].is_object() => {
                    &["withdrawn"]
                }
                Known::Proposed => &["held", "scheduled", "expired", "failed", "repeat"],
                Known::Withdrawn => &["withdrawn", "expired", "failed", "repeat"],
                Known::Shown => &["shown"],
                Known::Ended => &["expired", "failed"],
            };
            assert!(allowed.contains(&text(&standing["state"])), "{name} was {known:?}, and is stored as {standing}");
            assert!(
                standing["trace"].as_str().is_none_or(|id| traces.was_written(id)),
                "the trace of {name} is missing"
            );
        }
    }

    fn check_decision(&mut self, decision: &Value, tally: &mut Tally) {
        let name = format!("host/{}", text(&decision["candidate_id"]));
        let (state, has_card) = (text(&decision["state"]), !decision["card"].is_null());
        tally.note_if(state == "repeat", Effect::OfferRepeated);
        if decision["repeat_of"].is_string() {
            return assert_eq!(state, if has_card { "shown" } else { "repeat" }, "{name} does not say that it repeats");
        }
        let known = self.known.get_mut(&name).expect("the offer was noted");
        match (state, *known) {
            ("held" | "scheduled", Known::Proposed) | ("shown", Known::Shown) => {
                assert!(decision["trace_id"].is_string(), "{name} is {state} without a trace");
            }
            ("expired" | "failed", Known::Proposed | Known::Ended) => *known = Known::Ended,
            _ => panic!("{name} was {known:?}, and the reply says {state}"),
        }
        tally.note_if(has_card, Effect::OfferShown);
        tally.note_if(state == "held", Effect::OfferHeld);
    }

    fn propose(&mut self, agent: &str, id: &Value) {
        if let Some(id) = id.as_str().filter(|id| !self.buried.contains(&format!("{agent}/{id}"))) {
            let known = self.known.entry(format!("{agent}/{id}")).or_insert(Known::Proposed);
            if *known == Known::Withdrawn || (matches!(known, Known::Ended | Known::Lost) && agent == "host") {
                *known = Known::Proposed;
            }
        }
    }

    fn show(&mut self, agent: &str, id: &str, card: &Value) {
        self.cards.insert(format!("{agent}/{id}"), text(card).into());
        let before = self.known.insert(format!("{agent}/{id}"), Known::Shown);
        // Retention takes the note of one that was erased a year on.
        let was_buried = self.buried.remove(&format!("{agent}/{id}"));
        // The engine names a candidate that has no id, and only an offer's reply tells that name.
        let is_fresh = before.map_or(id.starts_with("cn_") || was_buried, |known| known == Known::Proposed);
        assert!(is_fresh, "{agent}/{id} was shown, though it was {before:?}");
    }

    fn withdraw(&mut self, agent: &str, id: &str) {
        if let Some(known @ Known::Proposed) = self.known.get_mut(&format!("{agent}/{id}")) {
            *known = Known::Withdrawn;
        }
    }
}
