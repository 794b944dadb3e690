//! The passing of time: the day's turn, every timer, and the next deadline.

use serde_json::json;

use super::Arbiter;
use crate::card::Delivery;
use crate::phase::{COOLDOWN_MS, Step};
use crate::time::{HOUR_MS, MINUTE_MS};
use crate::trace::Failure;
use crate::{BudgetChange, CandidateState, Card, CardId, Moment, Phase, Run};

/// A clock that goes back further than this is taken to have been wrong before.
const REBASE_MS: i64 = 48 * HOUR_MS;
const AGENT_RETRY_MS: i64 = 5 * MINUTE_MS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Deliver(CardId),
    Unanswered(CardId),
    Unstarted(CardId),
    CandidateExpired(i64),
    CardExpired(CardId),
    Cooled(CardId),
}

impl Timer {
    /// The others only tidy up, and can wait for the next call.
    fn wakes_the_host(self) -> bool {
        !matches!(self, Self::CardExpired(_) | Self::Cooled(_))
    }
}

impl Arbiter {
    /// Moves the budget's day. Every call that decides, taps or reads the budget begins here.
    pub fn turn_day(&mut self, now: Moment) {
        let today = self.zone.date(now);
        let clock = &mut self.state.clock;
        let was_far_ahead = clock.latest.is_some_and(|latest| latest - now > REBASE_MS);
        (clock.last, clock.latest) = (Some(now), if was_far_ahead { Some(now) } else { clock.latest.max(Some(now)) });
        self.state.attention.age(now);
        if was_far_ahead {
            self.state.ledger.rebase(today);
            self.note_budget(BudgetChange::Rebase);
            self.abandon_future(now);
        } else if let Some(change) = self.state.ledger.roll(today) {
            self.note_budget(change);
            if change == BudgetChange::Reset {
                self.emit("budget_reset", now, json!({"tokens": self.tokens()}));
            }
        }
    }

    /// Fires the timers that are due. Only a call that goes on to deliberate may deliver scheduled cards.
    pub fn run_timers(&mut self, now: Moment, may_deliver: bool) {
        loop {
            let is_due =
                |(at, timer): &(Moment, Timer)| *at <= now && (may_deliver || !matches!(timer, Timer::Deliver(_)));
            let mut due: Vec<_> = self.timers().filter(is_due).collect();
            if due.is_empty() {
                return;
            }
            due.sort_unstable();
            for (at, timer) in due {
                self.fire(timer, at, now);
            }
        }
    }

    /// Notes that the agents have something new to look at.
    pub fn stir(&mut self, now: Moment) {
        self.state.clock.stirred_at.get_or_insert(now);
    }

    /// Notes that a tick has asked the agents.
    pub fn settle(&mut self) {
        self.state.clock.stirred_at = None;
    }

    pub fn set_wake(&mut self, agent: &str, at: Option<Moment>) {
        match at {
            Some(at) => self.state.wakes.insert(agent.to_owned(), at),
            None => self.state.wakes.remove(agent),
        };
    }

    /// An agent that failed could not ask for its next tick, and may have had something to say.
    pub fn retry_agent(&mut self, agent: &str, now: Moment) {
        let own = self.state.wakes.get(agent).copied().filter(|at| *at > now);
        self.set_wake(agent, Some(own.map_or(now + AGENT_RETRY_MS, |at| at.min(now + AGENT_RETRY_MS))));
    }

    /// When a tick next has work, for an engine that runs `agents`.
    pub fn next_deadline(&self, agents: &[String]) -> Option<Moment> {
        let timers = self.timers().filter(|(_, timer)| timer.wakes_the_host()).map(|(at, _)| at);
        let wakes = agents.iter().filter_map(|agent| self.state.wakes.get(agent).copied());
        let unreturned = self.cards.values().filter(|card| card.delivery == Delivery::New).map(|card| card.at);
        timers.chain(wakes).chain(unreturned).chain(self.state.clock.stirred_at).chain(self.next_contest()).min()
    }

    /// When a held candidate may next pass the gates, judged as of the last call.
    fn next_contest(&self) -> Option<Moment> {
        let last = self.state.clock.last?;
        let situation = self.situation(last, &self.state);
        let held = self.waiting.values().filter(|entry| entry.is_held());
        held.filter_map(|entry| situation.blocks(entry).map_or(Some(last), |reason| situation.lifts_at(reason, entry)))
            .min()
    }

    fn timers(&self) -> impl Iterator<Item = (Moment, Timer)> {
        let cards = self.cards.values().flat_map(|card| {
            [
                (card.delivery == Delivery::Scheduled).then_some((card.at, Timer::Deliver(card.id))),
                card.answer_by.map(|at| (at, Timer::Unanswered(card.id))),
                card.is_in_outbox().then_some((card.expires_at + 1, Timer::CardExpired(card.id))),
                (card.phase == Phase::Cooldown).then_some((card.at + COOLDOWN_MS, Timer::Cooled(card.id))),
            ]
        });
        let runs = self.runs.values().map(|run| Some((run.must_start_by()?, Timer::Unstarted(run.card))));
        // One that no trace has explained yet meets the `expired` gate instead.
        let held = self.waiting.values().filter(|entry| entry.is_held() && entry.standing.trace.is_some());
        cards
            .chain(runs)
            .flatten()
            .chain(held.map(|entry| (entry.expires_at() + 1, Timer::CandidateExpired(entry.serial))))
    }

    fn fire(&mut self, timer: Timer, at: Moment, now: Moment) {
        let card = |id| self.cards.get(&id).cloned();
        match timer {
            Timer::Deliver(id) if let Some(card) = card(id) => self.deliver(card, now),
            Timer::Unanswered(id) if let Some(card) = card(id) => self.time_out(card, at),
            Timer::CardExpired(id) if let Some(card) = card(id) => {
                self.put_card(Card { delivery: Delivery::Lapsed, ..card })
            }
            Timer::Cooled(id) if let Some(mut card) = card(id) => {
                card.phase.follow(&[Step::Cooled]);
                self.put_card(card);
            }
            Timer::Unstarted(id) => self.finish_action(id, Some("no handler took it in time".into()), at),
            Timer::CandidateExpired(serial) => self.expire(serial),
            _ => {}
        }
    }

    fn expire(&mut self, serial: i64) {
        self.update_entry(serial, |entry| entry.standing.state = CandidateState::Expired);
    }

    /// What was decided while the clock was far ahead would otherwise wait for that time to come round.
    fn abandon_future(&mut self, now: Moment) {
        let cards: Vec<Card> = self.cards.values().filter(|card| card.at > now).cloned().collect();
        for card in cards {
            if card.delivery == Delivery::Scheduled {
                self.call_off(Card { at: now, ..card }, Failure::Expired, now);
            } else {
                self.put_card(Card { at: now, expires_at: now, answer_by: card.answer_by.map(|_| now), ..card });
            }
        }
        let runs: Vec<Run> = self.runs.values().filter(|run| run.confirmed_at > now).cloned().collect();
        for run in runs {
            self.put_run(Run { confirmed_at: now, ..run });
        }
        let held = self.waiting.values().filter(|entry| entry.is_held() && entry.arrived_at > now);
        for serial in held.map(|entry| entry.serial).collect::<Vec<_>>() {
            self.expire(serial);
        }
        self.state.attention.drop_mutes_begun_after(now);
        self.state.wakes.values_mut().for_each(|at| *at = now.min(*at));
    }
}
