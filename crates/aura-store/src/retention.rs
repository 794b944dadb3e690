//! Erases what has been kept long enough.

use std::collections::BTreeMap;

use aura_core::memory::NodeType;
use aura_core::retention::Class;
use aura_core::{HOST, Moment, Settings, Zone};
use serde::Serialize;

use crate::browse::{node_columns, read_timed};
use crate::{Op, PURGED, Result, Tx, to_name};

const SIGNAL_CLASSES: [Class; 4] = [Class::Conversations, Class::Events, Class::Transactions, Class::Health];

/// Takes a type, a time and the host's name. The index that it uses begins with the agent.
macro_rules! delete_old_nodes {
    () => {
        "DELETE FROM nodes INDEXED BY nodes_by_time WHERE type = ?1 AND ts < ?2
         AND agent IN (SELECT agent FROM agent_node_types WHERE type = ?1 UNION ALL SELECT ?3)"
    };
}

#[derive(Debug, Default, Serialize)]
pub struct Purged {
    pub counts: BTreeMap<Class, usize>,
    /// Whether anything at all went, counted or not.
    #[serde(skip)]
    pub any: bool,
}

impl Tx<'_> {
    /// Ages are counted up to `as_of`.
    pub fn purge(&self, settings: &Settings, zone: &Zone, as_of: Moment, now: Moment) -> Result<Purged> {
        let (mut counts, mut uncounted) = (BTreeMap::new(), 0);
        for class in Class::ALL {
            let count = counts.entry(class).or_default();
            let Some(cutoff) = settings.cutoff(class, as_of) else { continue };
            if class == Class::Traces {
                let (traces, rows) = self.erase_history(&self.history_before(cutoff)?, zone, now)?;
                *count += traces;
                uncounted += rows + self.run("DELETE FROM quarantine WHERE ts < ?", [cutoff.ms()])?;
                uncounted += self.erase_closure(i64::MIN..cutoff.ms(), now)?;
                // The host's own nodes have gone with their decisions.
                let (nodes, states) = self.purge_nodes(class, cutoff, None)?;
                uncounted += nodes + states;
            } else if class == Class::Counters {
                let date = zone.date(cutoff).to_string();
                *count += self.run("DELETE FROM counters WHERE date < ?", [&date])?;
                // What was learned is kept as long as the counters, as the lessons are.
                uncounted += self.purge_training(cutoff)?;
                // These hold no content, so their going is no reason to scrub the files.
                self.run("DELETE FROM day_counts WHERE date < ?", [&date])?;
            } else {
                let (nodes, states) = self.purge_nodes(class, cutoff, Some(HOST))?;
                *count += nodes;
                uncounted += states;
            }
        }

        let cutoffs = SIGNAL_CLASSES.map(|class| settings.cutoff(class, as_of));
        if let Some(shortest) = cutoffs.into_iter().max().flatten() {
            let sql = concat!(
                delete_old_nodes!(),
                " AND NOT EXISTS (SELECT 1 FROM edges WHERE source = id)
                  AND NOT EXISTS (SELECT 1 FROM edges WHERE target = id)"
            );
            for node_type in NodeType::ENTITIES {
                uncounted += self.run(sql, (to_name(node_type), shortest.ms(), HOST))?;
            }
        }
        // A signal is recognised for as long as anything drawn from it may be kept.
        if let Some(longest) = cutoffs.into_iter().min().flatten() {
            uncounted += self.forget_signals(i64::MIN..longest.ms())?;
            self.run("DELETE FROM tombstones WHERE purged_ts < ?", [longest.ms()])?;
        }

        let any = uncounted + counts.values().sum::<usize>() > 0;
        if any {
            self.audit(Op::Purge, "memory", None, now)?;
        }
        Ok(Purged { counts, any })
    }

    /// Returns how many nodes went, and how many pieces of their agents' working state.
    fn purge_nodes(&self, class: Class, cutoff: Moment, host: Option<&str>) -> Result<(usize, usize)> {
        let (mut nodes, mut states) = (0, 0);
        for node_type in class.node_types().iter().map(to_name) {
            let sql = concat!(delete_old_nodes!(), " RETURNING ", node_columns!());
            let purged = self.all(sql, (&node_type, cutoff.ms(), host), read_timed)?;
            self.bury(&purged, PURGED)?;
            nodes += purged.len();
            let sql = "DELETE FROM agent_state
                       WHERE agent IN (SELECT agent FROM agent_node_types WHERE type = ?) AND ts < ?";
            states += self.run(sql, (&node_type, cutoff.ms()))?;
        }
        Ok((nodes, states))
    }
}
