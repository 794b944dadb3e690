//! Ranks the held candidates against doing nothing, and acts on the result.
//!
//! A decision is first planned on a copy of the state, and its trace validated. Only then does it take effect.

use std::cell::OnceCell;
use std::cmp::Reverse;

use serde_json::json;

use super::joining::{joins, storm_of};
use super::{Arbiter, State};
use crate::closure::Deliberation;
use crate::policy::gates::Situation;
use crate::policy::score::{Bar, FIRST_CARDS, Score};
use crate::trace::{AgentReport, Considered, Draft, Rejected, Request, Status, Tokens, Valid, Written};
use crate::types::card::MAX_NAMED;
use crate::{BudgetChange, CandidateState, Card, CardId, Change, Entry, Moment, Reason, TraceId};

/// How many losers that an earlier trace has explained are listed again beside a winner.
const MAX_RELISTED: usize = 3;
/// When more than this many go back to a reason that they have had before, their rows are left until they end.
const MAX_REWRITTEN: usize = 8;

/// What the engine gives one decision, beside the time.
pub struct DecisionInputs<'a> {
    pub agents: &'a [AgentReport],
    /// Whether deliberating has run past its limit.
    pub is_overdue: &'a dyn Fn() -> bool,
    pub turn: &'a Deliberation<'a>,
}

/// Candidates are decided in this order, and only against those of their own lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    Urgent,
    Silent,
    Ordinary,
}

struct Verdict<'a> {
    entry: &'a Entry,
    lane: Lane,
    blocked: Option<Reason>,
    /// Worked out only if a gate or a trace wants it.
    score: OnceCell<Score>,
}

impl<'a> Verdict<'a> {
    fn new(entry: &'a Entry, situation: &Situation) -> Self {
        let lane = match () {
            () if situation.is_urgent(entry) => Lane::Urgent,
            () if situation.surface(entry).interrupts() => Lane::Ordinary,
            () => Lane::Silent,
        };
        let mut verdict = Self { entry, lane, blocked: None, score: OnceCell::new() };
        verdict.blocked = situation.blocks_with(entry, || verdict.score(situation));
        verdict
    }

    fn score(&self, situation: &Situation) -> Score {
        *self.score.get_or_init(|| situation.score(self.entry))
    }
}

struct Plan {
    trace: Valid,
    /// With the serials taken and the tokens paid.
    state: State,
    cards: Vec<Card>,
    /// The losers that the trace is the first to explain, best first, with their scores and the rules that hold them.
    explained: Vec<(i64, Option<Reason>, f64, Option<String>)>,
    needed: f64,
    request: Option<Request>,
}

/// A trace that broke the schema, and the candidates whose fault that is.
struct Spoiled {
    trace: Rejected,
    culprits: Vec<i64>,
}

impl Arbiter {
    /// Decides until every held candidate is shown, scheduled or explained. It follows `catch_up`.
    pub fn deliberate(&mut self, now: Moment, inputs: &DecisionInputs) {
        loop {
            self.join_cards(now, inputs);
            let verdicts = self.judge(now, inputs);
            match self.plan(&verdicts, now, inputs) {
                Some(Ok(plan)) => {
                    self.carry_out(plan, now);
                    inputs.turn.end_turn();
                }
                Some(Err(spoiled)) => self.quarantine(spoiled, now),
                None => {
                    let changed = verdicts.iter().filter(|verdict| verdict.blocked != verdict.entry.standing.reason);
                    let changed: Vec<_> = changed.map(|verdict| (verdict.entry.serial, verdict.blocked)).collect();
                    return self.update_reasons(&changed);
                }
            }
        }
    }

    fn update_reasons(&mut self, changed: &[(i64, Option<Reason>)]) {
        for &(serial, reason) in changed {
            if changed.len() <= MAX_REWRITTEN {
                self.update_entry(serial, |entry| entry.standing.reason = reason);
            } else if let Some(entry) = self.waiting.get_mut(&serial) {
                entry.standing.reason = reason;
            }
        }
    }

    fn judge(&self, now: Moment, inputs: &DecisionInputs) -> Vec<Verdict<'_>> {
        let situation = self.situation(now, &self.state);
        let held = self.waiting.values().filter(|entry| entry.is_held() && !self.must_ask(&entry.agent, now));
        let mut verdicts = Vec::with_capacity(self.waiting.len());
        verdicts.extend(held.map(|entry| Verdict::new(entry, &situation)));
        let (is_overdue, has_room) = ((inputs.is_overdue)(), inputs.turn.begin_cycle());
        if is_overdue || !has_room {
            // A Closure Budget never cuts a safety kind, and no limit holds back what is urgent.
            let is_cut =
                |verdict: &&mut Verdict| verdict.lane != Lane::Urgent && (is_overdue || !verdict.entry.is_safety());
            for verdict in verdicts.iter_mut().filter(is_cut) {
                verdict.blocked.get_or_insert(Reason::DeliberationTimeout);
            }
        }
        verdicts
    }

    /// The next decision to make, if there is one.
    fn plan(&self, verdicts: &[Verdict], now: Moment, inputs: &DecisionInputs) -> Option<Result<Plan, Spoiled>> {
        if verdicts.is_empty() {
            return None;
        }
        let situation = self.situation(now, &self.state);
        let mut state = self.state.clone();
        let trace = TraceId(state.serials.next(now));

        let mut cards = Vec::new();
        let mut rows;
        let mut bar = situation.bar;
        if let Some(lane) =
            verdicts.iter().filter(|verdict| verdict.blocked.is_none()).map(|verdict| verdict.lane).min()
        {
            rows = ranked(verdicts.iter().filter(|verdict| verdict.lane == lane), &situation);
            cards = self.choose(&mut rows, &mut state, trace, now);
            // Only ordinary candidates compete. The others get their turn next.
            rows.retain(|row| lane == Lane::Ordinary || row.won());
            if let Some(card) = cards.first().filter(|card| card.at == now && !self.settings.shadow()) {
                rows.retain(|row| row.won() || !joins(row.entry, card, &situation));
            }
            if lane == Lane::Silent {
                // Staying silent would spare the person nothing.
                bar = Bar::default();
            }
            rows.iter_mut().filter(|row| row.won()).for_each(|row| row.score = row.score.riding(bar));
            rows.sort_by_key(|row| Reverse(row.score.rank()));
        } else {
            rows = ranked(verdicts.iter().filter(|verdict| is_news(verdict.entry, verdict.blocked)), &situation);
        }
        if rows.is_empty() {
            return None;
        }

        let considered = rows.len();
        let mut relisted = 0..MAX_RELISTED;
        rows.retain(|row| row.won() || is_news(row.entry, row.reason) || relisted.next().is_some());
        let ceiling = self.settings.ceiling();
        let has_model = self.settings.model.path.is_some() && !self.settings.shadow();
        // An urgent card does not wait for a model's wording.
        let request =
            cards.first().filter(|card| has_model && !card.is_urgent).and_then(|card| Request::of(card, &rows));
        let written = request.as_ref().and_then(|request| self.wording.find(request));
        let worded = written.and_then(Written::text);
        let draft = Draft {
            id: trace,
            now,
            zone: &self.zone,
            considered: &rows,
            omitted: considered - rows.len(),
            cards: &cards,
            joins: None,
            agents: inputs.agents,
            bar,
            shadow: self.settings.shadow(),
            spent: inputs.turn.spent(written.map(|written| &written.used)),
            worded: worded.as_deref(),
            tokens: Tokens { before: self.tokens(), after: state.ledger.tokens(ceiling), ceiling },
        };
        Some(match draft.seal() {
            Ok(trace) => {
                let losers = rows.iter().filter(|row| !row.won() && is_news(row.entry, row.reason));
                let rule = |row: &Considered| row.holding_rule().map(|ruling| ruling.name.to_owned());
                let explained =
                    losers.map(|row| (row.entry.serial, row.reason, row.score.total(), rule(row))).collect();
                Ok(Plan { trace, state, cards, explained, needed: bar.total(), request })
            }
            Err(trace) => Err(Spoiled { trace, culprits: culprits(&draft) }),
        })
    }

    /// Makes the best open row's card, and those of its agent's scheduled candidates, paying for them in `state`.
    fn choose(&self, rows: &mut [Considered], state: &mut State, trace: TraceId, now: Moment) -> Vec<Card> {
        let mut cards: Vec<Card> = Vec::new();
        for index in 0..rows.len() {
            let row = rows[index];
            let is_taken = cards.first().is_none_or(|winner| {
                let rides = winner.agent == row.entry.agent && winner.at == now && row.entry.due_after(now).is_some();
                rides && !row.entry.needs_consent() && self.situation(now, state).blocks(row.entry).is_none()
            });
            if row.status == Status::Outranked && is_taken {
                let members = combine(&mut rows[index..], now);
                let mut card = Card::new(CardId(state.serials.next(now)), trace, &members, row.surface, now);
                card.owns_trace = cards.is_empty();
                let situation = self.situation(now, state);
                card.is_urgent = situation.is_urgent(row.entry);
                card.storm = storm_of(&members, &situation);
                card.is_extra = card.is_urgent && !situation.can_pay(row.entry);
                if card.is_extra {
                    state.ledger.spend_urgent(card.origin().share(), self.settings.shadow());
                } else if card.costs_a_token() {
                    state.ledger.spend();
                }
                card.paid_on = (card.is_extra || card.costs_a_token()).then_some(state.ledger.day());
                cards.push(card);
            }
        }
        if let Some(winner) = cards.first().filter(|winner| winner.at == now && winner.surface.interrupts()) {
            state.attention.interrupt(winner, now, self.settings.shadow());
            state.first_cards = FIRST_CARDS.min(state.first_cards + 1);
        }
        // Naming what now holds each loser spares it a trace of its own.
        let after = self.situation(now, state);
        for row in rows.iter_mut().filter(|row| !row.won() && row.reason.is_none()) {
            row.reason = after.blocks(row.entry);
        }
        cards
    }

    fn carry_out(&mut self, plan: Plan, now: Moment) {
        let trace = plan.trace.id();
        self.state = plan.state;
        plan.request.into_iter().for_each(|request| self.wording.note(request));
        self.journal.changes.push(Change::Trace(plan.trace));
        if plan.cards.iter().any(Card::costs_a_token) {
            self.note_budget(BudgetChange::Spend);
        }
        if let (true, Some((_, reason, _, rule))) = (plan.cards.is_empty(), plan.explained.first()) {
            let ids: Vec<&str> = plan.explained.iter().map(|(serial, ..)| &*self.waiting[serial].id).collect();
            let mut data =
                json!({"trace_id": trace, "reason_code": reason, "candidate_ids": ids, "tokens": self.tokens()});
            if let Some(rule) = rule {
                data["rule"] = json!(rule);
            }
            self.emit("silence", now, data);
        }
        for (serial, reason, score, rule) in plan.explained {
            self.update_entry(serial, |entry| {
                (entry.standing.reason, entry.standing.trace) = (reason, Some(trace));
                (entry.standing.lost_by, entry.standing.rule) = (Some((score, plan.needed)), rule);
                entry.standing.explained.extend(reason);
                if reason == Some(Reason::Expired) {
                    entry.standing.state = CandidateState::Expired;
                }
            });
        }
        for card in plan.cards {
            if self.settings.shadow() { self.shadow(&card, now) } else { self.place(card, now) }
        }
    }

    fn quarantine(&mut self, spoiled: Spoiled, now: Moment) {
        self.state.serials.next(now);
        self.journal.changes.push(Change::Quarantine(spoiled.trace));
        for serial in spoiled.culprits {
            self.fail(serial, Reason::InvalidTrace);
        }
    }
}

fn is_news(entry: &Entry, reason: Option<Reason>) -> bool {
    reason.is_some_and(|reason| !entry.standing.explained.contains(&reason))
}

/// Best first; of equals, the one that expires sooner, and then the one that came first.
fn ranked<'a>(verdicts: impl Iterator<Item = &'a Verdict<'a>>, situation: &Situation<'a>) -> Vec<Considered<'a>> {
    let row = |verdict: &Verdict<'a>| Considered {
        entry: verdict.entry,
        surface: situation.surface(verdict.entry),
        score: verdict.score(situation),
        status: if verdict.blocked.is_some() { Status::Blocked } else { Status::Outranked },
        reason: verdict.blocked,
        is_urgent: verdict.lane == Lane::Urgent,
        ruling: situation.ruling(verdict.entry, verdict.blocked),
    };
    let mut rows = Vec::with_capacity(verdicts.size_hint().1.unwrap_or_default());
    rows.extend(verdicts.map(row));
    rows.sort_by_cached_key(|row| (Reverse(row.score.rank()), row.entry.expires_at(situation.now)));
    rows
}

/// Marks the first row as won, with those that share its card. A partner too weak to be shown alone comes free.
fn combine<'a>(rows: &mut [Considered<'a>], now: Moment) -> Vec<&'a Entry> {
    let lead = rows[0];
    let due = lead.entry.due_after(now);
    let group = &lead.entry.candidate.group;
    let belongs = |entry: &Entry| match lead.is_urgent {
        true => entry.origin() == lead.entry.origin(),
        false => group.is_some() && (&entry.agent, &entry.candidate.group) == (&lead.entry.agent, group),
    };
    let is_partner = |row: &Considered| {
        belongs(row.entry)
            && !lead.entry.needs_consent()
            && (row.entry.due_after(now), row.entry.is_safety()) == (due, lead.entry.is_safety())
            && row.entry.candidate.action.is_none()
            && (row.status == Status::Outranked || row.reason == Some(Reason::BelowThreshold))
    };
    let members = rows.iter_mut().enumerate().filter(|(index, row)| *index == 0 || is_partner(row));
    let status = if due.is_some() { Status::Scheduled } else { Status::Chosen };
    let join = |(_, row): (usize, &mut Considered<'a>)| {
        (row.status, row.reason) = (status, None);
        row.entry
    };
    members.take(MAX_NAMED).map(join).collect()
}

/// Of the candidates whose content is in a spoiled trace, those that spoil one alone.
fn culprits(draft: &Draft) -> Vec<i64> {
    if draft.cards.is_empty() {
        return vec![draft.considered[0].entry.serial];
    }
    let winners = || draft.considered.iter().filter(|row| row.won());
    let spoils = |row: &&Considered| {
        let card = Card::new(draft.cards[0].id, draft.id, &[row.entry], row.surface, draft.now);
        Draft { considered: &[**row], cards: &[card], ..*draft }.seal().is_err()
    };
    let guilty: Vec<i64> = winners().filter(spoils).map(|row| row.entry.serial).collect();
    if guilty.is_empty() { winners().map(|row| row.entry.serial).collect() } else { guilty }
}
