//! What a call did: the rows to commit, and the events to tell the host once they are committed.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use crate::trace::{Amendment, Rejected, Valid};
use crate::{Budget, BudgetChange, Card, Entry, Evidence, Pace, Run};

const MOST_SEARCHED: usize = 256;

#[derive(Debug, Clone)]
pub enum Change {
    Budget(BudgetChange, Budget),
    Candidate(Box<Entry>),
    /// The card's candidates were shown in vain.
    Undelivered(Card),
    Card(Card),
    Run(Run),
    Trace(Valid),
    Amend(Amendment),
    Quarantine(Rejected),
    /// All that is now known of one kind.
    Lesson {
        agent: String,
        kind: String,
        evidence: Vec<Evidence>,
    },
    Pace(Pace),
    /// The budget as a day left it.
    DayEnded(Budget),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Event {
    pub name: &'static str,
    pub ts: String,
    pub data: Value,
}

#[derive(Debug, Default)]
pub struct Journal {
    pub changes: Vec<Change>,
    pub events: Vec<Event>,
}

impl Journal {
    /// False if the changes are too many to search, or touch candidates that they do not hold.
    pub fn is_searchable(&self) -> bool {
        self.changes.len() <= MOST_SEARCHED
            && !self.changes.iter().any(|change| matches!(change, Change::Undelivered(_)))
    }

    /// The candidate as these changes leave it, if they are searchable. None if the store must be asked.
    pub fn last_entry(&self, agent: &str, id: &str) -> Option<&Entry> {
        self.changes.iter().rev().find_map(|change| match change {
            Change::Candidate(entry) if entry.id == id && entry.agent == agent => Some(&**entry),
            _ => None,
        })
    }

    /// Takes the changes so far, with only the last version of each card and candidate.
    pub fn take_changes(&mut self) -> impl Iterator<Item = Change> + use<> {
        let mut serials = BTreeSet::new();
        let is_last = |change: &Change| match change {
            Change::Candidate(entry) => serials.insert(entry.serial),
            Change::Card(card) => serials.insert(card.id.0),
            _ => true,
        };
        let last: Vec<Change> = self.changes.drain(..).rev().filter(is_last).collect();
        last.into_iter().rev()
    }
}
