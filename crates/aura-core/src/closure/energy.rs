//! What is spent, its Energy Index, and the electricity and CO₂ that it stands for.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::{Config, checked};
use super::limits::Limit;
use crate::Invalid;

/// Sums of floats miss a limit that they meet on paper by less than this.
pub(super) const SLACK: f64 = 1e-9;
/// Far beyond any one call, so more is a caller's mistake.
const MAX_TOKENS: f64 = 1e9;
const MAX_TOOL_CALLS: f64 = 1e6;
const JOULES_PER_KWH: f64 = 3.6e6;

/// What a host says that it has spent. A tool call may be weighted, so it need not be whole.
#[derive(Debug, Clone, Copy, Default)]
pub struct Charge {
    tokens_in: f64,
    tokens_out: f64,
    tool_calls: f64,
}

impl Charge {
    pub fn new(tokens_in: f64, tokens_out: f64, tool_calls: f64) -> Result<Self, Invalid> {
        Ok(Self {
            tokens_in: tokens("tokens_in", tokens_in)?,
            tokens_out: tokens("tokens_out", tokens_out)?,
            tool_calls: calls(tool_calls)?,
        })
    }
}

pub(super) fn tokens(name: &str, count: f64) -> Result<f64, Invalid> {
    checked(name, count, 0.0..=MAX_TOKENS, true)
}

pub(super) fn calls(count: f64) -> Result<f64, Invalid> {
    checked("tool_calls", count, 0.0..=MAX_TOOL_CALLS, false)
}

/// `energy` is added up as it is spent, so that new coefficients do not rewrite the past.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Usage {
    pub cycles: f64,
    pub tokens_in: f64,
    pub tokens_out: f64,
    pub tool_calls: f64,
    pub seconds: f64,
    pub energy: f64,
}

impl Usage {
    pub fn of_charge(Charge { tokens_in, tokens_out, tool_calls }: Charge, config: &Config) -> Self {
        let energy = config.alpha * (tokens_in + tokens_out) + config.beta * tool_calls;
        Self { tokens_in, tokens_out, tool_calls, energy, ..Self::default() }
    }

    pub fn of_time(seconds: f64, config: &Config) -> Self {
        Self { seconds, energy: config.gamma * seconds, ..Self::default() }
    }

    pub fn tokens(&self) -> f64 {
        self.tokens_in + self.tokens_out
    }

    pub fn against(&self, limit: Limit) -> f64 {
        match limit {
            Limit::TurnCycles | Limit::LoopCycles => self.cycles,
            Limit::TurnToolCalls => self.tool_calls,
            Limit::TurnTokens => self.tokens(),
            Limit::TurnSeconds => self.seconds,
            Limit::EMax => self.energy,
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.cycles += more.cycles;
        self.tokens_in += more.tokens_in;
        self.tokens_out += more.tokens_out;
        self.tool_calls += more.tool_calls;
        self.seconds += more.seconds;
        self.energy += more.energy;
    }
}

/// The record's estimates. They cover this device alone: a remote model's electricity is not known here.
pub(super) fn footprint(seconds: f64, config: &Config) -> Value {
    let kwh = seconds * config.watts / JOULES_PER_KWH;
    let band = |estimate: f64| [estimate / config.band_factor, estimate * config.band_factor];
    let source = config.grid_name().map_or("as configured".into(), |name| format!("{name}, from EcoLogits"));
    json!({
        "energy_kwh_est": kwh,
        "energy_kwh_band": band(kwh),
        "energy_method": format!("active seconds x {} W, within a factor of {}", config.watts, config.band_factor),
        "co2_kg_est": kwh * config.grid,
        "co2_ci_band": band(kwh * config.grid),
        "co2_method": format!("kWh x {} kg/kWh ({source})", config.grid),
    })
}

/// Without the noise that adding floats leaves.
pub fn rounded(value: f64) -> f64 {
    (value * 1e9).round() / 1e9
}

/// A whole number is written as one.
pub(super) fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { json!(value as i64) } else { json!(value) }
}
