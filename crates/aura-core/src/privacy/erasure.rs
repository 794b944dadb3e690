//! What an erasure takes: which nodes and rows a time range reaches, and which decisions drew on them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

use crate::memory::{NodeType, Nodes, Parts};
use crate::types::time::HOUR_MS;
use crate::{HOST, Moment};

/// What lasts this long is about whole days, of which the shortest has 23 hours.
const WHOLE_DAY_MS: i64 = 23 * HOUR_MS;
/// A row's time is in milliseconds from here on, which is 1973, and below it in seconds.
const LEAST_MS: i64 = 100_000_000_000;

/// A node, as erasing sees it. Times are milliseconds.
#[derive(Debug, Clone)]
pub struct Timed {
    pub agent: String,
    pub node_type: NodeType,
    pub key: String,
    pub start: Option<i64>,
    pub ts: i64,
    pub parts: Parts,
    pub data: Value,
}

impl Timed {
    /// Whether the range takes all or some of it. One of whole days goes only if the range holds it.
    pub fn is_reached_by(&self, range: &Range<i64>) -> bool {
        if self.rows().next().is_some() {
            return self.rows().any(|row| overlaps(&row, range));
        }
        let lasts = self.start.unwrap_or(self.ts).min(self.ts)..self.ts;
        if lasts.end - lasts.start >= WHOLE_DAY_MS {
            range.start <= lasts.start && lasts.end <= range.end
        } else {
            overlaps(&lasts, range)
        }
    }

    /// Takes out the rows that the range reaches, and returns a node of those. None if that would leave no row.
    pub fn trim(&mut self, range: &Range<i64>) -> Option<Self> {
        let last_kept = self.rows().filter(|row| !overlaps(row, range)).map(|row| row.start).max()?;
        let mut taken = self.clone();
        for (node, is_kept) in [(&mut *self, true), (&mut taken, false)] {
            for (field, covers_s) in &node.parts {
                let is_reached = |row: &Value| span_of(row, *covers_s).is_some_and(|row| overlaps(&row, range));
                if let Some(rows) = node.data.get_mut(field).and_then(Value::as_array_mut) {
                    rows.retain(|row| is_reached(row) != is_kept);
                }
            }
        }
        if range.contains(&self.ts) {
            self.ts = last_kept;
        }
        Some(taken)
    }

    /// The times of the signals that it was drawn from. Rows that cover a while only count them.
    pub fn instants(&self) -> Vec<i64> {
        match self.rows().next() {
            Some(_) => self.rows().filter(Range::is_empty).map(|row| row.start).collect(),
            None => vec![self.ts],
        }
    }

    fn rows(&self) -> impl Iterator<Item = Range<i64>> {
        self.parts.iter().flat_map(|(field, covers_s)| {
            self.data[field].as_array().into_iter().flatten().filter_map(|row| span_of(row, *covers_s))
        })
    }
}

fn span_of(row: &Value, covers_s: u32) -> Option<Range<i64>> {
    let start = match row[0].as_i64() {
        Some(number) if number.unsigned_abs() < LEAST_MS as u64 => number * 1000,
        Some(ms) => ms,
        None => Moment::deserialize(&row[0]).ok()?.ms(),
    };
    Some(start..start.saturating_add(i64::from(covers_s) * 1000))
}

fn overlaps(own: &Range<i64>, range: &Range<i64>) -> bool {
    if own.is_empty() { range.contains(&own.start) } else { own.start < range.end && range.start < own.end }
}

/// What has been erased.
#[derive(Debug, Default)]
pub struct Gone {
    nodes: Vec<Timed>,
    /// By agent and type.
    index: BTreeMap<String, BTreeMap<NodeType, Index>>,
    /// A type that was asked for in this range, with the agents that write it. Retention may have left no node of it.
    pub whole_type: Option<(NodeType, Range<i64>, BTreeSet<String>)>,
}

#[derive(Debug, Default)]
struct Index {
    keys: BTreeSet<String>,
    /// Each with the place of its node.
    instants: BTreeSet<(i64, usize)>,
}

impl Gone {
    pub fn add(&mut self, node: Timed) {
        let Index { keys, instants } =
            self.index.entry(node.agent.clone()).or_default().entry(node.node_type).or_default();
        keys.insert(node.key.clone());
        instants.extend(node.instants().into_iter().map(|at| (at, self.nodes.len())));
        self.nodes.push(node);
    }

    pub fn nodes(&self) -> &[Timed] {
        &self.nodes
    }

    /// Whether a candidate drew on any of it. An agent's that does not say is taken to have drawn on all its nodes.
    pub fn takes(&self, agent: &str, drew_on: &[Nodes]) -> bool {
        if drew_on.is_empty() {
            let writes_type = self.whole_type.as_ref().is_some_and(|(.., writers)| writers.contains(agent));
            return agent != HOST && (writes_type || self.index.contains_key(agent));
        }
        drew_on.iter().any(|nodes| self.is_of_whole_type(nodes) || self.has_any_of(agent, nodes))
    }

    fn is_of_whole_type(&self, nodes: &Nodes) -> bool {
        self.whole_type.as_ref().is_some_and(|(node_type, range, _)| {
            let (since, until) = bounds(nodes);
            let is_reached = match nodes.key {
                Some(_) => *range == (i64::MIN..i64::MAX),
                None => since < range.end && range.start <= until,
            };
            *node_type == nodes.node_type && is_reached
        })
    }

    fn has_any_of(&self, agent: &str, nodes: &Nodes) -> bool {
        let types = self.index.get(nodes.agent.as_deref().unwrap_or(agent));
        let Some(Index { keys, instants }) = types.and_then(|types| types.get(&nodes.node_type)) else { return false };
        if let Some(key) = &nodes.key {
            return keys.contains(key);
        }
        let (since, until) = bounds(nodes);
        let fits = |node: &Timed| nodes.having.iter().all(|(field, text)| node.data[field] == *text);
        instants.range((since, 0)..).take_while(|(at, _)| *at <= until).any(|(_, place)| fits(&self.nodes[*place]))
    }
}

fn bounds(nodes: &Nodes) -> (i64, i64) {
    (nodes.since.map_or(i64::MIN, Moment::ms), nodes.until.map_or(i64::MAX, Moment::ms))
}
