//! The calls that decide, and those that follow a card.

use std::mem;
use std::ops::ControlFlow::{Break, Continue};
use std::time::Instant;

use aura_core::closure::Deliberation;
use aura_core::health::Stage;
use aura_core::trace::{AgentReport, AgentStatus};
use aura_core::{
    Admitted, Budget, Candidate, CandidateState, CardView, DELIBERATING_LIMIT_MS, DecisionInputs, Earlier, Entry, HOST,
    Moment, Outcome, Tap, Topic, fold,
};
use aura_store::DayCounts;
use serde::Serialize;
use serde_json::json;

use crate::call::{Call, moment};
use crate::lookup::Decision;
use crate::model::{Decided, ModelRequest, Rationales};
use crate::{Engine, Error, Kind, Now, Reply, Result, Submission, Turn};

const MOST_WEIGHED_AT_ONCE: usize = 500;

#[derive(Debug, Serialize)]
pub struct Tapped {
    card_id: String,
    outcome: Outcome,
    refunded: bool,
    tokens: u32,
}

impl Engine {
    pub fn offer(&mut self, candidate: Candidate, rationales: Rationales, now: Now) -> Result<Decided<Decision>> {
        let texts = self.texts_for_offer(&candidate);
        if !texts.is_empty() {
            return Ok(Decided::Needs(ModelRequest::Meanings(texts, now)));
        }
        let decided = self.write_decision(now, |call| {
            call.turn_day()?;
            let admitted = call.admit(HOST, candidate, call.now)?;
            let id = admitted.repeat_of.as_ref().unwrap_or(&admitted.id);
            if let Some(request) = call.deliberate(&[], rationales)? {
                return Ok(Break(request));
            }
            let entry = match call.entry(HOST, id)? {
                Some(entry) => entry,
                None => call.entry(HOST, &admitted.id)?.ok_or_else(|| Error::not_found("candidate", id))?,
            };
            // Not by the id, which an open card may still bear from a candidate that retention has erased.
            let card = call.arbiter.hand_over(|card| Some(card.id) == entry.standing.card).pop();
            call.do_chores()?;
            Ok(Continue(Decision::of_offer(admitted, entry, card, call.zone)))
        })?;
        if matches!(decided, Decided::Made(_)) {
            self.scrub_after_deciding(now, false);
        }
        Ok(decided)
    }

    /// Takes many offers and resolves in their order, with one decision and one commit.
    ///
    /// A decision weighs all that wait. So when many do, it is left to the next tick, which serves many calls.
    pub fn submit(&mut self, submissions: Vec<Submission>, rationales: Rationales, now: Now) -> Result<Decided<()>> {
        let decided = self.write_decision(now, |call| {
            call.turn_day()?;
            for submission in submissions {
                match submission {
                    Submission::Offer(candidate) => drop(call.admit(HOST, *candidate, call.now)?),
                    Submission::Resolve(topic) => drop(call.resolve(HOST, &topic, call.now)?),
                }
            }
            if call.arbiter.waiting().len() > MOST_WEIGHED_AT_ONCE {
                // Nor is the encoder asked, so in such a burst a rewording keeps a topic of its own.
                return Ok(Continue(()));
            }
            if let Some(request) = call.deliberate(&[], rationales)? {
                return Ok(Break(request));
            }
            call.arbiter.hand_over(|_| true);
            call.do_chores().map(|_| Continue(()))
        })?;
        if matches!(decided, Decided::Made(_)) {
            self.scrub_after_deciding(now, false);
        }
        Ok(decided)
    }

    /// `turns` are the agents' proposals. Returns the cards that no call has returned before.
    pub fn tick(&mut self, turns: Vec<Turn>, rationales: Rationales, now: Now) -> Result<Decided<Vec<CardView>>> {
        let decided = self.write_decision(now, |call| {
            call.turn_day()?;
            call.recover_actions()?;
            let mut reports = Vec::new();
            for Turn { agent, changes, candidates, status, error } in turns {
                call.arbiter.health().note_turn(&agent, Stage::Propose, status, error.as_deref(), call.now);
                if status == AgentStatus::Ok {
                    // The clock may have passed it while the agents ran.
                    call.arbiter.set_wake(&agent, changes.wake_at.map(|at| at.max(call.now + 1)));
                } else {
                    call.arbiter.retry_agent(&agent, call.now);
                    call.arbiter.emit(
                        "agent_failed",
                        call.now,
                        json!({"agent": agent, "status": status, "error": error}),
                    );
                }
                call.keep(&agent, changes)?;
                for candidate in candidates {
                    call.admit(&agent, candidate, call.now)?;
                }
                reports.push(AgentReport { name: agent, status, error });
            }
            if let Some(request) = call.deliberate(&reports, rationales)? {
                return Ok(Break(request));
            }
            // It comes last, so that it lists nothing that this tick has shown.
            if call.propose_digest()? {
                let written = mem::take(&mut call.arbiter.wording.written);
                call.deliberate(&reports, Rationales::Written(written))?;
            }
            call.do_chores()?;
            Ok(Continue(call.arbiter.hand_over(|_| true)))
        })?;
        if matches!(decided, Decided::Made(_)) {
            self.last_tick_ms = Some(moment(now)?.ms());
            self.scrub_after_deciding(now, true);
        }
        Ok(decided)
    }

    pub fn withdraw(&mut self, candidate_id: &str, now: Now) -> Result<Reply<bool>> {
        self.write(now, |call| call.withdraw(HOST, candidate_id))
    }

    pub fn resolve(&mut self, topic: &Topic, now: Now) -> Result<Reply<bool>> {
        self.write(now, |call| call.resolve(HOST, topic, call.now))
    }

    /// Saves when the last tick was, which is worth no commit while others may follow.
    pub fn save_last_tick(&mut self) -> Result<()> {
        if self.last_tick_ms.is_some() && self.has_unsaved_tick() {
            self.write(self.last_tick_ms, |call| Ok(call.tx.save_state(call.arbiter.state())?))?;
        }
        self.last_tick_ms = None;
        Ok(())
    }

    pub fn ack(&mut self, card_id: &str, now: Now) -> Result<Reply<()>> {
        self.write(now, |call| {
            let card = call.card(card_id)?;
            Ok(call.arbiter.ack(card)?)
        })
    }

    pub fn delivery_failed(&mut self, card_id: &str, now: Now) -> Result<Reply<()>> {
        self.write(now, |call| {
            let card = call.card(card_id)?;
            Ok(call.arbiter.delivery_failed(card, call.now)?)
        })
    }

    pub fn tap(&mut self, card_id: &str, action: &str, now: Now) -> Result<Reply<Tapped>> {
        let tap = Tap::from_name(action)?;
        self.write(now, |call| {
            call.turn_day()?;
            call.arbiter.run_timers(call.now);
            let card = call.card(card_id)?;
            let (outcome, refunded) = call.arbiter.tap(card, tap, call.now)?;
            Ok(Tapped { card_id: card_id.to_owned(), outcome, refunded, tokens: call.arbiter.tokens() })
        })
    }

    pub fn budget(&mut self, now: Now) -> Result<Reply<Budget>> {
        self.read(|arbiter, _, _| {
            arbiter.budget_at(moment(now)?).ok_or_else(|| Error::new(Kind::Internal, "the day has not begun"))
        })
    }
}

impl Call<'_> {
    /// Moves the budget's day. A clock that has come back from far ahead gets back what expired there.
    pub(crate) fn turn_day(&mut self) -> Result<()> {
        if self.arbiter.turn_day(self.now) {
            self.flush()?;
            self.arbiter.revive(self.tx.expired()?, self.now);
        }
        Ok(())
    }

    /// Looks up what bears on a candidate, and has the arbiter take it in.
    pub(crate) fn admit(&mut self, agent: &str, candidate: Candidate, arrived_at: Moment) -> Result<Admitted> {
        let not_waiting = candidate.id.as_deref().filter(|id| self.arbiter.find_waiting(agent, id).is_none());
        let same_id = not_waiting.map(|id| self.entry(agent, id)).transpose()?.flatten();
        if let Some(id) = not_waiting.filter(|_| agent != HOST && same_id.is_none())
            && self.tx.is_buried(agent, id)?
        {
            return Ok(Admitted { id: id.into(), repeat_of: Some(id.into()) });
        }
        let topic = candidate.topic_of(agent, |title| self.store.sender_hash(title));
        let is_update = candidate.id.is_some() && not_waiting.is_none();
        let replaces_at = same_id
            .as_ref()
            .filter(|ended| ended.standing.state != CandidateState::Repeat)
            .map(|ended| ended.arrived_at);
        let source = candidate.source.clone();
        let is_new = same_id.is_none() && !is_update;
        let reworded = self.arbiter.reworded(agent, &candidate);
        let mut earlier = Earlier { same_id, topic, reworded, ..Earlier::default() };
        if let Some(topic) = &earlier.topic {
            self.flush()?;
            earlier.same_topic = self.tx.last_of_topic(agent, candidate.source.as_deref(), topic)?;
        }
        if is_new {
            self.find_reworded(agent, &candidate, arrived_at, &mut earlier)?;
        }
        if let Some(topic) = &earlier.topic {
            let told = earlier.same_topic.as_ref().and_then(|last| last.standing.episode?.told?.card);
            earlier.card = self.find_card(told)?;
            let is_resolved = earlier.same_topic.as_ref().is_some_and(|last| last.standing.resolved_at.is_some());
            if let Some(card) = earlier.card.as_ref().filter(|_| is_resolved) {
                earlier.resolved_on_card = self.tx.resolved_on(card, candidate.source.as_deref(), topic)?;
            }
        }
        let admitted = self.arbiter.admit(agent, candidate, arrived_at, earlier);
        // The report counts rows. An offer that has none of its own, or takes another's, is counted here.
        let uncounted_at = if is_update || admitted.repeat_of.is_some() { Some(arrived_at) } else { replaces_at };
        if let Some(at) = uncounted_at.filter(|_| agent == HOST) {
            let mut counts = DayCounts::default();
            counts.add_arrival(at.ms(), aura_store::Topic::Repeats, HOST, source.as_deref(), self.zone);
            self.tx.keep_counts(counts)?;
        }
        Ok(admitted)
    }

    /// Returns whether the candidate was waiting.
    pub(crate) fn withdraw(&mut self, agent: &str, id: &str) -> Result<bool> {
        let was_waiting = self.arbiter.withdraw(agent, id, self.now);
        if !was_waiting && let Some(ended) = self.entry(agent, id)? {
            self.arbiter.withdraw_ended(ended, self.now);
        }
        Ok(was_waiting)
    }

    /// Ends all that a topic has open. It may be given as a title. Returns whether there was anything.
    pub(crate) fn resolve(&mut self, agent: &str, given: &Topic, at: Moment) -> Result<bool> {
        let (Topic { topic, source }, joined) = (given, self.topic_joined_by(agent, given)?);
        let (folded, mut any) = (fold(topic), false);
        for name in [topic.clone(), self.store.sender_hash(&folded), folded].into_iter().chain(joined) {
            self.flush()?;
            let is_meant = |entry: &Entry| name == *topic || entry.candidate.topic.is_none();
            for entry in self.tx.unresolved(agent, source.as_deref(), &name)?.into_iter().filter(is_meant) {
                any |= self.resolve_entry(entry, at)?;
            }
        }
        Ok(any)
    }

    pub(crate) fn resolve_entry(&mut self, entry: Entry, at: Moment) -> Result<bool> {
        let card = self.find_card(entry.standing.card)?;
        Ok(self.arbiter.resolve(entry, card, at))
    }

    fn propose_digest(&mut self) -> Result<bool> {
        let is_due = self.arbiter.is_digest_due(self.now);
        if is_due {
            self.flush()?;
            self.arbiter.propose_digest(self.tx.owed_to_digest()?, self.now);
        }
        Ok(is_due)
    }

    pub(crate) fn entry(&mut self, agent: &str, id: &str) -> Result<Option<Entry>> {
        if !self.arbiter.journal.is_searchable() {
            self.flush()?;
        }
        if let Some(entry) = self.arbiter.journal.last_entry(agent, id) {
            return Ok(Some(entry.clone()));
        }
        Ok(self.tx.entries(id)?.into_iter().find(|entry| entry.agent == agent))
    }

    /// Returns a request if the decision needs a model, and must then be rolled back.
    fn deliberate(&mut self, agents: &[AgentReport], rationales: Rationales) -> Result<Option<ModelRequest>> {
        let texts = if matches!(rationales, Rationales::MayAsk) { self.texts_to_read() } else { Vec::new() };
        if !texts.is_empty() {
            return Ok(Some(ModelRequest::Meanings(texts, Some(self.now.ms()))));
        }
        self.arbiter.catch_up(self.now);
        if let Some(since) = self.arbiter.plan_needs(self.now) {
            self.arbiter.plan_day(&self.tx.arrivals(since)?, self.now);
        }
        let started = self.options.deadlines.then(Instant::now);
        let is_overdue =
            || started.is_some_and(|started| started.elapsed().as_millis() > DELIBERATING_LIMIT_MS as u128);
        let clock = || started.map_or(0.0, |started| started.elapsed().as_secs_f64());
        let turn = &Deliberation::new(&self.arbiter.settings().closure, &clock);
        let request = self.with_rationales(rationales, |call| {
            call.arbiter.deliberate(call.now, &DecisionInputs { agents, is_overdue: &is_overdue, turn })
        });
        if request.is_none() {
            self.account_for(turn)?;
        }
        Ok(request.map(ModelRequest::Rationales))
    }
}
