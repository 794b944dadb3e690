//! Loops: whether one gets another cycle, and the nudge that comes before it does not.

use serde::{Deserialize, Serialize};

use super::energy::{SLACK, Usage};
use super::event::Breach;
use super::limits::{Limit, Limits};
use super::session::Session;
use super::summary::{Cause, Reflection};
use super::turn::{ScopeId, Turn};
use crate::Invalid;

#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub struct Style {
    /// A deep loop has a limit of its own, and is the first thing to go under care.
    pub deep: bool,
    pub urgent: bool,
    /// A hold that the system begins.
    pub reflect_only: bool,
    pub obligation: bool,
    pub cycles: Option<f64>,
}

/// What the person can ask of running loops, from the mildest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Shorten,
    MoveToOptions,
    Stop,
}

impl Request {
    pub(super) fn cause(self) -> Cause {
        match self {
            Self::Shorten => Cause::Shorten,
            Self::MoveToOptions => Cause::MoveToOptions,
            Self::Stop => Cause::Stop,
        }
    }
}

/// A loop's own cycles. Those of the loops within it count against the turn.
#[derive(Debug, Clone, Copy)]
pub(super) struct Passes {
    style: Style,
    pub count: u32,
    is_last: bool,
    pub ended: Option<Cause>,
}

impl Turn {
    /// Infinite for a shallow loop that asked for no limit.
    pub(super) fn loop_limit(&self, index: usize) -> f64 {
        let scope = &self.scopes[index];
        let is_deep = scope.passes.is_some_and(|passes| passes.style.deep);
        scope.limits[Limit::LoopCycles].min(if is_deep { self.root().limits[Limit::LoopCycles] } else { f64::INFINITY })
    }
}

impl Session {
    pub fn begin_loop(&mut self, parent: ScopeId, style: Style) -> Result<ScopeId, Invalid> {
        let mut limits = Limits::NONE;
        if let Some(cycles) = style.cycles {
            limits[Limit::LoopCycles] = Limit::LoopCycles.checked("cycles", cycles)?;
        }
        let passes = Passes { style, count: 0, is_last: false, ended: None };
        let index = self.turn_mut(parent)?.add(Some(parent.1), limits, Some(passes), style.obligation);
        if style.reflect_only {
            self.hold(parent)?;
        }
        Ok(ScopeId(parent.0, index))
    }

    /// A hold that the system begins, which cuts the turn. False if Decide-First skips it.
    pub fn hold(&mut self, scope: ScopeId) -> Result<bool, Invalid> {
        let holds = !self.profile.decides_first();
        let turn = self.turn_mut(scope)?;
        if holds {
            (turn.is_held, turn.state) = (true, Reflection::Hold);
        }
        turn.skipped_hold |= !holds;
        self.tighten_turns();
        Ok(holds)
    }

    /// It holds for the turns that are open, to their end.
    pub fn obey(&mut self, request: Request) {
        for turn in self.turns.values_mut() {
            turn.request = turn.request.max(Some(request));
        }
    }

    /// The number of the cycle that may begin, or None if the loop has ended.
    pub fn next_cycle(&mut self, scope: ScopeId) -> Option<u32> {
        let mut passes = self.turn(scope)?.scopes[scope.1].passes.filter(|passes| passes.ended.is_none())?;
        passes.ended = self.ending(scope, passes);
        let goes_on = passes.ended.is_none();
        self.spend(scope, Usage { cycles: if goes_on { 1.0 } else { 0.0 }, ..Usage::default() });

        let turn = self.turn_mut(scope).ok()?;
        passes.count += u32::from(goes_on);
        passes.is_last = turn.request.is_some();
        (turn.scopes[scope.1].passes, turn.last_loop) = (Some(passes), Some(scope.1));
        let working = if passes.style.reflect_only { Reflection::Hold } else { Reflection::Test };
        let state = if goes_on { working } else { self.summarise(scope)?.state };
        self.turn_mut(scope).ok()?.state = state;
        goes_on.then_some(passes.count)
    }

    /// The limit that is nearest, once one is near: the caller should narrow or summarise.
    pub fn nudge(&self, scope: ScopeId) -> Option<Cause> {
        let turn = self.turn(scope)?;
        let shares_of = |index: usize| {
            let scope = &turn.scopes[index];
            let of_turn = Limit::OF_TURN.map(|limit| (limit, scope.used.against(limit) / scope.limits[limit]));
            let of_loop =
                scope.passes.map(|passes| (Limit::LoopCycles, f64::from(passes.count) / turn.loop_limit(index)));
            of_turn.into_iter().chain(of_loop)
        };
        let of_session = (Limit::EMax, self.allowance_used() / self.limits[Limit::EMax]);
        let (limit, share) =
            turn.chain(scope.1).flat_map(shares_of).chain([of_session]).max_by(|a, b| a.1.total_cmp(&b.1))?;
        turn.request.map(Request::cause).or((share + SLACK >= self.config.nudge_at).then_some(Cause::Limit(limit)))
    }

    /// What has ended work in this scope, short of its own loop's limits.
    pub(super) fn stopped(&self, turn: &Turn, index: usize) -> Option<Cause> {
        let stopped = turn.stopped(index);
        let is_over = self.state.is_exhausted && !turn.is_past_allowance;
        let is_asked = matches!(stopped, Some(Cause::Stop | Cause::MoveToOptions));
        if is_over && !is_asked { Some(Cause::Limit(Limit::EMax)) } else { stopped }
    }

    /// Why the loop gets no further cycle, widest reason first.
    fn ending(&mut self, scope: ScopeId, Passes { style, count, is_last, .. }: Passes) -> Option<Cause> {
        self.check_allowance();
        let turn = self.turn(scope)?;
        if turn.scopes[scope.1].is_obligation {
            // No budget cuts it, but the host's own count of cycles still ends it.
            return style.cycles.filter(|most| f64::from(count) >= *most).map(|_| Cause::Limit(Limit::LoopCycles));
        }
        let is_first = count == 0;
        let is_put_off = self.profile.is_eco() && !style.urgent && self.is_above(self.config.eco_defer_at);
        let refusals = [
            // A fresh question gets one pass.
            (self.state.is_exhausted && (style.deep || !is_first), Cause::Limit(Limit::EMax)),
            (style.deep && !self.state.care.is_at_ease(), Cause::CareCooloff),
            (style.reflect_only && self.profile.decides_first(), Cause::DecideFirst),
            (style.deep && is_first && is_put_off, Cause::EcoDeferred),
            (is_last, Cause::Shorten),
        ];
        let refusal = refusals.into_iter().find_map(|(applies, cause)| applies.then_some(cause));
        if let Some(cause) = self.stopped(turn, scope.1).or(refusal) {
            return Some(cause);
        }
        let (used, limit) = (f64::from(count), turn.loop_limit(scope.1));
        let own = (used >= limit).then_some(Breach { cause: Cause::Limit(Limit::LoopCycles), used, limit });
        match (turn.exhausted(scope.1, &self.config), own) {
            (Some((index, breach)), _) => self.cut(ScopeId(scope.0, index), breach),
            (None, Some(breach)) => self.breach(breach),
            (None, None) => return None,
        }
        self.turn(scope)?.stopped(scope.1).or(own.map(|breach| breach.cause))
    }
}
