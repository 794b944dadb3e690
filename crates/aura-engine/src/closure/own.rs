//! The engine's own session. It writes only when there is an event, so an ordinary decision pays nothing for it.

use aura_core::closure::{Cause, Deliberation, Event, Name, Spent, own_session_id};
use aura_core::{Arbiter, DAY_MS, Invalid, Moment, Zone};
use aura_store::Tx;
use serde::Deserialize;
use serde_json::Value;

use crate::Result;
use crate::call::Call;

impl Call<'_> {
    /// Follows deliberating.
    pub(crate) fn account_for(&mut self, turns: &Deliberation) -> Result<()> {
        self.arbiter.add_to_day(turns, self.now);
        self.report_breaches(turns)?;
        self.tend_cooloff(Some(turns))
    }

    pub(crate) fn report_breaches(&mut self, turns: &Deliberation) -> Result<()> {
        if turns.has_breached() {
            self.flush()?;
            let (_, breaches) = today(self.tx, self.zone, self.now)?;
            let events = turns.breach_events(breaches.len() as u32, self.arbiter.day_energy(self.now));
            self.add_own_events(events)?;
        }
        Ok(())
    }

    pub(crate) fn tend_cooloff(&mut self, turns: Option<&Deliberation>) -> Result<()> {
        let event = self.arbiter.tend_cooloff(turns, self.now);
        self.add_own_events(event)
    }

    pub(crate) fn noting_budget_update<T>(
        &mut self,
        change: impl FnOnce(&mut Arbiter) -> std::result::Result<T, Invalid>,
    ) -> Result<T> {
        let before = self.arbiter.settings().closure;
        let changed = change(self.arbiter)?;
        let [before, after] = [before, self.arbiter.settings().closure].map(|config| config.profile().spec(&config));
        self.add_own_events(Event::update(before, after))?;
        Ok(changed)
    }

    /// Stores and audits it, and tells the host after the commit.
    pub(super) fn add_closure_event(&mut self, session_id: &str, event: &Event) -> Result<()> {
        self.tx.add_closure_event(session_id, event, self.now)?;
        let mut data = event.data.clone();
        data["session_id"] = session_id.into();
        self.arbiter.emit(event.name.as_str(), self.now, data);
        Ok(())
    }

    fn add_own_events(&mut self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        events
            .into_iter()
            .try_for_each(|event| self.add_closure_event(&own_session_id(self.zone.date(self.now)), &event))
    }
}

pub(super) fn own_record(arbiter: &Arbiter, tx: &Tx, zone: &Zone, now: Moment) -> Result<Value> {
    let (costs, breaches) = today(tx, zone, now)?;
    Ok(arbiter.own_record(&costs, &breaches, now))
}

/// The day's decisions and breaches.
fn today(tx: &Tx, zone: &Zone, now: Moment) -> Result<(Vec<Spent>, Vec<Cause>)> {
    let day = zone.date(now);
    let recent = tx.decision_costs(now.ms() - 2 * DAY_MS)?;
    let breaches = tx.closure_events_of(&own_session_id(day), Name::BudgetBreach)?;
    Ok((
        recent.into_iter().filter(|(at, _)| zone.date(*at) == day).map(|(_, cost)| cost).collect(),
        breaches.iter().filter_map(|event| Cause::deserialize(&event.data["reason"]).ok()).collect(),
    ))
}
