//! The Silence Budget.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

const MAX_DATES_LEFT: usize = 16;

/// What the person sees, and what `settings.silence_budget_today` holds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub tokens: u32,
    pub ceiling: u32,
    pub as_of: Date,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BudgetChange {
    Open,
    Reset,
    Rebase,
    Spend,
    Refund,
    Ceiling,
    Restore,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// None until the first call that needs a budget, so that opening a store does not start a day.
    as_of: Option<Date>,
    /// Counts refills. Unlike the date, it names one budget for good.
    day: u64,
    /// Net of refunds. It passes the ceiling if that is lowered.
    spent: u32,
    charged: u32,
    /// Cards shown past the budget, out of `urgent_per_day`.
    #[serde(default)]
    urgent: u32,
    /// The named source of each of those that had one, and whether it was in shadow mode.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    urgent_sources: Vec<(String, bool)>,
    /// What `spent`, `charged` and `urgent` owe to shadow mode: its paid cards, and its urgent ones.
    #[serde(default)]
    shadowed: (u32, u32),
    /// The dates that rebases left, with what was spent and charged on each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    left: Vec<(Date, u32, u32)>,
}

impl Ledger {
    pub fn budget(&self, ceiling: u32) -> Option<Budget> {
        self.as_of.map(|as_of| Budget { tokens: self.tokens(ceiling), ceiling, as_of })
    }

    pub(crate) fn tokens(&self, ceiling: u32) -> u32 {
        ceiling.saturating_sub(self.spent)
    }

    pub(crate) fn charged(&self) -> u32 {
        self.charged
    }

    pub(crate) fn urgent(&self) -> u32 {
        self.urgent
    }

    pub(crate) fn urgent_of(&self, source: &str) -> u32 {
        self.urgent_sources.iter().filter(|(own, _)| own == source).count() as u32
    }

    pub(crate) fn day(&self) -> u64 {
        self.day
    }

    /// Moves the day forward, and never back.
    pub(crate) fn roll(&mut self, today: Date) -> Option<BudgetChange> {
        let Some(as_of) = self.as_of else {
            self.as_of = Some(today);
            return Some(BudgetChange::Open);
        };
        if today <= as_of {
            return None;
        }
        self.as_of = Some(today);
        // Leaping straight back to a date that a rebase left shows that the earlier clock was the right one.
        let is_return = as_of.tomorrow().ok() != Some(today) && self.take_up(today);
        self.left.retain(|(date, ..)| *date > today);
        if is_return {
            return Some(BudgetChange::Rebase);
        }
        *self = Self { as_of: self.as_of, day: self.day + 1, left: std::mem::take(&mut self.left), ..Self::default() };
        Some(BudgetChange::Reset)
    }

    /// Gives the current budget an earlier date, after a clock that was far ahead is corrected.
    pub(crate) fn rebase(&mut self, today: Date) {
        self.left.truncate(MAX_DATES_LEFT - 1);
        self.left.extend(self.as_of.replace(today).map(|date| (date, self.spent, self.charged)));
        self.take_up(today);
    }

    /// Takes over from the ledger of a store that a backup replaces. No card of either can refund any longer.
    pub(crate) fn resume(&mut self, replaced: &Self) {
        let day = self.day.max(replaced.day) + 1;
        if replaced.as_of > self.as_of {
            *self = replaced.clone();
        } else if replaced.as_of == self.as_of {
            (self.spent, self.charged) = (self.spent.max(replaced.spent), self.charged.max(replaced.charged));
            if replaced.urgent > self.urgent {
                (self.urgent, self.urgent_sources) = (replaced.urgent, replaced.urgent_sources.clone());
            }
        }
        self.day = day;
    }

    /// If a rebase left this date, counts what was spent on it.
    fn take_up(&mut self, today: Date) -> bool {
        let earlier = self.left.iter().position(|(date, ..)| *date == today).map(|place| self.left.remove(place));
        if let Some((_, spent, charged)) = earlier {
            (self.spent, self.charged) = (self.spent.max(spent), self.charged.max(charged));
        }
        earlier.is_some()
    }

    pub(crate) fn spend(&mut self) {
        self.spent += 1;
        self.charged += 1;
    }

    pub(crate) fn spend_urgent(&mut self, source: Option<&str>, in_shadow: bool) {
        self.urgent += 1;
        self.urgent_sources.extend(source.map(|name| (name.to_owned(), in_shadow)));
    }

    pub(crate) fn cancel_urgent(&mut self, source: Option<&str>) {
        self.urgent = self.urgent.saturating_sub(1);
        let place = self.urgent_sources.iter().position(|(own, in_shadow)| Some(&**own) == source && !in_shadow);
        place.map(|place| self.urgent_sources.remove(place));
    }

    /// Notes that the last charge was for a card that nobody saw.
    pub(crate) fn note_shadowed(&mut self, is_extra: bool) {
        *if is_extra { &mut self.shadowed.1 } else { &mut self.shadowed.0 } += 1;
    }

    /// Undoes what shadow mode charged today. False if it took no token.
    pub(crate) fn leave_shadow(&mut self) -> bool {
        let (paid, urgent) = std::mem::take(&mut self.shadowed);
        (0..paid).for_each(|_| self.cancel());
        self.urgent = self.urgent.saturating_sub(urgent);
        self.urgent_sources.retain(|(_, in_shadow)| !in_shadow);
        paid > 0
    }

    /// Gives a token back, unless none is spent.
    pub(crate) fn refund(&mut self) -> bool {
        let had_spent = self.spent > 0;
        self.spent = self.spent.saturating_sub(1);
        had_spent
    }

    /// Undoes the charge for a card that never reached the person.
    pub(crate) fn cancel(&mut self) {
        self.refund();
        self.charged = self.charged.saturating_sub(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may(day: i8) -> Date {
        Date::constant(2026, 5, day)
    }

    fn spent_on(day: Date) -> Ledger {
        let mut ledger = Ledger::default();
        ledger.roll(day);
        (0..3).for_each(|_| ledger.spend());
        ledger
    }

    #[test]
    fn lowering_and_raising_the_ceiling_keeps_what_was_spent() {
        let ledger = spent_on(may(7));
        assert_eq!([1, 3, 5].map(|ceiling| ledger.tokens(ceiling)), [0, 0, 2]);
    }

    #[test]
    fn only_a_later_date_refills() {
        let mut ledger = spent_on(may(7));
        assert_eq!([ledger.roll(may(6)), ledger.roll(may(7))], [None, None]);
        assert_eq!((ledger.roll(may(8)), ledger.tokens(3)), (Some(BudgetChange::Reset), 3));
    }

    #[test]
    fn a_clock_set_far_back_and_put_right_refills_nothing() {
        let mut ledger = spent_on(may(7));
        ledger.rebase(may(1));
        assert_eq!((ledger.roll(may(7)), ledger.tokens(3)), (Some(BudgetChange::Rebase), 0));
    }

    #[test]
    fn neither_a_second_rebase_nor_a_midnight_in_between_makes_it_refill() {
        let mut ledger = spent_on(may(20));
        ledger.rebase(may(15));
        ledger.rebase(may(10));
        ledger.roll(may(11));
        assert_eq!((ledger.roll(may(20)), ledger.tokens(3)), (Some(BudgetChange::Rebase), 0));
    }

    #[test]
    fn after_a_rebase_each_real_midnight_refills() {
        let mut ledger = spent_on(may(7));
        ledger.rebase(may(4));
        assert!((5..=8).all(|day| ledger.roll(may(day)) == Some(BudgetChange::Reset)));
    }
}
