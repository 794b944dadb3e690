//! What a screen shows now. The work is bounded by what is asked for, and not by what the store holds.

use std::cmp::Reverse;

use aura_core::{Card, CardId, CardRecord, DAY_MS, Entry, HeldView, Moment};
use aura_store::Op;
use serde::Serialize;

use crate::call::moment;
use crate::{Engine, Now, Result};

/// A card that has not expired is listed for this long before today.
const LONGEST_STAY_MS: i64 = 7 * DAY_MS;

#[derive(Debug, Serialize)]
pub struct Current {
    cards: Vec<CardRecord>,
    silent: Vec<CardRecord>,
    scheduled: Vec<CardRecord>,
    /// Those of `cards` and `silent` that are still in the outbox.
    unacknowledged: Vec<CardId>,
    held: Vec<HeldView>,
    held_count: usize,
}

impl Engine {
    /// What came since `since_ms` or is still good: the latest `limit` cards of each sort, and the best that are held.
    pub fn current(&mut self, since_ms: i64, limit: u32, most_held: u32, now: Now) -> Result<Current> {
        let (since, at) = (Moment::from_ms(since_ms)?, moment(now)?);
        self.audit_read(Op::Read, "current", now)?;
        let reply = self.read_with_private(|arbiter, tx, zone, private| {
            let shown = |is_silent| tx.latest_cards(is_silent, since_ms - LONGEST_STAY_MS, since, at, limit);
            let (cards, silent) = (shown(false)?, shown(true)?);
            let mut scheduled: Vec<&Card> = arbiter.open_cards().filter(|card| card.is_scheduled()).collect();
            scheduled.sort_by_key(|card| card.at);

            let is_current = |entry: &&Entry| entry.arrived_at >= since || !arbiter.has_expired(entry, at);
            let waiting = arbiter.waiting().filter(|entry| entry.standing.reason.is_some()).filter(is_current);
            let mut held: Vec<&Entry> = waiting.collect();
            let (ended, ended_count) = tx.best_unseen(since, most_held)?;
            let held_count = held.len() + ended_count;
            held.extend(&ended);
            let rank = arbiter.held_rank(at);
            held.sort_by_cached_key(|entry| Reverse((rank(entry), entry.serial)));
            held.truncate(most_held as usize);

            let record = |card: &Card| card.record(zone, private);
            Ok(Current {
                unacknowledged: cards
                    .iter()
                    .chain(&silent)
                    .filter(|own| own.is_in_outbox())
                    .map(|own| own.id)
                    .collect(),
                cards: cards.iter().filter_map(record).collect(),
                silent: silent.iter().filter_map(record).collect(),
                scheduled: scheduled.into_iter().take(limit as usize).filter_map(record).collect(),
                held: held.into_iter().map(|entry| arbiter.held_view(entry, private, at)).collect(),
                held_count,
            })
        })?;
        Ok(reply.value)
    }
}
