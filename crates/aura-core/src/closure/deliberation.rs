//! The engine's own session: one local day, in which each decision is a turn.
//!
//! A decision writes nothing for it but the energy in its trace, and the session is added up from those when asked for.

use std::cell::{Cell, RefCell};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::care::Care;
use super::config::Config;
use super::energy::{Usage, rounded};
use super::event::{Breach, Event};
use super::limits::{Limit, Limits};
use super::session::{Books, Session};
use super::summary::Cause;
use crate::Moment;

const OWN_PREFIX: &str = "day_";

pub fn own_session_id(day: Date) -> String {
    format!("{OWN_PREFIX}{day}")
}

pub fn is_own_session(id: &str) -> bool {
    id.starts_with(OWN_PREFIX)
}

/// What one turn cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub energy: f64,
    pub seconds: f64,
}

/// Meters the decisions of one call. A cycle is one try at ranking and tracing.
pub struct Deliberation<'a> {
    config: Config,
    limits: Limits,
    /// Seconds since the call began to deliberate.
    clock: &'a dyn Fn() -> f64,
    began_s: Cell<f64>,
    cycles: Cell<f64>,
    breach: Cell<Option<Breach>>,
    ended: RefCell<Vec<(Spent, Option<Breach>)>>,
}

impl<'a> Deliberation<'a> {
    pub fn new(config: &Config, clock: &'a dyn Fn() -> f64) -> Self {
        let limits = config.profile().in_force(config);
        let (began_s, cycles, breach, ended) = Default::default();
        Self { config: *config, limits, clock, began_s, cycles, breach, ended }
    }

    /// Counts a cycle. False if the turn has no room for it, and so must end in doing nothing.
    pub(crate) fn begin_cycle(&self) -> bool {
        // What was cut waits for the next call.
        if self.has_breached() {
            return false;
        }
        let used = Usage { cycles: self.cycles.replace(self.cycles.get() + 1.0), ..self.used() };
        let met = Limit::OF_TURN.into_iter().find(|limit| used.against(*limit) >= self.limits[*limit]);
        self.breach.set(met.map(|limit| Breach {
            cause: Cause::Limit(limit),
            used: used.against(limit),
            limit: self.limits[limit],
        }));
        met.is_none()
    }

    pub(crate) fn spent(&self) -> Spent {
        let used = self.used();
        Spent { energy: rounded(used.energy), seconds: rounded(used.seconds) }
    }

    pub(crate) fn end_turn(&self) {
        self.ended.borrow_mut().push((self.spent(), self.breach.take()));
        self.began_s.set((self.clock)());
        self.cycles.set(0.0);
    }

    pub fn has_breached(&self) -> bool {
        self.ended.borrow().iter().any(|(_, breach)| breach.is_some())
    }

    /// `earlier` counts the day's breaches before this call.
    pub fn breach_events(&self, earlier: u32, day_energy: f64) -> Vec<Event> {
        let ended = self.ended.borrow();
        let breaches = ended.iter().filter_map(|(_, breach)| *breach).zip(earlier + 1..);
        breaches.flat_map(|(breach, count)| breach.events(count, day_energy, &self.config)).collect()
    }

    fn used(&self) -> Usage {
        Usage::of_time((self.clock)() - self.began_s.get(), &self.config)
    }
}

impl Care {
    /// Follows the person's state and the engine's turns. It holds nothing while there is no cool-off.
    pub(crate) fn follow(
        &mut self,
        is_stressed: bool,
        turns: Option<&Deliberation>,
        config: &Config,
        now: Moment,
    ) -> Option<Event> {
        if is_stressed && !self.knows_of_stress() {
            return self.start(None, now, config.profile().spec(config));
        }
        if self.is_at_ease() {
            return None;
        }
        if !is_stressed {
            self.clear_stress();
        }
        if let Some(turns) = turns {
            turns.ended.borrow().iter().for_each(|(spent, _)| self.end_turn(*spent, true, config));
        }
        self.review(now).inspect(|_| *self = Self::default())
    }

    /// The record of a day with these decisions and breaches.
    pub(crate) fn own_record(
        &self,
        day: Date,
        turns: &[Spent],
        breaches: &[Cause],
        config: &Config,
        now: Moment,
    ) -> Value {
        let mut books = Books {
            turns: turns.len() as u32,
            breaches: breaches.len() as u32,
            last_breach: breaches.last().copied(),
            care: self.clone(),
            ..Books::default()
        };
        for &Spent { energy, seconds } in turns {
            books.used += Usage { energy, seconds, ..Usage::default() };
        }
        books.last_turn.extend(turns.last().map(|turn| ("E_turn".into(), turn.energy.into())));
        Session::resume(books, *config, now).record(&own_session_id(day))
    }
}
