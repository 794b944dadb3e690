//! Erases decisions (traces, cards, candidates and actions), and keeps the daily counters that outlive them.

use std::collections::BTreeMap;

use aura_core::memory::{Address, NodeType};
use aura_core::{Card, DO_NOTHING, HOST, Moment, Standing, TraceId, Zone};
use serde::Serialize;

use crate::days::{is_proposal, is_shadowed, silence_reason};
use crate::{DayCounts, Op, Result, Topic, Tx, from_json};

/// Decisions picked out for erasing.
#[derive(Debug, Default)]
pub struct History {
    pub(crate) traces: Vec<TraceId>,
    pub cards: Vec<Card>,
    /// Serial, agent and id.
    pub candidates: Vec<(i64, String, String)>,
}

#[derive(Debug, Serialize)]
pub struct Counter {
    date: String,
    kind: String,
    count: u32,
    accept_rate: f64,
    dismiss_rate: f64,
}

/// By date and kind: how many, how many accepted, and how many dismissed.
#[derive(Default)]
struct Tallies(BTreeMap<(String, String), [u32; 3]>);

impl Tallies {
    fn add(&mut self, date: String, kind: &str, counts: [u32; 3]) {
        let total = self.0.entry((date, kind.to_owned())).or_default();
        total.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }

    fn add_card(&mut self, card: &Card, zone: &Zone) {
        if let Some((accepted, dismissed)) = card.reception() {
            for kind in &card.kinds {
                self.add(zone.date(card.at).to_string(), kind, [1, accepted.into(), dismissed.into()]);
            }
        }
    }

    fn add_silence(&mut self, ts_ms: i64, zone: &Zone) {
        if let Ok(at) = Moment::from_ms(ts_ms) {
            self.add(zone.date(at).to_string(), DO_NOTHING, [1, 0, 0]);
        }
    }
}

impl Tx<'_> {
    pub fn counters(&self, zone: &Zone) -> Result<Vec<Counter>> {
        let mut tallies = Tallies::default();
        self.each("SELECT date, kind, count, accepted, dismissed FROM counters", [], |row| {
            tallies.add(row.get(0)?, &row.get::<_, String>(1)?, [row.get(2)?, row.get(3)?, row.get(4)?]);
            Ok(())
        })?;
        self.each("SELECT payload_json FROM cards", [], |row| {
            from_json(row, 0).map(|card| tallies.add_card(&card, zone))
        })?;
        self.each(concat!("SELECT ts FROM traces WHERE ", silence_reason!(), " IS NOT NULL"), [], |row| {
            tallies.add_silence(row.get(0)?, zone);
            Ok(())
        })?;
        let counter = |((date, kind), [count, accepted, dismissed]): (_, [u32; 3])| {
            let rate = |part| f64::from(part) / f64::from(count.max(1));
            Counter { date, kind, count, accept_rate: rate(accepted), dismiss_rate: rate(dismissed) }
        };
        Ok(tallies.0.into_iter().map(counter).collect())
    }

    /// Those older than `cutoff` that the engine is done with.
    pub(crate) fn history_before(&self, cutoff: Moment) -> Result<History> {
        let before = [cutoff.ms()];
        let mut history = History {
            traces: self.all("SELECT serial FROM traces WHERE ts < ?", before, |row| Ok(TraceId(row.get(0)?)))?,
            cards: self
                .all("SELECT payload_json FROM cards WHERE ts < ? AND NOT open", before, |row| from_json(row, 0))?,
            candidates: Vec::new(),
        };
        let is_kept = |trace: TraceId| {
            self.one("SELECT 1 FROM traces WHERE serial = ? AND ts >= ?", [trace.0, cutoff.ms()], |_| Ok(()))
        };
        self.each(
            "SELECT serial, agent, id, standing_json FROM candidates WHERE ts < ? AND NOT waiting",
            before,
            |row| {
                let Standing { trace, .. } = from_json(row, 3)?;
                if trace.map(is_kept).transpose()?.flatten().is_none() {
                    history.candidates.push((row.get(0)?, row.get(1)?, row.get(2)?));
                }
                Ok(())
            },
        )?;
        Ok(history)
    }

    /// Returns how many traces, and how many rows in all, were erased.
    pub fn erase_history(&self, history: &History, zone: &Zone, now: Moment) -> Result<(usize, usize)> {
        let (mut tallies, mut counts, mut traces) = (Tallies::default(), DayCounts::default(), 0);
        for trace in &history.traces {
            let id = &trace.to_string();
            let sql = concat!("DELETE FROM traces WHERE serial = ? RETURNING ts, ", silence_reason!());
            let erased = self.one(sql, [trace.0], |row| Ok((row.get(0)?, row.get::<_, Option<String>>(1)?)))?;
            // A card may name a trace that is in quarantine, or gone already.
            traces += usize::from(erased.is_some());
            if let Some((ts_ms, Some(reason))) = erased {
                tallies.add_silence(ts_ms, zone);
                counts.add_at(ts_ms, Topic::Silences, &reason, zone);
            }
            // The salt goes with the row, so the digest in the log no longer says anything.
            self.run("REPLACE INTO erased_traces VALUES (?, ?)", (id, self.audit(Op::TraceErase, id, None, now)?))?;
            self.run("DELETE FROM user_correction WHERE trace_id = ?", [id])?;
            self.run("DELETE FROM quarantine WHERE trace_id = ?", [id])?;
            self.delete_node(HOST, &Address { node_type: NodeType::Trace, key: id.clone() })?;
        }
        for card in &history.cards {
            tallies.add_card(card, zone);
            counts.add_card(card, zone);
            self.run("DELETE FROM cards WHERE serial = ?", [card.id.0])?;
            self.run("DELETE FROM actions WHERE card = ?", [card.id.0])?;
            self.delete_node(HOST, &Address { node_type: NodeType::Action, key: card.id.to_string() })?;
        }
        for (serial, agent, _) in &history.candidates {
            let sql = concat!(
                "DELETE FROM candidates WHERE serial = ? RETURNING ts, ",
                is_proposal!(),
                ",",
                is_shadowed!(),
                ", payload_json ->> 'source'"
            );
            let erased = self.one(sql, [serial], |row| {
                Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get::<_, Option<String>>(3)?))
            })?;
            if let Some((ts_ms, true, was_shadowed, source)) = erased {
                counts.add_arrival(ts_ms, Topic::Proposed, agent, source.as_deref(), zone);
                if was_shadowed {
                    counts.add_at(ts_ms, Topic::Shadowed, agent, zone);
                }
            }
        }
        self.keep_counts(counts)?;
        for ((date, kind), [count, accepted, dismissed]) in tallies.0 {
            let sql = "INSERT INTO counters VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT
                       DO UPDATE SET count = count + ?3, accepted = accepted + ?4, dismissed = dismissed + ?5";
            self.run(sql, (date, kind, count, accepted, dismissed))?;
        }
        Ok((traces, traces + history.cards.len() + history.candidates.len()))
    }
}
