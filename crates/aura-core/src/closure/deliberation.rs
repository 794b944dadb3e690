//! The engine's decisions, each of which is a turn of its own session.

use std::cell::{Cell, RefCell};

use serde::{Deserialize, Serialize};

use super::allowance::ModelUse;
use super::config::Config;
use super::energy::{Usage, rounded};
use super::event::{Breach, Event};
use super::limits::{Limit, Limits};
use super::summary::Cause;

/// What one turn cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub energy: f64,
    pub seconds: f64,
}

/// Meters the decisions of one call. A cycle is one try at ranking and tracing.
pub struct Deliberation<'a> {
    pub(super) config: Config,
    pub(super) limits: Limits,
    /// Seconds since the call began to deliberate.
    clock: &'a dyn Fn() -> f64,
    began_s: Cell<f64>,
    cycles: Cell<f64>,
    /// What the open turn's trace says that it cost, and the limit that it has met.
    traced: Cell<Spent>,
    breach: Cell<Option<Breach>>,
    pub(super) ended: RefCell<Vec<Spent>>,
    pub(super) breaches: RefCell<Vec<Breach>>,
}

impl<'a> Deliberation<'a> {
    pub fn new(config: &Config, clock: &'a dyn Fn() -> f64) -> Self {
        let limits = config.profile().in_force(config);
        let (began_s, cycles, traced, breach, ended, breaches) = Default::default();
        Self { config: *config, limits, clock, began_s, cycles, traced, breach, ended, breaches }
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

    /// For the trace. The day counts this figure too, so that it is the sum of its traces.
    pub(crate) fn spent(&self, on_rationale: Option<&ModelUse>) -> Spent {
        let mut used = self.used();
        if let Some(call) = on_rationale {
            used += call.usage(&self.config);
        }
        self.traced.set(Spent { energy: rounded(used.energy), seconds: rounded(used.seconds) });
        self.traced.get()
    }

    pub(crate) fn end_turn(&self) {
        self.ended.borrow_mut().push(self.traced.take());
        self.breaches.borrow_mut().extend(self.breach.take());
        self.began_s.set((self.clock)());
        self.cycles.set(0.0);
    }

    pub fn has_breached(&self) -> bool {
        !self.breaches.borrow().is_empty()
    }

    /// `earlier` counts the day's breaches before this call.
    pub fn breach_events(&self, earlier: u32, day_energy: f64) -> Vec<Event> {
        let breaches = self.breaches.borrow();
        breaches
            .iter()
            .zip(earlier + 1..)
            .flat_map(|(breach, count)| breach.events(count, day_energy, &self.config))
            .collect()
    }

    fn used(&self) -> Usage {
        Usage::of_time((self.clock)() - self.began_s.get(), &self.config)
    }
}
