//! How a loop or a turn comes out: its state, and a summary of what the host noted. Notes are never stored.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::energy::rounded;
use super::limits::Limit;
use super::session::Session;
use super::turn::{ScopeId, Turn};
use crate::Invalid;

const MAX_NOTES: usize = 1000;
const MAX_NOTE_CHARS: usize = 2000;
/// How many notes of each kind a summary quotes: the latest.
const QUOTED: usize = 7;
const QUOTED_WHEN_LEAN: usize = 3;
const FALLBACK_OPTIONS: [&str; 3] = ["Go ahead with what is known", "Narrow the question", "Leave it for now"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Reflection {
    Hold,
    Test,
    Options,
    Decide,
    Exit,
}

/// Why work was ended. Only a limit or drift is a breach.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    ScopeAdjacentCumulative,
    CareCooloff,
    EcoDeferred,
    DecideFirst,
    Shorten,
    MoveToOptions,
    Stop,
    #[serde(untagged)]
    Limit(Limit),
}

impl Cause {
    pub(super) fn level(self) -> &'static str {
        match self {
            Self::Limit(Limit::EMax) => "session",
            Self::Limit(Limit::LoopCycles) => "loop",
            _ => "turn",
        }
    }

    fn sentence(self) -> &'static str {
        match self {
            Self::Limit(Limit::TurnCycles) => "Stopped at this turn's limit on cycles.",
            Self::Limit(Limit::TurnToolCalls) => "Stopped at this turn's limit on tool calls.",
            Self::Limit(Limit::TurnTokens) => "Stopped at this turn's limit on LLM tokens.",
            Self::Limit(Limit::TurnSeconds) => "Stopped at this turn's limit on time.",
            Self::Limit(Limit::LoopCycles) => "Stopped at this loop's limit on cycles.",
            Self::Limit(Limit::EMax) => "This session's energy is spent. Decide or narrow something to go on.",
            Self::ScopeAdjacentCumulative => "Stopped, because the work has drifted from the question.",
            Self::CareCooloff => "Deep reflection is resting for now.",
            Self::EcoDeferred => "Eco mode has put off this deep reflection.",
            Self::DecideFirst => "Decide-First has skipped this reflection.",
            Self::Shorten => "Cut short, as asked.",
            Self::MoveToOptions => "Moved to options, as asked.",
            Self::Stop => "Stopped, as asked.",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    KeyPoint,
    TradeOff,
    OpenQuestion,
    Option,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    pub state: Reflection,
    /// None if nothing cut the work short.
    pub reason: Option<Cause>,
    pub summary: String,
    pub key_points: Vec<String>,
    pub trade_offs: Vec<String>,
    pub open_questions: Vec<String>,
    pub options: Vec<String>,
    pub cycles: u32,
    pub energy: f64,
}

impl Session {
    /// A turn keeps its latest notes, each once and on one line. A model may say nothing, so a blank one is let go.
    pub fn note(&mut self, scope: ScopeId, kind: Note, text: &str) -> Result<(), Invalid> {
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let note = (scope.1, kind, words.chars().take(MAX_NOTE_CHARS).collect());
        let notes = &mut self.turn_mut(scope)?.notes;
        if !words.is_empty() && !notes.contains(&note) {
            notes.push_back(note);
            notes.drain(..notes.len().saturating_sub(MAX_NOTES));
        }
        Ok(())
    }

    /// Where the scope stands. A summary is the checkpoint that high resonance waits for.
    pub fn summarise(&mut self, scope: ScopeId) -> Option<Summary> {
        let outcome = self.outcome_of(self.turn(scope)?, scope.1);
        if self.blocks_memory() {
            (self.state.blocks_memory, self.state.is_resonant) = (false, false);
        }
        Some(outcome)
    }

    pub(super) fn outcome_of(&self, turn: &Turn, index: usize) -> Summary {
        let is_in_line = |scope: usize| turn.is_within(scope, index) || turn.is_within(index, scope);
        let noted = |wanted: Note| -> Vec<String> {
            let mut seen = BTreeSet::new();
            let notes = turn.notes.iter().filter(|(scope, kind, _)| *kind == wanted && is_in_line(*scope));
            notes.map(|(.., text)| text).filter(|text| seen.insert(*text)).cloned().collect()
        };
        let scope = &turn.scopes[index];
        let of_last_loop = turn.last_loop.filter(|last| turn.is_within(*last, index));
        let reason = match scope.passes {
            Some(passes) if passes.ended.is_some() => passes.ended,
            _ if scope.is_obligation => None,
            Some(_) => self.stopped(turn, index),
            None => self.stopped(turn, index).or_else(|| turn.scopes[of_last_loop?].passes?.ended),
        };
        let mut options = noted(Note::Option);
        let state = match reason {
            None => Reflection::Decide,
            Some(Cause::Stop) => Reflection::Exit,
            Some(Cause::MoveToOptions) => Reflection::Options,
            Some(Cause::Limit(Limit::EMax)) if options.is_empty() => Reflection::Exit,
            Some(Cause::Limit(Limit::EMax)) => Reflection::Decide,
            Some(_) if options.len() == 1 || self.profile.decides_first() => Reflection::Decide,
            Some(_) => Reflection::Options,
        };
        if options.is_empty() && state == Reflection::Options {
            options = FALLBACK_OPTIONS.map(String::from).into();
        }
        let mut outcome = Summary {
            state,
            reason,
            summary: String::new(),
            key_points: noted(Note::KeyPoint),
            trade_offs: noted(Note::TradeOff),
            open_questions: noted(Note::OpenQuestion),
            options,
            cycles: scope.passes.map_or(scope.used.cycles as u32, |passes| passes.count),
            energy: rounded(scope.used.energy),
        };
        let is_lean = self.profile.is_eco() || self.profile.decides_first() || turn.is_held || turn.is_loaded;
        outcome.summary = outcome.in_words(if is_lean { QUOTED_WHEN_LEAN } else { QUOTED });
        outcome
    }
}

impl Summary {
    fn in_words(&self, quoted: usize) -> String {
        let mut lines = vec![self.reason.map_or("Finished within the budget.", Cause::sentence).to_owned()];
        let sections = [
            ("Key points", &self.key_points),
            ("Trade-offs", &self.trade_offs),
            ("Open questions", &self.open_questions),
            ("Options", &self.options),
        ];
        for (heading, notes) in sections.into_iter().filter(|(_, notes)| !notes.is_empty()) {
            let skipped = notes.len().saturating_sub(quoted);
            let part = if skipped > 0 { format!(" (the last {quoted} of {})", notes.len()) } else { String::new() };
            lines.push(format!("{heading}{part}:"));
            lines.extend(notes[skipped..].iter().map(|note| format!("- {note}")));
        }
        lines.join("\n")
    }
}
