//! The engine's working set, and the calls that change it. Each submodule adds one group of them.

mod actions;
mod admission;
mod cards;
mod closure;
mod deliberation;
mod digest;
mod episodes;
pub mod health;
mod held;
mod joining;
mod meaning;
pub mod rehearsal;
mod taps;
mod teaching;
mod timers;
mod upkeep;
mod urgent;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::admission::{Admitted, Earlier};
pub use self::deliberation::DecisionInputs;
pub use self::held::HeldView;
pub use self::meaning::{CardInMind, Kinship};
use crate::arbiter::health::Health;
use crate::closure::OwnBooks;
use crate::meaning::Meanings;
use crate::policy::attention::Attention;
use crate::policy::gates::{Policy, Situation};
use crate::policy::learning::Lessons;
use crate::policy::night::Waking;
use crate::policy::trust;
use crate::policy::urgency::Dismissals;
use crate::privacy::retention::Chores;
use crate::trace::Wording;
use crate::types::id::Serials;
use crate::{
    Budget, BudgetChange, Card, CardId, Change, DAY_MS, Date, Entry, Event, Evidence, Invalid, Journal, Ledger, Moment,
    Mute, Pace, PersonState, PrivateText, Run, Settings, Zone,
};

/// The small state that is stored as one row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub(crate) ledger: Ledger,
    pub(crate) attention: Attention,
    serials: Serials,
    /// When each agent next wants a tick.
    wakes: BTreeMap<String, Moment>,
    #[serde(default)]
    chores: Chores,
    #[serde(default)]
    unanswered: Vec<teaching::Unanswered>,
    #[serde(default)]
    pub health: Health,
    #[serde(default, skip_serializing_if = "OwnBooks::is_empty")]
    care: OwnBooks,
    #[serde(default, skip_serializing_if = "Dismissals::is_empty")]
    urgent_dismissals: Dismissals,
    #[serde(default, skip_serializing_if = "Waking::is_empty")]
    pub(crate) waking: Waking,
    /// How many cards have interrupted, up to the few that a new store promises.
    #[serde(default)]
    pub(crate) first_cards: u32,
    /// Since when there has been something for the next digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest_owed_since: Option<Moment>,
    /// While something bears a time far ahead of the clock: the last date seen, and how many came before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    behind: Option<(Date, u8)>,
    /// No card with a lower serial is open. An index of the open ones would cost each decision a page.
    #[serde(default)]
    pub open_cards_from: i64,
    /// Whether all of the store's data came from replays.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_replays: bool,
    clock: Clock,
}

/// Changes at every call, but is worth no commit of its own: losing it costs one needless tick.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Clock {
    /// The last call that moved the day, and the latest time that any such call gave.
    last: Option<Moment>,
    latest: Option<Moment>,
    /// When something last happened that agents should look at, and those that have been asked since.
    #[serde(rename = "stirred_at")]
    tick_requested_at: Option<Moment>,
    #[serde(default)]
    asked: BTreeSet<String>,
}

impl State {
    pub fn needs_saving(&self, saved: &Self) -> bool {
        let Self {
            ledger,
            attention,
            serials,
            wakes,
            chores,
            unanswered,
            health,
            care,
            urgent_dismissals,
            waking,
            first_cards,
            digest_owed_since,
            behind,
            open_cards_from: _,
            only_replays: _,
            clock: _,
        } = self;
        (ledger, attention, serials, wakes) != (&saved.ledger, &saved.attention, &saved.serials, &saved.wakes)
            || (chores, unanswered, health, care) != (&saved.chores, &saved.unanswered, &saved.health, &saved.care)
            || (urgent_dismissals, waking) != (&saved.urgent_dismissals, &saved.waking)
            || (first_cards, digest_owed_since, behind) != (&saved.first_cards, &saved.digest_owed_since, &saved.behind)
    }

    /// Whether `saved` lacks a tick that this has had, so that another process would take it to be still due.
    pub fn has_unsaved_tick(&self, saved: &Self) -> bool {
        self.clock != saved.clock
    }

    pub fn budget(&self, ceiling: u32) -> Option<Budget> {
        self.ledger.budget(ceiling)
    }

    pub fn erasures(&self) -> u64 {
        self.chores.erasures
    }

    pub fn unscrubbed_since(&self) -> Option<Moment> {
        self.chores.unscrubbed_since
    }
}

/// What a store holds that is still in play.
#[derive(Debug, Default)]
pub struct Saved {
    pub state: State,
    pub settings: Settings,
    pub waiting: Vec<Entry>,
    pub cards: Vec<Card>,
    pub runs: Vec<Run>,
    pub lessons: Vec<(String, String, Vec<Evidence>)>,
    pub pace: Pace,
}

pub struct Arbiter {
    zone: Zone,
    settings: Settings,
    state: State,
    lessons: Lessons,
    pace: Pace,
    /// Held and scheduled candidates, by serial.
    waiting: BTreeMap<i64, Entry>,
    /// Their serials, by id and agent.
    serials: BTreeMap<(String, String), i64>,
    cards: BTreeMap<CardId, Card>,
    runs: BTreeMap<CardId, Run>,
    pub journal: Journal,
    pub wording: Wording,
    /// Lent by the caller for each call, since it must outlive a working set that is loaded again.
    pub private: PrivateText,
    /// Lent too, and only for that call.
    pub meanings: Meanings,
}

impl Arbiter {
    pub fn new(zone: Zone, saved: Saved) -> Self {
        Self {
            zone,
            settings: saved.settings,
            state: saved.state,
            lessons: Lessons::new(saved.lessons, &saved.pace.background),
            pace: saved.pace,
            serials: saved
                .waiting
                .iter()
                .map(|entry| ((entry.id.clone(), entry.agent.clone()), entry.serial))
                .collect(),
            waiting: saved.waiting.into_iter().map(|entry| (entry.serial, entry)).collect(),
            cards: saved.cards.into_iter().map(|card| (card.id, card)).collect(),
            runs: saved.runs.into_iter().map(|run| (run.card, run)).collect(),
            journal: Journal::default(),
            wording: Wording::default(),
            private: PrivateText::default(),
            meanings: Meanings::default(),
        }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// None until a call has started the first day.
    pub fn budget(&self) -> Option<Budget> {
        self.state.budget(self.settings.ceiling())
    }

    pub fn tokens(&self) -> u32 {
        self.state.ledger.tokens(self.settings.ceiling())
    }

    /// Returns the value to store.
    pub fn configure(&mut self, key: &str, value: &Value) -> Result<Value, Invalid> {
        let ceiling = self.settings.ceiling();
        let stored = self.settings.set(key, value)?;
        if self.settings.ceiling() != ceiling {
            self.note_budget(BudgetChange::Ceiling);
        }
        self.follow_settings();
        Ok(stored)
    }

    /// Drops what rested on earlier settings.
    pub fn follow_settings(&mut self) {
        if !self.settings.shadow() {
            self.state.attention.leave_shadow();
            if self.state.ledger.leave_shadow() {
                self.note_budget(BudgetChange::Refund);
            }
        }
        self.drop_plan();
    }

    pub fn set_only_replays(&mut self, only_replays: bool) {
        self.state.only_replays = only_replays;
    }

    pub fn health(&mut self) -> &mut Health {
        &mut self.state.health
    }

    pub fn set_dnd(&mut self, on: bool, expires_at: Option<Moment>, at: Moment, now: Moment) {
        self.state.attention.set_dnd(on, expires_at, at, now);
        self.pause_expiries(now);
    }

    pub fn note_unlock(&mut self, at: Moment, now: Moment) {
        let at = at.min(now);
        self.state.waking.note_unlock(at, self.zone.local(at), now);
    }

    pub fn report_person(&mut self, agent: &str, state: PersonState, since: Moment) {
        if trust::may_report_state(agent) {
            self.state.attention.set_person(state, since);
        }
    }

    pub fn mute(&mut self, mute: Mute) {
        let data = json!({"app": mute.app, "channel": mute.channel, "end": self.zone.format(mute.end)});
        self.emit("mute_started", mute.start, data);
        self.state.attention.add_mute(mute);
    }

    /// Those that hold, and those that ended in the last day.
    pub fn mutes(&self) -> &[Mute] {
        self.state.attention.mutes()
    }

    pub fn is_muted(&self, app: &str, channel: &str, now: Moment) -> bool {
        // One that begins days from now is from another clock.
        let holds = |mute: &Mute| now < mute.end && mute.start - now < DAY_MS;
        self.mutes().iter().any(|mute| mute.app == app && mute.channel == channel && holds(mute))
    }

    pub fn emit(&mut self, name: &'static str, at: Moment, data: Value) {
        self.journal.events.push(Event { name, ts: self.zone.format(at), data });
    }

    fn situation<'a>(&'a self, now: Moment, state: &'a State) -> Situation<'a> {
        let Self { settings, lessons, pace, zone, .. } = self;
        Situation::new(now, state, Policy { settings, lessons, pace, zone })
    }

    fn note_budget(&mut self, change: BudgetChange) {
        self.journal.changes.extend(self.budget().map(|budget| Change::Budget(change, budget)));
    }

    /// Changes a waiting candidate.
    fn update_entry(&mut self, serial: i64, change: impl FnOnce(&mut Entry)) {
        if let Some(mut entry) = self.waiting.get(&serial).cloned() {
            change(&mut entry);
            self.put_entry(entry);
        }
    }

    /// Stores a candidate that is new or was changed, and keeps it at hand while it waits.
    fn put_entry(&mut self, mut entry: Entry) {
        self.note_for_digest(&mut entry);
        if entry.is_waiting() {
            if self.waiting.insert(entry.serial, entry.clone()).is_none() {
                self.serials.insert((entry.id.clone(), entry.agent.clone()), entry.serial);
            }
        } else if let Some(ended) = self.waiting.remove(&entry.serial) {
            self.serials.remove(&(ended.id, ended.agent));
        }
        self.journal.changes.push(Change::Candidate(entry.into()));
    }

    /// Stores a card that was changed, and keeps it at hand while it is open.
    fn put_card(&mut self, card: Card) {
        if card.has_ended() {
            self.private.drop_card(card.id);
        }
        if card.is_open() {
            self.cards.insert(card.id, card.clone());
        } else {
            self.cards.remove(&card.id);
        }
        let first_open = self.cards.keys().next().map(|id| id.0);
        self.state.open_cards_from = first_open.unwrap_or(self.state.open_cards_from.max(card.id.0));
        self.journal.changes.push(Change::Card(card));
    }
}
