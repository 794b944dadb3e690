//! Replays stored candidates through a fresh arbiter, to see what other settings would have shown.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use crate::closure::Deliberation;
use crate::meaning::Meanings;
use crate::policy::learning::{Evidence, Sign};
use crate::policy::pacing::Arrival;
use crate::policy::trust::HELD_DIGEST;
use crate::{
    Arbiter, Candidate, CandidateState, Card, Change, DecisionInputs, Earlier, Entry, Moment, Reason, Saved, Settings,
    Tap, Zone,
};

/// What the store holds. Do-not-disturb, stress and snoozes leave no record, so a rehearsal has none.
/// Repeats stay folded as they were.
pub struct Past {
    /// Oldest first.
    pub entries: Vec<Entry>,
    pub cards: Vec<Card>,
    pub lessons: Vec<(String, String, Vec<Evidence>)>,
}

/// How one candidate fared.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fate {
    pub shown_at: Option<Moment>,
    pub interrupted: bool,
    pub reason: Option<Reason>,
    pub rule: Option<String>,
}

#[derive(Debug, Default)]
pub struct Rehearsed {
    /// By agent and id.
    pub fates: BTreeMap<(String, String), Fate>,
    pub interruptions: u32,
}

enum Happening<'a> {
    Arrives(&'a Entry),
    IsWithdrawn(&'a Entry),
    /// An answer that is no tap, with its agent and kind.
    IsTaught(&'a str, &'a str, Evidence),
}

struct Rehearsal<'a> {
    arbiter: Arbiter,
    agents: Vec<String>,
    arrivals: Vec<Arrival>,
    /// What the person did with each candidate's real card. They are taken to do the same again, at once.
    taps: BTreeMap<(&'a str, &'a str), &'a [Tap]>,
    /// When a candidate that is already held may next win.
    deadline: Option<Moment>,
    result: Rehearsed,
}

pub fn is_rehearsed(entry: &Entry) -> bool {
    entry.standing.state != CandidateState::Repeat && entry.candidate.kind != HELD_DIGEST
}

pub fn rehearse(past: &Past, settings: &Settings, meanings: &Meanings, zone: &Zone, until: Moment) -> Rehearsed {
    let mut happenings: Vec<_> = past
        .entries
        .iter()
        .filter(|entry| is_rehearsed(entry))
        .map(|entry| (entry.arrived_at, Happening::Arrives(entry)))
        .collect();
    happenings.extend(
        past.entries.iter().filter_map(|entry| Some((entry.standing.withdrawn_at?, Happening::IsWithdrawn(entry)))),
    );
    let Some(mut now) = past.entries.first().map(|entry| entry.arrived_at) else { return Rehearsed::default() };
    for (agent, kind, evidence) in &past.lessons {
        let said = evidence.iter().filter(|seen| seen.at >= now && matches!(seen.sign, Sign::Missed | Sign::Edited));
        happenings.extend(said.map(|seen| (seen.at, Happening::IsTaught(agent, kind, *seen))));
    }
    happenings.sort_by_key(|(at, _)| *at);

    let mut rehearsal = Rehearsal::new(past, settings, zone, now);
    rehearsal.arbiter.meanings = meanings.clone();
    let mut happenings = happenings.into_iter().peekable();
    while now <= until {
        rehearsal.arbiter.turn_day(now);
        let last_held = rehearsal.arbiter.waiting.keys().next_back().copied().unwrap_or(i64::MIN);
        while let Some((_, happening)) = happenings.next_if(|(at, _)| *at <= now) {
            rehearsal.take(happening, now);
        }
        let is_due = rehearsal.deadline.is_some_and(|due| due <= now) || rehearsal.arbiter.plan_needs(now).is_some();
        if is_due || rehearsal.tick_newcomers(last_held, now) {
            rehearsal.tick(now);
            rehearsal.deadline = rehearsal.arbiter.next_work(&rehearsal.agents, false);
        }
        let Some(next) = rehearsal.deadline.into_iter().chain(happenings.peek().map(|(at, _)| *at)).min() else {
            break;
        };
        now = next.max(now + 1);
    }
    rehearsal.result
}

impl<'a> Rehearsal<'a> {
    fn new(past: &'a Past, settings: &Settings, zone: &Zone, start: Moment) -> Self {
        let mut lessons = past.lessons.clone();
        lessons.iter_mut().for_each(|(.., evidence)| evidence.retain(|seen| seen.at < start));
        let saved = Saved { settings: settings.for_rehearsal(), lessons, ..Saved::default() };
        let taps = past.cards.iter().flat_map(|card| {
            card.candidate_ids.iter().map(move |id| ((card.agent.as_str(), id.as_str()), card.taps.as_slice()))
        });
        Self {
            arbiter: Arbiter::new(zone.clone(), saved),
            agents: past.entries.iter().map(|entry| entry.agent.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
            arrivals: past.entries.iter().filter(|entry| is_rehearsed(entry)).map(Entry::arrival).collect(),
            taps: taps.collect(),
            deadline: Some(start),
            result: Rehearsed::default(),
        }
    }

    fn take(&mut self, happening: Happening, now: Moment) {
        match happening {
            Happening::Arrives(entry) => {
                let candidate = Candidate { id: Some(entry.id.clone()), ..(*entry.candidate).clone() };
                self.arbiter.admit(&entry.agent, candidate, now, Earlier::default());
                // What it was found to be about stands, since its private text has gone.
                if let Some(serial) = self.arbiter.find_waiting(&entry.agent, &entry.id).map(|own| own.serial) {
                    if entry.standing.reading.is_some() {
                        self.arbiter
                            .update_entry(serial, |own| own.standing.reading.clone_from(&entry.standing.reading));
                    }
                    self.arbiter.read_subjects_of(serial);
                }
            }
            Happening::IsWithdrawn(entry) => drop(self.arbiter.withdraw(&entry.agent, &entry.id, now)),
            Happening::IsTaught(agent, kind, seen) => {
                self.arbiter.learn_from(agent, kind, seen);
                self.deadline = Some(now);
            }
        }
    }

    /// Decides on those that came after `last_held` alone, since nothing has changed for the rest. So a long wait of
    /// many costs each arrival nothing. Returns true, and decides nothing, if one of them may win.
    fn tick_newcomers(&mut self, last_held: i64, now: Moment) -> bool {
        let newcomers = self.arbiter.waiting.split_off(&(last_held + 1));
        let others = mem::replace(&mut self.arbiter.waiting, newcomers);
        let situation = self.arbiter.situation(now, &self.arbiter.state);
        let may_win = self.arbiter.waiting().any(|entry| situation.blocks(entry).is_none());
        if !may_win {
            self.tick(now);
            self.deadline = self.deadline.into_iter().chain(self.arbiter.next_work(&self.agents, false)).min();
        }
        let newcomers = mem::replace(&mut self.arbiter.waiting, others);
        self.arbiter.waiting.extend(newcomers);
        may_win
    }

    fn tick(&mut self, now: Moment) {
        let arbiter = &mut self.arbiter;
        self.agents.iter().for_each(|agent| arbiter.set_wake(agent, None));
        if arbiter.plan_needs(now).is_some() {
            arbiter.plan_day(&self.arrivals, now);
        }
        arbiter.catch_up(now);
        let turn = &Deliberation::new(&arbiter.settings().closure, &|| 0.0);
        arbiter.deliberate(now, &DecisionInputs { agents: &[], is_overdue: &|| false, turn });
        for change in arbiter.journal.take_changes() {
            if let Change::Candidate(entry) = change {
                let card = entry.standing.card.filter(|_| entry.standing.state == CandidateState::Shown);
                let interrupted = card.and_then(|card| arbiter.open_card(card)).is_some_and(Card::interrupts);
                let (reason, rule) = (entry.standing.reason, entry.standing.holding_rule());
                let fate = Fate { shown_at: card.map(|_| now), interrupted, reason, rule };
                self.result.fates.insert((entry.agent, entry.id), fate);
            }
        }
        arbiter.journal.events.clear();
        for card in arbiter.hand_over(|_| true) {
            self.result.interruptions += u32::from(card.surface.interrupts());
            let taps = self.taps.get(&(&*card.agent, &*card.candidate_ids[0])).copied().unwrap_or_default();
            for tap in taps {
                let open = arbiter.open_card(card.id).cloned().expect("a card is open until it has cooled");
                arbiter.tap(open, *tap, now).expect("a card that was shown can be tapped");
            }
        }
    }
}
