//! Closure sessions and their events. Each write is audited, and they are kept as long as traces are.

use std::ops::Range;

use aura_audit::Hash;
use aura_core::Moment;
use aura_core::closure::{Event, Name, SessionState, Spent};
use rusqlite::Row;
use serde_json::Value;

use crate::{Error, Op, Result, Tx, from_json, random, to_json};

#[derive(Debug)]
pub struct StoredSession {
    pub id: String,
    pub at: Moment,
    /// Also if its host has died.
    pub is_open: bool,
    pub record: Value,
}

#[derive(Debug)]
pub struct StoredEvent {
    pub session_id: String,
    pub at: Moment,
    pub name: Name,
    pub data: Value,
}

// Both give the row of the log and its digest, then the salt and what was digested.
macro_rules! audited_sessions {
    ($rest:literal) => {
        concat!(
            "SELECT audit_seq, digest, salt, own.ts, session_id, record_json, books_json
             FROM closure_sessions own LEFT JOIN audit_log ON seq = audit_seq ",
            $rest
        )
    };
}
const AUDITED_EVENTS: &str = "SELECT audit_seq, digest, salt, own.ts, session_id, name, data_json
                              FROM closure_events own LEFT JOIN audit_log ON seq = audit_seq";

/// Every event and each session's last record must be stored, unless a later erasure names a span that holds its time.
const FIRST_MISSING: &str = "
    WITH missing AS MATERIALIZED (
        SELECT seq, ts FROM audit_log WHERE op = ?1 AND seq NOT IN (SELECT audit_seq FROM closure_events)
        UNION ALL
        SELECT seq, ts FROM (SELECT max(seq) AS seq, ts FROM audit_log WHERE op = ?2 GROUP BY target)
        WHERE seq NOT IN (SELECT audit_seq FROM closure_sessions)
    ), erased AS MATERIALIZED (
        SELECT seq, target ->> 0 AS earliest, target ->> 1 AS latest FROM audit_log WHERE op = ?3
    )
    SELECT min(seq) FROM missing
    WHERE NOT EXISTS (SELECT 1 FROM erased WHERE erased.seq > missing.seq AND missing.ts BETWEEN earliest AND latest)";

macro_rules! select_sessions {
    ($rest:literal) => {
        concat!("SELECT session_id, ts, open, record_json FROM closure_sessions ", $rest)
    };
}

macro_rules! select_events {
    ($rest:literal) => {
        concat!("SELECT session_id, ts, json_quote(name), data_json FROM closure_events ", $rest)
    };
}

impl Tx<'_> {
    pub fn put_session(&self, session: &StoredSession, state: &SessionState) -> Result<()> {
        let StoredSession { id, at, is_open, record } = session;
        let (record, state, salt) = (to_json(record), to_json(state), random::<16>()?);
        let digest = digest(&salt, at.ms(), [id, &record, &state].map(String::as_bytes));
        let audit_seq = self.audit(Op::ClosureRecord, id, Some(digest), *at)?;
        let sql = "INSERT INTO closure_sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT
                   DO UPDATE SET ts = ?2, open = ?3, record_json = ?4, books_json = ?5, salt = ?6, audit_seq = ?7";
        self.run(sql, (id, at.ms(), is_open, record, state, salt, audit_seq)).map(drop)
    }

    /// The log is never erased, so its row does not name the event: a cool-off would tell of stress.
    pub fn add_closure_event(&self, session_id: &str, event: &Event, at: Moment) -> Result<()> {
        let (name, data, salt) = (event.name.as_str(), to_json(&event.data), random::<16>()?);
        let digest = digest(&salt, at.ms(), [session_id, name, &data].map(str::as_bytes));
        let audit_seq = self.audit(Op::ClosureEvent, session_id, Some(digest), at)?;
        let sql = "INSERT INTO closure_events VALUES (?, ?, ?, ?, ?, ?)";
        self.run(sql, (audit_seq, session_id, at.ms(), name, data, salt)).map(drop)
    }

    /// A session's state, and whether it is as it was audited.
    pub fn session_state(&self, session_id: &str) -> Result<Option<(SessionState, bool)>> {
        self.one(audited_sessions!("WHERE session_id = ?"), [session_id], |row| {
            Ok((from_json(row, 6)?, is_as_audited(row)))
        })
    }

    /// Those that are open, and the one that was stored last. Latest first.
    pub fn current_sessions(&self) -> Result<Vec<StoredSession>> {
        let sql = select_sessions!(
            "WHERE open OR audit_seq = (SELECT max(audit_seq) FROM closure_sessions) ORDER BY audit_seq DESC"
        );
        self.all(sql, [], read_session)
    }

    pub fn sessions_since(&self, since_ms: i64) -> Result<Vec<StoredSession>> {
        self.all(select_sessions!("WHERE ts >= ?"), [since_ms], read_session)
    }

    pub fn closure_events_since(&self, since_ms: i64) -> Result<Vec<StoredEvent>> {
        self.all(select_events!("WHERE ts >= ? ORDER BY audit_seq"), [since_ms], read_event)
    }

    pub fn closure_events_of(&self, session_id: &str, name: Name) -> Result<Vec<StoredEvent>> {
        let sql = select_events!("WHERE session_id = ? AND name = ? ORDER BY audit_seq");
        self.all(sql, [session_id, name.as_str()], read_event)
    }

    /// Marks the latest event, for `news_after`.
    pub fn closure_mark(&self) -> Result<i64> {
        Ok(self.one("SELECT coalesce(max(audit_seq), 0) FROM closure_events", [], |row| Ok(row.get(0)?))?.unwrap_or(0))
    }

    /// The requests and cool-offs that followed a mark.
    pub fn news_after(&self, mark: i64) -> Result<Vec<StoredEvent>> {
        let sql = select_events!("WHERE audit_seq > ? AND name IN (?, ?) ORDER BY audit_seq");
        self.all(sql, (mark, Name::ClosureRequest.as_str(), Name::CareCooloffStarted.as_str()), read_event)
    }

    /// What each decision cost. The caller audits this.
    pub fn decision_costs(&self, since_ms: i64) -> Result<Vec<(Moment, Spent)>> {
        let sql = "SELECT ts, coalesce(payload_json ->> 'energy', 0), coalesce(payload_json ->> 'active_s', 0)
                   FROM traces WHERE serial >= ? AND ts >= ? AND json_valid(payload_json) ORDER BY rowid";
        self.all(sql, [aura_core::TraceId::least_at(since_ms).0, since_ms], |row| {
            Ok((moment_in(row, 0)?, Spent { energy: row.get(1)?, seconds: row.get(2)? }))
        })
    }

    /// Returns how many rows went. A session goes whole, with the last time that it was stored.
    pub(crate) fn erase_closure(&self, span: Range<i64>, now: Moment) -> Result<usize> {
        let mut times: Vec<i64> = Vec::new();
        for table in ["closure_events", "closure_sessions"] {
            let sql = format!("DELETE FROM {table} WHERE ts >= ? AND ts < ? RETURNING ts");
            times.extend(self.all(&sql, [span.start, span.end], |row| Ok(row.get::<_, i64>(0)?))?);
        }
        if let (Some(first), Some(last)) = (times.iter().min(), times.iter().max()) {
            self.audit(Op::ClosureErase, &to_json(&[first, last]), None, now)?;
        }
        Ok(times.len())
    }

    /// The first row of the log whose record or event is missing, or is not as it was audited.
    pub(crate) fn first_altered_closure_row(&self) -> Result<Option<i64>> {
        let ops = [Op::ClosureEvent, Op::ClosureRecord, Op::ClosureErase].map(Op::name);
        let mut first: Option<i64> = self.one(FIRST_MISSING, ops, |row| Ok(row.get(0)?))?.flatten();
        for sql in [audited_sessions!(""), AUDITED_EVENTS] {
            self.each(sql, [], |row| {
                if !is_as_audited(row) {
                    first = first.into_iter().chain([row.get(0).unwrap_or_default()]).min();
                }
                Ok(())
            })?;
        }
        Ok(first)
    }
}

fn digest(salt: &[u8], ts_ms: i64, [id, first, second]: [&[u8]; 3]) -> Hash {
    aura_audit::digest(salt, &[&ts_ms.to_be_bytes(), id, first, second])
}

fn is_as_audited(row: &Row) -> bool {
    // Whatever type an edit left in a column, the digest shows it.
    let bytes = |column| row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default();
    let stored = digest(bytes(2), row.get(3).unwrap_or(i64::MIN), [4, 5, 6].map(bytes));
    row.get::<_, String>(1).is_ok_and(|audited| stored.is_written(&audited))
}

fn moment_in(row: &Row, column: usize) -> Result<Moment> {
    Moment::from_ms(row.get(column)?).map_err(|_| Error::Damaged)
}

fn read_session(row: &Row) -> Result<StoredSession> {
    Ok(StoredSession { id: row.get(0)?, at: moment_in(row, 1)?, is_open: row.get(2)?, record: from_json(row, 3)? })
}

fn read_event(row: &Row) -> Result<StoredEvent> {
    Ok(StoredEvent {
        session_id: row.get(0)?,
        at: moment_in(row, 1)?,
        name: from_json(row, 2)?,
        data: from_json(row, 3)?,
    })
}
