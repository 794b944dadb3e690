//! Every token is accounted for: a new date fills the budget, a card takes one, and gives one back at most once.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde_json::{Value, json};

use super::cards::{Cards, Changes};
use super::memory::Memory;
use super::urgency::Allowance;
use crate::moves::{DAY_MS, Move, Step, date, list, text};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

#[derive(Default)]
pub struct Budget {
    as_of: Option<Date>,
    /// The latest time given since the clock was last found to be wrong.
    latest: i64,
    /// What was spent and charged on each date that a corrected clock left behind.
    left: BTreeMap<Date, (i64, i64)>,
    spent: i64,
    /// Cards that were paid for, whether or not they were found useful.
    charged: i64,
    /// Counts refills. The two maps hold it for each card.
    day: u32,
    paid_on: BTreeMap<String, u32>,
    shown_on: BTreeMap<String, u32>,
    refunded: BTreeSet<String>,
    allowance: Allowance,
}

impl Budget {
    /// `decisions` are the step's new traces, in order.
    pub fn follow(
        &mut self,
        step: &Step,
        tables: &Tables,
        memory: &Memory,
        (cards, changes): (&Cards, &Changes),
        decisions: &[Value],
        tally: &mut Tally,
    ) {
        let stored = tables.values("SELECT key, value FROM settings WHERE key = 'silence_budget_today'", []);
        let stored = stored.into_values().next().unwrap_or_default();
        let ceiling = memory.setting("ceiling", 3);
        let refills = step.what.turns_the_day() && self.turn_day(step, &stored, tally);
        assert_eq!(step.events("budget_reset").count(), usize::from(refills), "each new date refills once");

        for id in &changes.given_up {
            self.allowance.give_back(id);
            if self.paid_on.get(id) == Some(&self.day) {
                self.charged = (self.charged - 1).max(0);
                tally.note_if(self.give_back(id), Effect::TokenReturned);
            }
        }
        for trace in decisions {
            let before = self.tokens(ceiling);
            self.allowance.check_losers(trace, self.can_pay(memory), memory, tally);
            for id in list(&trace["cards"]).iter().map(|card| text(&card["card_id"])) {
                self.allowance.follow_card(&cards.0[id], trace, self.can_pay(memory), memory, tally);
                if cards.0[id].costs_a_token() {
                    assert!(self.can_pay(memory), "{id} was chosen without a token, or past the cap");
                    (self.spent, self.charged) = (self.spent + 1, self.charged + 1);
                    self.paid_on.insert(id.into(), self.day);
                    tally.note(Effect::TokenSpent);
                }
            }
            let expected = json!({"before": before, "after": self.tokens(ceiling), "ceiling": ceiling});
            assert_eq!(trace["budget"], expected, "{} miscounts the tokens", trace["trace_id"]);
        }
        self.shown_on.extend(step.events("card").map(|card| (text(&card["card_id"]).into(), self.day)));
        if let Move::Tap(..) = step.what {
            let useful = changes.found_useful.as_ref().filter(|id| self.shown_on[*id] == self.day);
            let refunded = useful.is_some_and(|id| self.give_back(id));
            assert_eq!(step.value()["refunded"], refunded, "the tap's refund is wrong");
            assert_eq!(step.value()["tokens"], self.tokens(ceiling), "the tap miscounts the tokens");
            tally.note_if(refunded, Effect::TokenRefunded);
        }

        let expected =
            self.as_of.map(|as_of| json!({"tokens": self.tokens(ceiling), "ceiling": ceiling, "as_of": as_of}));
        assert_eq!(stored, json!(expected), "a token was minted or lost in the store");
        if let Move::Budget = step.what {
            // For another date it says what a decision would find, and the store stays as it is.
            let (told, today) = (step.value(), date(step.now, &step.outlook.zone));
            if told["as_of"] == stored["as_of"] {
                assert_eq!(*told, stored, "the engine's budget is not the store's");
                assert!(self.as_of >= Some(today), "the budget is of a day that has ended");
            } else {
                let left = self.left.get(&today).map(|(spent, _)| *spent);
                let is_next = self.as_of.and_then(|day| day.tomorrow().ok()) == Some(today);
                let carries_over = self.as_of > Some(today) || (left.is_some() && !is_next);
                let tokens =
                    if carries_over { self.tokens(ceiling).min(ceiling - left.unwrap_or(0)).max(0) } else { ceiling };
                assert_eq!(*told, json!({"tokens": tokens, "ceiling": ceiling, "as_of": today}));
            }
        }
    }

    /// Says whether the budget is due a refill.
    fn turn_day(&mut self, step: &Step, stored: &Value, tally: &mut Tally) -> bool {
        let today = date(step.now, &step.outlook.zone);
        let as_of = *self.as_of.get_or_insert(today);
        self.latest = self.latest.max(step.now);
        if today < as_of {
            // A call that commits nothing may be forgotten, so the engine's latest time can trail ours by a date.
            let back_ms = self.latest - step.now;
            if stored["as_of"] == json!(today) {
                assert!(back_ms > 2 * DAY_MS, "the budget's date went back, though the clock was not far ahead");
                (self.as_of, self.latest) = (Some(today), step.now);
                self.left.insert(as_of, (self.spent, self.charged));
                self.return_to(today);
                tally.note_if(back_ms > 300 * DAY_MS, Effect::WrongClockCorrected);
            } else {
                assert!(back_ms < 5 * DAY_MS, "the budget waits for a date that was wrong");
                tally.note_if(self.spent > 0, Effect::ClockBackRefilledNothing);
            }
        }
        if today <= as_of {
            return false;
        }
        self.as_of = Some(today);
        let leaps_back = as_of.tomorrow().ok() != Some(today) && self.return_to(today);
        self.left.retain(|left, _| *left > today);
        if !leaps_back {
            tally.note_if(self.spent > 0, Effect::BudgetRefilled);
            (self.day, self.spent, self.charged) = (self.day + 1, 0, 0);
            self.allowance = Allowance::default();
        }
        !leaps_back
    }

    /// False unless the date was left behind.
    fn return_to(&mut self, date: Date) -> bool {
        let Some((spent, charged)) = self.left.remove(&date) else { return false };
        (self.spent, self.charged) = (self.spent.max(spent), self.charged.max(charged));
        true
    }

    /// False if the budget is full.
    fn give_back(&mut self, card: &str) -> bool {
        assert!(self.refunded.insert(card.into()), "{card} gave a token back twice");
        let had_spent = self.spent > 0;
        self.spent -= i64::from(had_spent);
        had_spent
    }

    fn can_pay(&self, memory: &Memory) -> bool {
        let ceiling = memory.setting("ceiling", 3);
        self.tokens(ceiling) > 0 && self.charged < memory.setting("daily_cap", 2 * ceiling)
    }

    fn tokens(&self, ceiling: i64) -> i64 {
        (ceiling - self.spent).max(0)
    }
}
