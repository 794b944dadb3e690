//! The limits, and the modes that tighten them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut, RangeInclusive};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::{Config, checked};
use super::energy::{SLACK, number, rounded};
use crate::{Invalid, require};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    TurnCycles,
    TurnToolCalls,
    TurnTokens,
    TurnSeconds,
    LoopCycles,
    EMax,
}

impl Limit {
    pub const ALL: [Self; 6] =
        [Self::TurnCycles, Self::TurnToolCalls, Self::TurnTokens, Self::TurnSeconds, Self::LoopCycles, Self::EMax];
    pub(super) const OF_TURN: [Self; 4] = [Self::TurnCycles, Self::TurnToolCalls, Self::TurnTokens, Self::TurnSeconds];

    pub(super) fn name(self) -> &'static str {
        ["turn_cycles", "turn_tool_calls", "turn_tokens", "turn_seconds", "loop_cycles", "e_max"][self as usize]
    }

    pub(super) fn checked(self, name: &str, value: f64) -> Result<f64, Invalid> {
        checked(name, value, self.range(), self.is_count())
    }

    pub(super) fn range(self) -> RangeInclusive<f64> {
        (if self.is_count() { 1.0 } else { 0.001 })..=1e12
    }

    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::TurnCycles => "The most cycles in a turn, over all its loops.",
            Self::TurnToolCalls => "The most tool calls in a turn.",
            Self::TurnTokens => "The most LLM tokens in a turn, in and out together.",
            Self::TurnSeconds => "The most active seconds in a turn.",
            Self::LoopCycles => "The most cycles in one deep loop.",
            Self::EMax => "A session's allowance of energy, E. Each day opens a new one.",
        }
    }

    fn is_count(self) -> bool {
        !matches!(self, Self::TurnSeconds | Self::EMax)
    }
}

/// Limits that a host asks for.
pub type Caps = BTreeMap<Limit, f64>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Limits([f64; 6]);

impl Limits {
    pub const STANDARD: Self = Self([12.0, 24.0, 100_000.0, 180.0, 6.0, 500.0]);
    pub const NONE: Self = Self([f64::INFINITY; 6]);

    pub fn from_caps(caps: &Caps) -> Result<Self, Invalid> {
        let mut limits = Self::NONE;
        for (limit, cap) in caps {
            limits[*limit] = limit.checked(limit.name(), *cap)?;
        }
        Ok(limits)
    }

    pub fn min(self, other: Self) -> Self {
        Self(Limit::ALL.map(|limit| self[limit].min(other[limit])))
    }

    /// Counts round down, though not to nothing.
    pub fn scaled(mut self, which: &[Limit], factor: f64) -> Self {
        for &limit in which {
            let scaled = self[limit] * factor;
            self[limit] =
                self[limit].min(if limit.is_count() { (scaled + SLACK).floor().max(1.0) } else { rounded(scaled) });
        }
        self
    }
}

impl Index<Limit> for Limits {
    type Output = f64;

    fn index(&self, limit: Limit) -> &f64 {
        &self.0[limit as usize]
    }
}

impl IndexMut<Limit> for Limits {
    fn index_mut(&mut self, limit: Limit) -> &mut f64 {
        &mut self.0[limit as usize]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Standard,
    Eco,
    DecideFirst,
    Regulatory,
}

/// A session's limits: those that it starts from, and what tightens them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The host's own limits, which stand in for the standard ones and may be higher.
    #[serde(default, skip_serializing_if = "Caps::is_empty")]
    pub base: Caps,
    pub modes: BTreeSet<Mode>,
    pub limits: Caps,
}

impl Profile {
    pub(super) fn is_eco(&self) -> bool {
        self.modes.contains(&Mode::Eco) || self.modes.contains(&Mode::Regulatory)
    }

    pub(super) fn decides_first(&self) -> bool {
        self.modes.contains(&Mode::DecideFirst)
    }

    /// Adds the modes and limits of `other`, unless it asks for more than this profile and those modes allow.
    pub(super) fn tighten(&mut self, other: Self, config: &Config) -> Result<(), Invalid> {
        let asked = Limits::from_caps(&other.limits)?;
        let mut tightened = self.clone().with_modes_of(&other);
        let allowed = tightened.in_force(config);
        for &limit in other.limits.keys() {
            let (name, most) = (limit.name(), allowed[limit]);
            require!(asked[limit] <= most, "{name} can only be tightened: it is {most}, and {} is more", asked[limit]);
        }
        tightened.limits.extend(other.limits);
        *self = tightened;
        Ok(())
    }

    pub(super) fn with_modes_of(mut self, other: &Self) -> Self {
        self.modes.extend(other.modes.iter().filter(|mode| **mode != Mode::Standard));
        self
    }

    pub(super) fn in_force(&self, config: &Config) -> Limits {
        let base = self.before_modes(config);
        let mut limits = base;
        if self.is_eco() {
            limits = limits.min(base.scaled(&Limit::ALL, config.eco_factor));
        }
        if self.decides_first() {
            let halved = base.scaled(&Limit::OF_TURN, config.decide_first_factor);
            limits = limits.min(halved.scaled(&[Limit::LoopCycles], config.decide_first_factor));
        }
        for (&limit, cap) in &self.limits {
            limits[limit] = limits[limit].min(*cap);
        }
        limits
    }

    /// A limit that the person has set below its default binds a host's own too.
    fn before_modes(&self, config: &Config) -> Limits {
        let mut limits = config.standard;
        for (&limit, &own) in &self.base {
            let is_lowered = limits[limit] < Limits::STANDARD[limit];
            limits[limit] = if is_lowered { own.min(limits[limit]) } else { own };
        }
        limits
    }

    /// The record's `closure_budget_spec`.
    pub fn spec(&self, config: &Config) -> Value {
        let limits = self.in_force(config);
        json!({
            "cb_profile": self.name(),
            "cb_turn_default": number(limits[Limit::TurnCycles]),
            "cb_loop_default": number(limits[Limit::LoopCycles]),
            "cb_session_default": number(limits[Limit::EMax]),
            "cb_turn_tool_calls": number(limits[Limit::TurnToolCalls]),
            "cb_turn_tokens": number(limits[Limit::TurnTokens]),
            "cb_turn_seconds": number(limits[Limit::TurnSeconds]),
        })
    }

    fn name(&self) -> String {
        let parts = [
            (!self.base.is_empty(), "custom"),
            (self.is_eco(), "eco"),
            (self.decides_first(), "decide_first"),
            (self.modes.contains(&Mode::Regulatory), "regulatory"),
        ];
        let names: Vec<&str> = parts.into_iter().filter_map(|(on, name)| on.then_some(name)).collect();
        if names.is_empty() { "standard".into() } else { names.join("+") }
    }
}
