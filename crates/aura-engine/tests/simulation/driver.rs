//! Plays moves on the real engines. It judges nothing.

use std::path::{Path, PathBuf};

use aura_engine::model::{Decided, Rationales};
use aura_engine::{Checked, Engine, Moment, Options, Result, Signal, parse};
use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Value, json};

use crate::faults;
use crate::moves::{AGENTS, IDENTITIES, Move, Order, Outlook, Step, millis, text};
use crate::tables::{KEY, connect};

pub struct Driver {
    home: PathBuf,
    engines: [Option<Engine>; 2],
    saboteur: Connection,
    checkpoints: Vec<String>,
}

impl Driver {
    pub fn new(home: &Path, zone: &str) -> Self {
        let engines = [0, 1].map(|engine| Some(open(home, engine, Some(zone)).expect("a new store opens")));
        Self { home: home.to_owned(), engines, saboteur: connect(home, &KEY), checkpoints: Vec::new() }
    }

    pub fn play(&mut self, Order { engine, now, what }: Order) -> Step {
        let reply = self.call(engine, &what, now);
        let outlook = outlook(self.engine(engine)).expect("an engine can be read after any call");
        Step { engine, now, what, reply, outlook }
    }

    /// After an opening that failed, it opens without a zone, which writes nothing.
    fn engine(&mut self, index: usize) -> &mut Engine {
        self.engines[index].get_or_insert_with(|| open(&self.home, index, None).expect("the store opens again"))
    }

    fn verify(&mut self, index: usize) -> Result<Vec<Value>> {
        let mut checkpoints: Vec<_> = self.checkpoints.iter().cloned().map(Some).collect();
        checkpoints.resize(checkpoints.len().max(1), None);
        checkpoints
            .iter()
            .map(|checkpoint| Ok(json!(self.engine(index).verify_audit(checkpoint.as_deref())?)))
            .collect()
    }

    fn call(&mut self, index: usize, what: &Move, at: i64) -> Result<Value> {
        let (engine, now) = (self.engine(index), Some(at));
        Ok(without_store_tags(match what {
            Move::Offer(candidate) => made(engine.offer(input(candidate)?, Rationales::MayAsk, now)?),
            Move::Ingest(batch) => {
                let batch = with_keys(engine, batch.clone())?;
                json!(engine.ingest(input(&batch)?, now)?)
            }
            Move::Tick(turns) => made(engine.tick(input(turns)?, Rationales::MayAsk, now)?),
            Move::Tap(card, tap) => json!(engine.tap(card, tap, now)?),
            Move::Ack(card) => json!(engine.ack(card, now)?),
            Move::DeliveryFailed(card) => json!(engine.delivery_failed(card, now)?),
            Move::Withdraw(id) => json!(engine.withdraw(id, now)?),
            Move::Resolve(topic) => json!(engine.resolve(&input(topic)?, now)?),
            Move::Configure(key, value) => json!(engine.configure(key, value.clone(), now)?),
            Move::Budget => json!(engine.budget(now)?),
            Move::Pending => json!(engine.pending(now)?),
            Move::Takers => {
                let seen = engine.seen(&IDENTITIES.map(signal))?;
                plain(seen.into_iter().map(|seen| (!seen.is_new).then_some(seen.takers)).collect::<Vec<_>>())
            }
            Move::Start { key, idempotent } => json!(engine.start_action(key, *idempotent, now)?),
            Move::Finish { key, fails } => {
                let reply = engine.finish_action(key, fails.then(|| "Oops".into()), Vec::new(), now);
                if reply.is_err() {
                    engine.release_action(key)?;
                }
                json!(reply?)
            }
            Move::Restart(zone) => {
                self.engines[index] = None;
                self.engines[index] = Some(open(&self.home, index, *zone)?);
                json!({})
            }
            Move::Break(fault) => {
                fault.inject(&self.saboteur);
                json!({})
            }
            Move::Mend => {
                faults::mend(&self.saboteur);
                json!({})
            }
            Move::Purge => json!(engine.purge(now)?),
            Move::Erase(selection) => json!(engine.erase(&input(selection)?, now)?),
            Move::Checkpoint => {
                let checkpoint = engine.checkpoint()?;
                self.checkpoints.push(checkpoint);
                json!({})
            }
            Move::Verify => plain(self.verify(index)?),
            Move::Bad(what) => self.call(index, what, at)?,
        }))
    }
}

/// The end of an action's key and a private title's topic come from the store's secret, which no seed determines.
fn without_store_tags(mut reply: Value) -> Value {
    for intent in reply.get_mut("intents").and_then(Value::as_array_mut).into_iter().flatten() {
        let key = &mut intent["action"]["key"];
        *key = text(key).split('-').next().into();
    }
    hide_hashes(&mut reply);
    reply
}

fn hide_hashes(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with("h_") => text.truncate(2),
        Value::Array(items) => items.iter_mut().for_each(hide_hashes),
        Value::Object(fields) => fields.values_mut().for_each(hide_hashes),
        _ => {}
    }
}

fn open(home: &Path, engine: usize, zone: Option<&str>) -> Result<Engine> {
    let agents = AGENTS[engine].iter().map(|agent| agent.to_string()).collect();
    Engine::open(home, &KEY, Options { zone: zone.map(String::from), agents, deadlines: false, durable: false })
}

fn signal(id: &str) -> Signal<'_> {
    Signal { identity: id.as_bytes(), has_id: true, at: Moment::default() }
}

/// Looks the batch's signals up, as a host does before its agents see them.
fn with_keys(engine: &Engine, mut batch: Value) -> Result<Value> {
    for row in batch.get_mut("seen").and_then(Value::as_array_mut).into_iter().flatten() {
        let seen = engine.seen(&[signal(text(&row[0]))])?.remove(0);
        *row = json!({"key": seen.key, "at": row[1], "is_new": seen.is_new, "takers": row[2]});
    }
    Ok(batch)
}

pub fn input<T: Checked>(value: &Value) -> Result<T> {
    parse(value.to_string().as_bytes())
}

fn made<T: Serialize>(decided: Decided<T>) -> Value {
    let Decided::Made(reply) = decided else { panic!("a store with no model asked for a rationale") };
    json!(reply)
}

fn plain(value: impl Serialize) -> Value {
    json!({"value": value})
}

fn outlook(engine: &mut Engine) -> Result<Outlook> {
    let deadline = engine.next_deadline()?;
    Ok(Outlook {
        zone: engine.zone().name().into(),
        intents: deadline.intents.iter().map(|intent| intent.card_id.to_string()).collect(),
        deadline: deadline.value.first().map(|time| millis(time)),
        settings: engine.settings()?.into_iter().flatten().collect(),
    })
}
