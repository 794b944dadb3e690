//! Keeps books of its own from the moves and their replies, and holds the engine and the tables to them.
//!
//! It never calls the engine. A broken invariant is a panic.

mod actions;
mod budget;
mod candidates;
mod cards;
mod digests;
mod episodes;
mod erasure;
mod joining;
mod memory;
mod traces;
mod urgency;

use aura_engine::{Error, Kind};

use self::actions::Actions;
use self::budget::Budget;
use self::candidates::Candidates;
use self::cards::Cards;
use self::digests::Digests;
use self::episodes::Episodes;
use self::erasure::Erasure;
use self::joining::Storms;
use self::memory::Memory;
use self::traces::Traces;
use crate::faults::{Failure, Fault};
use crate::inputs::PRIVATE;
use crate::moves::{Move, Order, Step, list};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

pub struct Checker {
    pub tally: Tally,
    tables: Tables,
    fault: Option<Fault>,
    /// The store's, and each engine's.
    zone: String,
    zones: [String; 2],
    was_due: bool,
    actions: Actions,
    budget: Budget,
    candidates: Candidates,
    cards: Cards,
    digests: Digests,
    episodes: Episodes,
    erasure: Erasure,
    memory: Memory,
    storms: Storms,
    traces: Traces,
}

impl Checker {
    pub fn new(tables: Tables, zone: &str) -> Self {
        Self {
            tally: Tally::default(),
            tables,
            fault: None,
            zone: zone.into(),
            zones: [zone.into(), zone.into()],
            was_due: false,
            actions: Actions::default(),
            budget: Budget::default(),
            candidates: Candidates::default(),
            cards: Cards::default(),
            digests: Digests::default(),
            episodes: Episodes::default(),
            erasure: Erasure::default(),
            memory: Memory::default(),
            storms: Storms::default(),
            traces: Traces::default(),
        }
    }

    pub fn prepare(&mut self, order: &Order) {
        self.erasure.prepare(order, &self.zones[order.engine], &self.tables);
        self.episodes.prepare(order, &self.tables);
    }

    /// For the end of a run, when a digest has had its turn.
    pub fn finish(mut self) -> Tally {
        self.digests.review(&self.tables, &mut self.tally);
        self.tally
    }

    pub fn check(&mut self, step: &Step) {
        self.tally.note(Effect::Move);
        let has_committed = self.tables.have_changed();
        self.actions.note_crashes(step, &mut self.tally);
        match &step.reply {
            Ok(_) => self.check_success(step),
            Err(error) => {
                // A purge with nothing to erase may still rewrite the file, to scrub it, before it fails.
                if has_committed {
                    assert!(matches!(step.what, Move::Purge), "a failed call changed the store");
                    self.review();
                }
                self.check_error(step, error);
            }
        }
        // After a failure too: the engine must not go on from what it could not commit.
        self.actions.check_intents(step);
        self.memory.check_settings(step);

        // A tick may end an action and so have news for the agents, but the tick after it has none.
        assert!(!(self.was_due && step.leaves_work_due()), "the next deadline would make a host spin");
        self.was_due = step.leaves_work_due();
        self.zones[step.engine].clone_from(&step.outlook.zone);
    }

    fn check_success(&mut self, step: &Step) {
        let (tables, tally) = (&self.tables, &mut self.tally);
        self.memory.follow(step, tally);
        let erased = self.erasure.follow(step, tables, &self.memory, tally);
        let changes = self.cards.follow(step, tables, &self.memory, &erased, tally);
        let decisions = self.traces.follow(step, tables, &self.cards, &changes, tally);
        self.candidates.follow(step, &self.cards, &decisions, tally);
        self.budget.follow(step, tables, &self.memory, (&self.cards, &changes), &decisions, tally);
        self.episodes.follow(step, &self.cards, &decisions, &self.memory, &erased, tally);
        self.storms.follow(step, tables, &self.cards, &decisions, &self.memory, tally);
        self.digests.follow(step, tables, &erased, tally);
        self.actions.follow(step, &self.cards, tally);
        self.memory.forget(&erased);
        self.traces.forget(&erased);
        self.candidates.forget(&erased, step);
        self.actions.forget(&erased, step);

        match &step.what {
            Move::Bad(_) => panic!("a bad call was accepted"),
            Move::Break(fault) => self.fault = Some(*fault),
            Move::Mend => self.fault = None,
            Move::Restart(zone) => {
                tally.note(Effect::Restarted);
                tally.note_if(zone.is_some_and(|zone| zone != self.zone), Effect::ZoneChanged);
                self.zone = zone.unwrap_or(&self.zone).into();
                assert_eq!(step.outlook.zone, self.zone, "the store forgot its zone");
            }
            Move::Verify => {
                for report in list(step.value()) {
                    assert_eq!(report["ok"], true, "the audit log does not verify: {report}");
                    tally.note_if(report["traces"] != 0, Effect::AuditVerified);
                    let has_grown = report["uncovered"] != 0 && report["uncovered"] != report["rows"];
                    tally.note_if(has_grown, Effect::EarlierCheckpointVerified);
                }
                tally.note_if(!tables.texts("SELECT date, root FROM audit_roots", []).is_empty(), Effect::DaySealed);
                self.review();
            }
            _ if !erased.names.is_empty() => self.review(),
            _ => {}
        }
    }

    /// Holds whole tables to the books, which is too slow for every step.
    fn review(&self) {
        self.traces.review(&self.tables, &self.cards);
        self.candidates.review(&self.tables, &self.traces);
        self.actions.review(&self.tables);
        self.memory.review(&self.tables);
        let sql = "SELECT name, payload_json FROM (
                       SELECT 'candidates' AS name, payload_json FROM candidates
                       UNION ALL SELECT 'cards', payload_json FROM cards
                       UNION ALL SELECT 'traces', payload_json FROM traces
                       UNION ALL SELECT 'quarantine', payload_json FROM quarantine
                       UNION ALL SELECT 'settings', value FROM settings
                   ) WHERE instr(payload_json, ?)";
        let leaks = self.tables.texts(sql, [PRIVATE]);
        assert!(leaks.is_empty(), "private text was stored: {leaks:?}");
    }

    fn check_error(&mut self, step: &Step, error: &Error) {
        self.tally.note(match (error.kind, &step.what, self.fault.map(|fault| fault.failure)) {
            (Kind::Store, _, Some(failure)) => {
                let cause = if failure == Failure::Commit { "FOREIGN KEY" } else { "injected fault" };
                assert!(error.message.contains(cause), "the error hides its cause: {error}");
                match failure {
                    Failure::Statement => Effect::StatementFailed,
                    Failure::Rollback => Effect::TransactionRolledBack,
                    Failure::Commit => Effect::CommitFailed,
                }
            }
            (Kind::Input | Kind::NotFound, Move::Bad(_), _) => Effect::BadCallRefused,
            (Kind::NotFound, Move::Tap(id, _) | Move::Ack(id) | Move::DeliveryFailed(id), _)
                if self.cards.0[id].is_erased =>
            {
                Effect::ErasedCardRefused
            }
            (kind, ..) => panic!("the call had no reason to fail with {kind:?}: {error}"),
        });
    }
}
