//! What agents may see, and the commit of what they write.

use std::collections::{BTreeMap, BTreeSet};

use aura_core::health::Stage;
use aura_core::trace::AgentStatus;
use aura_core::{CandidateState, DAY_MS, HOST, Settings, Tap};
use aura_store::{DayCounts, Op, Query, Recalled, Topic, Tx};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::call::{Call, moment};
use crate::input::Changes;
use crate::{Batch, Engine, Now, Reply, Result};

#[derive(Debug, Default, Serialize)]
pub struct View {
    now: String,
    settings: Map<String, Value>,
    facts: BTreeMap<String, BTreeMap<String, Box<RawValue>>>,
    waiting: BTreeMap<String, Vec<String>>,
    mutes: Vec<MuteView>,
    has_subjects: bool,
}

#[derive(Debug, Serialize)]
struct MuteView {
    app: String,
    channel: String,
    start: String,
    end: String,
}

/// What has become of one of an agent's candidates.
#[derive(Debug, Serialize)]
pub struct Fate {
    state: CandidateState,
    shown_at: Option<String>,
    taps: Vec<Tap>,
    missed: bool,
}

impl Engine {
    pub fn view(&mut self, now: Now) -> Result<View> {
        let reply = self.read(|arbiter, tx, zone| {
            let mut view = View { now: zone.format(moment(now)?), settings: agent_settings(tx)?, ..View::default() };
            view.has_subjects = arbiter.settings().has_subjects();
            for (agent, name, value) in tx.facts()? {
                view.facts.entry(agent).or_default().insert(name, value);
            }
            for entry in arbiter.waiting().filter(|entry| entry.agent != HOST) {
                view.waiting.entry(entry.agent.clone()).or_default().push(entry.id.clone());
            }
            view.mutes.extend(arbiter.mutes().iter().map(|mute| MuteView {
                app: mute.app.clone(),
                channel: mute.channel.clone(),
                start: zone.format(mute.start),
                end: zone.format(mute.end),
            }));
            Ok(view)
        })?;
        Ok(reply.value)
    }

    pub fn agent_state(&self, agent: &str, key: &str) -> Result<Option<String>> {
        Ok(self.store.glance().agent_state(agent, key)?)
    }

    /// The private text that `owner` keeps under `key`, if `agent` may read it.
    pub fn private_text(&self, agent: &str, owner: &str, key: &str, now: Now) -> Result<Option<String>> {
        Ok(self.private.note(agent, owner, key, moment(now)?).map(str::to_owned))
    }

    pub fn fate(&mut self, agent: &str, candidate_id: &str) -> Result<Option<Fate>> {
        let reply = self.read(|arbiter, tx, zone| {
            let Some(entry) = tx.entries(candidate_id)?.into_iter().find(|entry| entry.agent == agent) else {
                return Ok(None);
            };
            let card = entry.standing.card.map(|id| tx.card(id)).transpose()?.flatten();
            let card = card.filter(|card| card.reception().is_some());
            Ok(Some(Fate {
                state: entry.standing.state,
                shown_at: card.as_ref().map(|card| zone.format(card.at)),
                taps: card.map(|card| card.taps().to_vec()).unwrap_or_default(),
                missed: arbiter.was_missed(&entry),
            }))
        })?;
        Ok(reply.value)
    }

    /// Each node's key, time in UTC and data. The read is audited with the commit that ends the agent's turn.
    pub fn recall(&mut self, agent: &str, query: &Query) -> Result<Vec<(String, String, Box<RawValue>)>> {
        let nodes = self.store.glance().recall(agent, query)?;
        self.unaudited_reads.push(agent.to_owned());
        Ok(nodes.into_iter().map(|Recalled { key, ts, data }| (key, ts.in_utc(), data)).collect())
    }

    pub fn sender_hash(&self, sender: &str) -> String {
        self.store.sender_hash(sender)
    }

    /// Commits what the agents drew from a batch of signals. It decides nothing and does not move the day.
    pub fn ingest(&mut self, batch: Batch, now: Now) -> Result<Reply<()>> {
        self.write(now, |call| call.ingest(batch))
    }
}

impl Call<'_> {
    pub(crate) fn ingest(&mut self, batch: Batch) -> Result<()> {
        for turn in batch.turns {
            self.keep(&turn.agent, turn.changes)?;
        }
        self.tx.mark_seen(&batch.seen)?;
        self.tx.put_sightings(&batch.sightings)?;
        if !batch.seen.is_empty() {
            self.arbiter.chores().note_first_date(self.zone.date(self.now));
        }
        // What is older is history, which rang the phone before Aura had a say.
        let mut counts = DayCounts::default();
        for at in batch.messages.iter().filter(|at| self.now - **at <= DAY_MS) {
            counts.add_at(self.now.min(*at).ms(), Topic::Messages, "", self.zone);
        }
        self.tx.keep_counts(counts)?;
        for (source, at) in &batch.heard {
            self.arbiter.health().hear(source, *at, self.now);
        }
        for (agent, error) in &batch.observers {
            let status = if error.is_some() { AgentStatus::Failed } else { AgentStatus::Ok };
            self.arbiter.health().note_turn(agent, Stage::Observe, status, error.as_deref(), self.now);
        }
        for (at, on, expires_at) in batch.dnd {
            self.arbiter.set_dnd(on, expires_at, at, self.now);
        }
        if !self.arbiter.settings().memory_paused() {
            batch.unlocks.iter().for_each(|at| self.arbiter.note_unlock(*at, self.now));
        }
        let mut proposals = batch.proposals.into_iter().enumerate().peekable();
        for (after, at, topic) in &batch.resolves {
            while let Some((_, (at, candidate))) = proposals.next_if(|(place, _)| place < after) {
                self.admit(HOST, candidate, at)?;
            }
            self.resolve(HOST, topic, *at)?;
        }
        for (_, (at, candidate)) in proposals {
            self.admit(HOST, candidate, at)?;
        }
        // The audit of a tool's reads is no reason to ask the agents.
        let is_idle = || batch.agents_are_idle && self.arbiter.idle_until(&self.options.agents, self.now).is_some();
        if !self.arbiter.journal.changes.is_empty() || (self.tx.has_written_data() && !is_idle()) {
            self.arbiter.request_tick(self.now);
        }
        Ok(())
    }

    pub(crate) fn keep(&mut self, agent: &str, mut changes: Changes) -> Result<()> {
        if self.arbiter.settings().memory_paused() {
            changes.nodes.retain(|_, content| content.is_none());
            changes.edges.clear();
        }
        let mut changed = false;
        for (published, values) in [(false, &changes.state), (true, &changes.facts)] {
            for (key, value) in values {
                changed |= self.tx.put_agent_state(agent, published, key, value.as_deref(), self.now)?;
            }
        }
        let written = changes.nodes.iter().filter(|(_, content)| content.is_some());
        for node_type in written.map(|(address, _)| address.node_type).collect::<BTreeSet<_>>() {
            self.tx.note_node_type(agent, node_type)?;
        }
        for (address, content) in &changes.nodes {
            changed |= match content {
                Some(content) => self.tx.put_node(agent, address, content)?,
                None => self.tx.delete_node(agent, address)?,
            };
        }
        for (source, kind, target) in &changes.edges {
            changed |= self.tx.link(agent, source, *kind, target)?;
        }
        if changed {
            self.tx.audit(Op::MemoryWrite, agent, None, self.now)?;
        }
        for id in &changes.withdrawn {
            self.withdraw(agent, id)?;
        }
        for id in &changes.ended {
            if let Some(entry) = self.entry(agent, id)? {
                self.resolve_entry(entry, self.now)?;
            }
        }
        for topic in &changes.resolved {
            self.resolve(agent, topic, self.now)?;
        }
        for (key, note) in changes.private {
            self.arbiter.private.put_note(agent, key, note);
        }
        for (state, since) in changes.person {
            self.arbiter.report_person(agent, state, since);
        }
        self.tend_cooloff(None)?;
        changes.mutes.into_iter().for_each(|mute| self.arbiter.mute(mute));
        Ok(())
    }
}

pub(crate) fn agent_settings(tx: &Tx) -> Result<Map<String, Value>> {
    Ok(tx.settings_in_force()?.into_iter().filter(|(key, _)| Settings::belongs_to_agent(key).is_some()).collect())
}
