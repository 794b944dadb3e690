//! A turn, and the tree of children and loops that draw on it. What a scope spends, all above it spend too.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::config::Config;
use super::energy::{SLACK, Usage};
use super::event::Breach;
use super::grants::Reserved;
use super::limits::{Limit, Limits, Mode, Profile};
use super::loops::{Passes, Request};
use super::summary::{Cause, Note, Reflection};

/// The turn's own scope.
pub(super) const ROOT: usize = 0;

/// A turn's number, and a scope's place in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScopeId(pub u32, pub usize);

#[derive(Debug)]
pub(super) struct Scope {
    parent: Option<usize>,
    /// Only a loop has these.
    pub passes: Option<Passes>,
    pub limits: Limits,
    pub used: Usage,
    /// The tokens that summaries have spent.
    pub summarised: f64,
    pub is_obligation: bool,
    /// Why no more work may begin in it.
    pub cut: Option<Cause>,
    /// The turn's clock when it began.
    began_s: f64,
}

#[derive(Debug)]
pub(super) struct Turn {
    pub scopes: Vec<Scope>,
    pub state: Reflection,
    pub grants: BTreeMap<u64, Reserved>,
    pub notes: VecDeque<(usize, Note, String)>,
    pub request: Option<Request>,
    /// The loop that last asked for a cycle.
    pub last_loop: Option<usize>,
    /// Begun after the session's allowance ran out, to answer a fresh question.
    pub is_past_allowance: bool,
    /// Whether it began after the last care override.
    pub is_full: bool,
    pub is_held: bool,
    pub skipped_hold: bool,
    pub is_loaded: bool,
}

impl Turn {
    pub fn new(is_past_allowance: bool) -> Self {
        let mut turn = Self {
            scopes: Vec::new(),
            state: Reflection::Test,
            grants: BTreeMap::new(),
            notes: VecDeque::new(),
            request: None,
            last_loop: None,
            is_past_allowance,
            is_full: true,
            is_held: false,
            skipped_hold: false,
            is_loaded: false,
        };
        turn.add(None, Limits::NONE, None, false);
        turn
    }

    pub fn root(&self) -> &Scope {
        &self.scopes[ROOT]
    }

    pub fn add(&mut self, parent: Option<usize>, limits: Limits, passes: Option<Passes>, is_obligation: bool) -> usize {
        let is_obligation = is_obligation || parent.is_some_and(|parent| self.scopes[parent].is_obligation);
        let began_s = self.scopes.first().map_or(0.0, |root| root.used.seconds);
        let used = Usage::default();
        self.scopes.push(Scope { parent, passes, limits, used, summarised: 0.0, is_obligation, cut: None, began_s });
        self.scopes.len() - 1
    }

    /// A scope, and then each one above it.
    pub fn chain(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.scopes[*index].parent)
    }

    pub fn is_within(&self, index: usize, outer: usize) -> bool {
        self.chain(index).any(|above| above == outer)
    }

    /// The session's limits, cut by a hold and by cognitive load. Nothing loosens a turn that has begun.
    pub fn tighten(&mut self, profile: &Profile, config: &Config) {
        let mut limits = profile.in_force(config);
        if self.skipped_hold && !self.is_held {
            // Skipping a hold must not leave more than the other modes and the hold would have.
            let mut others = profile.clone();
            others.modes.remove(&Mode::DecideFirst);
            limits = limits.min(others.in_force(config).scaled(&Limit::OF_TURN, config.hold_factor));
        }
        for (applies, factor) in [(self.is_held, config.hold_factor), (self.is_loaded, config.load_factor)] {
            if applies {
                limits = limits.scaled(&Limit::OF_TURN, factor);
            }
        }
        self.scopes[ROOT].limits = self.root().limits.min(limits);
    }

    /// Also brings the inner scopes' clocks up to the turn's.
    pub fn spend(&mut self, index: usize, usage: Usage, config: &Config) {
        let (now_s, mut next) = (self.root().used.seconds, Some(index));
        while let Some(index) = next {
            let scope = &mut self.scopes[index];
            scope.used += Usage::of_time((now_s - scope.began_s - scope.used.seconds).max(0.0), config);
            scope.used += usage;
            next = scope.parent;
        }
    }

    /// The outermost scope round `index` that has gone over a limit and has yet to be cut.
    pub fn overrun(&self, index: usize) -> Option<(usize, Breach)> {
        // A cycle is asked for before it is run, so only an obligation goes over that limit.
        self.find_breach(index, |limit, used, most| limit != Limit::TurnCycles && used > most + SLACK)
    }

    /// The same for one that has no room for another cycle. The summary's share of the tokens is not room.
    pub fn exhausted(&self, index: usize, config: &Config) -> Option<(usize, Breach)> {
        self.find_breach(index, |limit, used, most| {
            let kept = if limit == Limit::TurnTokens { config.summary_share } else { 0.0 };
            used + SLACK >= most * (1.0 - kept)
        })
    }

    /// What has ended work in this scope: the person's request, or else the outermost cut.
    pub fn stopped(&self, index: usize) -> Option<Cause> {
        let asked = self.request.filter(|request| *request != Request::Shorten).map(Request::cause);
        asked.or_else(|| self.chain(index).filter_map(|index| self.scopes[index].cut).last())
    }

    fn find_breach(&self, index: usize, is_met: impl Fn(Limit, f64, f64) -> bool) -> Option<(usize, Breach)> {
        let breach_of = |index: usize| {
            let Scope { used, limits, .. } = &self.scopes[index];
            let limit =
                Limit::OF_TURN.into_iter().find(|limit| is_met(*limit, used.against(*limit), limits[*limit]))?;
            Some((index, Breach { cause: Cause::Limit(limit), used: used.against(limit), limit: limits[limit] }))
        };
        self.chain(index).filter(|index| self.scopes[*index].cut.is_none()).filter_map(breach_of).last()
    }
}
