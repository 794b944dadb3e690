//! A card is shown once and handed over once, and keeps every answer that was acknowledged.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::erasure::Erased;
use super::memory::Memory;
use crate::inputs::PRIVATE;
use crate::moves::{Move, SECOND_MS, Step, list, number, text};
use crate::tables::{Tables, from_json};
use crate::tally::{Effect, Tally};

const SAFETY_FAMILIES: [&str; 3] = ["MUTE_", "BREATHE_", "NAP_"];
const TRUSTED_KINDS: [&str; 2] = ["SURFACE_ANOMALY", "PROJECT_BALANCE"];

#[derive(Default)]
pub struct Card {
    /// As it is stored.
    pub row: Value,
    serial: String,
    stored_text: String,
    pub is_erased: bool,
    // The rest come from replies and events.
    pub is_confirmed: bool,
    is_shown: bool,
    is_handed_over: bool,
    is_listed: bool,
    is_acknowledged: bool,
    is_undelivered: bool,
    /// It was resolved before the host had fetched it.
    is_taken_back: bool,
    was_over: bool,
    /// None unless it waits for consent.
    answer_by: Option<i64>,
    taps: Vec<&'static str>,
}

impl Card {
    pub fn costs_a_token(&self) -> bool {
        self.row["surface"] != "SILENT" && !self.is_safety() && !self.is_extra()
    }

    pub fn is_urgent(&self) -> bool {
        self.row["is_urgent"] == true
    }

    pub fn is_extra(&self) -> bool {
        self.row["urgent"] == true
    }

    pub fn acts_unasked(&self) -> bool {
        !self.row["action"].is_null() && self.row["agent"] == "finance" && TRUSTED_KINDS.contains(&self.kind())
    }

    pub fn is_safety(&self) -> bool {
        self.row["agent"] == "wellness" && SAFETY_FAMILIES.iter().any(|family| self.kind().starts_with(family))
    }

    pub fn kind(&self) -> &str {
        text(&self.row["kinds"][0])
    }

    pub fn was_dismissed(&self) -> bool {
        self.taps.contains(&"dismiss")
    }

    pub fn never_reached_the_person(&self) -> bool {
        self.is_undelivered || self.is_taken_back
    }

    /// Whether it is in the outbox, and the host has neither been given it nor answered for it.
    fn is_unseen(&self) -> bool {
        let is_known = self.is_handed_over || self.is_listed || self.is_acknowledged || !self.taps.is_empty();
        self.is_shown && !self.is_undelivered && !self.was_over && !is_known
    }

    fn is_pending(&self, now: i64) -> bool {
        let is_live =
            now <= number(&self.row["expires_at"]) && self.row["answer_by"].as_i64().is_none_or(|by| now < by);
        !self.is_erased && is_live && (self.row["delivery"] == "new" || self.row["delivery"] == "returned")
    }
}

/// The ids of the cards that one step changed.
#[derive(Default)]
pub struct Changes {
    pub made: Vec<String>,
    /// Called off, not delivered, or resolved before any host had it.
    pub given_up: Vec<String>,
    pub found_useful: Option<String>,
}

#[derive(Default)]
pub struct Cards(pub BTreeMap<String, Card>);

impl Cards {
    pub fn follow(
        &mut self,
        step: &Step,
        tables: &Tables,
        memory: &Memory,
        erased: &Erased,
        tally: &mut Tally,
    ) -> Changes {
        let mut changes = self.read(step, tables, erased, tally);
        for event in step.events("card") {
            let id = text(&event["card_id"]);
            let card = self.get(id);
            assert!(!card.is_shown, "{id} was shown twice");
            card.is_shown = true;
            let asks = !card.row["action"].is_null() && !card.acts_unasked();
            assert_eq!(event["confirm_required"], asks, "{id} is wrong about consent");
            card.answer_by = asks.then(|| step.now + memory.setting("confirm_timeout_s", 60) * SECOND_MS);
            tally.note_if(asks, Effect::ConsentCardShown);
            tally.note_if(text(&event["title"]).contains(PRIVATE), Effect::PrivateTextShown);
            tally.note_if(card.is_safety(), Effect::SafetyCardShown);
            tally.note_if(event["surface"] == "SILENT", Effect::SilentCardShown);
            tally.note_if(list(&event["kinds"]).len() > 1, Effect::CombinedCardShown);
            tally.note_if(!changes.made.iter().any(|made| made == id), Effect::ScheduledCardShown);
        }
        for event in step.events("card_over") {
            let id = text(&event["card_id"]);
            let card = self.get(id);
            assert!(card.is_shown, "{id} is over, and was never shown");
            if !card.is_erased && card.is_unseen() && list(&card.row["candidate_ids"]).len() == 1 {
                card.is_taken_back = true;
                changes.given_up.push(id.into());
                tally.note(Effect::UnseenCardResolved);
            }
            (card.was_over, card.answer_by) = (true, None);
            tally.note(Effect::CardOver);
        }
        for view in step.handed_over() {
            let card = self.get(text(&view["id"]));
            assert!(card.is_shown && !card.is_handed_over, "{} was handed over twice, or unannounced", view["id"]);
            card.is_handed_over = true;
        }
        for event in step.events("action").filter(|event| event["outcome"] == "timed_out") {
            self.get(text(&event["card_id"])).answer_by = None;
        }
        match &step.what {
            Move::Tap(id, _) | Move::Ack(id) | Move::DeliveryFailed(id) if self.get(id).is_erased => {
                panic!("{id} was erased, and the engine still knows it")
            }
            Move::Pending => self.check_outbox(step, tally),
            Move::Tap(id, tap) => {
                let counts = self.tap(id, tap, step, tally);
                changes.found_useful = (counts && *tap == "useful" && !self.get(id).is_taken_back).then(|| id.clone());
            }
            Move::Ack(id) => {
                tally.note_if(self.get(id).row["delivery"] == "acknowledged", Effect::Acknowledged);
                self.get(id).is_acknowledged = true;
            }
            Move::DeliveryFailed(id) if self.get(id).taps.is_empty() => {
                tally.note(Effect::DeliveryFailed);
                self.get(id).is_undelivered = true;
            }
            _ => {}
        }
        self.0.iter().filter(|(_, card)| !card.is_erased).for_each(|(id, card)| check_row(id, card, step));
        changes
    }

    fn read(&mut self, step: &Step, tables: &Tables, erased: &Erased, tally: &mut Tally) -> Changes {
        let mut changes = Changes::default();
        let mut rows = tables.texts("SELECT CAST(serial AS TEXT), payload_json FROM cards", []);
        for (id, card) in self.0.iter_mut().filter(|(_, card)| !card.is_erased) {
            let was_waiting = card.row["delivery"] == "scheduled";
            let is_given_up = match rows.remove(&card.serial) {
                Some(stored_text) if stored_text == card.stored_text => false,
                Some(stored_text) => {
                    let had_failed = card.row["delivery"] == "failed";
                    (card.row, card.stored_text) = (from_json(&stored_text), stored_text);
                    card.row["delivery"] == "failed" && !had_failed && !card.is_taken_back
                }
                None => {
                    assert!(erased.names.contains(id), "{id} was lost");
                    card.is_erased = true;
                    // Retention takes only what the timers have closed.
                    was_waiting || card.is_unseen() && !matches!(step.what, Move::Erase(_))
                }
            };
            if is_given_up {
                changes.given_up.push(id.clone());
                tally.note_if(card.is_unseen() && step.what.turns_the_day(), Effect::UnseenCardTakenBack);
                card.is_undelivered |= card.is_unseen();
            }
        }
        for (serial, stored_text) in rows {
            let row = from_json(&stored_text);
            let id = text(&row["id"]).to_owned();
            let twin = self.0.insert(id.clone(), Card { row, serial, stored_text, ..Card::default() });
            assert!(twin.is_none(), "{id} came back after it was erased");
            changes.made.push(id);
        }
        changes
    }

    fn check_outbox(&mut self, step: &Step, tally: &mut Tally) {
        let mut expected = Vec::new();
        for (id, card) in self.0.iter_mut().filter(|(_, card)| card.is_pending(step.now)) {
            expected.push(id);
            card.is_listed = true;
        }
        let listed: Vec<&str> = list(step.value()).iter().map(|card| text(&card["id"])).collect();
        assert_eq!(listed, expected, "the engine's outbox is not the store's");
        tally.note_if(!listed.is_empty(), Effect::OutboxListed);
    }

    /// Says whether the tap counts.
    fn tap(&mut self, id: &str, tap: &'static str, step: &Step, tally: &mut Tally) -> bool {
        let card = self.get(id);
        let counts = !card.taps.contains(&tap) && !card.is_undelivered;
        assert_eq!(step.events("tap").count(), usize::from(counts), "a tap on {id} must count once");
        tally.note_if(card.taps.contains(&tap), Effect::TapRepeated);
        if counts {
            card.taps.push(tap);
        }
        if counts && tap != "useful" {
            let answer_by = card.answer_by.take();
            let consents = tap == "confirm" && answer_by.is_some_and(|by| step.now < by);
            card.is_confirmed |= consents;
            tally.note_if(consents, Effect::Confirmed);
            tally.note_if(tap == "confirm" && step.value()["outcome"] == "timed_out", Effect::ConfirmRefused);
            tally.note_if(tap == "dismiss" && step.value()["outcome"] == "dismissed", Effect::Dismissed);
        }
        assert_eq!(step.value()["outcome"], card.row["outcome"], "the reply about {id} is not what was stored");
        counts
    }

    fn get(&mut self, id: &str) -> &mut Card {
        self.0.get_mut(id).unwrap_or_else(|| panic!("{id} was announced and is not stored"))
    }
}

fn check_row(id: &str, card: &Card, step: &Step) {
    let allowed: &[&str] = match card {
        Card { is_shown: false, .. } => &["scheduled", "failed"],
        Card { is_undelivered: true, .. } => &["failed"],
        Card { taps, .. } if !taps.is_empty() => &["acknowledged"],
        Card { was_over: true, .. } => &["acknowledged", "lapsed", "returned"],
        Card { is_acknowledged: true, .. } => &["acknowledged", "lapsed"],
        Card { is_handed_over: true, .. } => &["returned", "lapsed"],
        Card { is_listed: false, .. } if !matches!(step.what, Move::Tick(_)) => &["new"],
        // A tick hands over whatever has not expired.
        _ if matches!(step.what, Move::Tick(_)) => &["lapsed"],
        _ => &["new", "lapsed"],
    };
    let (delivery, outcome) = (text(&card.row["delivery"]), text(&card.row["outcome"]));
    assert!(allowed.contains(&delivery), "{id} is stored as {delivery}, and should be one of {allowed:?}");
    assert_eq!(card.row["taps"], json!(card.taps), "{id} lost or gained a tap");
    assert!(outcome == "failed" || card.is_confirmed == (outcome == "confirmed"), "{id} should not be {outcome}");
}
