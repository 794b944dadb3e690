//! Past candidates and cards: for the day's plan, for rehearsals, and for explaining silence.

use aura_core::rehearsal::Past;
use aura_core::{Arrival, Card, Entry, Moment, TraceId};

use crate::days::is_proposal;
use crate::working_set::{read_entry, select_entries};
use crate::{Error, Result, Tx, from_json};

impl Tx<'_> {
    pub fn arrivals(&self, since: Moment) -> Result<Vec<Arrival>> {
        let sql = concat!(
            "SELECT agent, payload_json ->> 'kind', ts, payload_json ->> 'value', payload_json -> 'surface',
                          coalesce(payload_json -> 'priority', 'null'), payload_json ->> 'source',
                          coalesce(payload_json -> 'tags', '[]')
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
        self.all("SELECT payload_json FROM cards WHERE ts >= ? ORDER BY serial", [since_ms], |row| from_json(row, 0))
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
}
