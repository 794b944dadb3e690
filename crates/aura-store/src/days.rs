//! Each day's figures for the report. They hold no content, and outlive the decisions that they count.

use std::collections::BTreeMap;

use aura_core::{Budget, Card, Date, Moment, Zone};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Tx, from_json, to_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    // These have no name.
    TokensLeft,
    Ceiling,
    /// By reason.
    Silences,
    // The rest are by agent, and the last four count only cards that interrupted.
    Proposed,
    Shadowed,
    Cards,
    Urgent,
    Useful,
    Dismissed,
}

#[derive(Debug, Default)]
pub struct DayCounts(pub BTreeMap<Date, BTreeMap<(Topic, String), u32>>);

impl DayCounts {
    pub(crate) fn add_card(&mut self, card: &Card, zone: &Zone) {
        if let Some((_, dismissed)) = card.reception().filter(|_| card.interrupts()) {
            for (topic, applies) in [
                (Topic::Cards, true),
                (Topic::Urgent, card.is_urgent()),
                (Topic::Useful, card.was_useful()),
                (Topic::Dismissed, dismissed),
            ] {
                self.add(zone.date(card.at), topic, &card.agent, applies.into());
            }
        }
    }

    pub(crate) fn add_at(&mut self, ts_ms: i64, topic: Topic, name: &str, zone: &Zone) {
        if let Ok(at) = Moment::from_ms(ts_ms) {
            self.add(zone.date(at), topic, name, 1);
        }
    }

    fn add(&mut self, date: Date, topic: Topic, name: &str, count: u32) {
        *self.0.entry(date).or_default().entry((topic, name.to_owned())).or_default() += count;
    }
}

/// A trace's reason for silence, or null if it made a card.
macro_rules! silence_reason {
    () => {
        "iif(json_valid(payload_json) AND payload_json ->> 'chosen' IS 'do_nothing', payload_json ->> 'reason_code', NULL)"
    };
}

/// Whether a candidate would have interrupted, but for shadow mode.
macro_rules! is_shadowed {
    () => {
        "standing_json ->> 'state' = 'shadowed' AND payload_json ->> 'surface' != 'SILENT'"
    };
}

/// Whether a candidate is a proposal of its own: neither a repeat nor the engine's digest.
macro_rules! is_proposal {
    () => {
        "standing_json ->> 'state' != 'repeat' AND payload_json ->> 'kind' != 'HELD_DIGEST'"
    };
}
pub(crate) use {is_proposal, is_shadowed, silence_reason};

impl Tx<'_> {
    pub fn day_counts(&self, zone: &Zone) -> Result<DayCounts> {
        let mut counts = DayCounts::default();
        self.each("SELECT date, json_quote(topic), name, count FROM day_counts", [], |row| {
            let date = row.get::<_, String>(0)?.parse().map_err(|_| Error::Damaged)?;
            counts.add(date, from_json(row, 1)?, &row.get::<_, String>(2)?, row.get(3)?);
            Ok(())
        })?;
        self.each("SELECT payload_json FROM cards", [], |row| {
            from_json(row, 0).map(|card| counts.add_card(&card, zone))
        })?;
        let silences = concat!("SELECT ts, ", silence_reason!(), " AS reason FROM traces WHERE reason IS NOT NULL");
        let proposed = concat!("SELECT ts, agent FROM candidates WHERE ", is_proposal!());
        let shadowed = concat!("SELECT ts, agent FROM candidates WHERE ", is_shadowed!());
        for (topic, sql) in [(Topic::Silences, silences), (Topic::Proposed, proposed), (Topic::Shadowed, shadowed)] {
            self.each(sql, [], |row| {
                counts.add_at(row.get(0)?, topic, &row.get::<_, String>(1)?, zone);
                Ok(())
            })?;
        }
        Ok(counts)
    }

    pub(crate) fn end_day(&self, budget: Budget) -> Result<()> {
        for (topic, count) in [(Topic::TokensLeft, budget.tokens), (Topic::Ceiling, budget.ceiling)] {
            self.run(
                "REPLACE INTO day_counts VALUES (?, ?, '', ?)",
                (budget.as_of.to_string(), to_name(topic), count),
            )?;
        }
        Ok(())
    }

    /// Adds the figures of decisions that are being erased.
    pub(crate) fn keep_counts(&self, counts: DayCounts) -> Result<()> {
        for (date, figures) in counts.0 {
            for ((topic, name), count) in figures.into_iter().filter(|(_, count)| *count > 0) {
                let sql = "INSERT INTO day_counts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET count = count + ?4";
                self.run(sql, (date.to_string(), to_name(topic), name, count))?;
            }
        }
        Ok(())
    }
}
