//! The record of what was erased or purged, by which a signal that comes again is told from one that is still held.
//!
//! It holds no content. A signal's own record marks each agent that lost what it drew from it. A calendar event is kept
//! as a keyed hash of its id, since each export may give it as a new signal. So is a candidate that was shown, which
//! its agent may propose again, and a sender, whom a mailbox still has. A time range is kept as its two ends.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aura_core::erasure::Timed;
use aura_core::memory::NodeType;
use aura_core::retention::Class;
use aura_core::{Entry, HOST, Moment, Settings};

use crate::{Result, Tx, from_json};

/// These come before an agent's name among a signal's takers.
pub const ERASED: char = '-';
pub const PURGED: char = '~';

/// What sorting one batch of signals needs to know.
pub struct Tombstones {
    pub spans: Vec<Range<i64>>,
    /// For each agent, the time before which retention takes what it draws from a signal.
    pub cutoffs: BTreeMap<String, Moment>,
}

impl Tx<'_> {
    pub fn tombstones(&self, settings: &Settings, now: Moment) -> Result<Tombstones> {
        let mut cutoffs = BTreeMap::new();
        self.each("SELECT agent, json_quote(type) FROM agent_node_types", [], |row| {
            let node_type = from_json(row, 1)?;
            let class = Class::ALL.into_iter().find(|class| class.node_types().contains(&node_type));
            if let Some(cutoff) = class.and_then(|class| settings.cutoff(class, now)) {
                let latest = cutoffs.entry(row.get(0)?).or_insert(cutoff);
                *latest = cutoff.max(*latest);
            }
            Ok(())
        })?;
        let spans = self.all("SELECT since, until FROM erased_spans", [], |row| Ok(row.get(0)?..row.get(1)?))?;
        Ok(Tombstones { spans, cutoffs })
    }

    /// For a calendar event that has gone: its end if retention took it, and None if the person did.
    pub fn event_tombstone(&self, id: &str) -> Result<Option<Option<i64>>> {
        self.one("SELECT purged_ts FROM tombstones WHERE hash = ?", [self.event_hash(id)], |row| Ok(row.get(0)?))
    }

    /// Whether an agent's candidate was shown, and then erased.
    pub fn is_buried(&self, agent: &str, id: &str) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM tombstones WHERE hash = ?", [self.candidate_hash(agent, id)], |_| Ok(()))?.is_some())
    }

    pub(crate) fn bury_candidate(&self, entry: &Entry) -> Result<()> {
        let row = (self.candidate_hash(&entry.agent, &entry.id), entry.arrived_at.ms());
        self.run("REPLACE INTO tombstones VALUES (?, ?)", row).map(drop)
    }

    pub(crate) fn lift_tombstone(&self, id: &str) -> Result<()> {
        self.run("DELETE FROM tombstones WHERE hash = ?", [self.event_hash(id)]).map(drop)
    }

    pub(crate) fn bury_span(&self, span_ms: Range<i64>) -> Result<()> {
        self.run("INSERT INTO erased_spans SELECT ?1, ?2 WHERE ?1 < ?2", [span_ms.start, span_ms.end]).map(drop)
    }

    /// Whether the person has erased the agent's Person node of this key, at `ts` or since.
    pub fn has_erased_sender(&self, agent: &str, key: &str, ts: Moment) -> Result<bool> {
        let sql = "SELECT 1 FROM erased_senders WHERE hash = ? AND ts >= ?";
        Ok(self.one(sql, (self.sender_tombstone(agent, key), ts.ms()), |_| Ok(()))?.is_some())
    }

    pub(crate) fn bury_sender(&self, node: &Timed, now: Moment) -> Result<()> {
        let sql = "INSERT INTO erased_senders VALUES (?1, ?2) ON CONFLICT DO UPDATE SET ts = max(ts, ?2)";
        self.run(sql, (self.sender_tombstone(&node.agent, &node.key), now.ms())).map(drop)
    }

    /// Notes the signals that these nodes were drawn from. `mark` says why they went.
    pub(crate) fn bury(&self, nodes: &[Timed], mark: char) -> Result<()> {
        let mut instants = BTreeMap::<&str, BTreeSet<i64>>::new();
        for node in nodes.iter().filter(|node| node.agent != HOST && !NodeType::ENTITIES.contains(&node.node_type)) {
            if node.node_type == NodeType::Event {
                let purged_ts = (mark == PURGED).then_some(node.ts);
                self.run("REPLACE INTO tombstones VALUES (?, ?)", (self.event_hash(&node.key), purged_ts))?;
            } else {
                instants.entry(&node.agent).or_default().extend(node.instants());
            }
        }
        instants.iter().try_for_each(|(agent, instants)| self.mark_taker(agent, mark, instants))
    }

    fn candidate_hash(&self, agent: &str, id: &str) -> [u8; 16] {
        self.store.hasher("candidate")(format!("{agent}/{id}").as_bytes())
    }

    fn sender_tombstone(&self, agent: &str, key: &str) -> [u8; 16] {
        self.store.hasher("erased sender")(format!("{agent}/{key}").as_bytes())
    }

    fn event_hash(&self, id: &str) -> [u8; 16] {
        self.store.hasher("event")(id.as_bytes())
    }
}
