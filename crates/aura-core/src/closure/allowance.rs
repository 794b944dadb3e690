//! What Aura's own model calls may spend, and what they have spent.

use super::config::Config;
use super::energy::Usage;
use super::limits::Limit;

/// The part of the day's `E_max` that one third-party agent may spend, so that it cannot starve the rest.
pub(super) const PLUGIN_SHARE: f64 = 0.25;

/// What is left of the turn and the day. Each amount comes with the limit that sets it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Allowance {
    pub tokens: (usize, Limit),
    pub seconds: (f64, Limit),
}

/// What one call to a model took, and the limit that cut it short.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ModelUse {
    pub tokens: usize,
    pub seconds: f64,
    pub met: Option<Limit>,
}

/// What a turn's model calls may still spend. They draw on it one after another.
#[derive(Debug, Clone, Copy)]
pub struct ModelBudget {
    config: Config,
    /// Without `used`.
    day_energy: f64,
    /// What a third-party agent has spent today, also without `used`.
    plugin_energy: Option<f64>,
    used: Usage,
}

impl ModelBudget {
    pub(crate) fn new(config: &Config, day_energy: f64, plugin_energy: Option<f64>) -> Self {
        Self { config: *config, day_energy, plugin_energy, used: Usage::default() }
    }

    pub fn pay(&mut self, call: &ModelUse) {
        self.used += call.usage(&self.config);
    }

    /// For another's call, which draws on the day and not on this turn.
    pub fn allow_for(&mut self, call: &ModelUse) {
        self.day_energy += call.usage(&self.config).energy;
    }

    pub fn allowance(&self) -> Allowance {
        let limits = self.config.profile().in_force(&self.config);
        let of_share = self.plugin_energy.map_or(f64::INFINITY, |spent| PLUGIN_SHARE * limits[Limit::EMax] - spent);
        let energy = (limits[Limit::EMax] - self.day_energy).min(of_share) - self.used.energy;
        let left = |limit: Limit, price: f64| {
            let of_turn = (limits[limit] - self.used.against(limit)).max(0.0);
            let of_day = if energy > 0.0 { energy / price } else { 0.0 };
            if of_turn <= of_day { (of_turn, limit) } else { (of_day, Limit::EMax) }
        };
        let (tokens, limit) = left(Limit::TurnTokens, self.config.alpha);
        Allowance { tokens: (tokens as usize, limit), seconds: left(Limit::TurnSeconds, self.config.gamma) }
    }
}

impl ModelUse {
    pub(super) fn usage(&self, config: &Config) -> Usage {
        let tokens = self.tokens as f64;
        let mut usage = Usage { tokens_in: tokens, energy: config.alpha * tokens, ..Usage::default() };
        usage += Usage::of_time(self.seconds, config);
        usage
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tighter_of_the_turn_and_the_day_binds() {
        let mut budget = ModelBudget::new(&Config::default(), 0.0, None);
        budget.pay(&ModelUse { tokens: 40_000, seconds: 30.0, met: None });
        let of_turn = Allowance { tokens: (60_000, Limit::TurnTokens), seconds: (150.0, Limit::TurnSeconds) };
        assert_eq!(budget.allowance(), of_turn);
        let of_day = Allowance { tokens: (2000, Limit::EMax), seconds: (40.0, Limit::EMax) };
        assert_eq!(ModelBudget::new(&Config::default(), 498.0, None).allowance(), of_day);
        assert_eq!(ModelBudget::new(&Config::default(), 501.0, None).allowance().tokens, (0, Limit::EMax));
    }
}
