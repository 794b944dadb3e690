//! No action runs without consent, none that has consent is forgotten, and only an idempotent one starts again.

use std::collections::BTreeMap;

use super::cards::Cards;
use super::erasure::Erased;
use crate::moves::{HOUR_MS, Move, Step, text};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

const MAX_STARTS: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Waiting,
    /// In this engine.
    Running(usize),
    CutShort,
    Done,
    Failed,
}

struct Action {
    state: State,
    /// A clock that is corrected moves the engine's copy of this back, so it is the earliest time seen since.
    allowed_at: i64,
    starts: u32,
    idempotent: bool,
}

impl Action {
    fn may_start_again(&self) -> bool {
        self.idempotent && self.starts < MAX_STARTS
    }

    fn may_be_late(&self, now: i64) -> bool {
        now >= self.allowed_at + HOUR_MS
    }
}

#[derive(Default)]
pub struct Actions(BTreeMap<String, Action>);

impl Actions {
    pub fn note_crashes(&mut self, step: &Step, tally: &mut Tally) {
        for (id, action) in self.0.iter_mut().filter(|(_, action)| action.state == State::Running(step.engine)) {
            let is_released = matches!(&step.what, Move::Finish { key, .. } if key == id) && step.reply.is_err();
            if is_released || matches!(step.what, Move::Restart(_)) {
                action.state = State::CutShort;
                tally.note(Effect::ActionCutShort);
            }
        }
    }

    pub fn follow(&mut self, step: &Step, cards: &Cards, tally: &mut Tally) {
        let shown = step.events("card").map(|event| text(&event["card_id"])).filter(|id| cards.0[*id].acts_unasked());
        let tapped = step.events("tap").map(|event| text(&event["card_id"])).filter(|id| cards.0[*id].is_confirmed);
        for id in shown.chain(tapped) {
            let action = Action { state: State::Waiting, allowed_at: step.now, starts: 0, idempotent: false };
            self.0.entry(id.into()).or_insert(action);
        }
        if let Move::Start { key, idempotent } = &step.what {
            self.start(key, *idempotent, step, tally);
        }
        for (id, action) in &mut self.0 {
            action.allowed_at = action.allowed_at.min(step.now);
            let mut endings = step.events("action").filter(|event| event["card_id"] == *id);
            let has_failed = endings.next().map(|event| event["outcome"] == "failed");
            assert!(endings.next().is_none(), "{id} ended twice");
            action.state = match (action.state, &step.what, has_failed) {
                (State::Running(_), Move::Finish { key, fails }, _) if key == id => {
                    assert!(has_failed.is_some_and(|has_failed| has_failed || !fails), "the end of {id} went untold");
                    tally.note(if *fails { Effect::ActionFailed } else { Effect::ActionDone });
                    if *fails { State::Failed } else { State::Done }
                }
                (State::CutShort, Move::Tick(_), None) => {
                    assert!(action.may_start_again(), "{id} was cut short, and a tick did not fail it");
                    State::Waiting
                }
                (State::CutShort, Move::Tick(_), Some(true)) if !action.may_start_again() => {
                    tally.note(Effect::ActionGivenUp);
                    State::Failed
                }
                (State::Waiting | State::CutShort, _, Some(true)) if action.may_be_late(step.now) => State::Failed,
                (state @ State::Running(engine), Move::Tick(_), None) => {
                    tally.note_if(engine != step.engine, Effect::RunningActionLeftAlone);
                    state
                }
                (state, _, None) => state,
                (state, _, Some(_)) => panic!("{id} had no reason to end while it was {state:?}"),
            };
        }
    }

    pub fn forget(&mut self, erased: &Erased, step: &Step) {
        for (id, action) in self.0.extract_if(.., |id, _| erased.names.contains(id)) {
            let is_over = matches!(action.state, State::Done | State::Failed);
            assert!(is_over || matches!(step.what, Move::Erase(_)), "retention took {id} before it had an outcome");
        }
    }

    pub fn check_intents(&self, step: &Step) {
        let waiting: Vec<_> =
            self.0.iter().filter(|(_, action)| action.state == State::Waiting).map(|(id, _)| id).collect();
        assert_eq!(Vec::from_iter(&step.outlook.intents), waiting, "the intents are not the actions that may start");
    }

    pub fn review(&self, tables: &Tables) {
        let stored = tables.texts("SELECT payload_json ->> 'card', payload_json ->> 'state' FROM actions", []);
        let spell = |state| match state {
            State::Waiting => "intent",
            State::Running(_) | State::CutShort => "started",
            State::Done => "done",
            State::Failed => "failed",
        };
        let expected = self.0.iter().map(|(id, action)| (id.clone(), spell(action.state).to_owned())).collect();
        assert_eq!(stored, expected, "the stored actions are not what the replies said");
    }

    fn start(&mut self, id: &str, idempotent: bool, step: &Step, tally: &mut Tally) {
        let action = self.0.get_mut(id);
        if step.value() == false {
            let is_owed = |action: &Action| action.state == State::Waiting && !action.may_be_late(step.now);
            assert!(!action.as_deref().is_some_and(is_owed), "{id} was confirmed, and cannot start");
            return tally.note_if(action.is_some_and(|action| action.starts > 0), Effect::ActionStartRefused);
        }
        let action = action.unwrap_or_else(|| panic!("{id} started without a confirm"));
        assert_eq!(action.state, State::Waiting, "{id} started when it must not");
        tally.note(if action.starts == 0 { Effect::ActionStarted } else { Effect::ActionRetried });
        *action = Action { state: State::Running(step.engine), starts: action.starts + 1, idempotent, ..*action };
    }
}
