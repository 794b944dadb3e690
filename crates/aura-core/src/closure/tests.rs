//! What needs a clock or settings that a host cannot give. The rest is tested through Python, in `tests/closure`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::{Arbiter, Candidate, DecisionInputs, Moment, Saved, Zone};

/// The cards and breaches of one decision whose clock shows `seconds`.
fn decide(agent: &str, kind: &str, seconds: f64) -> (usize, Vec<Event>) {
    let (mut arbiter, now) = (Arbiter::new(Zone::from_offset("+00:00").unwrap(), Saved::default()), Moment::default());
    arbiter.configure("closure.eco", &json!(true)).unwrap();
    arbiter.turn_day(now);
    let candidate = Candidate { kind: kind.into(), title: "Title".into(), value: Some(1.0), ..Candidate::default() };
    arbiter.admit(agent, candidate, now, crate::Earlier::default());
    arbiter.set_wake(agent, None);
    let clock = || seconds;
    let turn = &Deliberation::new(&arbiter.settings().closure, &clock);
    arbiter.deliberate(now, &DecisionInputs { agents: &[], is_overdue: &|| false, turn });
    (arbiter.hand_over(|_| true).len(), turn.breach_events(2, 0.0))
}

#[test]
fn a_decision_past_its_turns_time_does_nothing() {
    assert_eq!(decide("host", "NEWS", 107.0), (1, Vec::new()));
    let (cards, events) = decide("host", "NEWS", 108.0);
    assert_eq!((cards, &events[0].data["reason"]), (0, &json!("turn_seconds")));
    assert_eq!(events.iter().map(|event| event.name).collect::<Vec<_>>(), [Name::BudgetBreach, Name::BudgetEscalation]);
}

#[test]
fn a_safety_card_is_never_cut() {
    let (cards, events) = decide("wellness", "BREATHE_478", 108.0);
    assert_eq!((cards, events[0].name), (1, Name::BudgetBreach));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_the_settings_nothing_loosens_a_limit_or_leaves_a_turn_no_cycle(
        standard in prop::array::uniform6(1..200_000_u32),
        factors in prop::array::uniform4(0.01..=1.0_f64),
        moves in prop::collection::vec(0..5_usize, 1..8),
    ) {
        let mut config = Config::default();
        for (limit, value) in Limit::ALL.into_iter().zip(standard) {
            config.set(limit.name(), &json!(value)).unwrap();
        }
        for (name, factor) in ["eco", "decide_first", "hold", "load"].into_iter().zip(factors) {
            config.set(&format!("{name}_factor"), &json!(factor)).unwrap();
        }
        let mut session = Session::new(Profile::default(), config, Moment::default()).unwrap();
        let mut before = config.standard;
        let (mut holds, modes) = (false, [Mode::Eco, Mode::DecideFirst, Mode::Regulatory]);
        for choice in moves {
            match modes.get(choice) {
                Some(mode) => session.tighten(Profile { modes: [*mode].into(), ..Profile::default() }).unwrap(),
                None if choice == 3 => session.report(Report::Load(true)).unwrap(),
                None => holds = true,
            }
            // A new turn each time, since an open one is never loosened anyway.
            let turn = session.begin_turn();
            if holds {
                session.hold(turn).unwrap();
            }
            let after = session.turn(turn).unwrap().root().limits;
            prop_assert_eq!(after.min(before), after);
            prop_assert!(after[Limit::TurnCycles] >= 1.0 && after[Limit::LoopCycles] >= 1.0);
            before = after;
        }
    }
}
