//! The frame round every call: begin, bring the working set up to date, do the work, commit.

use std::convert::Infallible;
use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};

use aura_core::trace::Rejected;
use aura_core::{Arbiter, Card, CardId, Event, Moment, PrivateText, RunState, Settings, State, Zone};
use aura_store::{Op, Tx};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Engine, Error, Options, Result, model, replay};

/// Milliseconds since the epoch. None reads the clock once the write lock is held, so that times never cross.
pub type Now = Option<i64>;

#[derive(Debug, Serialize)]
pub struct Reply<T> {
    pub value: T,
    pub events: Vec<Event>,
    pub intents: Vec<Intent>,
}

/// A confirmed action that waits for its handler.
#[derive(Debug, Serialize)]
pub struct Intent {
    pub card_id: CardId,
    agent: String,
    action: KeyedAction,
    confirmed_at: String,
}

#[derive(Debug, Serialize)]
struct KeyedAction {
    name: String,
    args: Map<String, Value>,
    key: String,
}

impl<T> Reply<T> {
    pub(crate) fn bare(value: T) -> Self {
        Self { value, events: Vec::new(), intents: Vec::new() }
    }
}

/// The working set, good for as long as no other connection commits.
pub(crate) struct Cache {
    pub arbiter: Arbiter,
    pub saved: State,
    version: i64,
}

impl Cache {
    fn refresh(cached: Option<Self>, tx: &Tx, zone: &Zone) -> Result<Self> {
        let version = tx.version()?;
        if let Some(cache) = cached.filter(|cache| cache.version == version) {
            return Ok(cache);
        }
        let saved = tx.load()?;
        Ok(Self { saved: saved.state.clone(), arbiter: Arbiter::new(zone.clone(), saved), version })
    }

    fn reply<T>(&mut self, value: T, zone: &Zone, store: &aura_store::Store) -> Reply<T> {
        let intents = self.arbiter.runs().filter(|run| run.state == RunState::Intent).map(|run| {
            let (name, args) = (run.action.name.clone(), run.action.args.clone());
            Intent {
                card_id: run.card,
                agent: run.agent.clone(),
                action: KeyedAction { name, args, key: store.action_key(run.card) },
                confirmed_at: zone.format(run.confirmed_at),
            }
        });
        Reply { value, intents: intents.collect(), events: mem::take(&mut self.arbiter.journal.events) }
    }
}

/// One call that may write.
pub(crate) struct Call<'a> {
    pub now: Moment,
    pub arbiter: &'a mut Arbiter,
    pub tx: &'a Tx<'a>,
    pub store: &'a aura_store::Store,
    pub zone: &'a Zone,
    pub options: &'a Options,
    pub models: &'a mut model::PendingModelUsage,
    pub readings: &'a mut model::Readings,
    quarantined: Vec<Rejected>,
}

impl Call<'_> {
    /// Writes the arbiter's changes so far, so that the store can be asked about them.
    pub fn flush(&mut self) -> Result<()> {
        for change in self.arbiter.journal.take_changes() {
            self.quarantined.extend(self.tx.apply(change, self.now)?);
        }
        Ok(())
    }

    /// The card as it now stands. None if it has been erased.
    pub fn find_card(&mut self, id: Option<CardId>) -> Result<Option<Card>> {
        let Some(id) = id else { return Ok(None) };
        if let Some(card) = self.arbiter.open_card(id) {
            return Ok(Some(card.clone()));
        }
        self.flush()?;
        Ok(self.tx.card(id)?)
    }

    pub fn card(&mut self, id: &str) -> Result<Card> {
        self.find_card(id.parse().ok())?.ok_or_else(|| Error::not_found("card", id))
    }
}

impl Engine {
    /// Runs `work` in a transaction. All of it commits, or none.
    pub(crate) fn write<T>(&mut self, now: Now, work: impl FnOnce(&mut Call) -> Result<T>) -> Result<Reply<T>> {
        let Continue(reply) = self.write_or_roll_back::<Infallible, _>(now, |call| work(call).map(Continue))?;
        Ok(reply)
    }

    /// As `write`, but a `Break` rolls the transaction back. The working set is put back only after a commit.
    pub(crate) fn write_or_roll_back<B, T>(
        &mut self,
        now: Now,
        work: impl FnOnce(&mut Call) -> Result<ControlFlow<B, T>>,
    ) -> Result<ControlFlow<B, Reply<T>>> {
        let has_own_ceiling = self.has_own_ceiling();
        let tx = self.store.write()?;
        let now = moment(now)?;
        let mut cache = Cache::refresh(self.cache.take(), &tx, &self.zone)?;
        if self.is_replay {
            replay::refuse_if_live(&cache.arbiter, &tx)?;
        }
        for agent in &self.unaudited_reads {
            tx.audit(Op::MemoryRead, agent, None, now)?;
        }

        self.private.follow_erasures(cache.saved.erasures());
        cache.arbiter.private = mem::take(&mut self.private);
        cache.arbiter.meanings = mem::take(&mut self.readings.meanings);
        let readings = &mut self.readings;
        let (store, zone, options, models) = (&self.store, &self.zone, &self.options, &mut self.models);
        let mut call = Call {
            now,
            arbiter: &mut cache.arbiter,
            tx: &tx,
            store,
            zone,
            options,
            models,
            readings,
            quarantined: Vec::new(),
        };
        let done = work(&mut call);
        self.private = mem::take(&mut call.arbiter.private);
        call.readings.meanings = mem::take(&mut call.arbiter.meanings);
        let value = match done? {
            Continue(value) => value,
            Break(cause) => return Ok(Break(cause)),
        };
        call.settle_model_use()?;
        call.flush()?;
        call.note_writer(self.is_replay);
        let quarantined = call.quarantined;
        if tx.has_written() || cache.arbiter.state().needs_saving(&cache.saved) {
            tx.save_state(cache.arbiter.state())?;
            if has_own_ceiling {
                tx.align_budget(cache.arbiter.state(), now)?;
            }
            cache.saved = cache.arbiter.state().clone();
        }
        tx.commit()?;

        self.private.follow_erasures(cache.saved.erasures());
        self.private.sweep(|serial| cache.arbiter.is_waiting(serial), now);
        self.unaudited_reads.clear();
        self.models.clear();
        for Rejected { id, at, fault, .. } in quarantined {
            let line = json!({"trace_id": id, "ts": zone.format(at), "path": fault.path, "keyword": fault.keyword});
            // The commit stands, and the store has the record, even if this list cannot be written.
            let _ = store.list_quarantined(&line.to_string());
            cache.arbiter.emit(
                "trace_quarantined",
                at,
                json!({"trace_id": id, "path": fault.path, "keyword": fault.keyword}),
            );
        }
        Ok(Continue(self.cache.insert(cache).reply(value, zone, store)))
    }

    pub(crate) fn has_unsaved_tick(&self) -> bool {
        self.cache.as_ref().is_some_and(|cache| cache.arbiter.state().has_unsaved_tick(&cache.saved))
    }

    /// The state and its version, for `reload` to take up after a call that is rolled back on purpose.
    pub(crate) fn unsaved_state(&self, is_needed: fn(&Settings) -> bool) -> Option<(State, i64)> {
        let cache = self.cache.as_ref().filter(|cache| is_needed(cache.arbiter.settings()))?;
        Some((cache.arbiter.state().clone(), cache.version))
    }

    pub(crate) fn reload(&mut self, unsaved: Option<(State, i64)>) -> Result<()> {
        let mut cache = Cache::refresh(None, &self.store.read()?, &self.zone)?;
        if let Some((state, _)) = unsaved.filter(|(_, version)| *version == cache.version) {
            cache.arbiter.keep_clock_of(state);
        }
        self.cache = Some(cache);
        Ok(())
    }

    pub(crate) fn read<T>(&mut self, work: impl FnOnce(&Arbiter, &Tx, &Zone) -> Result<T>) -> Result<Reply<T>> {
        self.read_with_private(|arbiter, tx, zone, _| work(arbiter, tx, zone))
    }

    pub(crate) fn read_with_private<T>(
        &mut self,
        work: impl FnOnce(&Arbiter, &Tx, &Zone, &PrivateText) -> Result<T>,
    ) -> Result<Reply<T>> {
        let tx = self.store.read()?;
        let cache = Cache::refresh(self.cache.take(), &tx, &self.zone)?;
        let cache = self.cache.insert(cache);
        self.private.follow_erasures(cache.saved.erasures());
        let value = work(&cache.arbiter, &tx, &self.zone, &self.private)?;
        Ok(cache.reply(value, &self.zone, &self.store))
    }
}

pub(crate) fn clock() -> Result<Moment> {
    Ok(Moment::from_ms(jiff::Timestamp::now().as_millisecond())?)
}

pub(crate) fn moment(now: Now) -> Result<Moment> {
    now.map_or_else(clock, |ms| Ok(Moment::from_ms(ms)?))
}
