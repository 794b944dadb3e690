//! Which marks the store should hold: what was asked to go is in no table, and all else is where it was put.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::tables::Tables;

/// A type and a key.
pub type Node = (&'static str, String);

#[derive(Clone, Default)]
pub struct Books {
    /// Each payment, event or reading, with its node and its times.
    parts: BTreeMap<String, (Node, Range<i64>)>,
    /// Each with its time and the node that it drew on.
    offers: BTreeMap<String, (i64, Option<Node>)>,
}

impl Books {
    pub fn add_part(&mut self, mark: &str, node_type: &'static str, key: &str, span: Range<i64>) {
        self.parts.insert(mark.into(), ((node_type, key.into()), span));
    }

    pub fn add_offer(&mut self, mark: &str, at: i64, drew_on: Option<Node>) {
        self.offers.insert(mark.into(), (at, drew_on));
    }

    pub fn nodes(&self) -> Vec<Node> {
        self.parts.values().map(|(node, _)| node.clone()).collect()
    }

    pub fn counts(&self) -> (usize, usize) {
        (self.parts.len(), self.offers.len())
    }

    pub fn erase_node(&mut self, key: &str) {
        self.erase_parts(|node, _| node.1 == key);
    }

    pub fn erase(&mut self, node_type: Option<&str>, range: Option<&Range<i64>>) {
        let is_reached = |span: &Range<i64>| {
            range
                .is_none_or(|range| range.contains(&span.start) || (span.start < range.start && range.start < span.end))
        };
        self.erase_parts(|node, span| node_type.is_none_or(|own| own == node.0) && is_reached(span));
        self.offers.retain(|_, (at, drew_on)| match range {
            Some(range) => node_type.is_some() || !range.contains(at),
            // Even if retention has taken its node.
            None => drew_on.as_ref().map(|node| node.0) != node_type,
        });
    }

    /// Decisions have a retention of their own.
    pub fn purge(&mut self, node_type: &str, cutoff: i64) {
        self.parts.retain(|_, (node, span)| node.0 != node_type || span.end >= cutoff);
    }

    pub fn check(&self, marks: &[String], tables: &Tables) {
        let texts = tables.all_text();
        for mark in marks {
            let holders: Vec<_> =
                texts.iter().filter(|(_, text)| text.contains(mark)).map(|(name, _)| &**name).collect();
            if self.parts.contains_key(mark) {
                assert_eq!(holders, ["nodes"], "{mark} was not asked to go");
            } else if self.offers.contains_key(mark) {
                assert!(holders.contains(&"candidates"), "the offer {mark} was not asked to go");
            } else {
                assert!(holders.is_empty(), "{mark} was asked to go, and is in {holders:?}");
            }
        }
    }

    fn erase_parts(&mut self, is_picked: impl Fn(&Node, &Range<i64>) -> bool) {
        let gone = self.parts.extract_if(.., |_, (node, span)| is_picked(node, span));
        let touched: BTreeSet<Node> = gone.map(|(_, (node, _))| node).collect();
        self.offers.retain(|_, (_, drew_on)| drew_on.as_ref().is_none_or(|node| !touched.contains(node)));
    }
}
