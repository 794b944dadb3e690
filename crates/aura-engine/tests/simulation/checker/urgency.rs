//! Only what may be urgent passes the budget, within the day's allowance, and nothing holds it while that lasts.

use std::collections::BTreeMap;

use serde_json::Value;

use super::cards::Card;
use super::memory::Memory;
use crate::inputs::URGENT_KINDS;
use crate::moves::{list, text};
use crate::tally::{Effect, Tally};

/// The extra cards that this day has used, each with the source whose share it came from.
#[derive(Default)]
pub struct Allowance(BTreeMap<String, Option<String>>);

impl Allowance {
    pub fn give_back(&mut self, card: &str) {
        self.0.remove(card);
    }

    /// `can_pay` says whether the budget had a token for a card that takes one.
    pub fn follow_card(&mut self, card: &Card, trace: &Value, can_pay: bool, memory: &Memory, tally: &mut Tally) {
        let id = text(&card.row["id"]);
        let is_lead = |row: &&Value| row["agent"] == card.row["agent"] && row["id"] == card.row["candidate_ids"][0];
        let lead = list(&trace["candidates"]).iter().find(is_lead).expect("a card's trace lists its candidate");
        let can_pay = can_pay && !card.is_safety();
        let is_urgent = claims_urgency(lead, memory) && (can_pay || self.has_room(lead, memory));
        assert_eq!(card.is_urgent(), is_urgent, "{id} is wrong about being urgent");
        assert_eq!(card.is_extra(), is_urgent && !can_pay, "{id} is wrong about being extra");
        assert!(!is_urgent || trace["urgent"] == true, "the trace of {id} does not say that it is urgent");
        if card.is_extra() {
            self.0.insert(id.into(), share(lead).map(str::to_owned));
        }
        tally.note_if(card.is_extra(), Effect::ExtraCardTaken);
        tally.note_if(is_urgent && can_pay, Effect::UrgentCardPaid);
        tally
            .note_if(lead["priority"] == "urgent" && lead["agent"] == "stranger" && !is_urgent, Effect::UrgencyRefused);
    }

    /// For the state before the trace's own cards were paid for.
    pub fn check_losers(&self, trace: &Value, can_pay: bool, memory: &Memory, tally: &mut Tally) {
        let is_gated =
            |row: &&Value| !["expired", "user_rule", "not_due", "night"].contains(&text(&row["reason_code"]));
        let blocked = list(&trace["candidates"]).iter().filter(|row| row["status"] == "blocked").filter(is_gated);
        for row in blocked.filter(|row| claims_urgency(row, memory)) {
            let is_free = row["agent"] == "wellness" && row["kind"] != "NEWS";
            assert!((is_free || !can_pay) && !self.has_room(row, memory), "{row} is urgent, and was held");
            let is_used_up = self.0.len() as i64 >= memory.setting("urgent_per_day", 6);
            tally.note(if is_used_up { Effect::AllowanceUsedUp } else { Effect::SourceShareUsedUp });
        }
    }

    fn has_room(&self, row: &Value, memory: &Memory) -> bool {
        let per_day = memory.setting("urgent_per_day", 6) as usize;
        let taken_by = |name| self.0.values().filter(|own| own.as_deref() == Some(name)).count();
        self.0.len() < per_day && share(row).is_none_or(|name| taken_by(name) < (per_day / 2).max(1))
    }
}

pub fn claims_urgency(row: &Value, memory: &Memory) -> bool {
    let right = memory.chosen(&format!("urgent.{}", name(row))).and_then(Value::as_bool);
    let by_priority = row["priority"] == "urgent" && right.unwrap_or(row["agent"] != "stranger");
    let by_kind = memory.chosen("urgent_kinds").is_some() && URGENT_KINDS.contains(&text(&row["kind"]));
    (by_priority || by_kind)
        && right != Some(false)
        && row["surface"] != "SILENT"
        && memory.setting("urgent_per_day", 6) > 0
}

fn name(row: &Value) -> &str {
    text(if row["agent"] == "host" && !row["source"].is_null() { &row["source"] } else { &row["agent"] })
}

fn share(row: &Value) -> Option<&str> {
    (row["agent"] == "stranger" || !row["source"].is_null()).then(|| name(row))
}
