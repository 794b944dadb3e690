//! The person's say over training: their kept examples, and their adapters.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use aura_core::training::{MOST_CHARS, MOST_EXAMPLES, is_due};
use aura_core::{Arbiter, Moment, Zone};
use aura_store::{KeptExample, Op, Tx};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::{Call, moment};
use crate::model::{Trainee, first_mark};
use crate::{Checked, Engine, Error, Handle, Now, Reply, Result, model};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Status(Vec<Trainee>),
    /// A card's agent, and the text that only this process holds of it.
    Offer(String),
    Keep {
        agent: String,
        text: String,
        labels: BTreeMap<String, bool>,
        card: Option<String>,
    },
    Examples,
    Delete(BTreeSet<i64>),
    /// By so many adapters.
    RollBack(String, usize),
    Export(String, PathBuf),
}

impl Checked for Command {}

impl Handle {
    pub fn training(&self, mut command: Command, now: Now) -> Result<Reply<Value>> {
        if let Command::Status(trainees) = &mut command {
            for trainee in trainees {
                trainee.is_adapted = self.is_adapted(trainee)?;
            }
        }
        self.with(|engine| engine.training(command, now))
    }
}

impl Engine {
    fn training(&mut self, command: Command, now: Now) -> Result<Reply<Value>> {
        match command {
            Command::Status(agents) => self.read(|arbiter, tx, zone| status(arbiter, tx, zone, &agents, moment(now)?)),
            Command::Offer(id) => self.read_with_private(|_, tx, _, private| {
                let card = id.parse().ok().map(|id| tx.card(id)).transpose()?.flatten();
                let card = card.ok_or_else(|| Error::not_found("card", &id))?;
                Ok(json!([card.agent, card.private_text(private)]))
            }),
            Command::Keep { agent, text, labels, card } => {
                self.write(now, |call| call.keep_example(agent, text.trim(), labels, card.as_deref()))
            }
            Command::Examples => self.look(Op::MemoryRead, "examples", now, |tx, zone| {
                Ok(Reply::bare(tx.examples(None)?.iter().map(|(id, own)| listed(*id, own, zone)).collect()))
            }),
            Command::Delete(ids) => self.erasing(now, |call| {
                for id in &ids {
                    let missing = || Error::not_found("example", &id.to_string());
                    call.tx.delete_example(*id)?.then_some(()).ok_or_else(missing)?;
                }
                call.tx.audit(Op::MemoryErase, "examples", None, call.now)?;
                if !ids.is_empty() {
                    call.store.wipe_set_aside()?;
                }
                Ok(ids.len())
            }),
            Command::RollBack(agent, steps) => self.erasing(now, |call| {
                let adapters = call.tx.adapters(&agent)?;
                for adapter in adapters.iter().take(steps) {
                    call.tx.delete_adapter(adapter.id)?;
                    call.tx.audit(Op::AdapterRollBack, &agent, None, call.now)?;
                }
                Ok(adapters.len().min(steps))
            }),
            Command::Export(agent, folder) => self.write(now, |call| {
                let newest = call.tx.adapters(&agent)?.first().map(|own| call.tx.adapter_files(own.id)).transpose()?;
                let files = newest.flatten().ok_or_else(|| Error::not_found("personal adapter for", &agent))?;
                call.tx.audit(Op::AdapterExport, &agent, None, call.now)?;
                model::export(&files, &folder).map(|()| Value::Null)
            }),
        }
    }

    /// `work` says how many things went. Their bytes leave the files too.
    fn erasing(&mut self, now: Now, work: impl FnOnce(&mut Call) -> Result<usize>) -> Result<Reply<Value>> {
        let reply = self.write(now, |call| {
            let count = work(call)?;
            if count > 0 {
                call.note_erasure();
            }
            Ok(count.into())
        })?;
        self.scrub_after_erasing(now).map(|()| reply)
    }
}

impl Call<'_> {
    fn keep_example(
        &mut self,
        agent: String,
        text: &str,
        labels: BTreeMap<String, bool>,
        card: Option<&str>,
    ) -> Result<Value> {
        refuse_if_paused(self.arbiter)?;
        if text.is_empty() || text.chars().count() > MOST_CHARS {
            return Err(Error::input(format!("an example must have from 1 to {MOST_CHARS} characters")));
        }
        if self.tx.count_examples(&agent, 0..i64::MAX)? >= MOST_EXAMPLES {
            return Err(Error::input(format!("{agent} has {MOST_EXAMPLES} kept examples already; delete some first")));
        }
        let (card, mut drew_on) = (card.map(|id| self.card(id)).transpose()?, Vec::new());
        for id in card.iter().flat_map(|card| &card.candidate_ids) {
            let entries = self.tx.entries(id)?.into_iter().filter(|entry| entry.agent == agent);
            drew_on.extend(entries.flat_map(|entry| entry.standing.drew_on));
        }
        // A card that was held back comes long after its message.
        let came = drew_on.iter().filter_map(|nodes| nodes.since).chain(card.as_ref().map(|card| card.at)).min();
        let signal_id = card.as_ref().and_then(|card| card.signal_id()).map(str::to_owned);
        let (ts, text) = (self.now, text.to_owned());
        let example = KeptExample { agent, ts, message_ts: came.unwrap_or(ts), signal_id, labels, text };
        let id = self.tx.keep_example(&example, &drew_on)?;
        self.tx.audit(Op::MemoryWrite, "examples", None, self.now)?;
        Ok(listed(id, &example, self.zone))
    }
}

pub(crate) fn refuse_if_paused(arbiter: &Arbiter) -> Result<()> {
    let paused = || Error::input("memory is paused, so nothing can be learned; run `aura memory resume` and try again");
    if arbiter.settings().memory_paused() { Err(paused()) } else { Ok(()) }
}

fn listed(id: i64, example: &KeptExample, zone: &Zone) -> Value {
    let KeptExample { agent, ts, labels, text, .. } = example;
    json!({"id": id, "agent": agent, "ts": zone.format(*ts), "labels": labels, "text": text})
}

fn status(arbiter: &Arbiter, tx: &Tx, zone: &Zone, agents: &[Trainee], now: Moment) -> Result<Value> {
    let settings = &arbiter.settings().model;
    let is_on = settings.trains() && refuse_if_paused(arbiter).is_ok();
    let of_agent = |Trainee { agent, model, is_adapted, .. }: &Trainee| {
        let (place, last, adapters) = (model.place(settings), tx.last_training(agent)?, tx.adapters(agent)?);
        let alike = last.as_ref().filter(|last| place.is_some_and(|place| first_mark(place).model == last.mark.model));
        let new = tx.count_examples(agent, alike.map_or(0, |last| last.mark.kept) + 1..i64::MAX)?;
        let is_due =
            is_on && place.is_some() && is_due(new, settings.train_from.is_some(), alike.map(|last| last.ts), now);
        let dated = |ts: Moment, mut result: Value| {
            result["ts"] = zone.format(ts).into();
            result
        };
        Ok(json!({
            "agent": agent,
            "model": model,
            "has_model": place.is_some(),
            "is_adapted": is_adapted,
            "kept": tx.count_examples(agent, 0..i64::MAX)?,
            "due": is_due,
            "put_off": arbiter.puts_off_training(now).filter(|_| is_due),
            "adapters": adapters.into_iter().map(|own| dated(own.ts, own.result)).collect::<Vec<_>>(),
            "last": last.map(|last| dated(last.ts, last.result)),
        }))
    };
    Ok(json!([arbiter.state().erasures(), agents.iter().map(of_agent).collect::<Result<Vec<_>>>()?]))
}
