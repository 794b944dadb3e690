//! Loads what the arbiter needs, and writes its changes back.

use std::sync::Arc;

use aura_audit::Hash;
use aura_core::trace::Rejected;
use aura_core::{
    Budget, BudgetChange, CandidateId, CandidateState, Card, CardId, Change, Entry, Evidence, Moment, Run, Saved, State,
};
use rusqlite::{Connection, Row};

use crate::settings::engine_settings;
use crate::{Error, Op, Result, Tx, from_json, to_json};

pub(crate) const BUDGET_KEY: &str = "silence_budget_today";
pub(crate) const STATE_KEY: &str = "engine_state";

macro_rules! select_entries {
    ($rest:literal) => {
        concat!("SELECT serial, agent, id, ts, payload_json, standing_json FROM candidates ", $rest)
    };
}
pub(crate) use select_entries;

impl Tx<'_> {
    pub fn load(&self) -> Result<Saved> {
        self.reload_secret()?;
        let settings = engine_settings(&self.settings_in_force()?);
        let state = stored_state(&self.store.connection)?;
        let open_cards = "SELECT payload_json FROM cards WHERE serial >= ? AND open";
        Ok(Saved {
            cards: self.all(open_cards, [state.open_cards_from], |row| from_json(row, 0))?,
            state,
            settings,
            waiting: self.all(select_entries!("INDEXED BY waiting_candidates WHERE waiting"), [], read_entry)?,
            runs: self.all("SELECT payload_json FROM actions WHERE open", [], |row| from_json(row, 0))?,
            lessons: self.lessons()?,
            pace: self.one("SELECT payload_json FROM pace", [], |row| from_json(row, 0))?.unwrap_or_default(),
        })
    }

    pub(crate) fn lessons(&self) -> Result<Vec<(String, String, Vec<Evidence>)>> {
        let sql = "SELECT agent, kind, evidence_json FROM lessons ORDER BY agent, kind";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?, from_json(row, 2)?)))
    }

    pub fn card(&self, id: CardId) -> Result<Option<Card>> {
        self.one("SELECT payload_json FROM cards WHERE serial = ?", [id.0], |row| from_json(row, 0))
    }

    /// The candidates with this id: at most one for each agent.
    pub fn entries(&self, id: &str) -> Result<Vec<Entry>> {
        let sql = select_entries!("WHERE id = ? AND named");
        let mut entries = self.all(sql, [id], read_entry)?;
        if let Ok(CandidateId(serial)) = id.parse() {
            entries.extend(self.one(select_entries!("WHERE serial = ? AND NOT named"), [serial], read_entry)?);
        }
        entries.sort_by_key(|entry| entry.serial);
        Ok(entries)
    }

    pub fn entry(&self, serial: i64) -> Result<Option<Entry>> {
        self.one(select_entries!("WHERE serial = ?"), [serial], read_entry)
    }

    /// The candidate that keeps a topic's last episode.
    pub fn last_of_topic(&self, agent: &str, source: Option<&str>, topic: &str) -> Result<Option<Entry>> {
        let sql = select_entries!(
            "WHERE topic = ? AND agent = ? AND payload_json ->> 'source' IS ? AND standing_json ->> 'episode' IS NOT NULL
             ORDER BY serial DESC LIMIT 1"
        );
        self.one(sql, (topic, agent, source), read_entry)
    }

    /// The candidates that keep the last episodes of the latest few topics with this gist.
    pub fn last_of_gist(&self, agent: &str, source: Option<&str>, gist: &str) -> Result<Vec<Entry>> {
        let sql = "SELECT topic FROM candidates WHERE gist = ? AND agent = ? AND payload_json ->> 'source' IS ?
                   ORDER BY serial DESC LIMIT 8";
        let mut topics: Vec<String> = self.all(sql, (gist, agent, source), |row| Ok(row.get(0)?))?;
        topics.dedup();
        topics.iter().filter_map(|topic| self.last_of_topic(agent, source, topic).transpose()).collect()
    }

    pub fn unresolved(&self, agent: &str, source: Option<&str>, topic: &str) -> Result<Vec<Entry>> {
        let sql = select_entries!(
            "WHERE topic = ? AND agent = ? AND payload_json ->> 'source' IS ? AND standing_json ->> 'resolved_at' IS NULL"
        );
        self.all(sql, (topic, agent, source), read_entry)
    }

    /// A topic's resolved candidate on a card.
    pub fn resolved_on(&self, card: &Card, source: Option<&str>, topic: &str) -> Result<Option<Entry>> {
        let sql = select_entries!(
            "WHERE topic = ? AND payload_json ->> 'source' IS ? AND standing_json ->> 'card' = ?
             AND standing_json ->> 'state' = 'shown' AND standing_json ->> 'resolved_at' IS NOT NULL LIMIT 1"
        );
        self.one(sql, (topic, source, card.id.to_string()), read_entry)
    }

    pub fn expired(&self) -> Result<Vec<Entry>> {
        self.all(select_entries!("WHERE standing_json ->> 'state' = 'expired' ORDER BY serial"), [], read_entry)
    }

    /// Those that the next digest is to list.
    pub fn owed_to_digest(&self) -> Result<Vec<Entry>> {
        self.all(select_entries!("WHERE standing_json ->> 'digest' = 'owed' ORDER BY serial"), [], read_entry)
    }

    /// The candidates on a card. Only one that does not name them all costs a scan.
    fn members(&self, card: &Card) -> Result<Vec<Entry>> {
        if card.unnamed > 0 {
            return self.all(select_entries!("WHERE standing_json ->> 'card' = ?"), [card.id.to_string()], read_entry);
        }
        let named = card.candidate_ids.iter().map(|id| self.entries(id)).collect::<Result<Vec<_>>>()?;
        Ok(named.into_iter().flatten().filter(|entry| entry.standing.card == Some(card.id)).collect())
    }

    /// Writes one change. Returns a trace if it went to quarantine.
    pub fn apply(&self, change: Change, now: Moment) -> Result<Option<Rejected>> {
        match change {
            Change::Trace(trace) => self.add_trace(&trace)?,
            Change::Amend(amendment) => return self.amend_trace(&amendment),
            Change::Quarantine(trace) => return self.quarantine(&trace).map(|()| Some(trace)),
            Change::Candidate(entry) => self.put_entry(&entry)?,
            Change::Undelivered(card) => {
                for entry in
                    self.members(&card)?.into_iter().filter(|entry| entry.standing.state != CandidateState::Repeat)
                {
                    self.put_entry(&entry.undelivered())?;
                }
            }
            Change::Card(card) => {
                let sql = "INSERT INTO cards VALUES (?1, ?2, ?3, ?4)
                           ON CONFLICT DO UPDATE SET ts = ?2, open = ?3, payload_json = ?4";
                self.run(sql, (card.id.0, card.at.ms(), card.is_open(), to_json(&card)))?;
            }
            Change::Run(run) => self.put_run(&run, now)?,
            Change::Budget(change, budget) => {
                let json = to_json(&budget);
                self.put_setting(BUDGET_KEY, &json)?;
                self.audit(Op::Budget(change), BUDGET_KEY, Some(self.budget_digest(&json)), now)?;
            }
            Change::Lesson { agent, kind, evidence } if evidence.is_empty() => {
                self.run("DELETE FROM lessons WHERE agent = ? AND kind = ?", [agent, kind])?;
            }
            Change::Lesson { agent, kind, evidence } => {
                let sql = "INSERT INTO lessons VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET evidence_json = ?3";
                self.run(sql, [agent, kind, to_json(&evidence)])?;
            }
            Change::Pace(pace) => drop(self.run("REPLACE INTO pace VALUES (1, ?)", [to_json(&pace)])?),
            Change::DayEnded(budget) => self.end_day(budget)?,
        }
        Ok(None)
    }

    pub fn save_state(&self, state: &State) -> Result<()> {
        self.put_setting(STATE_KEY, &to_json(state))
    }

    /// Whether the budget that the engine would work from is the one that is stored and audited.
    pub(crate) fn ledger_matches_budget(&self) -> Result<bool> {
        Ok(self.budget_of(&self.load()?.state)? == self.stored_budget()?)
    }

    /// Stores the budget as the stored ceiling gives it, after a call under another.
    pub fn align_budget(&self, state: &State, now: Moment) -> Result<()> {
        match self.budget_of(state)? {
            Some(budget) if self.stored_budget()?.as_ref() != Some(&budget) => {
                self.apply(Change::Budget(BudgetChange::Ceiling, budget), now).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn budget_of(&self, state: &State) -> Result<Option<Budget>> {
        Ok(state.budget(engine_settings(&self.settings()?).ceiling()))
    }

    fn stored_budget(&self) -> Result<Option<Budget>> {
        self.one("SELECT value FROM settings WHERE key = ?", [BUDGET_KEY], |row| from_json(row, 0))
    }

    pub(crate) fn stored_budget_digest(&self) -> Result<Option<String>> {
        let sql = "SELECT CAST(value AS TEXT) FROM settings WHERE key = ?";
        self.one(sql, [BUDGET_KEY], |row| Ok(self.budget_digest(&row.get::<_, String>(0)?).to_string()))
    }

    fn budget_digest(&self, json: &str) -> Hash {
        aura_audit::digest(&self.store.secret.borrow(), &[json.as_bytes()])
    }

    fn put_entry(&self, entry: &Entry) -> Result<()> {
        let (standing, payload) = (to_json(&entry.standing), to_json(&*entry.candidate));
        let (spelt, ts_ms) = (entry.id.parse().ok().map(|CandidateId(serial)| serial), entry.arrived_at.ms());
        let named = spelt != Some(entry.serial);
        if named && let Some(earlier) = spelt {
            // It comes back under the id that Aura once gave it.
            self.run(
                "DELETE FROM candidates WHERE serial = ? AND agent = ? AND id = ?",
                (earlier, &entry.agent, &entry.id),
            )?;
        }
        let sql = "REPLACE INTO candidates VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let gist = entry.standing.reworded.as_ref().map(|own| &own.gist);
        let (is_waiting, topic) = (entry.is_waiting(), &entry.standing.topic);
        let values = (entry.serial, &entry.id, &entry.agent, named, ts_ms, is_waiting, standing, payload, topic, gist);
        self.run(sql, values).map(drop)
    }

    fn put_run(&self, run: &Run, now: Moment) -> Result<()> {
        let values = (run.card.0, run.confirmed_at.ms(), run.is_open(), to_json(run));
        self.run("REPLACE INTO actions VALUES (?, ?, ?, ?)", values)?;
        self.audit(Op::Action(run.state), &run.card.to_string(), None, now)?;
        if run.is_open() { Ok(()) } else { self.remember_action(run) }
    }
}

pub(crate) fn stored_state(connection: &Connection) -> Result<State> {
    let mut select = connection.prepare_cached("SELECT value FROM settings WHERE key = ?")?;
    select.query([STATE_KEY])?.next()?.map_or_else(|| Ok(State::default()), |row| from_json(row, 0))
}

pub(crate) fn read_entry(row: &Row) -> Result<Entry> {
    Ok(Entry {
        serial: row.get(0)?,
        agent: row.get(1)?,
        id: row.get(2)?,
        arrived_at: Moment::from_ms(row.get(3)?).map_err(|_| Error::Damaged)?,
        candidate: Arc::new(from_json(row, 4)?),
        standing: from_json(row, 5)?,
    })
}
