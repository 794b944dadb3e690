//! One row of figures for each day, idle ones too.

use std::collections::BTreeMap;

use aura_core::{Budget, Date};
use aura_store::{DayCounts, Op, Topic};
use jiff::ToSpan;
use serde::Serialize;

use crate::call::moment;
use crate::{Engine, Now, Result};

/// A longer gap means that Aura was not in use, or that a clock was wrong.
const LONGEST_IDLE_DAYS: i32 = 28;

#[derive(Debug, Default, Serialize)]
pub struct Day {
    date: Date,
    /// None for a day that has not ended.
    tokens_left: Option<u32>,
    ceiling: u32,
    silences: BTreeMap<String, u32>,
    agents: BTreeMap<String, BTreeMap<Topic, u32>>,
    messages: u32,
    repeats: u32,
    sources: BTreeMap<String, Traffic>,
}

#[derive(Debug, Default, Serialize)]
struct Traffic {
    arrivals: u32,
    cards: u32,
}

impl Engine {
    /// From the first day on record to the last on which the engine ran.
    pub fn days(&mut self, now: Now) -> Result<Vec<Day>> {
        let today = self.zone.date(moment(now)?);
        self.audit_read(Op::Read, "counters", now)?;
        let reply = self.read(|arbiter, tx, zone| match arbiter.budget() {
            Some(budget) => Ok(rows(tx.day_counts(zone)?, budget, today)),
            None => Ok(Vec::new()),
        })?;
        Ok(reply.value)
    }
}

fn rows(DayCounts(mut counts): DayCounts, last: Budget, today: Date) -> Vec<Day> {
    counts.retain(|date, _| *date <= last.as_of);
    // Yesterday's mail in an import does not make yesterday a day on which Aura ran.
    while let Some(first) = counts.first_entry()
        && *first.key() < last.as_of
        && first.get().keys().all(|(topic, _)| *topic == Topic::Messages)
    {
        first.remove();
    }
    counts.entry(last.as_of).or_default();
    let recorded: Vec<Date> = counts.keys().copied().collect();
    for pair in recorded.windows(2).filter(|pair| (pair[1] - pair[0]).get_days() <= LONGEST_IDLE_DAYS + 1) {
        for idle in pair[0].series(1.day()).take_while(|date| *date < pair[1]) {
            counts.entry(idle).or_default();
        }
    }
    let mut ceiling = last.ceiling;
    let row = |(date, figures): (Date, BTreeMap<(Topic, String), u32>)| {
        let mut day = Day { date, ceiling, ..Day::default() };
        for ((topic, name), count) in figures {
            match topic {
                Topic::TokensLeft => day.tokens_left = Some(count),
                Topic::Ceiling => day.ceiling = count,
                Topic::Messages => day.messages += count,
                Topic::Repeats => day.repeats += count,
                Topic::SourceArrivals => day.sources.entry(name).or_default().arrivals = count,
                Topic::SourceCards => day.sources.entry(name).or_default().cards = count,
                Topic::Silences => drop(day.silences.insert(name, count)),
                _ => drop(day.agents.entry(name).or_default().insert(topic, count)),
            }
        }
        let was_idle = day.tokens_left.is_none() && day.agents.values().all(|own| !own.contains_key(&Topic::Cards));
        if date == last.as_of {
            (day.tokens_left, day.ceiling) = ((date < today).then_some(last.tokens), last.ceiling);
        } else if was_idle {
            day.tokens_left = Some(day.ceiling);
        }
        ceiling = day.ceiling;
        day
    };
    counts.into_iter().map(row).collect()
}
