//! One row of figures for each day, idle ones too.

use std::collections::BTreeMap;

use aura_core::{Budget, Date};
use aura_store::{DayCounts, Op, Topic};
use serde::Serialize;

use crate::call::moment;
use crate::{Engine, Now, Result};

/// Ten years. A day before that can only have come from a wrong clock.
const MAX_DAYS: usize = 3653;

#[derive(Debug, Serialize)]
pub struct Day {
    date: Date,
    /// None for a day that has not ended.
    tokens_left: Option<u32>,
    ceiling: u32,
    silences: BTreeMap<String, u32>,
    agents: BTreeMap<String, BTreeMap<Topic, u32>>,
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
    let dates: Vec<Date> =
        std::iter::successors(Some(last.as_of), |date| date.yesterday().ok()).take(MAX_DAYS).collect();
    let has_record = |date: &Date| *date == last.as_of || counts.contains_key(date);
    let dates: Vec<Date> = dates.into_iter().rev().skip_while(|date| !has_record(date)).collect();
    let mut ceiling = last.ceiling;
    let row = |date| {
        let mut day = Day { date, tokens_left: None, ceiling, silences: BTreeMap::new(), agents: BTreeMap::new() };
        for ((topic, name), count) in counts.remove(&date).unwrap_or_default() {
            match topic {
                Topic::TokensLeft => day.tokens_left = Some(count),
                Topic::Ceiling => day.ceiling = count,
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
    dates.into_iter().map(row).collect()
}
