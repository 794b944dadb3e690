//! The engine's own session: one local day, in which each decision is a turn.
//!
//! A decision writes no row for it. The record is added up from the day's traces when it is asked for, and
//! from the model calls that no trace holds.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::allowance::{ModelUse, PLUGIN_SHARE};
use super::care::Care;
use super::config::Config;
use super::deliberation::{Deliberation, Spent};
use super::energy::{SLACK, Usage};
use super::event::{Breach, Event};
use super::limits::Limit;
use super::session::{Session, SessionState};
use super::summary::Cause;
use crate::Moment;

const OWN_PREFIX: &str = "day_";

pub fn own_session_id(day: Date) -> String {
    format!("{OWN_PREFIX}{day}")
}

pub fn is_own_session(id: &str) -> bool {
    id.starts_with(OWN_PREFIX)
}

/// What the engine keeps of its session from call to call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OwnBooks {
    /// Empty while there is no cool-off.
    #[serde(flatten)]
    care: Care,
    day: Option<Day>,
    /// What each third-party agent has spent in `day`, and whether its share has cut a call short.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    plugins: BTreeMap<String, (f64, bool)>,
}

/// A running total, so that holding a decision to `E_max` reads no trace.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Day {
    date: Date,
    energy: f64,
    is_exhausted: bool,
    /// The part that no trace holds, and whether `E_max` has cut a model call short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    aside: Option<(Spent, bool)>,
}

impl OwnBooks {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Passing `E_max` is one more breach of these `turns`, once a day.
    pub(crate) fn add_to_day(&mut self, date: Date, turns: &Deliberation) {
        let spent: f64 = turns.ended.borrow().iter().map(|turn| turn.energy).sum();
        if spent <= 0.0 {
            return;
        }
        let day = self.day_of(date);
        day.energy += spent;
        let (used, limit) = (day.energy, turns.limits[Limit::EMax]);
        let was_exhausted = std::mem::replace(&mut day.is_exhausted, used > limit + SLACK);
        if day.is_exhausted && !was_exhausted {
            turns.breaches.borrow_mut().push(Breach { cause: Cause::Limit(Limit::EMax), used, limit });
        }
    }

    pub(crate) fn energy(&self, date: Date) -> f64 {
        self.day.filter(|day| day.date == date).map_or(0.0, |day| day.energy)
    }

    /// Why a deep loop of the engine's own may not run now. No one waits for it, so it is the first thing to go.
    pub(crate) fn puts_off_deep_loop(&self, date: Date, config: &Config) -> Option<Cause> {
        let is_spent = self.energy(date) > config.eco_defer_at * config.profile().in_force(config)[Limit::EMax];
        let causes = [
            (!self.care.is_at_ease(), Cause::CareCooloff),
            (config.profile().is_eco(), Cause::EcoDeferred),
            (is_spent, Cause::Limit(Limit::EMax)),
        ];
        causes.into_iter().find_map(|(applies, cause)| applies.then_some(cause))
    }

    pub(crate) fn plugin_energy(&self, date: Date, plugin: &str) -> f64 {
        let is_today = self.day.is_some_and(|day| day.date == date);
        self.plugins.get(plugin).filter(|_| is_today).map_or(0.0, |(spent, _)| *spent)
    }

    /// Counts one turn's model calls. If a limit cut any, that is one breach of `turn`; for `E_max`, and for a
    /// plugin's share of it, one a day.
    pub(crate) fn add_model_use(&mut self, date: Date, plugin: Option<&str>, calls: &[ModelUse], turn: &Deliberation) {
        let mut used = Usage::default();
        calls.iter().for_each(|call| used += call.usage(&turn.config));
        let day = self.day_of(date);
        day.energy += used.energy;
        let (aside, _) = day.aside.get_or_insert_default();
        (aside.energy, aside.seconds) = (aside.energy + used.energy, aside.seconds + used.seconds);
        let (met, left_today) = (calls.iter().find_map(|call| call.met), turn.limits[Limit::EMax] - day.energy);
        if let Some(plugin) = plugin {
            let (spent, was_cut) = self.plugins.entry(plugin.to_owned()).or_default();
            *spent += used.energy;
            let limit = PLUGIN_SHARE * turn.limits[Limit::EMax];
            if met == Some(Limit::EMax) && limit - *spent <= left_today {
                if !std::mem::replace(was_cut, true) {
                    turn.breaches.borrow_mut().push(Breach { cause: Cause::Limit(Limit::EMax), used: *spent, limit });
                }
                return;
            }
        }
        let Some(met) = met else { return };
        let day = self.day_of(date);
        let (_, was_cut) = day.aside.get_or_insert_default();
        if met != Limit::EMax || !(std::mem::replace(was_cut, true) || day.is_exhausted) {
            let used = if met == Limit::EMax { day.energy } else { used.against(met) };
            turn.breaches.borrow_mut().push(Breach { cause: Cause::Limit(met), used, limit: turn.limits[met] });
        }
    }

    fn day_of(&mut self, date: Date) -> &mut Day {
        if self.day.take_if(|day| day.date != date).is_some() {
            self.plugins.clear();
        }
        self.day.get_or_insert(Day { date, energy: 0.0, is_exhausted: false, aside: None })
    }

    /// Starts or ends the cool-off, by the person's state and the engine's turns.
    pub(crate) fn follow(
        &mut self,
        is_stressed: bool,
        turns: Option<&Deliberation>,
        config: &Config,
        now: Moment,
    ) -> Option<Event> {
        let care = &mut self.care;
        if is_stressed && !care.knows_of_stress() {
            return care.start(None, now, config.profile().spec(config));
        }
        if care.is_at_ease() {
            return None;
        }
        if !is_stressed {
            care.clear_stress();
        }
        if let Some(turns) = turns {
            turns.ended.borrow().iter().for_each(|spent| care.end_turn(*spent, true, config));
        }
        care.review(now).inspect(|_| *care = Care::default())
    }

    /// The record of a day with these decisions and breaches.
    pub(crate) fn record(&self, day: Date, turns: &[Spent], breaches: &[Cause], config: &Config, now: Moment) -> Value {
        let mut state = SessionState {
            turns: turns.len() as u32,
            breaches: breaches.len() as u32,
            last_breach: breaches.last().copied(),
            care: self.care.clone(),
            ..SessionState::default()
        };
        let aside = self.day.filter(|own| own.date == day).and_then(|own| own.aside).map(|(spent, _)| spent);
        for &Spent { energy, seconds } in turns.iter().chain(&aside) {
            state.used += Usage { energy, seconds, ..Usage::default() };
        }
        state.last_turn.extend(turns.last().map(|turn| ("E_turn".into(), turn.energy.into())));
        Session::resume(state, *config, now).record(&own_session_id(day))
    }
}
