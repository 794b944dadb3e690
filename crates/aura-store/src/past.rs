//! Past candidates and cards: for the day's plan, for rehearsals, and for explaining silence.

use aura_core::rehearsal::Past;
use aura_core::{Arrival, Card, Entry, Moment, TraceId};

use crate::days::is_proposal;
use crate::working_set::{read_entry, select_entries};
use crate::{Error, Result, Tx, from_json};

// These two are spelt as in their indexes, or SQLite would not use those.
macro_rules! is_silent {
    () => {
        "(payload_json ->> 'surface' = 'SILENT')"
    };
}

macro_rules! ended_unseen_since {
    () => {
        "NOT waiting AND standing_json ->> 'state' NOT IN ('shown', 'repeat') AND ts >= ?"
    };
}

impl Tx<'_> {
    pub fn arrivals(&self, since: Moment) -> Result<Vec<Arrival>> {
        let sql = concat!(
            "SELECT agent, payload_json ->> 'kind', ts, payload_json ->> 'value', payload_json -> 'surface',
                          coalesce(payload_json -> 'priority', 'null'), payload_json ->> 'source',
                          coalesce(payload_json -> 'tags', '[]'), coalesce(standing_json -> '$.reading.matches', '[]')
                   FROM candidates WHERE ts >= ? AND ",
            is_proposal!(),
            " ORDER BY serial"
        );
        self.all(sql, [since.ms()], |row| {
            Ok(Arrival {
                agent: row.get(0)?,
                kind: row.get(1)?,
                at: Moment::from_ms(row.get(2)?).map_err(|_| Error::Damaged)?,
                value: row.get(3)?,
                surface: from_json(row, 4)?,
                priority: from_json(row, 5)?,
                source: row.get(6)?,
                tags: from_json(row, 7)?,
                matches: from_json(row, 8)?,
            })
        })
    }

    pub fn past(&self) -> Result<Past> {
        Ok(Past {
            entries: self.all(select_entries!("ORDER BY ts, serial"), [], read_entry)?,
            cards: self.cards_since(i64::MIN)?,
            lessons: self.lessons()?,
        })
    }

    pub fn cards_since(&self, since_ms: i64) -> Result<Vec<Card>> {
        let sql = concat!(
            "SELECT payload_json FROM cards WHERE serial IN (SELECT serial FROM cards WHERE ",
            is_silent!(),
            " IN (0, 1) AND ts >= ?) ORDER BY serial"
        );
        self.all(sql, [since_ms], |row| from_json(row, 0))
    }

    /// The latest shown cards of one sort, newest first: those from `since` on, and earlier ones that are good `now`.
    pub fn latest_cards(
        &self,
        is_silent: bool,
        earliest_ms: i64,
        since: Moment,
        now: Moment,
        limit: u32,
    ) -> Result<Vec<Card>> {
        let sql = concat!(
            "SELECT payload_json FROM cards WHERE ",
            is_silent!(),
            " = ? AND ts >= ? AND (ts >= ? OR payload_json ->> 'expires_at' >= ?)
             AND payload_json ->> 'shown_on' IS NOT NULL ORDER BY ts DESC, serial DESC LIMIT ?"
        );
        self.all(sql, (is_silent, earliest_ms, since.ms(), now.ms(), limit), |row| from_json(row, 0))
    }

    /// The cards whose delivery failed, or that were called off.
    pub fn lost_cards(&self, since_ms: i64) -> Result<Vec<Card>> {
        let sql = "SELECT payload_json FROM cards WHERE payload_json ->> 'delivery' = 'failed' AND ts >= ?";
        self.all(sql, [since_ms], |row| from_json(row, 0))
    }

    /// The `limit` candidates of the highest stated value among those that ended unseen, and how many did in all.
    pub fn best_unseen(&self, since: Moment, limit: u32) -> Result<(Vec<Entry>, usize)> {
        let sql = concat!(
            select_entries!("WHERE serial IN (SELECT serial FROM candidates WHERE "),
            ended_unseen_since!(),
            " ORDER BY (payload_json ->> 'value') + (payload_json ->> 'priority' IS 'urgent') DESC, serial DESC LIMIT ?)"
        );
        let count = concat!("SELECT count(*) FROM candidates WHERE ", ended_unseen_since!());
        let count = self.one(count, [since.ms()], |row| Ok(row.get::<_, u32>(0)?))?.unwrap_or_default();
        Ok((self.all(sql, (since.ms(), limit), read_entry)?, count as usize))
    }

    /// A trace's first card takes the serial that follows the trace's own.
    pub fn first_card(&self, trace: TraceId) -> Result<Option<Card>> {
        let sql = "SELECT payload_json FROM cards WHERE serial > ? ORDER BY serial LIMIT 1";
        Ok(self.one(sql, [trace.0], |row| from_json::<Card>(row, 0))?.filter(|card| card.trace == trace))
    }

    /// The last `limit` of the candidates that were held back or never reached the person, oldest first.
    pub fn unshown(&self, since_ms: i64, limit: Option<u32>) -> Result<Vec<Entry>> {
        let sql = select_entries!(
            "WHERE ts >= ? AND (standing_json ->> 'reason' != 'repeat' OR standing_json ->> 'state' IN ('shadowed', 'withdrawn'))
             ORDER BY serial DESC LIMIT ?"
        );
        let mut entries = self.all(sql, (since_ms, limit.map_or(-1, i64::from)), read_entry)?;
        entries.reverse();
        Ok(entries)
    }

    /// The candidates' agents, kinds and sources, each combination once.
    pub fn origins(&self) -> Result<Vec<(String, String, Option<String>)>> {
        let sql = "SELECT DISTINCT agent, payload_json ->> 'kind', payload_json ->> 'source' FROM candidates";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
    }
}
