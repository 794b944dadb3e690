//! The engine's own settings.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use jiff::civil::{DateTime, Time, time};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::meaning::Subject;
use crate::policy::described::{Described, SWITCH, between, described};
use crate::policy::pacing::MAX_TOKENS;
use crate::policy::rule::Rules;
use crate::policy::urgency::{self, UrgencySettings};
use crate::privacy::retention::{Class, Period};
use crate::types::candidate::check_kind;
use crate::types::span::Span;
use crate::types::time::{MINUTE_MS, SECOND_MS};
use crate::{Invalid, ModelSettings, Moment, Surface, require};

/// What may stand before the dot in a key of the engine's own. Any other name there is an agent's.
pub const GROUPS: [&str; 8] = ["closure", "memory", "model", "retention", "rule", "snooze", "surface", "urgent"];

const CEILING: u32 = 3;
const WINDOW_MIN: u32 = 30;
const CONFIRM_TIMEOUT_S: u32 = 60;
const DIGEST_AT: [Time; 1] = [time(18, 0, 0, 0)];
const CEILINGS: RangeInclusive<u32> = 1..=MAX_TOKENS as u32;
const DAILY_CAPS: RangeInclusive<u32> = 1..=1_000_000;
const WINDOWS_MIN: RangeInclusive<u32> = 0..=24 * 60;
const CONFIRM_TIMEOUTS_S: RangeInclusive<u32> = 1..=24 * 3600;
const URGENT_CARDS: RangeInclusive<u32> = 0..=24;
const NAMES: &str = "ceiling, daily_cap, window_min, confirm_timeout_s, quiet_hours, digest_at, \
 urgent_per_day, urgent_kinds, urgent.SOURCE, reworded_repeats, shadow, snooze, snooze.KIND, surface.KIND, rule.NAME, \
 retention.TYPE, memory.paused, closure.NAME, model.NAME";

#[derive(Debug, Clone, Default)]
pub struct Settings {
    ceiling: Option<u32>,
    daily_cap: Option<u32>,
    window_min: Option<u32>,
    confirm_timeout_s: Option<u32>,
    quiet_hours: Vec<Span>,
    digest_at: Option<Vec<Time>>,
    pub(crate) urgency: UrgencySettings,
    shadow: bool,
    /// When each ends, by kind. The empty name stands for every kind.
    snoozes: BTreeMap<String, Moment>,
    surfaces: BTreeMap<String, Surface>,
    pub(crate) rules: Rules,
    joins_rewordings: Option<bool>,
    retention: BTreeMap<Class, Period>,
    memory_paused: bool,
    pub closure: crate::closure::Config,
    pub model: ModelSettings,
    /// Those above that were set, as they are stored.
    chosen: BTreeMap<String, Value>,
}

impl Settings {
    /// Whether `key` has the form of an agent's setting, `AGENT.NAME`.
    pub fn belongs_to_agent(key: &str) -> Option<&str> {
        key.split_once('.').map(|(owner, _)| owner).filter(|owner| !GROUPS.contains(owner))
    }

    /// Whether the text switches a setting off.
    pub fn is_off(text: &str) -> bool {
        matches!(text, "" | "off" | "none")
    }

    /// Sets one, from its value or from text; null brings back the default. Returns the value to store.
    pub fn set(&mut self, key: &str, value: &Value) -> Result<Value, Invalid> {
        let number = |setting: &mut Option<u32>, range| {
            *setting = whole_number(key, value, range)?;
            Ok::<_, Invalid>(json!(setting))
        };
        let stored = match key.split_once('.').unwrap_or((key, "")) {
            _ if key == "ceiling" => number(&mut self.ceiling, CEILINGS)?,
            _ if key == "daily_cap" => number(&mut self.daily_cap, DAILY_CAPS)?,
            _ if key == "window_min" => number(&mut self.window_min, WINDOWS_MIN)?,
            _ if key == "confirm_timeout_s" => number(&mut self.confirm_timeout_s, CONFIRM_TIMEOUTS_S)?,
            _ if key == "quiet_hours" => {
                let text = text_unless_off(key, value)?;
                self.quiet_hours = text.map(Span::several).transpose()?.unwrap_or_default();
                json!(text)
            }
            _ if key == "digest_at" => {
                let text = if *value == false { Some("off") } else { text(key, value)? };
                self.digest_at = text.map(times_of_day).transpose()?;
                json!(text.map(|text| if Self::is_off(text) { "off" } else { text }))
            }
            _ if key == "urgent_per_day" => number(&mut self.urgency.per_day, URGENT_CARDS)?,
            _ if key == "urgent_kinds" => {
                let text = text_unless_off(key, value)?;
                self.urgency.kinds = text.map(str::parse).transpose()?.unwrap_or_default();
                json!(text)
            }
            ("urgent", source) => {
                require!(!source.trim().is_empty(), "name a source or an agent, as in urgent.monitor");
                let stored = switch(key, value, &mut false)?;
                put(&mut self.urgency.rights, source, stored.as_bool());
                stored
            }
            _ if key == "shadow" => switch(key, value, &mut self.shadow)?,
            _ if key == "reworded_repeats" => {
                let stored = switch(key, value, &mut false)?;
                self.joins_rewordings = stored.as_bool();
                stored
            }
            ("snooze", kind) => {
                if key != "snooze" {
                    check_kind(kind)?;
                }
                let end = text_unless_off(key, value)?.map(|text| Moment::deserialize(json!(text))).transpose();
                let end = end.map_err(|_| Invalid(format!("{key} must be a time with a zone")))?;
                put(&mut self.snoozes, kind, end);
                json!(end.map(Moment::in_utc))
            }
            ("surface", kind) => {
                check_kind(kind)?;
                let surface = text(key, value)?.map(Surface::from_name).transpose()?;
                put(&mut self.surfaces, kind, surface);
                json!(surface)
            }
            ("closure", name) => self.closure.set(name, value)?,
            ("model", name) => self.model.set(name, value)?,
            ("retention", name) => {
                let class = Class::from_name(name)?;
                let period = (!value.is_null()).then(|| Period::from_value(value)).transpose()?;
                self.retention.insert(class, period.unwrap_or(class.default_period()));
                json!(period)
            }
            ("memory", "paused") => switch(key, value, &mut self.memory_paused)?,
            ("rule", name) => {
                let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
                require!(!name.is_empty() && name.chars().all(is_plain), "a rule's name has letters, digits, - and _");
                let text = text(key, value)?;
                self.rules.put(name, text.map(str::parse).transpose()?);
                json!(text)
            }
            _ => return Err(Invalid(format!("unknown setting {key:?}; there are {NAMES}, and AGENT.NAME"))),
        };
        put(&mut self.chosen, key, Some(stored.clone()).filter(|value| !value.is_null()));
        Ok(stored)
    }

    /// Every setting in force, defaults too.
    pub fn listing(&self) -> Map<String, Value> {
        let defaults = [
            ("ceiling", json!(CEILING)),
            ("daily_cap", json!(self.daily_cap())),
            ("window_min", json!(WINDOW_MIN)),
            ("confirm_timeout_s", json!(CONFIRM_TIMEOUT_S)),
            ("quiet_hours", Value::Null),
            ("digest_at", json!(DIGEST_AT[0].strftime("%H:%M").to_string())),
            ("urgent_per_day", json!(urgency::DEFAULT_PER_DAY)),
            ("urgent_kinds", Value::Null),
            ("reworded_repeats", json!(true)),
            ("shadow", json!(false)),
            ("memory.paused", json!(false)),
        ];
        let retention = Class::ALL.map(|class| (class.key(), json!(class.default_period())));
        defaults
            .into_iter()
            .chain(ModelSettings::defaults())
            .map(|(key, value)| (key.to_owned(), value))
            .chain(retention)
            .chain(self.closure.listing())
            .chain(self.chosen.clone())
            .collect()
    }

    /// Every setting of the engine's own, with what it takes and what it means.
    pub fn described() -> Vec<Described> {
        let own = [
            described("ceiling", between(CEILINGS), "The tokens that each day starts with. An interruption takes one."),
            described(
                "daily_cap",
                between(DAILY_CAPS),
                "The most cards that take a token in a day, whatever Useful gives back. Unset, twice the ceiling.",
            ),
            described("window_min", between(WINDOWS_MIN), "Minutes after an interruption in which no other comes."),
            described("confirm_timeout_s", between(CONFIRM_TIMEOUTS_S), "Seconds that a card waits for your consent."),
            described(
                "quiet_hours",
                "such as `22:00-07:00`, or `mon-fri 22:00-07:00; sat 23:30-09:00; sun`",
                "When ordinary cards wait. A night belongs to the day on which it begins.",
            ),
            described(
                "digest_at",
                "a time, several such as `08:00,18:00`, or `off`",
                "When a silent card lists what was held back.",
            ),
            described(
                "urgent_per_day",
                between(URGENT_CARDS),
                "Urgent cards that may come in a day once the tokens are spent. With 0, nothing is urgent.",
            ),
            described("urgent_kinds", "such as `OUTAGE,PAGE_*`", "Kinds that are urgent whatever their priority."),
            described(
                "urgent.SOURCE",
                SWITCH,
                "Whether this source or agent may be urgent. Unless it is set, the host and the built-in agents may.",
            ),
            described("reworded_repeats", SWITCH, "With an encoder, whether a reworded title joins its topic."),
            described("shadow", SWITCH, "Decide and keep traces as usual, but show no card."),
            described("snooze", "a time with a zone", "Ordinary cards wait until then. `aura snooze` sets it."),
            described("snooze.KIND", "a time with a zone", "Cards of this kind wait until then, urgent ones too."),
            described(
                "surface.KIND",
                "`PHONE_CARD`, `WATCH`, `EARBUD_TTS` or `SILENT`",
                "Where cards of this kind go, in place of where their proposer sends them.",
            ),
            described(
                "rule.NAME",
                "such as `never about football`, `always about the house`, or `kind=BUILD_*,REVIEW agent=host hours=22:00-07:00 days=fri-sun`",
                "Holds back the cards that match every part given, or with `always` asks for them. NAME has letters, digits, `-` and `_`.",
            ),
            described("memory.paused", SWITCH, "While it is on, no agent sees a new signal."),
        ];
        let groups = Class::ALL.map(Class::described).into_iter().chain(ModelSettings::described());
        own.into_iter().chain(groups).chain(crate::closure::Config::described()).collect()
    }

    /// What is older than this is due to be erased. None if the class is kept for ever.
    pub fn cutoff(&self, class: Class, now: Moment) -> Option<Moment> {
        self.retention.get(&class).copied().unwrap_or(class.default_period()).cutoff(now)
    }

    pub fn memory_paused(&self) -> bool {
        self.memory_paused
    }

    pub fn ceiling(&self) -> u32 {
        self.ceiling.unwrap_or(CEILING)
    }

    pub(crate) fn daily_cap(&self) -> u32 {
        self.daily_cap.unwrap_or(2 * self.ceiling())
    }

    pub(crate) fn window_ms(&self) -> i64 {
        i64::from(self.window_min.unwrap_or(WINDOW_MIN)) * MINUTE_MS
    }

    pub(crate) fn confirm_timeout_ms(&self) -> i64 {
        i64::from(self.confirm_timeout_s.unwrap_or(CONFIRM_TIMEOUT_S)) * SECOND_MS
    }

    pub fn shadow(&self) -> bool {
        self.shadow
    }

    pub(crate) fn quiet_span(&self, local: DateTime) -> Option<&Span> {
        self.quiet_hours.iter().find(|span| span.contains(local))
    }

    pub(crate) fn digest_at(&self) -> &[Time] {
        self.digest_at.as_deref().unwrap_or(&DIGEST_AT)
    }

    /// When the kind's snooze ends. An urgent card heeds only a snooze of its own kind.
    pub(crate) fn snoozed_until(&self, kind: &str, is_urgent: bool) -> Option<Moment> {
        self.snoozes.get("").filter(|_| !is_urgent).max(self.snoozes.get(kind)).copied()
    }

    /// A snooze speaks of now, and shadow mode would hide what a rehearsal is meant to show.
    pub(crate) fn for_rehearsal(&self) -> Self {
        Self { shadow: false, snoozes: BTreeMap::new(), ..self.clone() }
    }

    pub(crate) fn surface_for(&self, kind: &str) -> Option<Surface> {
        self.surfaces.get(kind).copied()
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.rules.subjects()
    }

    pub fn has_subjects(&self) -> bool {
        self.rules.stamp != 0
    }

    pub(crate) fn subjects_stamp(&self) -> u32 {
        self.rules.stamp
    }

    pub(crate) fn joins_rewordings(&self) -> bool {
        self.joins_rewordings != Some(false) && self.model.embeddings.is_some()
    }
}

pub(crate) fn put<T>(map: &mut BTreeMap<String, T>, key: &str, value: Option<T>) {
    match value {
        Some(value) => map.insert(key.to_owned(), value),
        None => map.remove(key),
    };
}

pub(crate) fn whole_number(key: &str, value: &Value, range: RangeInclusive<u32>) -> Result<Option<u32>, Invalid> {
    let number = match value {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_u64().and_then(|number| number.try_into().ok()),
    };
    let (low, high) = (range.start(), range.end());
    require!(number.is_some_and(|number| range.contains(&number)), "{key} must be a whole number from {low} to {high}");
    Ok(number)
}

fn times_of_day(text: &str) -> Result<Vec<Time>, Invalid> {
    let parts = text.split([',', ';', ' ']).filter(|part| !Settings::is_off(part));
    let times = parts.map(|part| Time::strptime("%H:%M", part)).collect::<Result<_, _>>();
    times.map_err(|_| Invalid("digest_at is a time such as 18:00, several such as 08:00,18:00, or off".into()))
}

fn text<'a>(key: &str, value: &'a Value) -> Result<Option<&'a str>, Invalid> {
    require!(value.is_null() || value.is_string(), "{key} must be text");
    Ok(value.as_str().map(str::trim))
}

pub(crate) fn text_unless_off<'a>(key: &str, value: &'a Value) -> Result<Option<&'a str>, Invalid> {
    Ok(text(key, value)?.filter(|text| !Settings::is_off(text)))
}

pub(crate) fn switch(key: &str, value: &Value, setting: &mut bool) -> Result<Value, Invalid> {
    let given = match value.as_str().map(|text| text.trim().to_lowercase()).as_deref() {
        Some("true" | "on" | "yes" | "1") => Some(true),
        Some("false" | "off" | "no" | "0") => Some(false),
        _ => value.as_bool(),
    };
    require!(given.is_some() || value.is_null(), "{key} must be true or false");
    *setting = given == Some(true);
    Ok(json!(given))
}
