//! A candidate joins a card only as one of its storm, or as its source's next alarm.

use std::collections::BTreeMap;

use serde_json::Value;

use super::cards::Cards;
use super::memory::Memory;
use super::urgency::claims_urgency;
use crate::moves::{MINUTE_MS, Step, list, number, text};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

const STORM_MS: i64 = 30 * MINUTE_MS;

/// For each card whose first candidate has a group: that group, and the latest time at which it took a member.
#[derive(Default)]
pub struct Storms(BTreeMap<String, (Value, i64)>);

impl Storms {
    pub fn follow(
        &mut self,
        step: &Step,
        tables: &Tables,
        cards: &Cards,
        decisions: &[Value],
        memory: &Memory,
        tally: &mut Tally,
    ) {
        let group_of = |agent: &Value, id: &Value| {
            let sql = "SELECT id, payload_json FROM candidates WHERE agent = ? AND id = ?";
            tables.values(sql, [text(agent), text(id)]).into_values().next().unwrap_or_default()["group"].take()
        };
        for id in step.events("card").map(|event| text(&event["card_id"])) {
            let card = &cards.0[id].row;
            self.0.insert(id.into(), (group_of(&card["agent"], &card["candidate_ids"][0]), step.now));
        }
        for trace in decisions {
            let Some(id) = trace["joined"].as_str() else { continue };
            let (card, (group, last_at)) = (&cards.0[id], self.0.get_mut(id).expect("it was shown"));
            for row in list(&trace["candidates"]).iter().filter(|row| row["status"] == "chosen") {
                assert_eq!(row["agent"], card.row["agent"], "{row} joined another's card");
                assert!(row["action"].is_null() && card.row["action"].is_null(), "{row} shares a card with an action");
                let is_of_group = !group.is_null() && group_of(&row["agent"], &row["id"]) == *group;
                let is_of_storm = is_of_group && step.now - *last_at <= STORM_MS;
                let is_next_alarm = claims_urgency(row, memory)
                    && card.is_urgent()
                    && row["source"] == card.row["source"]
                    && (0..=MINUTE_MS).contains(&(step.now - number(&card.row["at"])));
                assert!(is_of_storm || is_next_alarm, "{row} had no reason to join {id}");
                if is_of_group {
                    *last_at = step.now.max(*last_at);
                }
                tally.note(if is_of_storm { Effect::StormJoined } else { Effect::UrgentCardJoined });
            }
        }
    }
}
