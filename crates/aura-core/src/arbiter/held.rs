//! Candidates that have not reached the person, as a screen lists them.

use serde::Serialize;

use super::Arbiter;
use crate::policy::gates::Situation;
use crate::policy::score::rounded;
use crate::{CandidateState, Entry, Moment, Priority, PrivateText, Reason, TraceId};

#[derive(Debug, Serialize)]
pub struct HeldView {
    candidate_id: String,
    agent: String,
    kind: String,
    title: String,
    body: String,
    source: Option<String>,
    topic: Option<String>,
    url: Option<String>,
    ts: String,
    state: CandidateState,
    reason_code: Option<Reason>,
    rule: Option<String>,
    trace_id: Option<TraceId>,
    /// The stated value, as learning corrects it.
    worth: f64,
    urgent: bool,
    over: bool,
    /// How often its topic has come in this episode, and when that began.
    count: u32,
    since: String,
    missed: bool,
}

impl Arbiter {
    /// Gives the key that orders them, greatest first: what still stands, then what is urgent, then by worth.
    pub fn held_rank(&self, now: Moment) -> impl Fn(&Entry) -> (bool, bool, i64) {
        let situation = self.situation(now, &self.state);
        move |entry| {
            let worth = situation.score_as(entry, false).worth();
            (!is_over(entry), is_urgent(entry, &situation), (worth * 1e4).round() as i64)
        }
    }

    /// The name of the person's rule that holds it now or, if it no longer waits, that held it last.
    ///
    /// No trace records that one rule has taken over from another, so the name in the last trace may be out of date.
    pub fn rule_holding(&self, entry: &Entry, now: Moment) -> Option<String> {
        if entry.standing.state != CandidateState::Held || self.has_expired(entry, now) {
            return entry.standing.holding_rule();
        }
        let reason = entry.standing.reason.filter(|reason| *reason == Reason::UserRule)?;
        self.situation(now, &self.state).ruling(entry, Some(reason)).map(|ruling| ruling.name.to_owned())
    }

    pub fn held_view(&self, entry: &Entry, private: &PrivateText, now: Moment) -> HeldView {
        let (situation, text) = (self.situation(now, &self.state), private.of_candidate(entry));
        let (candidate, standing) = (&entry.candidate, &entry.standing);
        HeldView {
            candidate_id: entry.id.clone(),
            agent: entry.agent.clone(),
            kind: candidate.kind.clone(),
            title: text.title,
            body: text.body,
            source: candidate.source.clone(),
            topic: standing.topic.clone(),
            url: candidate.url.clone(),
            ts: self.zone.format(entry.arrived_at),
            state: if self.has_expired(entry, now) { CandidateState::Expired } else { standing.state },
            reason_code: standing.reason,
            rule: self.rule_holding(entry, now),
            trace_id: standing.trace,
            worth: rounded(situation.score_as(entry, false).worth()),
            urgent: is_urgent(entry, &situation),
            over: is_over(entry),
            count: standing.episode.map_or(1, |episode| episode.repeats.count),
            since: self.zone.format(standing.episode.map_or(entry.arrived_at, |episode| episode.repeats.since)),
            missed: self.was_missed(entry),
        }
    }
}

fn is_over(entry: &Entry) -> bool {
    entry.standing.resolved_at.is_some() || entry.standing.state == CandidateState::Withdrawn
}

/// Also under the strict budget, where an alarm waits like the rest and must still stand out among them.
fn is_urgent(entry: &Entry, situation: &Situation) -> bool {
    let heeded = |priority| situation.policy.settings.urgency.heeded(entry.origin(), priority);
    situation.claims_urgency(entry) || entry.candidate.priority.map(heeded) == Some(Priority::Urgent)
}
