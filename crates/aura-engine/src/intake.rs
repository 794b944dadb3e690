//! Sorts a batch of signals by who has yet to take them, and works out what to commit once the agents have.
//!
//! A signal counts once for each agent. While memory is paused no agent gets any, and only those that the engine
//! itself heeds are recorded, so that the rest can be sent again. What the person erased stays out until they ask for it
//! back, and what retention purged until it would be kept again.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use aura_core::retention::Class;
use aura_core::{Candidate, DAY_MS, Moment, Topic};
use aura_store::{Content, ERASED, PURGED, Seen, Sighting, Signal, Tombstones};
use serde::{Deserialize, Serialize};

use crate::call::moment;
use crate::copies::{Sms, match_copies};
use crate::{Batch, Checked, Engine, Now, Result, Turn};

/// So many at once are an import.
const BULK_SIGNALS: usize = 1000;

/// An erased time range does not keep these out: they steer the engine, or are not about the time that they bear.
const TIMELESS_TYPES: [&str; 4] = ["candidate", "resolve", "device", "calendar"];

/// A signal as it arrives. Its place in the batch is how everything else here names it.
pub struct Arrival<'a> {
    pub signal_type: &'a str,
    pub seconds: f64,
    pub identity: &'a [u8],
    pub has_id: bool,
    /// A calendar event's, which all its versions share.
    pub event_id: Option<&'a str>,
    pub sms: Option<Sms<'a>>,
}

/// A batch, between looking its signals up and committing them.
#[derive(Debug)]
pub struct Intake {
    /// In time order, with only the first of those that the batch repeats.
    signals: Vec<Sorted>,
    sightings: Vec<(Content, Sighting)>,
    count: usize,
    is_paused: bool,
    /// The types of signal that each agent asks for.
    subscriptions: BTreeMap<String, Vec<String>>,
}

#[derive(Debug)]
struct Sorted {
    place: usize,
    signal_type: String,
    seen: Seen,
    /// Whether no agent is to get it, since it was erased.
    is_barred: bool,
}

impl Sorted {
    /// Lets it go again to the agents that lost it, if it is wanted back or retention would now keep it.
    fn follow(&mut self, tombstones: &Tombstones, restores: bool) {
        let at = self.seen.at;
        let would_keep = |agent: &str| tombstones.cutoffs.get(agent).is_none_or(|cutoff| at >= *cutoff);
        self.seen.takers.retain(|taker| {
            !(restores && taker.starts_with([ERASED, PURGED]) || taker.strip_prefix(PURGED).is_some_and(would_keep))
        });
        let is_in_span = || tombstones.spans.iter().any(|span| span.contains(&at.ms()));
        self.is_barred = !restores && self.seen.is_new && !TIMELESS_TYPES.contains(&&*self.signal_type) && is_in_span();
    }

    fn was_erased(&self) -> bool {
        self.is_barred || self.seen.takers.iter().any(|taker| taker.starts_with([ERASED, PURGED]))
    }
}

/// What came of a batch outside the engine.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Observed {
    turns: Vec<Turn>,
    /// By agent and then by place.
    errors: BTreeMap<String, BTreeMap<usize, String>>,
    proposals: Vec<(usize, Moment, Candidate)>,
    resolves: Vec<(usize, Moment, Topic)>,
    dnd: Vec<(usize, Moment, bool, Option<Moment>)>,
    unlocks: Vec<(usize, Moment)>,
    messages: HashSet<usize>,
    agents_are_idle: bool,
}

impl Checked for Observed {
    fn check(&self) -> Result<()> {
        self.turns.check()?;
        self.proposals.iter().try_for_each(|(_, _, candidate)| Checked::check(candidate))
    }
}

/// What became of one signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Receipt {
    Accepted,
    Duplicate,
    Erased,
    Paused,
    Failed,
}

impl Engine {
    /// With `restores`, what was erased or purged is taken again.
    pub fn sort_signals(
        &mut self,
        arrivals: &[Arrival],
        subscriptions: BTreeMap<String, Vec<String>>,
        restores: bool,
        now: Now,
    ) -> Result<Intake> {
        let mut identities = HashSet::new();
        let mut firsts: Vec<_> =
            arrivals.iter().enumerate().filter(|(_, own)| identities.insert(own.identity)).collect();
        firsts.sort_by(|(_, one), (_, other)| one.seconds.total_cmp(&other.seconds));
        let wanted = firsts.iter().map(|&(_, &Arrival { identity, has_id, seconds, .. })| {
            Ok(Signal { identity, has_id, at: Moment::from_seconds(seconds)? })
        });
        let mut seen = self.seen(&wanted.collect::<Result<Vec<_>>>()?)?;
        let intake = self.read(|arbiter, tx, _| {
            let (settings, now) = (arbiter.settings(), moment(now)?);
            let tombstones = tx.tombstones(settings, now)?;
            let is_kept = |end_ms: i64| settings.cutoff(Class::Events, now).is_none_or(|cutoff| end_ms >= cutoff.ms());
            let messages = firsts.iter().enumerate().filter_map(|(at, (_, own))| Some((at, own.sms?)));
            let sightings = match_copies(tx, messages, &mut seen)?;
            let (mut signals, mut sms_keys) = (Vec::with_capacity(seen.len()), BTreeSet::new());
            for ((place, arrival), seen) in firsts.into_iter().zip(seen) {
                // A message and its copy may be in one batch.
                if arrival.sms.is_some() && !sms_keys.insert(seen.key) {
                    continue;
                }
                let mut signal = Sorted { place, signal_type: arrival.signal_type.to_owned(), seen, is_barred: false };
                signal.follow(&tombstones, restores);
                match arrival.event_id.map(|id| tx.event_tombstone(id)).transpose()?.flatten() {
                    Some(purged) if restores || purged.is_some_and(is_kept) => signal.seen.takers.clear(),
                    // A new version may have moved an event that retention took.
                    Some(purged) => signal.is_barred = purged.is_none() || !signal.seen.is_new,
                    None => {}
                }
                signals.push(signal);
            }
            Ok(Intake { signals, sightings, count: arrivals.len(), is_paused: settings.memory_paused(), subscriptions })
        })?;
        Ok(intake.value)
    }

    /// What the store knows of each signal.
    pub fn seen(&self, signals: &[Signal]) -> Result<Vec<Seen>> {
        if signals.len() >= BULK_SIGNALS {
            self.store.widen_cache()?;
        }
        Ok(self.store.read()?.seen(signals)?)
    }
}

impl Intake {
    /// The places of the signals that each agent is to observe, in time order.
    pub fn deliveries(&self) -> BTreeMap<String, Vec<usize>> {
        let mut deliveries = BTreeMap::<_, Vec<_>>::new();
        for signal in self.signals.iter().filter(|_| !self.is_paused) {
            self.owed(signal).for_each(|agent| deliveries.entry(agent).or_default().push(signal.place));
        }
        deliveries.into_iter().map(|(agent, places)| (agent.clone(), places)).collect()
    }

    /// The places of the signals that an agent asks for, in time order, but for those that the person has erased.
    pub fn unerased(&self, agent: &str) -> Vec<usize> {
        let is_wanted = |own: &&Sorted| {
            let is_erased = own.is_barred || own.seen.takers.iter().any(|taker| taker.starts_with(ERASED));
            !is_erased && self.subscriptions.get(agent).is_some_and(|types| types.contains(&own.signal_type))
        };
        self.signals.iter().filter(is_wanted).map(|own| own.place).collect()
    }

    /// What to commit, and a receipt for each place.
    pub fn settle(
        &self,
        Observed { turns, errors, mut proposals, resolves, dnd, unlocks, messages, agents_are_idle }: Observed,
    ) -> (Batch, Vec<Receipt>) {
        let new: HashSet<_> = self.signals.iter().filter(|own| own.seen.is_new).map(|own| own.place).collect();
        let mut heeded = HashSet::new();
        let mut heed = |place: usize| new.contains(&place) && heeded.insert(place);
        let first_error = |agent: &String| errors.get(agent).and_then(|errors| errors.values().next()).cloned();
        proposals.retain(|(place, ..)| heed(*place));
        let before = |place| proposals.partition_point(|(own, ..)| *own < place);
        let is_message =
            |own: &&Sorted| own.seen.is_new && !own.is_barred && !self.is_paused && messages.contains(&own.place);
        let mut batch = Batch {
            resolves: resolves
                .into_iter()
                .filter_map(|(place, at, own)| heed(place).then(|| (before(place), at, own)))
                .collect(),
            unlocks: unlocks.into_iter().filter_map(|(place, at)| new.contains(&place).then_some(at)).collect(),
            proposals: proposals.into_iter().map(|(_, at, candidate)| (at, candidate)).collect(),
            dnd: dnd.into_iter().filter_map(|(place, at, on, end)| heed(place).then_some((at, on, end))).collect(),
            observers: turns.iter().map(|turn| (turn.agent.clone(), first_error(&turn.agent))).collect(),
            messages: self.signals.iter().filter(is_message).map(|own| own.seen.at).collect(),
            heard: self.last_of_each_day(),
            seen: Vec::new(),
            sightings: if self.is_paused { Vec::new() } else { self.sightings.clone() },
            turns,
            agents_are_idle,
        };
        let mut receipts = vec![Receipt::Duplicate; self.count];
        for signal in self.signals.iter().filter(|own| own.was_erased()) {
            receipts[signal.place] = Receipt::Erased;
        }
        let is_news = |own: &&Sorted| !own.is_barred && (own.seen.is_new || self.owed(own).next().is_some());
        for signal in self.signals.iter().filter(is_news) {
            if self.is_paused && !heeded.contains(&signal.place) {
                receipts[signal.place] = Receipt::Paused;
                continue;
            }
            let has_failed = |agent: &String| errors.get(agent).is_some_and(|own| own.contains_key(&signal.place));
            let takers = self.owed(signal).filter(|agent| !self.is_paused && !has_failed(agent));
            let takers = signal.seen.takers.iter().chain(takers).cloned().collect();
            batch.seen.push(Seen { takers, ..signal.seen });
            receipts[signal.place] =
                if self.owed(signal).any(has_failed) { Receipt::Failed } else { Receipt::Accepted };
        }
        (batch, receipts)
    }

    /// The agents that ask for this signal's type and have not taken it.
    fn owed<'a>(&'a self, signal: &'a Sorted) -> impl Iterator<Item = &'a String> {
        let asking = self.subscriptions.iter().filter(|(_, types)| types.contains(&signal.signal_type));
        let has_had =
            |agent: &str| signal.seen.takers.iter().any(|own| own.trim_start_matches([ERASED, PURGED]) == agent);
        asking.map(|(agent, _)| agent).filter(move |agent| !signal.is_barred && !has_had(agent))
    }

    /// Each type of new signal, at its last time in each UTC day, which is all that its source's health needs.
    fn last_of_each_day(&self) -> Vec<(String, Moment)> {
        let new = self.signals.iter().filter(|own| own.seen.is_new && !own.is_barred);
        let last: BTreeMap<_, _> =
            new.map(|own| ((own.seen.at.ms().div_euclid(DAY_MS), &own.signal_type), own.seen.at)).collect();
        last.into_iter().map(|((_, signal_type), at)| (signal_type.clone(), at)).collect()
    }
}
