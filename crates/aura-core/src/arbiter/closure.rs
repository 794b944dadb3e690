//! The working set's part in Closure Budgets.

use serde_json::Value;

use super::Arbiter;
use crate::Moment;
use crate::closure::{Cause, Deliberation, Event, ModelBudget, ModelUse, Spent};
use crate::types::id::spell;

impl Arbiter {
    pub fn is_stressed(&self) -> bool {
        self.state.attention.is_stressed()
    }

    pub fn new_session_id(&mut self, now: Moment) -> String {
        spell("se_", self.state.serials.next(now))
    }

    pub fn add_to_day(&mut self, turns: &Deliberation, now: Moment) {
        self.state.care.add_to_day(self.zone.date(now), turns);
    }

    pub fn day_energy(&self, now: Moment) -> f64 {
        self.state.care.energy(self.zone.date(now))
    }

    /// A third-party agent's, or else the one that the engine shares with its own agents.
    pub fn model_budget(&self, plugin: Option<&str>, now: Moment) -> ModelBudget {
        let spent = plugin.map(|plugin| self.state.care.plugin_energy(self.zone.date(now), plugin));
        ModelBudget::new(&self.settings.closure, self.day_energy(now), spent)
    }

    pub fn puts_off_training(&self, now: Moment) -> Option<Cause> {
        let stress = self.is_stressed().then_some(Cause::CareCooloff);
        stress.or_else(|| self.state.care.puts_off_deep_loop(self.zone.date(now), &self.settings.closure))
    }

    pub fn add_model_use(&mut self, plugin: Option<&str>, calls: &[ModelUse], turn: &Deliberation, now: Moment) {
        self.state.care.add_model_use(self.zone.date(now), plugin, calls, turn);
    }

    /// Starts or ends the engine's own cool-off, after a change in the person's state or after deliberating.
    pub fn tend_cooloff(&mut self, turns: Option<&Deliberation>, now: Moment) -> Option<Event> {
        self.state.care.follow(self.state.attention.is_stressed(), turns, &self.settings.closure, now)
    }

    /// The record of the engine's own session, given today's decisions and breaches.
    pub fn own_record(&self, turns: &[Spent], breaches: &[Cause], now: Moment) -> Value {
        self.state.care.record(self.zone.date(now), turns, breaches, &self.settings.closure, now)
    }
}
