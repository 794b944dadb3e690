//! Kept examples, personal adapters and each agent's last training. The caller audits.

use std::collections::BTreeMap;
use std::ops::Range;

use aura_core::erasure::Gone;
use aura_core::memory::{NodeType, Nodes};
use aura_core::training::{GENERATIONS, Lineage, Mark};
use aura_core::{Card, Moment};
use rusqlite::Row;
use serde_json::Value;

use crate::{Error, Result, Selection, Tx, from_json, to_json, to_name};

pub struct KeptExample {
    pub agent: String,
    /// When it was kept, and when its message came.
    pub ts: Moment,
    pub message_ts: Moment,
    pub signal_id: Option<String>,
    pub labels: BTreeMap<String, bool>,
    pub text: String,
}

pub struct PersonalAdapter {
    /// With `ts`, it tells one from any other, even after a restore.
    pub id: i64,
    pub ts: Moment,
    pub lineage: Lineage,
    pub result: Value,
}

pub struct LastTraining {
    pub ts: Moment,
    pub mark: Mark,
    pub result: Value,
}

fn time(row: &Row, column: usize) -> Result<Moment> {
    Moment::from_ms(row.get(column)?).map_err(|_| Error::Damaged)
}

impl Tx<'_> {
    /// `drew_on` gains the senders of its nodes, who outlast them.
    pub fn keep_example(&self, example: &KeptExample, drew_on: &[Nodes]) -> Result<i64> {
        let KeptExample { agent, ts, message_ts, signal_id, labels, text } = example;
        let mut about = drew_on.to_vec();
        for nodes in drew_on {
            let sql = "SELECT DISTINCT person.key FROM nodes own
                       JOIN edges ON own.id IN (source, target) JOIN nodes person ON person.id IN (source, target)
                       WHERE (own.agent, own.type) = (?, ?) AND own.ts BETWEEN ? AND ? AND person.type = 'Person'";
            let owner = nodes.agent.as_ref().unwrap_or(agent);
            let values = (owner, to_name(nodes.node_type), nodes.since.map(Moment::ms), nodes.until.map(Moment::ms));
            for key in self.all(sql, values, |row| Ok(row.get(0)?))? {
                about.push(Nodes { node_type: NodeType::Person, key: Some(key), ..nodes.clone() });
            }
        }
        let sql = "INSERT INTO examples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)";
        self.run(sql, (agent, ts.ms(), message_ts.ms(), signal_id, to_json(&about), to_json(labels), text))?;
        Ok(self.store.connection.last_insert_rowid())
    }

    /// By id, of one agent or of all.
    pub fn examples(&self, agent: Option<&str>) -> Result<Vec<(i64, KeptExample)>> {
        let sql = "SELECT id, agent, ts, message_ts, signal_id, labels_json, text FROM examples
                   WHERE agent = coalesce(?, agent) ORDER BY id";
        self.all(sql, [agent], |row| {
            let (agent, ts, message_ts, signal_id) = (row.get(1)?, time(row, 2)?, time(row, 3)?, row.get(4)?);
            let (labels, text) = (from_json(row, 5)?, row.get(6)?);
            Ok((row.get(0)?, KeptExample { agent, ts, message_ts, signal_id, labels, text }))
        })
    }

    /// How many of an agent's examples have an id in the range.
    pub fn count_examples(&self, agent: &str, ids: Range<i64>) -> Result<usize> {
        let sql = "SELECT count(*) FROM examples WHERE agent = ? AND id >= ? AND id < ?";
        Ok(self.one(sql, (agent, ids.start, ids.end), |row| Ok(row.get::<_, u32>(0)?))?.unwrap_or_default() as usize)
    }

    /// False if there is none. The adapters that learned from it go too.
    pub fn delete_example(&self, id: i64) -> Result<bool> {
        let sql = "DELETE FROM examples WHERE id = ? RETURNING agent";
        let Some(agent) = self.one(sql, [id], |row| Ok(row.get::<_, String>(0)?))? else { return Ok(false) };
        self.erase_adapters("DELETE FROM adapters WHERE agent = ? AND last_kept >= ? RETURNING agent", (agent, id))?;
        Ok(true)
    }

    /// An agent's cards that the person has tapped.
    pub fn tapped_cards(&self, agent: &str) -> Result<Vec<Card>> {
        let sql =
            "SELECT payload_json FROM cards WHERE payload_json ->> 'agent' = ? AND payload_json -> 'taps' != '[]'";
        self.all(sql, [agent], |row| from_json(row, 0))
    }

    /// An agent's, from the one in use back.
    pub fn adapters(&self, agent: &str) -> Result<Vec<PersonalAdapter>> {
        let sql = "SELECT id, ts, since, until, learned, last_kept, result_json FROM adapters
                   WHERE agent = ? ORDER BY id DESC";
        self.all(sql, [agent], |row| {
            let lineage =
                Lineage { since: row.get(2)?, until: row.get(3)?, learned: row.get(4)?, last_kept: row.get(5)? };
            let (id, ts, result) = (row.get(0)?, time(row, 1)?, from_json(row, 6)?);
            Ok(PersonalAdapter { id, ts, lineage, result })
        })
    }

    /// PEFT's settings, its weights and the head.
    pub fn adapter_files(&self, id: i64) -> Result<Option<[Vec<u8>; 3]>> {
        let sql = "SELECT config, weights, head FROM adapters WHERE id = ?";
        self.one(sql, [id], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?]))
    }

    /// It is in use from now on. Those too old to roll back to are dropped.
    pub fn put_adapter(
        &self,
        agent: &str,
        Lineage { since, until, learned, last_kept }: Lineage,
        result: &Value,
        [config, weights, head]: &[Vec<u8>; 3],
        now: Moment,
    ) -> Result<()> {
        let values = (agent, now.ms(), since, until, learned, last_kept, to_json(result), config, head, weights);
        self.run("INSERT INTO adapters VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        let sql = "DELETE FROM adapters WHERE id IN
                   (SELECT id FROM adapters WHERE agent = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
        self.run(sql, (agent, GENERATIONS)).map(drop)
    }

    pub fn delete_adapter(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM adapters WHERE id = ?", [id]).map(drop)
    }

    pub fn last_training(&self, agent: &str) -> Result<Option<LastTraining>> {
        self.one("SELECT ts, mark_json, result_json FROM trainings WHERE agent = ?", [agent], |row| {
            Ok(LastTraining { ts: time(row, 0)?, mark: from_json(row, 1)?, result: from_json(row, 2)? })
        })
    }

    pub fn put_training(&self, agent: &str, LastTraining { ts, mark, result }: &LastTraining) -> Result<()> {
        let values = (agent, ts.ms(), to_json(mark), to_json(result));
        self.run("REPLACE INTO trainings VALUES (?, ?, ?, ?)", values).map(drop)
    }

    /// Erases the examples and the adapters that may hold anything of what the person has erased.
    ///
    /// An adapter does not know which messages it learned from, only between which times they came.
    pub fn erase_training(&self, selection: &Selection, gone: &Gone) -> Result<()> {
        let (span, mut going) = (selection.span(), Vec::new());
        self.each("SELECT id, agent, ts, message_ts, drew_on_json FROM examples", [], |row| {
            let is_asked = span.contains(&row.get(2)?) || span.contains(&row.get(3)?);
            let drew_on: Vec<Nodes> = from_json(row, 4)?;
            let is_taken = !selection.is_only_by_time() && gone.takes(&row.get::<_, String>(1)?, &drew_on);
            going.extend((selection.covers_decisions() && is_asked || is_taken).then_some(row.get::<_, i64>(0)?));
            Ok(())
        })?;
        going.into_iter().try_for_each(|id| self.delete_example(id).map(drop))?;
        // An agent that was trained from files alone has written no node, so any whole type may mean its messages.
        let sql = "SELECT DISTINCT agent, agent NOT IN (SELECT agent FROM agent_node_types) FROM adapters";
        for (agent, has_no_nodes) in self.all(sql, [], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))? {
            if selection.covers_decisions() || gone.takes(&agent, &[]) || has_no_nodes && gone.whole_type.is_some() {
                let sql = "DELETE FROM adapters WHERE agent = ? AND until >= ? AND since < ? RETURNING agent";
                self.erase_adapters(sql, (&agent, span.start, span.end))?;
            }
        }
        if selection.covers_decisions() {
            self.run("DELETE FROM trainings WHERE ts >= ?", [span.start])?;
        }
        Ok(())
    }

    /// Returns how many rows went.
    pub(crate) fn purge_training(&self, cutoff: Moment) -> Result<usize> {
        // An adapter's `learned` is no later than any of its examples' `ts`.
        Ok(self.run("DELETE FROM examples WHERE ts < ?", [cutoff.ms()])?
            + self.erase_adapters("DELETE FROM adapters WHERE learned < ? RETURNING agent", [cutoff.ms()])?
            + self.run("DELETE FROM trainings WHERE ts < ?", [cutoff.ms()])?)
    }

    /// Their agents' last training is forgotten too, so that the cycle learns afresh from what is left.
    fn erase_adapters(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
        let agents = self.all(sql, params, |row| Ok(row.get::<_, String>(0)?))?;
        agents.iter().try_for_each(|agent| self.run("DELETE FROM trainings WHERE agent = ?", [agent]).map(drop))?;
        Ok(agents.len())
    }
}
