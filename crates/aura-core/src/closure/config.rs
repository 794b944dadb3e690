//! The `closure.*` settings.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::energy::number;
use super::limits::{Limit, Limits, Mode, Profile};
use crate::policy::described::{Described, SWITCH, between, described};
use crate::{Invalid, require};

/// kg of CO₂ for each kWh, from EcoLogits.
const GRIDS: [(&str, f64); 2] = [("world", 0.473), ("india", 0.708)];
const GRID_FIGURES: RangeInclusive<f64> = 0.0..=2.0;
/// No factor can loosen a limit.
const SHARE: RangeInclusive<f64> = 0.01..=1.0;

macro_rules! config {
    (
        numbers { $($number:ident = $default:expr, $range:expr, $is_whole:expr, $meaning:literal;)+ }
        switches { $($switch:ident, $effect:literal;)+ }
    ) => {
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub struct Config {
            $(pub(super) $number: f64,)+
            $(pub(super) $switch: bool,)+
            pub(super) standard: Limits,
            pub(super) grid: f64,
        }

        impl Default for Config {
            fn default() -> Self {
                Self { $($number: $default,)+ $($switch: false,)+ standard: Limits::STANDARD, grid: GRIDS[0].1 }
            }
        }

        impl Config {
            /// False if there is no such number or switch.
            fn set_plain(&mut self, name: &str, value: &Value) -> Result<bool, Invalid> {
                let key = format!("closure.{name}");
                match name {
                    $(stringify!($number) => self.$number = checked(&key, parsed(value), $range, $is_whole)?,)+
                    $(stringify!($switch) => self.$switch = switch(&key, value)?,)+
                    _ => return Ok(false),
                }
                Ok(true)
            }

            fn plain_described() -> Vec<Described> {
                vec![
                    $(described(concat!("closure.", stringify!($switch)), SWITCH, $effect),)+
                    $(described(concat!("closure.", stringify!($number)), between::<f64>($range), $meaning),)+
                ]
            }

            fn plain(&self) -> Vec<(&'static str, Value)> {
                vec![$((stringify!($switch), json!(self.$switch)),)+ $((stringify!($number), number(self.$number)),)+]
            }
        }
    };
}

config! {
    numbers {
        alpha = 0.001, 0.0..=1e3, false, "The energy of one LLM token.";
        beta = 0.5, 0.0..=1e3, false, "The energy of one tool call.";
        gamma = 0.05, 0.0..=1e3, false, "The energy of one active second.";
        eco_factor = 0.6, SHARE, false, "The share of each limit that Eco leaves.";
        decide_first_factor = 0.5, SHARE, false, "The share of a turn's and a loop's limits that Decide-First leaves.";
        hold_factor = 0.75, SHARE, false, "The share of a turn's limits that a hold leaves.";
        load_factor = 0.5, SHARE, false, "The share of a turn's limits that high load leaves.";
        nudge_at = 0.8, SHARE, false, "The share of any limit from which a cycle is nudged to finish.";
        eco_defer_at = 0.5, SHARE, false, "The share of `e_max` past which Eco puts off deep loops that are not urgent.";
        resonance_at = 0.8, SHARE, false, "The share of `e_max` past which high resonance stops memory writes.";
        summary_share = 0.1, 0.01..=0.5, false, "The share of a turn's LLM tokens that is kept for its summary.";
        drift_moves = 5.0, 1.0..=1e3, true, "How many moves off the question make a breach.";
        escalate_at = 3.0, 1.0..=1e3, true, "How many breaches make a session escalate.";
        watts = 15.0, 0.0..=1e6, false, "The power that is assumed while a turn is active, for the estimate of kWh.";
        band_factor = 2.0, 1.0..=100.0, false, "An estimate's band runs from it divided by this to it multiplied by this.";
    }
    switches {
        eco, "Turns Eco on for all sessions: tighter limits and shorter summaries.";
        decide_first, "Turns Decide-First on for all sessions: tighter limits, no holds, and loops end in a decision.";
        regulatory, "Turns Eco on, and lets `closure.hide_co2` take effect.";
        hide_co2, "In regulatory mode, takes CO2 off the meter, though not off the record.";
    }
}

impl Config {
    /// Sets `closure.NAME`, from its value or from text; null brings back the default. Returns the value to store.
    pub(crate) fn set(&mut self, name: &str, value: &Value) -> Result<Value, Invalid> {
        let Some(default) = Self::default().get(name) else {
            let names: Vec<&str> = self.entries().map(|(name, _)| name).collect();
            return Err(Invalid(format!("unknown setting \"closure.{name}\"; closure has: {}", names.join(", "))));
        };
        let given = if value.is_null() { &default } else { value };
        if let Some(limit) = Limit::ALL.into_iter().find(|limit| limit.name() == name) {
            self.standard[limit] = limit.checked(&format!("closure.{name}"), parsed(given))?;
        } else if !self.set_plain(name, given)? {
            self.grid = grid(given)?;
        }
        Ok(self.get(name).filter(|_| !value.is_null()).unwrap_or_default())
    }

    pub(crate) fn listing(&self) -> impl Iterator<Item = (String, Value)> {
        self.entries().map(|(name, value)| (format!("closure.{name}"), value))
    }

    pub(crate) fn described() -> impl Iterator<Item = Described> {
        let limits = Limit::ALL
            .map(|limit| described(format!("closure.{}", limit.name()), between(limit.range()), limit.meaning()));
        let named = GRIDS.map(|(name, figure)| format!("`{name}` ({figure})")).join(", ");
        let grids = format!("{named}, or {}", between(GRID_FIGURES));
        let grid =
            described("closure.grid", grids, "Kilograms of CO2 for each kWh. The named figures are from EcoLogits.");
        limits.into_iter().chain(Self::plain_described()).chain([grid])
    }

    /// The modes that are switched on for every session.
    pub fn profile(&self) -> Profile {
        let switches =
            [(self.eco, Mode::Eco), (self.decide_first, Mode::DecideFirst), (self.regulatory, Mode::Regulatory)];
        Profile {
            modes: switches.into_iter().filter_map(|(on, mode)| on.then_some(mode)).collect(),
            ..Profile::default()
        }
    }

    pub(super) fn grid_name(&self) -> Option<&'static str> {
        GRIDS.into_iter().find(|(_, figure)| *figure == self.grid).map(|(name, _)| name)
    }

    fn get(&self, name: &str) -> Option<Value> {
        self.entries().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    fn entries(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let limits = Limit::ALL.map(|limit| (limit.name(), number(self.standard[limit])));
        limits.into_iter().chain(self.plain()).chain([("grid", self.grid_name().map_or(json!(self.grid), Value::from))])
    }
}

pub(super) fn checked(name: &str, value: f64, range: RangeInclusive<f64>, is_whole: bool) -> Result<f64, Invalid> {
    require!(
        range.contains(&value) && (!is_whole || value.fract() == 0.0),
        "{name} must be a {}number from {} to {}",
        if is_whole { "whole " } else { "" },
        range.start(),
        range.end()
    );
    Ok(value)
}

/// What is not a number becomes NaN, which no range holds.
fn parsed(value: &Value) -> f64 {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).unwrap_or(f64::NAN)
}

fn switch(key: &str, value: &Value) -> Result<bool, Invalid> {
    match (value.as_bool(), value.as_str().map(|text| text.trim().to_lowercase()).as_deref()) {
        (Some(true), _) | (_, Some("true" | "on")) => Ok(true),
        (Some(false), _) | (_, Some("false" | "off")) => Ok(false),
        _ => Err(Invalid(format!("{key} must be true or false"))),
    }
}

fn grid(value: &Value) -> Result<f64, Invalid> {
    let named =
        GRIDS.into_iter().find(|(name, _)| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(name)));
    let figure = named.map_or_else(|| parsed(value), |(_, figure)| figure);
    require!(GRID_FIGURES.contains(&figure), "closure.grid must be world, india, or from 0 to 2 kg of CO2 a kWh");
    Ok(figure)
}
