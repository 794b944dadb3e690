//! Each day's figures for the report. They hold no content, and outlive the decisions that they count.

use std::collections::{BTreeMap, BTreeSet};

use aura_core::{Budget, Card, Date, HOST, Moment, Zone};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Tx, from_json, to_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    // These have no name.
    TokensLeft,
    Ceiling,
    /// The mail, chat messages and SMS that came.
    Messages,
    /// The host's offers that `Proposed` leaves out, since they were folded into another.
    Repeats,
    // These two are by the keyed hash of a source of the host's, so that its name goes with its last candidate.
    SourceArrivals,
    SourceCards,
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

/// Until they are stored, the figures of a source are under its name.
#[derive(Debug, Default)]
pub struct DayCounts(pub BTreeMap<Date, BTreeMap<(Topic, String), u32>>);

impl Topic {
    fn is_by_source(self) -> bool {
        matches!(self, Self::SourceArrivals | Self::SourceCards)
    }
}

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
            if let Some(source) = card.source().filter(|_| card.agent == HOST) {
                self.add(zone.date(card.at), Topic::SourceCards, source, 1);
            }
        }
    }

    /// Counts a candidate, or with `Repeats` an offer, and also under its source.
    pub fn add_arrival(&mut self, ts_ms: i64, topic: Topic, agent: &str, source: Option<&str>, zone: &Zone) {
        self.add_at(ts_ms, topic, agent, zone);
        if let Some(source) = source.filter(|_| agent == HOST) {
            self.add_at(ts_ms, Topic::SourceArrivals, source, zone);
        }
    }

    pub fn add_at(&mut self, ts_ms: i64, topic: Topic, name: &str, zone: &Zone) {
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
        let (mut counts, mut sources) = (DayCounts::default(), BTreeSet::new());
        let sql = concat!(
            "SELECT ts, agent, payload_json ->> 'source', ",
            is_shadowed!(),
            " FROM candidates WHERE ",
            is_proposal!()
        );
        self.each(sql, [], |row| {
            let (ts_ms, agent, source) = (row.get(0)?, row.get::<_, String>(1)?, row.get::<_, Option<String>>(2)?);
            counts.add_arrival(ts_ms, Topic::Proposed, &agent, source.as_deref(), zone);
            if row.get(3)? {
                counts.add_at(ts_ms, Topic::Shadowed, &agent, zone);
            }
            sources.extend(source);
            Ok(())
        })?;
        sources.extend(self.all("SELECT name FROM senders WHERE token_hash IS NOT NULL", [], |row| Ok(row.get(0)?))?);
        let names: BTreeMap<String, String> =
            sources.into_iter().map(|name| (self.store.sender_hash(&name), name)).collect();
        self.each("SELECT date, json_quote(topic), name, count FROM day_counts", [], |row| {
            let date = row.get::<_, String>(0)?.parse().map_err(|_| Error::Damaged)?;
            let (topic, stored): (Topic, String) = (from_json(row, 1)?, row.get(2)?);
            if let Some(name) = if topic.is_by_source() { names.get(&stored) } else { Some(&stored) } {
                counts.add(date, topic, name, row.get(3)?);
            }
            Ok(())
        })?;
        self.each("SELECT payload_json FROM cards", [], |row| {
            from_json(row, 0).map(|card| counts.add_card(&card, zone))
        })?;
        let silences = concat!("SELECT ts, ", silence_reason!(), " AS reason FROM traces WHERE reason IS NOT NULL");
        self.each(silences, [], |row| {
            counts.add_at(row.get(0)?, Topic::Silences, &row.get::<_, String>(1)?, zone);
            Ok(())
        })?;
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

    /// Adds the figures of what has no row, or is about to lose it.
    pub fn keep_counts(&self, counts: DayCounts) -> Result<()> {
        for (date, figures) in counts.0 {
            for ((topic, name), count) in figures.into_iter().filter(|(_, count)| *count > 0) {
                let name = if topic.is_by_source() { self.store.sender_hash(&name) } else { name };
                let sql = "INSERT INTO day_counts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET count = count + ?4";
                self.run(sql, (date.to_string(), to_name(topic), name, count))?;
            }
        }
        Ok(())
    }
}
